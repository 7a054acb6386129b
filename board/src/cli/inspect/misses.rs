//! Says which files came close to being read, and what was looked for if no run was found.

use std::path::PathBuf;

use scopeboard_reader::{LOG_FORMATS, Store, path_text};

use crate::cli::terminal::{aligned, printable};
use crate::words::count;

const MAX_MISSES: usize = 12;
const MAX_MISSES_BESIDE_RUNS: usize = 3;

pub(super) fn explain_nothing(store: &Store) -> String {
    let formats = LOG_FORMATS.iter().filter(|(name, _)| store.logdir().looks_for(name));
    let formats = aligned(formats.map(|&(name, files)| vec![name.into(), files.into()]));
    let close = match &*store.near_misses() {
        [] if store.problems().is_empty() => "\n\nNo file came close.".into(),
        [] => String::new(),
        misses => format!("\n\n{}", section("These came close:", lines(misses, MAX_MISSES))),
    };
    format!("\n{}{close}", section("It looked, at any depth, for:", formats))
}

pub(super) fn note_beside_runs(store: &Store) -> Option<String> {
    let misses = store.refused_tables();
    (!misses.is_empty() && store.selection().runs.is_empty()).then(|| {
        let title = format!("note: {} came close to being read:", count(misses.len(), "file"));
        section(&title, lines(&misses, MAX_MISSES_BESIDE_RUNS))
    })
}

fn section(title: &str, lines: Vec<String>) -> String {
    format!("{title}\n  {}", lines.join("\n  "))
}

fn lines(misses: &[(PathBuf, String)], limit: usize) -> Vec<String> {
    let shown = misses.iter().take(limit);
    let shown = shown.map(|(file, reason)| printable(&format!("{}: {reason}", path_text(file))));
    let rest = (misses.len() > limit).then(|| count(misses.len() - limit, "more file"));
    shown.chain(rest.map(|rest| format!("and {rest}"))).collect()
}
