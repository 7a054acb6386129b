//! Decides what it means that a step does not rise: a restart, another training, or no step at all.

use std::sync::Arc;

use super::cell::{Cell, Row, find};
use super::layout::Roles;
use super::words;

/// A step that has not risen in this many rows is a property of the rows.
pub(super) const MAX_LEVEL_ROWS: usize = 8;

/// Where a row is.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub row: usize,
    pub step: i64,
    pub epoch: Option<f64>,
}

/// How the step has moved so far.
pub(super) struct Order {
    first_step: Option<i64>,
    rises: usize,
    /// A return to the first step does not count.
    falls: usize,
    repeats: usize,
    labels: Vec<Label>,
}

/// A column that may name the training of a row.
struct Label {
    name: Arc<str>,
    value: Option<Cell>,
    /// The row of its last change.
    changed_in: usize,
    changes_with_rise: usize,
}

impl Order {
    pub fn new(roles: &Roles) -> Self {
        let label = |name: &Arc<str>| Label {
            name: name.clone(),
            value: None,
            changed_in: 0,
            changes_with_rise: 0,
        };
        let labels = roles.possible_trainings.iter().map(label).collect();
        Self { first_step: None, rises: 0, falls: 0, repeats: 0, labels }
    }

    /// A row that lacks a label keeps that of the row before.
    pub fn note_labels(&mut self, row: &Row, index: usize) {
        for label in &mut self.labels {
            let value = find(row, &label.name).filter(|&cell| Some(cell) != label.value.as_ref());
            if let Some(value) = value {
                (label.value, label.changed_in) = (Some(value.clone()), index);
            }
        }
    }

    /// The name of the current training, such as `resnet/seed_1`, if the table holds several.
    pub fn training(&self, roles: &Roles) -> Option<String> {
        let labels = self.labels.iter().filter(|label| roles.trainings.contains(&label.name));
        let parts = Vec::from_iter(labels.filter_map(|Label { name, value, .. }| {
            let value = value.as_ref()?;
            let text = value.text().map(|text| text.chars().take(200).collect());
            text.or_else(|| Some(format!("{name}_{}", value.number()?)))
        }));
        (!parts.is_empty()).then(|| parts.join("/"))
    }

    /// Notes that a series goes from `last` to `now`. Returns better roles if that shows `roles` wrong.
    pub fn note_move(&mut self, last: Option<Place>, now: Place, roles: &Roles) -> Option<Roles> {
        let first_step = *self.first_step.get_or_insert(now.step);
        let last = last?;
        let changed = self.labels.iter_mut().filter(|label| label.changed_in > last.row);
        if now.step > last.step {
            self.rises += 1;
            changed.for_each(|label| label.changes_with_rise += 1);
            return None;
        }
        // An episode may have a seed of its own, and a resumed job a new id.
        let mut names = changed.filter(|label| {
            2 * label.changes_with_rise <= self.rises
                && (now.step <= first_step || !words::is_same(&label.name, "run_id"))
                && !roles.trainings.contains(&label.name)
        });
        if let Some(label) = names.next() {
            let mut roles = roles.clone();
            roles.trainings.push(label.name.clone());
            return Some(roles);
        }
        let goes_back = now.step < last.step;
        self.falls += usize::from(goes_back && now.step != first_step);
        self.repeats += usize::from(!goes_back && now.step > 1);
        let is_next_epoch = goes_back && now.epoch.zip(last.epoch).is_some_and(|(a, b)| a > b);
        (is_next_epoch || (roles.is_step_guessed && !self.counts_up()))
            .then(|| roles.with_numbered_rows())
    }

    fn counts_up(&self) -> bool {
        let Self { rises, falls, repeats, .. } = *self;
        match falls {
            0 | 1 => rises > 0 || repeats + 1 < MAX_LEVEL_ROWS,
            2 => rises > falls,
            _ => rises >= 2 * falls,
        }
    }
}
