//! Takes the settings out of rows of JSON.

use std::sync::Arc;

use foldhash::HashMap;
use serde_json::Value;

use super::cell::{Cell, Row};
use super::layout::Roles;
use super::words;
use crate::contents::Contents;

/// A number that changes more often than this, as the step rises, is measured and not set.
const MAX_CHANGES: usize = 1;

/// The numbers in objects such as `args`: the last step and value of each, and how often it changed.
#[derive(Default)]
pub(super) struct SettingsObjects(HashMap<Arc<str>, (i64, u64, usize)>);

impl SettingsObjects {
    /// Returns better roles if an object turns out to hold series, as `params` may hold norms.
    pub fn take(
        &mut self,
        row: &mut Row,
        step: i64,
        roles: &Roles,
        contents: &mut Contents,
    ) -> Option<Roles> {
        let (mut measured, count) = (None, row.len());
        row.retain(|(name, cell)| {
            let Some((object, _)) = words::split_setting(name) else { return true };
            if roles.measured_objects.iter().any(|known| known == object) {
                return true;
            }
            if cell.number().is_some_and(|value| self.keeps_changing(name, step, value)) {
                measured = Some(object.to_owned());
            }
            contents.settings.extend([setting(name, cell.clone())]);
            false
        });
        if row.len() < count && announces_start(row) {
            let others = row.drain(..).filter(|(name, _)| !words::is_kind_column(name));
            contents.settings.extend(others.map(|(name, cell)| setting(&name, cell)));
        }
        measured.map(|object| {
            let mut roles = roles.clone();
            roles.measured_objects.push(object);
            roles
        })
    }

    fn keeps_changing(&mut self, name: &Arc<str>, step: i64, value: f64) -> bool {
        let value = value.to_bits();
        let last = self.0.entry(name.clone()).or_insert((step, value, 0));
        *last = (step, value, last.2 + usize::from(step > last.0 && value != last.1));
        last.2 > MAX_CHANGES
    }
}

/// Such as `{"event": "run_start", "param_count": 9}`.
fn announces_start(row: &Row) -> bool {
    let mut kinds = row.iter().filter(|(name, _)| words::is_kind_column(name));
    kinds.any(|(_, cell)| cell.text().is_some_and(words::is_start_event))
        && !row.iter().any(|(name, cell)| cell.number().is_some() && words::is_result(name))
}

pub(super) fn setting(name: &str, cell: Cell) -> (String, Value) {
    let value = match cell {
        Cell::Number(number) => cell.whole().map_or(number.into(), Value::from),
        Cell::Flag(flag) => flag.into(),
        Cell::Text(text) | Cell::Unclear(text) => text.into(),
    };
    (words::split_setting(name).map_or(name, |(_, name)| name).replace('/', "."), value)
}
