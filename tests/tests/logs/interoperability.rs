//! What the examples write, as the real TensorBoard reads it.

use std::process::Command;

use scopeboard_tests::{Server, eventually, example, stdout_of, tensorboard};
use serde_json::{Value, json};
use tempfile::tempdir;

use crate::support::export;

#[test]
fn tensorboard_reads_our_graph_and_scalars_with_both_loaders() {
    let temp = tempdir().unwrap();
    for name in ["linear", "scopes"] {
        stdout_of(example(name).arg(temp.path().join(name)));
    }
    let triple = |row: &Value| json!([row["wall_time"], row["step"], row["value"]]);
    let ours: Value = export(temp.path(), &[]).iter().map(triple).collect();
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
    }
}

#[test]
fn a_trainer_is_told_when_its_file_cannot_grow_and_what_it_wrote_reads() {
    let temp = tempdir().unwrap();
    let mut command = Command::new("bash");
    command.args(["-c", r#"trap "" XFSZ && ulimit -f 40 && exec "$@""#, "bash"]);
    let output = command.arg(example("linear").get_program()).arg(temp.path()).output().unwrap();
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(1) && stderr.contains("File too large"), "{stderr}");
    assert!((1..1000).contains(&export(temp.path(), &[]).len()));
}
