//! A chart as a figure with a legend and labelled axes, for `board plot` and the page's downloads.

mod legend;
pub(crate) mod scale;
pub(crate) mod shapes;

use std::collections::BTreeSet;

use scopeboard_reader::Restarts;
use scopeboard_web::figure::{Figure, Frame, Label};
use serde::Deserialize;
use ts_rs::TS;
use unicode_width::UnicodeWidthStr;

use self::legend::Entry;
use self::scale::{Scale, Tick};
use self::shapes::Plot;
use super::chart::{AxisAdvice, Chart, Limits, Role, Sample, Trace, XAxis, plottable};
use super::groups::Group;

/// The share of the y range that is added at each end, as on the page.
const Y_PADDING: f64 = 0.06;
/// An estimate of a character's width, as a share of the font size. The viewer's font is not known.
const CHAR_WIDTH: f64 = 0.56;
const TICK_SIZE: f64 = 12.0;
const TITLE_SIZE: f64 = 13.0;
/// Downsampling columns per pixel of the figure's width. This resolution is enough for print.
const OVERSAMPLING: f64 = 2.0;

/// The options of a figure that are not part of its chart.
#[derive(Clone, Debug, Deserialize, TS)]
#[serde(default, rename_all = "camelCase")]
#[ts(rename = "Look")]
pub struct FigureOptions {
    pub y_limits: Limits,
    pub hide_superseded: bool,
    /// The offset of the user's time zone from UTC, in seconds.
    pub utc_offset: i32,
    /// The width and height in pixels, not counting the legend.
    #[serde(skip)]
    pub size: (f64, f64),
    /// The number of downsampling columns. The default is enough for print.
    #[serde(skip)]
    pub columns: Option<usize>,
}

impl Default for FigureOptions {
    fn default() -> Self {
        Self {
            y_limits: [None, None],
            hide_superseded: false,
            utc_offset: 0,
            size: (640.0, 380.0),
            columns: None,
        }
    }
}

pub fn svg(
    chart: &Chart,
    sources: &[Group],
    options: &FigureOptions,
    restarts: Restarts,
) -> String {
    svg_and_advice(chart, sources, options, restarts).0
}

/// The figure, and the first advice about its x axis.
pub fn svg_and_advice(
    chart: &Chart,
    sources: &[Group],
    options: &FigureOptions,
    restarts: Restarts,
) -> (String, Option<AxisAdvice>) {
    let columns = options.columns.unwrap_or((options.size.0 * OVERSAMPLING) as usize);
    let chart = &Chart { columns, ..chart.clone() };
    let trials: Vec<_> = sources.iter().map(|source| source.trials.clone()).collect();
    let mut traces = chart.traces(&trials, restarts);
    traces.retain(|trace| !options.hide_superseded || trace.role != Role::Superseded);

    let first_axis = traces.first().and_then(|trace| trace.declared_axis.clone());
    let shared_axis =
        first_axis.filter(|axis| traces.iter().all(|one| one.declared_axis.as_ref() == Some(axis)));
    let chart = &Chart { x_axis: shared_axis.unwrap_or(chart.x_axis.clone()), ..chart.clone() };
    let (mut figure, plot) = axes(chart, &traces, options);
    let color = |trace: &Trace| sources[trace.source].color.as_str();
    let parts: BTreeSet<&str> = traces.iter().map(|trace| trace.part.as_str()).collect();
    let dash = |trace: &Trace| {
        let tag = trace.tag * parts.len() + parts.range(..trace.part.as_str()).count();
        let variant = Trace { tag, writer: trace.writer, ..Trace::default() };
        shapes::dash_of(&variant, chart.tags.len() * parts.len())
    };
    let curves =
        || traces.iter().filter(|trace| matches!(trace.role, Role::Line | Role::Aggregate));
    let smoothed = !chart.smoothing.is_off();
    figure
        .shapes
        .extend(traces.iter().flat_map(|trace| plot.background(trace, color(trace), smoothed)));
    figure.shapes.extend(curves().flat_map(|trace| plot.curve(trace, color(trace), dash(trace))));
    figure.shapes.extend(traces.iter().flat_map(|trace| plot.marks(trace, color(trace))));
    figure.shapes.retain(|shape| !shape.path.is_empty());

    let entry = |trace: &Trace| legend_entry(chart, &sources[trace.source], trace, dash(trace));
    legend::append(
        &mut figure,
        &curves().map(entry).collect::<Vec<_>>(),
        legend::notes(chart, &traces),
    );
    (figure.to_string(), traces.into_iter().find_map(|trace| trace.advice))
}

