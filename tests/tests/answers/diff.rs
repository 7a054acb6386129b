use std::fs;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use regex::{Captures, Regex};
use scopeboard_tests::graph::{graph_def, nodes, with_attr, with_shapes};
use scopeboard_tests::log::Log;
use scopeboard_tests::{Server, fault, fixture, fixture_names, stdout_of};
use scopeboard_writer::proto::{Attr, GraphDef};
use serde_json::{Value, json};

use crate::{command, items, json_of, logdir, logged_graph, text};

fn diff(a: Log, b: Log) -> Value {
    json_of(command("diff", logdir([("a", a), ("b", b)]).path()).args(["a", "b", "--json"]))
}

/// Each change as `change kind name`, followed by its differences.
fn changes(a: &GraphDef, b: &GraphDef) -> Vec<String> {
    let found = diff(Log::new(0.0).graph(0.0, a), Log::new(0.0).graph(0.0, b));
    let brief = |change: &Value| {
        let what = items(&change["differences"]).map(|difference| text(&difference["what"]));
        ["change", "kind", "name"]
            .map(|key| text(&change[key]))
            .into_iter()
            .chain(what)
            .collect::<Vec<_>>()
            .join(" ")
    };
    items(&found["graph"]["changes"]).map(brief).collect()
}

/// Applies a replacement to every name and input.
fn renamed(graph: &GraphDef, pattern: &str, replace: impl Fn(&Captures) -> String) -> GraphDef {
    let (pattern, mut graph) = (Regex::new(pattern).unwrap(), graph.clone());
    for name in graph.node.iter_mut().flat_map(|node| node.input.iter_mut().chain([&mut node.name]))
    {
        *name = pattern.replace_all(name, &replace).into();
    }
    graph
}

/// `count` identical layers, numbered from `first`.
fn stack(first: usize, count: usize) -> GraphDef {
    let mut text = String::from("x Placeholder;");
    let mut input = String::from("x");
    for layer in (first..first + count).map(|number| format!("dense_{number}")) {
        text += &format!(
            "{layer}/w VariableV2; {layer}/MatMul MatMul {input} {layer}/w; {layer}/act Relu {layer}/MatMul;"
        );
        input = format!("{layer}/act");
    }
    graph_def(nodes(&format!("{text} y Softmax {input}")))
}

#[test]
fn no_run_differs_from_its_own_copy() {
    for case in fixture_names().iter().filter(|case| *case != "tf1-big-graph") {
        let temp = tempfile::tempdir().unwrap();
        let runs = json_of(command("inspect", &fixture(case)).arg("--json"));
        let (run, _) = runs["runs"].as_object().unwrap().iter().next_back().unwrap();
        for copy in ["a", "b"] {
            stdout_of(
                std::process::Command::new("cp")
                    .arg("-R")
                    .arg(fixture(case).join(run))
                    .arg(temp.path().join(copy)),
            );
        }
        let printed = stdout_of(command("diff", temp.path()).args(["a", "./b/"]));
        assert!(printed.starts_with("a and b do not differ.\n"), "{case}: {printed}");
    }
}

#[test]
fn two_lightning_versions_differ_in_settings_graph_and_curves() {
    let runs = ["lightning_logs/version_0", "lightning_logs/version_1"];
    insta::assert_snapshot!(stdout_of(command("diff", &fixture("lightning")).args(runs)));
}

