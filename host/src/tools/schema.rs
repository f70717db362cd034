//! JSON schemas in the plain form that every MCP client takes: flat, with inline enums, and no unions or references.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

const KEPT: &[&str] =
    &["type", "description", "enum", "properties", "required", "items", "minimum", "maximum", "minItems", "maxItems"];

pub fn of_input<T: JsonSchema>() -> Value {
    let mut schema = generate::<T>(SchemaSettings::default().for_deserialize());
    if let Some(fields) = schema.as_object_mut() {
        fields.shift_remove("description");
        fields.entry("properties").or_insert(json!({}));
    }
    schema
}

pub fn of_result<T: JsonSchema>() -> Value {
    generate::<T>(SchemaSettings::default().for_serialize())
}

fn generate<T: JsonSchema>(settings: SchemaSettings) -> Value {
    let generator = settings.with(|settings| settings.inline_subschemas = true).into_generator();
    plain(generator.into_root_schema_for::<T>().to_value())
}

fn plain(schema: Value) -> Value {
    let Value::Object(mut source) = schema else { return json!({}) };
    let mut flat = Map::new();
    // The only unions in our types are "or absent" and lists of names.
    let alternatives = source.remove("anyOf").or(source.remove("oneOf")).and_then(|list| list.as_array().cloned());
    for alternative in alternatives.into_iter().flatten().filter(|alternative| alternative["type"] != "null").map(plain)
    {
        for (key, value) in alternative.as_object().cloned().unwrap_or_default() {
            match (flat.get_mut(&key), value) {
                (Some(Value::Array(names)), Value::Array(more)) => names.extend(more),
                (_, value) => drop(flat.insert(key, value)),
            }
        }
    }
    if let Some(name) = source.remove("const") {
        flat.insert("enum".into(), json!([name]));
    }
    let is_sized_by_its_type = |key: &str, value: &Value| key == "minimum" && *value == 0;
    for (key, value) in
        source.into_iter().filter(|(key, value)| KEPT.contains(&key.as_str()) && !is_sized_by_its_type(key, value))
    {
        let value = match (key.as_str(), value) {
            ("type", Value::Array(types)) => types.into_iter().find(|name| name != "null").unwrap_or_default(),
            ("enum", Value::Array(names)) => names.into_iter().filter(|name| !name.is_null()).collect(),
            ("properties", Value::Object(fields)) => {
                fields.into_iter().map(|(name, field)| (name, plain(field))).collect()
            }
            ("items", items) => plain(items),
            (_, value) => value,
        };
        flat.insert(key, value);
    }
    Value::Object(flat)
}

/// The schema as clients are given it. A list's objects show only the fields that their description names, since
/// all of them would repeat the tool's own.
pub fn advertised(schema: &Value) -> Value {
    let mut schema = schema.clone();
    // Some models' servers refuse an object whose fields are not listed.
    for field in schema["properties"].as_object_mut().into_iter().flat_map(|fields| fields.values_mut()) {
        if field["type"] == "object" && field.get("properties").is_none() {
            *field = json!({ "type": "string", "description": "A JSON object" });
        }
    }
    let lists = schema["properties"].as_object_mut().into_iter().flat_map(|fields| fields.values_mut());
    for list in lists.filter(|field| field["type"] == "array") {
        let words = list["description"].as_str().unwrap_or_default().to_owned();
        let named = words.split_once('{').map(|(_, names)| names.split([',', '}']).collect::<Vec<_>>());
        if let (Some(named), Some(Value::Object(fields))) = (named, list.pointer_mut("/items/properties")) {
            fields.retain(|name, _| named.contains(&name.as_str()));
            fields.values_mut().for_each(|field| *field = json!({ "type": field["type"] }));
        }
    }
    schema
}
