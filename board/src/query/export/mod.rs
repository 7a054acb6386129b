//! Exports scalar points, one per row.

mod parquet;

use std::borrow::Cow;
use std::io::{self, Write};
use std::sync::Arc;

use scopeboard_reader::{Kind, Number, Restarts, Run, Series, Step, WallTime};
use serde::Serialize;

pub use self::parquet::write_parquet;

const COLUMNS: [&str; 6] = ["run", "tag", "step", "wall_time", "value", "superseded"];

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Row<'a> {
    pub run: &'a str,
    pub tag: &'a str,
    pub step: Step,
    pub wall_time: WallTime,
    pub value: Number,
    pub superseded: bool,
}

/// One run's points of one tag, with the run and tag names for their rows.
pub struct NamedSeries<'a> {
    pub run: Cow<'a, str>,
    pub tag: Cow<'a, str>,
    pub series: Series<'a>,
}

impl NamedSeries<'_> {
    fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        self.series.marked().map(|(point, superseded)| Row {
            run: &self.run,
            tag: &self.tag,
            step: point.step,
            wall_time: point.wall_time,
            value: Number(point.value),
            superseded,
        })
    }
}

/// Every series of `runs`, by run and then by tag.
pub fn all_series(runs: &[Arc<Run>], restarts: Restarts) -> impl Iterator<Item = NamedSeries<'_>> {
    runs.iter().flat_map(move |run| {
        run.tags(&Kind::Scalars).iter().map(move |tag| NamedSeries {
            run: Cow::Borrowed(run.name()),
            tag: Cow::Borrowed(tag),
            series: Series::of(run, tag, restarts),
        })
    })
}

pub fn write_jsonl<'a>(
    out: &mut dyn Write,
    all: impl Iterator<Item = NamedSeries<'a>>,
) -> io::Result<()> {
    let mut line = Vec::new();
    for named in all {
        for row in named.rows() {
            line.clear();
            serde_json::to_writer(&mut line, &row)?;
            line.push(b'\n');
            out.write_all(&line)?;
        }
    }
    Ok(())
}

pub fn write_csv<'a>(
    out: &mut dyn Write,
    all: impl Iterator<Item = NamedSeries<'a>>,
) -> io::Result<()> {
    let mut csv = csv::WriterBuilder::new().has_headers(false).from_writer(out);
    csv.write_record(COLUMNS).map_err(io_error)?;
    for named in all {
        let (run, tag) = (spreadsheet_text(&named.run), spreadsheet_text(&named.tag));
        for row in named.rows() {
            csv.serialize(Row { run: &run, tag: &tag, ..row }).map_err(io_error)?;
        }
    }
    csv.flush()
}

/// `text`, with a leading `'` if a spreadsheet could interpret it as a formula.
pub fn spreadsheet_text(text: &str) -> Cow<'_, str> {
    let risky =
        text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@']);
    if risky { format!("'{text}").into() } else { text.into() }
}

/// Preserves the I/O error's kind, which the `csv` crate's own conversion loses.
fn io_error(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    }
}
