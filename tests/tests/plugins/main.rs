//! Embeddings, profiles, tables, meshes and video, from the logs of their real producers.

mod embeddings;
mod meshes;
mod profiles;
mod tables;

use std::fs;
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use scopeboard_tests::{Server, board, stdout_of};
use serde_json::{Value, json};

fn plugins(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/plugins").join(path)
}

fn serve(producer: &str) -> Server {
    Server::start(&plugins("logs").join(producer)).loaded()
}

fn expected(producer: &str) -> Value {
    serde_json::from_slice(&fs::read(plugins(&format!("expected/{producer}.json"))).unwrap())
        .unwrap()
}

fn inspect(logdir: &Path) -> Value {
    serde_json::from_str(&stdout_of(board().args(["inspect", "--json"]).arg(logdir))).unwrap()
}

/// What a request names each of a tag's values by.
fn values(server: &Server, kind: &str, run: &str, tag: &str) -> Vec<Value> {
    let steps = server.api("media/steps", json!({"kind": kind, "tag": tag, "runs": [run]}));
    let keys = steps.as_object().unwrap().values().flat_map(|own| list(&own["keys"]));
    keys.map(|key| json!({"kind": kind, "run": run, "tag": tag, "key": key})).collect()
}

/// The status and body of `media/value`.
fn fetch(server: &Server, value: &Value, sample: &str) -> (u16, Vec<u8>) {
    let fields = ["kind", "run", "tag", "key"].map(|name| (name, value[name].as_str().unwrap()));
    server.get_bytes("api/media/value", &[&fields[..], &[("sample", sample)]].concat())
}

/// The message with which a route refuses a request.
fn refusal(server: &Server, route: &str, request: Value) -> String {
    let (status, body) =
        server.post(&format!("api/{route}"), "application/json", &request.to_string());
    assert_eq!(status, 422, "{body}");
    body
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap_or_else(|| panic!("{value} is no list"))
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is no number"))
}

fn bytes(packed: &Value) -> Vec<u8> {
    BASE64_STANDARD.decode(packed.as_str().unwrap()).unwrap()
}

fn floats(packed: &Value) -> Vec<f64> {
    bytes(packed).as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes).into()).collect()
}

#[test]
fn inspect_lists_each_kind() {
    let found = inspect(&plugins("logs"));
    let kinds = |run: &str| {
        json!(["embeddings", "profiles", "meshes", "tables"].map(|kind| &found["runs"][run][kind]))
    };
    assert_eq!(
        kinds("pytorch/narrow"),
        json!([{"features": 3}, {"host": 1}, {"cloud": 3, "solid": 3}, {}])
    );
    assert_eq!(kinds("tensorflow/words"), json!([{"binary": 1, "embedding": 2}, {}, {}, {}]));
    assert_eq!(kinds("tensorflow/meshes-x"), json!([{}, {}, {"triangle": 2}, {}]));
    let runs = found["runs"].as_object().unwrap();
    let of = |trial: &str| runs.values().find(|run| run["trial"] == trial).unwrap();
    assert_eq!(of("base")["tables"], json!({"samples": 2}));
    assert_eq!(of("database")["tables"], json!({"eval/samples.json": 1, "last.parquet": 1}));
    assert_eq!(found["runs"]["pytorch/wide"]["other"]["mesh"]["solid_FACE"], 3);
    assert_eq!([&found["undrawn"], &found["problems"]], [&json!({}), &json!([])]);
}
