//! The WebExtension API and the clock, as Rust. It knows nothing of the rest.

pub mod fetch;
mod port;
pub mod requests;
pub mod time;

use js_sys::{Array, Function, JSON, Promise, Reflect};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};
use tablane_shared::error::{ErrorCode, ToolError};
use tablane_shared::text::markers::escape_line;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::{JsFuture, spawn_local};

pub use self::port::{Incoming, Port, on_connect};

/// What the browser said when it refused a call.
#[derive(Debug)]
pub struct Refusal(pub String);

impl From<JsValue> for Refusal {
    fn from(thrown: JsValue) -> Self {
        Self(field(&thrown, "message").as_string().unwrap_or_else(|| format!("{thrown:?}")))
    }
}

impl From<Refusal> for ToolError {
    fn from(refusal: Refusal) -> Self {
        // The browser's words can quote a URL, which may be on a site without a grant.
        let words = refusal.0.split(' ').map(|word| if word.contains("://") { "…" } else { word });
        ErrorCode::BrowserError
            .because("The browser could not do that. Read the tab to see where it stands.")
            .with_page(escape_line(&words.collect::<Vec<_>>().join(" ")))
    }
}

pub fn field(object: &JsValue, name: &str) -> JsValue {
    Reflect::get(object, &name.into()).unwrap_or_default()
}

/// `chrome.<path>`, or `undefined`.
pub fn lookup(path: &str) -> JsValue {
    path.split('.').fold(field(&js_sys::global(), "chrome"), |object, name| field(&object, name))
}

pub fn has(path: &str) -> bool {
    !lookup(path).is_undefined()
}

pub fn is_firefox() -> bool {
    has("runtime.getBrowserInfo")
}

pub fn user_agent() -> String {
    field(&field(&js_sys::global(), "navigator"), "userAgent").as_string().unwrap_or_default()
}

pub fn is_headless_chromium() -> bool {
    user_agent().contains("HeadlessChrome")
}

/// In Chromium an isolated tab has a background of its own.
pub fn is_isolated() -> bool {
    lookup("extension.inIncognitoContext").is_truthy()
}

pub fn to_js(value: &Value) -> JsValue {
    JSON::parse(&value.to_string()).expect("serde_json writes valid JSON")
}

pub fn from_js<T: DeserializeOwned>(value: JsValue) -> Result<T, Refusal> {
    serde_wasm_bindgen::from_value(value).map_err(|error| Refusal(error.to_string()))
}

fn apply(path: &str, arguments: &Array) -> Result<JsValue, Refusal> {
    let (owner, _) = path.rsplit_once('.').expect("a method has an owner");
    let method: Function = lookup(path).dyn_into().map_err(|_| Refusal(format!("{path} is not available")))?;
    Ok(method.apply(&lookup(owner), arguments)?)
}

/// Calls `chrome.<path>` with a JSON array of arguments. The call is made now, not when it is awaited.
pub fn call<T: DeserializeOwned>(path: &str, arguments: Value) -> impl Future<Output = Result<T, Refusal>> + use<T> {
    let started = apply(path, to_js(&arguments).unchecked_ref()).map(|value| JsFuture::from(Promise::resolve(&value)));
    async move { from_js(started?.await?) }
}

/// A call whose result says nothing.
pub fn run(path: &str, arguments: Value) -> impl Future<Output = Result<(), Refusal>> + use<> {
    let started = call::<IgnoredAny>(path, arguments);
    async move { started.await.map(drop) }
}

/// A call whose failure changes nothing, such as one on a tab that may be gone.
pub fn send(path: &str, arguments: Value) {
    drop(run(path, arguments));
}

pub fn warn(message: &str) {
    web_sys::console::warn_1(&message.into());
}

type Handler = Closure<dyn FnMut(JsValue, JsValue, JsValue) -> JsValue>;

/// Listens to an event until dropped.
pub struct Listener {
    event: JsValue,
    handler: Handler,
}

impl Listener {
    pub fn add(event: JsValue, options: &Value, mut handler: impl FnMut(JsValue, JsValue, JsValue) + 'static) -> Self {
        Self::answering(event, options, move |first, second, third| {
            handler(first, second, third);
            JsValue::UNDEFINED
        })
    }

