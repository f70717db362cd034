//! The geometry of screenshots: how large they are, and where their marks go.

use crate::geometry::Rect;
use crate::reader::Element;

const LONGEST_SIDE: f32 = 1568.0;
const MOST_PIXELS: f32 = 1_150_000.0;
/// Below this, body text can no longer be read.
const LEAST_LEGIBLE_SCALE: f32 = 0.65;
pub const MARK_HEIGHT: f32 = 13.0;
const DIGIT_WIDTH: f32 = 6.5;

/// The largest scale, up to one image pixel per CSS pixel, at which an area fits the limits.
pub fn scale_to_fit(width: f32, height: f32) -> f32 {
    (LONGEST_SIDE / width.max(height)).min((MOST_PIXELS / (width * height)).sqrt()).min(1.0)
}

/// How much of a tall area one legible image can hold.
pub fn legible_height(width: f32, height: f32) -> f32 {
    let scale = LEAST_LEGIBLE_SCALE.min(LONGEST_SIDE / width);
    height.min((LONGEST_SIDE.min(MOST_PIXELS / (width * scale)) / scale).floor())
}

/// A box for each element's number: touching the element, clear of the other marks, and over as little text as can be.
pub fn place_marks(elements: &[Element], texts: &[Rect], width: f32, height: f32) -> Vec<Rect> {
    let boxes: Vec<Rect> = elements.iter().map(box_of).collect();
    let mut marks: Vec<Rect> = Vec::with_capacity(elements.len());
    for (element, own) in elements.iter().zip(&boxes) {
        let mark_width = element.node_id.to_string().len() as f32 * DIGIT_WIDTH + 3.0;
        let reach = Rect { x: own.x - 40.0, y: own.y - 30.0, width: own.width + 80.0, height: own.height + 60.0 };
        let near = |rects: &[Rect]| -> Vec<Rect> {
            rects.iter().filter(|rect| overlap(rect, &reach) > 0.0).copied().collect()
        };
        let (near_marks, near_texts, mut near_boxes) = (near(&marks), near(texts), near(&boxes));
        // A mark on a neighbour would read as the neighbour's; a box around this one is no neighbour.
        near_boxes.retain(|other| overlap(other, own) < own.width * own.height);
        let covered = |mark: &Rect, rects: &[Rect]| rects.iter().map(|rect| overlap(mark, rect)).sum::<f32>();
        let cost = |mark: &Rect| {
            100.0 * covered(mark, &near_marks) + 3.0 * covered(mark, &near_texts) + covered(mark, &near_boxes)
        };
        let inside_image = |(x, y): (f32, f32)| Rect {
            x: x.min(width - mark_width).max(0.0),
            y: y.min(height - MARK_HEIGHT).max(0.0),
            width: mark_width,
            height: MARK_HEIGHT,
        };
        let candidates = spots_around(own, mark_width).map(inside_image).map(|mark| (cost(&mark), mark));
        marks.extend(candidates.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, mark)| mark));
    }
    marks
}

pub fn box_of(element: &Element) -> Rect {
    Rect { x: element.x as f32, y: element.y as f32, width: element.width as f32, height: element.height as f32 }
}

/// The likeliest first, as a tie goes to the earlier.
fn spots_around(own: &Rect, mark_width: f32) -> impl Iterator<Item = (f32, f32)> {
    let (right, bottom) = (own.right(), own.bottom());
    let columns = [own.x, right - mark_width, own.x - mark_width, right, own.x + (own.width - mark_width) / 2.0];
    let rows = [own.y - MARK_HEIGHT, own.y, bottom - MARK_HEIGHT, bottom, own.y - MARK_HEIGHT + 4.0, bottom - 4.0];
    rows.into_iter().flat_map(move |y| columns.map(|x| (x, y)))
}

pub fn overlap(a: &Rect, b: &Rect) -> f32 {
    a.intersection(*b).area()
}

/// Whether a pinch or a phone's layout shows less than all of the viewport.
pub fn is_magnified(viewport: Rect, visible: Rect, zoom: f32) -> bool {
    let (across, down) = (viewport.width - visible.width, viewport.height - visible.height);
    // Scroll bars take from one side, or the same from both.
    zoom > 1.0 || (across.min(down) > 1.0 && (across - down).abs() > 2.0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ids::NodeId;

    #[test]
    fn scroll_bars_are_no_magnification() {
        let sized = |width, height| Rect { width, height, ..Rect::default() };
        for (width, height, zoom, expected) in [
            (900.0, 600.0, 1.0, false),
            (885.0, 600.0, 1.0, false),
            (885.0, 585.0, 1.0, false),
            (450.0, 300.0, 1.0, true),
            (891.0, 594.0, 1.01, true),
        ] {
            assert_eq!(is_magnified(sized(900.0, 600.0), sized(width, height), zoom), expected, "{width}x{height}");
        }
    }

    #[test]
    fn every_image_is_within_the_limits() {
        for (width, height) in
            [(1280.0, 720.0), (3840.0, 2160.0), (1280.0, 20_000.0), (400.0, 9000.0), (9000.0, 9000.0)]
        {
            let part = legible_height(width, height);
            let scale = scale_to_fit(width, part);
            let (across, down) = ((width * scale).floor(), (part * scale).floor());
            assert!(across <= LONGEST_SIDE && down <= LONGEST_SIDE && across * down <= MOST_PIXELS, "{width}x{height}");
            assert!(scale >= LEAST_LEGIBLE_SCALE.min(LONGEST_SIDE / width) - 0.001, "{width}x{height}");
        }
    }

    #[test]
    fn marks_in_a_dense_list_hide_neither_each_other_nor_a_label() {
        let link = |row: i32| Element {
            node_id: NodeId(100 + row as u32),
            role: "link".into(),
            name: String::new(),
            x: 40,
            y: row * 15,
            width: 90,
            height: 15,
        };
        let links: Vec<Element> = (0..30).map(link).collect();
        let labels: Vec<Rect> = links.iter().map(box_of).collect();
        let marks = place_marks(&links, &labels, 800.0, 600.0);
        assert_eq!(marks.len(), links.len());
        for (index, mark) in marks.iter().enumerate() {
            assert!(marks[..index].iter().chain(&labels).all(|other| overlap(mark, other) == 0.0), "{index}");
        }
    }
}
