//! A results table as people read it: rounded numbers, the best in each column, symbols and notes.

use std::collections::BTreeSet;

use indexmap::{IndexMap, IndexSet};
use scopeboard_reader::Better;
use serde::Serialize;
use ts_rs::TS;

use super::digits::Digits;
use crate::query::table::results::{Mark, MarkKind, Results, Row, TagColumn};
use crate::query::table::statistic::Statistic;

const MAX_NOTED_TRIALS: usize = 8;
pub const NO_VALUE: &str = "–";

#[derive(Serialize, TS)]
#[ts(rename = "PrintedTable")]
pub struct Printed {
    /// What the numbers are.
    pub caption: String,
    pub columns: Vec<Column>,
    /// What each symbol means.
    pub notes: Vec<String>,
}

#[derive(Default, Serialize, TS)]
#[ts(rename = "PrintedColumn")]
pub struct Column {
    /// The name to sort it by.
    pub key: String,
    pub title: String,
    pub is_result: bool,
    pub better: Option<Better>,
    /// Symbols that hold for all its values.
    pub symbols: String,
    pub cells: Vec<Cell>,
}

#[derive(Default, Serialize, TS)]
#[ts(rename = "PrintedCell")]
pub struct Cell {
    pub text: String,
    pub deviation: Option<String>,
    /// How many results the mean has, if some of the row's trials have none.
    pub n: Option<usize>,
    pub is_best: bool,
    pub symbols: String,
}

impl MarkKind {
    fn symbol_and_title(self) -> (char, &'static str) {
        match self {
            Self::EndedEarly => ('†', "Ended early"),
            Self::Running => ('¶', "Still running"),
            Self::NotFinite => ('‡', "Not finite"),
            Self::Missing => ('§', "No result"),
            Self::OtherStep => ('*', "Not logged at that step"),
        }
    }
}

fn symbols<'a>(marks: impl Iterator<Item = &'a Mark>) -> String {
    let kinds = BTreeSet::from_iter(marks.map(|mark| mark.kind));
    kinds.into_iter().map(|kind| kind.symbol_and_title().0).collect()
}

impl Printed {
    pub fn new(results: &Results) -> Self {
        let Results { rows, tags, settings, is_grouped, .. } = results;
        let plain = |text: String| Cell { text, ..Cell::default() };
        let name = |row: &Row| {
            let symbols = symbols(row.marks.iter().filter(|mark| !row.has_column_for(mark)));
            Cell { symbols, ..plain(row.name.clone()) }
        };
        let mut columns = vec![Column::of_text(rows.iter().map(name))];
        for setting in settings.iter().filter(|setting| setting.is_shown) {
            let cells = setting.cells.iter().map(|cell| plain(cell.text()));
            columns.push(Column::of_text(cells));
        }
        let sizes = rows.iter().map(|row| plain(row.trials.len().to_string()));
        columns.extend(is_grouped.then(|| Column::of_text(sizes)));
        columns.extend(tags.iter().map(|tag| Column::of_results(tag, rows)));
        for (column, (own, text)) in columns.iter_mut().zip(&results.headings) {
            (column.key, column.title) = (own.key.clone(), text.clone());
        }
        Self { caption: caption(results), columns, notes: notes(results) }
    }

    pub fn row_count(&self) -> usize {
        self.columns[0].cells.len()
    }
}

impl Column {
    fn of_text(cells: impl Iterator<Item = Cell>) -> Self {
        Self { cells: cells.collect(), ..Self::default() }
    }