    fn answering(
        event: JsValue,
        options: &Value,
        handler: impl FnMut(JsValue, JsValue, JsValue) -> JsValue + 'static,
    ) -> Self {
        let listener = Self { event, handler: Closure::new(handler) };
        listener.invoke(
            "addListener",
            &Array::of1(listener.handler.as_ref()).concat(to_js(options).unchecked_ref::<Array>()),
        );
        listener
    }

    fn invoke(&self, method: &str, arguments: &Array) {
        if let Err(thrown) = field(&self.event, method).unchecked_into::<Function>().apply(&self.event, arguments) {
            warn(&Refusal::from(thrown).0);
        }
    }

    pub fn forever(self) {
        std::mem::forget(self);
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.invoke("removeListener", &Array::of1(self.handler.as_ref()));
    }
}

/// Listens to `chrome.<path>`, whose first argument is a `T`. `options` are `addListener`'s further arguments.
pub fn listen<T: DeserializeOwned>(
    path: &'static str,
    options: Value,
    mut handle: impl FnMut(T) + 'static,
) -> Listener {
    Listener::add(lookup(path), &options, move |details, _, _| match from_js(details) {
        Ok(details) => handle(details),
        Err(refusal) => warn(&format!("{path}: {}", refusal.0)),
    })
}

/// Listens to an event that waits for an answer.
fn intercept<T: DeserializeOwned>(
    path: &str,
    options: Value,
    mut answer: impl FnMut(T) -> Option<Value> + 'static,
) -> Listener {
    Listener::answering(lookup(path), &options, move |details, _, _| {
        to_js(&from_js(details).ok().and_then(&mut answer).unwrap_or(json!({})))
    })
}

pub fn own_url(path: &str) -> String {
    apply("runtime.getURL", &Array::of1(&path.into())).ok().and_then(|url| url.as_string()).unwrap_or_default()
}

pub fn own_version() -> String {
    let manifest = apply("runtime.getManifest", &Array::new()).unwrap_or_default();
    field(&manifest, "version").as_string().unwrap_or_default()
}

/// Calls back if the extension was installed, not just started or updated.
pub fn on_first_install(then: impl FnOnce() + 'static) {
    let installed = Promise::resolve(&field(&js_sys::global(), "installed"));
    spawn_local(async move {
        if JsFuture::from(installed).await.is_ok_and(|details| field(&details, "reason") == "install") {
            then();
        }
    });
}

#[derive(Deserialize, Default)]
pub struct Product {
    #[serde(alias = "brand")]
    pub name: String,
    pub version: String,
}

pub async fn product() -> Product {
    if is_firefox() {
        return call("runtime.getBrowserInfo", json!([])).await.unwrap_or_default();
    }
    let brands = field(&field(&field(&js_sys::global(), "navigator"), "userAgentData"), "brands");
    // The list holds a made-up brand, and Chromium beside whatever is built on it.
    let real =
        from_js::<Vec<Product>>(brands).unwrap_or_default().into_iter().filter(|brand| !brand.name.contains("Brand"));
    real.min_by_key(|brand| brand.name == "Chromium").unwrap_or_default()
}

/// Random lower-case letters and digits.
pub fn random_id(length: usize) -> String {
    (0..length).filter_map(|_| char::from_digit((js_sys::Math::random() * 36.0) as u32, 36)).collect()
}

/// Where the extension keeps a value.
#[derive(Clone, Copy)]
pub enum Store {
    /// Until the browser closes.
    Session,
    Local,
}

impl Store {
    fn method(self, name: &str) -> String {
        format!("storage.{}.{name}", if matches!(self, Self::Session) { "session" } else { "local" })
    }

    pub async fn get<T: DeserializeOwned>(self, key: &str) -> Option<T> {
        let mut found: Value = call(&self.method("get"), json!([key])).await.ok()?;
        serde_json::from_value(found.get_mut(key)?.take()).ok()
    }

    pub fn set(self, key: &str, value: Value) {
        send(&self.method("set"), json!([{ key: value }]));
    }
}

pub fn is_mac() -> bool {
    field(&field(&js_sys::global(), "navigator"), "platform").as_string().is_some_and(|name| name.starts_with("Mac"))
}
