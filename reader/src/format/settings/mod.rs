//! The settings files that trainers leave beside their logs, and settings that are logged as text.

#[cfg(test)]
mod tests;
pub(crate) mod text;
mod yaml;

use std::ffi::OsStr;
use std::io;
use std::path::Path;

use serde_json::Value as Json;

use super::whole::WholeCursor;
use super::{Change, Cursor, Edit, LogFormat, python_json};
use crate::contents::{
    CompanionFile, CompanionKind, Item, Settings, Value, ValueError, ValueKind, flatten,
};
use crate::source::{Source, Stamp, read_range};

const MAX_BYTES: usize = 1 << 20;
const PLAIN_NAMES: [&str; 4] = ["hparams.yaml", "args.yaml", "config.json", "params.json"];
const HYDRA_FOLDER: &str = ".hydra";
const HYDRA_OVERRIDES: &str = "overrides.yaml";
const HYDRA_NAMES: [&str; 2] = ["config.yaml", HYDRA_OVERRIDES];

pub(crate) struct SettingsFiles;

impl LogFormat for SettingsFiles {
    fn name(&self) -> &'static str {
        "settings"
    }

    fn claims(&self, folder: &Path, name: &OsStr) -> bool {
        PLAIN_NAMES.iter().any(|plain| name == *plain)
            || (HYDRA_NAMES.iter().any(|hydra| name == *hydra) && folder.ends_with(HYDRA_FOLDER))
    }

    fn run_of<'a>(&self, _: &'a Path) -> Option<&'a Path> {
        None
    }

    fn described_folder<'a>(&self, file: &'a Path) -> Option<&'a Path> {
        Some(locate(file).0)
    }

    fn cursor(&self) -> Box<dyn Cursor> {
        WholeCursor::boxed(|source, file, stamp| {
            let read = read(source, file, stamp)?;
            Ok(Change { run: read.folder.clone(), edit: Edit::Describe(read) }.into())
        })
    }

    fn read_value(
        &self,
        _: &dyn Source,
        _: &Path,
        _: &Item,
        _: &ValueKind,
    ) -> Result<Value, ValueError> {
        Err(ValueError::Form { expected: "a logged value", found: "only settings".into() })
    }
}

fn locate(file: &Path) -> (&Path, CompanionKind) {
    let folder = file.parent().unwrap_or(file);
    match folder.parent().filter(|_| folder.ends_with(HYDRA_FOLDER)) {
        Some(job) => (job, CompanionKind::Hydra),
        None => (folder, CompanionKind::Plain),
    }
}

pub(super) fn read(source: &dyn Source, file: &Path, stamp: Stamp) -> io::Result<CompanionFile> {
    let bytes = read_range(&*source.open(file)?, 0..stamp.len.min(MAX_BYTES as u64 + 1))?;
    Ok(CompanionFile { stamp: Some(stamp), ..parse(file, &bytes) })
}

pub(crate) fn parse(path: &Path, bytes: &[u8]) -> CompanionFile {
    let (folder, kind) = locate(path);
    let mut file = CompanionFile::new(folder, kind);
    if let Err(cause) = fill(&mut file, path, bytes) {
        file.settings = Settings::new();
        file.problem = Some(format!("its settings are left out: {cause}"));
    }
    file
}

fn fill(file: &mut CompanionFile, path: &Path, bytes: &[u8]) -> Result<(), String> {
    if bytes.len() > MAX_BYTES {
        return Err("the file is over the limit of 1 MiB".into());
    }
    let (text, _, had_errors) = encoding_rs::UTF_8.decode(bytes);
    if had_errors {
        file.problem = Some("it is not UTF-8, so some characters are shown as \u{fffd}".into());
    }
    let document = match path.extension() == Some("json".as_ref()) && !text.trim().is_empty() {
        true => python_json::parse(&text).map_err(|error| format!("it is not JSON: {error}"))?,
        false => yaml::parse(&text)?,
    };
    match document {
        Json::Null => {}
        Json::Array(items) if path.ends_with(HYDRA_OVERRIDES) => {
            file.overrides = items.iter().filter_map(|item| Some(item.as_str()?.into())).collect();
        }
        Json::Object(_) => flatten("", document, &mut file.settings)?,
        _ => return Err("it holds a list or a single value, and not names with values".into()),
    }
    Ok(())
}
