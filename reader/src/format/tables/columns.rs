//! The columns that the user chose, and whether any table has them.

use std::sync::{Arc, Mutex, MutexGuard};

use indexmap::IndexSet;

use super::layout::Head;
use crate::format::TABLE_FORMATS;

/// The value of `--step-column` that numbers the rows, unless a column has this name.
pub(super) const ROW_NUMBER: &str = "row";
const MAX_LISTED: usize = 20;

/// The columns that the user chose, in place of those that are found by name.
#[derive(Clone, Debug, Default)]
pub struct Columns {
    pub(super) step: Option<String>,
    pub(super) time: Option<String>,
    /// The clones of a value share it.
    seen: Arc<Mutex<Seen>>,
}

#[derive(Debug, Default)]
struct Seen {
    has_step: bool,
    has_time: bool,
    names: IndexSet<Arc<str>>,
}

impl Columns {
    pub fn new(step: Option<String>, time: Option<String>) -> Self {
        Self { step, time, seen: Arc::default() }
    }

    /// Whether the user chose a column, and the format with this name heeds that.
    pub(crate) fn apply_to(&self, format: &str) -> bool {
        (self.step.is_some() || self.time.is_some()) && TABLE_FORMATS.contains(&format)
    }

    /// Says which chosen column is in none of the tables that were read so far.
    pub fn unmatched(&self) -> Option<String> {
        let seen = self.seen();
        let step = self.step.as_deref().filter(|&name| !seen.has_step && name != ROW_NUMBER);
        let time = self.time.as_deref().filter(|_| !seen.has_time);
        let (role, name) = step.map(|name| ("step", name)).or(time.map(|name| ("time", name)))?;
        Some(match seen.names.is_empty() {
            true => format!("--{role}-column is {name:?}, but no CSV or JSON Lines log was found"),
            false => format!(
                "--{role}-column: there is no column {name:?} in any table. The columns are {}",
                list(seen.names.iter())
            ),
        })
    }

    pub(super) fn note(&self, head: &Head) {
        if self.step.is_none() && self.time.is_none() {
            return;
        }
        let has = |name: &Option<String>| name.as_ref().is_some_and(|it| head.chosen(it).is_some());
        let mut seen = self.seen();
        seen.has_step |= has(&self.step);
        seen.has_time |= has(&self.time);
        if seen.names.len() <= MAX_LISTED {
            seen.names.extend(head.names.iter().filter(|name| !name.is_empty()).cloned());
        }
    }

    fn seen(&self) -> MutexGuard<'_, Seen> {
        self.seen.lock().expect("nothing panics while it holds this lock")
    }
}

/// The first few of `names`, for a message.
pub(super) fn list<'a>(names: impl ExactSizeIterator<Item = &'a Arc<str>>) -> String {
    let more = if names.len() > MAX_LISTED { ", …" } else { "" };
    Vec::from_iter(names.take(MAX_LISTED).map(|name| format!("{name:?}"))).join(", ") + more
}
