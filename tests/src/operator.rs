//! Playing the operator: what a person does in their own browser, alike in both browsers and past Tablane.

use base64::prelude::*;
use serde_json::{Value, json};

use crate::{Browser, LiveBrowser, eventually};

/// A tab in the operator's hands. Taking hold of one does not bring it to the front.
pub struct OperatorTab<'a> {
    live: &'a LiveBrowser,
    /// A CDP target id or a Marionette window handle.
    handle: Value,
    /// The CDP session, in Chromium.
    session: Option<String>,
}

impl LiveBrowser {
    /// Opens a tab in front, and waits until its page is parsed. Extension pages work too.
    pub fn open_tab(&self, url: &str) -> OperatorTab<'_> {
        let handle = match self.browser {
            Browser::Chromium => {
                self.cdp().send("Target.createTarget", json!({"url": "about:blank"}))["targetId"].take()
            }
            Browser::Firefox => {
                let mut firefox = self.marionette();
                // Marionette opens no new tab while its current one is gone.
                eventually(|| {
                    let any = firefox.send("WebDriver:GetWindowHandles", json!({}))[0].take();
                    firefox.try_send("WebDriver:SwitchToWindow", json!({"handle": any, "focus": false})).ok()?;
                    firefox.try_send("WebDriver:NewWindow", json!({"type": "tab", "focus": true})).ok()
                })["handle"]
                    .take()
            }
        };
        let tab = self.hold(handle);
        tab.goto(url);
        tab
    }

    /// Waits for a tab whose URL starts like this.
    #[track_caller]
    pub fn tab_at(&self, url: &str) -> OperatorTab<'_> {
        let fits = |found: &Value| found.as_str().is_some_and(|found| found.starts_with(url));
        self.hold(eventually(|| match self.browser {
            Browser::Chromium => {
                let mut targets = self.cdp().targets().into_iter();
                Some(targets.find(|target| target["type"] == "page" && fits(&target["url"]))?["targetId"].take())
            }
            Browser::Firefox => {
                let mut firefox = self.marionette();
                let handles = firefox.send("WebDriver:GetWindowHandles", json!({}));
                let mut url_of = |handle: &Value| {
                    firefox.try_send("WebDriver:SwitchToWindow", json!({"handle": handle, "focus": false}))?;
                    firefox.try_send("WebDriver:GetCurrentURL", json!({}))
                };
                handles.as_array()?.iter().find(|handle| url_of(handle).is_ok_and(|url| fits(&url))).cloned()
            }
        }))
    }

    fn hold(&self, handle: Value) -> OperatorTab<'_> {
        let session = (self.browser == Browser::Chromium).then(|| self.cdp().attach_page(&handle));
        OperatorTab { live: self, handle, session }
    }
}

impl OperatorTab<'_> {
    /// A raw command for this tab: CDP in Chromium, Marionette in Firefox.
    #[track_caller]
    pub fn send(&self, command: &str, params: Value) -> Value {
        match &self.session {
            Some(session) => self.live.cdp().send_to(session, command, params),
            None => self.firefox(false).send(command, params),
        }
    }

    /// Loads a URL, and waits for DOMContentLoaded.
    #[track_caller]
    pub fn goto(&self, url: &str) {
        if let Some(session) = &self.session {
            self.live.cdp().navigate(session, url);
        } else {
            self.send("WebDriver:Navigate", json!({"url": url}));
        }
    }

    /// The value of an expression in the page, awaited if it is a promise.
    #[track_caller]
    pub fn eval(&self, expression: &str) -> Value {
        match &self.session {
            Some(session) => self.live.cdp().eval(session, expression),
            None => self.firefox(false).eval(expression),
        }
    }

    /// The page's visible text.
    #[track_caller]
    pub fn text(&self) -> String {
        self.eval("document.body.innerText.toWellFormed()").as_str().unwrap().to_owned()
    }

    /// Waits for an element that a CSS selector matches, and clicks it with the mouse.
    #[track_caller]
    pub fn click(&self, selector: &str) {
        let locate = format!(
            "(element => {{
                element?.scrollIntoView({{ block: 'center', behavior: 'instant' }});
                const box = element?.getBoundingClientRect();
                return box ? [Math.round(box.x + box.width / 2), Math.round(box.y + box.height / 2)] : null;
            }})(document.querySelector({}))",
            json!(selector)
        );
        let [x, y]: [i32; 2] = eventually(|| serde_json::from_value(self.eval(&locate)).ok());
        if self.session.is_some() {
            for kind in ["mousePressed", "mouseReleased"] {
                let event = json!({"type": kind, "x": x, "y": y, "button": "left", "clickCount": 1});
                self.send("Input.dispatchMouseEvent", event);
            }
        } else {
            let press = |kind| json!({"type": kind, "button": 0});
            let moves = vec![json!({"type": "pointerMove", "x": x, "y": y}), press("pointerDown"), press("pointerUp")];
            self.perform("pointer", moves);
        }
    }

    /// Types on the keyboard, into whatever has the focus.
    #[track_caller]
    pub fn type_text(&self, text: &str) {
        let strokes = text.chars().flat_map(|key| [("keyDown", key), ("keyUp", key)]);
        if self.session.is_some() {
            for (kind, key) in strokes {
                self.send("Input.dispatchKeyEvent", json!({"type": kind, "key": key, "text": key}));
            }
        } else {
            self.perform("key", strokes.map(|(kind, key)| json!({"type": kind, "value": key})).collect());
        }
    }

    /// The viewport as a PNG.
    pub fn screenshot(&self) -> Vec<u8> {
        let encoded = match self.session {
            Some(_) => self.send("Page.captureScreenshot", json!({}))["data"].take(),
            None => self.send("WebDriver:TakeScreenshot", json!({"full": false})),
        };
        BASE64_STANDARD.decode(encoded.as_str().unwrap()).unwrap()
    }

    pub fn close(self) {
        if self.session.is_some() {
            self.live.cdp().send("Target.closeTarget", json!({"targetId": self.handle}));
        } else {
            self.firefox(false).send("WebDriver:CloseWindow", json!({}));
        }
    }

    #[track_caller]
    fn perform(&self, device: &str, actions: Vec<Value>) {
        self.send("WebDriver:PerformActions", json!({"actions": [{"type": device, "id": device, "actions": actions}]}));
    }

    #[track_caller]
    fn firefox(&self, focus: bool) -> std::sync::MutexGuard<'_, crate::Marionette> {
        let mut firefox = self.live.marionette();
        firefox.send("WebDriver:SwitchToWindow", json!({"handle": self.handle, "focus": focus}));
        firefox
    }
}
