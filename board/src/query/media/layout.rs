//! The charts that a program asked for with TensorBoard's "custom scalars".

use std::collections::BTreeSet;
use std::sync::Arc;

use indexmap::IndexMap;
use prost::Message;
use serde::Serialize;
use ts_rs::TS;

use super::tensor::Tensor;
use super::{Error, kept, read};
use crate::query::series::Restarts;
use crate::store::{Filter, Kind, Located, Run, Tag};
use crate::words::natural_order;

#[derive(Debug, Default, Serialize, TS)]
pub struct Layout {
    pub categories: Vec<Category>,
    /// What could not be read or understood.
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
    /// The scalar tags that its patterns match.
    pub tags: Vec<Tag>,
    pub margins: Vec<Margin>,
}

/// The tags of a line, and of the band around it.
#[derive(Clone, PartialEq, Message, Serialize, TS)]
pub struct Margin {
    #[prost(string, tag = "1")]
    pub value: String,
    #[prost(string, tag = "2")]
    pub lower: String,
    #[prost(string, tag = "3")]
    pub upper: String,
}

#[derive(Message)]
struct LoggedLayout {
    #[prost(message, repeated, tag = "2")]
    categories: Vec<LoggedCategory>,
}

#[derive(Message)]
struct LoggedCategory {
    #[prost(string, tag = "1")]
    title: String,
    #[prost(message, repeated, tag = "2")]
    charts: Vec<LoggedChart>,
    #[prost(bool, tag = "3")]
    closed: bool,
}

#[derive(Message)]
struct LoggedChart {
    #[prost(string, tag = "1")]
    title: String,
    #[prost(message, required, tag = "2")]
    multiline: Multiline,
    #[prost(message, required, tag = "3")]
    margins: Margins,
}

#[derive(Message)]
struct Multiline {
    #[prost(string, repeated, tag = "1")]
    patterns: Vec<String>,
}

#[derive(Message)]
struct Margins {
    #[prost(message, repeated, tag = "1")]
    series: Vec<Margin>,
}

impl Layout {
    /// The last layout of each run, merged by the titles of categories and charts. This blocks.
    pub fn new(runs: &[Arc<Run>]) -> Self {
        let mut errors = Vec::new();
        let mut merged = IndexMap::<String, (bool, IndexMap<String, LoggedChart>)>::new();
        for run in runs {
            let kind = &Kind::CustomScalars;
            let last = |tag: &Tag| kept(run, kind, tag, Restarts::KeepAll).pop();
            for located in run.tags(kind).iter().filter_map(last) {
                let layout = read_layout(run, &located)
                    .inspect_err(|error| errors.push(format!("run {}: {error}", run.name())));
                for category in layout.unwrap_or_default().categories {
                    let entry = merged.entry(category.title);
                    let (_, charts) = entry.or_insert((category.closed, IndexMap::new()));
                    charts.extend(category.charts.into_iter().map(|one| (one.title.clone(), one)));
                }
            }
        }

        let tags = runs.iter().flat_map(|run| run.tags(&Kind::Scalars));
        let tags: BTreeSet<&Tag> = if merged.is_empty() { BTreeSet::new() } else { tags.collect() };
        let mut chart = |LoggedChart { title, multiline, margins }| LayoutChart {
            title,
            tags: matching(&tags, &multiline.patterns, &mut errors),
            margins: margins.series,
        };
        let categories = merged.into_iter().map(|(title, (closed, charts))| Category {
            title,
            closed,
            charts: charts.into_values().map(&mut chart).collect(),
        });
        Self { categories: categories.collect(), errors }
    }
}

fn read_layout(run: &Run, located: &Located) -> Result<LoggedLayout, Error> {
    const EXPECTED: &str = "a layout of charts, as one string";
    let encoded = Tensor::new(read(run, located)?, EXPECTED)?.into_strings()?.concat();
    LoggedLayout::decode(encoded.as_slice()).map_err(|error| Error::Form {
        expected: EXPECTED,
        found: format!("other bytes ({error})"),
    })
}

/// As in TensorBoard, a pattern must match from the start of a tag. One that is a tag's very name
/// matches that too, whatever it means as a regular expression.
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
