//! Logs with a row on each line: CSV and JSON Lines. The Trainer's state is a list of such rows too.
//!
//! The first lines of a file decide whether it is a log (`recognise`), and how it is read (`layout`).
//! Each line then becomes cells (`csv`, `json`), and the cells become points (`rows`). If later
//! rows show that a column has another role (`order`, `settings`), the file is read again.

mod cell;
mod columns;
mod csv;
mod cursor;
mod decoder;
mod json;
mod layout;
mod lines;
mod order;
mod recognise;
mod rows;
mod settings;
mod signs;
#[cfg(test)]
mod tests;
mod time;
mod trainer_state;
mod words;

use std::ffi::OsStr;
use std::fs::File;
use std::io::Read;
use std::path::Path;

pub use self::columns::Columns;
use self::cursor::TableCursor;
use self::layout::{HEAD_BYTES, Head, Syntax};
pub(crate) use self::trainer_state::TrainerState;
use super::{Cursor, Formats, LogFormat};

const RAY_RESULTS: &str = "result.json";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Tables {
    Csv,
    JsonLines,
}

impl Tables {
    fn usual_names(self) -> [&'static str; 3] {
        match self {
            Self::Csv => ["metrics.csv", "results.csv", "progress.csv"],
            Self::JsonLines => [RAY_RESULTS, "metrics.jsonl", "log.jsonl"],
        }
    }

    fn with_usual_name(name: &OsStr) -> Option<Self> {
        let has_name = |format: &Self| format.usual_names().iter().any(|usual| name == *usual);
        [Self::Csv, Self::JsonLines].into_iter().find(has_name)
    }

    pub fn by_extension(file: &Path) -> Option<Self> {
        let has = |wanted| file.extension().is_some_and(|own| own.eq_ignore_ascii_case(wanted));
        let csv = (has("csv") || has("tsv")).then_some(Self::Csv);
        csv.or_else(|| (has("jsonl") || has("ndjson")).then_some(Self::JsonLines))
    }

    /// The format of a file that the user named, if it is a table. This blocks.
    pub fn of_named(file: &Path) -> Option<Self> {
        if let Some(usual) = Self::with_usual_name(file.file_name()?) {
            return Some(usual);
        }
        if Formats::ALL.claim_path(file) {
            return None;
        }
        Self::by_extension(file).or_else(|| {
            let mut bytes = Vec::new();
            File::open(file).ok()?.take(16 * HEAD_BYTES).read_to_end(&mut bytes).ok()?;
            // A JSON array is no log, but this format can say why.
            if bytes.starts_with(b"[") && file.extension() == Some("json".as_ref()) {
                return Some(Self::JsonLines);
            }
            let head = Head::parse(&bytes, false, &Columns::default())?;
            (head.rows.len() > 1 && !super::events::begins_with_record(&bytes))
                .then(|| Self::of(&head.syntax))
        })
    }

    fn of(syntax: &Syntax) -> Self {
        if *syntax == Syntax::Json { Self::JsonLines } else { Self::Csv }
    }
}

impl LogFormat for Tables {
    fn name(&self) -> &'static str {
        match self {
            Self::Csv => "csv",
            Self::JsonLines => "jsonl",
        }
    }

    fn claims(&self, folder: &Path, name: &OsStr) -> bool {
        Self::with_usual_name(name) == Some(*self) && !holds_artifacts(folder)
    }

    /// Keras's manual calls the log `training.log`. A bucket opens only the files that it has listed,
    /// so JSON Lines under other names are listed too.
    fn guesses(&self, folder: &Path, name: &OsStr) -> bool {
        let is_log = || {
            let name = name.to_str()?;
            let is_notes =
                name.ends_with(".txt") && (name.contains("log") || name.contains("hist"));
            (is_notes || name.ends_with(".log")).then_some(Self::Csv)
        };
        Self::by_extension(name.as_ref()).or_else(is_log) == Some(*self) && !holds_artifacts(folder)
    }

    fn run_of<'a>(&self, _: &'a Path) -> Option<&'a Path> {
        None
    }

    fn is_repeat(&self, folder: &OsStr) -> bool {
        super::wandb::WandbFiles.is_repeat(folder)
    }

    fn cursor(&self) -> Box<dyn Cursor> {
        Box::<TableCursor>::default()
    }

    fn cursor_with(&self, columns: &Columns, is_named: bool) -> Box<dyn Cursor> {
        Box::new(TableCursor::new(columns.clone(), is_named))
    }
}

/// MLflow keeps copies of a trainer's outputs in `RUN_ID/artifacts`, also for deleted runs.
fn holds_artifacts(folder: &Path) -> bool {
    let is_id = |name: &OsStr| {
        name.len() == 32 && name.as_encoded_bytes().iter().all(u8::is_ascii_hexdigit)
    };
    folder.iter().zip(folder.iter().skip(1)).any(|(id, name)| name == "artifacts" && is_id(id))
}
