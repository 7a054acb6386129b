//! What the fuzz targets of the model formats share.

use std::io;
use std::ops::Range;

use bytes::Bytes;
use scopeboard_graph::import::ModelFile;
use scopeboard_graph::{Colouring, Graph, View};

struct Memory<'a> {
    name: &'a str,
    bytes: Bytes,
}

impl ModelFile for Memory<'_> {
    fn name(&self) -> &str {
        self.name
    }

    fn size(&self) -> u64 {
        self.bytes.len() as u64
    }

    fn read(&self, range: Range<u64>) -> io::Result<Bytes> {
        Ok(self.bytes.slice(range.start as usize..range.end as usize))
    }
}

/// Imports a file. If it is a model, draws the model and reads some of its weights.
pub fn open(name: &str, bytes: Vec<u8>) {
    let file = Memory { name, bytes: bytes.into() };
    let Ok(graph) = Graph::from_file(&file) else { return };
    graph.show(&View { all: true, ..View::default() }).write_outline(&mut io::sink()).unwrap();
    let drawing = graph.show(&View::default()).draw(Colouring::default());
    let json = serde_json::to_value(drawing.json([])).unwrap();
    for node in json["nodes"].as_array().unwrap().iter().take(30) {
        graph.weight_statistics(node["id"].as_str().unwrap(), &file);
    }
}
