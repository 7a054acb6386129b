//! Builds event files record by record, with chosen wall times.

use std::fs;
use std::io::Write;
use std::path::Path;

use prost::Message;
use scopeboard_writer::proto::{
    Event, GraphDef, Payload, PluginData, SessionLog, Summary, SummaryMetadata, SummaryValue,
    TensorProto, What, data_type,
};
use scopeboard_writer::record;

/// A name for an event file.
pub const FILE: &str = "events.out.tfevents.1.host";

/// A value that names its plugin.
pub fn summary(tag: &str, plugin: &str, payload: Payload) -> SummaryValue {
    let plugin_data = Some(PluginData { plugin_name: plugin.into(), content: Vec::new() });
    let metadata = Some(SummaryMetadata { plugin_data, ..<_>::default() });
    SummaryValue { tag: tag.into(), metadata, payload: Some(payload), ..<_>::default() }
}

/// The bytes of an event file, or of a part of one.
#[derive(Clone, Debug, Default)]
pub struct Log(pub Vec<u8>);

impl Log {
    /// Begins with a version record, as real writers do.
    pub fn new(wall_time: f64) -> Self {
        Self::default().version(wall_time)
    }

    pub fn event(mut self, wall_time: f64, step: i64, what: What) -> Self {
        record::append(&mut self.0, &Event { wall_time, step, what: Some(what) }.encode_to_vec());
        self
    }

    pub fn version(self, wall_time: f64) -> Self {
        self.event(wall_time, 0, What::FileVersion("brain.Event:2".into()))
    }

    /// A `SessionLog` START.
    pub fn start(self, wall_time: f64, step: i64) -> Self {
        self.event(wall_time, step, What::SessionLog(SessionLog { status: SessionLog::START }))
    }

    pub fn graph(self, wall_time: f64, graph: &GraphDef) -> Self {
        self.event(wall_time, 0, What::GraphDef(graph.encode_to_vec()))
    }

    pub fn value(self, wall_time: f64, step: i64, value: SummaryValue) -> Self {
        self.event(wall_time, step, What::Summary(Summary { value: vec![value] }))
    }

    pub fn scalar(self, wall_time: f64, step: i64, tag: &str, value: f32) -> Self {
        let payload = Some(Payload::SimpleValue(value));
        self.value(wall_time, step, SummaryValue { tag: tag.into(), payload, ..Default::default() })
    }

    /// A point at each step, with the step as its value. Wall times start at `wall_time`, one
    /// second apart.
    pub fn curve(self, wall_time: f64, tag: &str, steps: impl IntoIterator<Item = i64>) -> Self {
        steps.into_iter().zip(0..).fold(self, |log, (step, i)| {
            log.scalar(wall_time + f64::from(i), step, tag, step as f32)
        })
    }

    /// A point for each value, from step 0 on and a second apart.
    pub fn values(self, tag: &str, values: impl IntoIterator<Item = f32>) -> Self {
        values
            .into_iter()
            .zip(0..)
            .fold(self, |log, (value, step)| log.scalar(step as f64, step, tag, value))
    }

    /// Text of one element, as PyTorch writes it.
    pub fn text(self, wall_time: f64, step: i64, tag: &str, text: &str) -> Self {
        let tensor = TensorProto {
            dtype: data_type::STRING,
            string_val: vec![text.into()],
            ..<_>::default()
        };
        self.value(wall_time, step, summary(tag, "text", Payload::Tensor(tensor)))
    }

    /// Appends to the file, and creates the file and its folder if needed.
    pub fn append_to(&self, path: impl AsRef<Path>) {
        fs::create_dir_all(path.as_ref().parent().unwrap()).unwrap();
        let mut file = fs::File::options().create(true).append(true).open(path).unwrap();
        file.write_all(&self.0).unwrap();
    }
}
