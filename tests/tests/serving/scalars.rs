//! Live updates of a logdir, tested through the scalar routes.

use scopeboard_tests::log::{FILE, Log};
use scopeboard_tests::{Server, board, eventually};
use serde_json::json;
use tempfile::tempdir;

use crate::{serve, steps};

#[test]
fn the_server_follows_a_logdir_that_does_not_exist_yet() {
    for flags in [&[][..], &["--no-notify"]] {
        let temp = tempdir().unwrap();
        let logdir = temp.path().join("not/yet");
        let server = Server::spawn(board().arg("--port=0").args(flags).arg(&logdir));
        assert_eq!(server.json("data/runs", &[]), json!([]));
        assert!(!temp.path().join("not").exists());
        for step in 0..2 {
            Log::default().curve(0.0, "loss", [step]).append_to(logdir.join("a/b/c").join(FILE));
            eventually("the point is served", || server.steps("a/b/c") == steps(step + 1));
        }
    }
}

#[test]
fn scalar_routes_answer_as_tensorboards_do() {
    let temp = tempdir().unwrap();
    Log::default().append_to(temp.path().join("a").join(FILE));
    Log::new(2.0).curve(2.0, "loss", 0..5000).append_to(temp.path().join("b").join(FILE));
    Log::new(1.0)
        .scalar(1.5, i64::MAX, "x y", 0.1)
        .scalar(2.0, -1, "x y", f32::NAN)
        .append_to(temp.path().join("c").join(FILE));
    let server = Server::start(temp.path());
    let entry = json!({"displayName": "", "description": ""});
    let tags = json!({"b": {"loss": entry}, "c": {"x y": entry}});
    eventually("it loads", || {
        server.json("data/plugin/scalars/tags", &[]) == tags
            && server.json("data/runs", &[]) == json!(["c", "b", "a"])
    });
    assert_eq!(server.steps("b"), steps(5000));
    let scalars = |query: &str| server.get(&format!("data/plugin/scalars/scalars?{query}"), &[]);
    let points = r#"[[1.5,9223372036854775807,0.10000000149011612],[2.0,-1,"NaN"]]"#;
    assert_eq!(scalars("run=c&tag=x+y"), (200, points.into()));
    assert_eq!(
        ["run=c", "run=c&tag=loss", "run=z&tag=loss"].map(|query| scalars(query).0),
        [400, 404, 404]
    );
}

#[test]
fn superseded_points_are_left_out_unless_purging_is_off() {
    for (flag, count) in [("--purge_orphaned_data=true", 70), ("--purge-orphaned-data=false", 110)]
    {
        let server = serve("resumed", &[flag]);
        eventually("it loads", || server.steps("purge-short").len() == count);
    }
}

#[test]
fn run_and_tag_filters_apply_to_the_server() {
    let server = serve("tf1-mnist-cnn", &["--run=train", "--tag=^acc"]);
    eventually("it loads", || server.json("data/plugin/scalars/tags", &[])["train"].is_object());
    assert_eq!(server.json("data/runs", &[]), json!(["train"]));
    let tags = server.json("data/plugin/scalars/tags", &[]);
    assert_eq!(Vec::from_iter(tags["train"].as_object().unwrap().keys()), ["accuracy"]);
    assert_eq!(server.steps("train"), steps(0));
}
