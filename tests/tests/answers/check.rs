use std::path::Path;
use std::process::Stdio;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use scopeboard_tests::log::{FILE, Log};
use scopeboard_tests::{Server, eventually, fixture, fixture_names, stdout_of};

use crate::{command, items, json_of, logdir, text};

const NAN: f32 = f32::NAN;
const INF: f32 = f32::INFINITY;

/// Each finding as `severity kind run tag step`.
pub fn findings(logdir: &Path) -> Vec<String> {
    let found = json_of(command("check", logdir).arg("--json"));
    let brief = |one: &serde_json::Value| {
        assert!(text(&one["message"]).ends_with('.') && one["evidence"].is_object(), "{one}");
        format!(
            "{} {}",
            ["severity", "kind", "run", "tag"].map(|key| text(&one[key])).join(" "),
            one["step"]
        )
    };
    items(&found["findings"]).map(brief).collect()
}

pub fn of(log: Log) -> Vec<String> {
    findings(logdir([(".", log)]).path())
}

/// A loss that falls from 2.3 towards 0.3 over 400 steps, with a ripple. `alter` can change each
/// value.
pub fn loss(alter: impl Fn(usize, f32) -> f32) -> impl Iterator<Item = f32> {
    let ripple = |step: usize| 1.0 + 0.05 * (step as f32 * 2.4).sin();
    (0..400).map(move |step| alter(step, (0.3 + 2.0 * (step as f32 / -60.0).exp()) * ripple(step)))
}

pub fn healthy(tag: &str) -> Log {
    Log::new(0.0).values(tag, loss(|_, value| value))
}

#[test]
fn healthy_runs_give_no_error_or_warning() {
    let damaged = ["flipped-byte", "zero-filled"];
    for case in fixture_names().iter().filter(|case| *case != "nonfinite") {
        let mut found = findings(&fixture(case));
        let is_expected =
            |one: &String| one.starts_with("warning damaged") && damaged.contains(&&**case);
        assert_eq!(found.iter().any(is_expected), damaged.contains(&&**case), "{case}");
        found.retain(|one| !one.starts_with("note") && !is_expected(one));
        assert_eq!(found, [""; 0], "{case}");
    }
}

#[test]
fn a_nan_that_spreads_is_one_finding_about_the_first_tag() {
    let log = Log::new(0.0)
        .values("loss", [2.0, 1.0, 1.0, NAN, NAN])
        .values("grad_norm", [1.0, 1.0, INF, NAN, NAN])
        .values("weight_norm", [1.0, 1.0, 1.0, NAN, NAN]);
    assert_eq!(of(log.clone()), ["error non_finite . grad_norm 2"]);
    let found = json_of(command("check", logdir([("a", log)]).path()).arg("--json"));
    assert!(text(&found["findings"][0]["message"]).contains("loss became NaN at step 3."));
}

#[test]
fn a_non_finite_value_is_an_error_only_in_a_loss_or_if_it_persists() {
    for (tag, values, expected) in [
        ("loss", [1.0, NAN, 1.0, 1.0], "error non_finite . loss 1"),
        ("accuracy", [1.0, 1.0, NAN, NAN], "error non_finite . accuracy 2"),
        ("grad_norm", [INF, 1.0, INF, 1.0], "note non_finite . grad_norm 0"),
        ("grad_norm", [INF, 1.0, 1.0, INF], "note non_finite . grad_norm 0"),
        ("grad_norm", [1.0, 1.0, 1.0, INF], "warning non_finite . grad_norm 3"),
        ("max_norm", [INF, INF, INF, INF], "warning non_finite . max_norm 0"),
    ] {
        assert_eq!(of(Log::new(0.0).values(tag, values)), [expected]);
    }
}

