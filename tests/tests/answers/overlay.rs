use scopeboard_tests::graph::{graph_def, nodes};
use scopeboard_tests::log::Log;
use scopeboard_tests::{Server, fault, fixture, stdout_of};
use serde_json::{Value, json};

use crate::{command, items, json_of, logdir, logged_graph, text};

/// Each tag that was matched to a node, with that node and the tag's family.
fn placed(server: &Server, run: &str) -> Vec<[String; 3]> {
    let found = server.api("graph/tags", json!({"run": run}));
    items(&found["tags"])
        .map(|one| ["tag", "node", "family"].map(|key| text(&one[key]).into()))
        .collect()
}

#[track_caller]
fn assert_places(case: &str, run: &str, expected: &[[&str; 3]]) {
    let graph = Log::new(0.0).graph(0.0, &logged_graph(case, run));
    let runs =
        logdir([(".", expected.iter().fold(graph, |log, [tag, ..]| log.values(tag, [1.0])))]);
    let found = placed(&Server::start(runs.path()).loaded(), ".");
    for row @ [tag, ..] in expected {
        let unplaced = [*tag, "-", "-"].map(String::from);
        assert_eq!(found.iter().find(|one| one[0] == *tag).unwrap_or(&unplaced), row);
    }
}

#[test]
fn pytorchs_parameter_names_find_their_modules_or_nothing() {
    let conv = "ResNet/Sequential[layer1]/BasicBlock[0]/Conv2d[conv1]";
    assert_places(
        "torch-resnet18-graph",
        ".",
        &[
            ["layer1.0.conv1.weight", conv, "*"],
            ["grad_2.0_norm/module.layer1.0.conv1.weight", conv, "grad_2.0_norm/*"],
            ["layer1/0/conv1/weight/grad", conv, "*/grad"],
            ["conv1.weight.grad", "ResNet/Conv2d[conv1]", "*.grad"],
            ["layer9.0.conv1.weight", "-", "-"],
            ["layer9/0/conv1/weight", "-", "-"],
            ["teacher.fc.weight", "-", "-"],
            ["conv10.weight", "-", "-"],
            ["train/loss", "-", "-"],
        ],
    );
    let layer = "Transformer/TransformerDecoder[decoder]/TransformerDecoderLayer[1]";
    assert_places(
        "torch-transformer-graph",
        ".",
        &[
            ["g/decoder.layers.1.linear2.bias", &format!("{layer}/Linear[linear2]"), "g/*"],
            [
                "g/decoder.layers.1.self_attn.out_proj.weight",
                &format!("{layer}/MultiheadAttention[self_attn]"),
                "g/*",
            ],
        ],
    );
}

#[test]
fn tensorflows_tags_find_their_variables_and_watched_ops() {
    let server = Server::start(&fixture("tf1-mnist-cnn")).loaded();
    insta::assert_snapshot!(
        placed(&server, "train").iter().map(|row| row.join("  ")).collect::<Vec<_>>().join("\n")
    );
    assert_places(
        "tf1-mnist-cnn",
        "train",
        &[
            ["gradient_norm/fc1/weights:0", "fc1/weights", "gradient_norm/*"],
            ["time/input", "-", "-"],
            ["gradients/total", "-", "-"],
        ],
    );
}

#[test]
fn kerass_histograms_find_their_layers() {
    let found = placed(&Server::start(&fixture("keras3-fit")).loaded(), "train");
    assert_eq!(found.len(), 10);
    for [tag, node, family] in found {
        assert_eq!((tag.rsplitn(3, '/').last(), &*family), (Some(&*node), "*/histogram"));
    }
}

#[test]
fn with_no_graph_the_parameter_names_make_one() {
    let names =
        ["stem.weight", "stem.bias", "blocks.0.attn.weight", "blocks.0.mlp.weight", "head.weight"];
    let log =
        (names.iter().zip(1..)).fold(Log::new(0.0).values("loss", [1.0]), |log, (name, size)| {
            log.values(&format!("grad_norm/{name}"), [size as f32, size as f32 / 2.0])
        });
    let runs = logdir([(".", log)]);
    insta::assert_snapshot!(stdout_of(
        command("graph", runs.path()).args(["--expand-all", "--format=text"])
    ));
    let drawn = json_of(command("graph", runs.path()).arg("--format=json"));
    let blocks = items(&drawn["nodes"]).find(|node| node["id"] == "blocks").unwrap();
    assert_eq!(
        blocks["tags"],
        json!(["grad_norm/blocks.0.attn.weight", "grad_norm/blocks.0.mlp.weight"])
    );

    let server = Server::start(runs.path()).loaded();
    let family = server.api("graph/family", json!({"run": ".", "family": "grad_norm/*"}));
    assert_eq!((&family["steps"], items(&family["values"]).count()), (&json!(["0", "1"]), 5));
    assert_eq!(family["values"][2], json!(["grad_norm/head.weight", [5.0, 2.5]]));
}

