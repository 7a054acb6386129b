//! The ticks and labels of one panel, and the margins that they need.

use scopeboard_web::figure::{Frame, Label};

use super::scale::{self, Scale, Tick};
use super::shapes::Plot;
use super::sheet::{Sheet, label};
use super::style::Style;
use super::{Curves, range};
use crate::query::chart::{Chart, XAxis};

/// How many lines a label of the user's own may take.
const OWN_LABEL_LINES: usize = 3;

pub struct Axes {
    x: Scale,
    y: Scale,
    x_ticks: Vec<Tick>,
    y_ticks: Vec<Tick>,
    /// What the axes are called unless the user names them.
    pub default_labels: [String; 2],
    y_lines: Vec<String>,
    /// The margins beside the frame.
    pub left: f64,
    pub right: f64,
}

impl Axes {
    /// `size` is that of the frame with its margins.
    pub fn fit(curves: &Curves, size: (f64, f64), utc_offset: i32, sheet: &mut Sheet) -> Self {
        let ((width, height), style) = (size, sheet.style);
        let (x, y) = range::scales(curves);
        let widest = |ticks: &[Tick]| {
            ticks
                .iter()
                .map(|tick| style.text_width(&tick.label, style.tick_size))
                .fold(0.0, f64::max)
        };
        let y_ticks = y.ticks((height / style.y_tick_spacing).max(3.0), 0.0);
        let y_label = curves.chart.tags.join(", ");
        let y_lines = lines(&curves.panel.y_label, &y_label, style.frame_height(height), sheet);
        let left = widest(&y_ticks).ceil() + style.left + extra_height(&y_lines, style);

        let ticks_every =
            |spacing: f64| x_axis(&curves.chart, x, utc_offset, (width - left) / spacing);
        let (mut x_ticks, x_label) = ticks_every(style.x_tick_spacing);
        if x_ticks.len() as f64 * (widest(&x_ticks) + style.x_tick_gap) > width - left {
            x_ticks = ticks_every(widest(&x_ticks) + 1.5 * style.x_tick_gap).0;
        }
        let right = ((widest(&x_ticks) / 2.0).ceil() + style.tick_length).max(style.min_right);
        Self { x, y, x_ticks, y_ticks, default_labels: [x_label, y_label], y_lines, left, right }
    }

    /// Draws the axes around `frame`, with the y label at `margin` to its left. Returns the mapping
    /// from data to pixels, and the y coordinate at which the panel ends.
    pub fn draw(
        &self,
        curves: &Curves,
        frame: Frame,
        margin: f64,
        sheet: &mut Sheet,
    ) -> (Plot, f64) {
        let (style, Frame { left, top, width, height }) = (sheet.style, frame);
        let x_lines = lines(&curves.panel.x_label, &self.default_labels[0], width, sheet);
        let (figure, bottom, tick) = (&mut sheet.figure, top + height, style.tick_length);
        let plot = Plot { index: figure.plots.len(), frame, x: self.x, y: self.y, style };
        figure.plots.push(frame);
        figure.axes += &format!("M{left} {top}V{bottom}h{width}");
        for Tick { value, label: text } in &self.x_ticks {
            let x = plot.pixel_x(*value);
            figure.grid += &format!("M{x:.1} {top}V{bottom}");
            figure.axes += &format!("M{x:.1} {bottom}v{tick}");
            let at = (x, bottom + style.x_tick_baseline);
            figure.labels.push(label("x-tick", text, at, style.tick_size, "middle"));
        }
        for Tick { value, label: text } in &self.y_ticks {
            let y = plot.pixel_y(*value);
            figure.grid += &format!("M{left} {y:.1}h{width}");
            figure.axes += &format!("M{left} {y:.1}h-{tick}");
            let at = (left - 2.0 * tick, y + style.tick_size / 3.0);
            figure.labels.push(label("y-tick", text, at, style.tick_size, "end"));
        }
        let offsets = || (0..).map(|line| f64::from(line) * style.line_height);
        for (text, offset) in x_lines.iter().zip(offsets()) {
            let at = (left + width / 2.0, bottom + style.x_label_baseline + offset);
            figure.labels.push(label("x-title", text, at, style.label_size, "middle"));
        }
        for (text, offset) in self.y_lines.iter().zip(offsets()) {
            let at = (left - margin + style.y_label_baseline + offset, top + height / 2.0);
            let upright = label("y-title", text, at, style.label_size, "middle");
            figure.labels.push(Label { rotated: true, ..upright });
        }
        (plot, bottom + style.bottom + extra_height(&x_lines, style))
    }
}

fn lines(own: &Option<String>, default: &str, width: f64, sheet: &mut Sheet) -> Vec<String> {
    let style = sheet.style;
    match own {
        Some(text) => sheet.wrap_own(text, width, style.label_size, OWN_LABEL_LINES),
        None => style.wrap(default, width, style.label_size, style.label_lines).0,
    }
}

/// A margin has room for a label of one line.
fn extra_height(lines: &[String], style: &Style) -> f64 {
    (lines.len() as f64 - 1.0) * style.line_height
}

/// The ticks and the label of the x axis.
fn x_axis(chart: &Chart, x: Scale, utc_offset: i32, count: f64) -> (Vec<Tick>, String) {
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
            let (offset, minutes) = (f64::from(utc_offset), utc_offset.unsigned_abs() / 60);
            let sign = if offset < 0.0 { '−' } else { '+' };
            let zone = (minutes > 0).then(|| format!("{sign}{}:{:02}", minutes / 60, minutes % 60));
            let from = scale::date(x.min + offset).map(|date| format!(", from {date}"));
            let title =
                format!("wall time (UTC{}){}", zone.unwrap_or_default(), from.unwrap_or_default());
            (x.clock_ticks(count, offset), title)
        }
    }
}
