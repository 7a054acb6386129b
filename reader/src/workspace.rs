//! What a person decided about a logdir. `docs/workspace.md` describes the file that holds it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default)]
pub struct Workspace {
    /// By the id of the trial, or of any of its runs.
    pub trials: BTreeMap<String, TrialEntry>,
    /// For a tag, the other spellings that count as it.
    pub aliases: BTreeMap<String, Vec<String>>,
    /// The expression of each derived series.
    pub derived: BTreeMap<String, String>,
    pub tags: BTreeMap<String, TagEntry>,
    pub views: BTreeMap<String, View>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default)]
pub struct TrialEntry {
    pub name: Option<String>,
    pub note: Option<String>,
    pub labels: Vec<String>,
    pub star: bool,
    /// As `#rrggbb`.
    pub color: Option<String>,
    pub hidden: bool,
    /// The id of the trial that this one continues.
    pub join: Option<String>,
    /// Whether it is kept from joining others by the usual rules.
    pub apart: bool,
    /// The findings that are no cause for alarm, as `KIND` or `KIND:TAG`.
    pub expected: Vec<String>,
}

/// What a tag measures, where its name does not say.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default)]
pub struct TagEntry {
    pub role: Option<TagRole>,
    pub better: Option<Better>,
    pub held_out: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum TagRole {
    Loss,
    Metric,
    /// No measure of how well the training goes.
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Better {
    Lower,
    Higher,
}

/// A saved view: the keys and values of the page's address.
pub type View = BTreeMap<String, String>;