fn legend_entry(chart: &Chart, source: &Group, trace: &Trace, dash: &'static str) -> Entry {
    let members = trace.intervals.iter().map(|interval| interval.members).max();
    let detail = match (trace.writers, trace.writer) {
        (2.., Some(writer)) => Some(format!("writer {}", writer + 1)),
        (writers @ 2.., None) => Some(format!("{writers} writers")),
        _ => members.map(|members| format!("n = {members}")),
    };
    let tag = if chart.tags.len() > 1 { chart.tags[trace.tag].as_str() } else { "" };
    let own_axis = match trace.declared_axis.as_ref().filter(|&axis| *axis != chart.x_axis) {
        Some(XAxis::Tag(tag)) => format!("against {tag}"),
        Some(_) => "against seconds".into(),
        None => String::new(),
    };
    let variant = [tag, &trace.part, &own_axis].into_iter().filter(|word| !word.is_empty());
    let tag: String =
        variant.zip([": ", ", ", ", "]).flat_map(|(word, before)| [before, word]).collect();
    Entry {
        name: printable(&format!("{}{tag}", source.name)),
        detail: detail.map(|detail| format!(" ({detail})")).unwrap_or_default(),
        color: source.color.clone(),
        dash,
    }
}

/// A figure with only its axes, and the mapping from data to pixel coordinates.
fn axes(chart: &Chart, traces: &[Trace], options: &FigureOptions) -> (Figure, Plot) {
    let (width, height) = options.size;
    let xs = traces.iter().flat_map(|trace| &trace.samples).map(|sample| sample.x);
    let x = Scale::fit(xs, chart.log_x, 0.0, chart.x_limits);
    let y = Scale::fit(
        traces.iter().flat_map(|trace| visible_y_values(trace, x, chart.log_y)),
        chart.log_y,
        Y_PADDING,
        options.y_limits,
    );
    let widest = |ticks: &[Tick]| {
        ticks.iter().map(|tick| text_width(&tick.label, TICK_SIZE)).fold(0.0, f64::max)
    };
    let y_ticks = y.ticks((height / 42.0).max(3.0), 0.0);
    let left = widest(&y_ticks).ceil() + 40.0;
    let (mut x_ticks, x_title) = x_axis(chart, x, options, (width - left) / 64.0);
    if x_ticks.len() as f64 * (widest(&x_ticks) + 16.0) > width - left {
        x_ticks = x_axis(chart, x, options, (width - left) / (widest(&x_ticks) + 24.0)).0;
    }
    let right = (widest(&x_ticks) / 2.0).ceil().max(14.0) + 4.0;
    let frame =
        Frame { left, top: 12.0, width: (width - left - right).max(1.0), height: height - 60.0 };
    let (plot, bottom) = (Plot { frame, x, y }, frame.top + frame.height);

    let title = printable(&chart.tags.join(", "));
    let axes = format!("M{left} {}V{bottom}h{}", frame.top, frame.width);
    let mut figure = Figure { title, width, height, plot: frame, axes, ..Figure::default() };
    for Tick { value, label: text } in x_ticks {
        let x = plot.pixel_x(value);
        figure.grid += &format!("M{x:.1} {}V{bottom}", frame.top);
        figure.axes += &format!("M{x:.1} {bottom}v4");
        figure.labels.push(label("x-tick", &text, (x, bottom + 18.0), TICK_SIZE, "middle"));
    }
    for Tick { value, label: text } in y_ticks {
        let y = plot.pixel_y(value);
        figure.grid += &format!("M{left} {y:.1}h{}", frame.width);
        figure.axes += &format!("M{left} {y:.1}h-4");
        figure.labels.push(label("y-tick", &text, (left - 8.0, y + 4.0), TICK_SIZE, "end"));
    }
    let title = |class, text: &str, max_width, at| {
        label(class, &truncate_start(text, max_width, TITLE_SIZE), at, TITLE_SIZE, "middle")
    };
    let x_title =
        title("x-title", &x_title, frame.width, (left + frame.width / 2.0, bottom + 38.0));
    let y_title =
        title("y-title", &figure.title, frame.height, (19.0, frame.top + frame.height / 2.0));
    figure.labels.extend([x_title, Label { rotated: true, ..y_title }]);
    (figure, plot)
}