    fn of_results(TagColumn { name, better }: &TagColumn, rows: &[Row]) -> Self {
        let numbers = |row: &Row| {
            let summary = &row.values[name];
            Some((summary.value?.0, summary.std.map(|std| std.0)))
        };
        let all = Vec::from_iter(rows.iter().filter_map(numbers));
        let digits = Digits::for_column(&all);
        let is_sound = |row: &Row| {
            let applies = |mark: &Mark| mark.is_in(name) || !row.has_column_for(mark);
            !row.marks.iter().any(|mark| mark.is_failure && applies(mark))
        };
        let sign = better
            .filter(|_| all.iter().filter(|cell| cell.0.is_finite()).count() > 1)
            .map(|side| if side == Better::Lower { 1.0 } else { -1.0 });
        let sound = rows.iter().filter(|row| is_sound(row)).filter_map(numbers);
        let sound = sound.filter(|cell| cell.0.is_finite());
        let best = sign.and_then(|sign| sound.min_by(|a, b| (sign * a.0).total_cmp(&(sign * b.0))));
        // Means that look the same are equally good.
        let best = best.map(|(mean, deviation)| digits.round(mean, deviation).0);
        let cell = |row: &Row| {
            let rounded = numbers(row).map(|(mean, deviation)| digits.round(mean, deviation));
            let (text, deviation) = rounded.unwrap_or((NO_VALUE.into(), None));
            Cell {
                is_best: best.as_ref() == Some(&text) && is_sound(row),
                text,
                deviation,
                n: Some(row.values[name].n).filter(|&n| n > 0 && n < row.trials.len()),
                symbols: symbols(row.marks.iter().filter(|mark| mark.is_in(name))),
            }
        };
        let mut column = Self::of_text(rows.iter().map(cell));
        let (other_step, _) = MarkKind::OtherStep.symbol_and_title();
        let mut filled = column.cells.iter().filter(|cell| cell.text != NO_VALUE).peekable();
        if filled.peek().is_some() && filled.all(|cell| cell.symbols.contains(other_step)) {
            column.symbols.push(other_step);
            column.cells.iter_mut().for_each(|cell| cell.symbols.retain(|own| own != other_step));
        }
        Self { is_result: true, better: *better, ..column }
    }

    /// With an arrow that points to the better values.
    pub fn heading(&self) -> String {
        let arrow = self.better.map_or("", |side| if side == Better::Lower { " ↓" } else { " ↑" });
        format!("{}{}{arrow}", self.title, self.symbols)
    }

    /// For each cell, how many characters its number lacks to end where the column's longest does.
    pub fn indents(&self) -> Vec<usize> {
        let width = |cell: &Cell| {
            let is_fixed =
                cell.text.ends_with(|c: char| c.is_ascii_digit()) && !cell.text.contains('e');
            let whole_part = cell.text.split('.').next().filter(|_| self.is_result && is_fixed);
            whole_part.map(str::len)
        };
        let widest = self.cells.iter().filter_map(width).max().unwrap_or(0);
        self.cells.iter().map(|cell| widest - width(cell).unwrap_or(widest)).collect()
    }
}

fn caption(results: &Results) -> String {
    let statistic = match &results.statistic {
        Statistic::Last => "last value".into(),
        Statistic::Best => "best value".into(),
        Statistic::Min => "lowest value".into(),
        Statistic::Max => "highest value".into(),
        Statistic::AtBest(anchor) => format!("value at the step of its best {anchor}"),
    };
    match results.is_grouped {
        true => {
            format!("Mean ± sample standard deviation, over n runs, of each run's {statistic}.")
        }
        false => format!("Each run's {statistic}."),
    }
}

fn notes(results: &Results) -> Vec<String> {
    let marks = || results.rows.iter().flat_map(|row| &row.marks);
    let note = |kind: MarkKind| {
        let (own, (symbol, title)) =
            (marks().filter(|mark| mark.kind == kind), kind.symbol_and_title());
        let details = match kind {
            MarkKind::OtherStep => {
                let tags = IndexSet::<_>::from_iter(own.filter_map(|mark| mark.tag.as_deref()));
                let tags = Vec::from_iter(tags).join(", ");
                format!("{tags}. The latest earlier value is used, or the only one")
            }
            MarkKind::NotFinite if results.is_grouped => {
                format!("{}. A mean leaves out results that are not finite", by_trial(own))
            }
            _ => by_trial(own),
        };
        format!("{symbol} {title}: {details}.")
    };
    let guess = |(tag, trend): &(String, Option<Better>)| {
        let choice = match trend {
            Some(Better::Higher) => "highest, since its curves rise",
            Some(Better::Lower) => "lowest, since its curves fall",
            None => "lowest, for lack of a sign either way",
        };
        format!("The best {tag} is taken to be the {choice}.")
    };
    let kinds = BTreeSet::from_iter(marks().map(|mark| mark.kind));
    kinds.into_iter().map(note).chain(results.guesses.iter().map(guess)).collect()
}

/// Such as `a (no loss), b (no loss, no accuracy)`.
fn by_trial<'a>(marks: impl Iterator<Item = &'a Mark>) -> String {
    let mut trials = IndexMap::<&str, IndexSet<&str>>::new();
    marks.for_each(|mark| _ = trials.entry(&mark.trial).or_default().insert(&mark.message));
    let more = trials.len().saturating_sub(MAX_NOTED_TRIALS);
    let item = |(trial, messages)| format!("{trial} ({})", Vec::from_iter(messages).join(", "));
    let items = trials.into_iter().take(MAX_NOTED_TRIALS).map(item);
    Vec::from_iter(items.chain((more > 0).then(|| format!("and {more} more")))).join("; ")
}
