//! Chooses the settings that get a column.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use scopeboard_reader::is_bookkeeping;

use super::{Options, Row};
use crate::query::roles::Words;
use crate::query::setting_names::short_name;
use crate::query::table::cell::{Cell, pattern_of};
use crate::query::table::columns::{Column, Columns};
use crate::query::table::differing_settings;
use crate::query::table::sheet::Sheet;

const MAX_SHOWN: usize = 4;
/// A longer text is a path or a description.
const MAX_TEXT_LENGTH: usize = 32;

pub struct SettingColumn {
    pub name: String,
    pub short_name: String,
    /// For each row.
    pub cells: Vec<Cell>,
    /// If not, only CSV has it.
    pub is_shown: bool,
}

/// The settings that `options` names. If it names none, they are all in which the rows differ, and a
/// few that the rows' names do not give away are shown.
pub fn choose(
    sheet: &Sheet,
    columns: &Columns,
    options: &Options,
    rows: &[Row],
    mut report: impl FnMut(String),
) -> Vec<SettingColumn> {
    let column = |name: &str| SettingColumn {
        name: name.into(),
        short_name: name.into(),
        cells: rows.iter().map(|row| row.setting(sheet, name)).collect(),
        is_shown: true,
    };
    let typed = options.settings.iter().filter(|name| !name.is_empty());
    let found = typed.filter_map(|name| columns.setting(name).map_err(&mut report).ok());
    let mut chosen = Vec::from_iter(found.map(column));
    if options.settings.is_empty() {
        chosen.extend(differing_settings(sheet.trials).into_iter().map(column));
        let differs =
            |cells: &[Cell]| cells.iter().any(|cell| cell.compare(&cells[0], false).is_ne());
        chosen.retain(|column| differs(&column.cells));
        let distinct = |cells: &[Cell]| BTreeSet::from_iter(pattern_of(cells)).len();
        let has_text = |cells: &[Cell]| cells.iter().any(|cell| matches!(cell, Cell::Text(_)));
        chosen.sort_by_cached_key(|own| Reverse((distinct(&own.cells), has_text(&own.cells))));
        let sorted_by = columns.find(options.sort.trim_start_matches('-'));
        let mut shown = Vec::<Vec<usize>>::new();
        for column in &mut chosen {
            // Of settings that always change together, one is enough.
            let pattern = pattern_of(&column.cells);
            let is_new = shown.len() < MAX_SHOWN
                && (distinct(&column.cells) == rows.len() || !shown.contains(&pattern));
            column.is_shown = sorted_by == Ok(Some(Column::Setting(&column.name)))
                || (is_new && tells(column, rows));
            shown.extend(column.is_shown.then_some(pattern));
        }
    }
    let all = BTreeSet::from_iter(columns.settings.iter().copied());
    for column in chosen.iter_mut().filter(|one| one.is_shown) {
        column.short_name = short_name(&all, &column.name).into();
    }
    chosen
}

/// Whether the column says something that the rows' names do not. Names may leave out one value,
/// which is the default.
fn tells(column: &SettingColumn, rows: &[Row]) -> bool {
    let is_named = |cell: &Cell, row: &Row| {
        let is_same = |word: &str| word.parse().ok().is_some_and(|own| cell.number() == Some(own));
        match cell.number() {
            Some(_) => numbers_in(&row.own.name).any(is_same),
            None => row.own.name.to_lowercase().contains(&cell.text().to_lowercase()),
        }
    };
    let unnamed = column.cells.iter().zip(rows).filter(|&(cell, row)| !is_named(cell, row));
    let values = BTreeSet::from_iter(unnamed.map(|(cell, _)| cell.text()));
    let is_short = values.iter().all(|text| text.len() <= MAX_TEXT_LENGTH);
    let is_housekeeping =
        is_bookkeeping(&column.name) || Words::new(&column.name).has("save logging");
    values.len() > 1 && is_short && !is_housekeeping
}

fn numbers_in(name: &str) -> impl Iterator<Item = &str> {
    let words = name.split(|c: char| !c.is_ascii_digit() && !matches!(c, '.' | 'e' | '-'));
    words.map(|word| word.trim_matches(['.', 'e', '-']))
}
