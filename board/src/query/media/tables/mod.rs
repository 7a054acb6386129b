//! A page of a logged table, sorted and filtered, and perhaps beside another table.

mod filter;
mod pairing;

use std::cmp::Ordering;
use std::collections::BTreeSet;
use std::sync::Arc;

use scopeboard_reader::{Table, ValueError, setting_text};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

use self::filter::Filter;
use super::Logged;
use crate::query::sized_cache::SizedCache;
use crate::words::natural_order;

const CACHE_BYTES: u64 = 256 << 20;
const PAGE_ROWS: usize = 50;
const MAX_CELL_CHARS: usize = 20_000;
/// The names of a column that says at which step each row was logged, from the best.
const STEP_COLUMNS: [&str; 5] = ["step", "global_step", "_step", "iteration", "epoch"];

pub struct TableCache(SizedCache<u64, Arc<Table>>);

impl Default for TableCache {
    fn default() -> Self {
        Self(SizedCache::new(CACHE_BYTES))
    }
}

impl TableCache {
    /// This blocks.
    pub fn load(&self, logged: &Logged) -> Result<Arc<Table>, ValueError> {
        self.0.get_or_build(&logged.version(), || {
            let table = logged.run.values().table(&logged.located)?;
            let bytes = |cell: &Value| size_of::<Value>() + cell.as_str().map_or(0, str::len);
            let bytes: usize = table.rows.iter().flatten().map(bytes).sum();
            Ok((table.into(), bytes as u64))
        })
    }
}

/// pandas turns a column of whole numbers into floats if a row lacks one.
fn step_in(cell: &Value) -> Option<i64> {
    cell.as_i64().or_else(|| cell.as_f64().filter(|it| it.fract() == 0.0).map(|it| it as i64))
}

fn step_column(table: &Table) -> Option<usize> {
    let named = |name| table.columns.iter().position(|own| own.eq_ignore_ascii_case(name));
    let holds_steps =
        |&column: &usize| table.rows.iter().all(|row| step_in(&row[column]).is_some());
    STEP_COLUMNS.into_iter().filter_map(named).find(holds_steps)
}

/// The steps of a table that grows through the training, as MLflow's do. Most tables have none.
pub fn steps_within(table: &Table) -> BTreeSet<i64> {
    let steps =
        |column| table.rows.iter().filter_map(move |row: &Vec<Value>| step_in(&row[column]));
    step_column(table).into_iter().flat_map(steps).collect()
}

/// A table, or its rows at one of the [`steps_within`] it.
pub struct Side<'a> {
    table: &'a Table,
    rows: Vec<&'a [Value]>,
    /// The column of steps, which is not shown then.
    hidden: Option<usize>,
}

impl<'a> Side<'a> {
    pub fn new(table: &'a Table, step: Option<i64>) -> Self {
        let hidden = step.and_then(|_| step_column(table));
        let is_shown = |row: &&[Value]| hidden.is_none_or(|column| step_in(&row[column]) == step);
        Self {
            table,
            rows: table.rows.iter().map(Vec::as_slice).filter(is_shown).collect(),
            hidden,
        }
    }

    fn columns(&self) -> impl Iterator<Item = (usize, &'a str)> {
        let all = self.table.columns.iter().map(String::as_str).enumerate();
        all.filter(|(index, _)| Some(*index) != self.hidden)
    }
}

#[derive(Default, Deserialize, TS)]
#[serde(default, rename_all = "camelCase")]
pub struct GridRequest {
    pub filter: String,
    /// The name of the column to sort by. If it is empty, the rows stay as they were logged.
    pub sort: String,
    pub descending: bool,
    /// Whether rows that are the same in both tables are left out.
    pub only_changes: bool,
    /// From 0. A page past the end gives the last.
    pub page: usize,
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Grid {
    columns: Vec<GridColumn>,
    /// For each row and column, the text in each table. It is null where a table lacks the cell.
    rows: Vec<Vec<Vec<Option<String>>>>,
    /// How many rows there are before the filter, and after it.
    total: usize,
    matching: usize,
    /// How many matching rows come before this page, and how many a page has.
    first: usize,
    page_rows: usize,
    /// The column by which the rows of two tables were paired. With none, they are paired in order.
    paired_by: Option<String>,
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
struct GridColumn {
    name: String,
    is_numeric: bool,
    /// Whether the two tables differ in it. If they do not, its cells have only one text.
    differs: bool,
}

/// A name, and its index in each table that has it.
struct Column<'a> {
    name: &'a str,
    indexes: [Option<usize>; 2],
}

/// A row of each table that has one.
type Pair<'a> = [Option<&'a [Value]>; 2];

