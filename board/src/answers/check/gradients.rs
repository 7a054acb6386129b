//! Gradient norms that explode, fade from layer to layer, or die away before anything is learned.

use std::collections::BTreeMap;

use super::curve::Curve;
use super::{Finding, Severity, Site};
use crate::answers::names::Words;
use crate::answers::statistics::{median, tail};
use crate::query::series::Restarts;
use crate::store::{Kind, Run};
use crate::words::{count, integer, natural_order, number};

const EXPLOSION: f64 = 1e3;
const COLLAPSE: f64 = 1e-6;
/// From the last layer to the first, over at least this many.
const FADE: f64 = 2e-3;
const LEAST_LAYERS: usize = 4;
const VANISHING: (Severity, &str) = (Severity::Warning, "vanishing_gradients");

/// What the rules need of one norm's curve.
struct Norm<'a> {
    is_bias: bool,
    start: f64,
    /// The medians of its second half, and of its last few values.
    late: f64,
    end: f64,
    /// Where it first went past the limit of an explosion or of a collapse, or else its last point.
    site: Site<'a>,
}

pub fn check(run: &Run, has_learned: bool, restarts: Restarts) -> impl Iterator<Item = Finding> {
    let tags = run.tags(&Kind::Scalars).iter().map(|tag| (tag, Words::new(tag)));
    let norms = tags.filter(|(_, words)| words.is_gradient_norm()).filter_map(|(tag, words)| {
        let curve =
            Curve::all(run, tag, restarts).next().filter(|curve| curve.values.len() >= 3)?;
        let values = &curve.values;
        let start = median(&values[..(values.len() / 20).max(1)]).min(values[0]);
        let usual = COLLAPSE * start..EXPLOSION * start;
        let index =
            values.iter().rposition(|value| usual.contains(value)).map_or(0, |index| index + 1);
        Some(Norm {
            is_bias: words.is_bias(),
            start,
            late: median(tail(values, values.len() / 2)),
            end: median(tail(values, 3)),
            site: curve.site(index.min(values.len() - 1)),
        })
    });
    let norms: Vec<_> = norms.collect();
    let vanished = || faded(&norms).or_else(|| collapsed(&norms).filter(|_| !has_learned));
    exploded(&norms).or_else(vanished).into_iter()
}

/// A norm that starts near 0, behind a layer of zeros, grows many times over and is still small.
fn exploded(norms: &[Norm<'_>]) -> Option<Finding> {
    let all = norms.iter().filter(|norm| norm.end > EXPLOSION * norm.start.max(1.0));
    let first = all.clone().min_by_key(|norm| norm.site.point.step)?;
    Some(over_time(first, "exploded", all.count(), (Severity::Warning, "exploding_gradients")))
}

fn collapsed(norms: &[Norm<'_>]) -> Option<Finding> {
    let all = norms.iter().filter(|norm| norm.end < COLLAPSE * norm.start);
    let first = all.clone().min_by_key(|norm| norm.site.point.step)?;
    (2 * all.clone().count() > norms.len())
        .then(|| over_time(first, "died away", all.count(), VANISHING))
}

fn over_time(norm: &Norm<'_>, verb: &str, tags: usize, kind: (Severity, &'static str)) -> Finding {
    let others = if tags > 1 {
        format!(", as did {}", count(tags - 1, "other norm"))
    } else {
        String::new()
    };
    let message = format!(
        "{} {verb} from step {}, going from {} to {}{others}.",
        norm.site.tag,
        integer(norm.site.point.step.0),
        number(norm.start),
        number(norm.end)
    );
    norm.site.finding(kind, message, [("start", norm.start), ("end", norm.end)])
}

/// Layers that are alike have tags that differ only in their numbers, which give their order. One
/// small norm alone says nothing, as a bias before a normalisation has no gradient at all.
fn faded(norms: &[Norm<'_>]) -> Option<Finding> {
    let mut stacks = BTreeMap::<String, Vec<&Norm<'_>>>::new();
    for norm in norms.iter().filter(|norm| !norm.is_bias) {
        stacks
            .entry(norm.site.tag.replace(|c: char| c.is_ascii_digit() || c == '_', ""))
            .or_default()
            .push(norm);
    }
    stacks.into_values().filter(|layers| layers.len() >= LEAST_LAYERS).find_map(|mut layers| {
        layers.sort_by(|a, b| natural_order(a.site.tag, b.site.tag));
        let (faintest, last) =
            (layers.iter().min_by(|a, b| a.late.total_cmp(&b.late))?, layers.last()?);
        let rising = layers.windows(2).filter(|pair| pair[0].late < pair[1].late).count();
        let is_steady =
            3 * rising >= 2 * (layers.len() - 1) && layers[0].late < last.late * FADE.sqrt();
        (is_steady && faintest.late < FADE * last.late).then(|| {
            let message = format!(
                "Gradients fade over {}, from {} in {} to {} in {}.",
                count(layers.len(), "layer"),
                number(last.late),
                last.site.tag,
                number(faintest.late),
                faintest.site.tag
            );
            faintest.site.finding(
                VANISHING,
                message,
                [("faintest", faintest.late), ("last_layer", last.late)],
            )
        })
    })
}