#[test]
fn a_rerun_in_one_folder_replaces_the_origin_of_a_nan() {
    let attempt = |start: f64, origin: Option<(i64, &str)>| {
        let log = Log::new(start).curve(start, "accuracy", 0..20);
        let named = |(step, name)| log.clone().text(start + 20.0, step, "first_non_finite", name);
        origin.map_or(log.clone(), named)
    };
    for second in [None, Some((9, "new")), Some((1, "new"))] {
        let runs = logdir([("a", attempt(0.0, Some((3, "old"))))]);
        attempt(100.0, second).append_to(runs.path().join("a").join(format!("{FILE}.2")));
        let output = command("check", runs.path()).output().unwrap();
        let text = String::from_utf8(output.stdout).unwrap();
        assert_eq!(output.status.code(), Some(second.is_some().into()), "{text}");
        assert_eq!((text.contains("op old"), text.contains("op new")), (false, second.is_some()));
    }
}

#[test]
fn a_superseded_nan_is_only_a_note() {
    let broken = Log::new(0.0).values(
        "loss",
        loss(
            |step, value| {
                if step > 390 { NAN } else { value * 1.2f32.powi(step.max(350) as i32 - 350) }
            },
        ),
    );
    let resumed = (340..360)
        .fold(broken.version(1e3), |log, step| log.scalar(1e3 + step as f64, step, "loss", 0.3));
    assert_eq!(of(resumed), ["note restart . loss 340", "note non_finite . loss 391"]);
}

#[test]
fn a_stall_is_a_note() {
    let log = healthy("loss").scalar(9000.0, 400, "loss", 0.3);
    assert_eq!(of(log), ["note stall . loss 399"]);
}

#[test]
fn each_kind_of_divergence_is_reported_at_its_first_step() {
    type Alter = fn(usize, f32) -> f32;
    let ways: [(Alter, _); 5] = [
        (
            |step, value| if step < 200 { value } else { value * 1.1f32.powi(step as i32 - 200) },
            200..210,
        ),
        (|step, value| if step == 0 { value } else { 40.0 + value }, 1..2),
        (|step, value| if step < 250 { value } else { 2.0 + value }, 250..251),
        (|step, value| if step < 396 { value } else { 1e3 }, 396..397),
        (|step, value| value - 1.0 + 0.5 * step.saturating_sub(300) as f32, 300..305),
    ];
    for (alter, mut began) in ways {
        let found = of(Log::new(0.0).values("train/loss", loss(alter)));
        assert!(
            began.any(|step| found == [format!("error diverged . train/loss {step}")]),
            "{found:?}"
        );
    }
}

#[test]
fn a_loss_that_need_not_fall_diverges_only_with_extreme_growth() {
    let rising = |to: f32| (0..100).map(move |step| to.powf(step as f32 / 99.0));
    let agent = || Log::new(0.0).values("rollout/ep_rew_mean", rising(200.0));
    assert_eq!(of(agent().values("train/loss", rising(500.0))), [""; 0]);
    assert_eq!(of(healthy("loss").values("kl_loss", rising(500.0))), [""; 0]);
    assert_eq!(
        of(Log::new(0.0).values("Loss/D", rising(0.1)).values("Loss/G", rising(20.0))),
        [""; 0]
    );
    assert!(of(agent().values("train/loss", rising(1e12)))[0].starts_with("error diverged"));
}

#[test]
fn a_spike_is_a_warning_and_a_new_phase_is_not() {
    let spiked = loss(|step, value| if step == 150 || step == 300 { 5.0 } else { value });
    assert_eq!(
        of(Log::new(0.0).values("loss", spiked)),
        ["warning spike . loss 150", "warning spike . loss 300"]
    );
    let harder_data = loss(|step, value| if step < 200 { value } else { value + 0.5 });
    assert_eq!(of(Log::new(0.0).values("loss", harder_data)), [""; 0]);
}

#[test]
fn overfitting_is_found_in_one_run_and_across_sibling_runs() {
    let held_out = || (0..20).map(|epoch| 0.5 + 0.02 * (epoch as f32 - 5.0).abs().powf(1.5));
    assert_eq!(
        of(healthy("train_loss").values("val_loss", held_out())),
        ["warning overfitting . val_loss 5"]
    );
    for [train, validation] in
        [["a/train", "a/validation"], ["Loss_train", "Loss_val"], [".", "eval"]]
    {
        let runs = logdir([
            (train, healthy("loss")),
            (validation, Log::new(0.0).values("loss", held_out())),
        ]);
        assert_eq!(findings(runs.path()), [format!("warning overfitting {validation} loss 5")]);
    }
    let both_rise = Log::new(0.0).values("train_loss", held_out()).values("val_loss", held_out());
    assert!(!of(both_rise).concat().contains("overfitting"));
}

