//! JSON as results give it.

use serde::Serialize;
use serde_json::Value;

/// A value as data, without the fields that are absent.
pub fn to_data(value: &impl Serialize) -> Value {
    let mut data = serde_json::to_value(value).expect("our types have string keys only");
    drop_nulls(&mut data);
    data
}

fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            fields.values_mut().for_each(drop_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}

pub fn to_text(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("our types have string keys only")
}

pub fn to_raw(value: &impl Serialize) -> Box<serde_json::value::RawValue> {
    serde_json::value::to_raw_value(value).expect("our types have string keys only")
}
