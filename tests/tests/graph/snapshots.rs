//! What `board graph` draws, closed and opened. Small drawings are kept as SVG, and all as outlines.

use std::path::Path;
use std::process::Command;

use insta::assert_snapshot;
use scopeboard_tests::{board, fixture, stdout_of};

use crate::support::{board_graph, drawn_by_command};

/// The SVG without its style sheet, which is the same in every drawing.
fn svg(logdir: &Path, args: &[&str]) -> String {
    let svg = stdout_of(&mut board_graph(logdir, args));
    let (head, rest) = svg.split_once("<style>").unwrap();
    head.to_owned() + rest.split_once("</style>\n").unwrap().1
}

fn outline(logdir: &Path, args: &[&str]) -> String {
    stdout_of(board_graph(logdir, args).arg("--format=text"))
}

/// Runs one of the engine's examples, and returns the logdir that it wrote.
fn example(name: &str) -> tempfile::TempDir {
    let logdir = tempfile::tempdir().unwrap();
    let program = Path::new(board().get_program()).with_file_name("examples").join(name);
    stdout_of(Command::new(program).arg(logdir.path()));
    logdir
}

#[test]
fn the_flow_example_shows_its_five_nodes() {
    let log = example("flow");
    let drawn = drawn_by_command(log.path(), &[]);
    assert_eq!(drawn.ids(), ["add_d", "add_e", "input_a", "input_b", "multiply_c"]);
    assert_snapshot!("flow", svg(log.path(), &[]));
    assert_eq!(svg(log.path(), &["--expand-all"]), svg(log.path(), &[]), "it has no scopes");
}

#[test]
fn the_scopes_example_opens_in_place() {
    let log = example("scopes");
    assert_eq!(
        drawn_by_command(log.path(), &[]).ids(),
        ["bias", "init", "input", "output", "weight"]
    );
    let opened = drawn_by_command(log.path(), &["--expand=output"]);
    let edges: Vec<_> = opened.edges.iter().map(|edge| [&*edge.from, &*edge.to]).collect();
    let (mul, add) = ("output/mul", "output/add");
    assert_eq!(edges, [["bias", add], ["input", mul], [mul, add], ["weight", mul]]);
    assert_snapshot!("scopes-closed", svg(log.path(), &[]));
    assert_snapshot!("scopes-opened", svg(log.path(), &["--expand=output"]));
}

#[test]
fn the_linear_example() {
    let log = example("linear");
    assert_snapshot!("linear-closed", svg(log.path(), &[]));
    assert_snapshot!("linear-opened", svg(log.path(), &["--expand=model"]));
    assert_snapshot!("linear-outline", outline(log.path(), &["--expand-all"]));
}

#[test]
fn tensorflow_1_drawings() {
    for (name, logdir, scope) in [
        ("tf1-linear", fixture("tf1-linear"), "--expand=output"),
        ("tf1-mnist-cnn", fixture("tf1-mnist-cnn").join("train"), "--expand=conv1/Wx_plus_b"),
    ] {
        assert_snapshot!(format!("{name}-closed"), svg(&logdir, &[]));
        assert_snapshot!(format!("{name}-opened"), svg(&logdir, &[scope]));
    }
}

#[test]
fn every_fixture_in_outline() {
    let resnet_block = "--expand=ResNet/Sequential[layer2]/BasicBlock[0]/Conv2d[conv1]";
    let attention = "--expand=Transformer/TransformerEncoder[encoder]/TransformerEncoderLayer[0]/MultiheadAttention[self_attn]";
    let cases: [(&str, &str, &[&str]); 11] = [
        ("tf1-linear", ".", &["--expand=output", "--expand=error", "--expand=w"]),
        ("tf1-mnist-cnn", "train", &["--expand=conv1/weights/Variable", "--expand=input"]),
        ("tf1-control-flow", ".", &["--expand=a/b", "--expand=cond", "--expand=loop/inner"]),
        ("tf1-big-graph", ".", &["--expand=encoder/layer_3/attention"]),
        ("tf2-summary", "graph", &["--expand-all"]),
        ("tf2-summary", "trace", &["--expand=graph_4/PartitionedCall"]),
        ("keras3-fit", "train", &["--expand-all"]),
        ("lightning", "lightning_logs/version_0", &["--expand-all"]),
        ("torch-resnet18-graph", ".", &[resnet_block]),
        ("torch-transformer-graph", ".", &[attention]),
        ("odd-names", "", &["--expand-all"]),
    ];
    for (case, run, opened) in cases {
        let logdir = fixture(case).join(run);
        let both =
            format!("CLOSED\n{}\nOPENED\n{}", outline(&logdir, &[]), outline(&logdir, opened));
        let name = if case == "tf2-summary" { format!("{case}-{run}") } else { case.into() };
        assert_snapshot!(format!("{name}-outline"), both);
    }
}
