//! Hyperparameters.

use std::collections::BTreeMap;

use prost::Message;

use super::{for_plugin, tensor};
use crate::Setting;
use crate::proto::{HParamsPluginData, JsonValue, SessionStartInfo, SummaryValue, data_type};

/// The hyperparameters of a run, for [`FileWriter::add_hparams`](crate::FileWriter::add_hparams).
///
/// ```
/// use scopeboard_writer::HParams;
///
/// let chained = HParams::new().with("rate", 3e-4).with("layers", 12).with("optimizer", "adam");
/// let collected: HParams = [("rate", 3e-4), ("dropout", 0.1)].into_iter().collect();
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[must_use = "hyperparameters are logged by `FileWriter::add_hparams`"]
pub struct HParams(BTreeMap<String, Setting>);

impl HParams {
    /// An empty set of hyperparameters.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a hyperparameter, or replaces the hyperparameter of the same name.
    pub fn with(mut self, name: impl Into<String>, value: impl Into<Setting>) -> Self {
        self.0.insert(name.into(), value.into());
        self
    }

    /// No `experiment` record is written, so TensorBoard makes a column for every hyperparameter.
    pub(crate) fn encode(&self) -> SummaryValue {
        let json = |value: &Setting| JsonValue { kind: Some(value.to_json()) };
        let hparams = self.0.iter().map(|(name, value)| (name.clone(), json(value))).collect();
        let session_start_info = Some(SessionStartInfo { hparams, ..Default::default() });
        let content =
            HParamsPluginData { session_start_info, ..Default::default() }.encode_to_vec();
        for_plugin(
            "_hparams_/session_start_info",
            "hparams",
            content,
            tensor(data_type::FLOAT, &[0]),
        )
    }
}

impl<K: Into<String>, V: Into<Setting>> FromIterator<(K, V)> for HParams {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Self {
        pairs.into_iter().fold(Self::new(), |hparams, (name, value)| hparams.with(name, value))
    }
}
