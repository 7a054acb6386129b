//! Says what was looked for, and what came close, when no run was found.

use scopeboard_reader::{LOG_FORMATS, Store, path_text};

use crate::cli::terminal::{aligned, printable};
use crate::words::count;

const MAX_MISSES: usize = 12;

pub(super) fn explain(store: &Store) -> String {
    let formats = LOG_FORMATS.iter().filter(|(name, _)| store.logdir().looks_for(name));
    let formats = aligned(formats.map(|&(name, files)| vec![name.into(), files.into()]));
    let misses = store.near_misses();
    let shown = misses.iter().take(MAX_MISSES);
    let mut close: Vec<_> =
        shown.map(|(file, reason)| printable(&format!("{}: {reason}", path_text(file)))).collect();
    if misses.len() > MAX_MISSES {
        close.push(format!("and {}", count(misses.len() - MAX_MISSES, "more file")));
    }
    let section = |title: &str, lines: Vec<String>| format!("\n{title}\n  {}", lines.join("\n  "));
    let close = match close.is_empty() {
        true => "\nNo file came close.".into(),
        false => section("These came close:", close),
    };
    format!("{}\n{close}", section("It looked, at any depth, for:", formats))
}
