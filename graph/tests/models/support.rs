use std::path::{Path, PathBuf};

use scopeboard_graph::import::DiskFile;
use scopeboard_graph::{Error, Graph, View};

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/fixtures/models").join(name)
}

pub fn open(path: &Path) -> Result<Graph, Error> {
    Graph::from_file(&DiskFile::open(path).map_err(Error::Read)?)
}

/// The outline with every scope open.
pub fn outline(graph: &Graph) -> String {
    let mut text = Vec::new();
    graph.show(&View { all: true, ..View::default() }).write_outline(&mut text).unwrap();
    String::from_utf8(text).unwrap()
}
