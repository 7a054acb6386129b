//! Charts as a figure with a legend and labelled axes, for `board plot`, the page and reports.

mod axes;
pub mod file;
mod grid;
mod legend;
mod markers;
pub mod names;
mod notes;
mod pens;
mod range;
mod saved;
pub(crate) mod scale;
pub(crate) mod shapes;
mod sheet;
mod simplify;
mod spec;
mod style;
mod text;

use scopeboard_reader::Restarts;
use scopeboard_web::figure::Figure;

use self::pens::{Key, Pen};
use self::shapes::Plot;
use self::sheet::Sheet;
pub use self::spec::{FigureOptions, LineStyles, Panel, Spec, Width};
use super::chart::{AxisAdvice, Chart, Role, Trace};
use super::groups::Group;
use crate::words::natural_order;

/// Downsampling columns per pixel of a panel's width. This resolution is enough for print.
const OVERSAMPLING: f64 = 2.0;
/// The number of columns that the lines of a figure for print share, which bounds the file's size.
const COLUMN_BUDGET: usize = 16_000;
const MIN_COLUMNS: usize = 30;

pub struct Drawing {
    /// Its `to_string` is the SVG.
    pub figure: Figure,
    pub is_print: bool,
    /// What a caption should say, whether or not the figure shows it.
    pub notes: Vec<String>,
    /// What could not be drawn as it was asked for.
    pub warnings: Vec<String>,
    /// The first advice about an x axis.
    pub advice: Option<AxisAdvice>,
    /// What each panel's x and y axes are called unless the user names them.
    pub default_labels: Vec<[String; 2]>,
}

/// What one panel draws.
struct Curves<'a> {
    panel: &'a Panel,
    /// Its x axis is the one that all traces declare, if they agree.
    chart: Chart,
    traces: Vec<Trace>,
}

/// One chart in the style of the page.
pub fn svg(
    chart: &Chart,
    sources: &[Group],
    options: &FigureOptions,
    restarts: Restarts,
) -> String {
    draw(&options.spec(chart), sources, restarts).figure.to_string()
}

/// `spec` must have passed [`Spec::check`].
pub fn draw(spec: &Spec, sources: &[Group], restarts: Restarts) -> Drawing {
    let mut sources: Vec<_> = sources.iter().collect();
    if spec.is_print() {
        sources.sort_by(|a, b| natural_order(&a.name, &b.name));
    }
    let columns = spec.columns.unwrap_or_else(|| columns(spec, &sources));
    let load = |panel| Curves::load(panel, spec, &sources, columns, restarts);
    let panels: Vec<_> = spec.panels.iter().map(load).collect();

    let mut sheet = Sheet::new(spec);
    let (plots, default_labels) = grid::draw(spec, &panels, &mut sheet);
    let mut key = Key::new(spec, &panels, &sources);
    for ((curves, plot), pens) in panels.iter().zip(plots).zip(&key.pens) {
        curves.draw(plot, pens, &mut sheet.figure);
    }
    let details = if spec.hide_notes { key.take_details() } else { Vec::new() };
    let mut notes = Vec::from_iter(legend::append(&key.entries, &mut sheet));
    notes.extend(notes::notes(&panels, key.members).into_iter().chain(details));
    notes.extend(notes::off_scale(spec, &panels, &sources));
    legend::append_notes(if spec.hide_notes { &[] } else { &notes }, &mut sheet);
    for curves in panels.iter().filter(|curves| spec.is_print() && curves.traces.is_empty()) {
        sheet.warnings.push(format!("no selected run has {}", curves.chart.tags.join(" or ")));
    }

    let Sheet { mut figure, warnings, .. } = sheet;
    figure.shapes.retain(|shape| !shape.path.is_empty());
    let advice = panels.into_iter().flat_map(|curves| curves.traces).find_map(|trace| trace.advice);
    Drawing { figure, is_print: spec.is_print(), notes, warnings, advice, default_labels }
}

/// The number of downsampling columns of each line.
fn columns(spec: &Spec, sources: &[&Group]) -> usize {
    let enough = (grid::cell_size(spec).0 * OVERSAMPLING) as usize;
    let cost = |Panel { chart, .. }: &Panel| {
        let pairs =
            sources.iter().flat_map(|source| (0..chart.tags.len()).map(move |tag| (source, tag)));
        let lines: usize =
            pairs.map(|(source, tag)| chart.members(&source.trials, tag).len()).sum();
        // A smoothed line is drawn twice.
        lines * if chart.smoothing.is_off() { 1 } else { 2 }
    };
    if !spec.is_print() {
        return enough;
    }
    let cost: usize = spec.panels.iter().map(cost).sum();
    (COLUMN_BUDGET / cost.max(1)).max(MIN_COLUMNS).min(enough)
}

impl<'a> Curves<'a> {
    fn load(
        panel: &'a Panel,
        spec: &Spec,
        sources: &[&Group],
        columns: usize,
        restarts: Restarts,
    ) -> Self {
        let mut chart = Chart { columns, ..panel.chart.clone() };
        let trials: Vec<_> = sources.iter().map(|source| source.trials.clone()).collect();
        let mut traces = chart.traces(&trials, restarts);
        traces.retain(|trace| !spec.hide_superseded || trace.role != Role::Superseded);
        if let Some(axis) = traces.first().and_then(|trace| trace.declared_axis.as_ref())
            && traces.iter().all(|trace| trace.declared_axis.as_ref() == Some(axis))
        {
            chart.x_axis = axis.clone();
        }
        Self { panel, chart, traces }
    }

    fn lines(&self) -> impl Iterator<Item = &Trace> {
        self.traces.iter().filter(|trace| is_line(trace))
    }

    /// `pens` has one for each trace.
    fn draw(&self, plot: Plot, pens: &[Pen], Figure { shapes, .. }: &mut Figure) {
        let all = || self.traces.iter().zip(pens);
        let lines: Vec<_> = all().filter(|(trace, _)| is_line(trace)).collect();
        shapes.extend(all().flat_map(|(trace, pen)| {
            plot.background(trace, &pen.color, self.chart.smooths(trace.tag))
        }));
        shapes
            .extend(lines.iter().flat_map(|(trace, pen)| plot.curve(trace, &pen.color, pen.dash)));
        for (index, (trace, pen)) in lines.iter().enumerate() {
            let Some(marker) = pen.marker else { continue };
            shapes.extend(
                marker.shapes(&markers::places(&plot, trace, index, lines.len()), &pen.color),
            );
        }
        shapes.extend(all().flat_map(|(trace, pen)| plot.marks(trace, &pen.color)));
    }
}

/// Whether the trace is a curve, rather than a superseded branch or a set of marks.
fn is_line(trace: &Trace) -> bool {
    matches!(trace.role, Role::Line | Role::Aggregate)
}
