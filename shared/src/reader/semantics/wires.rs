//! Tells what the wires of a diagram connect.

use super::page::Page;
use super::roles::is_port;
use crate::geometry::Rect;
use crate::probe::vocabulary::Key;
use crate::reader::tree::dom::Index;

/// A wire ends within this of its port's middle.
const REACH: f32 = 12.0;

/// Each port with a port that a wire leads to from it.
pub fn find(page: &Page) -> Vec<(Index, Index)> {
    let dom = &page.dom;
    let ports: Vec<Index> = dom.all().filter(|&node| page.is_control(node) && is_port(dom, node)).take(500).collect();
    let port_at = |x: f32, y: f32| {
        let is_there = |port: Rect| (port.centre().0 - x).hypot(port.centre().1 - y) <= REACH;
        ports.iter().copied().find(|&port| is_there(dom.rect(port)))
    };
    let lines = dom.all().take_while(|_| !ports.is_empty()).filter(|&node| page.visibility[node].rendered);
    let ends = lines.filter_map(|line| dom.numbers(line, Key::Ends));
    let mut wires: Vec<_> = ends.filter_map(|[x, y, to_x, to_y]| port_at(x, y).zip(port_at(to_x, to_y))).collect();
    wires.sort_unstable();
    wires.dedup();
    wires
}

/// The diagram's node that a port is on.
pub fn owner(page: &Page, port: Index) -> Option<Index> {
    page.dom.ancestors(port).take(4).find(|&up| page.totals[up].text > 0)
}
