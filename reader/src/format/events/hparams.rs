//! Reads the hyperparameters and the names of metrics that are stored in a summary's metadata.

use prost::Message;
use scopeboard_writer::proto::{HParamsPluginData, Json, JsonValue, fields};
use serde_json::{Value, json};

use crate::types::Number;

/// Decoded, a list takes many times its size.
pub(super) const MAX_BYTES: usize = 1 << 20;

pub(super) fn parse(content: &[u8]) -> Result<Vec<(String, Value)>, prost::DecodeError> {
    let start = HParamsPluginData::decode(content)?.session_start_info.unwrap_or_default();
    Ok(start.hparams.into_iter().map(|(name, value)| (name, to_json(value))).collect())
}

/// The tags that an experiment's record names as its metrics.
pub(super) fn declared_metrics(content: &[u8]) -> impl Iterator<Item = &str> {
    let field = |number| move |message| fields(message, number).flatten();
    // `HParamsPluginData.experiment`, `Experiment.metric_infos`, `MetricInfo.name`, `MetricName.tag`
    let tags = field(2)(content).flat_map(field(5)).flat_map(field(1)).flat_map(field(2));
    tags.filter_map(|tag| str::from_utf8(tag).ok())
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
