//! Sweeps whose answer is known. Each is drawn many times, since the method promises rates.

use super::fit::chance;
use super::*;

const DRAWS: usize = 20;

/// SplitMix64.
struct Random(u64);

impl Random {
    fn uniform(&mut self) -> f64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        (mixed ^ mixed >> 31) as f64 / u64::MAX as f64
    }

    fn normal(&mut self) -> f64 {
        (0..12).map(|_| self.uniform()).sum::<f64>() - 6.0
    }
}

#[derive(Clone, Copy)]
struct Config {
    /// From 1e-6 to 1e-1, and even on a log scale.
    lr: f64,
    optimizer: usize,
    dropout: f64,
    depth: usize,
}

/// A random search. `width` always follows `optimizer`, and no result depends on `unused`.
fn sweep(draw: usize, configs: usize, seeds: usize, result: fn(Config, f64) -> f64) -> Importance {
    let mut random = Random(draw as u64);
    let names = ["lr", "optimizer", "dropout", "depth", "width", "unused", "args.seed", "title"];
    let (mut settings, mut results) = (names.map(|name| (name, Vec::new())), Vec::new());
    for index in 0..configs {
        let [lr, optimizer, dropout, depth, unused] = [(); 5].map(|()| random.uniform());
        let (optimizer, depth) = ((optimizer * 3.0) as usize, 1 + (depth * 4.0) as usize);
        let config = Config { lr: 10f64.powf(5.0 * lr - 6.0), optimizer, dropout, depth };
        for seed in 0..seeds {
            let cells = [
                Cell::Float(config.lr),
                Cell::Text(["adam", "lion", "sgd"][optimizer].into()),
                Cell::Float(dropout),
                Cell::Integer(depth as i128),
                Cell::Integer([64, 256, 128][optimizer]),
                Cell::Float(unused),
                Cell::Integer((index * seeds + seed) as i128),
                Cell::Text(format!("try {index}-{seed}")),
            ];
            settings.iter_mut().zip(cells).for_each(|(column, cell)| column.1.push(cell));
            results.push(Cell::Float(result(config, random.normal())));
        }
    }
    Importance::new(&results, settings.into())
}

fn clear(importance: &Importance) -> Vec<&str> {
    importance.effects.iter().filter(|own| own.is_clear).map(|own| &*own.setting).collect()
}

#[track_caller]
fn nearly_always(holds: impl Fn(usize) -> bool) {
    let times = (0..DRAWS).filter(|&draw| holds(draw)).count();
    assert!(times * 100 >= DRAWS * 85, "it holds in {times} of {DRAWS} draws");
}

#[test]
fn the_tail_of_the_f_distribution_is_scipys() {
    for (f, added, free, expected) in [
        (2.0, 1, 1, 3.918266e-01),
        (3.0, 2, 5, 1.392975e-01),
        (13.5, 1, 4, 2.131164e-02),
        (4.0, 4, 30, 1.021079e-02),
        (1.0, 7, 11, 4.795090e-01),
        (5.0, 3, 5000, 1.834647e-03),
    ] {
        let found = chance(f * added as f64, added, free as f64, free);
        assert!((found / expected - 1.0_f64).abs() < 1e-5, "{found} for {expected}");
    }
}

#[test]
fn an_optimum_on_a_log_scale_ranks_above_a_weaker_trend() {
    let loss = |c: Config, noise: f64| {
        ((c.lr.log10() + 3.5).powi(2) + 3.0 * c.dropout + 0.3 * noise).exp()
    };
    nearly_always(|draw| clear(&sweep(draw, 50, 1, loss)) == ["lr", "dropout"]);
}

#[test]
fn settings_that_change_together_are_not_told_apart() {
    nearly_always(|draw| {
        let found = sweep(draw, 40, 1, |c, noise| [0.0, 2.0, 0.5][c.optimizer] + 0.4 * noise);
        let [a, b] = [&found.effects[0], &found.effects[1]];
        BTreeSet::from_iter(clear(&found)) == ["optimizer", "width"].into()
            && a.confounded == [&*b.setting]
            && b.confounded == [&*a.setting]
    });
}

