//! CSV with every digit. No text can act as a formula in a spreadsheet.

use std::io::{self, Write};

use indexmap::IndexSet;
use scopeboard_reader::Number;

use crate::query::export::{io_error, spreadsheet_text};
use crate::query::table::cell::Cell;
use crate::query::table::results::{Results, Summary};

pub fn write(out: &mut dyn Write, results: &Results) -> io::Result<()> {
    let Results { tags, settings, rows, is_grouped, .. } = results;
    let mut csv = csv::Writer::from_writer(out);
    let text = |text: &str| spreadsheet_text(text).into_owned();

    let suffixes: &[&str] = if *is_grouped { &["", " std", " n"] } else { &["", " step"] };
    let of_tag = |tag: &str| Vec::from_iter(suffixes.iter().map(|suffix| format!("{tag}{suffix}")));
    let values = Vec::from_iter(tags.iter().flat_map(|tag| of_tag(&tag.name)));
    let leading: &[&str] = if *is_grouped { &["name", "trials"] } else { &["name"] };
    let mut headings = Vec::from_iter(leading.iter().map(|&heading| heading.to_owned()));
    for name in settings.iter().map(|setting| &setting.name) {
        let is_taken = values.contains(name) || leading.contains(&&**name) || name == "marks";
        headings.push(if is_taken { format!("settings.{name}") } else { text(name) });
    }
    headings.extend(values.iter().map(|heading| text(heading)).chain(["marks".into()]));
    csv.write_record(headings).map_err(io_error)?;

    for (at, row) in rows.iter().enumerate() {
        let mut cells = vec![text(&row.name)];
        cells.extend(is_grouped.then(|| row.trials.len().to_string()));
        cells.extend(settings.iter().map(|setting| match &setting.cells[at] {
            Cell::Text(own) => text(own),
            Cell::Float(float) if !float.is_finite() => number(Some(Number(*float))),
            other => other.text(),
        }));
        for Summary { value, std, n, step } in tags.iter().map(|tag| &row.values[&tag.name]) {
            cells.push(number(*value));
            match is_grouped {
                true => cells.extend([number(*std), n.to_string()]),
                false => cells.push(step.map(|step| step.0.to_string()).unwrap_or_default()),
            }
        }
        let marks = row.marks.iter().map(|mark| match is_grouped {
            true => format!("{}: {}", mark.trial, mark.message),
            false => mark.message.clone(),
        });
        cells.push(text(&Vec::from_iter(IndexSet::<_>::from_iter(marks)).join(" | ")));
        csv.write_record(cells).map_err(io_error)?;
    }
    csv.flush()
}

/// As `board export` writes it.
fn number(number: Option<Number>) -> String {
    let json = number.and_then(|number| serde_json::to_string(&number).ok());
    json.unwrap_or_default().replace('"', "")
}
