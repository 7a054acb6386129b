use std::convert::Infallible;
use std::sync::mpsc;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use scopeboard_reader::{Labels, Vectors};

use super::align::{Anchors, standardise};
use super::jobs::{Job, Jobs};
use super::matrix::noise;
use super::pca::Pca;
use super::{Distance, Point, TsneSettings, neighbors, tsne};

fn random(count: usize, dimensions: usize, seed: usize) -> Vectors {
    Vectors {
        dimensions,
        numbers: (0..count * dimensions).map(|at| noise(seed * 100_000 + at) as f32).collect(),
    }
}

fn apart(a: Point, b: Point) -> f32 {
    (a[0] - b[0]).hypot(a[1] - b[1])
}

const SETTINGS: TsneSettings = TsneSettings { distance: Distance::Euclidean, perplexity: 5 };

#[test]
fn degenerate_vectors_give_a_finite_layout() {
    let constant = |count: usize, dimensions, value| Vectors {
        dimensions,
        numbers: vec![value; count * dimensions],
    };
    let huge = Vectors { dimensions: 2, numbers: vec![3e38, -3e38, 1.0, 3e38, -3e38, 0.0] };
    for vectors in
        [constant(1, 1, 0.0), constant(9, 3, 0.0), constant(9, 20, 7.0), random(8, 1, 0), huge]
    {
        let pca = Pca::new(&vectors);
        let mut layout = tsne::run(&vectors, &pca.points, SETTINGS, &Job::new()).unwrap();
        standardise(&mut layout);
        assert!(layout.as_flattened().iter().all(|number| number.is_finite()), "{vectors:?}");
        assert!(pca.explained > 0.999, "{vectors:?}");
    }
}

#[test]
fn few_points_never_shrink_to_nothing() {
    for (count, dimensions) in [(7, 1), (10, 2), (12, 40), (16, 1), (25, 40)] {
        let vectors = random(count, dimensions, count);
        let layout =
            tsne::run(&vectors, &Pca::new(&vectors).points, SETTINGS, &Job::new()).unwrap();
        assert!(layout.iter().any(|&point| apart(point, layout[0]) > 0.1), "{layout:?}");
    }
}

#[test]
fn a_cluster_far_from_all_others_keeps_its_points_apart() {
    let (mut vectors, centres) = (random(120, 16, 1), random(3, 16, 2));
    for (at, number) in vectors.numbers.iter_mut().enumerate() {
        *number += 10.0 * centres.numbers[at % centres.numbers.len()];
    }
    let settings = TsneSettings { perplexity: 10, ..SETTINGS };
    let mut layout =
        tsne::run(&vectors, &Pca::new(&vectors).points, settings, &Job::new()).unwrap();
    standardise(&mut layout);
    for cluster in 0..3 {
        let members = layout.iter().skip(cluster).step_by(3);
        let width = members.map(|&point| apart(point, layout[cluster])).fold(0.0, f32::max);
        assert!((0.05..1.0).contains(&width), "{width}");
    }
}

#[test]
fn tsne_repeats_itself() {
    let vectors = random(30, 4, 1);
    let run = || tsne::run(&vectors, &Pca::new(&vectors).points, SETTINGS, &Job::new());
    assert_eq!(run().unwrap(), run().unwrap());
}

#[test]
fn a_cancelled_job_stops_and_starts_again_when_it_is_asked_for() {
    let (jobs, (sender, has_stopped)) = (Jobs::default(), mpsc::channel());
    let endless = move |job: &Job| {
        job.report("Working", 0.5, &[[1.0, 2.0]]);
        while job.is_wanted() {
            std::thread::yield_now();
        }
        sender.send(()).ok().and(None)
    };
    let Ok(progress) = jobs.follow(&1, || Ok::<_, Infallible>(endless));
    assert!(progress.stage.is_some());
    jobs.cancel(&1);
    has_stopped.recv().unwrap();
    let quick = || Ok::<_, Infallible>(|_: &Job| Some(vec![[3.0, 4.0]]));
    let mut answers = std::iter::repeat_with(|| jobs.follow(&1, quick).unwrap());
    assert_eq!(*answers.find(|it| it.stage.is_none()).unwrap().points, [[3.0, 4.0]]);
}

#[test]
fn steps_with_other_points_are_aligned_by_their_labels() {
    let labels = |cells: &str| Labels {
        columns: vec![("label".into(), cells.chars().map(String::from).collect())],
        thumbnail: None,
    };
    let anchors = Anchors::between((3, &labels("cab")), (4, &labels("abcd"))).unwrap();
    let mut points = [[2.0, 2.0], [0.0, -2.0], [-2.0, 0.0]];
    anchors.align(&mut points, &[[2.0, 0.0], [0.0, 2.0], [-2.0, -2.0], [0.0, 0.0]]);
    assert!(
        apart(points[1], [2.0, 0.0]) < 1e-5 && apart(points[2], [0.0, 2.0]) < 1e-5,
        "{points:?}"
    );
    assert!(Anchors::between((2, &labels("ab")), (2, &labels("cd"))).is_none());
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(7), ..<_>::default() })]

    /// Points in a plane keep their distances, wherever the plane lies.
    #[test]
    fn pca_finds_a_plane(count in 3_usize..40, dimensions in 2_usize..30, offset in -100_f32..100.0, seed in 0_usize..99) {
        let (plane, axes) = (random(count, 2, seed), random(2, dimensions, seed + 100));
        let number = |at: usize| offset + (0..2).map(|axis| plane.row(at / dimensions)[axis] * axes.row(axis)[at % dimensions]).sum::<f32>();
        let vectors = Vectors { dimensions, numbers: (0..count * dimensions).map(number).collect() };
        let pca = Pca::new(&vectors);
        let found = neighbors::nearest(&vectors, 0, Distance::Euclidean, count);
        let ratios = Vec::from_iter(found.iter().map(|&(other, distance)| f64::from(apart(pca.points[0], pca.points[other])) / distance));
        prop_assert!(ratios.iter().all(|ratio| (ratio / ratios[0] - 1.0).abs() < 1e-2), "{ratios:?}");
        prop_assert!(pca.explained > 0.9999);
    }

    #[test]
    fn all_neighbours_are_those_of_each_point(count in 8_usize..60, seed in 0_usize..99, is_cosine: bool) {
        let (vectors, distance) = (random(count, 5, seed), if is_cosine { Distance::Cosine } else { Distance::Euclidean });
        let all = neighbors::of_all(&vectors, distance, 3, |_| true).unwrap();
        for (point, found) in all.iter().enumerate() {
            let exact = neighbors::nearest(&vectors, point, distance, 3);
            prop_assert!(found.iter().map(|it| it.1 as usize).eq(exact.iter().map(|it| it.0)));
        }
    }

    #[test]
    fn alignment_undoes_any_turn_and_mirror(angle in -4_f32..4.0, is_mirrored: bool, seed in 0_usize..99) {
        let reference = random(9, 2, seed).numbers.as_chunks::<2>().0.to_vec();
        let ((sin, cos), flip) = (angle.sin_cos(), if is_mirrored { -1.0 } else { 1.0 });
        let mut points = Vec::from_iter(reference.iter().map(|[x, y]| [flip * (cos * x - sin * y), sin * x + cos * y]));
        Anchors::SamePoints.align(&mut points, &reference);
        prop_assert!(points.iter().zip(&reference).all(|(&a, &b)| apart(a, b) < 1e-5));
    }
}
