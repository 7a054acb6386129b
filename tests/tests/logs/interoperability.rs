//! Checks that the real TensorBoard reads the logs of the writer and the engine.

use std::path::Path;
use std::process::Command;

use scopeboard_core::{Session, constant, ones, summary};
use scopeboard_tests::{Server, eventually, example, stdout_of, tensorboard};
use scopeboard_writer::{Audio, FileWriter, HParams, Image, ModelGraph};
use serde_json::{Value, json};
use tempfile::tempdir;

use crate::support::{export, inspect, keys, steps};

#[test]
fn tensorboard_reads_every_kind_with_both_loaders() {
    let temp = tempdir().unwrap();
    for name in ["linear", "scopes"] {
        stdout_of(example(name).arg(temp.path().join(name)));
    }
    let kinds = temp.path().join("kinds");
    write_every_kind(&kinds).unwrap();
    write_summary_ops(&temp.path().join("ops")).unwrap();
    write_resumed(&temp.path().join("resumed")).unwrap();
    let run = &inspect(&kinds)["runs"]["."];
    let counts = ["histograms", "images", "text", "audio"].map(|kind| keys(&run[kind]).len());
    assert_eq!((counts, &run["hparams"]["rate"]), ([3, 2, 1, 1], &json!(0.1)));

    let triple = |row: &Value| json!([row["wall_time"], row["step"], row["value"]]);
    let ours: Value = export(&temp.path().join("linear"), &[]).iter().map(triple).collect();
    assert_eq!((&ours[0][2], &ours[999][1]), (&json!(3.0), &json!(999)));

    for loader in ["--load_fast=true", "--load_fast=false"] {
        let flags = ["--host=127.0.0.1", "--port=0", "--samples_per_plugin=scalars=2000", loader];
        let server = Server::spawn(tensorboard().args(flags).arg("--logdir").arg(temp.path()));
        eventually("TensorBoard has every point", || {
            server.json("data/plugin/scalars/scalars", &[("run", "linear"), ("tag", "loss")])
                == ours
        });
        let graph = || server.get("data/plugin/graphs/graph", &[("run", "scopes")]);
        eventually("TensorBoard has the graph", || graph().0 == 200);
        let text = graph().1.split_whitespace().collect::<Vec<_>>().join(" ");
        for part in [
            r#"name: "output/mul" op: "Mul" input: "weight/read" input: "input""#,
            r#"name: "output/add" op: "AddV2" input: "output/mul" input: "bias/read""#,
            r#"key: "_output_shapes" value { list { shape { } } }"#,
        ] {
            assert!(text.contains(part), "{part} is not in {text}");
        }
        check_numbers(&server);
        check_media(&server);
        check_hparams_and_graph(&server);
        eventually("the resumed run is one line", || server.steps("resumed") == steps(4));
    }
}

fn write_every_kind(logdir: &Path) -> scopeboard_writer::Result<()> {
    let mut graph = ModelGraph::new();
    graph.node("input", "Input").shape([-1, 4]);
    graph.node("model/dense", "Linear").inputs(["input"]).attr("bias", true);
    let writer = FileWriter::options().resume_at(0).open(logdir)?;
    writer.add_graph(&graph)?;
    writer.add_hparams(
        &HParams::new().with("rate", 0.1_f32).with("rule", "adam").with("warm", true),
    )?;
    writer.add_scalar("score", 0.5, 7)?;
    writer.add_histogram("spread", [-1.0, 0.5, 0.5, 2.0, f32::NAN, f32::INFINITY], 7)?;
    writer.add_histogram("constant", [3, 3], 7)?;
    writer.add_histogram("empty", [f32::NAN], 7)?;
    let pixels = [0.5; 3 * 2 * 4];
    writer.add_image("picture", Image::chw(&pixels, [3, 2, 4]), 7)?;
    writer.add_images("batch", pixels.chunks(8).map(|grey| Image::hwc(grey, [2, 4, 1])), 7)?;
    writer.add_text("note", "**größe**", 7)?;
    writer.add_audio("clip", Audio::planar(&pixels, 2, 8000), 7)?;
    writer.add_pr_curve("pr", [true, false, true], [0.9, 0.6, 0.2], 7)?;
    writer.close()
}

fn write_summary_ops(logdir: &Path) -> scopeboard_core::Result<()> {
    summary::histogram("spread", [-1.0, 0.5, 0.5, 2.0]);
    summary::image("batch", ones([5, 2, 4, 1]), 3);
    summary::text("note", constant(["**größe**"]));
    let (merged, session) = (summary::merge_all(), Session::new());
    Ok(FileWriter::with_graph(logdir, &session)?.add_summary(session.run(merged)?, 7)?)
}

fn write_resumed(logdir: &Path) -> scopeboard_writer::Result<()> {
    let first = FileWriter::new(logdir)?;
    (0..9).try_for_each(|step| first.add_scalar("loss", 1, step))?;
    first.close()?;
    FileWriter::options().resume_at(3).open(logdir)?.add_scalar("loss", 2, 3)
}

