//! The report's charts, at the highest resolution that the report's size budget allows.

use std::collections::{BTreeSet, HashSet};

use rayon::prelude::*;
use scopeboard_reader::{Kind, Restarts, Trial, Workspace};
use scopeboard_web::report;
use serde::Deserialize;
use ts_rs::TS;

use super::listed;
use crate::answers::check::{Finding, Severity};
use crate::query::chart::{Chart, Smoothing};
use crate::query::figure::{self, FigureOptions};
use crate::query::groups::Group;
use crate::query::roles::Meaning;
use crate::words::{count, natural_order};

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

/// A chart for each of `tags` or, if there are none, for each scalar tag. The most telling are first.
pub fn plain(
    sources: &[Group],
    tags: &[String],
    smoothing: Smoothing,
    findings: &[Finding],
    workspace: &Workspace,
) -> Vec<Wanted> {
    let wanted: HashSet<&str> = tags.iter().map(String::as_str).collect();
    let parts = sources.iter().flat_map(|source| &source.trials).flat_map(Trial::parts);
    let logged = parts.flat_map(|part| part.run.tags(&Kind::Scalars)).map(|tag| &**tag);
    let tags: BTreeSet<&str> =
        logged.filter(|tag| wanted.is_empty() || wanted.contains(tag)).collect();
    let chart = |tag: &str| Wanted {
        title: tag.into(),
        chart: Chart { tags: vec![tag.into()], smoothing, ..Chart::default() },
        ..Wanted::default()
    };
    let mut charts: Vec<_> = tags.into_iter().map(chart).collect();
    charts.sort_by(|a, b| natural_order(&a.title, &b.title));
    let rank = ranking(findings, workspace);
    charts.sort_by_cached_key(rank);
    charts
}

/// Ranks pinned charts first, then those with findings, then losses and scores.
fn ranking(findings: &[Finding], workspace: &Workspace) -> impl Fn(&Wanted) -> [bool; 4] {
    let severe = findings.iter().filter(|finding| finding.severity < Severity::Note);
    let cited: HashSet<&str> = severe.filter_map(|finding| finding.tag.as_deref()).collect();
    move |wanted| {
        let is_cited = wanted.chart.tags.iter().any(|tag| cited.contains(tag.as_str()));
        let meaning = Meaning::of(workspace, &wanted.title);
        [!wanted.pinned, !is_cited, !meaning.is_loss(), meaning.better.is_none()]
    }
}

/// The charts in the given order, without those that have no line.
pub fn charts(
    sources: &[Group],
    wanted: &[Wanted],
    findings: &[Finding],
    workspace: &Workspace,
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
        let rank = ranking(findings, workspace);
        kept.sort_by_cached_key(|(_, one)| rank(one));
        let rest: Vec<_> = kept.drain(MAX_CHARTS..).map(|(_, one)| one.title.clone()).collect();
        left_out.push(format!(
            "The charts of {}: {}. The report shows up to {MAX_CHARTS} charts, first tags with \
             findings and then losses and scores. Select tags with --tag, or with pins and the \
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
