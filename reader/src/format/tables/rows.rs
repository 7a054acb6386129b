//! Turns rows into points. An attempt begins where the step of a series goes back.

use std::fmt;
use std::sync::Arc;

use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::cell::{Cell, Row, find};
use super::layout::Roles;
use super::order::{Order, Place};
use super::settings::{SettingsObjects, setting};
use super::{time, words};
use crate::contents::{Contents, Status};
use crate::types::{Point, Step, WallTime};

const MAX_COLUMNS: usize = 100_000;
/// A step that goes back more often than this is no sign of restarts.
const MAX_RESTARTS: usize = 1000;

pub(super) struct Rows {
    roles: Roles,
    /// Whether rows need not be alike, so that one with no step is no mistake.
    is_free_form: bool,
    columns: IndexMap<Arc<str>, Column, RandomState>,
    order: Order,
    objects: SettingsObjects,
    count: usize,
    last_step: Option<i64>,
    attempt: usize,
    has_bad_time: bool,
    /// Set by the first row that shows the roles to be wrong. The file must then be read again.
    pub better_roles: Option<Roles>,
}

#[derive(Default)]
struct Column {
    /// The attempt and the place of its last point.
    last: Option<(usize, Place)>,
    /// The first text in it and its place, while it has had no number.
    text: Option<String>,
}

impl Rows {
    pub fn new(roles: Roles, is_free_form: bool) -> Self {
        Self {
            order: Order::new(&roles),
            roles,
            is_free_form,
            columns: IndexMap::default(),
            objects: SettingsObjects::default(),
            count: 0,
            last_step: None,
            attempt: 0,
            has_bad_time: false,
            better_roles: None,
        }
    }

    pub fn last_step(&self) -> Option<Step> {
        self.last_step.map(Step)
    }

    /// Adds what it can. The reason for an error is written to follow `place`, such as "line 7".
    pub fn add(
        &mut self,
        mut row: Row,
        place: fmt::Arguments<'_>,
        contents: &mut Contents,
    ) -> Result<(), String> {
        self.take_facts(&mut row, contents);
        if row.is_empty() {
            return Ok(());
        }
        self.count += 1;
        self.order.note_labels(&row, self.count);
        let Some(step) = self.take_step(&mut row)? else {
            contents.settings.extend(row.into_iter().map(|(name, cell)| setting(&name, cell)));
            return Ok(());
        };
        let (wall_time, mut result) = match self.take_time(&mut row) {
            Ok(time) => (time, Ok(())),
            Err(reason) => (WallTime::UNKNOWN, Err(reason)),
        };
        if self.roles.has_settings_objects {
            let better = self.objects.take(&mut row, step, &self.roles, contents);
            self.better_roles = self.better_roles.take().or(better);
        }
        let epoch = self.roles.epoch.as_ref().and_then(|name| find(&row, name)?.number());
        let now = Place { row: self.count, step, epoch };
        self.name_series(&mut row);
        let mut values = Vec::with_capacity(row.len());
        for (name, cell) in row {
            result = result.and(self.note_cell(name, &cell, place, &mut values));
        }
        self.note_order(&values, now, contents);
        if !values.is_empty() && wall_time.known().is_some() {
            contents.note_time(wall_time);
        }
        for (index, value) in values {
            let (tag, column) = self.columns.get_index_mut(index).expect("it was just noted");
            column.last = Some((self.attempt, now));
            contents.add_point(tag, Point { step: Step(step), wall_time, value });
        }
        self.last_step = Some(step);
        result
    }

    /// Ray repeats the settings and facts about its process in every row.
    fn take_facts(&self, row: &mut Row, contents: &mut Contents) {
        if !self.roles.is_ray {
            return;
        }
        if find(row, "done") == Some(&Cell::Flag(true)) {
            contents.status = Some(Status::Finished);
        }
        row.retain(|(name, cell)| {
            let Some(name) = name.strip_prefix("config/") else {
                return !words::is_ray_bookkeeping(name);
            };
            contents.settings.extend(self.last_step.is_none().then(|| setting(name, cell.clone())));
            false
        });
    }

    /// `None` for a row of settings.
    fn take_step(&self, row: &mut Row) -> Result<Option<i64>, String> {
        let Some(name) = &self.roles.step else { return Ok(Some(self.count as i64 - 1)) };
        let is_result =
            |(name, cell): &(Arc<str>, Cell)| cell.number().is_some() && words::is_result(name);
        // Stable-Baselines3 1.1 spells the step with a space in the rows of evaluation.
        let respelled = |row: &mut Row| {
            let at = row.iter().position(|(other, _)| words::is_same(other, name))?;
            Some(row.remove(at).1)
        };
        match take(row, name).or_else(|| respelled(row)) {
            Some(cell) => cell.whole().map(Some).ok_or_else(|| match cell {
                Cell::Unclear(_) => not_a_number(name, &cell),
                _ => {
                    format!("has {} in {name:?}, where a step must be a whole number", show(&cell))
                }
            }),
            None if self.is_free_form && !row.iter().any(is_result) => Ok(None),
            None if self.is_free_form && self.last_step.is_some() => Ok(self.last_step),
            None => Err(format!("has no step in {name:?}")),
        }
    }

