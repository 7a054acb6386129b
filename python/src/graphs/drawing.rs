//! Draws a graph, for `scopeboard.graph`.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use pyo3::prelude::*;
use scopeboard::answers::overlay::attached_tags;
use scopeboard::files::{format_of, write_file};
use scopeboard::query::graphs::export::{Export, Format};
use scopeboard::query::graphs::select;
use scopeboard::query::load::Loader;
use scopeboard_graph::Graph;
use scopeboard_graph::import::GRAPH_DEF;
use scopeboard_reader::{Logdir, Tag, path_text};
use scopeboard_web::sheets::Sheets;

use crate::query;

#[pyclass(frozen)]
pub(super) struct LoadedGraph(Arc<Loaded>);

struct Loaded {
    graph: Graph,
    tags: Vec<(Tag, String)>,
}

/// `True` for every scope, or the names of some.
#[derive(FromPyObject)]
enum Expand {
    All(bool),
    Scopes(Vec<String>),
}

#[pymethods]
impl LoadedGraph {
    #[staticmethod]
    fn decode(py: Python<'_>, graph_def: &[u8]) -> PyResult<Self> {
        let bytes = graph_def.to_vec();
        query::run(py, |_| {
            let graph = Graph::from_bytes(&GRAPH_DEF, bytes)?;
            Ok(Self(Loaded { graph, tags: Vec::new() }.into()))
        })
    }

    #[staticmethod]
    fn open(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        query::run(py, |interrupted| {
            let store = query::load(Loader::new(Logdir::new([path])?.with_models()), interrupted)?;
            let trials = store.trials();
            let (run, graph) = select::only_graph(&trials, None, "by its path")
                .with_context(|| format!("in {}", store.logdir()))?;
            let placed = attached_tags(run, &graph).into_iter();
            let tags = placed.map(|one| (one.tag.clone(), one.at.node)).collect();
            Ok(Self(Loaded { graph, tags }.into()))
        })
    }

    fn text(&self, py: Python<'_>, expand: Expand, detail: bool) -> PyResult<String> {
        let loaded = self.0.clone();
        query::run(py, move |_| loaded.export(Format::Text, expand, detail))
    }

    fn svg(&self, py: Python<'_>, expand: Expand) -> PyResult<String> {
        let loaded = self.0.clone();
        query::run(py, move |_| loaded.export(Format::Svg, expand, false))
    }

    /// The HTML, and the top level as SVG unless that is too large.
    fn for_notebook(&self, py: Python<'_>) -> PyResult<(String, Option<String>)> {
        let loaded = self.0.clone();
        query::run(py, move |_| {
            let sheets = Sheets::new(&loaded.graph);
            let still = || loaded.export(Format::Svg, Expand::All(false), false);
            Ok((sheets.to_string(), sheets.has_top_level().then(still).transpose()?))
        })
    }

    fn save(&self, py: Python<'_>, path: PathBuf, expand: Expand, detail: bool) -> PyResult<()> {
        let loaded = self.0.clone();
        query::run(py, move |interrupted| {
            let format = format_of(&path, &Format::extensions(detail));
            let text =
                loaded.export(format.map_err(|why| anyhow!("save {why}"))?, expand, detail)?;
            interrupted.check()?;
            write_file(&path, |out| out.write_all(text.as_bytes()))
                .with_context(|| format!("cannot write {}", path_text(&path)))
        })
    }
}

impl Loaded {
    fn export(&self, format: Format, expand: Expand, detail: bool) -> Result<String> {
        let Self { graph, tags } = self;
        let view = match expand {
            Expand::All(all) => select::view(graph, &[], all),
            Expand::Scopes(scopes) => select::view(graph, &scopes, false),
        }?;
        ensure!(
            !detail || format == Format::Text,
            "detail goes only with text, such as a .txt file"
        );
        let is_expanded = view.all || !view.open.is_empty();
        ensure!(!is_expanded || format != Format::Html, "expand does not go with an HTML file");
        let mut bytes = Vec::new();
        // The drawing and the outline hold the notes themselves.
        Export { graph, tags, view, format, detail }.write(&mut bytes, |_| {})?;
        Ok(String::from_utf8(bytes)?)
    }
}
