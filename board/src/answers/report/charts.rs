//! The report's charts, at the highest resolution that the report's size budget allows.

use std::collections::{BTreeMap, HashSet};

use rayon::prelude::*;
use scopeboard_reader::{Kind, Restarts, Trial};
use scopeboard_web::report;

use super::Request;
use crate::answers::check::{Finding, Severity};
use crate::answers::names::Words;
use crate::query::chart::Chart;
use crate::query::figure::{self, FigureOptions};
use crate::query::groups::ungrouped;
use crate::words::{count, natural_order};

const MAX_CHARTS: usize = 48;
const SIZE: (f64, f64) = (520.0, 290.0);
/// The total number of columns over all lines. A column keeps up to four points of about 12 bytes
/// each, which include any spike.
const COLUMN_BUDGET: usize = 20_000;
const MIN_COLUMNS: usize = 20;

pub fn charts(
    runs: &[Trial],
    request: &Request<'_>,
    findings: &[Finding],
    restarts: Restarts,
    left_out: &mut Vec<String>,
) -> Vec<report::Chart> {
    let wanted: HashSet<&str> = request.tags.iter().map(String::as_str).collect();
    let mut lines = BTreeMap::<&str, usize>::new();
    for tag in runs.iter().flat_map(Trial::parts).flat_map(|part| part.run.tags(&Kind::Scalars)) {
        if wanted.is_empty() || wanted.contains(&**tag) {
            *lines.entry(tag).or_default() += 1;
        }
    }
    let severe = findings.iter().filter(|finding| finding.severity < Severity::Note);
    let cited: HashSet<&str> = severe.filter_map(|finding| finding.tag.as_deref()).collect();
    let mut tags: Vec<(&str, usize)> = lines.into_iter().collect();
    tags.sort_by(|a, b| natural_order(a.0, b.0));
    tags.sort_by_cached_key(|&(tag, _)| {
        let words = Words::new(tag);
        (!cited.contains(tag), !words.is_loss(), words.is_lower_better().is_none())
    });
    if tags.len() > MAX_CHARTS {
        left_out.push(format!(
            "The charts of {}: the report shows up to {MAX_CHARTS} charts, first tags with findings \
             and then losses and scores. Select tags with --tag, or with the filter in the page.",
            count(tags.len() - MAX_CHARTS, "tag")
        ));
        tags.truncate(MAX_CHARTS);
    }

    // A smoothed line is drawn twice (raw and smoothed), and keeps 1.5 times as many points.
    let cost = tags.iter().map(|tag| tag.1).sum::<usize>()
        * if request.smoothing.is_off() { 1 } else { 3 };
    let columns = (COLUMN_BUDGET / cost.max(1)).clamp(MIN_COLUMNS, SIZE.0 as usize);
    let (sources, options) = (
        ungrouped(runs),
        FigureOptions { size: SIZE, columns: Some(columns), ..FigureOptions::default() },
    );
    let draw = |(index, &(tag, _)): (usize, &(&str, usize))| {
        let chart =
            Chart { tags: vec![tag.into()], smoothing: request.smoothing, ..Chart::default() };
        report::Chart::new(index, tag, &figure::svg(&chart, &sources, &options, restarts))
    };
    tags.par_iter().enumerate().map(draw).collect()
}
