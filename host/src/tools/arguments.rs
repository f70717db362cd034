//! Checks a value against one of our schemas, with a message that names the field and what it takes.

use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tablane_shared::error::{ErrorCode, ToolResult};

pub fn parse<T: DeserializeOwned>(arguments: Value) -> ToolResult<T> {
    serde_json::from_value(arguments).map_err(|error| ErrorCode::InvalidArguments.because(format!("{error}.")))
}

/// Some clients fill in every field, with `""` or `[]` for those that they do not mean. An empty `value` clears a field.
pub fn drop_empty(value: &mut Value, schema: &Value) {
    mend(value, schema);
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| drop_empty(item, &schema["items"])),
        Value::Object(fields) if schema.get("properties").is_some() => fields.retain(|key, field| {
            drop_empty(field, &schema["properties"][key]);
            let is_required =
                schema["required"].as_array().is_some_and(|required| required.iter().any(|name| name == key));
            let is_empty = [json!(""), json!([]), json!({})].contains(field);
            !is_empty || is_required || key == "value"
        }),
        _ => {}
    }
}

/// Mends what has only one meaning.
fn mend(value: &mut Value, schema: &Value) {
    let letters = |name: &str| name.to_lowercase().replace(['_', '-', ' '], "");
    let mended = match (schema["type"].as_str().unwrap_or_default(), &*value) {
        ("string", Value::Bool(_) | Value::Number(_)) => Some(value.to_string().into()),
        ("string", Value::String(text)) => schema["enum"]
            .as_array()
            .and_then(|names| names.iter().find(|name| name.as_str().map(letters) == Some(letters(text))).cloned()),
        ("integer", Value::Number(number)) => {
            number.as_f64().filter(|number| number.fract() == 0.0 && value.is_f64()).map(|whole| (whole as i64).into())
        }
        ("integer" | "number" | "boolean", Value::String(text)) => {
            text.trim().to_lowercase().parse().ok().filter(|parsed: &Value| parsed.is_number() || parsed.is_boolean())
        }
        ("array", Value::String(text)) if !text.is_empty() => text
            .parse()
            .ok()
            .filter(Value::is_array)
            .or_else(|| (schema["items"]["type"] == "string").then(|| json!([text]))),
        ("object", Value::String(text)) => text.parse().ok().filter(Value::is_object),
        _ => None,
    };
    if let Some(mended) = mended {
        *value = mended;
    }
}

/// Takes `null` for an absent field, and [mends](mend) the rest.
pub fn conform(value: &mut Value, schema: &Value) -> Result<(), String> {
    conform_at(value, schema, "")
}

pub fn conform_at(value: &mut Value, schema: &Value, path: &str) -> Result<(), String> {
    let name = if path.is_empty() { "the arguments" } else { path };
    let wanted = schema["type"].as_str().unwrap_or_default();
    mend(value, schema);
    if !wanted.is_empty() && !fits(type_of(value), wanted) {
        return Err(format!("{name} must be of type {wanted}, not {}.", type_of(value)));
    }
    if let Some(allowed) = schema["enum"].as_array().filter(|allowed| !allowed.contains(value)) {
        return Err(format!("{name} must be one of {}.", listed(allowed.iter().map(Value::to_string))));
    }
    let (size, least, most, unit) = match value.as_array() {
        Some(items) => (Some(items.len() as f64), &schema["minItems"], &schema["maxItems"], " items"),
        None => (value.as_f64(), &schema["minimum"], &schema["maximum"], ""),
    };
    if size.zip(least.as_f64()).is_some_and(|(size, least)| size < least) {
        return Err(format!("{name} must be at least {least}{unit}."));
    } else if size.zip(most.as_f64()).is_some_and(|(size, most)| size > most) {
        return Err(format!("{name} must be at most {most}{unit}."));
    }
    match value {
        Value::Array(items) => items
            .iter_mut()
            .enumerate()
            .try_for_each(|(index, item)| conform_at(item, &schema["items"], &format!("{path}[{index}]"))),
        Value::Object(fields) if schema.get("properties").is_some() => {
            fields.retain(|_, field| !field.is_null());
            for (key, field) in fields.iter_mut() {
                conform_at(field, field_schema(schema, path, key)?, &child(path, key))?;
            }
            require_fields(schema, path, |key| fields.contains_key(key))
        }
        _ => Ok(()),
    }
}

pub fn field_schema<'a>(schema: &'a Value, path: &str, key: &str) -> Result<&'a Value, String> {
    let Some(known) = schema["properties"].as_object() else { return Ok(&Value::Null) };
    let unknown = || {
        let name: String = child(path, key).chars().take(80).collect();
        format!("there is no field {name:?}. The fields are {}.", listed(known.keys().cloned()))
    };
    known.get(key).ok_or_else(unknown)
}

pub fn require_fields(schema: &Value, path: &str, is_given: impl Fn(&str) -> bool) -> Result<(), String> {
    let mut required = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
    required.find(|key| !is_given(key)).map_or(Ok(()), |key| Err(format!("{} is required.", child(path, key))))
}

pub fn child(path: &str, key: &str) -> String {
    if path.is_empty() { key.to_owned() } else { format!("{path}.{key}") }
}

pub fn fits(given: &str, wanted: &str) -> bool {
    given == wanted || (given, wanted) == ("integer", "number")
}

pub fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.is_f64() => "number",
        Value::Number(_) => "integer",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}

pub fn listed(names: impl Iterator<Item = String>) -> String {
    Some(names.collect::<Vec<_>>().join(", ")).filter(|list| !list.is_empty()).unwrap_or("none".to_owned())
}
