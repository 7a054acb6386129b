//! The legend and the notes below a figure's plot.

use scopeboard_web::figure::{Figure, Shape};

use super::shapes::solid;
use super::{CHAR_WIDTH, label, text_width};
use crate::labels::shorten;
use crate::query::chart::{Band, Chart, Combine, Counts, Role, Smoothing, Trace};

const MAX_ENTRIES: usize = 40;
const FONT_SIZE: f64 = 12.0;
const NOTE_SIZE: f64 = 10.0;
const ROW_HEIGHT: f64 = 17.0;
const KEY_WIDTH: f64 = 22.0;

pub struct Entry {
    pub name: String,
    /// Follows the name, and is never cut.
    pub detail: String,
    pub color: String,
    pub dash: &'static str,
}

/// Adds the legend and notes at the bottom of the figure, and increases its height to fit them.
pub fn append(figure: &mut Figure, entries: &[Entry], mut notes: Vec<String>) {
    let (left, max_width) = (figure.plot.left, figure.plot.width);
    let shown = &entries[..entries.len().min(MAX_ENTRIES)];
    let texts = texts(shown, max_width - KEY_WIDTH - 6.0);
    let widest = texts.iter().map(|text| text_width(text, FONT_SIZE)).fold(0.0, f64::max);
    let shown: Vec<_> = shown.iter().zip(texts).collect();
    let column_width = widest + KEY_WIDTH + 22.0;
    for row in shown.chunks((((max_width + 16.0) / column_width) as usize).max(1)) {
        figure.height += ROW_HEIGHT;
        for ((entry, text), column) in row.iter().zip(0..) {
            let (x, y) = (left + f64::from(column) * column_width, figure.height - 4.0);
            let path = format!("M{x:.1} {:.1}h{KEY_WIDTH}", y - 4.0);
            let key = Shape {
                class: "key",
                path,
                stroke: Some(2.0),
                dash: entry.dash,
                ..solid(&entry.color)
            };
            figure.shapes.push(Shape { clipped: false, ..key });
            figure.labels.push(label("legend", text, (x + KEY_WIDTH + 6.0, y), FONT_SIZE, "start"));
        }
    }
    if entries.len() > shown.len() {
        notes.insert(
            0,
            format!("{} more lines are not in the legend.", entries.len() - shown.len()),
        );
    }
    let mut rows = Vec::<String>::new();
    for note in notes {
        match rows
            .last_mut()
            .filter(|row| text_width(row, NOTE_SIZE) + text_width(&note, NOTE_SIZE) < max_width)
        {
            Some(row) => *row += &format!(" {note}"),
            None => rows.push(note),
        }
    }
    for row in rows {
        figure.height += ROW_HEIGHT;
        figure.labels.push(label("note", &row, (left, figure.height - 3.0), NOTE_SIZE, "start"));
    }
    figure.height += 8.0;
}

/// The text of each entry, cut to `max_width`.
fn texts(entries: &[Entry], max_width: f64) -> Vec<String> {
    let details = entries.iter().map(|entry| text_width(&entry.detail, FONT_SIZE));
    let columns = (max_width - details.fold(0.0, f64::max)) / (CHAR_WIDTH * FONT_SIZE);
    let names: Vec<_> = entries.iter().map(|entry| entry.name.as_str()).collect();
    let labels = shorten(&names, columns as usize).into_iter();
    labels.zip(entries).map(|(label, entry)| label + &entry.detail).collect()
}

/// Notes on how the data was aggregated and smoothed, and on points that are not drawn normally.
pub fn notes(chart: &Chart, traces: &[Trace]) -> Vec<String> {
    let smoothing = match chart.smoothing {
        _ if chart.smoothing.is_off() => None,
        Smoothing::Window(steps) => Some(format!("Mean over {steps} steps; raw values are faint.")),
        Smoothing::Weight(weight) => Some(format!("Smoothing {weight}; raw values are faint.")),
        Smoothing::None => None,
    };
    let has = |folded| {
        traces.iter().any(|trace| trace.role == Role::Aggregate && (trace.writers > 1) == folded)
    };
    let centre = if chart.combine == Combine::Median { "Median" } else { "Mean" };
    let band = match chart.band {
        Band::Std => " ± standard deviation",
        Band::Sem => " ± standard error",
        Band::Range => ", with minimum to maximum",
        Band::None => "",
    };
    let counted = |count: fn(&Counts) -> usize, what: &str| {
        let total: usize = traces.iter().map(|trace| count(&trace.counts)).sum();
        (total > 0).then(|| format!("{what}: {total}."))
    };
    let superseded = if chart.count_superseded { "Superseded, but counted" } else { "Superseded" };
    let has_band = has(true) || (has(false) && chart.band != Band::None);
    let raw_band = (has_band && smoothing.is_some()).then(|| "The band is not smoothed.".into());
    let notes = [
        has(false).then(|| format!("{centre} of runs{band}.")),
        has(true).then(|| "Mean of writers, with minimum to maximum.".into()),
        smoothing,
        raw_band,
        counted(|counts| counts.nan, "NaN (×)"),
        counted(|counts| counts.infinite, "Infinite (filled arrowhead)"),
        counted(|counts| counts.non_positive, "Zero or negative (hollow arrowhead)"),
        counted(|counts| counts.unplaced, "Not on this x axis"),
        counted(|counts| counts.superseded, superseded),
    ];
    notes.into_iter().flatten().collect()
}
