//! The `screenshot` read: picks the area, captures it, blanks what must not be seen, and draws the marks.

use std::rc::Rc;

use base64::prelude::{BASE64_STANDARD, Engine};
use js_sys::{Array, Promise, Uint8Array};
use tablane_shared::calls::render::Render;
use tablane_shared::calls::{ReadResult, ReadSpec, Scope, Screenshot};
use tablane_shared::error::{ErrorCode, ToolResult};
use tablane_shared::geometry::Rect;
use tablane_shared::picture::{self, MARK_HEIGHT, box_of};
use tablane_shared::probe::commands::{DescribePage, MeasureVisible};
use tablane_shared::probe::{PageFacts, Visible};
use tablane_shared::reader::{Element, Resolution, Snapshot};
use tablane_shared::target::Purpose;
use tablane_shared::text::markers::escape_line;
use tablane_shared::text::tokens::{clip_to_tokens, estimate_tokens};
use tablane_shared::urls;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{Blob, ImageBitmap, ImageEncodeOptions, OffscreenCanvas, OffscreenCanvasRenderingContext2d};

use crate::browser::Refusal;
use crate::browser::time::Deadline;
use crate::context::call::Call;
use crate::context::{connection, secrets};
use crate::page::frames::OpenPage;
use crate::page::look::Look;
use crate::tabs::capture::{JPEG_QUALITY, capture};
use crate::tabs::{BlankOwner, Pictured, Tab};

const CAPTURE_MS: u32 = 20_000;
/// What browsers can draw in one piece.
const HIGHEST_SAVED: f32 = 16_384.0;
const CURSOR_PREFIX: &str = "y";
const MARK_COLOURS: [&str; 5] = ["#c2185b", "#1565c0", "#2e7d32", "#6a1b9a", "#bf360c"];
/// A blanked area reaches this far past its box, for rounding and the blur of scaling.
const BLANK_MARGIN: f32 = 2.0;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_name = createImageBitmap)]
    fn create_image_bitmap(blob: &Blob) -> Promise;
}

pub async fn add(
    call: &Call,
    tab: &Rc<Tab>,
    look: &Look,
    spec: &ReadSpec,
    mut result: ReadResult,
) -> ToolResult<ReadResult> {
    let timed_out = || ErrorCode::Timeout.because("The browser drew no picture in time; its window may be minimised.");
    let format =
        if spec.file_type().is_some_and(|ending| !["jpg", "jpeg"].contains(&&*ending)) { "png" } else { "jpeg" };
    let scale_for = |width, height| if spec.is_whole() { 1.0 } else { picture::scale_to_fit(width, height) };
    let take = async |area, scale| {
        Deadline::after(CAPTURE_MS)
            .race(tab.unless_blocked(capture(tab, area, scale, format)))
            .await
            .ok_or_else(timed_out)?
    };
    let Some(snapshot) = look.snapshot() else {
        if connection::is_live() && urls::is_blank(&look.top.url) && tab.state().blank_owner != BlankOwner::Nobody {
            return Err(ErrorCode::Unsupported
                .because("The page is blank, and cannot be checked for what must not be pictured."));
        }
        let image = decode(&take(None, 1.0).await?).await?;
        let all = Rect { width: image.width() as f32, height: image.height() as f32, ..Rect::default() };
        let canvas = Canvas::showing(&image, all, all, scale_for(all.width, all.height))?;
        result.screenshot = Some(canvas.finish(None, format).await?);
        result.elements = spec.marks.then(Vec::new);
        return Ok(result);
    };
    let viewport = snapshot.viewport();
    let mut spec = spec.clone();
    if let Some(target) = &spec.target {
        let selected = look.document.select(target).await?;
        let resolution = look.document.reader.borrow_mut().resolve(snapshot, target, Purpose::See, &selected);
        match resolution {
            Resolution::One(found) => {
                spec.scope = Some(Scope { document_id: look.document.id.clone(), node_id: found.id })
            }
            _ => result.content.remark = Some("No one element fits the target, so this is the whole view.".to_owned()),
        }
    }
    let (spec, whole) = (&spec, area_of(look, snapshot, &spec)?);
    let all = Rect { width: viewport.width, height: viewport.height, ..Rect::default() };
    let Visible { area: visible, zoom } = match look.document.top_frame() {
        Some(top) => top.probe.call(MeasureVisible {}).await?,
        None => Visible { area: all, zoom: 1.0 },
    };
    let is_magnified = picture::is_magnified(all, visible, zoom);
    let view = if is_magnified { visible } else { all };
    let area = match whole {
        Some(whole) if spec.is_whole() => Rect { height: whole.height.min(HIGHEST_SAVED), ..whole },
        Some(whole) => Rect { height: picture::legible_height(whole.width, whole.height), ..whole },
        None => view,
    };
    if whole.is_some_and(|whole| whole.height > area.height) {
        let next = area.bottom() + viewport.scroll_y;
        (result.content.truncated, result.content.cursor) = (true, Some(format!("{CURSOR_PREFIX}{next:.0}")));
    }
    let scale = scale_for(area.width, area.height);
    let shown =
        Pictured { area, scroll: (viewport.scroll_x, viewport.scroll_y), scale, controls: snapshot.controls_in(area) };
    // For any other area than the view, Chromium resizes the page, and may picture its frames before they have followed.
    let is_cut_from_view = view.contains(area) && !is_magnified;
    let on_page = Rect { x: area.x + viewport.scroll_x, y: area.y + viewport.scroll_y, ..area };
    let (taken, asked) = if is_cut_from_view { (view, None) } else { (area, Some(on_page)) };
    let jpeg = take(asked, scale).await?;
    let mut private = private_areas(tab, look, snapshot);
    private.extend(private_areas_now(tab, look, !private.is_empty()).await?);

    let image = decode(&jpeg).await?;
    let canvas = Canvas::showing(&image, taken, area, scale)?;
    private.iter().for_each(|rect| canvas.blank(&shown.on_image(rect)));
    if spec.marks {
        let elements: Vec<Element> =
            shown.controls.iter().map(|control| placed(control, &shown.on_image(&box_of(control)))).collect();
        let texts: Vec<Rect> = snapshot.text_boxes_in(area).iter().map(|rect| shown.on_image(rect)).collect();
        canvas.mark(&elements, &texts)?;
        result.content.body =
            element_lines(&elements, spec.budget().saturating_sub(result.render(spec.budget()).tokens() + 30));
        result.elements = Some(elements);
    }
    let is_untouched =
        private.is_empty() && !spec.marks && taken == area && (image.width(), image.height()) == canvas.size();
    result.screenshot = Some(canvas.finish(is_untouched.then_some(jpeg), format).await?);
    look.document.pictured.borrow_mut().insert(call.agent.clone(), shown);
    Ok(result)
}

