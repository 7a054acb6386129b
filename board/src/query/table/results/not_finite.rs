//! Finds the results that NaN or infinity has spoiled. A finite value proves nothing once a loss is
//! NaN: the Trainer of Transformers, for one, then logs 0.

use std::collections::BTreeSet;

use scopeboard_reader::{Point, Step};

use super::row::{Mark, MarkKind, mark};
use crate::query::roles::Meaning;
use crate::query::table::sheet::{Rule, Sheet};
use crate::words::integer;

/// The losses among the tags of a sheet.
pub struct Losses<'a> {
    sheet: &'a Sheet<'a>,
    tags: BTreeSet<&'a str>,
}

impl<'a> Losses<'a> {
    pub fn new(sheet: &'a Sheet<'a>) -> Self {
        let mut tags = BTreeSet::from_iter(sheet.tags.iter().flatten().map(|tag| &**tag));
        tags.retain(|tag| Meaning::of(sheet.workspace, tag).is_loss());
        Self { sheet, tags }
    }

    fn of(&self, trial: usize) -> impl Iterator<Item = &str> {
        self.sheet.tags[trial].iter().map(|tag| &**tag).filter(|tag| self.tags.contains(tag))
    }

    /// The step from which a loss was never finite again.
    pub fn lost_at(&self, trial: usize) -> Option<Step> {
        let since = |since: Option<Step>, point: Point| {
            since.or(Some(point.step)).filter(|_| !point.value.is_finite())
        };
        let all = self.of(trial).filter_map(|tag| self.sheet.series(trial, tag));
        let lost = all.filter(|series| series.last().is_some_and(|last| !last.value.is_finite()));
        lost.filter_map(|series| series.kept().fold(None, since)).min()
    }

    /// A mark for each tag of the statistic that was ever NaN or infinite. A loss that was ever NaN,
    /// or that ends infinite, marks all the others too.
    pub(super) fn marks(&self, trial: usize, rules: &[(&str, Rule)]) -> Vec<Mark> {
        let sheet = self.sheet;
        let first_in = |tag: &str| {
            let point = sheet.series(trial, tag)?.non_finite().next()?;
            let what = if point.value.is_nan() { "NaN" } else { "infinite" };
            let message = format!("{tag} is {what} at step {}", integer(point.step.0));
            let mark = mark(sheet, trial, MarkKind::NotFinite, tag, message);
            Some(Mark { step: Some(point.step), is_failure: true, ..mark })
        };
        let spoils = |tag: &&str| {
            sheet.series(trial, tag).is_some_and(|series| {
                series.last().is_some_and(|last| last.value.is_infinite())
                    || series.non_finite().any(|point| point.value.is_nan())
            })
        };
        let cause = self.of(trial).find(spoils).and_then(first_in);
        let anchor = match rules.first() {
            Some(&(_, Rule::AtExtremeOf(anchor, _))) => Some(anchor),
            _ => None,
        };
        let unshown = anchor.filter(|anchor| rules.iter().all(|(tag, _)| tag != anchor));
        let of_column = |&(tag, _): &(&str, Rule)| {
            let cause = cause.as_ref().filter(|_| sheet.series(trial, tag).is_some());
            first_in(tag).or_else(|| Some(Mark { tag: Some(tag.into()), ..cause?.clone() }))
        };
        let marks =
            Vec::from_iter(rules.iter().filter_map(of_column).chain(unshown.and_then(first_in)));
        if marks.is_empty() { Vec::from_iter(cause) } else { marks }
    }
}
