//! What could not be read.

use std::path::Path;

use serde::Serialize;

use crate::contents::Damage;
use crate::source::path_text;
use crate::types::RunName;

/// A damaged range of a file, or a whole file or folder that fails.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Problem {
    /// An absolute path.
    pub file: String,
    /// Where the damage begins, and how much was skipped. Both are 0 for a path that fails.
    pub offset: u64,
    pub bytes: u64,
    /// Written to follow the path and a colon.
    pub message: String,
    /// The run that is damaged, or `None` for a path that fails.
    pub run: Option<RunName>,
}

impl Problem {
    pub(super) fn damage(run: &RunName, file: &Path, damage: &Damage) -> Self {
        let Damage { offset, bytes, .. } = *damage;
        Self {
            file: path_text(file),
            offset,
            bytes,
            message: damage.to_string(),
            run: Some(run.clone()),
        }
    }

    pub(super) fn failure(path: &Path, message: &str) -> Self {
        Self { file: path_text(path), offset: 0, bytes: 0, message: message.into(), run: None }
    }
}
