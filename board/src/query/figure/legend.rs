//! The legend and the notes below a figure's panels.

use scopeboard_web::figure::Shape;

use super::pens::Pen;
use super::shapes::solid;
use super::sheet::{Sheet, label};
use super::style::Style;
use super::text::{CHAR_WIDTH, printable};
use crate::labels::shorten;

pub const MAX_ENTRIES: usize = 40;
const COLUMN_GAP: f64 = 16.0;
const MAX_NOTE_LINES: usize = 20;

pub struct Entry {
    /// An entry with no name is left out.
    pub name: String,
    /// Whether the user wrote the name.
    pub is_own: bool,
    /// Follows the name, and is never cut.
    pub detail: Option<String>,
    /// A heading has none.
    pub pen: Option<Pen>,
}

impl Entry {
    fn suffix(&self) -> String {
        self.detail.as_ref().map(|detail| format!(" ({detail})")).unwrap_or_default()
    }
}

/// Adds the legend. Returns a note on the entries that there was no room for.
pub fn append(blocks: &[Vec<Entry>], sheet: &mut Sheet) -> Option<String> {
    let style = sheet.style;
    let mut left_out = 0;
    let mut shown = Vec::new();
    for block in blocks {
        let mut entries: Vec<_> = block.iter().filter(|entry| !entry.name.is_empty()).collect();
        left_out += entries.len().saturating_sub(MAX_ENTRIES);
        entries.truncate(MAX_ENTRIES);
        let texts = texts(&entries, sheet);
        shown.push(Vec::from_iter(entries.into_iter().map(|entry| entry.pen.as_ref()).zip(texts)));
    }
    let widths = |block: &[(Option<&Pen>, String)]| -> Vec<_> {
        block
            .iter()
            .map(|(pen, text)| indent(*pen, style) + style.text_width(text, style.legend_size))
            .collect()
    };
    let all = shown.concat();
    if columns(&widths(&all), sheet).len() >= all.len() {
        shown = vec![all];
    }
    for block in shown.iter().filter(|block| !block.is_empty()) {
        let columns = columns(&widths(block), sheet);
        for row in block.chunks(columns.len()) {
            sheet.figure.height += style.legend_row;
            row.iter().zip(&columns).for_each(|((pen, text), &x)| draw_entry(*pen, text, x, sheet));
        }
    }
    (left_out > 0).then(|| format!("{left_out} more lines are not in the legend."))
}

/// Adds the notes, which end the figure.
pub fn append_notes(notes: &[String], sheet: &mut Sheet) {
    let (style, (left, room)) = (sheet.style, extent(sheet));
    let width = |text: &str| style.text_width(text, style.note_size);
    let mut rows = Vec::<String>::new();
    for note in notes {
        match rows.last_mut().filter(|row| width(row) + width(note) < room) {
            Some(row) => *row += &format!(" {note}"),
            None => rows.push(note.clone()),
        }
    }
    let (mut x, mut anchor) = (left, "start");
    if style.is_print {
        let wrap = |row: &String| style.wrap(row, room + left, style.note_size, MAX_NOTE_LINES).0;
        (rows, x, anchor) = (rows.iter().flat_map(wrap).collect(), left + room / 2.0, "middle");
    }
    let figure = &mut sheet.figure;
    for row in rows {
        figure.height += style.note_row;
        figure.labels.push(label("note", &row, (x, figure.height - 3.0), style.note_size, anchor));
    }
    figure.height += style.foot;
}

/// The left edge and the width of the room for the legend.
fn extent(Sheet { figure, style, .. }: &Sheet) -> (f64, f64) {
    match figure.plots.first() {
        Some(frame) if !style.is_print => (frame.left, frame.width),
        _ => (4.0, figure.width - 8.0),
    }
}

/// The x coordinate of each column. In print, columns are as narrow as they can be, and centred.
fn columns(widths: &[f64], sheet: &Sheet) -> Vec<f64> {
    let (left, room) = extent(sheet);
    let of = |count: usize| -> Vec<f64> {
        let widest =
            |column| widths.iter().skip(column).step_by(count).fold(0.0, |a: f64, &b| a.max(b));
        (0..count).map(|column| widest(column) + COLUMN_GAP).collect()
    };
    if !sheet.style.is_print {
        let width = of(1)[0];
        let count = (((room + COLUMN_GAP) / width) as usize).max(1);
        return (0..count).map(|column| left + column as f64 * width).collect();
    }
    let spare = |columns: &[f64]| room + COLUMN_GAP - columns.iter().sum::<f64>();
    let mut by_rows = (1..widths.len()).map(|rows| of(widths.len().div_ceil(rows)));
    let columns = by_rows.find(|columns| spare(columns) >= 0.0).unwrap_or_else(|| of(1));
    let start = left + spare(&columns).max(0.0) / 2.0;
    columns.iter().scan(start, |x, width| Some(std::mem::replace(x, *x + width))).collect()
}

fn indent(pen: Option<&Pen>, style: &Style) -> f64 {
    pen.map_or(0.0, |_| style.legend_indent())
}

fn draw_entry(pen: Option<&Pen>, text: &str, x: f64, Sheet { figure, style, .. }: &mut Sheet) {
    let baseline = figure.height - 4.0;
    figure.labels.push(label(
        "legend",
        text,
        (x + indent(pen, style), baseline),
        style.legend_size,
        "start",
    ));
    let Some(Pen { color, dash, marker }) = pen else { return };
    let middle = baseline - style.legend_size / 3.0;
    let path = format!("M{x:.1} {middle:.1}h{}", style.key_length);
    let stroke = Some(style.key_line_width);
    figure.shapes.push(Shape { class: "key", path, stroke, dash, ..solid(color) });
    if let Some(marker) = marker {
        figure.shapes.extend(marker.shapes(&[(x + style.key_length / 2.0, middle)], color));
    }
}

/// The text of each entry, cut to fit in a row.
fn texts(entries: &[&Entry], sheet: &mut Sheet) -> Vec<String> {
    let style = sheet.style;
    let width = |text: &str| style.text_width(text, style.legend_size);
    let details = entries.iter().map(|entry| width(&entry.suffix()));
    let room = extent(sheet).1 - style.legend_indent() - details.fold(0.0, f64::max);
    let names: Vec<_> = entries.iter().map(|entry| printable(&entry.name)).collect();
    let names: Vec<_> = names.iter().map(String::as_str).collect();
    // `shorten` counts characters, and a font's are often narrower than the estimate.
    let estimate = (room / (CHAR_WIDTH * style.legend_size)) as usize;
    let mut count = if style.is_print { 3 * estimate / 2 } else { estimate };
    let mut labels = shorten(&names, count);
    while style.is_print && count > 4 && labels.iter().any(|label| width(label) > room) {
        count -= count.div_ceil(16);
        labels = shorten(&names, count);
    }
    let text = |((label, name), entry): ((String, &str), &&Entry)| {
        if entry.is_own && label != name {
            sheet.warn_of_cut(name);
        }
        label + &entry.suffix()
    };
    labels.into_iter().zip(names).zip(entries).map(text).collect()
}