#[test]
fn settings_that_matter_only_together_are_found() {
    let result = |c: Config, noise: f64| (c.dropout - 0.5) * (c.depth as f64 - 2.5) + 0.1 * noise;
    nearly_always(|draw| {
        let found = sweep(draw, 60, 1, result);
        BTreeSet::from_iter(clear(&found)) == ["depth", "dropout"].into()
            && found.effects[0].interacts == [&*found.effects[1].setting]
    });
}

#[test]
fn the_best_rate_may_depend_on_the_optimizer_or_on_its_twin() {
    let loss =
        |c: Config, noise: f64| (c.lr.log10() + [4.5, 3.5, 2.5][c.optimizer]).abs() + 0.2 * noise;
    nearly_always(|draw| {
        BTreeSet::from_iter(clear(&sweep(draw, 60, 1, loss))) == ["lr", "optimizer", "width"].into()
    });
}

#[test]
fn a_setting_that_only_follows_the_cause_has_no_effect() {
    nearly_always(|draw| {
        let mut random = Random(draw as u64);
        let mut near =
            |own: &[f64]| Vec::from_iter(own.iter().map(|at| at + 0.5 * random.normal()));
        let cause = near(&Vec::from_iter((0..80).map(|at| f64::from(at) / 20.0)));
        let [follower, result] = [near(&cause), near(&cause)];
        let cells = |numbers: Vec<f64>| Vec::from_iter(numbers.into_iter().map(Cell::Float));
        let settings = vec![("follower", cells(follower)), ("cause", cells(cause))];
        clear(&Importance::new(&cells(result), settings)) == ["cause"]
    });
}

#[test]
fn seeds_are_noise_and_no_evidence() {
    nearly_always(|draw| {
        let found = sweep(draw, 16, 5, |c, noise| c.dropout + 0.15 * noise);
        let is_ranked = |name| found.effects.iter().any(|own| own.setting == name);
        clear(&found) == ["dropout"]
            && !is_ranked("args.seed")
            && found.seed_share.is_some_and(|share| (0.05..0.5).contains(&share))
            && found.notes[0].ends_with(": title.")
    });
    // Each configuration has luck of its own, which its seeds all repeat.
    let lucky = |c: Config, noise: f64| (1e6 * c.dropout).sin() + 0.05 * noise;
    nearly_always(|draw| clear(&sweep(draw, 20, 5, lucky)).is_empty());
}

#[test]
fn pure_noise_shows_no_effect() {
    for (configs, seeds) in [(8, 1), (14, 1), (25, 1), (80, 1), (6, 3)] {
        nearly_always(|draw| clear(&sweep(draw, configs, seeds, |_, noise| noise)).is_empty());
    }
    let large = (0..3).map(|draw| sweep(draw, 80, 1, |_, noise| noise).summary);
    assert!(String::from_iter(large).contains("no setting has an effect"));
}

#[test]
fn a_small_grid_shows_both_its_settings() {
    let column = |cell: fn(i128) -> i128| Vec::from_iter((0..9).map(cell).map(Cell::Integer));
    let settings = vec![("a", column(|at| at / 3)), ("b", column(|at| at % 3))];
    let found = Importance::new(&column(|at| 10 * (at / 3) + 9 * (at % 3)), settings);
    assert_eq!(clear(&found), ["a", "b"]);
}

#[test]
fn two_strong_settings_do_not_hide_each_other_in_a_small_search() {
    let loss = |c: Config, noise: f64| c.dropout + [0.0, 0.7, 0.35][c.optimizer] + 0.05 * noise;
    nearly_always(|draw| {
        BTreeSet::from_iter(clear(&sweep(draw, 17, 3, loss)))
            == ["dropout", "optimizer", "width"].into()
    });
}

#[test]
fn few_trials_are_said_to_be_too_few() {
    let seven = sweep(0, 7, 1, |c, _| c.dropout);
    assert!(seven.effects.is_empty() && seven.summary.starts_with("Too few runs to tell"));
    nearly_always(|draw| sweep(draw, 12, 1, |_, noise| noise).summary.starts_with("Too few runs"));
    assert_eq!(sweep(0, 30, 1, |_, _| 1.0).summary, "Every run has the same result.");
}