#[test]
fn vanishing_and_exploding_gradients_are_warnings_and_one_dead_parameter_is_not() {
    let layers = |norm: fn(i32) -> f32| {
        (0..12).fold(Log::new(0.0), |log, at| {
            log.values(&format!("grad_norm/net.{at}.weight"), [norm(at); 5])
        })
    };
    assert_eq!(
        of(layers(|at| 0.3f32.powi(11 - at))),
        ["warning vanishing_gradients . grad_norm/net.0.weight 4"]
    );
    assert_eq!(of(layers(|at| if at == 4 { 1e-9 } else { 0.1 + at as f32 / 100.0 })), [""; 0]);
    let exploding = Log::new(0.0).values("grad_norm", [2.0, 1.0, 9.0, 1e4, 1e6, 1e9]);
    assert_eq!(of(exploding), ["warning exploding_gradients . grad_norm 3"]);
}

#[test]
fn the_exit_status_follows_the_most_severe_finding() {
    let runs = logdir([
        ("fine", healthy("loss")),
        (
            "spiked",
            Log::new(0.0).values("loss", loss(|step, value| if step == 150 { 9.0 } else { value })),
        ),
        (
            "broken\x1b[2J",
            Log::new(0.0).values("loss", [1.0, NAN]).text(1.0, 1, "first_non_finite", "loss/Log"),
        ),
    ]);
    for (flags, status) in [
        ("--run=fine --strict", 0),
        ("--run=spiked", 0),
        ("--run=spiked --strict", 1),
        ("--run=.", 1),
    ] {
        let output = command("check", runs.path()).args(flags.split(' ')).output().unwrap();
        assert_eq!((output.status.code(), output.stderr.len()), (Some(status), 0), "{flags}");
    }
    insta::assert_snapshot!(
        String::from_utf8(command("check", runs.path()).output().unwrap().stdout).unwrap()
    );

    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let status = command("check", runs.path()).stdout(Stdio::from(writer)).status().unwrap();
    assert_eq!(status.code(), Some(1));
    assert_eq!(
        stdout_of(command("check", runs.path()).arg("--run=fine")),
        "Judged: fine\n  training loss: loss\n\n1 run: no findings\n"
    );
}

#[test]
fn the_page_gets_the_same_findings_and_new_ones_live() {
    let runs = logdir([("a", healthy("loss"))]);
    let server = Server::start(runs.path()).loaded();
    assert_eq!(server.json("api/findings", &[])["counts"]["error"], 0);
    Log::default().scalar(400.0, 400, "loss", NAN).append_to(runs.path().join("a").join(FILE));
    let expected = json_of(command("check", runs.path()).arg("--json"))["findings"].clone();
    assert_eq!(items(&expected).count(), 1);
    eventually("the finding shows", || server.json("api/findings", &[])["findings"] == expected);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(9), cases: 40, ..<_>::default() })]

    #[test]
    fn check_and_diff_accept_arbitrary_values(
        series in prop::collection::vec(
            prop::collection::vec(prop_oneof![8 => -1f32..3.0, 1 => prop::num::f32::ANY, 1 => Just(0.0)], 0..150),
            3,
        )
    ) {
        let [a, b] = [["loss", "val_loss", "grad_norm"], ["val_loss", "grad_norm", "loss"]].map(|tags| {
            tags.iter().zip(&series).fold(Log::new(0.0), |log, (tag, values)| log.values(tag, values.clone()))
        });
        let runs = logdir([("a", a), ("b", b)]);
        findings(runs.path());
        stdout_of(command("diff", runs.path()).args(["a", "b"]));
    }
}
