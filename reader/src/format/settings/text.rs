//! Settings that a program logged as text: a JSON object, or CleanRL's Markdown table.

use serde_json::Value;

use super::{MAX_BYTES, yaml};
use crate::contents::{Settings, flatten};
use crate::format::python_json;

const TABLE_HEADING: &str = "|param|value|";

/// A quick test, for deciding which texts to keep in memory.
pub(crate) fn may_hold_settings(text: &str) -> bool {
    let body = unfenced(text);
    text.len() <= MAX_BYTES
        && ((body.starts_with('{') && body.ends_with('}')) || body.starts_with(TABLE_HEADING))
}

/// The settings in `text`, each named `TAG.KEY`. There are none if the text is anything else.
pub(crate) fn parse(tag: &str, text: &str) -> Settings {
    let (body, mut settings) = (unfenced(text), Settings::new());
    let document = match body.strip_prefix(TABLE_HEADING) {
        Some(table) => Some(table.lines().skip(2).filter_map(table_row).collect()),
        None => python_json::parse(body).ok().filter(Value::is_object),
    };
    // PyTorch adds this ending to the tag of every text.
    let name = tag.strip_suffix("/text_summary").unwrap_or(tag);
    match document.map(|document| flatten(name, document, &mut settings)) {
        Some(Ok(())) => settings,
        _ => Settings::new(),
    }
}

fn unfenced(text: &str) -> &str {
    let inside = text.trim().trim_matches('`');
    inside.strip_prefix("json").unwrap_or(inside).trim()
}

/// The value is Python's `str()` of the setting.
fn table_row(line: &str) -> Option<(&str, Value)> {
    let (name, text) = line.trim().strip_prefix('|')?.strip_suffix('|')?.split_once('|')?;
    let value = match text {
        "None" => Value::Null,
        "True" | "False" => (text == "True").into(),
        _ => yaml::number(text).unwrap_or_else(|| text.into()),
    };
    Some((name, value))
}
