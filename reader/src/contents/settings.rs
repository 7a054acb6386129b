//! Settings as one flat table.

use std::collections::BTreeMap;

use serde_json::Value;

/// The total length of the names in one document. A long key repeats in the name of every setting
/// below it, so the document's size does not bound this.
const MAX_NAME_BYTES: usize = 4 << 20;

/// Nested keys are joined with dots. A list is one value.
pub type Settings = BTreeMap<String, Value>;

/// Adds `value` under `name`, or its fields under `name.FIELD`. An empty `name` adds no prefix.
pub(crate) fn flatten(name: &str, value: Value, into: &mut Settings) -> Result<(), &'static str> {
    let (mut pending, mut name_bytes) = (vec![(name.to_owned(), value)], 0);
    while let Some((name, value)) = pending.pop() {
        let Value::Object(fields) = value else {
            into.insert(name, value);
            continue;
        };
        for (key, value) in fields {
            name_bytes += name.len() + key.len();
            if name_bytes > MAX_NAME_BYTES {
                return Err("the names of its settings take over 4 MiB");
            }
            pending.push((if name.is_empty() { key } else { format!("{name}.{key}") }, value));
        }
    }
    Ok(())
}

/// Whether two settings are the same. 1 and 1.0 are, since some formats hold only floats.
pub fn is_same_setting(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Number(a), Value::Number(b)) if a.is_f64() != b.is_f64() => {
            a.as_f64() == b.as_f64()
        }
        _ => a == b,
    }
}

/// A setting as text: a string without quotes, and a whole number without `.0`.
pub fn setting_text(value: &Value) -> String {
    let is_whole = |number: &f64| number.fract() == 0.0 && number.abs() < 1e16;
    match value {
        Value::String(text) => text.clone(),
        _ if value.is_f64()
            && let Some(whole) = value.as_f64().filter(is_whole) =>
        {
            whole.to_string()
        }
        _ => value.to_string(),
    }
}
