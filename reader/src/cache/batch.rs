//! Changes that are collected, with the appends to each run joined.

use std::mem;
use std::path::Path;
use std::sync::Arc;

use foldhash::HashMap;

use crate::contents::{Column, Contents};
use crate::format::{Change, Edit};
use crate::types::Tag;

#[derive(Default)]
pub(super) struct Batch {
    changes: Vec<Change>,
    /// The index of each run's last change.
    last: HashMap<Arc<Path>, usize>,
}

impl Batch {
    pub fn extend(&mut self, changes: Vec<Change>) {
        for Change { run, edit } in changes {
            let earlier = self.last.get(&run).map(|&index| &mut self.changes[index].edit);
            match (earlier, edit) {
                (Some(Edit::Append(earlier) | Edit::Replace(earlier)), Edit::Append(later)) => {
                    earlier.append(later);
                }
                (_, edit) => {
                    self.last.insert(run.clone(), self.changes.len());
                    self.changes.push(Change { run, edit });
                }
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.changes.is_empty()
    }

    pub fn take(&mut self) -> Vec<Change> {
        mem::take(self).changes
    }

    pub fn changes_mut(&mut self) -> &mut [Change] {
        &mut self.changes
    }
}

pub(super) fn contents_of(changes: &mut [Change]) -> impl Iterator<Item = &mut Contents> {
    changes.iter_mut().filter_map(|change| match &mut change.edit {
        Edit::Append(contents) | Edit::Replace(contents) => Some(contents),
        Edit::Describe(_) | Edit::Reject(_) | Edit::Remove => None,
    })
}

pub(super) fn columns_of(changes: &mut [Change]) -> impl Iterator<Item = (&Tag, &mut Column)> {
    contents_of(changes).flat_map(Contents::columns_mut)
}
