//! Which charts the page, `board plot` and `board report` open on.

use std::path::Path;

use scopeboard_tests::log::Log;
use scopeboard_tests::{Server, fault, fixture, tracker};
use serde_json::{Value, json};

use crate::{logdir, run};

fn plan(logdir: &Path) -> Value {
    Server::start(logdir).loaded().json("api/overview", &[])["firstScreen"].take()
}

/// Each tag has the points 0, 1 and 2.
fn log_of<T: AsRef<str>>(tags: impl IntoIterator<Item = T>) -> Log {
    tags.into_iter().fold(Log::new(0.0), |log, tag| log.curve(0.0, tag.as_ref(), 0..3))
}

#[test]
fn real_trainers_open_on_their_losses_and_metrics() {
    for (logs, main) in [
        (fixture("hf-trainer"), json!([["train/loss", "eval/loss"]])),
        (fixture("lightning"), json!([["train_loss_step", "val_loss"]])),
        (fixture("keras3-fit"), json!([["epoch_loss"], ["epoch_accuracy"]])),
        (fault("add-scalars-sweep"), json!([["Loss"]])),
        (tracker("lightning-hydra"), json!([["train/loss_step", "val/loss"], ["val/acc"]])),
    ] {
        assert_eq!(plan(&logs)["main"], main, "{}", logs.display());
    }
    let sb3 = plan(&fixture("sb3"));
    assert_eq!(
        sb3["main"].as_array().unwrap()[..2],
        [json!(["rollout/ep_rew_mean"]), json!(["train/loss"])]
    );
    assert_eq!(sb3["speed"], json!(["time/fps"]));
    assert_eq!(sb3["constants"], json!(["train/clip_range", "train/learning_rate"]));
}

#[test]
fn epochs_and_batches_do_not_share_an_axis() {
    let by_batch = Log::new(0.0).curve(0.0, "Loss/train", 0..500).curve(0.0, "Loss/val", 0..5);
    let apart = logdir([("a", by_batch.clone())]);
    assert_eq!(plan(apart.path())["main"], json!([["Loss/train"], ["Loss/val"]]));
    let with_epochs = logdir([("a", by_batch.curve(0.0, "Loss/train_epoch", 0..5))]);
    assert_eq!(plan(with_epochs.path())["main"], json!([["Loss/train_epoch", "Loss/val"]]));
}

#[test]
fn a_breakdown_by_class_or_layer_is_no_main_result() {
    let each = (0..1000).flat_map(|at| [format!("acc/class{at}"), format!("layer{at}/loss")]);
    let main = ["val/top1_acc", "train/box_loss", "val/box_loss", "train_acc", "val_accuracy"];
    let logs = logdir([("a", log_of(each.chain(main.map(String::from))))]);
    assert_eq!(
        plan(logs.path())["main"],
        json!([
            ["train/box_loss", "val/box_loss"],
            ["train_acc", "val_accuracy"],
            ["val/top1_acc"]
        ])
    );
}

#[test]
fn a_constant_has_one_value_in_every_run() {
    let log = |momentum: [f32; 3]| {
        let long = (0..5000).map(|step| f32::from(step > 3000));
        let log = log_of(["gpu/power", "global_step"]).values("loss", [1.0; 3]);
        log.values("lr", [momentum[0]; 2000]).values("momentum", momentum).values("phase", long)
    };
    let logs = logdir([("a", log([0.9; 3])), ("b", log([0.5, 0.7, 0.5]))]);
    let expected = json!({
        "main": [["loss"]], "speed": ["global_step"], "system": ["gpu/power"], "constants": ["lr"],
        "losses": ["loss"], "rare": [],
    });
    assert_eq!(plan(logs.path()), expected);
}

#[test]
fn a_figure_of_many_tags_has_a_panel_for_each_main_chart() {
    let (status, svg, _) = run(&tracker("lightning-hydra"), "plot");
    let titles = svg.lines().filter(|line| line.contains("class=\"y-title\""));
    let titles = Vec::from_iter(titles.map(|line| line.split(['>', '<']).nth(2).unwrap()));
    assert_eq!((status, titles), (0, vec!["train/loss_step, val/loss", "val/acc"]));
}

#[test]
fn the_report_has_the_order_of_the_page_and_follows_roles() {
    let logs = logdir([("a", log_of(["epoch", "J", "aux/x", "train/loss", "val/loss"]))]);
    let titles = |flags: &str| {
        let (_, html, _) = run(logs.path(), &format!("report{flags}"));
        let captions = html.split("<figcaption>").skip(1);
        Vec::from_iter(captions.map(|rest| rest.split('<').next().unwrap().to_owned())).join(" | ")
    };
    assert_eq!(titles(""), "train/loss, val/loss | J | aux/x | train/loss | val/loss | epoch");
    assert!(titles(" --role aux/x=metric").starts_with("train/loss, val/loss | aux/x | J |"));
}

#[test]
fn the_charts_of_few_runs_come_after_those_of_most() {
    let most = ["a", "b", "c", "d"].map(|run| (run, log_of(["acc"])));
    let logs = logdir(most.into_iter().chain([("e", log_of(["loss"]))]));
    assert_eq!(plan(logs.path())["main"], json!([["acc"], ["loss"]]));
}

#[test]
fn a_few_high_losses_are_off_the_scale_but_high_rewards_are_not() {
    let figure = |tag: &str, peaks: [f32; 4], axes: &str| {
        let log = |peak| Log::new(0.0).values(tag, [2.0, peak, 1.0]);
        let logs = logdir(["a", "b", "c", "d"].into_iter().zip(peaks.map(log)));
        let workspace = format!("version = 1\n[views.v]\naxes = {axes:?}\n");
        std::fs::write(logs.path().join("scopeboard.toml"), workspace).unwrap();
        let (_, svg, _) = run(logs.path(), "plot --view v");
        (svg.contains("Off the scale (hollow arrowhead): d."), svg.contains(">800<"))
    };
    assert_eq!(figure("loss", [3.0, 3.0, 4.0, 900.0], ""), (true, false));
    assert_eq!(figure("loss", [3.0, 3.0, 4.0, 900.0], "::::a:loss"), (false, true));
    assert_eq!(figure("loss", [3.0, 3.0, 800.0, 900.0], ""), (false, true));
    assert_eq!(figure("reward", [3.0, 3.0, 4.0, 900.0], ""), (false, true));
}
