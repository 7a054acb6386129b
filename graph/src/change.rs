//! The results of comparing two graphs.

use std::fmt;

use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(rename = "Fate"))]
#[serde(rename_all = "lowercase")]
pub enum ChangeKind {
    Added,
    Removed,
    Changed,
}

impl ChangeKind {
    pub fn word(self) -> &'static str {
        match self {
            Self::Added => "added",
            Self::Removed => "removed",
            Self::Changed => "changed",
        }
    }
}

/// How one op differs between two graphs.
#[derive(Clone, Debug)]
pub(crate) struct OpChange {
    pub kind: ChangeKind,
    pub differences: Vec<Difference>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Difference {
    /// `type`, `shape`, `dtype`, `weights`, `inputs`, `position`, `definition`, or an attribute's name.
    pub what: String,
    pub a: Option<String>,
    pub b: Option<String>,
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [a, b] = [&self.a, &self.b].map(|side| side.as_deref().unwrap_or("none"));
        write!(f, "{}: {a} → {b}", self.what)
    }
}

/// An op, or a scope that was added or removed whole.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Change {
    pub change: ChangeKind,
    #[cfg_attr(feature = "typescript", ts(type = r#""op" | "scope" | "stack""#))]
    pub kind: &'static str,
    pub name: String,
    /// An op's type, or a module's class.
    #[serde(rename = "type")]
    pub class: String,
    /// How many ops it stands for.
    pub ops: usize,
    pub differences: Vec<Difference>,
    /// Whether it serves training or saving. Such a change mostly follows from the others.
    pub housekeeping: bool,
    /// Its node in the merged graph. That is visible when the `ancestors` are open.
    pub node: String,
    pub ancestors: Vec<String>,
}

/// What changed from one graph to another, as a reviewer would tell it.
#[derive(Clone, Debug, Default)]
pub struct Comparison {
    /// In the order of the flow, with housekeeping last.
    pub modules: Vec<ModuleChange>,
    /// Of the first graph and of the second.
    pub parameters: [u64; 2],
    /// What could not be compared, if the formats differ.
    pub note: Option<String>,
}

/// One line of a comparison: a change to a module, or the same change to several.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ModuleChange {
    pub change: ChangeKind,
    /// Such as `h.[0-11].mlp.c_fc`.
    pub name: String,
    /// Each module that `name` stands for.
    pub names: Vec<String>,
    /// Such as `3072 → 2048 outputs, 9.4 M fewer parameters`.
    pub summary: String,
    /// How many more parameters these modules have.
    #[cfg_attr(feature = "typescript", ts(type = "number"))]
    pub parameters: i64,
    /// Whether it serves training or saving.
    pub housekeeping: bool,
    /// The first module's node in the merged graph. That is visible when the `ancestors` are open.
    pub node: String,
    pub ancestors: Vec<String>,
}

impl fmt::Display for ModuleChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.name, self.summary)
    }
}
