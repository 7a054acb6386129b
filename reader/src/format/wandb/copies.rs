//! `config.yaml` and `wandb-summary.json`, in which an online client copies a run's config and last
//! values. They are often all that is left, since people do not commit or copy the large log.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::io;
use std::path::Path;
use std::sync::Arc;

use super::items::is_internal;
use super::{NAME, layout};
use crate::contents::{CompanionFile, Contents, Settings};
use crate::format::whole::{Whole, WholeCursor};
use crate::format::{Change, Cursor, Edit, LogFormat, settings};
use crate::source::{Source, Stamp};

const NO_LOG: &str =
    "the run has only final values and no curves, since its run-ID.wandb is missing or empty";
const CONFIG: &str = "config.yaml";
const SUMMARY: &str = "wandb-summary.json";

pub(crate) struct CopiedFiles;

fn run_of(file: &Path) -> Option<&Path> {
    layout::run_with_files_in(file.parent()?)
}

impl LogFormat for CopiedFiles {
    fn name(&self) -> &'static str {
        NAME
    }

    fn claims(&self, folder: &Path, name: &OsStr) -> bool {
        (name == CONFIG || name == SUMMARY) && layout::run_with_files_in(folder).is_some()
    }

    fn run_of<'a>(&self, file: &'a Path) -> Option<&'a Path> {
        run_of(file).filter(|_| file.ends_with(SUMMARY))
    }

    fn described_folder<'a>(&self, file: &'a Path) -> Option<&'a Path> {
        run_of(file).filter(|_| file.ends_with(CONFIG))
    }

    fn is_repeat(&self, folder: &OsStr) -> bool {
        layout::is_link_to_latest(folder)
    }

    fn cursor(&self) -> Box<dyn Cursor> {
        WholeCursor::boxed(read)
    }
}

/// Reads either file as a settings file, and then takes W&B's wrapping off.
fn read(source: &dyn Source, file: &Path, stamp: Stamp) -> io::Result<Whole> {
    let run: Arc<Path> = run_of(file).unwrap_or(file).into();
    let read = settings::read(source, file, stamp)?;
    let edit = match file.ends_with(SUMMARY) {
        true => summary(&run, read),
        false => {
            let settings = config(read.settings);
            Edit::Describe(CompanionFile { folder: run.clone(), settings, ..read })
        }
    };
    Ok(Change { run, edit }.into())
}

/// The file has `NAME: {desc, value}` for each setting.
fn config(wrapped: Settings) -> Settings {
    let unwrap = |(name, value): (String, _)| {
        let mut keys: Vec<_> = name.split('.').collect();
        keys.remove(1 + keys[1..].iter().position(|&key| key == "value")?);
        Some((keys.join("."), value))
    };
    wrapped.into_iter().filter_map(unwrap).filter(|(name, _)| !is_internal(name)).collect()
}

fn summary(run: &Path, CompanionFile { mut settings, problem, .. }: CompanionFile) -> Edit {
    let media: BTreeSet<String> =
        settings.keys().filter_map(|name| Some(name.strip_suffix("._type")?.into())).collect();
    let is_in_media =
        |name: &str| name.match_indices('.').any(|(at, _)| media.contains(&name[..at]));
    settings.retain(|name, value| !value.is_null() && !is_internal(name) && !is_in_media(name));
    if settings.is_empty() {
        return Edit::Reject(problem.unwrap_or_else(|| "it holds no result".into()));
    }
    let mut contents = Contents { problem_if_alone: Some(NO_LOG.into()), ..Contents::default() };
    contents.about.id = layout::id_of_folder(run).map(Arc::from);
    contents.about.summary = settings;
    Edit::Replace(contents)
}