/// What is left to picture of the scope or the page, in viewport coordinates. `None` for the viewport itself.
fn area_of(look: &Look, snapshot: &Snapshot, spec: &ReadSpec) -> ToolResult<Option<Rect>> {
    let viewport = snapshot.viewport();
    let page = Rect {
        x: -viewport.scroll_x,
        y: -viewport.scroll_y,
        width: viewport.page_width.max(viewport.width).min(viewport.width * 2.0),
        height: viewport.page_height.max(viewport.height),
    };
    let mut area = match (&spec.scope, spec.region()) {
        (Some(scope), _) => {
            let gone = || ErrorCode::StaleNode.because("The scope's node is no longer on the page. Read it again.");
            look.document.reader.borrow().node_info(scope.node_id).ok_or_else(gone)?.rect
        }
        (None, Some(called)) => snapshot.area_of_part(called).ok_or_else(|| {
            ErrorCode::InvalidArguments.because("No region has that role or name. Mode regions lists them.")
        })?,
        _ if spec.full_page || spec.cursor.is_some() => page,
        _ => return Ok(None),
    };
    let resume_at = |cursor: &String| cursor.strip_prefix(CURSOR_PREFIX)?.parse::<u32>().ok();
    let not_ours =
        || ErrorCode::StaleCursor.because("That cursor does not fit this picture. Take it again without one.");
    let top = spec.cursor.as_ref().map(|cursor| resume_at(cursor).ok_or_else(not_ours)).transpose()?.unwrap_or(0)
        as f32
        + page.y;
    let (left, top) = (area.x.max(page.x), area.y.max(top));
    area = Rect { x: left, y: top, width: (area.right() - left).ceil(), height: (area.bottom() - top).ceil() };
    if area.width < 1.0 || area.height < 1.0 {
        return Err(if spec.cursor.is_some() {
            not_ours()
        } else {
            ErrorCode::InvalidArguments.because("The scope has no area to picture.")
        });
    }
    Ok(Some(area))
}

/// The page may have moved, or shown a secret, between the look and the capture. It may also have been left for a
/// site without a grant, which fails here.
async fn private_areas_now(tab: &Tab, look: &Look, had_some: bool) -> ToolResult<Vec<Rect>> {
    let Some(top) = look.document.top_frame() else { return Ok(Vec::new()) };
    let now: PageFacts = top.probe.call(DescribePage {}).await?;
    if now.mutations == top.mutations && !had_some {
        return Ok(Vec::new());
    }
    let page = OpenPage { tab, top: &look.top, document: &look.document, probe: &top.probe };
    Ok(private_areas(tab, look, &page.observe().await?.snapshot))
}

fn private_areas(tab: &Tab, look: &Look, snapshot: &Snapshot) -> Vec<Rect> {
    snapshot.private_areas(&secrets::concerning(Some(tab.id), Some(&urls::origin_only(&look.top.url))))
}

fn placed(element: &Element, at: &Rect) -> Element {
    let [x, y, width, height] = [at.x, at.y, at.width, at.height].map(|number| number.round() as i32);
    Element { x, y, width, height, ..element.clone() }
}

