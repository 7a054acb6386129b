//! The cells of a JSON object.

use serde_json::Value;

use super::cell::{Cell, Row};
use super::lines::MAX_LINE_BYTES;
use crate::format::python_json;

/// The reason for an error is written to follow "line N".
pub(super) fn row(line: &str) -> Result<Row, String> {
    let line = line.trim().trim_start_matches('\u{feff}');
    if line.is_empty() {
        return Ok(Row::new());
    }
    cells(python_json::parse(line).map_err(|error| {
        let error = error.to_string();
        format!("is not JSON: {}", error.split(" at line ").next().unwrap_or_default())
    })?)
}

/// Nested keys are joined with `/`. Lists and nulls give no cells.
pub(super) fn cells(object: Value) -> Result<Row, String> {
    if !object.is_object() {
        return Err("is not a JSON object".into());
    }
    let (mut row, mut pending, mut name_bytes) = (Row::new(), vec![(String::new(), object)], 0);
    while let Some((name, value)) = pending.pop() {
        let cell = match value {
            Value::Object(fields) => {
                for (key, value) in fields.into_iter().rev() {
                    name_bytes += name.len() + key.len();
                    if name_bytes > 4 * MAX_LINE_BYTES {
                        return Err("has names that take over 16 MiB".into());
                    }
                    let name = if name.is_empty() { key } else { format!("{name}/{key}") };
                    pending.push((name, value));
                }
                continue;
            }
            Value::Number(number) => Cell::Number(number.as_f64().unwrap_or(f64::NAN)),
            Value::Bool(flag) => Cell::Flag(flag),
            Value::String(text) if !text.is_empty() => {
                text.parse().map_or(Cell::Text(text), Cell::Number)
            }
            _ => continue,
        };
        row.push((name.into(), cell));
    }
    Ok(row)
}
