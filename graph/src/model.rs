//! The public API, which must not break.

use std::path::Path;
use std::{fmt, io};

use crate::import::{DiskFile, GRAPH_DEF};
use crate::{Colouring, Error, Graph, View};

/// A model's graph, and which of its scopes are open. Its outputs equal those of `board graph`.
pub struct Model {
    graph: Graph,
    view: View,
}

impl Model {
    /// Reads a model file in any format that `board graph` draws.
    ///
    /// ```
    /// let error = scopeboard_graph::Model::open("missing.onnx").unwrap_err();
    /// assert_eq!(error.kind(), std::io::ErrorKind::NotFound);
    /// assert!(error.to_string().starts_with("missing.onnx: "));
    /// ```
    ///
    /// # Errors
    ///
    /// Fails if the file cannot be read, and with [`io::ErrorKind::InvalidData`] if it holds no
    /// model that can be drawn. The message names the file.
    pub fn open(path: impl AsRef<Path>) -> io::Result<Self> {
        let path = path.as_ref();
        let model = DiskFile::open(path).and_then(|file| Self::new(Graph::from_file(&file)));
        model.map_err(|cause| io::Error::new(cause.kind(), format!("{}: {cause}", path.display())))
    }

    /// Reads an encoded `tensorflow.GraphDef`, such as the engine's `Graph::export` returns.
    ///
    /// # Errors
    ///
    /// Fails with [`io::ErrorKind::InvalidData`] if the bytes hold no graph that can be drawn.
    pub fn from_graph_def(bytes: &[u8]) -> io::Result<Self> {
        Self::new(Graph::from_bytes(&GRAPH_DEF, bytes.to_vec()))
    }

    fn new(graph: Result<Graph, Error>) -> io::Result<Self> {
        let graph = graph.map_err(|error| match &error {
            Error::Read(cause) if cause.kind() != io::ErrorKind::UnexpectedEof => {
                io::Error::new(cause.kind(), error.to_string())
            }
            _ => io::Error::new(io::ErrorKind::InvalidData, error.to_string()),
        })?;
        Ok(Self { graph, view: View::default() })
    }

    /// Opens a scope or a stack, and the scopes around it, as `--expand` does.
    ///
    /// # Errors
    ///
    /// Fails with [`io::ErrorKind::InvalidInput`] if the graph has no scope of this name.
    pub fn expand(mut self, scope: &str) -> io::Result<Self> {
        let unknown = || format!("the graph has no scope {scope:?}");
        let path = self.graph.path_to(scope);
        let path = path.ok_or_else(|| io::Error::new(io::ErrorKind::InvalidInput, unknown()))?;
        self.view.open.extend(path);
        Ok(self)
    }

    /// Opens every scope, as `--expand-all` does.
    #[must_use]
    pub fn expand_all(mut self) -> Self {
        self.view.all = true;
        self
    }

    /// The visible nodes and their inputs, as `--format text` writes them.
    pub fn outline(&self) -> String {
        text(|out| self.graph.show(&self.view).write_outline(out))
    }

    /// Every op of the model with its attributes and operands, as `--detail` writes them. Closed
    /// scopes are included.
    pub fn detailed_outline(&self) -> String {
        text(|out| self.graph.write_detail(&self.view, out))
    }

    /// The visible nodes and edges with their coordinates, as `--format json` writes them. The
    /// coordinates may change with any release.
    pub fn json(&self) -> String {
        let drawing = self.graph.show(&self.view).draw(Colouring::default());
        text(|out| Ok(serde_json::to_writer(out, &drawing.json([]))?)) + "\n"
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Model").finish_non_exhaustive()
    }
}

fn text(write: impl FnOnce(&mut Vec<u8>) -> io::Result<()>) -> String {
    let mut bytes = Vec::new();
    write(&mut bytes).expect("writing to memory does not fail");
    String::from_utf8(bytes).expect("only text was written")
}
