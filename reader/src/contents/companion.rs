//! The files that a trainer leaves beside its logs: settings and models. They make no run.

use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Settings;
use crate::source::Stamp;

#[derive(Debug, PartialEq, Clone, Serialize, Deserialize)]
pub(crate) struct CompanionFile {
    /// The folder whose training it describes.
    pub folder: Arc<Path>,
    pub kind: CompanionKind,
    pub stamp: Option<Stamp>,
    pub settings: Settings,
    /// For Hydra's overrides, each one as it was typed.
    pub overrides: Vec<String>,
    /// Why some or all of the file could not be read. It is written to follow the path and a colon.
    pub problem: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum CompanionKind {
    /// The settings of a Hydra job, and so of every training below the job's folder.
    Hydra,
    /// The settings of the only training below its folder.
    Plain,
    /// The model of the only training below its folder.
    Model,
}

impl CompanionFile {
    pub fn new(folder: &Path, kind: CompanionKind) -> Self {
        let (stamp, settings, overrides, problem) = Default::default();
        Self { folder: folder.into(), kind, stamp, settings, overrides, problem }
    }
}
