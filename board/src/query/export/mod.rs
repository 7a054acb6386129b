//! Exports scalar points, one per row.

mod parquet;
mod parts;

use std::borrow::Cow;
use std::io::{self, Write};
use std::sync::Arc;

use foldhash::HashMap;
use scopeboard_reader::{Kind, Number, Restarts, Run, RunName, Series, Step, Store, WallTime};
use serde::Serialize;

pub use self::parquet::write_parquet;
pub use self::parts::write_parts;

const COLUMNS: [&str; 6] = ["run", "tag", "step", "wall_time", "value", "superseded"];

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Row<'a> {
    pub run: &'a str,
    pub tag: &'a str,
    pub step: Step,
    /// `None` if the log records none.
    pub wall_time: Option<WallTime>,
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
            wall_time: point.wall_time.known(),
            value: Number(point.value),
            superseded,
        })
    }
}

/// A store's runs, each with the derived series of its trial.
pub struct Exported(Vec<(Arc<Run>, Vec<Arc<Run>>)>);

impl Exported {
    pub fn new(store: &Store) -> Self {
        let has_derived = !store.workspace().derived.is_empty();
        let mut derived = HashMap::<RunName, Vec<Arc<Run>>>::default();
        for trial in if has_derived { store.trials() } else { Vec::new() } {
            let parts = trial.parts().iter().filter(|part| part.kind.is_derived());
            let parts: Vec<_> = parts.map(|part| part.run.clone()).collect();
            derived.extend(trial.run_ids().into_iter().map(|id| (id, parts.clone())));
        }
        let with_derived = |run: Arc<Run>| {
            let derived = derived.remove(run.name()).unwrap_or_default();
            (run, derived)
        };
        Self(store.runs().into_iter().map(with_derived).collect())
    }

    /// By run and then by tag. A derived point is under the run that logged the point of its step.
    pub fn series(&self, restarts: Restarts) -> impl Iterator<Item = NamedSeries<'_>> {
        self.0.iter().flat_map(move |(run, derived)| {
            let holders = [run].into_iter().chain(derived);
            let mut tags: Vec<_> = holders
                .flat_map(|holder| holder.tags(&Kind::Scalars).iter().map(move |tag| (tag, holder)))
                .collect();
            tags.sort_by_key(|&(tag, _)| tag);
            let all = tags.into_iter().map(move |(tag, holder)| NamedSeries {
                run: Cow::Borrowed(run.name()),
                tag: Cow::Borrowed(tag),
                series: Series::of(holder, tag, restarts).written_by(run),
            });
            all.filter(|named| !named.series.is_empty())
        })
    }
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

/// `text`, with a `'` wherever a spreadsheet could see the start of a formula.
///
/// A spreadsheet that splits at semicolons or tabs ignores our quotes, since they do not open any
/// of its fields. So it starts a cell after each such character or line break, and may drop the
/// quotes that follow.
pub fn spreadsheet_text(text: &str) -> Cow<'_, str> {
    const SIGNS: [char; 4] = ['=', '+', '-', '@'];
    const SEPARATORS: [char; 4] = [';', '\t', '\r', '\n'];
    let is_blank = |c: char| c.is_whitespace() || c == '\u{feff}';
    let is_risky =
        text.starts_with(['\t', '\r']) || text.trim_start_matches(is_blank).starts_with(SIGNS);
    if !is_risky && !text.contains(SEPARATORS) {
        return text.into();
    }
    let mut escaped = String::from(if is_risky { "'" } else { "" });
    for (index, cell) in text.split_inclusive(SEPARATORS).enumerate() {
        if index > 0 && cell.trim_start_matches(|c| is_blank(c) || c == '"').starts_with(SIGNS) {
            escaped.push('\'');
        }
        escaped.push_str(cell);
    }
    escaped.into()
}

/// Preserves the I/O error's kind, which the `csv` crate's own conversion loses.
pub fn io_error(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    }
}