impl Column<'_> {
    fn cells<'a>(&self, pair: &Pair<'a>) -> [Option<&'a Value>; 2] {
        [0, 1].map(|side| Some(&pair[side]?[self.indexes[side]?]))
    }

    fn first_cell<'a>(&self, pair: &Pair<'a>) -> Option<&'a Value> {
        self.cells(pair).into_iter().flatten().next()
    }

    fn differs(&self, pair: &Pair<'_>) -> bool {
        let [a, b] = self.cells(pair);
        a != b
    }
}

fn text_of(cell: &Value) -> String {
    if cell.is_null() { String::new() } else { setting_text(cell) }
}

fn number_in(cell: &Value) -> Option<f64> {
    let infinity = cell.as_str().filter(|text| text.trim_start_matches('-') == "Infinity");
    cell.as_f64().or_else(|| infinity?.parse().ok())
}

fn is_missing(cell: &Value) -> bool {
    cell.is_null() || cell == "NaN"
}

impl Grid {
    pub fn new(own: &Side<'_>, other: Option<&Side<'_>>, request: &GridRequest) -> Self {
        let mut columns = Vec::from_iter(
            own.columns().map(|(at, name)| Column { name, indexes: [Some(at), None] }),
        );
        for (index, name) in other.iter().flat_map(|other| other.columns()) {
            match columns.iter_mut().find(|it| it.name == name && it.indexes[1].is_none()) {
                Some(shared) => shared.indexes[1] = Some(index),
                None => columns.push(Column { name, indexes: [None, Some(index)] }),
            }
        }
        let (mut pairs, key) = match other {
            Some(other) => pairing::pair(&columns, [&own.rows, &other.rows]),
            None => (own.rows.iter().map(|&row| [Some(row), None]).collect(), None),
        };
        let describe = |column: &Column<'_>| {
            let cells = || pairs.iter().flat_map(|pair| column.cells(pair)).flatten();
            GridColumn {
                name: column.name.into(),
                is_numeric: cells().all(|cell| is_missing(cell) || number_in(cell).is_some()),
                differs: other.is_some()
                    && key != Some(column.name)
                    && pairs.iter().any(|pair| column.differs(pair)),
            }
        };
        let (described, total) = (Vec::from_iter(columns.iter().map(describe)), pairs.len());

        let filter = Filter::new(&request.filter, &columns);
        let has_changed = |pair: &Pair<'_>| columns.iter().any(|column| column.differs(pair));
        pairs.retain(|pair| (!request.only_changes || has_changed(pair)) && filter.matches(pair));
        if let Some(column) =
            columns.iter().find(|it| it.name == request.sort && !it.name.is_empty())
        {
            let cell = |pair| column.first_cell(pair);
            let mut keyed = Vec::from_iter(pairs.iter().map(|pair| (cell(pair), *pair)));
            keyed.sort_by(|a, b| order(a.0, b.0, request.descending));
            pairs = keyed.into_iter().map(|(_, pair)| pair).collect();
        }

        let first = request.page.min(pairs.len().saturating_sub(1) / PAGE_ROWS) * PAGE_ROWS;
        let row = |pair: &Pair<'_>| {
            let texts = |(column, described): (&Column<'_>, &GridColumn)| match described.differs {
                true => column.cells(pair).map(|cell| cell.map(shortened)).into(),
                false => vec![column.first_cell(pair).map(shortened)],
            };
            columns.iter().zip(&described).map(texts).collect()
        };
        let rows = pairs.iter().skip(first).take(PAGE_ROWS).map(row).collect();
        let (matching, paired_by) = (pairs.len(), key.map(Into::into));
        Self { columns: described, rows, total, matching, first, page_rows: PAGE_ROWS, paired_by }
    }
}

fn shortened(cell: &Value) -> String {
    let text = text_of(cell);
    match text.char_indices().nth(MAX_CELL_CHARS) {
        Some((end, _)) => {
            format!("{}… [{} more characters]", &text[..end], text[end..].chars().count())
        }
        None => text,
    }
}

/// Numbers come before text. Missing values come last in both directions.
fn order(a: Option<&Value>, b: Option<&Value>, descending: bool) -> Ordering {
    let [a, b] = [a, b].map(|cell| cell.filter(|cell| !is_missing(cell)));
    let (Some(a), Some(b)) = (a, b) else { return a.is_none().cmp(&b.is_none()) };
    let order = match (number_in(a), number_in(b), a.as_str().zip(b.as_str())) {
        (Some(a), Some(b), _) => a.total_cmp(&b),
        (None, None, Some((a, b))) => natural_order(a, b),
        (None, None, None) => natural_order(&text_of(a), &text_of(b)),
        (a, b, _) => a.is_none().cmp(&b.is_none()),
    };
    if descending { order.reverse() } else { order }
}
