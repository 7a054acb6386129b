//! t-SNE from exact neighbours and a fixed start, so that the same vectors give the same layout.

use std::panic::resume_unwind;
use std::sync::atomic::{AtomicUsize, Ordering};

use bhtsne::{Neighbor, tSNE};
use rayon::ThreadPoolBuilder;
use scopeboard_reader::Vectors;

use super::jobs::Job;
use super::matrix::noise;
use super::{Point, TsneSettings, align, neighbors};

pub(super) const MAX_POINTS: usize = 200_000;
/// The iterations with early exaggeration, and all of them.
const EARLY_ITERATIONS: usize = 250;
const ITERATIONS: usize = 750;
/// A layout shrinks by at most its root in an iteration. At the usual 0.5, it can underflow.
const EARLY_MOMENTUM: f32 = 0.75;
/// From this many points on, interpolation on a grid is faster than the Barnes-Hut tree.
const MIN_INTERPOLATED: usize = 5000;
const THETA: f32 = 0.5;
/// The size of the start, as in scikit-learn. The noise parts points that begin in one place.
const START_SPREAD: f32 = 1e-4;
const START_NOISE: f32 = 1e-6;
/// How much of the start is added to the layout after early exaggeration, as a share of its size.
const LOOSENING: f32 = 0.01;

/// Returns `None`, or unwinds, once the job is no longer wanted.
pub(super) fn run(
    vectors: &Vectors,
    start: &[Point],
    settings: TsneSettings,
    job: &Job,
) -> Option<Vec<Point>> {
    let count = vectors.count();
    let perplexity = usize::from(settings.perplexity).clamp(2, 100).min((count - 1) / 3);
    let mut start = start.to_vec();
    if perplexity < 2 {
        return Some(start);
    }
    // Pools of their own leave the global one to the page's other queries.
    let done = AtomicUsize::new(0);
    let found = ThreadPoolBuilder::new().build().ok()?.install(|| {
        neighbors::of_all(vectors, settings.distance, 3 * perplexity, |more| {
            let done = done.fetch_add(more, Ordering::Relaxed) + more;
            job.report("Finding neighbours", done as f32 / count as f32, &[]);
            job.is_wanted()
        })
    })?;
    let found = Vec::from_iter(found.into_iter().map(|nearest| rescaled(&nearest)));
    align::standardise(&mut start);
    let shrink =
        |(at, number): (usize, &f32)| number * START_SPREAD + noise(at) as f32 * START_NOISE;
    let start = Vec::from_iter(start.as_flattened().iter().enumerate().map(shrink));

    // With more threads, the library adds floats in an order that changes from run to run.
    let layout = ThreadPoolBuilder::new().num_threads(1).build().ok()?.install(|| {
        let samples = vec![(); count];
        let mut tsne = tSNE::<f32, ()>::new(&samples);
        let mut iteration = 0;
        tsne.perplexity(perplexity as f32).epoch_callback(move |_, layout| {
            // The library offers no other way to stop. Unlike a panic, this prints nothing.
            if !job.is_wanted() {
                resume_unwind(Box::new(()));
            }
            iteration += 1;
            job.report(
                "Arranging points",
                iteration as f32 / ITERATIONS as f32,
                layout.as_chunks().0,
            );
        });
        let fit = |tsne: &mut tSNE<'_, f32, ()>| match count < MIN_INTERPOLATED {
            true => tsne.barnes_hut_with_neighbors(THETA, &found).embedding(),
            false => tsne.fit_sne_with_neighbors(&found).embedding(),
        };
        // Under exaggeration, a higher rate overshoots, and the layout forgets its start. After it,
        // the rate is scikit-learn's, times the factor of 4 that this library's gradient lacks.
        tsne.learning_rate(count as f32 / 48.0).momentum(EARLY_MOMENTUM).epochs(EARLY_ITERATIONS);
        let early = loosened(&fit(tsne.initial_embedding(start.clone())), &start);
        tsne.learning_rate((count as f32 / 12.0).max(50.0)).epochs(ITERATIONS - EARLY_ITERATIONS);
        fit(tsne.stop_lying_epoch(0).momentum(0.8).initial_embedding(early))
    });
    layout.iter().all(|number| number.is_finite()).then(|| layout.as_chunks().0.into())
}

/// Exaggeration shrinks a cluster that has no neighbours outside itself until its points are equal
/// floats, and nothing would part them again. It can do the same to the whole layout.
fn loosened(layout: &[f32], start: &[f32]) -> Vec<f32> {
    let mut points = layout.as_chunks().0.to_vec();
    let spread = (align::standardise(&mut points) as f32).max(START_SPREAD);
    let loosen =
        |(number, start): (&f32, &f32)| (number + start / START_SPREAD * LOOSENING) * spread;
    points.as_flattened().iter().zip(start).map(loosen).collect()
}

/// Affinities do not change if a point's squared distances are shifted and scaled. From 0 to 1,
/// their exponentials cannot all vanish.
fn rescaled(nearest: &[(f32, u32)]) -> Vec<Neighbor<f32>> {
    let (least, most) = (nearest[0].0, nearest[nearest.len() - 1].0);
    let distance = |square: f32| ((square - least) / (most - least).max(f32::MIN_POSITIVE)).sqrt();
    nearest
        .iter()
        .map(|&(square, index)| Neighbor { index: index as usize, distance: distance(square) })
        .collect()
}
