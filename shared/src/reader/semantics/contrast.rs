//! Finds the texts that may be too faint to see, about which the probe is then asked more.

use rustc_hash::FxHashMap;

use super::colour::Colour;
use crate::probe::Handle;
use crate::probe::vocabulary::{Key, Tag};
use crate::reader::FrameFacts;

impl FrameFacts {
    /// The elements whose own text does not stand out from the background colours of those around it.
    pub fn faint_texts(&self) -> Vec<Handle> {
        let report = &self.report;
        let mut parsed = FxHashMap::default();
        let mut colour = |css| *parsed.entry(css).or_insert_with(|| Colour::parse(css));
        let mut backdrops: Vec<Option<Colour>> = Vec::with_capacity(report.nodes.len());
        let mut faint = Vec::new();
        for node in &report.nodes {
            let outer = node.parent.map_or(Some(Colour::WHITE), |parent| backdrops[parent as usize]);
            if node.tag != Tag::Text {
                let is_dark = report
                    .fact(node, Key::ColorScheme)
                    .is_some_and(|scheme| scheme.contains("dark") && !scheme.contains("light"));
                let outer = if is_dark { Some(Colour::DARK_CANVAS) } else { outer };
                backdrops.push(
                    report
                        .fact(node, Key::Background)
                        .map_or(outer, |css| Some(colour(css)?.over(outer.unwrap_or(Colour::WHITE)))),
                );
                continue;
            }
            backdrops.push(outer);
            let holder = &report.nodes[node.parent.unwrap_or_default() as usize];
            let ink = report.fact(holder, Key::Ink).map_or(Some(Colour::BLACK), &mut colour);
            let is_faint = ink.is_some_and(|ink| !ink.shows_on(outer.unwrap_or(ink)));
            if is_faint
                && faint.last() != Some(&holder.handle)
                && !report.strings[node.content.range()].trim().is_empty()
            {
                faint.push(holder.handle);
            }
        }
        faint
    }
}
