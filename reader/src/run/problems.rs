//! What could not be read.

use std::path::Path;

use serde::Serialize;

use crate::contents::Damage;
use crate::format::{Formats, stand_ins};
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
    /// Whether only a settings file is affected, and no log.
    #[serde(skip)]
    pub is_in_settings: bool,
}

impl Problem {
    /// Whether the file only stands in for a log, as a compressed copy or a pointer of Git LFS does.
    pub fn is_stand_in(&self) -> bool {
        stand_ins::is_advice(&self.message)
    }

    pub(crate) fn damage(run: &RunName, file: &Path, damage: &Damage) -> Self {
        let Damage { offset, bytes, .. } = *damage;
        Self {
            file: path_text(file),
            offset,
            bytes,
            message: damage.to_string(),
            run: Some(run.clone()),
            is_in_settings: false,
        }
    }

    /// `file` is whole, but `run` lacks another.
    pub(crate) fn lack(run: &RunName, file: &Path, message: &str) -> Self {
        Self { run: Some(run.clone()), ..Self::failure(file, message) }
    }

    pub(crate) fn failure(path: &Path, message: &str) -> Self {
        let (file, message) = (path_text(path), message.into());
        let is_in_settings = Formats::ALL.of(path).described_folder(path).is_some();
        Self { file, offset: 0, bytes: 0, message, run: None, is_in_settings }
    }
}