/// The y values drawn within the range `x`, with those at which a line crosses an end of the range.
fn visible_y_values(trace: &Trace, x: Scale, log_y: bool) -> Vec<f64> {
    let heights = |index: usize| {
        let Sample { raw, smooth, .. } = trace.samples[index];
        let band = trace.intervals.get(index).map_or((raw, raw), |band| (band.low, band.high));
        [raw, smooth, band.0, band.1]
    };
    let mut values = Vec::new();
    for (index, sample) in trace.samples.iter().enumerate() {
        if x.contains(sample.x) {
            values.extend(heights(index));
        }
        if index == 0 || !sample.joined {
            continue;
        }
        let before = trace.samples[index - 1].x;
        let is_crossed = |&end: &f64| before.min(sample.x) < end && end < before.max(sample.x);
        for end in [x.min, x.max].into_iter().filter(is_crossed) {
            let share = Scale { min: before, max: sample.x, ..x }.position(end);
            let segments = heights(index - 1).into_iter().zip(heights(index));
            let drawn = segments.filter(|&(a, b)| plottable(a, log_y) && plottable(b, log_y));
            values.extend(drawn.map(|(min, max)| Scale { min, max, log: log_y }.value_at(share)));
        }
    }
    values
}

/// The ticks and the title of the x axis.
fn x_axis(chart: &Chart, x: Scale, options: &FigureOptions, count: f64) -> (Vec<Tick>, String) {
    let count = count.max(2.0);
    match &chart.x_axis {
        XAxis::Step => (x.ticks(count, 1.0), "step".into()),
        XAxis::Index => (x.ticks(count, 1.0), "point index".into()),
        XAxis::Tag(tag) => (x.ticks(count, 0.0), tag.clone()),
        XAxis::Relative => {
            let units = [(86400.0, "days"), (3600.0, "hours"), (60.0, "minutes")];
            let (unit, name) =
                units.into_iter().find(|(unit, _)| x.max > 3.0 * unit).unwrap_or((1.0, "seconds"));
            let ticks = Scale { min: x.min / unit, max: x.max / unit, ..x }.ticks(count, 0.0);
            let ticks = ticks.into_iter().map(|tick| Tick { value: tick.value * unit, ..tick });
            (ticks.collect(), format!("{name} since start"))
        }
        XAxis::Wall => {
            let (offset, minutes) =
                (f64::from(options.utc_offset), options.utc_offset.unsigned_abs() / 60);
            let sign = if offset < 0.0 { '−' } else { '+' };
            let zone = (minutes > 0).then(|| format!("{sign}{}:{:02}", minutes / 60, minutes % 60));
            let from = scale::date(x.min + offset).map(|date| format!(", from {date}"));
            let title =
                format!("wall time (UTC{}){}", zone.unwrap_or_default(), from.unwrap_or_default());
            (x.clock_ticks(count, offset), title)
        }
    }
}

fn label(
    class: &'static str,
    text: &str,
    (x, y): (f64, f64),
    size: f64,
    anchor: &'static str,
) -> Label {
    Label { class, text: printable(text), x, y, size, anchor, rotated: false }
}

/// Replaces control characters, and other characters that XML does not allow, with spaces.
fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " ")
}

fn text_width(text: &str, size: f64) -> f64 {
    CHAR_WIDTH * size * text.width() as f64
}

/// Truncates the start of `text` to fit `max_width`, since names usually differ at their ends.
fn truncate_start(text: &str, max_width: f64, size: f64) -> String {
    let starts = text.char_indices().rev().map(|(start, _)| start);
    match starts
        .take(1000)
        .take_while(|&start| text_width(&text[start..], size) <= max_width)
        .last()
    {
        Some(start @ 1..) => format!("…{}", &text[start..]),
        _ => text.into(),
    }
}
