//! `--detail`, and the calls that give a Rust test the same bytes.

use std::path::Path;

use scopeboard_core::{DType, Graph, placeholder, variable};
use scopeboard_graph::Model;
use scopeboard_tests::{board, fixture, stdout_of};
use scopeboard_writer::FileWriter;

fn printed(path: &Path, args: &[&str]) -> String {
    stdout_of(board().arg("graph").arg(path).args(args))
}

fn engine_graph(bias: f32, trains: bool) -> Graph {
    let graph = Graph::new();
    graph.as_default(|| {
        let x = placeholder(DType::F32, [1, 2]).named("x");
        let _ = x * variable([1.0, 2.0]).trainable(trains).named("w") + bias;
    });
    graph
}

fn detail(graph: &Graph) -> String {
    Model::from_graph_def(&graph.export().unwrap()).unwrap().detailed_outline()
}

#[test]
fn the_calls_give_the_bytes_of_the_command() {
    let (graph, logdir) = (engine_graph(0.5, true), tempfile::tempdir().unwrap());
    drop(FileWriter::with_graph(&logdir, &graph).unwrap());
    let file = fixture("../models/gpt_dynamo.onnx");
    let cases: [(&Path, &str, &dyn Fn() -> Model); 2] = [
        (logdir.path(), "w", &|| Model::from_graph_def(&graph.export().unwrap()).unwrap()),
        (&file, "m/transformer/h.1/mlp", &|| Model::open(&file).unwrap()),
    ];
    for (path, scope, model) in cases {
        let views = [
            (model(), vec![]),
            (model().expand_all(), vec!["--expand-all"]),
            (model().expand(scope).unwrap(), vec!["--expand", scope]),
        ];
        for (model, view) in views {
            let printed = |flag| printed(path, &[&view[..], &[flag]].concat());
            assert_eq!(model.outline(), printed("--format=text"));
            assert_eq!(model.detailed_outline(), printed("--detail"));
            assert_eq!(model.json(), printed("--format=json"));
        }
    }
}

#[test]
fn an_engine_graph_shows_its_constants_and_frozen_variables() {
    let (base, frozen) = (detail(&engine_graph(0.5, true)), engine_graph(0.5, false));
    assert_eq!(detail(&engine_graph(0.25, true)), base.replace("float32 0.5", "float32 0.25"));
    assert!(!base.contains("frozen") && detail(&frozen).contains("-> 2 frozen"), "{base}");
    let imported = Graph::import(&frozen.export().unwrap()).unwrap();
    assert_eq!(detail(&imported), detail(&frozen));
}

#[test]
fn housekeeping_is_a_line_unless_it_is_opened() {
    let log = fixture("tf1-linear");
    insta::assert_snapshot!(printed(&log, &["--detail"]));
    let opened = printed(&log, &["--detail", "--expand=GradientDescent"]);
    assert!(opened.contains("ApplyGradientDescent(") && opened.contains("39 ops for training"));
    assert!(!printed(&log, &["--detail", "--expand-all"]).contains("for training"));
}

#[test]
fn detail_goes_only_with_text() {
    let folder = tempfile::tempdir().unwrap();
    let status = |args: &[&str]| {
        let mut command = board();
        command.current_dir(&folder).arg("graph").arg(fixture("tf1-linear")).arg("--detail");
        command.args(args).output().unwrap().status.code()
    };
    assert_eq!([["--format", "json"], ["-o", "a.svg"]].map(|args| status(&args)), [Some(2); 2]);
    assert_eq!([["--format", "text"], ["-o", "a.snap"]].map(|args| status(&args)), [Some(0); 2]);
}
