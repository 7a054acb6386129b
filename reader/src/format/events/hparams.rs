//! Reads the hyperparameters that are stored in a summary's metadata.

use prost::Message;
use scopeboard_writer::proto::{HParamsPluginData, Json, JsonValue};
use serde_json::{Value, json};

use crate::types::Number;

pub(super) fn parse(content: &[u8]) -> Result<Vec<(String, Value)>, prost::DecodeError> {
    let start = HParamsPluginData::decode(content)?.session_start_info.unwrap_or_default();
    Ok(start.hparams.into_iter().map(|(name, value)| (name, to_json(value))).collect())
}

// prost refuses messages nested over 100 deep, which bounds this recursion.
fn to_json(value: JsonValue) -> Value {
    match value.kind {
        None | Some(Json::Null(_)) => Value::Null,
        Some(Json::Number(number)) => json!(Number(number)),
        Some(Json::String(text)) => text.into(),
        Some(Json::Bool(flag)) => flag.into(),
        Some(Json::List(list)) => list.values.into_iter().map(to_json).collect(),
        Some(Json::Object(object)) => {
            object.fields.into_iter().map(|(name, value)| (name, to_json(value))).collect()
        }
    }
}
