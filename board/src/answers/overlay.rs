//! A run's curves and histograms, placed on its graph.

use std::collections::BTreeSet;

use rayon::prelude::*;
use scopeboard_graph::{Attachment, Graph};
use scopeboard_writer::proto::Payload;
use serde::Serialize;
use ts_rs::TS;

use crate::query::media::histogram::Histogram;
use crate::query::media::{kept, spread};
use crate::query::series::{Restarts, Series};
use crate::store::{Kind, Located, Number, Run, Step, Tag};

/// The text tag under which the engine logs the name of the first op that was not finite.
pub const FIRST_NON_FINITE: &str = "first_non_finite";
/// On a family's slider. Each histogram has to be read from its file.
const SCALAR_STEPS: usize = 200;
const HISTOGRAM_STEPS: usize = 25;

#[derive(Debug, Serialize, TS)]
pub struct Placed<'a> {
    pub tag: &'a Tag,
    #[ts(type = r#""scalars" | "histograms""#)]
    pub kind: &'static str,
    #[serde(flatten)]
    pub at: Attachment,
}

/// The tags that are about some node of `graph`.
pub fn placed<'a>(run: &'a Run, graph: &Graph) -> Vec<Placed<'a>> {
    let matcher = &graph.matcher();
    let of_kind = |kind: &'static Kind| {
        let place =
            move |tag: &'a Tag| Some(Placed { tag, kind: kind.plugin(), at: matcher.attach(tag)? });
        run.tags(kind).iter().filter_map(place)
    };
    [&Kind::Scalars, &Kind::Histograms].into_iter().flat_map(of_kind).collect()
}

/// The op that the engine named, and where it said so. This blocks.
pub fn first_non_finite(run: &Run, restarts: Restarts) -> Option<(String, Located)> {
    let located = kept(run, &Kind::Text, FIRST_NON_FINITE, restarts).into_iter().next()?;
    let Payload::Tensor(tensor) = run.read_value(&located).ok()?.payload? else { return None };
    Some((String::from_utf8_lossy(tensor.string_val.first()?).into(), located))
}

/// Tags that measure the same thing in different places, at a few steps.
#[derive(Debug, Serialize, TS)]
pub struct Family<'a> {
    /// Exact digits, rising.
    pub steps: Vec<String>,
    /// Each tag's latest value at each step. A histogram's is its root mean square.
    pub values: Vec<(&'a Tag, Vec<Option<Number>>)>,
}

impl<'a> Family<'a> {
    /// This blocks.
    pub fn new(run: &'a Run, graph: &Graph, kind: &Kind, name: &str, restarts: Restarts) -> Self {
        let mut members = placed(run, graph);
        members.retain(|one| one.kind == kind.plugin() && one.at.family.as_deref() == Some(name));
        let histograms = |tag: &str| kept(run, kind, tag, restarts).into_iter();
        let (steps, most): (BTreeSet<Step>, _) = match members.first() {
            None => Default::default(),
            Some(first) if *kind == Kind::Scalars => (
                Series::of(run, first.tag, restarts).kept().map(|point| point.step).collect(),
                SCALAR_STEPS,
            ),
            Some(first) => {
                (histograms(first.tag).map(|one| one.item.step).collect(), HISTOGRAM_STEPS)
            }
        };
        let steps: Vec<Step> = spread(steps.iter().copied(), steps.len(), most).collect();
        let values = members.par_iter().map(|Placed { tag, .. }| {
            let values: Vec<_> = if *kind == Kind::Scalars {
                latest(&steps, Series::of(run, tag, restarts).kept().map(|p| (p.step, p.value)))
            } else {
                let picked = latest(&steps, histograms(tag).map(|one| (one.item.step, one)));
                picked
                    .into_iter()
                    .map(|one| Histogram::read(run, &one?).ok()?.root_mean_square())
                    .collect()
            };
            (*tag, values.into_iter().map(|value| value.map(Number)).collect())
        });
        Self {
            values: values.collect(),
            steps: steps.iter().map(|step| step.0.to_string()).collect(),
        }
    }
}

/// For each of `steps`, the value that was written last among those since the step before, or
/// failing that the one before.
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