/// The first entry that a plugin's route lists for a tag.
fn first(server: &Server, route: &str, query: &[(&str, &str)]) -> Value {
    let entry = || server.json(&format!("data/plugin/{route}"), query)[0].take();
    eventually(&format!("TensorBoard has {route} for {query:?}"), || !entry().is_null());
    entry()
}

fn check_numbers(server: &Server) {
    let rows =
        |run, tag| first(server, "histograms/histograms", &[("run", run), ("tag", tag)])[2].take();
    for run in ["kinds", "ops"] {
        let rows: Vec<[f64; 3]> = serde_json::from_value(rows(run, "spread")).unwrap();
        let filled: Vec<_> = rows.iter().filter(|row| row[2] > 0.0).collect();
        assert!(rows.iter().all(|row| row[0] < row[1]) && filled.len() == 3, "{rows:?}");
        assert_eq!((filled[0][0], filled[1][2], filled[2][1]), (-1.0, 2.0, 2.0));
        assert!((filled[1][0]..=filled[1][1]).contains(&0.5), "{rows:?}");
    }
    assert_eq!(rows("kinds", "constant"), json!([[3.0, 3.0, 2.0]]));
    assert_eq!(rows("kinds", "empty"), json!([]));
    assert_eq!(
        first(server, "scalars/scalars", &[("run", "kinds"), ("tag", "spread/non_finite")])[2],
        2.0
    );

    let curves =
        || server.json("data/plugin/pr_curves/pr_curves", &[("run", "kinds"), ("tag", "pr")]);
    eventually("TensorBoard has the PR curve", || !curves().is_null());
    let curve = &curves()["kinds"][0];
    let halfway = ["thresholds", "precision", "recall"].map(|row| &curve[row][100]);
    assert_eq!((halfway, &curve["step"]), ([&json!(0.5); 3], &json!(7)));
}

fn check_media(server: &Server) {
    let download = |route: &str, entry: Value| {
        let url = format!("{}data/plugin/{route}?{}", server.url, entry["query"].as_str().unwrap());
        let mut response = ureq::get(url).call().unwrap();
        let kind = response.headers()["content-type"].to_str().unwrap().to_owned();
        (kind, response.body_mut().read_to_vec().unwrap())
    };
    for (run, tag, sample) in
        [("kinds", "picture", "0"), ("kinds", "batch", "2"), ("ops", "batch", "2")]
    {
        let entry =
            first(server, "images/images", &[("run", run), ("tag", tag), ("sample", sample)]);
        let (kind, file) = download("images/individualImage", entry);
        assert_eq!((kind.as_str(), &file[16..24]), ("image/png", &[0, 0, 0, 4, 0, 0, 0, 2][..]));
    }
    let entry = first(server, "audio/audio", &[("run", "kinds"), ("tag", "clip")]);
    // The fast loader gives no content type for legacy audio summaries, from any writer.
    let (_, file) = download("audio/individualAudio", entry);
    assert_eq!((&file[..4], &file[8..12], file.len()), (&b"RIFF"[..], &b"WAVE"[..], 44 + 2 * 24));
    for run in ["kinds", "ops"] {
        let entry = first(server, "text/text", &[("run", run), ("tag", "note")]);
        assert!(entry["text"].as_str().unwrap().contains("<strong>größe</strong>"), "{entry}");
    }
}

fn check_hparams_and_graph(server: &Server) {
    let request = json!({"allowedStatuses": ["STATUS_UNKNOWN"], "sliceSize": 9}).to_string();
    let trial = || {
        server.json("data/plugin/hparams/session_groups", &[("request", &request)])["sessionGroups"]
            [0]
        .take()
    };
    eventually("TensorBoard has the trial", || !trial().is_null());
    assert_eq!(trial()["hparams"], json!({"rate": 0.1, "rule": "adam", "warm": true}));
    let metrics: Vec<Value> = serde_json::from_value(trial()["metricValues"].take()).unwrap();
    assert!(
        metrics.iter().any(|metric| metric["name"]["tag"] == "score" && metric["value"] == 0.5)
    );

    let (_, graph) = server.get("data/plugin/graphs/graph", &[("run", "kinds")]);
    let graph = graph.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(graph.contains(r#"name: "model/dense" op: "Linear" input: "input""#), "{graph}");
}

#[test]
fn a_failed_write_is_reported_and_earlier_events_stay_readable() {
    let temp = tempdir().unwrap();
    let mut command = Command::new("bash");
    command.args(["-c", r#"trap "" XFSZ && ulimit -f 40 && exec "$@""#, "bash"]);
    let output = command.arg(example("linear").get_program()).arg(temp.path()).output().unwrap();
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(1) && stderr.contains("File too large"), "{stderr}");
    assert!((1..1000).contains(&export(temp.path(), &[]).len()));
}
