//! The Hugging Face Trainer's `trainer_state.json`. Each checkpoint has one, with the whole history.

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};

use serde_json::Value as Json;

use super::cursor::is_quiet;
use super::layout::{HEAD_BYTES, Roles};
use super::lines::Text;
use super::rows::Rows;
use super::{holds_artifacts, json};
use crate::contents::{Contents, Damage, Status, flatten};
use crate::format::whole::{Whole, WholeCursor};
use crate::format::{Change, Cursor, Edit, LogFormat, python_json, stand_ins};
use crate::source::{ReadAt, Source, Stamp, read_range};
use crate::types::Step;

const MAX_BYTES: u64 = 256 << 20;
const HISTORY: &str = "log_history";

pub(crate) struct TrainerState;

impl LogFormat for TrainerState {
    fn name(&self) -> &'static str {
        "trainer-state"
    }

    fn claims(&self, folder: &Path, name: &OsStr) -> bool {
        name == "trainer_state.json" && !holds_artifacts(folder)
    }

    fn run_of<'a>(&self, _: &'a Path) -> Option<&'a Path> {
        None
    }

    fn snapshot_of(&self, file: &Path) -> Option<(PathBuf, u64)> {
        let (folder, name) = (file.parent()?, file.file_name()?);
        Some(match folder.file_name().and_then(OsStr::to_str).and_then(checkpoint_rank) {
            Some(rank) => (folder.with_file_name(name), rank),
            None => (file.into(), u64::MAX),
        })
    }

    fn cursor(&self) -> Box<dyn Cursor> {
        WholeCursor::boxed(read_state)
    }
}

/// Some versions write a checkpoint as `tmp-checkpoint-N` first. The Hub gets `last-checkpoint`.
fn checkpoint_rank(folder: &str) -> Option<u64> {
    match folder {
        "last-checkpoint" | "checkpoint-last" | "checkpoint-final" => Some(u64::MAX - 1),
        "checkpoint-best" => Some(0),
        _ => folder.trim_start_matches("tmp-").strip_prefix("checkpoint-")?.parse().ok(),
    }
}

/// A file that has just been written, and is not whole, is not yet damaged.
fn read_state(source: &dyn Source, path: &Path, stamp: Stamp) -> io::Result<Whole> {
    let is_quiet = is_quiet(stamp);
    let mut edit = read(&*source.open(path)?, stamp.len)?;
    let is_in_progress = match &mut edit {
        Edit::Replace(contents) => contents.damaged_tail.take_if(|_| !is_quiet).is_some(),
        _ => !is_quiet,
    };
    let run = TrainerState.snapshot_of(path).map(|(run, _)| run);
    let run = run.as_deref().filter(|run| source.is_below_logdir(run)).unwrap_or(path);
    Ok(Whole { change: Some(Change { run: run.into(), edit }), is_in_progress })
}

fn read(file: &dyn ReadAt, len: u64) -> io::Result<Edit> {
    let head = read_range(file, 0..len.min(HEAD_BYTES))?;
    let (encoding, mark) = Text::of(&head);
    if !encoding.decode(&head).contains(HISTORY) {
        let reason = stand_ins::advice(&head).map_or(format!("it has no {HISTORY}"), Into::into);
        return Ok(Edit::Reject(reason));
    }
    let bytes = read_range(file, mark as u64..len.min(MAX_BYTES))?;
    let text = encoding.decode(&bytes);
    let error = match python_json::parse(&text) {
        Ok(state) => return Ok(Edit::Replace(contents_of(state, true))),
        Err(error) => error,
    };
    let (state, intact) = salvage(&text, &error).unwrap_or_default();
    let cause = match len > MAX_BYTES {
        true => "the file is over the limit of 256 MiB".into(),
        false => format!("it is not JSON: {error}").into(),
    };
    let offset = len.min(intact as u64);
    let damaged_tail = Some(Damage { offset, bytes: len - offset, cause, may_heal: true });
    Ok(Edit::Replace(Contents { damaged_tail, ..contents_of(state, false) }))
}

/// The state with the entries that come before `error`, and the length of that part.
fn salvage(text: &str, error: &serde_json::Error) -> Option<(Json, usize)> {
    let lines = if error.is_eof() { usize::MAX } else { error.line().saturating_sub(1) };
    let before = &text[..text.split_inclusive('\n').take(lines).map(str::len).sum()];
    let end_of_list = before.find(HISTORY).and_then(|at| Some(at + before[at..].find(']')?));
    let intact = before[..end_of_list.unwrap_or(before.len())].rfind('}')? + 1;
    Some((python_json::parse(&format!("{}]}}", &text[..intact])).ok()?, intact))
}

fn contents_of(mut state: Json, is_whole: bool) -> Contents {
    let mut contents = Contents::default();
    let mut rows = Rows::new(Roles { step: Some("step".into()), ..Roles::default() }, true);
    let history = state.get_mut(HISTORY).and_then(Json::as_array_mut).map(std::mem::take);
    let history = history.unwrap_or_default();
    // Only the entry that sums up a finished training has both.
    let is_summary =
        |entry: &Json| entry.get("total_flos").and(entry.get("train_runtime")).is_some();
    let has_summary = history.iter().any(is_summary);
    for (entry, number) in history.into_iter().zip(1..) {
        let add = |row| rows.add(row, format_args!("entry {number}"), &mut contents);
        if let Err(reason) = json::cells(entry).and_then(add)
            && contents.damage.len() < 100
        {
            let cause = format!("entry {number} of {HISTORY} {reason}").into();
            contents.add_damage(Damage { offset: 0, bytes: 0, cause, may_heal: false });
        }
    }
    let step = state["global_step"].as_i64().map(Step).filter(|_| is_whole).or(rows.last_step());
    let total = state["max_steps"].as_i64().filter(|&total| total > 0).map(Step);
    let has_ended = has_summary || total.is_some_and(|total| step >= Some(total));
    contents.status = has_ended.then_some(Status::Finished);
    (contents.snapshot, contents.about.total_steps) = (Some(step.unwrap_or_default()), total);
    if let Some(trial) = state.get("trial_params").filter(|trial| trial.is_object()) {
        _ = flatten("", trial.clone(), &mut contents.settings);
    }
    contents
}
