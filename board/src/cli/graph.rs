//! `board graph`

use anyhow::{Result, bail};
use scopeboard_graph::{Colouring, View};

use super::Usage;
use super::input::{FORMAT_ABBREVIATIONS, Input};
use super::output::Output;
use super::terminal::print_stderr;
use crate::answers::overlay;
use crate::query::graphs::export::{Export, Format};
use crate::query::graphs::select;
use crate::query::profile::{self, ProfileCache};

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    input: Input,
    /// Open this scope or stack, and the scopes that contain it; can be repeated
    #[arg(long, value_name = "SCOPE", allow_hyphen_values = true)]
    expand: Vec<String>,
    /// Open every scope
    #[arg(long)]
    expand_all: bool,
    /// Which of the run's graphs to draw, such as `graph@1`, `keras:keras` or `file:model.onnx` [default: the latest op graph]
    #[arg(long, value_name = "NAME")]
    graph: Option<String>,
    /// What to colour the nodes by
    #[arg(long, aliases = ["colour", "c"], value_name = "BY", default_value = "structure")]
    color: ColorBy,
    /// Output format [default: from the extension of -o, else svg]
    #[arg(long, aliases = FORMAT_ABBREVIATIONS)]
    format: Option<Format>,
    /// Outline the whole model with attributes, dtypes, constants and operands; implies --format text
    #[arg(long)]
    detail: bool,
    #[command(flatten)]
    output: Output,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum ColorBy {
    /// Scopes with the same structure share a colour
    Structure,
    /// The most common op types
    OpType,
    /// The device that each op runs on
    Device,
    /// The number of parameters
    Parameters,
    /// Multiply-adds, in a graph that Scopeboard's `add_graph` recorded
    MultiplyAdds,
    /// Compute time, from the run's last trace or step statistics
    Time,
    /// Allocated memory, from the run's last trace or step statistics
    Memory,
}

impl From<ColorBy> for Colouring {
    fn from(by: ColorBy) -> Self {
        match by {
            ColorBy::Structure => Self::Structure,
            ColorBy::OpType => Self::OpType,
            ColorBy::Device => Self::Device,
            ColorBy::Parameters => Self::Parameters,
            ColorBy::MultiplyAdds => Self::MultiplyAdds,
            ColorBy::Time => Self::Time,
            ColorBy::Memory => Self::Memory,
        }
    }
}

pub(super) fn run(args: Args) -> Result<()> {
    let format = (args.output.format(args.format, &Format::extensions(args.detail)))
        .map_err(|Usage(message)| Usage(message + "; the page can save a PNG"))?;
    if args.detail && format != Format::Text {
        bail!(Usage("--detail goes only with --format text".into()));
    }
    let colour = args.color.into();
    let is_default_view =
        args.expand.is_empty() && !args.expand_all && colour == Colouring::default();
    if format == Format::Html && !is_default_view {
        bail!(Usage("--expand, --expand-all and --color do not go with --format html".into()));
    }
    let trials = args.input.with_models().load()?.trials();
    let (run, graph) = select::only_graph(&trials, args.graph.as_deref(), "with --run")?;
    let trial =
        trials.iter().find(|it| it.parts().iter().any(|part| std::ptr::eq(&*part.run, run)));
    let trial = trial.filter(|_| matches!(colour, Colouring::Time | Colouring::Memory));
    let graph = match trial.and_then(|trial| profile::traces(trial).pop()) {
        Some(trace) => profile::put_on_graph(graph, &trace, &ProfileCache::default())?,
        None => graph,
    };
    // Freeing a million nodes would delay the exit by most of a second.
    let graph = std::mem::ManuallyDrop::new(graph);
    let view = View { colour, ..select::view(&graph, &args.expand, args.expand_all)? };
    let note = |note: &str| print_stderr(format_args!("note: {note}"));
    if format != Format::Text && !Colouring::available(&graph).contains(&colour) {
        note("the log has no data for this --color, so the nodes are not coloured");
    }
    let placed =
        if format == Format::Json { overlay::attached_tags(run, &graph) } else { Vec::new() };
    let tags = Vec::from_iter(placed.into_iter().map(|one| (one.tag.clone(), one.at.node)));
    let export = Export { graph: &graph, tags: &tags, view, format, detail: args.detail };
    args.output.write(|out| export.write(out, note))
}
