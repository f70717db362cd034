//! Names one element in a line, for an error or a receipt.

use crate::probe::Handle;
use crate::probe::vocabulary::Key;
use crate::reader::semantics::names::control_name;
use crate::reader::semantics::roles::Role;
use crate::reader::text::outline::{MarkKind, Outline};
use crate::reader::text::wording;
use crate::reader::tree::dom::Index;
use crate::reader::{FrameKey, Snapshot};
use crate::text::markers::escape_line;
use crate::text::words::shortened;

impl Snapshot {
    /// One escaped line that names an element, such as one that covers another, with its first controls.
    pub fn describe(&self, frame: FrameKey, handle: Handle) -> String {
        const MAX_CONTROLS: usize = 6;
        let (page, dom) = (&self.page, &self.page.dom);
        let Some(hit) = dom.find(frame, handle) else { return "an element that has just appeared".to_owned() };
        // A hit lands on some part of a bar or a dialog; the whole says more.
        let floats = |&node: &Index| {
            page.roles[node].is_dialog()
                || dom.is(node, Key::Position, "fixed")
                || dom.is(node, Key::Position, "sticky")
        };
        let whole = dom.lineage(hit).find(floats).unwrap_or(hit);
        let node = if page.has_content(whole) { whole } else { self.layout.modal.unwrap_or(whole) };
        let words = (!page.is_control(node)).then(|| {
            let role = if self.role(node) == Role::Text { "element" } else { self.role(node).name() };
            let text = shortened(page.visible_text(node, 120), 120);
            let words = if text.is_empty() { control_name(page, &self.records, node).0 } else { text };
            format!("{role} \"{}\"", escape_line(&words))
        });
        let controls = page.controls(node).take(MAX_CONTROLS).filter_map(|control| self.control_line(control));
        words.into_iter().chain(controls).collect::<Vec<_>>().join(" ")
    }

    /// A control as a scene shows it.
    pub fn describe_control(&self, frame: FrameKey, handle: Handle) -> Option<String> {
        self.control_line(self.page.dom.find(frame, handle)?)
    }

    /// What its alerts say.
    pub fn alerts(&self) -> Vec<String> {
        let page = &self.page;
        let is_alert =
            |node| matches!(page.roles[node], Role::Alert | Role::Status) || page.dom.hinted(node, &["flash", "toast"]);
        let outermost = page.dom.all().filter(|&node| {
            (1..400).contains(&page.totals[node].text)
                && is_alert(node)
                && !page.dom.ancestors(node).take(4).any(is_alert)
        });
        outermost.take(3).map(|alert| page.visible_text(alert, 200)).collect()
    }

    /// An element that has an id, with the row that it stands in.
    pub(crate) fn match_line(&self, node: Index) -> String {
        let (mut line, role) = (Outline::default(), self.role(node));
        let details =
            if self.page.is_control(node) { wording::control_details(self, node) } else { role.name().to_owned() };
        let name = shortened(wording::label(self, node).into_owned(), 80);
        self.id(node).into_iter().for_each(|id| line.push_node(&name, node, MarkKind::Node(id, role), &details));
        let heading = || {
            (1..node)
                .rev()
                .take(400)
                .find(|&before| self.page.roles[before] == Role::Heading)
                .map(|heading| self.page.dom.subtree(heading))
        };
        let around = self
            .row_of(node)
            .or_else(heading)
            .map(|row| self.words_of(row, 80))
            .filter(|words| !words.is_empty() && *words != name);
        shortened(line.text, 300) + &around.map_or_default(|words| format!(" in: {}", escape_line(&words)))
    }

    fn control_line(&self, control: Index) -> Option<String> {
        let (mut line, kind) = (Outline::default(), MarkKind::Node(self.id(control)?, self.page.roles[control]));
        line.push_node(&self.name(control), control, kind, &wording::control_details(self, control));
        Some(line.text)
    }
}
