//! A composition file as it is written, with the place of each part for error messages.

use serde::Deserialize;
use serde_json::Value;
use tablane_shared::ids::Lane;
use tablane_shared::reader::Barrier;
use toml::Spanned;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct File {
    pub compositions: Vec<Spanned<Composition>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Composition {
    pub name: Spanned<String>,
    pub description: Spanned<String>,
    #[serde(rename = "execution")]
    _execution: Option<Execution>,
    #[serde(default)]
    pub defer_loading: bool,
    #[serde(default)]
    pub params: Vec<Param>,
    #[serde(default)]
    pub nodes: Vec<Node>,
    pub script: Option<Spanned<String>>,
    /// For a script, unless the caller names another.
    pub lane: Option<Lane>,
    /// The barriers that it may act on.
    #[serde(default)]
    pub expects: Vec<Barrier>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Execution {
    Inline,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Param {
    pub name: Spanned<String>,
    #[serde(rename = "type")]
    pub kind: ParamType,
    pub description: Option<String>,
    #[serde(rename = "enum")]
    pub choices: Option<Spanned<Vec<Value>>>,
    pub default: Option<Spanned<Value>>,
    #[serde(default)]
    pub optional: bool,
}

#[derive(Clone, Copy, Deserialize, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ParamType {
    String,
    Integer,
    Number,
    Boolean,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Node {
    pub id: Spanned<String>,
    pub tool: Spanned<String>,
    pub input: Option<Spanned<Expression>>,
    #[serde(default)]
    pub after: Vec<Spanned<String>>,
}

/// Which keys belong depends on `kind`. A tagged enum would say so, but would lose the places.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Expression {
    pub kind: Kind,
    pub value: Option<Value>,
    pub name: Option<String>,
    pub node: Option<String>,
    pub pointer: Option<String>,
    pub fields: Option<Vec<Field>>,
    pub items: Option<Vec<Spanned<Expression>>>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Literal,
    Param,
    Output,
    Object,
    Array,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Field {
    pub name: Spanned<String>,
    pub value: Spanned<Expression>,
}

impl Expression {
    /// A key that is written, and is not this kind's.
    pub fn stray_key(&self) -> Option<&'static str> {
        let own: &[&str] = match self.kind {
            Kind::Literal => &["value"],
            Kind::Param => &["name"],
            Kind::Output => &["node", "pointer"],
            Kind::Object => &["fields"],
            Kind::Array => &["items"],
        };
        let written = [
            ("value", self.value.is_some()),
            ("name", self.name.is_some()),
            ("node", self.node.is_some()),
            ("pointer", self.pointer.is_some()),
            ("fields", self.fields.is_some()),
            ("items", self.items.is_some()),
        ];
        written.into_iter().find(|(key, is_written)| *is_written && !own.contains(key)).map(|(key, _)| key)
    }
}