fn element_lines(elements: &[Element], max_tokens: usize) -> String {
    let (mut lines, mut spent) = (Vec::new(), 0);
    for (index, Element { node_id, role, name, x, y, width, height }) in elements.iter().enumerate() {
        let line = format!("[{}]({node_id} {role}) {x},{y} {width}x{height}", clip_to_tokens(&escape_line(name), 16));
        spent += estimate_tokens(&line) + 1;
        if spent > max_tokens {
            lines.push(format!("({} more are marked; raise maxTokens to list them)", elements.len() - index));
            break;
        }
        lines.push(line);
    }
    lines.join("\n")
}

async fn decode(jpeg: &str) -> Result<ImageBitmap, Refusal> {
    let bytes = BASE64_STANDARD.decode(jpeg).map_err(|error| Refusal(error.to_string()))?;
    let blob = Blob::new_with_u8_array_sequence(&Array::of1(&Uint8Array::from(&bytes[..])))?;
    Ok(JsFuture::from(create_image_bitmap(&blob)).await?.unchecked_into())
}

struct Canvas {
    canvas: OffscreenCanvas,
    pen: OffscreenCanvasRenderingContext2d,
    scale: f32,
}

impl Canvas {
    /// The `area` of an image that covers `taken`.
    fn showing(image: &ImageBitmap, taken: Rect, area: Rect, scale: f32) -> Result<Self, Refusal> {
        let [width, height] = [area.width, area.height].map(|side| (side * scale).floor().max(1.0));
        let canvas = OffscreenCanvas::new(width as u32, height as u32)?;
        let pen: OffscreenCanvasRenderingContext2d =
            canvas.get_context("2d")?.ok_or(Refusal("no canvas".into()))?.unchecked_into();
        js_sys::Reflect::set(&pen, &"imageSmoothingQuality".into(), &"high".into())?;
        let [x, width] = [taken.x - area.x, taken.width].map(|length| f64::from(length * width / area.width));
        let [y, height] = [taken.y - area.y, taken.height].map(|length| f64::from(length * height / area.height));
        pen.draw_image_with_image_bitmap_and_dw_and_dh(image, x.round(), y.round(), width, height)?;
        Ok(Self { canvas, pen, scale })
    }

    fn size(&self) -> (u32, u32) {
        (self.canvas.width(), self.canvas.height())
    }

    fn fill(&self, rect: &Rect, margin: f32, colour: &str) {
        self.pen.set_fill_style_str(colour);
        let [x, y, width, height] =
            [rect.x - margin, rect.y - margin, rect.width + 2.0 * margin, rect.height + 2.0 * margin];
        self.pen.fill_rect(x.round().into(), y.round().into(), width.round().into(), height.round().into());
    }

    fn blank(&self, rect: &Rect) {
        self.fill(rect, BLANK_MARGIN, "#808080");
    }

    fn mark(&self, elements: &[Element], texts: &[Rect]) -> Result<(), Refusal> {
        let (width, height) = self.size();
        let marks = picture::place_marks(elements, texts, width as f32, height as f32);
        // A mark and its outline share a colour, which tells neighbours apart.
        let colours = || MARK_COLOURS.iter().cycle();
        for (element, colour) in elements.iter().zip(colours()) {
            self.pen.set_stroke_style_str(colour);
            self.pen.stroke_rect(
                f64::from(element.x) - 0.5,
                f64::from(element.y) - 0.5,
                f64::from(element.width) + 1.0,
                f64::from(element.height) + 1.0,
            );
        }
        self.pen.set_font("bold 11px Arial, 'Liberation Sans', sans-serif");
        for ((element, mark), colour) in elements.iter().zip(&marks).zip(colours()) {
            self.fill(mark, 0.0, colour);
            self.pen.set_fill_style_str("#fff");
            let (x, y) = ((mark.x + 1.5).round(), (mark.y + MARK_HEIGHT - 2.5).round());
            self.pen.fill_text_with_max_width(
                &element.node_id.to_string(),
                x.into(),
                y.into(),
                (mark.width - 2.0).into(),
            )?;
        }
        Ok(())
    }

    /// `original` saves encoding a picture that nothing was drawn on.
    async fn finish(&self, original: Option<String>, format: &str) -> Result<Screenshot, Refusal> {
        let jpeg = match original {
            Some(jpeg) => jpeg,
            None => {
                let options = ImageEncodeOptions::new();
                options.set_type(&format!("image/{format}"));
                options.set_quality(f64::from(JPEG_QUALITY) / 100.0);
                let blob: Blob =
                    JsFuture::from(self.canvas.convert_to_blob_with_options(&options)?).await?.unchecked_into();
                let bytes = JsFuture::from(blob.array_buffer()).await?;
                BASE64_STANDARD.encode(Uint8Array::new(&bytes).to_vec())
            }
        };
        let (width, height) = self.size();
        Ok(Screenshot { width, height, scale: self.scale, jpeg: Some(jpeg) })
    }
}
