//! `board plot`

mod charts;
mod layout;
mod tags;

use anyhow::{Result, bail};
use clap::ArgGroup;
use scopeboard_reader::{Store, Trial};

use self::charts::ChartArgs;
pub(super) use self::charts::SmoothingArgs;
use self::layout::LayoutArgs;
use super::Usage;
use super::input::{FORMAT_ABBREVIATIONS, Input};
use super::output::Output;
use super::terminal::{print_stderr, printable};
use crate::query::chart::{AxisAdvice, Chart};
use crate::query::figure::file::{self, Format};
use crate::query::figure::{self, Panel, Spec};
use crate::query::groups;
use crate::query::view::{Card, Screen};

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
#[command(group = ArgGroup::new("grouping").arg("view").multiple(true))]
pub(super) struct Args {
    #[command(flatten)]
    input: Input,
    /// The output format [default: the extension of -o, or svg]
    #[arg(long, aliases = FORMAT_ABBREVIATIONS)]
    format: Option<Format>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    charts: ChartArgs,
    #[command(flatten)]
    layout: LayoutArgs,
}

pub(super) fn run(args: Args) -> Result<()> {
    let format = args.output.format(args.format, &Format::EXTENSIONS)?;
    if format != Format::Svg && args.output.is_terminal() {
        let name = if format == Format::Png { "PNG" } else { "PDF" };
        bail!(Usage(format!("a {name} cannot be shown in a terminal: write it with -o FILE")));
    }
    let (store, screen) = args.input.load_with_view()?;
    let trials = store.trials();
    let mut spec = panels(&args.layout.panel, &store, &trials, screen.as_ref())?;
    spec.print |= format == Format::Pdf;
    args.charts.apply(&mut spec)?;
    spec.panels.iter().try_for_each(|panel| tags::check_x_axis(&trials, &panel.chart.x_axis))?;
    let sources = match (&args.charts.group, screen) {
        (Some(by), _) => groups::groups(&trials, by)
            .map_err(|cause| Usage(format!("--group: {}", printable(&cause))))?,
        (None, Some(screen)) => screen.sources,
        (None, None) => groups::ungrouped(&trials),
    };
    args.layout.apply(&mut spec, &sources)?;
    spec.check().map_err(Usage)?;

    let drawing = figure::draw(&spec, &sources, args.input.restarts());
    if let Some(AxisAdvice { problem, axis }) = &drawing.advice {
        print_stderr(format_args!("note: {problem}. Try --x-axis {axis}"));
    }
    if spec.hide_notes && !drawing.notes.is_empty() {
        print_stderr(format_args!("for the caption: {}", drawing.notes.join(" ")));
    }
    let warn = |warning: &String| print_stderr(format_args!("warning: {warning}"));
    drawing.warnings.iter().for_each(warn);
    let (bytes, missing_font) = file::encode(drawing, format)?;
    missing_font.iter().for_each(warn);
    args.output.write(|out| out.write_all(&bytes))
}

/// The figure before the flags change it: that of the view, with the panels of `--panel` or `--tag`.
fn panels(
    typed: &[String],
    store: &Store,
    trials: &[Trial],
    screen: Option<&Screen>,
) -> Result<Spec> {
    let filter = &store.selection().tags;
    if screen.is_none() && typed.is_empty() && filter.is_empty() {
        let panel = |Card { chart, fit_most, .. }| Panel { chart, fit_most, ..Panel::default() };
        let panels =
            Vec::from_iter(tags::main_charts(trials, &store.workspace()).into_iter().map(panel));
        if !panels.is_empty() {
            print_stderr("note: these are the main charts; choose others with --tag or --panel");
            return Ok(Spec { panels, ..Spec::default() });
        }
    }
    let tags = match screen {
        _ if !typed.is_empty() => typed.iter().map(|typed| tags::of_panel(trials, typed)).collect(),
        Some(screen) if filter.is_empty() => return Ok(Spec::saved(screen)?),
        _ => tags::selected(trials, filter).map(|tags| vec![tags]),
    }?;
    let plain = |tags| Panel { chart: Chart { tags, ..Chart::default() }, ..Panel::default() };
    Ok(match screen {
        Some(screen) => Spec::saved_with_tags(&screen.view, &tags)?,
        None => Spec { panels: tags.into_iter().map(plain).collect(), ..Spec::default() },
    })
}

fn set<T>(setting: &mut T, flag: Option<T>) {
    if let Some(value) = flag {
        *setting = value;
    }
}

/// The value for one of `count` panels, of a flag that is given once for all or once for each.
fn for_panel<T: Clone>(
    flag: &str,
    values: &[T],
    index: usize,
    count: usize,
) -> Result<Option<T>, Usage> {
    match values.len() {
        given if given <= 1 || count == 1 => Ok(values.last().cloned()),
        given if given == count => Ok(Some(values[index].clone())),
        given => Err(Usage(format!(
            "--{flag} is given {given} times: give it once, or for each of the {count} panels"
        ))),
    }
}
