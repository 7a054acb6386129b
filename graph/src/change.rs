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
    /// `type`, `shape`, `inputs`, or an attribute's name.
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
