//! Signs of what wrote a table.

use std::sync::Arc;

use foldhash::HashSet;

use super::cell::Cell;
use super::layout::{Head, Syntax};
use super::words;

pub(super) fn is_objective(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    ["loss", "rew", "return"].iter().any(|word| name.contains(word))
}

/// Whether any column but the time holds text.
pub(super) fn has_text(head: &Head) -> bool {
    let mut cells = head.rows.iter().flatten();
    cells.any(|(name, cell)| cell.text().is_some() && words::time_rank(name).is_none())
}

/// The first column of a table that compares models or files: it has another name in each row.
pub(super) fn label_column(head: &Head) -> Option<&Arc<str>> {
    let name = head.names.first().filter(|_| head.syntax != Syntax::Json && head.rows.len() > 1)?;
    let labels = head.column(name).filter_map(Cell::text);
    let labels: HashSet<_> = labels.filter(|text| text.starts_with(char::is_alphabetic)).collect();
    (labels.len() == head.rows.len() && words::time_rank(name).is_none()).then_some(name)
}

/// `CSVLogger` writes `epoch`, and then the sorted metrics. It may put those of validation last.
pub(super) fn is_keras(head: &Head) -> bool {
    let Some((first, metrics)) = head.names.split_first() else { return false };
    let trained = || metrics.iter().filter(|name| !name.starts_with("val_"));
    head.syntax != Syntax::Json
        && **first == *"epoch"
        && trained().is_sorted()
        && trained().any(|name| words::is_loss(name) && !name.starts_with("train"))
}
