//! How a table is read, as its first lines show: its syntax, and which columns have which roles.

use std::cmp::Reverse;
use std::sync::Arc;

use indexmap::IndexSet;

use super::cell::{Cell, Row, find};
use super::columns::ROW_NUMBER;
use super::csv::{Dialect, Parser};
use super::lines::Text;
use super::{Columns, json, time, words};

/// How much of a file is read to decide whether it is a log.
pub(super) const HEAD_BYTES: u64 = 4 << 10;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Syntax {
    Csv(Dialect),
    Json,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Layout {
    pub text: Text,
    pub syntax: Syntax,
    /// The offset of the first line below the header.
    pub body: u64,
    pub roles: Roles,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Roles {
    /// With none, the rows are numbered.
    pub step: Option<Arc<str>>,
    /// Whether only its name speaks for the step, so that it must be seen to count up.
    pub is_step_guessed: bool,
    pub time: Option<Arc<str>>,
    /// Whether the user chose the time column, so that any number in it is a time.
    pub is_time_chosen: bool,
    /// The column of epochs, if the step may turn out to start again with each epoch.
    pub epoch: Option<Arc<str>>,
    /// The column that says whether a row is of training or of validation.
    pub split: Option<Arc<str>>,
    /// A column that may say so too, and the results that rows of training have. In a row of
    /// validation, only those get the split's name.
    pub kind: Option<(Arc<str>, Vec<Arc<str>>)>,
    /// The column that names the series of a row's `value`.
    pub tag: Option<Arc<str>>,
    /// The columns that tell several trainings apart. Their values go before the names of series.
    pub trainings: Vec<Arc<str>>,
    /// The columns that may turn out to do so.
    pub possible_trainings: Vec<Arc<str>>,
    /// Whether objects such as `args` hold settings.
    pub has_settings_objects: bool,
    /// The objects that are named like settings, but turned out to hold series.
    pub measured_objects: Vec<String>,
    pub is_ray: bool,
}

impl Roles {
    /// With the step as an ordinary column.
    pub fn with_numbered_rows(&self) -> Self {
        Self { step: None, is_step_guessed: false, epoch: None, ..self.clone() }
    }
}

/// The first lines of a file.
pub(super) struct Head {
    pub text: Text,
    pub syntax: Syntax,
    pub body: u64,
    pub names: Vec<Arc<str>>,
    /// The rows that have a number.
    pub rows: Vec<Row>,
}

impl Head {
    /// `is_whole` says that the file ends with `bytes`. `None` if there is no header.
    pub fn parse(bytes: &[u8], is_whole: bool, columns: &Columns) -> Option<Self> {
        let (text, mark) = Text::of(bytes);
        let lines = text.lines(bytes, mark).filter(|line| is_whole || line.end.is_some());
        let lines = lines.map(|line| (text.decode(&bytes[line.range]), line.next));
        let lines: Vec<_> = lines.filter(|(line, _)| !line.trim().is_empty()).collect();
        let texts: Vec<&str> = lines.iter().map(|(line, _)| &**line).collect();
        let has_number = |row: &Row| row.iter().any(|(_, cell)| !matches!(cell, Cell::Text(_)));

        let objects = texts.iter().filter(|line| line.trim_start().starts_with('{')).count();
        if objects > 0 && 2 * objects >= texts.len() {
            let rows = texts.iter().filter_map(|line| json::row(line).ok());
            let rows: Vec<_> = rows.filter(has_number).collect();
            let names: IndexSet<_> = rows.iter().flatten().map(|(name, _)| name.clone()).collect();
            let names = names.into_iter().collect();
            return Some(Self { text, syntax: Syntax::Json, body: mark as u64, names, rows });
        }
        let (at, dialect) = Dialect::find(&texts, columns.step.as_deref())?;
        let mut parser = Parser::new(dialect.clone());
        let rows = texts[at + 1..].iter().filter_map(|line| parser.row(line).ok());
        let (rows, names) = (rows.filter(has_number).collect(), dialect.names.clone());
        Some(Self { text, syntax: Syntax::Csv(dialect), body: lines[at].1 as u64, names, rows })
    }

    pub fn column<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Cell> {
        self.rows.iter().filter_map(move |row| find(row, name))
    }

    pub fn has(&self, name: &str) -> bool {
        self.names.iter().any(|own| **own == *name)
    }

    /// The column that the user means by `wanted`.
    pub fn chosen(&self, wanted: &str) -> Option<Arc<str>> {
        let like = || self.names.iter().find(|name| words::is_same(name, wanted));
        self.names.iter().find(|name| ***name == *wanted).or_else(like).cloned()
    }

    /// `Some(None)` if the user wants the rows numbered.
    pub fn chosen_step(&self, columns: &Columns) -> Option<Option<Arc<str>>> {
        let wanted = columns.step.as_deref()?;
        self.chosen(wanted).map(Some).or((wanted == ROW_NUMBER).then_some(None))
    }

    /// The column with the best name among those that count up, and whether it was seen to.
    pub fn step_by_name(&self) -> Option<(Arc<str>, bool)> {
        // By itself, `batch` is more often a size. So is `epochs`, unless it comes first.
        let has_epochs = self.names.iter().any(|name| words::is_epoch(name));
        let is_size = |name: &Arc<str>| {
            (words::is_same(name, "batch") && !has_epochs)
                || (words::is_same(name, "epochs") && self.names.first() != Some(name))
        };
        let names =
            self.names.iter().filter(|name| !is_size(name) && words::split_setting(name).is_none());
        let may_hold_trainings = self.names.iter().any(|name| words::is_training_column(name));
        let ranked = names.filter_map(|name| {
            let rank = words::step_rank(name)?;
            let numbers = self.column(name).filter(|cell| !matches!(cell, Cell::Text(_)));
            let (whole, others): (Vec<_>, Vec<_>) = numbers.partition(|c| c.whole().is_some());
            let fractions = others.iter().filter(|cell| cell.number().is_some()).count();
            let steps: Vec<_> = whole.into_iter().filter_map(Cell::whole).collect();
            let rises = steps.windows(2).filter(|pair| pair[0] < pair[1]).count();
            let falls = steps.windows(2).filter(|pair| pair[0] > pair[1]);
            let falls = falls.filter(|pair| !may_hold_trainings || pair[1] != steps[0]).count();
            let counts_up = rises > 0 && (falls <= 2 || 2 * falls <= rises);
            let filled = Reverse(if counts_up { 0 } else { steps.len() + others.len() });
            let is_whole = steps.len() + others.len() > 2 * fractions;
            (is_whole && (counts_up || !words::is_frame(name)))
                .then_some((!counts_up, filled, rank, name))
        });
        ranked.min().map(|(is_level, _, _, name)| (name.clone(), !is_level))
    }

    fn time_by_name(&self) -> Option<Arc<str>> {
        let ranked = self.names.iter().filter_map(|name| {
            let (rank, first) = (words::time_rank(name)?, self.column(name).next()?);
            let is_readable = time::wall_time(first).is_some();
            (is_readable || time::is_date(name, first)).then_some((!is_readable, rank, name))
        });
        ranked.min().map(|(_, _, name)| name.clone())
    }

    /// The results in the rows whose column `kind` names no held-out data.
    fn trained(&self, kind: &str) -> Vec<Arc<str>> {
        let is_held_out =
            |row: &Row| find(row, kind).and_then(Cell::text).is_some_and(words::is_held_out);
        let cells = self.rows.iter().filter(|row| !is_held_out(row)).flatten();
        let names: IndexSet<_> = cells.map(|(name, _)| name).collect();
        names.into_iter().filter(|name| words::is_result(name)).cloned().collect()
    }

    pub fn roles(&self, step: Option<Arc<str>>, columns: &Columns) -> Roles {
        let of_text = |has_role: fn(&str) -> bool| {
            let is_text = |name: &str| self.column(name).any(|cell| cell.text().is_some());
            self.names.iter().find(|name| has_role(name) && is_text(name)).cloned()
        };
        let time = columns.time.as_deref().and_then(|wanted| self.chosen(wanted));
        let is_ray = self.has(words::RAY_STEP);
        let is_step_guessed = self.chosen_step(columns).is_none()
            && step.as_deref().is_some_and(|step| !words::is_trainer_step(step));
        let may_start_again =
            !is_ray && is_step_guessed && !step.as_deref().is_some_and(words::is_epoch);
        let split = of_text(words::is_split_column);
        let tag = of_text(words::is_tag_column).filter(|_| self.chosen("value").is_some());
        let is_free =
            |name: &Arc<str>| [&step, &split, &tag].iter().all(|it| it.as_ref() != Some(name));
        let names = self.names.iter().filter(|name| words::is_training_column(name));
        let possible_trainings = names.filter(|name| is_free(name)).take(8).cloned().collect();
        let epoch = self.names.iter().find(|name| may_start_again && words::is_epoch(name));
        Roles {
            step,
            is_step_guessed,
            is_time_chosen: time.is_some(),
            time: time.or_else(|| self.time_by_name()),
            epoch: epoch.cloned(),
            split,
            kind: of_text(words::is_kind_column).map(|kind| (kind.clone(), self.trained(&kind))),
            tag,
            trainings: Vec::new(),
            possible_trainings,
            has_settings_objects: self.syntax == Syntax::Json && !is_ray,
            measured_objects: Vec::new(),
            is_ray,
        }
    }
}
