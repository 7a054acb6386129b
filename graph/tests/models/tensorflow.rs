//! Frozen graphs, SavedModels and `.keras` files. One small network was saved in each format.

use std::fs;

use scopeboard_graph::WeightStatistics;

use crate::files::*;
use crate::support::{fixture, open, outline};

const FORMATS: [(&str, &str); 3] = [
    ("net.keras", "net/wide"),
    ("frozen.pb", "net/wide/MatMul"),
    ("exported/saved_model.pb", "net/wide/MatMul"),
];

fn numbers(row: &WeightStatistics) -> [f64; 3] {
    [row.min, row.max, row.mean].map(Option::unwrap)
}

#[test]
fn every_format_has_the_parameters_and_the_values_that_keras_has() {
    let expected = expected("tensorflow");
    for (file, node) in FORMATS {
        let path = fixture("tensorflow").join(file);
        assert_eq!(parameters(&open(&path).unwrap()), expected["parameters"], "{file}");
        let kernel = &statistics(&path, node)[0];
        assert_eq!((&*kernel.shape, &*kernel.dtype), ("36×40", "float32"), "{file}");
        for (index, number) in numbers(kernel).into_iter().enumerate() {
            assert!((number - expected["wide"][index].as_f64().unwrap()).abs() < 1e-12, "{file}");
        }
    }
}

#[test]
fn each_layer_has_its_own_parameters() {
    for (file, _) in FORMATS {
        let graph = open(&fixture("tensorflow").join(file)).unwrap();
        for (layer, count) in expected("tensorflow")["layers"].as_object().unwrap() {
            let facts = graph.details(&format!("net/{layer}")).map_or(Vec::new(), |it| it.facts);
            let found = facts.iter().find(|(name, _)| *name == "Parameters");
            let found = found.map_or("0".into(), |(_, text)| text.replace(',', ""));
            assert_eq!(found, count.to_string(), "{layer} in {file}");
        }
    }
}

#[test]
fn a_frozen_graph_keeps_every_node() {
    let graph = open(&fixture("tensorflow/frozen.pb")).unwrap();
    assert_eq!(total(&graph, "ops"), expected("tensorflow")["frozen_nodes"]);
    assert!(outline(&graph).contains("NoOp [aside]"));
}

#[test]
fn a_saved_model_shows_what_its_signature_runs() {
    let path = fixture("tensorflow/module/saved_model.pb");
    let wanted = "x\nmul with scale\n  <- x (?×2×3)\nadd with shift\n  <- mul (?×2×3)\ny\n  <- add (?×2×3)\n";
    assert_eq!(outline(&open(&path).unwrap()), wanted);
    assert_eq!(numbers(&statistics(&path, "mul")[0]), [1.0, 6.0, 3.0]);
}

#[test]
fn a_saved_model_of_tensorflow_1_has_its_saver_set_aside() {
    let path = fixture("tensorflow/tf1/saved_model.pb");
    assert!(outline(&open(&path).unwrap()).contains("save/ (25 ops) [aside]"));
    assert_eq!(numbers(&statistics(&path, "layer/w/(w)")[0]), [1.0, 9.0, 4.0]);
}

#[test]
fn a_saved_model_is_drawn_without_its_checkpoint() {
    let folder = copy_of("tensorflow/exported");
    let path = folder.path().join("saved_model.pb");
    let whole = outline(&open(&fixture("tensorflow/exported/saved_model.pb")).unwrap());
    assert_eq!(outline(&open(&path).unwrap()), whole);

    let index = fs::read(fixture("tensorflow/exported/variables/variables.index")).unwrap();
    fs::create_dir(folder.path().join("variables")).unwrap();
    for at in (0..index.len()).step_by(23) {
        let mut damaged = index.clone();
        damaged[at] ^= 0xf3;
        fs::write(folder.path().join("variables/variables.index"), damaged).unwrap();
        assert_eq!(outline(&open(&path).unwrap()), whole);
    }
}

#[test]
fn keras_weights_that_cannot_be_read_give_no_count() {
    let folder = copy_of("tensorflow");
    let path = folder.path().join("net.keras");
    let mut bytes = fs::read(&path).unwrap();
    let signature = bytes.windows(4).position(|bytes| bytes == b"\x89HDF").unwrap();
    bytes[signature] = 0;
    fs::write(&path, bytes).unwrap();
    let graph = open(&path).unwrap();
    assert_eq!(parameters(&graph), 0);
    assert!(outline(&graph).contains("so parameters are not counted"));
}
