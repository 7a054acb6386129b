//! Groups of trials.

use scopeboard_tests::log::Log;
use scopeboard_tests::tracker;

use crate::{legend, logdir, run};

fn curve() -> Log {
    Log::new(0.0).curve(1.0, "loss", 0..5)
}

fn with(config: &str) -> Log {
    curve().text(0.0, 0, "c", config)
}

#[test]
fn the_seeds_of_real_sweeps_form_bands() {
    assert_eq!(
        legend(&tracker("hf-trainer"), "--tag eval/loss --group seed"),
        ["bs16", "lr0.001 (n = 3)", "lr0.003 (n = 3)", "lr_too_high", "nan", "overfit", "resumed"]
    );
    let hydra = legend(&tracker("lightning-hydra"), "--tag val/loss --group seed");
    assert_eq!(
        (&hydra[2..4], hydra.len()),
        (&["optim=adam (n = 3)", "optim=sgd (n = 3)"].map(String::from)[..], 5)
    );
}

#[test]
fn without_settings_only_a_seed_or_a_time_is_dropped() {
    let names = [
        "resnet18",
        "resnet50",
        "bs32",
        "bs64",
        "Pong__ppo__1__1700000000",
        "Pong__ppo__2__1700000950",
    ];
    let logs = logdir(names.map(|name| (name, curve())));
    assert_eq!(
        legend(logs.path(), "--group seed"),
        ["Pong__ppo (n = 2)", "bs32", "bs64", "resnet18", "resnet50"]
    );
}

#[test]
fn settings_decide_where_there_are_any() {
    let config =
        |lr, seed, out| with(&format!(r#"{{"lr": {lr}, "seed": {seed}, "log_dir": "{out}"}}"#));
    let logs = logdir([
        ("version_0", config("1", 0, "a")),
        ("version_1", config("1.0", 1, "b")),
        ("version_2", config("2", 0, "c")),
        ("version_3", config("2", 1, "d")),
    ]);
    assert_eq!(legend(logs.path(), "--group seed"), ["lr=1 (n = 2)", "lr=2 (n = 2)"]);
    assert_eq!(legend(logs.path(), "--group hparam:seed"), ["seed=0 (n = 2)", "seed=1 (n = 2)"]);

    // The model was not logged, but each seed is there twice.
    let names = ["resnet18_seed0", "resnet18_seed1", "resnet50_seed0", "resnet50_seed1"];
    let logs = logdir(names.map(|name| (name, with(r#"{"lr": 1}"#))));
    assert_eq!(legend(logs.path(), "--group seed"), ["resnet18 (n = 2)", "resnet50 (n = 2)"]);
}

#[test]
fn an_unknown_setting_is_refused_with_the_nearest_ones() {
    let logs = tracker("hf-trainer");
    for typed in ["lr", "learningrate"] {
        let (status, _, stderr) =
            run(&logs, &format!("plot --tag eval/loss --group hparam:{typed}"));
        assert!(status == 2 && stderr.contains("args.learning_rate"), "{stderr}");
    }
    assert!(
        legend(&logs, "--tag eval/loss --group hparam:learning_rate")
            .contains(&"learning_rate=0.001 (n = 3)".into())
    );
}
