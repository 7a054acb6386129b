//! `board plot`

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail};
use resvg::{tiny_skia, usvg};
use scopeboard_reader::{Filter, Kind, Trial};

use super::Usage;
use super::input::{FORMAT_ABBREVIATIONS, Input};
use super::output::Output;
use super::terminal::{print_stderr, printable};
use crate::query::chart::{AxisAdvice, Band, Chart, Combine, Limits, Smoothing, XAxis};
use crate::query::figure::{self, FigureOptions};
use crate::query::groups::{self, GroupBy};

/// The number of dash patterns, which distinguish the tags.
const MAX_TAGS: usize = 6;
/// A PNG has 300 dpi, and the SVG has 96 dpi.
const PNG_SCALE: f32 = 300.0 / 96.0;

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub(super) struct Args {
    #[command(flatten)]
    input: Input,
    /// The output format [default: the extension of -o, or svg]
    #[arg(long, aliases = FORMAT_ABBREVIATIONS)]
    format: Option<Format>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    smoothing: SmoothingArgs,
    /// Group runs by seed, folder, regex:PATTERN or hparam:NAME[,NAME]
    #[arg(long, value_name = "RULE")]
    group: Option<GroupBy>,
    /// How to combine the runs of a group into one line
    #[arg(long, value_enum, default_value_t, requires = "group")]
    combine: Combine,
    /// The error band around a group's line
    #[arg(long, value_enum, default_value_t, requires = "group")]
    band: Band,
    /// What the x axis shows: step, relative, wall, index or tag:TAG
    #[arg(long, value_name = "AXIS", default_value = "step")]
    x_axis: XAxis,
    /// Make the x axis logarithmic
    #[arg(long)]
    log_x: bool,
    /// Make the y axis logarithmic
    #[arg(long)]
    log_y: bool,
    /// The limits of the x axis; an omitted limit fits the data
    #[arg(long, value_name = "LOW:HIGH", value_parser = limits, allow_hyphen_values = true)]
    x_limits: Option<Limits>,
    /// The limits of the y axis; an omitted limit fits the data
    #[arg(long, value_name = "LOW:HIGH", value_parser = limits, allow_hyphen_values = true)]
    y_limits: Option<Limits>,
    /// Do not draw points that a restart superseded
    #[arg(long)]
    hide_superseded: bool,
    /// The width in pixels, at 96 dpi
    #[arg(long, value_name = "N", default_value_t = FigureOptions::default().size.0 as u16)]
    #[arg(value_parser = clap::value_parser!(u16).range(240..=4000))]
    width: u16,
    /// The height in pixels, at 96 dpi, not counting the legend
    #[arg(long, value_name = "N", default_value_t = FigureOptions::default().size.1 as u16)]
    #[arg(value_parser = clap::value_parser!(u16).range(160..=4000))]
    height: u16,
}

#[derive(clap::Args)]
pub(super) struct SmoothingArgs {
    /// Smooth with an exponential moving average of this weight, from 0 to 0.999, as the page does
    #[arg(long, value_name = "WEIGHT", default_value_t = 0.0, value_parser = weight)]
    smoothing: f64,
    /// Smooth with a moving average over this many steps
    #[arg(long, value_name = "STEPS", conflicts_with = "smoothing")]
    window: Option<u64>,
}

impl From<SmoothingArgs> for Smoothing {
    fn from(args: SmoothingArgs) -> Self {
        args.window.map_or(Self::Weight(args.smoothing), Self::Window)
    }
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Svg,
    Png,
}

