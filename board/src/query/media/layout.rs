//! The chart layouts that a program logged for TensorBoard's "custom scalars" plugin.

use std::collections::BTreeSet;
use std::sync::Arc;

use indexmap::IndexMap;
use scopeboard_reader::{ChartSpec, Filter, Kind, Margin, MediaSeries, Restarts, Run, Tag};
use serde::Serialize;
use ts_rs::TS;

use crate::words::natural_order;

#[derive(Debug, Default, Serialize, TS)]
pub struct Layout {
    pub categories: Vec<Category>,
    /// Errors from reading the layouts and from compiling their patterns.
    pub errors: Vec<String>,
}

#[derive(Debug, Serialize, TS)]
pub struct Category {
    pub title: String,
    pub closed: bool,
    pub charts: Vec<LayoutChart>,
}

#[derive(Debug, Serialize, TS)]
pub struct LayoutChart {
    pub title: String,
    /// The scalar tags that the chart's patterns match.
    pub tags: Vec<Tag>,
    pub margins: Vec<Margin>,
}

impl Layout {
    /// The last layout of each run, merged by the titles of categories and charts. This reads files.
    pub fn new(runs: &[Arc<Run>]) -> Self {
        let Some(reader) = runs.first().map(|run| run.values()) else { return Self::default() };
        let kind = &Kind::CustomScalars;
        let last_layouts = runs.iter().flat_map(|run| {
            let last =
                |tag: &Tag| MediaSeries::of(run, kind, tag, Restarts::KeepAll).kept().next_back();
            run.tags(kind).iter().filter_map(last).map(|located| (run.name(), located))
        });
        let (names, located): (Vec<_>, Vec<_>) = last_layouts.unzip();
        let layouts = reader.chart_layouts(&located);

        let mut errors = Vec::new();
        let mut merged = IndexMap::<String, (bool, IndexMap<String, ChartSpec>)>::new();
        for (run, layout) in names.iter().zip(layouts) {
            let layout = layout.inspect_err(|error| errors.push(format!("run {run}: {error}")));
            for category in layout.unwrap_or_default() {
                let entry = merged.entry(category.title);
                let (_, charts) = entry.or_insert((category.closed, IndexMap::new()));
                charts
                    .extend(category.charts.into_iter().map(|chart| (chart.title.clone(), chart)));
            }
        }

        let tags = runs.iter().flat_map(|run| run.tags(&Kind::Scalars));
        let tags: BTreeSet<&Tag> = if merged.is_empty() { BTreeSet::new() } else { tags.collect() };
        let mut chart = |ChartSpec { title, patterns, margins }| LayoutChart {
            title,
            tags: matching(&tags, &patterns, &mut errors),
            margins,
        };
        let categories = merged.into_iter().map(|(title, (closed, charts))| Category {
            title,
            closed,
            charts: charts.into_values().map(&mut chart).collect(),
        });
        Self { categories: categories.collect(), errors }
    }
}

/// As in TensorBoard, a pattern must match from the start of a tag. A pattern that equals a tag
/// matches that tag too, whatever it means as a regular expression.
fn matching(tags: &BTreeSet<&Tag>, patterns: &[String], errors: &mut Vec<String>) -> Vec<Tag> {
    let mut found = indexmap::IndexSet::new();
    for pattern in patterns {
        let regex = Filter::compile(&format!("^(?:{pattern})"));
        let is_match = |tag: &str| tag == pattern || regex.as_ref().is_ok_and(|r| r.is_match(tag));
        let mut matches: Vec<Tag> =
            tags.iter().copied().filter(|tag| is_match(tag)).cloned().collect();
        if matches.is_empty() && regex.is_err() {
            errors.push(format!("{pattern:?} is neither a tag nor a regular expression"));
        }
        matches.sort_by(|a, b| natural_order(a, b));
        found.extend(matches);
    }
    found.into_iter().collect()
}
