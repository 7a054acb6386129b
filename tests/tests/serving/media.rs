//! The page's routes for summaries other than scalars, with valid and invalid values.

use std::fs;

use scopeboard_tests::log::{FILE, Log, summary};
use scopeboard_tests::{Server, board, stdout_of};
use scopeboard_writer::proto::{
    HistogramProto, Image, Payload, SummaryValue, TensorProto, TensorShapeProto, data_type,
};
use serde_json::{Value, json};
use tempfile::tempdir;

use crate::serve;

fn ones(plugin: &str, shape: &[i64]) -> SummaryValue {
    let tensor_shape = Some(TensorShapeProto::new(shape.iter().copied()));
    let tensor = TensorProto {
        dtype: data_type::FLOAT,
        tensor_shape,
        float_val: vec![1.0],
        ..<_>::default()
    };
    summary("t", plugin, Payload::Tensor(tensor))
}

fn image(bytes: &[u8]) -> SummaryValue {
    summary("t", "", Payload::Image(Image { encoded_image_string: bytes.into(), ..<_>::default() }))
}

/// The route of a tag's value at an index.
fn address(server: &Server, kind: &str, run: &str, tag: &str, index: usize) -> String {
    let steps = server.api("media/steps", json!({"kind": kind, "tag": tag, "runs": [run]}));
    let key = steps[run]["keys"][index].as_str().unwrap();
    format!("api/media/value?kind={kind}&run={run}&tag={tag}&key={key}")
}

#[test]
fn pytorchs_curves_and_layout_are_found() {
    let server = serve("torch-writer", &[]).loaded();
    let curve = server.json(&address(&server, "pr_curves", "run", "pr", 3), &[]);
    assert_eq!((&curve["thresholds"][0], &curve["recall"][0]), (&json!(0.0), &json!(1.0)));
    insta::assert_snapshot!(format!("{:#}", server.json("api/media/layout", &[])));
    assert_eq!(server.json("api/overview", &[])["undrawn"], json!([]));
}

#[test]
fn inspect_names_what_is_not_drawn() {
    let temp = tempdir().unwrap();
    Log::new(0.0)
        .value(1.0, 0, ones("debugger", &[1, 4, 3]))
        .append_to(temp.path().join("a").join(FILE));
    Log::default().append_to(temp.path().join("a/plugins/profile/2026_01_01/host.xplane.pb"));
    let found: Value =
        serde_json::from_str(&stdout_of(board().args(["inspect", "--json"]).arg(temp.path())))
            .unwrap();
    let expected = json!({
        "debugger": {"runs": ["a"], "tags": ["t"]},
        "profiler": {"runs": ["a"], "tags": []},
    });
    assert_eq!(found["undrawn"], expected);
    let table = stdout_of(board().arg("inspect").arg(temp.path()));
    assert!(table.contains("not drawn, in 1 run: a"), "{table}");
}

#[test]
fn an_outlier_histogram_does_not_stretch_the_grid_and_an_empty_histogram_is_a_gap() {
    let histogram = |max: f64, count: f64| {
        let old =
            HistogramProto { max, bucket_limit: vec![max], bucket: vec![count], ..<_>::default() };
        summary("t", "", Payload::Histo(old))
    };
    let values = [
        histogram(1.0, 5.0),
        histogram(1e9, 5.0),
        histogram(1.0, 0.0),
        ones("histograms", &[2, 2]),
        histogram(2.0, 5.0),
    ];
    let temp = tempdir().unwrap();
    let log =
        (0..).zip(values).fold(Log::new(0.0), |log, (step, value)| log.value(1.0, step, value));
    log.append_to(temp.path().join(FILE));
    let server = Server::start(temp.path()).loaded();
    let found =
        server.api("media/histograms", json!({"run": ".", "tag": "t", "most": 50, "bins": 2}));
    assert_eq!((&found["total"], &found["range"]), (&json!(5), &json!([0.0, 2.0])));
    assert_eq!(found["ridges"][0]["shares"], json!([0.0, 1.0, 0.0, 0.0]));
    assert_eq!(
        (&found["ridges"][1]["shares"][3], &found["ridges"][2]["quantiles"]),
        (&json!(1.0), &json!(null))
    );
    let error = "step 3: expected a histogram, as numbers of shape [k, 3], but the log holds numbers of shape [2, 2]";
    assert_eq!(found["error"], error);
}

#[test]
fn a_tensor_of_the_wrong_form_is_refused_with_the_cause() {
    let temp = tempdir().unwrap();
    let cases = [
        ("images", vec![3]),
        ("audio", vec![1, 2]),
        ("text", vec![-1]),
        ("pr_curves", vec![6, 1 << 40]),
    ];
    let log =
        cases.iter().fold(Log::new(0.0), |log, (kind, shape)| log.value(1.0, 0, ones(kind, shape)));
    log.append_to(temp.path().join(FILE));
    let server = Server::start(temp.path()).loaded();
    for (kind, shape) in cases {
        let (status, cause) = server.get(&address(&server, kind, ".", "t", 0), &[]);
        assert!(status == 422 && cause.contains(&format!("{shape:?}")), "{kind}: {status} {cause}");
    }
}

#[test]
fn only_non_executable_content_types_are_served_and_cached() {
    let temp = tempdir().unwrap();
    let samples: [(&[u8], _); 3] = [
        (b"GIF89a......", "image/gif"),
        (
            b"<svg xmlns='http://www.w3.org/2000/svg' onload='alert(1)'/>",
            "application/octet-stream",
        ),
        (b"", "application/octet-stream"),
    ];
    let log = samples.iter().fold(Log::new(0.0), |log, (bytes, _)| log.value(1.0, 0, image(bytes)));
    log.append_to(temp.path().join(FILE));
    let server = Server::start(temp.path()).loaded();
    for (index, (_, served_as)) in samples.iter().enumerate() {
        let answer = server.raw_get(
            &format!("/{}", address(&server, "images", ".", "t", index)),
            "Host: localhost",
        );
        for part in [&format!("content-type: {served_as}\r"), "nosniff", "immutable"] {
            assert!(answer.contains(part), "{part} is not in {answer}");
        }
    }
}

#[test]
fn a_value_that_changed_on_disk_is_refused_and_the_refusal_is_not_cached() {
    let temp = tempdir().unwrap();
    let mut log =
        Log::new(0.0).value(1.0, 0, image(b"GIF89a first")).value(2.0, 1, image(b"GIF89a second"));
    log.append_to(temp.path().join(FILE));
    let server =
        Server::spawn(board().args(["--port=0", "--reload_interval=0"]).arg(temp.path())).loaded();
    let at = log.0.windows(6).position(|bytes| bytes == b"second").unwrap();
    log.0[at] = b'S';
    fs::write(temp.path().join(FILE), log.0).unwrap();
    assert_eq!(
        server.get(&address(&server, "images", ".", "t", 0), &[]),
        (200, "GIF89a first".into())
    );
    let answer =
        server.raw_get(&format!("/{}", address(&server, "images", ".", "t", 1)), "Host: localhost");
    assert!(
        answer.contains("has changed since it was read") && answer.contains("no-cache"),
        "{answer}"
    );
}
