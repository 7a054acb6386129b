//! `board graph`: choosing a run and a graph, formats, and errors.

use std::fs;
use std::process::Command;

use scopeboard_tests::log::Log;
use scopeboard_tests::{board, fixture, stdout_of};
use scopeboard_writer::proto::What;

use crate::support::*;

/// The exit status and stderr of a command that prints no result.
fn failure(mut command: Command) -> (i32, String) {
    let output = command.output().unwrap();
    assert!(output.stdout.is_empty());
    (output.status.code().unwrap(), String::from_utf8(output.stderr).unwrap())
}

/// The test that `docs/graphs.md` shows to users.
#[test]
fn the_model_is_unchanged() {
    let log = fixture("keras3-fit");
    let output =
        board().args(["graph", "--expand-all", "--format=text"]).arg(log).output().unwrap();
    assert!(output.status.success());
    insta::assert_snapshot!(String::from_utf8(output.stdout).unwrap());
}

#[test]
fn several_runs_with_a_graph_are_listed() {
    let (status, message) = failure(board_graph(&fixture("lightning"), &[]));
    assert_eq!(status, 2);
    assert!(message.ends_with("--run:\n  version_0\n  version_1\n"), "{message}");
    drawn_by_command(&fixture("lightning"), &["--run=version_1"]).node("Regressor");
}

#[test]
fn errors_name_their_cause() {
    let (status, message) = failure(board_graph(&fixture("sb3"), &[]));
    assert_eq!((status, &*message), (1, "error: no selected run has a graph\n"));
    let (status, message) = failure(board_graph(&fixture("tf1-linear"), &["--expand=outp"]));
    assert!(
        status == 2 && message.contains("no scope \"outp\"; these names are like it:\n  output\n"),
        "{message}"
    );

    let logdir = tempfile::tempdir().unwrap();
    Log::new(1.0)
        .event(1.0, 0, What::GraphDef(vec![0xff; 9]))
        .append_to(logdir.path().join("tfevents"));
    let (status, message) = failure(board_graph(logdir.path(), &[]));
    assert!(status == 1 && message.contains("not a valid GraphDef"), "{message}");
}

#[test]
fn the_last_graph_is_drawn_and_earlier_ones_can_be_chosen() {
    let logdir = logdir_with(&graph_def(nodes("old Op")));
    Log::new(2.0)
        .graph(2.0, &graph_def(nodes("new Op")))
        .append_to(logdir.path().join("a.tfevents"));
    assert_eq!(drawn_by_command(logdir.path(), &[]).ids(), ["new"]);
    assert_eq!(drawn_by_command(logdir.path(), &["--graph=graph@1"]).ids(), ["old"]);
    let (status, message) = failure(board_graph(logdir.path(), &["--graph=other"]));
    assert!(status == 2 && message.ends_with("it has:\n  graph\n  graph@1\n"), "{message}");
}

#[test]
fn expanding_a_scope_opens_those_around_it() {
    let drawn = drawn_by_command(&fixture("tf1-control-flow"), &["--expand=layer_7/kernel/"]);
    let open: Vec<&str> =
        drawn.nodes.iter().filter(|node| node.open).map(|node| &*node.id).collect();
    assert_eq!(open, ["layer_[1-30]", "layer_7", "layer_7/kernel"]);
}

#[test]
fn a_files_extension_sets_the_format_and_notes_go_to_stderr() {
    let logdir = logdir_with(&graph_def(nodes("a Op gone")));
    for (name, start) in [("g.svg", "<svg "), ("g.json", "{\"width\""), ("g.txt", "a (Op)\n")] {
        let path = logdir.path().join(name);
        let output = board_graph(logdir.path(), &["-o"]).arg(&path).output().unwrap();
        assert_eq!(output.stderr, b"note: Left out 1 input naming no node: \"gone\".\n");
        assert!(fs::read_to_string(path).unwrap().starts_with(start), "{name}");
    }
}

#[test]
fn json_is_in_the_svgs_coordinates() {
    let args = ["--expand=output"];
    let drawn = drawn_by_command(&fixture("tf1-linear"), &args);
    let svg = stdout_of(&mut board_graph(&fixture("tf1-linear"), &args));
    assert!(svg.contains(&format!("viewBox=\"0 0 {} {}\"", drawn.width, drawn.height)));
    for node in &drawn.nodes {
        assert!(
            svg.contains(&format!(
                "\"{}\" transform=\"translate({} {})\"",
                node.id, node.x, node.y
            ))
        );
    }
    for [x, y] in drawn.edges.iter().map(|edge| edge.points[0]) {
        assert!(svg.contains(&format!("d=\"M{x} {y}")));
    }
}
