//! Attaches a run's scalar and histogram tags to the nodes of its graph.

use std::collections::BTreeSet;

use rayon::prelude::*;
use scopeboard_graph::{Attachment, Graph};
use scopeboard_reader::{
    Kind, Located, MediaSeries, Number, Restarts, Run, Series, SortedSeries, Step, Tag, TextTable,
};
use serde::Serialize;
use ts_rs::TS;

use crate::query::media::histogram::Histogram;
use crate::query::media::sample_evenly;

/// The text tag that names the engine's op, or the watched module, that was first not finite.
pub const FIRST_NON_FINITE: &str = "first_non_finite";
/// The number of steps on a family's slider. Histograms get fewer, as each is read from its file.
const SCALAR_STEPS: usize = 200;
const HISTOGRAM_STEPS: usize = 25;

#[derive(Debug, Serialize, TS)]
#[ts(rename = "Placed")]
pub struct AttachedTag<'a> {
    pub tag: &'a Tag,
    #[ts(type = r#""scalars" | "histograms""#)]
    pub kind: &'static str,
    #[serde(flatten)]
    pub at: Attachment,
}

/// The tags that match a node of `graph`.
pub fn attached_tags<'a>(run: &'a Run, graph: &Graph) -> Vec<AttachedTag<'a>> {
    let matcher = &graph.matcher();
    let of_kind = |kind: &'static Kind| {
        let place = move |tag: &'a Tag| {
            Some(AttachedTag { tag, kind: kind.plugin(), at: matcher.attach(tag)? })
        };
        run.tags(kind).iter().filter_map(place)
    };
    [&Kind::Scalars, &Kind::Histograms].into_iter().flat_map(of_kind).collect()
}

/// For each run, the name of the first non-finite op or module, and the location of that text in
/// the log. This reads files.
pub fn first_non_finite(runs: &[&Run], restarts: Restarts) -> Vec<Option<(String, Located)>> {
    first_texts(runs, FIRST_NON_FINITE, restarts)
}

/// For each run, the first text with this tag that no restart has superseded. This reads files.
pub fn first_texts(runs: &[&Run], tag: &str, restarts: Restarts) -> Vec<Option<(String, Located)>> {
    let Some(reader) = runs.first().map(|run| run.values()) else { return Vec::new() };
    // Python's `add_text` appends to the tag.
    let spellings = [tag.to_owned(), format!("{tag}/text_summary")];
    let first = |run: &Run| {
        // A later attempt that went well never logs the tag, so only its curves replace the text.
        let holds = |text: &Located| {
            let supersedes = |tag: &Tag| Series::of(run, tag, restarts).supersedes(text);
            !run.tags(&Kind::Scalars).iter().any(supersedes)
        };
        let of = |tag: &String| MediaSeries::of(run, &Kind::Text, tag, restarts).kept().find(holds);
        spellings.iter().find_map(of)
    };
    let logged: Vec<_> = runs.iter().copied().map(first).collect();
    let texts: Vec<_> = logged.iter().flatten().cloned().collect();
    let first_cell = |text: TextTable| text.rows.into_iter().flatten().next();
    let mut names = reader.texts(&texts, first_cell).into_iter();
    logged
        .into_iter()
        .map(|located| located.and_then(|at| Some((names.next()?.ok()??, at))))
        .collect()
}

/// Tags that measure the same quantity at different nodes, sampled at a few steps.
#[derive(Debug, Serialize, TS)]
pub struct Family<'a> {
    /// The steps in ascending order, as decimal strings so that JavaScript does not round them.
    pub steps: Vec<String>,
    /// Each tag's latest value at each step. A histogram's value is its root mean square.
    pub values: Vec<(&'a Tag, Vec<Option<Number>>)>,
}

