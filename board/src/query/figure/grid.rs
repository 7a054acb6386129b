//! Arranges the panels in rows below the title. All frames have one size, and line up.

use scopeboard_web::figure::Frame;

use super::axes::Axes;
use super::shapes::Plot;
use super::sheet::{Sheet, label};
use super::{Curves, FigureOptions, Spec};

const COLUMN_GAP: f64 = 8.0;
const ROW_GAP: f64 = 2.0;
/// The width of a panel below which the default is another row, and below which there must be one.
const GOOD_WIDTH: f64 = 190.0;
const MIN_WIDTH: f64 = 120.0;
const TITLE_LINES: usize = 3;

fn per_row(spec: &Spec) -> usize {
    let count = spec.panels.len();
    let fitting = |width| {
        (((spec.total_width() + COLUMN_GAP) / (width + COLUMN_GAP)) as usize).clamp(1, count)
    };
    match spec.per_row {
        Some(wanted) => wanted.clamp(1, fitting(MIN_WIDTH)),
        None => count.div_ceil(count.div_ceil(fitting(GOOD_WIDTH))),
    }
}

/// The width and height of a panel with its margins.
pub fn cell_size(spec: &Spec) -> (f64, f64) {
    let per_row = per_row(spec) as f64;
    let width = (spec.total_width() - (per_row - 1.0) * COLUMN_GAP) / per_row;
    let default = match spec.is_print() {
        true => (0.4 * width + 70.0).round().min(280.0),
        false => FigureOptions::default().size.1,
    };
    (width, spec.height.unwrap_or(default))
}

/// Draws the titles and the axes. Returns each panel's plot, and its axes' default labels.
pub fn draw(spec: &Spec, panels: &[Curves], sheet: &mut Sheet) -> (Vec<Plot>, Vec<[String; 2]>) {
    let (style, per_row, size) = (sheet.style, per_row(spec), cell_size(spec));
    if spec.per_row.is_some_and(|wanted| wanted.min(panels.len()) > per_row) {
        sheet.warnings.push(format!("at this width, a row holds no more panels than {per_row}"));
    }
    title(&spec.title, sheet);
    let axes: Vec<_> =
        panels.iter().map(|curves| Axes::fit(curves, size, spec.utc_offset, sheet)).collect();
    let margins = |column| {
        let stacked = axes.iter().skip(column).step_by(per_row);
        stacked.fold((0.0, 0.0), |(left, right), axes| (axes.left.max(left), axes.right.max(right)))
    };
    let margins: Vec<(f64, f64)> = (0..per_row).map(margins).collect();
    let taken: f64 = margins.iter().map(|(left, right)| left + right).sum();
    let width = (size.0 - taken / per_row as f64).floor().max(1.0);

    let mut plots = Vec::new();
    for row in Vec::from_iter(panels.iter().zip(&axes).zip('a'..)).chunks(per_row) {
        let heading = |&((curves, _), letter): &((&Curves, _), char)| {
            let prefix = if panels.len() > 1 { format!("({letter}) ") } else { String::new() };
            sheet.wrap_own(&(prefix + &curves.panel.title), width, style.label_size, TITLE_LINES)
        };
        let headings: Vec<_> = row.iter().map(heading).collect();
        let lines = headings.iter().map(Vec::len).max().unwrap_or(0);
        let gap = if plots.is_empty() { 0.0 } else { ROW_GAP };
        let top = sheet.figure.height + gap + lines as f64 * style.line_height + style.top;
        let mut x = 0.0;
        for ((((curves, axes), _), heading), (left, right)) in
            row.iter().zip(headings).zip(&margins)
        {
            let frame = Frame { left: x + left, top, width, height: style.frame_height(size.1) };
            for (index, text) in heading.iter().enumerate() {
                let y = top - 7.0 - (heading.len() - 1 - index) as f64 * style.line_height;
                let text = label("panel-title", text, (frame.left, y), style.label_size, "start");
                sheet.figure.labels.push(text);
            }
            let (plot, end) = axes.draw(curves, frame, *left, sheet);
            plots.push(plot);
            sheet.figure.height = sheet.figure.height.max(end);
            x += left + width + right + COLUMN_GAP;
        }
    }
    (plots, axes.into_iter().map(|axes| axes.default_labels).collect())
}

fn title(title: &str, sheet: &mut Sheet) {
    let (size, width) = (sheet.style.title_size, sheet.figure.width);
    for line in sheet.wrap_own(title, width - 2.0 * size, size, TITLE_LINES) {
        let figure = &mut sheet.figure;
        figure.height += sheet.style.line_height + 3.0;
        figure.labels.push(label(
            "title",
            &line,
            (width / 2.0, figure.height - 4.0),
            size,
            "middle",
        ));
    }
}