    fn take_time(&mut self, row: &mut Row) -> Result<WallTime, String> {
        let Some(name) = &self.roles.time else { return Ok(WallTime::UNKNOWN) };
        let Some(cell) = take(row, name) else { return Ok(WallTime::UNKNOWN) };
        let seconds = cell.number().filter(|time| self.roles.is_time_chosen && time.is_finite());
        match time::wall_time(&cell).or(seconds.map(WallTime)) {
            Some(time) => Ok(time),
            None if std::mem::replace(&mut self.has_bad_time, true) => Ok(WallTime::UNKNOWN),
            None => Err(format!(
                "has {} in {name:?}, which is neither a Unix time nor like 2024-12-31T23:59:00, \
                 so such rows have no wall time",
                show(&cell)
            )),
        }
    }

    /// Keeps apart the series that share a column.
    fn name_series(&self, row: &mut Row) {
        let mut take_text = |name: Option<&Arc<str>>| Some(take(row, name?)?.text()?.to_owned());
        let Roles { tag, split, kind, .. } = &self.roles;
        let kind = kind.as_ref().filter(|_| split.is_none());
        let (tag, split) =
            (take_text(tag.as_ref()), take_text(split.as_ref().or(kind.map(|kind| &kind.0))));
        let split = split.filter(|split| split.len() < 32 && words::is_held_out(split));
        let training = self.order.training(&self.roles);
        row.retain(|(name, _)| !self.roles.trainings.contains(name));
        for (name, _) in row {
            if let Some(tag) = tag.as_deref().filter(|_| name.eq_ignore_ascii_case("value")) {
                *name = tag.into();
            }
            if let Some(split) = &split
                && kind.is_none_or(|(_, trained)| trained.contains(name))
                && !(words::is_held_out(name) || words::is_epoch(name))
            {
                *name = format!("{split}/{name}").into();
            }
            if let Some(training) = &training {
                *name = format!("{training}/{name}").into();
            }
        }
    }

    /// Adds a number to `values`, with the index of its column. A column of only text is no mistake.
    fn note_cell(
        &mut self,
        name: Arc<str>,
        cell: &Cell,
        place: fmt::Arguments<'_>,
        values: &mut Vec<(usize, f64)>,
    ) -> Result<(), String> {
        if self.columns.len() >= MAX_COLUMNS && !self.columns.contains_key(&name) {
            return Err(format!("has names beyond the limit of {MAX_COLUMNS}"));
        }
        let entry = self.columns.entry(name.clone());
        let (index, column) = (entry.index(), entry.or_default());
        match cell.number() {
            Some(value) => {
                values.push((index, value));
                column.text.take().map_or(Ok(()), |text| {
                    Err(format!(
                        "has the first number in {name:?}; text above, such as {text}, is left out"
                    ))
                })
            }
            None if column.last.is_some() || matches!(cell, Cell::Unclear(_)) => {
                Err(not_a_number(&name, cell))
            }
            None => {
                column.text.get_or_insert_with(|| format!("{} in {place}", show(cell)));
                Ok(())
            }
        }
    }

    /// Series are compared one by one, since Lightning counts the steps of validation apart.
    fn note_order(&mut self, values: &[(usize, f64)], now: Place, contents: &mut Contents) {
        let places = values.iter().filter_map(|&(index, _)| {
            let (name, column) = self.columns.get_index(index)?;
            let (attempt, place) = column.last?;
            (attempt == self.attempt && !words::is_epoch(name)).then_some(place)
        });
        let last = places.max_by_key(|place| place.step);
        let better = self.order.note_move(last, now, &self.roles);
        self.better_roles = self.better_roles.take().or(better);
        if last.is_some_and(|last| now.step < last.step) && self.attempt < MAX_RESTARTS {
            self.attempt += 1;
            contents.begin_attempt(None);
        }
    }
}

fn take(row: &mut Row, column: &str) -> Option<Cell> {
    let at = row.iter().position(|(name, _)| **name == *column)?;
    Some(row.remove(at).1)
}

fn show(cell: &Cell) -> String {
    match cell.text() {
        Some(text) => format!("{:?}", String::from_iter(text.chars().take(40))),
        None => cell.number().unwrap_or_default().to_string(),
    }
}

fn not_a_number(name: &str, cell: &Cell) -> String {
    let reason = match cell {
        Cell::Unclear(_) => {
            "whose decimal mark is unclear; write numbers with a point and no thousands separators"
        }
        _ => "which is not a number",
    };
    format!("has {} in {name:?}, {reason}", show(cell))
}