impl<'a> Family<'a> {
    /// This reads files.
    pub fn new(run: &'a Run, graph: &Graph, kind: &Kind, name: &str, restarts: Restarts) -> Self {
        let mut members = attached_tags(run, graph);
        members.retain(|member| {
            member.kind == kind.plugin() && member.at.family.as_deref() == Some(name)
        });
        let tags: Vec<&Tag> = members.iter().map(|member| member.tag).collect();
        let (steps, values) = match kind {
            _ if tags.is_empty() => Default::default(),
            Kind::Scalars => sample_scalars(run, &tags, restarts),
            _ => sample_histograms(run, &tags, restarts),
        };
        Self {
            steps: steps.iter().map(|step| step.0.to_string()).collect(),
            values: tags.into_iter().zip(values).collect(),
        }
    }
}

/// The stops of the slider, and each tag's values at those steps.
type Sampled = (Vec<Step>, Vec<Vec<Option<Number>>>);

/// Joins two ascending lists of distinct steps. The tags of a family mostly have the same steps.
fn union(mut steps: Vec<Step>, more: Vec<Step>) -> Vec<Step> {
    if steps != more {
        steps.extend(more);
        steps.sort();
        steps.dedup();
    }
    steps
}

/// The stops are evenly spaced among the steps of all the tags. The step at which a tag is first not
/// finite is a stop too.
fn sample_scalars(run: &Run, tags: &[&Tag], restarts: Restarts) -> Sampled {
    let points = |tag: &Tag| Series::of(run, tag, restarts);
    let steps_of = |tag: &&Tag| SortedSeries::new(&points(tag)).steps().collect();
    let logged = tags.par_iter().map(steps_of).reduce(Vec::new, union);
    let first_broken = tags.par_iter().filter_map(|tag| {
        let series = points(tag);
        let broken = series.range(Step::MIN..=Step::MAX).filter(|point| !point.value.is_finite());
        broken.map(|point| point.step).min()
    });
    let broken: BTreeSet<Step> = first_broken.collect();
    let even = sample_evenly(logged.iter().copied(), logged.len(), SCALAR_STEPS).collect();
    let steps = union(even, broken.into_iter().take(SCALAR_STEPS).collect());
    let values = tags.par_iter().map(|tag| {
        let series = points(tag);
        let points = series.range(Step::MIN..=Step::MAX);
        latest(&steps, points.map(|point| (point.step, Number(point.value))))
    });
    let values = values.collect();
    (steps, values)
}

fn sample_histograms(run: &Run, tags: &[&Tag], restarts: Restarts) -> Sampled {
    let values = |tag: &Tag| {
        let all = MediaSeries::of(run, &Kind::Histograms, tag, restarts).kept();
        all.map(|located| (located.item.step, located))
    };
    let logged: BTreeSet<Step> =
        tags.iter().flat_map(|tag| values(tag).map(|(step, _)| step)).collect();
    let steps: Vec<Step> =
        sample_evenly(logged.iter().copied(), logged.len(), HISTOGRAM_STEPS).collect();
    let picked: Vec<_> = tags.iter().map(|tag| latest(&steps, values(tag))).collect();

    let to_read: Vec<Located> = picked.iter().flatten().flatten().cloned().collect();
    let magnitude = |buckets| Histogram(buckets).root_mean_square().map(Number);
    let mut read = run.values().histograms(&to_read, magnitude).into_iter();
    let mut value = |located: &Option<Located>| located.as_ref().and_then(|_| read.next()?.ok()?);
    (steps, picked.iter().map(|row| row.iter().map(&mut value).collect()).collect())
}

/// For each of `steps`, the last value written after the previous entry of `steps` and up to this
/// one. If there is no such value, the previous result is repeated.
fn latest<T: Clone>(steps: &[Step], values: impl Iterator<Item = (Step, T)>) -> Vec<Option<T>> {
    let mut slots = vec![None; steps.len()];
    for (step, value) in values {
        if let Some(slot) = slots.get_mut(steps.partition_point(|&at| at < step)) {
            *slot = Some(value);
        }
    }
    for index in 1..slots.len() {
        slots[index] = slots[index].take().or_else(|| slots[index - 1].clone());
    }
    slots
}
