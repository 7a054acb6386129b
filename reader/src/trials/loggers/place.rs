//! How near to each other two recordings lie.

use std::ffi::OsStr;
use std::path::Path;

use crate::trials::children::Launch;
use crate::trials::folders::{is_launch_folder, is_logger_folder};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Nearness {
    SameFolder,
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
        Self { folder, chosen, is_stored }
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
