//! `board diff`

mod text;

use anyhow::{Context, Result};
use scopeboard_graph::{Colouring, View};
use scopeboard_web::graph::svg;

use super::Usage;
use super::input::{Input, Logs};
use super::output::Output;
use super::terminal::printable;
use crate::answers::diff::{self, Diff};
use crate::query::graphs::GraphCache;

/// The SVG expands the scopes that contain the first changes, up to this many changes.
const CHANGES_SHOWN: usize = 20;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The baseline run, such as the last good run
    #[arg(value_name = "RUN")]
    a: String,
    /// The run to compare with the baseline
    #[arg(value_name = "RUN")]
    b: String,
    #[command(flatten)]
    logs: Logs,
    /// Print the differences as JSON. To draw the graph differences instead, use -o FILE.svg
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    output: Output,
}

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Text,
    Json,
    Svg,
}

const EXTENSIONS: [(&str, Format); 3] =
    [("txt", Format::Text), ("json", Format::Json), ("svg", Format::Svg)];

pub(super) fn run(Args { a, b, logs, json, output }: Args) -> Result<()> {
    let format = output.format(json.then_some(Format::Json), &EXTENSIONS)?;
    // Shell completion adds a slash to a folder's name.
    let names = [&a, &b].map(|name| name.trim_start_matches("./").trim_end_matches('/'));
    let names = names.map(|name| if name.is_empty() { "." } else { name });
    let input = Input::of_runs(logs, &names);
    let [a, b] = diff::find(&*input.load()?, names).map_err(|cause| Usage(printable(&cause)))?;
    let mut diff = Diff::new([&a, &b], &GraphCache::default(), input.restarts());
    // A run that is asked for by its id keeps that id in the answer.
    for (id, trial, asked) in [(&mut diff.a, &a, names[0]), (&mut diff.b, &b, names[1])] {
        if trial.runs().any(|run| **run.name() == *asked) {
            *id = asked.into();
        }
    }
    if format == Format::Json {
        return output.write_json(&diff);
    }
    if format == Format::Text {
        return output.write(|out| text::write(out, &diff));
    }
    let graph = diff.graph.context("neither run has a graph")?;
    let merged = graph.drawing.context(graph.problem.unwrap_or_default())?;
    let changes = graph.changes.iter().filter(|change| !change.housekeeping).take(CHANGES_SHOWN);
    let view = View {
        open: changes.flat_map(|change| change.ancestors.clone()).collect(),
        ..View::default()
    };
    output.write(|out| out.write_all(svg(&merged.show(&view).draw(Colouring::Changes)).as_bytes()))
}
