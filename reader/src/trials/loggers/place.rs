//! How near to each other two recordings lie.

use std::ffi::OsStr;
use std::path::Path;

use crate::trials::children::Launch;
use crate::trials::folders::{is_launch_folder, is_logger_folder};

/// The folders of MLflow and W&B have names that are this long, and so unique. A user's may not be.
const MIN_HOME_BYTES: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Nearness {
    SameFolder,
    /// One lies among the files of the other, as the events that MLflow keeps among its artifacts.
    Inside,
    /// Their paths differ only in what loggers add, as `job/csv/version_0` and `job/tb/version_0`.
    SameOutput,
    /// One path has every chosen folder of the other, as `results/a` and `logs/a`.
    Nested,
    Apart,
}

pub(super) struct Place<'a> {
    folder: &'a Path,
    /// The folders of its path that a user chose.
    pub chosen: Vec<&'a OsStr>,
    is_stored: bool,
    /// For a run in a tracker's store, the name of the folder with its files.
    home: Option<&'a OsStr>,
}

impl<'a> Place<'a> {
    pub fn new(launch: &Launch<'a>) -> Self {
        let (folder, is_stored) = (launch.folder, launch.first_run().is_stored());
        let is_store = |path: &&Path| {
            ["wandb", "mlruns"].iter().any(|store| path.ends_with(store))
                || path.extension().is_some_and(|extension| extension == "db")
        };
        let store = folder.ancestors().find(is_store).filter(|_| is_stored);
        let is_added = |name: &str| is_launch_folder(name) || is_logger_folder(name);
        let parts = store.and_then(Path::parent).unwrap_or(folder).iter();
        let chosen = parts.filter(|part| !part.to_str().is_some_and(is_added)).collect();
        let has_id = is_stored && launch.first_run().about().id.is_some();
        Self { folder, chosen, is_stored, home: folder.file_name().filter(|_| has_id) }
    }

    pub fn is_inside(&self, other: &Self) -> bool {
        let is_below = |home| self.folder.iter().any(|name| name == home);
        !self.is_stored
            && other.home.is_some_and(|home| home.len() >= MIN_HOME_BYTES && is_below(home))
    }

    pub fn nearness(&self, other: &Self) -> Nearness {
        let has_all = |outer: &Self, inner: &Self| {
            let mut rest = outer.chosen.iter();
            inner.chosen.iter().all(|part| rest.any(|other| other == part))
        };
        if self.folder == other.folder {
            Nearness::SameFolder
        } else if self.chosen == other.chosen && !self.is_stored && !other.is_stored {
            Nearness::SameOutput
        } else if has_all(self, other) || has_all(other, self) {
            Nearness::Nested
        } else {
            Nearness::Apart
        }
    }

    /// Sorts places so that near ones are neighbours.
    pub fn order(&self) -> impl Ord {
        (&self.chosen, self.folder.file_name())
    }
}
