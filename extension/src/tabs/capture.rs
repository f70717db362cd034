//! Takes a picture of any tab, shown or not, without switching to it.

use std::rc::Rc;

use serde::Deserialize;
use serde_json::{Value, json};
use tablane_shared::error::{ErrorCode, ToolResult};
use tablane_shared::geometry::Rect;

use super::debugger::Debugger;
use crate::browser::time::sleep;
use crate::browser::{call, is_firefox};
use crate::tabs::{Tab, TabInfo};

pub const JPEG_QUALITY: u32 = 80;
/// A page that is still arriving can shake the debugger off, as a PDF does when its viewer starts.
const MOST_ATTACHMENTS: u32 = 4;
const ATTACH_AGAIN_MS: u32 = 150;

#[derive(Deserialize)]
pub struct Captured {
    /// Base64.
    pub data: String,
}

/// A base64 `jpeg` or `png` of the viewport, or of `area`, which is in the page's CSS pixels.
pub async fn capture(tab: &Rc<Tab>, area: Option<Rect>, scale: f32, format: &str) -> ToolResult<String> {
    let mut options = json!({ "format": format, "quality": JPEG_QUALITY });
    let without_prefix = |url: String| url.split_once(',').map_or_default(|(_, base64)| base64.to_owned());
    if is_firefox() {
        (options["rect"], options["scale"]) = (json!(area), json!(scale));
        return Ok(without_prefix(call("tabs.captureTab", json!([tab.id, options])).await?));
    }
    for _ in 0..MOST_ATTACHMENTS {
        let Some(debugger) = Debugger::attach(tab).await else { break };
        let params = with_area(options.clone(), tab, area, scale).await?;
        match debugger
            .call::<Captured>("Page.captureScreenshot", params)
            .await
            .inspect_err(|refusal| debugger.note(refusal))
        {
            Err(_) if !debugger.is_attached() => sleep(ATTACH_AGAIN_MS).await,
            captured => return Ok(captured?.data),
        }
    }
    // This takes whichever tab is in front, so the picture counts only if that was ours throughout.
    let before = TabInfo::of(tab.id).await?;
    let refusal = || {
        ErrorCode::Unsupported.because(
            "The debugger cannot attach to this tab, so only its viewport can be pictured, while it is the active \
             tab. Use mode scene instead.",
        )
    };
    if !before.active || area.is_some() {
        return Err(refusal());
    }
    let picture = call("tabs.captureVisibleTab", json!([before.window_id, options])).await?;
    TabInfo::of(tab.id).await?.active.then(|| without_prefix(picture)).ok_or_else(refusal)
}

async fn with_area(mut params: Value, tab: &Tab, area: Option<Rect>, scale: f32) -> ToolResult<Value> {
    params["optimizeForSpeed"] = json!(params["format"] == "jpeg");
    if let Some(Rect { x, y, width, height }) = area {
        // The clip is in unzoomed pixels.
        let zoom: f32 = call("tabs.getZoom", json!([tab.id])).await?;
        params["clip"] = json!({ "x": x * zoom, "y": y * zoom, "width": width * zoom, "height": height * zoom, "scale": scale / zoom });
        params["captureBeyondViewport"] = json!(true);
    }
    Ok(params)
}
