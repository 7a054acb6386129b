//! What a model shows before any click, and how to get at what it folds away.

use scopeboard_graph::View;
use serde_json::Value;

use crate::support::{drawn, fixture, labelled, nodes, open};

#[test]
fn an_exported_transformer_shows_its_embeddings_its_blocks_and_its_head() {
    let first = drawn(&open(&fixture("gpt_dynamo.onnx")).unwrap(), &View::default());
    assert!(nodes(&first).len() < 20 && first["height"].as_i64() < Some(1200));
    let tops = ["wte", "h.0", "h.1", "ln_f", "lm_head"]
        .map(|label| labelled(&first, label).unwrap()["y"].as_i64());
    assert!(tops.is_sorted(), "{tops:?}");
    let block = labelled(&first, "h.0").unwrap();
    assert_eq!(block["open"], false);
    assert!(block["detail"].as_str().unwrap().ends_with("2 heads"), "{block}");
}

#[test]
fn a_file_of_weights_is_one_column_in_the_order_of_the_model() {
    let first = drawn(&open(&fixture("st_a/model.safetensors")).unwrap(), &View::default());
    let closed: Vec<&Value> = nodes(&first).iter().filter(|node| node["open"] == false).collect();
    let labels: Vec<&str> = closed.iter().map(|node| node["label"].as_str().unwrap()).collect();
    assert_eq!(labels.join(" "), "wte wpe ln_1 c_attn c_proj ln_2 c_fc c_proj h.1 ln_f");
    assert!(closed.is_sorted_by(|a, b| a["y"].as_i64() < b["y"].as_i64()));
    assert!(closed[3]["detail"].as_str().unwrap().starts_with("weight 32×96 · bias 96"));
}