#[test]
fn logged_configuration_counts_as_settings() {
    let config = |json: &str| Log::new(0.0).text(0.0, 0, "args/text_summary", json);
    let found = diff(
        config(r#"{"lr": 1, "a": {"b": 1}, "old": null}"#),
        config(r#"{"lr": 1.0, "a": {"b": "x"}}"#),
    );
    assert_eq!(
        found["hparams"],
        json!([{"name": "args.a.b", "a": 1, "b": "x"}, {"name": "args.old", "a": null}])
    );
}

#[test]
fn each_shared_tag_has_its_last_value_best_value_and_first_difference() {
    let a = Log::new(0.0)
        .values("loss", [4.0, 3.0, 2.0, 1.0, 1.5])
        .values("acc", [0.1, 0.9, 0.5])
        .values("x", [0.0]);
    let b = Log::new(0.0).values("loss", [4.0, 3.0, 2.0, 5.0, f32::NAN]).values("acc", [0.1, 0.9]);
    let found = diff(a, b);
    let loss = json!({
        "tag": "loss", "same": false, "parts_at": 3, "best_is": "lowest",
        "a": {"last": 1.5, "last_step": 4, "best": 1.0, "best_step": 3, "points": 5},
        "b": {"last": "NaN", "last_step": 4, "best": 2.0, "best_step": 2, "points": 5},
    });
    assert_eq!(found["tags"][1], loss);
    assert_eq!(
        (&found["tags"][0]["a"]["best_step"], &found["tags"][0]["parts_at"]),
        (&json!(1), &json!(null))
    );
    assert_eq!((&found["only_in_a"], &found["same"]), (&json!(["x"]), &json!(false)));
}

#[test]
fn which_value_is_best_does_not_depend_on_the_order_of_the_runs() {
    let rising = || (0..20u8).map(f32::from);
    let a = Log::new(0.0)
        .values("collapses", rising())
        .values("falls", [3.0, 2.0, 1.0])
        .values("loss", [1.0, 2.0, 3.0])
        .values("opposite", [1.0, 2.0, 3.0])
        .values("rises", [1.0, 2.0, 3.0]);
    let b = Log::new(0.0)
        .values("collapses", rising().take(10).chain([-5.0; 10]))
        .values("falls", [2.0, 2.0, 2.0])
        .values("loss", [2.0, 3.0, 4.0])
        .values("opposite", [4.0, 3.0, 2.0])
        .values("rises", [2.0, 4.0, f32::NAN]);
    let expected = json!([
        ["highest", 19.0, 9.0],
        ["lowest", 1.0, 2.0],
        ["lowest", 1.0, 2.0],
        ["lowest", 1.0, 2.0],
        ["highest", 3.0, 4.0]
    ]);
    for (found, a, b) in [(diff(a.clone(), b.clone()), "a", "b"), (diff(b, a), "b", "a")] {
        let brief = |tag: &Value| json!([tag["best_is"], tag[a]["best"], tag[b]["best"]]);
        assert_eq!(items(&found["tags"]).map(brief).collect::<Value>(), expected);
    }
}

#[test]
fn what_neither_run_logged_is_not_called_the_same() {
    // These tags are enough to make a graph from.
    let run = |last| {
        let layers = ["grad_norm/net.0.weight", "grad_norm/net.1.weight", "grad_norm/net.2.weight"];
        layers.iter().fold(Log::new(0.0), |log, tag| log.values(tag, [1.0, last]))
    };
    let runs = logdir([("a", run(1.0)), ("b", run(2.0)), ("copy", run(1.0))]);
    let printed = |other| stdout_of(command("diff", runs.path()).args(["a", other]));
    let sections =
        "Hyperparameters\n  neither run logged any\n\nGraph\n  neither run logged a graph\n";
    assert!(printed("b").contains(sections), "{}", printed("b"));
    assert_eq!(
        printed("copy"),
        "a and copy do not differ.\nNeither run logged hyperparameters or a graph.\n"
    );
    assert_eq!(diff(run(1.0), run(2.0))["logged"], json!({"hparams": false, "graph": false}));
}

fn parts_at(case: &str, runs: [&str; 2]) -> Value {
    let found = json_of(command("diff", &fault(case)).args(runs).arg("--json"));
    items(&found["tags"]).map(|tag| (text(&tag["tag"]), tag["parts_at"].clone())).collect()
}

#[test]
fn curves_part_at_a_late_blow_up_and_not_at_a_small_early_gap() {
    // The rate is raised for the update of step 300, which comes after that step's training loss
    // and before its validation.
    let expected = json!({"train/loss": 301, "val/acc": 300, "val/loss": 300});
    for runs in [["good0", "tanh0"], ["tanh0", "good0"], ["good1", "tanh1"], ["tanh1", "good0"]] {
        assert_eq!(parts_at("late-blow-up", runs), expected, "{runs:?}");
    }
    assert_eq!(parts_at("late-blow-up", ["good0", "good1"])["train/loss"], json!(null));
}

#[test]
fn a_single_point_has_no_step_at_which_it_parts() {
    assert_eq!(
        parts_at("add-hparams", ["good", "nan"]),
        json!({"hparam/loss": null, "train/loss": 250, "val/acc": 250, "val/loss": 250})
    );
}

#[test]
fn renumbering_is_no_change() {
    let plus = |by: u64| {
        move |found: &Captures| format!("{}{}", &found[1], found[2].parse::<u64>().unwrap() + by)
    };
    let resnet = logged_graph("torch-resnet18-graph", ".");
    let mut shifted = renamed(&resnet, r"^(ResNet.*[/.])(\d+)$", plus(7));
    shifted.node.reverse();
    assert_eq!(changes(&resnet, &shifted), [""; 0]);
    for (case, run) in [("tf1-mnist-cnn", "train"), ("tf1-control-flow", ".")] {
        let graph = logged_graph(case, run);
        assert_eq!(changes(&graph, &renamed(&graph, r"(_)(\d+)\b", plus(1))), [""; 0], "{case}");
    }
    assert_eq!(changes(&stack(1, 6), &stack(4, 6)), [""; 0]);
}

#[test]
fn a_layer_added_to_a_stack_of_identical_layers_is_one_change() {
    assert_eq!(changes(&stack(1, 30), &stack(1, 31)), ["added scope dense_31"]);
    assert_eq!(changes(&stack(1, 3), &stack(1, 2)), ["removed scope dense_3"]);
}

#[test]
fn added_nodes_are_listed_before_shape_changes() {
    let (a, mut b) = (stack(1, 2), stack(1, 3));
    b.node[4] = with_shapes(b.node[4].clone(), &[&[8, 8]]);
    assert_eq!(changes(&a, &b), ["added scope dense_3", "changed op dense_2/w shape"]);
}

#[test]
fn type_shape_attributes_and_wiring_are_changes() {
    let (a, mut b) = (stack(1, 6), stack(11, 6));
    b.node[3].op = "Tanh".into();
    b.node[4] = with_shapes(b.node[4].clone(), &[&[8, 8]]);
    b.node[8] = with_attr(b.node[8].clone(), "transpose_b", Attr::B(true));
    b.node[11].input.reverse();
    let mut found = changes(&a, &b);
    found.sort();
    let expected = ["11/act type", "12/w shape", "13/MatMul transpose_b", "14/MatMul inputs"];
    assert_eq!(found, expected.map(|change| format!("changed op dense_{change}")));
}

#[test]
fn a_pytorch_module_that_is_swapped_keeps_its_place() {
    let a = logged_graph("torch-resnet18-graph", ".");
    let mut b = renamed(&a, r"^ResNet/ReLU\[relu\]", |_| "ResNet/GELU[relu]".into());
    b.node
        .iter_mut()
        .filter(|node| node.name.contains("GELU"))
        .for_each(|node| node.op = "aten::gelu".into());
    assert_eq!(changes(&a, &b), ["changed op ResNet/GELU[relu]/aten::gelu type"]);
}

#[test]
fn a_wider_mlp_is_two_lines_for_all_blocks() {
    let logdir = fixture("../models/tb");
    let printed = stdout_of(command("diff", &logdir).args(["wrapped", "wrapped_mlp256"]));
    let expected = "Graph
  m.transformer.h.[0-5].mlp.c_fc: 128 → 256 outputs
  m.transformer.h.[0-5].mlp.c_proj: 128 → 256 inputs
";
    assert!(printed.ends_with(expected), "{printed}");
}

#[test]
fn model_files_are_compared_by_module_with_a_total() {
    let diff = |a: &str, b: &str, flags: &[&str]| {
        let folder = fixture("../models/edits");
        stdout_of(scopeboard_tests::board().current_dir(folder).args(["diff", a, b]).args(flags))
    };
    let printed = diff("base.onnx", "edited.onnx", &[]);
    assert!(printed.ends_with("order\n  in all: 396 → 428 parameters\n"), "{printed}");
    let found: Value =
        serde_json::from_str(&diff("base.onnx", "edited.onnx", &["--json"])).unwrap();
    let stem = json!({
        "change": "changed", "name": "stem", "names": ["stem"], "node": "stem", "ancestors": [],
        "summary": "kernel 3×3 → 5×5, 64 more parameters", "parameters": 64, "housekeeping": false,
    });
    assert_eq!(found["graph"]["modules"][0], stem);
    assert_eq!(found["graph"]["parameters"], json!({"a": 396, "b": 428}));

    let printed = diff("base.onnx", "trained.onnx", &[]);
    assert!(
        printed.ends_with("differ.\nThe values of their weights were not compared.\n"),
        "{printed}"
    );
    let printed = diff("base.onnx", "base.pt2", &[]);
    assert!(printed.contains("only their weights are compared") && printed.ends_with("the same\n"));
}

#[test]
fn both_graphs_are_coloured_in_one_drawing() {
    let a = graph_def(nodes("x Placeholder; old/y Relu x; z Neg old/y"));
    let b = graph_def(nodes("x Placeholder; z Neg x; new Exp z"));
    let runs = logdir([("a", Log::new(0.0).graph(0.0, &a)), ("b", Log::new(0.0).graph(0.0, &b))]);
    let file = runs.path().join("both.svg");
    stdout_of(command("diff", runs.path()).args(["a", "b", "-o"]).arg(&file));
    let svg = fs::read_to_string(file).unwrap();
    let tint = |id: &str| {
        let node = svg.lines().find(|line| line.contains(&format!("data-id=\"{id}\""))).unwrap();
        node.split_once("fill=\"").map(|(_, rest)| &rest[..7])
    };
    assert_eq!(["x", "old", "new"].map(tint), [None, Some("#ef3b4a"), Some("#10b981")]);
    let question = json!({"run": "b", "against": "a", "view": {"colour": "changes"}});
    assert_eq!(Server::start(runs.path()).loaded().api("graph/draw", question)["svg"], svg);
}

#[test]
fn an_unknown_run_is_bad_usage() {
    let output =
        command("diff", &fixture("resumed")).args(["purge-step", "purge"]).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("there is no run \"purge\""));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(5), cases: 25, ..<_>::default() })]

    #[test]
    fn any_numbering_of_a_random_graph_is_the_same_graph(
        wiring in prop::collection::vec((any::<bool>(), any::<prop::sample::Index>(), any::<prop::sample::Index>()), 1..30),
        shuffled in Just(Vec::from_iter(0..31)).prop_shuffle(),
    ) {
        let numbered = |numbers: &[usize]| {
            let mut names = vec![String::from("x")];
            let mut text = String::from("x Placeholder");
            for (&(adds, left, right), number) in wiring.iter().zip(numbers) {
                let op = if adds { "Add" } else { "Mul" };
                text += &format!("; {op}_{number} {op} {} {}", left.get(&names), right.get(&names));
                names.push(format!("{op}_{number}"));
            }
            graph_def(nodes(&text))
        };
        prop_assert_eq!(changes(&numbered(&Vec::from_iter(0..31)), &numbered(&shuffled)), [""; 0]);
    }
}
