//! The report's charts, at the highest resolution that the report's size budget allows.

use std::collections::HashSet;

use rayon::prelude::*;
use scopeboard_reader::{Restarts, Trial, Workspace};
use scopeboard_web::report;
use serde::Deserialize;
use ts_rs::TS;

use super::listed;
use crate::answers::check::{Finding, Severity};
use crate::query::chart::{Chart, Smoothing};
use crate::query::figure::{self, FigureOptions};
use crate::query::first_screen::{FirstScreen, arrange};
use crate::query::groups::Group;
use crate::query::tags::sorted_scalar_tags;
use crate::query::view::Card;
use crate::words::count;

const MAX_CHARTS: usize = 48;
const SIZE: (f64, f64) = (520.0, 290.0);
/// The total number of columns over all lines. A column keeps up to four points of about 12 bytes
/// each, which include any spike.
const COLUMN_BUDGET: usize = 20_000;
const MIN_COLUMNS: usize = 20;

#[derive(Clone, Default, Deserialize, TS)]
#[ts(rename = "ReportChart")]
pub struct Wanted {
    title: String,
    pub chart: Chart,
    look: FigureOptions,
    /// Whether it is kept before all others if there are too many.
    pinned: bool,
}

impl From<Card> for Wanted {
    fn from(Card { title, chart, y_limits, hide_superseded, pinned, .. }: Card) -> Self {
        let look = FigureOptions { y_limits, hide_superseded, ..FigureOptions::default() };
        Self { title, chart, look, pinned }
    }
}

/// The charts of `tags` or, if there are none, of all scalar tags, as the page opens on them.
pub fn plain(
    trials: &[Trial],
    tags: &[String],
    smoothing: Smoothing,
    workspace: &Workspace,
) -> Vec<Wanted> {
    let (wanted, all): (HashSet<&str>, _) =
        (tags.iter().map(String::as_str).collect(), sorted_scalar_tags(trials));
    let shown = all.iter().map(|tag| &**tag).filter(|tag| tags.is_empty() || wanted.contains(tag));
    let mut sections = FirstScreen::of(trials, workspace).sections(&Vec::from_iter(shown));
    arrange(&mut sections, &[]);
    let chart = |id: &String| Card::plain(id, smoothing).into();
    sections.iter().flat_map(|section| &section.cards).map(chart).collect()
}

/// Ranks pinned charts first, and then those with findings.
fn ranking(findings: &[Finding]) -> impl Fn(&Wanted) -> [bool; 2] {
    let severe = findings.iter().filter(|finding| finding.severity < Severity::Note);
    let cited: HashSet<&str> = severe.filter_map(|finding| finding.tag.as_deref()).collect();
    move |wanted| [!wanted.pinned, !wanted.chart.tags.iter().any(|tag| cited.contains(&**tag))]
}

/// The charts in the given order, without those that have no line.
pub fn charts(
    sources: &[Group],
    wanted: &[Wanted],
    findings: &[Finding],
    restarts: Restarts,
    left_out: &mut Vec<String>,
) -> Vec<report::Chart> {
    let lines = |wanted: &Wanted| -> usize {
        let of = |source: &Group, tag: &str| {
            let mut counts = source.trials.iter().map(|trial| trial.charted(tag).len());
            counts.find(|&lines| lines > 0)
        };
        let tags = || wanted.chart.tags.iter().chain(&wanted.chart.aliases);
        sources.iter().flat_map(|source| tags().filter_map(move |tag| of(source, tag))).sum()
    };
    let mut kept: Vec<_> = wanted.iter().enumerate().filter(|(_, one)| lines(one) > 0).collect();
    if kept.len() > MAX_CHARTS {
        let rank = ranking(findings);
        kept.sort_by_cached_key(|(_, one)| rank(one));
        let rest: Vec<_> = kept.drain(MAX_CHARTS..).map(|(_, one)| one.title.clone()).collect();
        left_out.push(format!(
            "The charts of {}: {}. The report shows up to {MAX_CHARTS} charts, first tags with \
             findings and then in the page's order. Select tags with --tag, or with pins and the \
             filter in the page.",
            count(rest.len(), "tag"),
            listed(&rest)
        ));
        kept.sort_by_key(|&(position, _)| position);
    }

    // A smoothed line is drawn twice (raw and smoothed), and keeps 1.5 times as many points.
    let cost = |one: &Wanted| lines(one) * if one.chart.smoothing.is_off() { 1 } else { 3 };
    let cost: usize = kept.iter().map(|(_, one)| cost(one)).sum();
    let columns = (COLUMN_BUDGET / cost.max(1)).clamp(MIN_COLUMNS, SIZE.0 as usize);
    let draw = |(index, (_, one)): (usize, &(usize, &Wanted))| {
        let options = FigureOptions { size: SIZE, columns: Some(columns), ..one.look.clone() };
        let figure = figure::svg(&one.chart, sources, &options, restarts);
        report::Chart::new(index, &one.title, &one.chart.tags, &figure)
    };
    kept.par_iter().enumerate().map(draw).collect()
}
