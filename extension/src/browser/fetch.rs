//! Fetches a URL from the background, with the browser's cookies.

use js_sys::{Promise, Uint8Array};
use serde_json::json;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::ReadableStreamDefaultReader;

use super::{Refusal, field, to_js};

#[wasm_bindgen]
extern "C" {
    fn fetch(url: &str, options: &JsValue) -> Promise;
}

pub struct Response(web_sys::Response);

pub async fn get(url: &str) -> Result<Response, Refusal> {
    Ok(Response(JsFuture::from(fetch(url, &to_js(&json!({ "credentials": "include" })))).await?.unchecked_into()))
}

impl Response {
    /// After redirects.
    pub fn url(&self) -> String {
        self.0.url()
    }

    pub fn status(&self) -> u16 {
        self.0.status()
    }

    pub async fn object_url(&self) -> Result<String, Refusal> {
        Ok(web_sys::Url::create_object_url_with_blob(JsFuture::from(self.0.blob()?).await?.unchecked_ref())?)
    }

    /// `None` if it has more than `most`.
    pub async fn bytes(&self, most: usize) -> Result<Option<Vec<u8>>, Refusal> {
        let (mut bytes, Some(body)) = (Vec::new(), self.0.body()) else { return Ok(Some(Vec::new())) };
        let reader: ReadableStreamDefaultReader = body.get_reader().unchecked_into();
        while let Ok(piece) = field(&JsFuture::from(reader.read()).await?, "value").dyn_into::<Uint8Array>() {
            bytes.extend(piece.to_vec());
            if bytes.len() > most {
                let _ = reader.cancel();
                return Ok(None);
            }
        }
        Ok(Some(bytes))
    }
}
