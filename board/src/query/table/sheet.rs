//! The settings and results of some trials, by name. Points are read only when they are asked for.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::iter;

use rayon::prelude::*;
use scopeboard_reader::{
    Better, Kind, Part, PartKind, Point, Restarts, Series, Settings, Trial, Workspace,
};
use serde_json::Value;

use super::cell::Cell;
use super::columns::{Column, Columns, LABELS, Reading};
use super::filter::{self, Filtered};
use super::setting_names;
use super::statistic::{Statistic, at_step_of};
use crate::query::facts;
use crate::query::roles::Meaning;

const STAR: &str = "run.star";

/// Trials are referred to by their index. The store's selection of tags does not apply here, since
/// a filter or a statistic may name a tag that the table does not show.
pub struct Sheet<'a> {
    pub trials: &'a [Trial],
    pub workspace: &'a Workspace,
    pub restarts: Restarts,
    /// The tags of each trial.
    pub tags: Vec<BTreeSet<Cow<'a, str>>>,
    facts: Vec<Settings>,
}

/// A statistic, with what it needs to know of a tag.
#[derive(Clone, Copy)]
pub enum Rule<'a> {
    Last,
    Extreme(Better),
    AtExtremeOf(&'a str, Better),
}

impl<'a> Sheet<'a> {
    pub fn new(trials: &'a [Trial], workspace: &'a Workspace, restarts: Restarts) -> Self {
        let of_part = |part: &'a Part| {
            let scalars = part.run.logged_tags().filter(|(kind, _)| **kind == Kind::Scalars);
            let derived = if let PartKind::Derived(name) = &part.kind { Some(name) } else { None };
            scalars.map(|(_, tag)| tag).chain(derived).map(|tag| part.kind.metric(tag))
        };
        let tags = |trial: &'a Trial| trial.parts().iter().flat_map(of_part).collect();
        let (tags, facts) = (trials.par_iter().map(tags).collect(), facts::as_settings(trials));
        Self { trials, workspace, restarts, tags, facts }
    }

    pub fn columns<'s>(&'s self, shown: &'s [String]) -> Columns<'s> {
        let mut settings = &setting_names(self.trials) | &facts::names(&self.facts);
        settings.extend([LABELS, STAR]);
        let tags: BTreeSet<&str> = self.tags.iter().flatten().map(|tag| &**tag).collect();
        Columns {
            settings: settings.into_iter().collect(),
            shown: shown.iter().map(String::as_str).collect(),
            tags: tags.into_iter().collect(),
        }
    }

    pub fn filter(&self, text: &str, shown: &[String], statistic: &Statistic) -> Filtered {
        let names = Vec::from_iter(self.trials.iter().map(Trial::names));
        filter::apply(text, &names, &self.columns(shown), &|column| self.cells(column, statistic))
    }

    /// A column's cell for each trial.
    pub fn cells(&self, column: Column, statistic: &Statistic) -> Vec<Cell> {
        let all = (0..self.trials.len()).into_par_iter();
        match column {
            Column::Name => all.map(|at| Cell::Text(self.trials[at].name().into())).collect(),
            Column::Setting(STAR) => {
                all.map(|at| Cell::Text(self.trials[at].entry().star.to_string())).collect()
            }
            Column::Setting(name) => {
                all.map(|at| Cell::of_setting(self.setting(at, name))).collect()
            }
            Column::Tag(tag, reading) => {
                let rule = self.rule_of_reading(tag, reading, statistic);
                let cell = |point: Point| Cell::Float(point.value);
                all.map(|at| self.result(at, tag, rule).map_or(Cell::Missing, cell)).collect()
            }
        }
    }

    pub fn setting(&self, trial: usize, name: &str) -> Option<&Value> {
        self.trials[trial].settings().get(name).or(self.facts[trial].get(name))
    }

    pub fn series(&self, trial: usize, tag: &str) -> Option<Series<'a>> {
        let trial = &self.trials[trial];
        let by_alias = iter::once_with(|| trial.find(&Kind::Scalars, tag)).flatten();
        Part::candidates(trial.parts(), tag)
            .chain(by_alias)
            .map(|(part, tag)| Series::ignoring_selection(&part.run, tag, self.restarts))
            .find(|series| !series.is_empty())
    }

    pub fn rule_of_reading<'s>(
        &self,
        tag: &str,
        reading: Reading,
        shown: &'s Statistic,
    ) -> Rule<'s> {
        match reading {
            Reading::Shown => self.rule(tag, shown),
            Reading::Last => Rule::Last,
            Reading::Lowest => Rule::Extreme(Better::Lower),
            Reading::Highest => Rule::Extreme(Better::Higher),
        }
    }

    pub fn rule<'s>(&self, tag: &str, statistic: &'s Statistic) -> Rule<'s> {
        match statistic {
            Statistic::Last => Rule::Last,
            Statistic::Min => Rule::Extreme(Better::Lower),
            Statistic::Max => Rule::Extreme(Better::Higher),
            Statistic::Best => Rule::Extreme(self.better(tag)),
            Statistic::AtBest(anchor) => Rule::AtExtremeOf(anchor, self.better(anchor)),
        }
    }

    pub fn result(&self, trial: usize, tag: &str, rule: Rule) -> Option<Point> {
        rule.pick(tag, &self.series(trial, tag)?, self.anchor(trial, rule))
    }

    /// The best point of the tag that `rule` takes its step from.
    pub fn anchor(&self, trial: usize, rule: Rule) -> Option<Point> {
        let Rule::AtExtremeOf(tag, side) = rule else { return None };
        self.series(trial, tag)?.extreme(side)
    }

    /// Which values of `tag` are better: by its meaning, else by its trend, else the lower.
    pub fn better(&self, tag: &str) -> Better {
        Meaning::of(self.workspace, tag).better.or_else(|| self.trend(tag)).unwrap_or(Better::Lower)
    }

    /// The way that most curves of `tag` went.
    pub fn trend(&self, tag: &str) -> Option<Better> {
        let change = |trial: usize| {
            let series = self.series(trial, tag)?;
            series.last()?.value.partial_cmp(&series.kept().next()?.value)
        };
        let votes: i64 = (0..self.trials.len()).filter_map(change).map(|order| order as i64).sum();
        (votes != 0).then_some(if votes > 0 { Better::Higher } else { Better::Lower })
    }
}

impl Rule<'_> {
    /// The result in the series of `tag`. `anchor` is from [`Sheet::anchor`].
    pub fn pick(self, tag: &str, series: &Series, anchor: Option<Point>) -> Option<Point> {
        match self {
            Self::Last => series.last(),
            Self::Extreme(side) => series.extreme(side),
            Self::AtExtremeOf(own, _) if own == tag => anchor,
            Self::AtExtremeOf(..) => at_step_of(series, anchor.filter(|at| !at.value.is_nan())?),
        }
    }
}