pub(super) fn run(args: Args) -> Result<()> {
    let format = args.output.format(args.format, &[("svg", Format::Svg), ("png", Format::Png)])?;
    if matches!(format, Format::Png) && args.output.is_terminal() {
        bail!(Usage("a PNG cannot be shown in a terminal: write it with -o FILE".into()));
    }
    let store = args.input.load()?;
    let trials = store.trials();
    let chart = Chart {
        tags: tags_of(&trials, &store.selection().tags)?,
        x_axis: args.x_axis,
        x_limits: args.x_limits.unwrap_or_default(),
        log_x: args.log_x,
        log_y: args.log_y,
        smoothing: args.smoothing.into(),
        combine: args.combine,
        band: args.band,
        ..Chart::default()
    };
    if let XAxis::Tag(tag) = &chart.x_axis
        && !trials.iter().flat_map(Trial::parts).any(|part| {
            let is_it = |logged: &str| logged == tag || part.kind.metric(logged) == **tag;
            part.run.logged_tags().any(|(kind, logged)| *kind == Kind::Scalars && is_it(logged))
        })
    {
        bail!("no run has the tag {tag:?} for the x axis");
    }
    let options = FigureOptions {
        y_limits: args.y_limits.unwrap_or_default(),
        hide_superseded: args.hide_superseded,
        size: (args.width.into(), args.height.into()),
        ..FigureOptions::default()
    };
    let sources = match &args.group {
        Some(by) => groups::groups(&trials, by)
            .map_err(|cause| Usage(format!("--group: {}", printable(&cause))))?,
        None => groups::ungrouped(&trials),
    };
    let (svg, advice) = figure::svg_and_advice(&chart, &sources, &options, args.input.restarts());
    if let Some(AxisAdvice { problem, axis }) = advice {
        print_stderr(format_args!("note: {problem}. Try --x-axis {axis}"));
    }
    let bytes = match format {
        Format::Svg => svg.into_bytes(),
        Format::Png => png(&svg)?,
    };
    args.output.write(|out| out.write_all(&bytes))
}

/// The selected tags. A part of a tag, such as `Loss/val`, is listed if only that name selects it.
fn tags_of(trials: &[Trial], filter: &Filter) -> Result<Vec<String>> {
    let mut tags = BTreeSet::new();
    for part in trials.iter().flat_map(Trial::parts) {
        let logged = part.run.tags(&Kind::Scalars).iter();
        tags.extend(
            logged.map(
                |tag| if filter.matches(tag) { (**tag).into() } else { part.kind.metric(tag) },
            ),
        );
    }
    if tags.is_empty() {
        bail!("there is nothing to plot: no selected run has a selected scalar tag");
    }
    if tags.len() > MAX_TAGS {
        let listed: String =
            tags.iter().take(50).map(|tag| format!("\n  {}", printable(tag))).collect();
        let count = tags.len();
        bail!(Usage(format!(
            "a figure holds up to {MAX_TAGS} tags; choose with --tag from these {count}:{listed}"
        )));
    }
    Ok(tags.into_iter().map(Into::into).collect())
}

fn png(svg: &str) -> Result<Vec<u8>> {
    let mut fonts = usvg::fontdb::Database::new();
    fonts.load_system_fonts();
    // Use any installed font as the fallback, in case the figure's fonts are missing.
    let fallback_font = fonts.faces().find_map(|face| Some(face.families.first()?.0.clone()));
    fonts.set_sans_serif_family(
        fallback_font.context("a PNG needs a font, and this machine has none: write an SVG")?,
    );
    let fonts = usvg::FontdbResolver::new(move || fonts);
    let resolvers = usvg::Resolvers { font: &fonts, ..Default::default() };
    let tree = usvg::Tree::from_str(svg, &usvg::Options::default(), &resolvers)?;
    let size = tree.size().to_int_size().scale_by(PNG_SCALE);
    let pixmap = size.and_then(|size| tiny_skia::Pixmap::new(size.width(), size.height()));
    let mut pixmap = pixmap.context("the figure is too large for a PNG")?;
    resvg::render(
        &tree,
        tiny_skia::Transform::from_scale(PNG_SCALE, PNG_SCALE),
        &mut pixmap.as_mut(),
    );
    Ok(pixmap.encode_png()?)
}

fn weight(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|weight| (0.0..=0.999).contains(weight))
        .ok_or("the weight must be from 0 to 0.999")
}

fn limits(text: &str) -> Result<Limits, &'static str> {
    const HINT: &str = "give two numbers, as in 0:1, 100: or :1e-3";
    let end = |text: &str| match text {
        "" => Ok(None),
        _ => text.parse().ok().filter(|end: &f64| end.is_finite()).map(Some).ok_or(HINT),
    };
    let (low, high) = text.split_once(':').ok_or(HINT)?;
    match [end(low)?, end(high)?] {
        [Some(low), Some(high)] if low >= high => {
            Err("the lower limit must be below the upper limit")
        }
        limits => Ok(limits),
    }
}
