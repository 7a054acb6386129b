//! The three summaries of TensorBoard's `hparams` plugin.

use prost::Message;
use pyo3::prelude::*;
use scopeboard_writer::proto::{
    Json, JsonList, JsonValue, PluginData, SessionStartInfo, SummaryMetadata, SummaryValue,
};

use super::summary_of;

const STATUS_SUCCESS: i32 = 1;

/// The variants are tried in order, and a Python `bool` is also a number.
#[derive(Clone, FromPyObject)]
pub(super) enum Setting {
    Bool(bool),
    Number(f64),
    Text(String),
}

/// A name, its value, and the values that it may take.
type HParam = (String, Setting, Option<Vec<Setting>>);

/// The experiment, the start of the session, and its end.
#[pyfunction]
pub(super) fn encode_hparams(hparams: Vec<HParam>, metrics: Vec<String>) -> [Vec<u8>; 3] {
    let info = |(name, value, domain): HParam| HParamInfo {
        name,
        data_type: value.data_type(),
        domain_discrete: domain
            .map(|values| JsonList { values: values.into_iter().map(Setting::json).collect() }),
    };
    let experiment = Experiment {
        hparam_infos: hparams.iter().cloned().map(info).collect(),
        metric_infos: (metrics.into_iter())
            .map(|tag| MetricInfo { name: Some(MetricName { tag }) })
            .collect(),
    };
    let hparams = hparams.into_iter().map(|(name, value, _)| (name, value.json())).collect();
    let start = SessionStartInfo { hparams, ..Default::default() };
    let end = SessionEndInfo { status: STATUS_SUCCESS };
    [
        encode("experiment", Content { experiment: Some(experiment), ..Default::default() }),
        encode("session_start_info", Content { start: Some(start), ..Default::default() }),
        encode("session_end_info", Content { end: Some(end), ..Default::default() }),
    ]
}

fn encode(name: &str, content: Content) -> Vec<u8> {
    let plugin = PluginData { plugin_name: "hparams".into(), content: content.encode_to_vec() };
    let metadata = Some(SummaryMetadata { plugin_data: Some(plugin), ..Default::default() });
    summary_of([SummaryValue { tag: format!("_hparams_/{name}"), metadata, ..Default::default() }])
}

impl Setting {
    /// A value of the plugin's enum `DataType`.
    fn data_type(&self) -> i32 {
        match self {
            Self::Text(_) => 1,
            Self::Bool(_) => 2,
            Self::Number(_) => 3,
        }
    }

    fn json(self) -> JsonValue {
        let kind = match self {
            Self::Bool(flag) => Json::Bool(flag),
            Self::Number(number) => Json::Number(number),
            Self::Text(text) => Json::String(text),
        };
        JsonValue { kind: Some(kind) }
    }
}

#[derive(Message)]
struct Content {
    #[prost(message, optional, tag = "2")]
    experiment: Option<Experiment>,
    #[prost(message, optional, tag = "3")]
    start: Option<SessionStartInfo>,
    #[prost(message, optional, tag = "4")]
    end: Option<SessionEndInfo>,
}

#[derive(Message)]
struct Experiment {
    #[prost(message, repeated, tag = "4")]
    hparam_infos: Vec<HParamInfo>,
    #[prost(message, repeated, tag = "5")]
    metric_infos: Vec<MetricInfo>,
}

#[derive(Message)]
struct HParamInfo {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(int32, tag = "4")]
    data_type: i32,
    #[prost(message, optional, tag = "5")]
    domain_discrete: Option<JsonList>,
}

#[derive(Message)]
struct MetricInfo {
    #[prost(message, optional, tag = "1")]
    name: Option<MetricName>,
}

#[derive(Message)]
struct MetricName {
    #[prost(string, tag = "2")]
    tag: String,
}

#[derive(Message)]
struct SessionEndInfo {
    #[prost(int32, tag = "1")]
    status: i32,
}
