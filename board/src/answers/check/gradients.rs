//! Detects exploding gradients, and gradients that vanish across layers or over time.

use std::collections::BTreeMap;

use scopeboard_reader::{Kind, Restarts, Run};

use super::curve::Curve;
use super::{Finding, Location, Severity};
use crate::answers::statistics::{median, tail};
use crate::query::roles::Words;
use crate::words::{count, integer, natural_order, number};

const EXPLODING_RATIO: f64 = 1e3;
const VANISHING_RATIO: f64 = 1e-6;
/// Gradients vanish across layers if a layer's norm is below this fraction of the last layer's
/// norm, in a stack of at least `MIN_LAYERS`.
const VANISHING_LAYER_RATIO: f64 = 2e-3;
const MIN_LAYERS: usize = 4;
const VANISHING: (Severity, &str) = (Severity::Warning, "vanishing_gradients");

/// The statistics of one gradient norm's curve.
struct GradientNorm<'a> {
    is_bias: bool,
    start: f64,
    /// The medians of the curve's second half, and of its last three values.
    late: f64,
    end: f64,
    /// The point from which the norm stays exploded or vanished, or else its last point.
    location: Location<'a>,
}

pub fn check(run: &Run, has_learned: bool, restarts: Restarts) -> impl Iterator<Item = Finding> {
    let tags = run.tags(&Kind::Scalars).iter().map(|tag| (tag, Words::new(tag)));
    let norms = tags.filter(|(_, words)| words.is_gradient_norm()).filter_map(|(tag, words)| {
        let curve =
            Curve::all(run, tag, restarts).next().filter(|curve| curve.values.len() >= 3)?;
        let values = &curve.values;
        let start = median(&values[..(values.len() / 20).max(1)]).min(values[0]);
        let normal_range = VANISHING_RATIO * start..EXPLODING_RATIO * start;
        let index = values
            .iter()
            .rposition(|value| normal_range.contains(value))
            .map_or(0, |index| index + 1);
        Some(GradientNorm {
            is_bias: words.is_bias(),
            start,
            late: median(tail(values, values.len() / 2)),
            end: median(tail(values, 3)),
            location: curve.location(index.min(values.len() - 1)),
        })
    });
    let norms: Vec<_> = norms.collect();
    let vanished = || {
        vanished_across_layers(&norms)
            .or_else(|| vanished_over_time(&norms).filter(|_| !has_learned))
    };
    exploded(&norms).or_else(vanished).into_iter()
}

/// The norm must also be large in absolute terms. Behind a zero-initialised layer, a norm starts
/// near 0 and grows by a large factor while it is still small.
fn exploded(norms: &[GradientNorm<'_>]) -> Option<Finding> {
    let all = norms.iter().filter(|norm| norm.end > EXPLODING_RATIO * norm.start.max(1.0));
    let first = all.clone().min_by_key(|norm| norm.location.point.step)?;
    Some(describe_change(
        first,
        "exploded",
        all.count(),
        (Severity::Warning, "exploding_gradients"),
    ))
}

fn vanished_over_time(norms: &[GradientNorm<'_>]) -> Option<Finding> {
    let all = norms.iter().filter(|norm| norm.end < VANISHING_RATIO * norm.start);
    let first = all.clone().min_by_key(|norm| norm.location.point.step)?;
    (2 * all.clone().count() > norms.len())
        .then(|| describe_change(first, "vanished", all.count(), VANISHING))
}

fn describe_change(
    norm: &GradientNorm<'_>,
    verb: &str,
    tags: usize,
    kind: (Severity, &'static str),
) -> Finding {
    let others = if tags > 1 {
        format!(", as did {}", count(tags - 1, "other norm"))
    } else {
        String::new()
    };
    let message = format!(
        "{} {verb} from step {}, going from {} to {}{others}.",
        norm.location.metric(),
        integer(norm.location.point.step.0),
        number(norm.start),
        number(norm.end)
    );
    norm.location.finding(kind, message, [("start", norm.start), ("end", norm.end)])
}

/// Layers of the same type have tags that differ only in their numbers, which give the order of the
/// layers. A single small norm is not evidence, since a bias before a normalisation layer has no
/// gradient at all.
fn vanished_across_layers(norms: &[GradientNorm<'_>]) -> Option<Finding> {
    let mut stacks = BTreeMap::<String, Vec<&GradientNorm<'_>>>::new();
    for norm in norms.iter().filter(|norm| !norm.is_bias) {
        stacks
            .entry(norm.location.tag.replace(|c: char| c.is_ascii_digit() || c == '_', ""))
            .or_default()
            .push(norm);
    }
    stacks.into_values().filter(|layers| layers.len() >= MIN_LAYERS).find_map(|mut layers| {
        layers.sort_by(|a, b| natural_order(a.location.tag, b.location.tag));
        let (smallest, last) =
            (layers.iter().min_by(|a, b| a.late.total_cmp(&b.late))?, layers.last()?);
        let rising = layers.windows(2).filter(|pair| pair[0].late < pair[1].late).count();
        let is_steady = 3 * rising >= 2 * (layers.len() - 1)
            && layers[0].late < last.late * VANISHING_LAYER_RATIO.sqrt();
        (is_steady && smallest.late < VANISHING_LAYER_RATIO * last.late).then(|| {
            let message = format!(
                "Gradients vanish across {}, from {} in {} to {} in {}.",
                count(layers.len(), "layer"),
                number(last.late),
                last.location.metric(),
                number(smallest.late),
                smallest.location.metric()
            );
            smallest.location.finding(
                VANISHING,
                message,
                [("faintest", smallest.late), ("last_layer", last.late)],
            )
        })
    })
}
