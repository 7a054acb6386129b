//! `board diff`

mod text;

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use scopeboard_graph::{Colouring, View};
use scopeboard_reader::Store;
use scopeboard_web::graph::svg;

use super::input::{Input, Logs};
use super::output::Output;
use super::terminal::printable;
use super::{Usage, models};
use crate::answers::diff::{self, Diff};
use crate::query::graphs::GraphCache;

/// The SVG expands the scopes that contain the first changes, up to this many changes.
const CHANGES_SHOWN: usize = 20;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The baseline: a run in --logdir or, without that flag, the path of a model file or a run
    #[arg(value_name = "RUN|FILE")]
    a: String,
    /// The run or model file to compare with the baseline
    #[arg(value_name = "RUN|FILE")]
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
    let (input, store, names) = load([a, b], logs)?;
    let names = [&*names[0], &*names[1]];
    let [a, b] = diff::find(&store, names).map_err(|cause| Usage(printable(&cause)))?;
    let cache = GraphCache::default();
    models::load_all(&store, &cache).into_iter().collect::<Result<()>>()?;
    let mut diff = Diff::new([&a, &b], &store.workspace(), &cache, input.restarts());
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
    let changes = graph.modules.iter().filter(|change| !change.housekeeping).take(CHANGES_SHOWN);
    let view = View {
        open: changes.flat_map(|change| change.ancestors.clone()).collect(),
        ..View::default()
    };
    output.write(|out| out.write_all(svg(&merged.show(&view).draw(Colouring::Changes)).as_bytes()))
}

/// Reads what the two arguments name, and gives the keys of their trials.
fn load(typed: [String; 2], logs: Logs) -> Result<(Input, Arc<Store>, [String; 2])> {
    if logs.are_given() {
        // Shell completion adds a slash to a folder's name.
        let names =
            typed.each_ref().map(|name| name.trim_start_matches("./").trim_end_matches('/'));
        let names = names.map(|name| if name.is_empty() { "." } else { name });
        let input = Input::of_runs(logs, &names);
        let store = input.load()?;
        return Ok((input, store, names.map(String::from)));
    }
    let is_path = |text: &String| text.contains("://") || Path::new(text).exists();
    if let Some(missing) = typed.iter().find(|text| !is_path(text)) {
        let hint = "to compare two runs by name, give their folder, as in --logdir=log";
        bail!(Usage(format!("there is no file or folder {missing:?}; {hint}")));
    }
    let input = Input::of_paths(logs, &typed).with_models();
    let store = input.load()?;
    let [a, b] = typed.map(|path| store.logdir().run_id(path.as_ref()));
    Ok((input, store, [a?, b?]))
}