#[test]
fn a_family_of_histograms_has_a_size_at_each_step() {
    let server = Server::start(&fixture("keras3-fit")).loaded();
    let family = server
        .api("graph/family", json!({"run": "train", "family": "*/histogram", "histograms": true}));
    let gamma = items(&family["values"]).find(|row| text(&row[0]).contains("gamma")).unwrap();
    assert_eq!(
        items(&gamma[1]).filter(|size| (size.as_f64().unwrap() - 1.0).abs() < 0.1).count(),
        10
    );
}

#[test]
fn the_first_op_that_was_not_finite_is_located() {
    let graph = graph_def(nodes("x Placeholder; loss/Log Log x; loss/Neg Neg loss/Log"));
    let runs = logdir([(
        ".",
        Log::new(0.0).graph(0.0, &graph).text(1.0, 7, "first_non_finite", "loss/Log"),
    )]);
    let found = Server::start(runs.path()).loaded().api("graph/tags", json!({"run": "."}));
    assert_eq!(
        found["nonFinite"],
        json!({"op": "loss/Log", "node": "loss/Log", "ancestors": ["loss"], "step": "7"})
    );
}

fn gradient_norms(case: &str, run: &str) -> Value {
    let server = Server::start(&fault(case)).loaded();
    server.api("graph/family", json!({"run": run, "family": "grad_norm/*"}))
}

#[test]
fn an_encoder_and_a_decoder_each_get_their_own_gradients() {
    let tags = placed(&Server::start(&fault("autoencoder")).loaded(), ".");
    let family = gradient_norms("autoencoder", ".");
    let mean_at_step_2 = |layer: &str| {
        let node = format!("AE/Linear[{layer}]");
        let is_own = |row: &&Value| tags.iter().any(|one| row[0] == one[0] && one[1] == node);
        let own = items(&family["values"]).filter(is_own).map(|row| row[1][2].as_f64().unwrap());
        format!("{:.1e}", own.sum::<f64>() / 2.0)
    };
    assert_eq!(
        ["enc.0", "enc.1", "enc.2", "dec.0", "dec.1", "dec.2"].map(mean_at_step_2),
        ["1.1e-4", "5.9e-4", "3.2e-3", "2.6e-2", "3.1e-1", "2.8e0"]
    );
}

#[test]
fn tags_find_the_modules_in_a_dictionary() {
    let tags = placed(&Server::start(&fault("module-dict")).loaded(), ".");
    assert_eq!(tags.len(), 29);
    for [tag, node, family] in tags {
        let expected = match tag.split(['/', '.']).collect::<Vec<_>>()[1..] {
            ["transformer", "h", block, "ln", _] => format!("Block[{block}]/LayerNorm[ln]"),
            ["transformer", "h", block, "fc", _] => format!("Block[{block}]/Linear[fc]"),
            ["transformer", "wte", _] => "Embedding[wte]".into(),
            ["transformer", "ln_f", _] => "LayerNorm[ln_f]".into(),
            _ => "Linear[lm_head]".into(),
        };
        assert_eq!((node, &*family), (format!("GPT/{expected}"), "grad_norm/*"));
    }
}

#[test]
fn the_slider_has_the_steps_of_every_tag() {
    let all: Vec<String> = (0..100).map(|step| step.to_string()).collect();
    for run in ["starts", "stops"] {
        assert_eq!(gradient_norms("frozen-layers", run)["steps"], json!(all), "{run}");
    }
}

#[test]
fn the_slider_stops_where_a_value_is_first_not_finite() {
    let family = gradient_norms("nan-between-stops", ".");
    let stop = items(&family["steps"]).position(|step| step == "702").unwrap();
    let broken = items(&family["values"]).filter(|row| row[1][stop] == "NaN");
    assert_eq!(broken.map(|row| text(&row[0])).collect::<Vec<_>>(), ["grad_norm/2.weight"]);
    assert_eq!(items(&family["steps"]).count(), 201);
}
