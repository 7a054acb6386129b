//! One tag of one trial as a full-size chart, drawn in Braille dots.

use ratatui::Frame;
use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Color, Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::Paragraph;
use ratatui::widgets::canvas::{self, Canvas, Context};
use unicode_width::UnicodeWidthStr;

use super::curves::{ChartKey, Curves};
use super::details::{NO_SCALARS, draw_title};
use super::state::ScreenState;
use super::text::{CURVE, colored, finding_style, label};
use crate::guard::{TrialStatus, heading};
use crate::query::chart::{Role, Sample, Trace, plottable};
use crate::query::figure::scale::Scale;
use crate::words::{count, number, printable};

const COLORS: [Color; 4] = [CURVE, Color::Magenta, Color::Green, Color::Blue];
const MAX_FINDINGS: usize = 3;
const ROWS_PER_TICK: f64 = 3.0;
const COLUMNS_PER_TICK: f64 = 12.0;

pub(super) fn draw(
    frame: &mut Frame<'_>,
    area: Rect,
    state: &ScreenState,
    trial: &TrialStatus,
    curves: &mut Curves<'_>,
    now: f64,
) {
    let area = draw_title(frame, area, state, trial, now);
    let Some(tag) = state.tag.clone().or(curves.tags(trial).first().cloned()) else {
        return frame.render_widget(Line::from(NO_SCALARS), area);
    };
    let (log_y, smooth) = (state.log_y, state.smooth);
    let columns = 2 * usize::from(area.width).max(1);
    let traces = curves.traces(trial, ChartKey { tag: tag.clone(), columns, log_y, smooth });
    let lines: Vec<_> = traces.iter().filter(|trace| trace.role != Role::Superseded).collect();
    let alarms = trial.findings.iter().filter(|finding| finding.is_alarming()).take(MAX_FINDINGS);
    let notes = alarms.clone().map(|finding| {
        let mark = Span::styled(format!("▲ {} ", heading(finding)), finding_style(finding));
        let room = usize::from(area.width).saturating_sub(mark.width());
        let summary = console::truncate_str(&printable(&finding.summary), room, "…").into_owned();
        Line::from(vec![mark, summary.into()])
    });
    let notes: Vec<_> = notes.take(usize::from(area.height) / 6).collect();
    let heights =
        [Constraint::Length(1), Constraint::Fill(1), Constraint::Length(notes.len() as u16)];
    let [top, body, bottom] = Layout::vertical(heights).areas(area);
    frame.render_widget(legend(&tag, &lines, state, area.width.into()), top);
    frame.render_widget(Paragraph::new(notes), bottom);
    let samples = || lines.iter().flat_map(|trace| &trace.samples);
    if samples().next().is_none() {
        return frame.render_widget(Line::from("This run has no points of this tag."), body);
    }

    let value = |sample: &Sample| if smooth { sample.smooth } else { sample.raw };
    let x = Scale::fit(samples().map(|sample| sample.x), false, 0.0, [None; 2]);
    let y = Scale::fit(samples().map(value), log_y, 0.0, [None; 2]);
    let Some(plot) = draw_axes(frame.buffer_mut(), body, x, y) else { return };
    let paint = |context: &mut Context<'_>| {
        for (trace, color) in lines.iter().zip(COLORS.iter().cycle()) {
            let (color, mut before) = (colored(*color).fg.unwrap_or(Color::Reset), None);
            for sample in &trace.samples {
                let here = plottable(value(sample), log_y).then(|| {
                    [x.position(sample.x), y.position(value(sample))].map(|at| at.clamp(0.0, 1.0))
                });
                if let Some([x2, y2]) = here {
                    let [x1, y1] = before.filter(|_| sample.joined).unwrap_or([x2, y2]);
                    context.draw(&canvas::Line { x1, y1, x2, y2, color });
                }
                before = here;
            }
        }
    };
    frame.render_widget(
        Canvas::default().x_bounds([0.0, 1.0]).y_bounds([0.0, 1.0]).paint(paint),
        plot,
    );
    let mut mark = |at: f64, row: u16, symbol: &str, style: Style| {
        if x.contains(at) {
            frame.buffer_mut().set_string(plot.x + cell(x, at, plot.width), row, symbol, style);
        }
    };
    for sample in samples().filter(|sample| !sample.raw.is_finite()) {
        mark(sample.x, plot.y, "×", colored(Color::Red));
    }
    for (finding, step) in alarms.filter_map(|finding| Some((finding, finding.step?))) {
        mark(step.0 as f64, plot.bottom(), "▲", finding_style(finding));
    }
}

fn legend(tag: &str, lines: &[&Trace], state: &ScreenState, width: usize) -> Line<'static> {
    let mut spans = vec![label(tag, width / 2).bold()];
    for (trace, color) in lines.iter().zip(COLORS.iter().cycle()) {
        let Some(last) = trace.samples.last() else { continue };
        let entry = format!("{} {}", printable(&trace.part), number(last.raw));
        spans.push(Span::styled(format!("  {}", entry.trim_start()), colored(*color)));
    }
    let flaws: usize = lines.iter().map(|trace| trace.counts.nan + trace.counts.infinite).sum();
    let hidden: usize = lines.iter().map(|trace| trace.counts.non_positive).sum();
    let remarks = [
        (flaws > 0).then(|| format!("× {} not finite", count(flaws, "point"))),
        state.log_y.then(|| "log scale".into()),
        (hidden > 0).then(|| format!("{} not above zero", count(hidden, "point"))),
        state.smooth.then(|| "smoothed".into()),
    ];
    spans.extend(remarks.into_iter().flatten().map(|remark| format!("  {remark}").dim()));
    spans.into()
}

/// Returns the area within the axes, if there is room for one.
fn draw_axes(buffer: &mut Buffer, area: Rect, x: Scale, y: Scale) -> Option<Rect> {
    let height = area.height.checked_sub(2).filter(|&height| height > 0)?;
    let y_ticks = y.ticks((f64::from(height) / ROWS_PER_TICK).max(2.0), 0.0);
    let margin = y_ticks.iter().map(|tick| tick.label.width() as u16).max().unwrap_or(0) + 1;
    let width = area.width.checked_sub(margin).filter(|&width| width > 0)?;
    let (plot, dim) = (Rect::new(area.x + margin, area.y, width, height), Style::new().dim());
    for row in plot.top()..plot.bottom() {
        buffer.set_string(plot.x - 1, row, "│", dim);
    }
    buffer.set_string(plot.x - 1, plot.bottom(), "└".to_owned() + &"─".repeat(width.into()), dim);
    for tick in y_ticks {
        let row = plot.bottom() - 1 - cell(y, tick.value, height);
        let room = usize::from(margin - 1);
        buffer.set_string(area.x, row, format!("{:>room$}┤", tick.label), dim);
    }
    let mut free_from = area.x;
    for tick in x.ticks((f64::from(width) / COLUMNS_PER_TICK).max(2.0), 1.0) {
        let (column, length) = (plot.x + cell(x, tick.value, width), tick.label.width() as u16);
        let left = column.saturating_sub(length / 2).min(area.right().saturating_sub(length));
        if left >= free_from {
            buffer.set_string(column, plot.bottom(), "┬", dim);
            buffer.set_string(left, plot.bottom() + 1, &tick.label, dim);
            free_from = left + length + 1;
        }
    }
    Some(plot)
}

/// Which of `cells` holds `value`.
fn cell(scale: Scale, value: f64, cells: u16) -> u16 {
    ((scale.position(value) * f64::from(cells)) as u16).min(cells - 1)
}
