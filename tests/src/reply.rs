//! A tool's result, as a model gets it.

use base64::prelude::*;
use serde_json::Value;

#[derive(Clone, Debug)]
pub struct Reply {
    /// Set for a tool error and for a JSON-RPC error.
    pub is_error: bool,
    /// All text blocks, a line break between them. For a JSON-RPC error, the response as JSON.
    pub text: String,
    pub images: Vec<Image>,
    /// The whole JSON-RPC response.
    pub response: Value,
}

#[derive(Clone, Debug)]
pub struct Image {
    pub mime_type: String,
    pub bytes: Vec<u8>,
}

impl Reply {
    pub(crate) fn new(response: Value) -> Self {
        let result = &response["result"];
        if result.is_null() {
            return Self { is_error: true, text: response.to_string(), images: Vec::new(), response };
        }
        let blocks = result["content"].as_array().map_or(&[][..], Vec::as_slice);
        let text = blocks.iter().filter_map(|block| block["text"].as_str()).collect::<Vec<_>>().join("\n");
        let images = blocks.iter().filter(|block| block["type"] == "image").map(|block| Image {
            mime_type: block["mimeType"].as_str().unwrap().to_owned(),
            bytes: BASE64_STANDARD.decode(block["data"].as_str().unwrap()).unwrap(),
        });
        Self { is_error: result["isError"] == true, text, images: images.collect(), response }
    }

    /// The data in the first text block of a `--json` server.
    #[track_caller]
    pub fn json(&self) -> Value {
        let first = self.response["result"]["content"][0]["text"].as_str().unwrap_or(&self.text);
        let Ok(data) = serde_json::from_str(first) else { panic!("the reply is not JSON:\n{}", self.text) };
        data
    }
}
