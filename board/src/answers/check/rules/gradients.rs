//! Detects exploding gradients, and gradients that vanish across layers or over time.

use std::collections::HashMap;

use scopeboard_reader::{Point, Run};

use super::finding::{Finding, Location, Severity, quote};
use super::job::{Job, Source};
use super::summary::{EXPLODING_RATIO, Logged, Recent, VANISHING_RATIO};
use crate::words::{count, integer, natural_order, number};

/// Gradients vanish across layers if a layer's norm is below this fraction of the last layer's
/// norm, in a stack of at least `MIN_LAYERS`.
const VANISHING_LAYER_RATIO: f64 = 2e-3;
const MIN_LAYERS: usize = 4;
const VANISHING: (Severity, &str) = (Severity::Warning, "vanishing_gradients");
const EXPLODING_CAUSE: &str = "This usually comes from a learning rate that is too high, or from \
    having no clipping or normalisation.";
const VANISHING_CAUSE: &str = "This usually comes from saturating activations such as sigmoid, \
    or a deep stack with no residual connections.";

#[derive(Clone, Copy)]
struct Norm<'a> {
    run: &'a Run,
    logged: &'a Logged,
    recent: &'a Recent,
    start: Point,
    last: Point,
}

impl<'a> Norm<'a> {
    fn all(source: &Source<'a>) -> impl Iterator<Item = Self> + Clone + use<'a> {
        let run = source.run;
        source.tags.iter().filter(|logged| logged.is_gradient_norm).filter_map(move |logged| {
            let recent = Some(&logged.tracks.first()?.recent).filter(|recent| recent.count >= 3)?;
            Some(Self { run, logged, recent, start: recent.start?, last: recent.last? })
        })
    }

    /// The point from which the norm stays exploded or vanished, or else its last point.
    fn location(self) -> Location<'a> {
        let point = self.recent.abnormal.map_or(self.last, |streak| streak.first);
        Location { run: self.run, tag: &self.logged.tag, point }
    }
}

/// The norm must also be large in absolute terms. Behind a zero-initialised layer, a norm starts
/// near 0 and grows by a large factor while it is still small.
pub fn exploded(job: &Job<'_>) -> Option<Finding> {
    let all = job.sources.iter().flat_map(Norm::all);
    let all = all.filter(|norm| norm.recent.level(3) > EXPLODING_RATIO * norm.start.value.max(1.0));
    let kind = (Severity::Warning, "exploding_gradients");
    Some(describe_change(all, "exploded", kind)?.with(EXPLODING_CAUSE))
}

pub fn vanished(job: &Job<'_>, has_learned: bool) -> Option<Finding> {
    let found = job.sources.iter().map(Norm::all).find_map(|norms| {
        let over_time = || {
            let faint =
                norms.clone().filter(|it| it.recent.level(3) < VANISHING_RATIO * it.start.value);
            let is_most = !has_learned && 2 * faint.clone().count() > norms.clone().count();
            is_most.then(|| describe_change(faint, "vanished", VANISHING))?
        };
        vanished_across_layers(norms.clone()).or_else(over_time)
    });
    Some(found?.with(VANISHING_CAUSE))
}

fn describe_change<'a>(
    norms: impl Iterator<Item = Norm<'a>> + Clone,
    verb: &str,
    kind: (Severity, &'static str),
) -> Option<Finding> {
    let norm = norms.clone().min_by_key(|norm| norm.location().point.step)?;
    let others = match norms.count() - 1 {
        0 => String::new(),
        others => format!(", as did {}", count(others, "other norm")),
    };
    let (location, start, end) = (norm.location(), norm.start, norm.recent.level(3));
    let summary = format!(
        "{} {verb} from step {}, going from {} to {}{others}.",
        location.metric(),
        integer(location.point.step.0),
        quote(start),
        number(end)
    );
    Some(location.finding(kind, summary, [("start", start.value), ("end", end)]))
}

/// Layers of the same type have tags that differ only in their numbers, which give the order of the
/// layers. A single small norm is not evidence, since a bias before a normalisation layer has no
/// gradient at all.
fn vanished_across_layers<'a>(norms: impl Iterator<Item = Norm<'a>>) -> Option<Finding> {
    let mut stacks = HashMap::<u64, Vec<(Norm<'_>, f64)>, foldhash::fast::RandomState>::default();
    for norm in norms {
        let Some(stack) = norm.logged.stack else { continue };
        stacks.entry(stack).or_default().push((norm, norm.recent.level(5)));
    }
    let found = stacks.into_values().filter(|layers| layers.len() >= MIN_LAYERS).filter_map(
        |mut layers| {
            let &(smallest, faintest) = layers.iter().min_by(|a, b| a.1.total_cmp(&b.1))?;
            layers.iter().find(|layer| faintest < VANISHING_LAYER_RATIO * layer.1)?;
            layers.sort_by(|a, b| natural_order(&a.0.logged.tag, &b.0.logged.tag));
            let &(last, strongest) = layers.last()?;
            let rising = layers.windows(2).filter(|pair| pair[0].1 < pair[1].1).count();
            let is_steady = 3 * rising >= 2 * (layers.len() - 1)
                && layers[0].1 < strongest * VANISHING_LAYER_RATIO.sqrt();
            (is_steady && faintest < VANISHING_LAYER_RATIO * strongest).then(|| {
                let summary = format!(
                    "Gradients vanish across {}, from {} in {} to {} in {}.",
                    count(layers.len(), "layer"),
                    number(strongest),
                    last.location().metric(),
                    number(faintest),
                    smallest.location().metric()
                );
                let evidence = [("faintest", faintest), ("last_layer", strongest)];
                smallest.location().finding(VANISHING, summary, evidence)
            })
        },
    );
    found.min_by(|a, b| a.tag.cmp(&b.tag))
}
