//! What the tests of the file formats share.

use std::fs;
use std::path::Path;

use scopeboard_graph::import::DiskFile;
use scopeboard_graph::{Colouring, Graph, View, WeightStatistics};
use serde_json::Value;
use tempfile::TempDir;

use crate::support::{fixture, open};

/// What the producer said of the fixtures in `folder`.
pub fn expected(folder: &str) -> Value {
    serde_json::from_slice(&fs::read(fixture(folder).join("expected.json")).unwrap()).unwrap()
}

pub fn copy_of(folder: &str) -> TempDir {
    let copy = TempDir::new().unwrap();
    for entry in fs::read_dir(fixture(folder)).unwrap().map(Result::unwrap) {
        if entry.path().is_file() {
            fs::copy(entry.path(), copy.path().join(entry.file_name())).unwrap();
        }
    }
    copy
}

pub fn disk(path: &Path) -> DiskFile {
    DiskFile::open(path).unwrap()
}

pub fn error(path: &Path) -> String {
    open(path).err().expect("the file is refused").to_string()
}

pub fn statistics(path: &Path, node: &str) -> Vec<WeightStatistics> {
    open(path).unwrap().weight_statistics(node, &disk(path))
}

/// The nodes of the JSON that have no parent.
fn top_nodes(graph: &Graph) -> Vec<Value> {
    let drawing = graph.show(&View::default()).draw(Colouring::default());
    let json = serde_json::to_value(drawing.json([])).unwrap();
    let nodes = json["nodes"].as_array().unwrap().iter();
    nodes.filter(|node| node["parent"].is_null()).cloned().collect()
}

/// The ids of the top level, sorted.
pub fn top_level(graph: &Graph) -> Vec<String> {
    let mut ids: Vec<String> =
        top_nodes(graph).iter().map(|node| node["id"].as_str().unwrap().into()).collect();
    ids.sort();
    ids
}

/// The sum of a key of the JSON over the top level.
pub fn total(graph: &Graph, key: &str) -> u64 {
    top_nodes(graph).iter().map(|node| node[key].as_u64().unwrap()).sum()
}

pub fn parameters(graph: &Graph) -> u64 {
    total(graph, "parameters")
}
