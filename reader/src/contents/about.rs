//! What a tracker records about a run, besides its values and settings.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::types::{Step, Tag};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct About {
    /// It need not be unique.
    pub name: Option<Arc<str>>,
    /// The tracker's own id. Runs of one format with one id are one trial.
    pub id: Option<Arc<str>>,
    /// The id of the run that this one is nested in.
    pub parent: Option<Arc<str>>,
    /// W&B's group, or MLflow's experiment.
    pub group: Option<Arc<str>>,
    /// The tracker's tags. One with a value is written `KEY=VALUE`.
    pub labels: Option<BTreeSet<String>>,
    pub notes: Option<Arc<str>>,
    /// The step at which the training is planned to end.
    pub total_steps: Option<Step>,
    /// For each series, the series that it is declared to be drawn against. A point's x is that
    /// series' last value at or before its step.
    pub x_axes: BTreeMap<Tag, Tag>,
    /// The series that are sampled by the clock, so that their steps only count the samples.
    pub sampled: BTreeSet<Tag>,
    /// Final values that are in no series.
    pub summary: BTreeMap<String, serde_json::Value>,
    /// Whether the format records an ending, so that a silent run with none has died.
    pub reports_status: bool,
}

impl About {
    /// Adds what the same file says later.
    pub(crate) fn append(&mut self, later: Self) {
        self.name = later.name.or(self.name.take());
        self.id = later.id.or(self.id.take());
        self.parent = later.parent.or(self.parent.take());
        self.group = later.group.or(self.group.take());
        self.labels = later.labels.or(self.labels.take());
        self.notes = later.notes.or(self.notes.take());
        self.total_steps = later.total_steps.or(self.total_steps);
        self.x_axes.extend(later.x_axes);
        self.sampled.extend(later.sampled);
        self.summary.extend(later.summary);
        self.reports_status |= later.reports_status;
    }

    /// Adds what another file says. Labels add up, since each may have a file of its own.
    pub(crate) fn merge(&mut self, other: &Self) {
        let earlier = self.labels.take();
        self.append(other.clone());
        if let Some(earlier) = earlier {
            self.labels.get_or_insert_default().extend(earlier);
        }
    }

    /// Whether adding this to `earlier` changes what the run is called or belongs to.
    pub(crate) fn renames(&self, earlier: &Self) -> bool {
        let pairs =
            [(&self.name, &earlier.name), (&self.id, &earlier.id), (&self.parent, &earlier.parent)];
        pairs.iter().any(|(new, old)| new.is_some() && new != old)
    }

    pub(crate) fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}
