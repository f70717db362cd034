//! What Chromium itself says that a page shows: its accessibility tree, less what its layout puts out of sight.

use std::collections::HashMap;

use tablane_tests::{OperatorTab, Value, json};

const CONTROL_ROLES: &str = "link button textbox searchbox checkbox radio switch combobox listbox slider spinbutton tab \
    menuitem menuitemcheckbox menuitemradio treeitem DisclosureTriangle DisclosureTriangleGrouped";
const STYLES: [&str; 6] = ["opacity", "clip", "clip-path", "overflow-x", "overflow-y", "position"];
/// A box must be more than a pixel each way to be seen.
const LEAST_SIDE: f64 = 1.5;

pub struct Item {
    pub role: String,
    pub name: String,
    pub is_visible: bool,
}

impl Item {
    pub fn is_text(&self) -> bool {
        self.role == "StaticText"
    }

    pub fn is_control(&self) -> bool {
        CONTROL_ROLES.split_whitespace().any(|role| role == self.role)
    }
}

/// The nodes of the top document's accessibility tree that stand for a node of the DOM.
pub fn items(tab: &OperatorTab) -> Vec<Item> {
    let layout = Layout::new(&tab.send("DOMSnapshot.captureSnapshot", json!({"computedStyles": STYLES})));
    let tree = tab.send("Accessibility.getFullAXTree", json!({}));
    let nodes = list(&tree["nodes"]).iter().filter(|node| node["ignored"] != true);
    let item = |node: &Value| {
        Some(Item {
            role: node["role"]["value"].as_str()?.to_owned(),
            name: node["name"]["value"].as_str().unwrap_or_default().to_owned(),
            is_visible: layout.shows(*layout.by_backend_id.get(&node["backendDOMNodeId"].as_u64()?)?),
        })
    };
    nodes.filter_map(item).collect()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

struct Layout {
    by_backend_id: HashMap<u64, usize>,
    parents: Vec<Option<usize>>,
    boxes: HashMap<usize, LayoutBox>,
}

struct LayoutBox {
    /// From and to, across and then down.
    spans: [(f64, f64); 2],
    styles: [String; STYLES.len()],
}

impl Layout {
    fn new(snapshot: &Value) -> Self {
        let (nodes, layout) = (&snapshot["documents"][0]["nodes"], &snapshot["documents"][0]["layout"]);
        let index = |value: &Value| value.as_u64().map(|index| index as usize);
        let string =
            |value: &Value| index(value).and_then(|at| snapshot["strings"][at].as_str()).unwrap_or_default().to_owned();
        let boxes = list(&layout["nodeIndex"]).iter().enumerate().filter_map(|(at, node)| {
            let [x, y, width, height]: [f64; 4] = serde_json::from_value(layout["bounds"][at].clone()).ok()?;
            let styles = std::array::from_fn(|style| string(&layout["styles"][at][style]));
            Some((index(node)?, LayoutBox { spans: [(x, x + width), (y, y + height)], styles }))
        });
        Self {
            by_backend_id: list(&nodes["backendNodeId"]).iter().filter_map(Value::as_u64).zip(0..).collect(),
            parents: list(&nodes["parentIndex"]).iter().map(index).collect(),
            boxes: boxes.collect(),
        }
    }

    /// Whether a part of the node is on the page, and neither transparent nor clipped away.
    fn shows(&self, node: usize) -> bool {
        let Some(own) = self.boxes.get(&node) else { return false };
        let mut spans = own.spans.map(|(from, to)| (from.max(0.0), to));
        let mut placed = "static";
        let line: Vec<usize> = std::iter::successors(Some(node), |node| self.parents[*node]).collect();
        // The overflow of the document, `html` and `body` is the viewport's, which scrolls.
        for (height, ancestor) in line.iter().rev().enumerate().rev() {
            let Some(LayoutBox { spans: bounds, styles }) = self.boxes.get(ancestor) else { continue };
            let [opacity, clip, clip_path, across, down, position] = styles.each_ref().map(String::as_str);
            let is_clipped = ["rect(0px, 0px, 0px", "rect(1px, 1px, 1px"].iter().any(|empty| clip.starts_with(empty));
            if opacity == "0" || is_clipped || ["inset(50%)", "inset(100%)"].contains(&clip_path) {
                return false;
            }
            if placed == "fixed" || placed == "absolute" && position == "static" || height < 3 {
                continue;
            }
            for ((span, bound), overflow) in spans.iter_mut().zip(bounds).zip([across, down]) {
                match overflow {
                    "hidden" | "clip" => *span = (span.0.max(bound.0), span.1.min(bound.1)),
                    // Scrolling brings it anywhere into the pane.
                    "auto" | "scroll" if span.1 - span.0 >= LEAST_SIDE => *span = *bound,
                    _ => {}
                }
            }
            placed = position;
        }
        spans.iter().all(|(from, to)| to - from >= LEAST_SIDE)
    }
}
