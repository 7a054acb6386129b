//! `board graph`

use anyhow::{Context, Result, bail};
use scopeboard_graph::{Colouring, Graph, View};
use scopeboard_reader::{Run, Trial};
use scopeboard_web::graph::svg;

use super::Usage;
use super::input::Input;
use super::models::cannot_draw;
use super::output::Output;
use super::terminal::{print_stderr, printable};
use crate::answers::overlay;
use crate::query::graphs::{self, Choice};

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
    #[arg(long, alias = "colour", value_name = "BY", default_value = "structure")]
    color: ColorBy,
    /// Output format [default: from the extension of -o, else svg]
    #[arg(long)]
    format: Option<Format>,
    /// Outline the whole model with attributes, dtypes, constants and operands; implies --format text
    #[arg(long)]
    detail: bool,
    #[command(flatten)]
    output: Output,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    /// A standalone drawing
    Svg,
    /// Nodes and edges, with their coordinates
    Json,
    /// An outline of nodes and edges, with no coordinates
    #[value(alias = "txt")]
    Text,
}

const EXTENSIONS: [(&str, Format); 4] =
    [("svg", Format::Svg), ("json", Format::Json), ("txt", Format::Text), ("text", Format::Text)];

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
    /// Compute time, from the run's last step statistics
    Time,
    /// Allocated memory, from the run's last step statistics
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
    let args = Args { input: args.input.with_models(), ..args };
    // The first is the default.
    let mut extensions = EXTENSIONS;
    extensions.sort_by_key(|&(_, format)| args.detail && format != Format::Text);
    let format = (args.output.format(args.format, &extensions))
        .map_err(|Usage(message)| Usage(message + "; the page can save a PNG"))?;
    if args.detail && format != Format::Text {
        bail!(Usage("--detail goes only with --format text".into()));
    }
    let trials = args.input.load()?.trials();
    let (trial, (run, choices)) = only_trial_with_graph(&trials)?;
    let choice = choose(&choices, args.graph.as_deref())?;
    let graph = choice.load(run).with_context(|| match choice.file() {
        Some(model) => cannot_draw(model),
        None => format!("run {}", printable(trial.name())),
    })?;
    // Freeing a million nodes would delay the exit by most of a second.
    let graph = std::mem::ManuallyDrop::new(graph);
    let view = view(&graph, &args)?;
    let visible = graph.show(&view);

    let warn =
        |notes: &[String]| notes.iter().for_each(|note| print_stderr(format_args!("note: {note}")));
    if args.detail {
        warn(&visible.notes);
        return args.output.write(|out| graph.write_detail(&view, out));
    }
    if format == Format::Text {
        warn(&visible.notes);
        return args.output.write(|out| visible.write_outline(out));
    }
    let colouring = args.color.into();
    if !Colouring::available(&graph).contains(&colouring) {
        print_stderr("note: the log has no data for this --color, so the nodes are not coloured");
    }
    let drawing = visible.draw(colouring);
    warn(drawing.notes());
    args.output.write(|out| {
        if format == Format::Svg {
            return out.write_all(svg(&drawing).as_bytes());
        }
        let placed = overlay::attached_tags(run, &graph);
        let tags = placed.iter().map(|one| (&**one.tag, &*one.at.node));
        serde_json::to_writer(&mut *out, &drawing.json(tags))?;
        writeln!(out)
    })
}

fn indented_list<'a>(names: impl Iterator<Item = &'a str>) -> String {
    names.map(|name| format!("\n  {}", printable(name))).collect()
}

fn only_trial_with_graph(trials: &[Trial]) -> Result<(&Trial, (&Run, Vec<Choice>))> {
    let mut found: Vec<_> =
        trials.iter().filter_map(|trial| Some((trial, graphs::of_trial(trial)?))).collect();
    // A model file counts only if no run logged a graph, and a graph of tags only if there is neither.
    let best = found.iter().map(|(_, (_, choices))| choices[0].rank()).min();
    found.retain(|(_, (_, choices))| Some(choices[0].rank()) == best);
    if found.len() > 1 {
        let names = indented_list(found.iter().map(|(trial, _)| trial.name()));
        bail!(Usage(format!("{} runs have a graph; choose one with --run:{names}", found.len())));
    }
    found.pop().context("no selected run has a graph")
}

fn choose<'a>(choices: &'a [Choice], name: Option<&str>) -> Result<&'a Choice, Usage> {
    choices.iter().find(|choice| name.is_none_or(|name| choice.name == name)).ok_or_else(|| {
        let names = indented_list(choices.iter().map(|choice| &*choice.name));
        Usage(format!("the run has no graph {:?}; it has:{names}", name.unwrap_or_default()))
    })
}

fn view(graph: &Graph, args: &Args) -> Result<View, Usage> {
    let mut view = View { all: args.expand_all, ..View::default() };
    for scope in &args.expand {
        view.open.extend(graph.path_to(scope).ok_or_else(|| {
            let found = graph.search(scope.rsplit('/').next().unwrap_or(scope));
            let names = indented_list(found.matches.iter().take(5).map(|found| &*found.name));
            let hint = if names.is_empty() { "" } else { "; these names are like it:" };
            Usage(format!("the graph has no scope {scope:?}{hint}{names}"))
        })?);
    }
    Ok(view)
}
