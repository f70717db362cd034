//! Takes a picture of any tab, shown or not, without switching to it.

use std::rc::Rc;

use serde::Deserialize;
use serde_json::json;
use tablane_shared::error::{ErrorCode, ToolResult};
use tablane_shared::geometry::Rect;

use super::debugger::Debugger;
use crate::browser::{call, is_firefox};
use crate::tabs::{Tab, TabInfo};

pub const JPEG_QUALITY: u32 = 80;

/// A base64 JPEG of the viewport, or of `area`, which is in the page's CSS pixels.
pub async fn capture(tab: &Rc<Tab>, area: Option<Rect>, scale: f32) -> ToolResult<String> {
    let options = json!({ "format": "jpeg", "quality": JPEG_QUALITY });
    let data_url: String = if is_firefox() {
        let options = json!({ "format": "jpeg", "quality": JPEG_QUALITY, "rect": area, "scale": scale });
        call("tabs.captureTab", json!([tab.id, options])).await?
    } else if let Some(debugger) = Debugger::attach(tab).await {
        return through_debugger(tab, &debugger, area, scale).await;
    } else {
        // This takes whichever tab is in front, so the picture counts only if that was ours throughout.
        let before = TabInfo::of(tab.id).await?;
        let refusal = || {
            ErrorCode::Unsupported.because(
                "The debugger cannot attach to this tab, so only its viewport can be pictured, while it is the \
                 active tab. Use mode scene instead.",
            )
        };
        if !before.active || area.is_some() {
            return Err(refusal());
        }
        let picture = call("tabs.captureVisibleTab", json!([before.window_id, options])).await?;
        TabInfo::of(tab.id).await?.active.then_some(picture).ok_or_else(refusal)?
    };
    Ok(data_url.split_once(',').map(|(_, base64)| base64.to_owned()).unwrap_or_default())
}

async fn through_debugger(tab: &Tab, debugger: &Debugger, area: Option<Rect>, scale: f32) -> ToolResult<String> {
    #[derive(Deserialize)]
    struct Captured {
        data: String,
    }

    let mut params = json!({ "format": "jpeg", "quality": JPEG_QUALITY, "optimizeForSpeed": true });
    if let Some(Rect { x, y, width, height }) = area {
        // The clip is in unzoomed pixels.
        let zoom: f32 = call("tabs.getZoom", json!([tab.id])).await?;
        params["clip"] = json!({ "x": x * zoom, "y": y * zoom, "width": width * zoom, "height": height * zoom, "scale": scale / zoom });
        params["captureBeyondViewport"] = json!(true);
    }
    Ok(debugger.call::<Captured>("Page.captureScreenshot", params).await?.data)
}
