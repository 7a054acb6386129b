//! The results table: a row for each trial or group, with one statistic of each tag.

mod early;
mod names;
mod not_finite;
mod request;
mod row;
mod settings;

use indexmap::IndexSet;
use rayon::prelude::*;
use scopeboard_reader::{Better, Trial};

use self::names::Texts;
pub use self::not_finite::Losses;
pub use self::request::Request;
pub use self::row::{Mark, MarkKind, Row, Summary};
pub use self::settings::SettingColumn;
use super::cell::Cell;
use super::columns::{Column, Columns, Reading};
use super::sheet::Sheet;
use super::statistic::Statistic;
use super::tags;
use crate::query::Usage;
use crate::query::figure::names::Name;
use crate::query::groups::{self, GroupBy};
use crate::query::roles::Meaning;
use crate::query::view::View;
use crate::words::natural_order;

#[derive(Clone, Default)]
pub struct Options {
    /// Whole names. If there are none, the main results are chosen.
    pub tags: Vec<String>,
    pub statistic: Statistic,
    pub group: Option<GroupBy>,
    /// It selects trials, before they are grouped.
    pub filter: String,
    /// A column's name, after a minus sign for descending order.
    pub sort: String,
    /// If there are none, those that tell the rows apart are chosen. An empty name adds no column.
    pub settings: Vec<String>,
    /// For the rows, which are called as in the figure's legend.
    pub legend: Texts,
    pub headings: Texts,
}

impl Options {
    /// As the Runs tab reads its address.
    pub fn of_view(view: &View) -> Result<Self, Usage> {
        Ok(Self {
            tags: view.list("metrics"),
            statistic: view.text("result").parse().unwrap_or_default(),
            group: view.group_by()?,
            filter: view.text("where").into(),
            sort: view.text("sort").into(),
            settings: view.list("columns"),
            legend: Texts { saved: view.texts("figure-legend"), typed: Vec::new() },
            headings: Texts { saved: view.texts("headings"), typed: Vec::new() },
        })
    }
}

/// A part of an option that cannot be applied. The table is made without it.
pub struct Problem {
    /// As the command's flag is called.
    pub option: &'static str,
    pub message: String,
}

pub struct TagColumn {
    pub name: String,
    /// `None` if nothing says, and the statistic did not need a guess.
    pub better: Option<Better>,
}

pub struct Results {
    /// An `AtBest` has its tag's whole name.
    pub statistic: Statistic,
    pub is_grouped: bool,
    pub tags: Vec<TagColumn>,
    pub settings: Vec<SettingColumn>,
    /// Of each printed column, with the text that it is shown as.
    pub headings: Vec<(Name, String)>,
    pub rows: Vec<Row>,
    /// The tags whose better direction had to be guessed, each with the trend of its curves.
    pub guesses: Vec<(String, Option<Better>)>,
    pub problems: Vec<Problem>,
}

impl Results {
    /// Groups are formed from `everyone`, so that their names do not depend on the selection.
    pub fn new(sheet: &Sheet, everyone: &[Trial], options: &Options) -> Self {
        let mut problems = Vec::new();
        let mut report = |option, message| problems.push(Problem { option, message });
        let (names, statistic) = tags_and_statistic(sheet, options, |why| report("stat", why));
        let columns = sheet.columns(&names);
        let filtered = sheet.filter(&options.filter, &names, &statistic);
        filtered.problems.into_iter().for_each(|why| report("where", why));
        let groups = options.group.as_ref().map(|by| groups::groups(everyone, by));
        let groups = groups.and_then(|groups| groups.map_err(|why| report("group", why)).ok());
        let members = members(sheet, groups.as_deref(), &filtered.passes);

        let rules: Vec<_> = names.iter().map(|tag| (&**tag, sheet.rule(tag, &statistic))).collect();
        let endings = early::marks(sheet, members.iter().map(|(_, trials)| &trials[..]));
        let losses = Losses::new(sheet);
        let row = |(name, trials)| Row::new(sheet, name, trials, &rules, &endings, &losses);
        let mut rows: Vec<_> = members.into_par_iter().map(row).collect();
        rows.sort_by(|a, b| natural_order(&a.name, &b.name));
        let own = Vec::from_iter(rows.iter().map(|row| row.own.clone()));
        let shown = options.legend.shown(&own, |why| report("legend", why));
        rows.iter_mut().zip(shown).for_each(|(row, text)| row.name = text);
        let order = options.sort.strip_prefix('-').unwrap_or(&options.sort);
        if !order.is_empty() {
            let keys = sort_keys(sheet, &columns, order, &statistic, &rows);
            let keys = keys.map_err(|why| report("sort", why)).unwrap_or_default();
            rows = sorted(rows, keys, order != options.sort);
        }
        let settings = settings::choose(sheet, &columns, options, &rows, |why| {
            report("settings", why);
        });

        let judged = match &statistic {
            Statistic::Best => &names[..],
            Statistic::AtBest(anchor) => std::slice::from_ref(anchor),
            Statistic::Last | Statistic::Min | Statistic::Max => &[],
        };
        let known = |tag: &str| Meaning::of(sheet.workspace, tag).better;
        let unknown = judged.iter().filter(|tag| known(tag).is_none());
        let guesses: Vec<_> = unknown.map(|tag| (tag.clone(), sheet.trend(tag))).collect();
        let column = |name: &String| TagColumn {
            name: name.clone(),
            better: known(name).or_else(|| guesses.iter().find(|own| own.0 == *name)?.1),
        };
        let (tags, is_grouped) = (Vec::from_iter(names.iter().map(column)), groups.is_some());
        let own = names::of_columns(is_grouped, &settings, &tags);
        let shown = options.headings.shown(&own, |why| report("heading", why));
        let headings = own.into_iter().zip(shown).collect();
        Self { statistic, is_grouped, tags, settings, headings, rows, guesses, problems }
    }
}

