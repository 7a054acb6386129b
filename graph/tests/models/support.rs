use std::path::{Path, PathBuf};

use scopeboard_graph::import::DiskFile;
use scopeboard_graph::{Colouring, Error, Graph, View};
use serde_json::Value;

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/fixtures/models").join(name)
}

pub fn open(path: &Path) -> Result<Graph, Error> {
    Graph::from_file(&DiskFile::open(path).map_err(Error::Read)?)
}

pub fn drawn(graph: &Graph, view: &View) -> Value {
    serde_json::to_value(graph.show(view).draw(Colouring::Structure).json([])).unwrap()
}

pub fn nodes(drawn: &Value) -> &[Value] {
    drawn["nodes"].as_array().unwrap()
}

pub fn labelled<'a>(drawn: &'a Value, label: &str) -> Option<&'a Value> {
    nodes(drawn).iter().find(|node| node["label"] == label)
}

/// The outline with every scope open.
pub fn outline(graph: &Graph) -> String {
    let mut text = Vec::new();
    graph.show(&View { all: true, ..View::default() }).write_outline(&mut text).unwrap();
    String::from_utf8(text).unwrap()
}