fn tags_and_statistic(
    sheet: &Sheet,
    options: &Options,
    report: impl FnOnce(String),
) -> (Vec<String>, Statistic) {
    let mut names = options.tags.clone();
    if names.is_empty() {
        let ranked = tags::ranked(sheet.trials, sheet.workspace);
        names = tags::main_results(&ranked, sheet.trials.len());
    }
    let statistic = match &options.statistic {
        Statistic::AtBest(typed) => match sheet.columns(&[]).tag(typed) {
            Ok(anchor) => {
                names.extend(options.tags.is_empty().then(|| anchor.into()));
                Statistic::AtBest(anchor.into())
            }
            Err(why) => {
                report(why);
                Statistic::Last
            }
        },
        other => other.clone(),
    };
    (IndexSet::<_>::from_iter(names).into_iter().collect(), statistic)
}

/// The name and the trials of each row.
fn members(
    sheet: &Sheet,
    groups: Option<&[groups::Group]>,
    passes: &[bool],
) -> Vec<(String, Vec<usize>)> {
    let kept = sheet.trials.iter().enumerate().filter(|&(at, _)| passes[at]);
    let Some(groups) = groups else {
        return kept.map(|(at, trial)| (trial.name().into(), vec![at])).collect();
    };
    let indexes: foldhash::HashMap<_, _> = kept.map(|(at, trial)| (trial.id(), at)).collect();
    let row = |group: &groups::Group| {
        let own = group.trials.iter().filter_map(|trial| indexes.get(trial.id()).copied());
        (group.name.clone(), Vec::from_iter(own))
    };
    groups.iter().map(row).filter(|(_, trials)| !trials.is_empty()).collect()
}

/// Each row's cell in the column that is called `name`.
fn sort_keys(
    sheet: &Sheet,
    columns: &Columns,
    name: &str,
    statistic: &Statistic,
    rows: &[Row],
) -> Result<Vec<Cell>, String> {
    let each = |cell: &dyn Fn(&Row) -> Cell| rows.iter().map(cell).collect();
    let mean = |summary: &Summary| summary.value.map_or(Cell::Missing, |mean| Cell::Float(mean.0));
    Ok(match columns.find(name)? {
        None if name == "n" => each(&|row| Cell::Integer(row.members.len() as i128)),
        None => return Err(columns.unknown(name)),
        Some(Column::Name) => each(&|row| Cell::Text(row.name.clone())),
        Some(Column::Setting(name)) => each(&|row| row.setting(sheet, name)),
        Some(Column::Tag(tag, Reading::Shown)) if columns.shown.contains(&tag) => {
            each(&|row| mean(&row.values[tag]))
        }
        Some(Column::Tag(tag, reading)) => {
            let rule = sheet.rule_of_reading(tag, reading, statistic);
            let points = |row: &Row| {
                Vec::from_iter(row.members.iter().filter_map(|&at| sheet.result(at, tag, rule)))
            };
            each(&|row| mean(&Summary::of(&points(row))))
        }
    })
}

/// With no keys, the order stays.
fn sorted(rows: Vec<Row>, keys: Vec<Cell>, descending: bool) -> Vec<Row> {
    let mut keyed: Vec<_> =
        keys.into_iter().chain(std::iter::repeat(Cell::Missing)).zip(rows).collect();
    keyed.sort_by(|a, b| a.0.compare(&b.0, descending));
    keyed.into_iter().map(|(_, row)| row).collect()
}
