//! The cells of a line of CSV, and where the header is.
//!
//! Each line is parsed by itself, so that a stray quote costs one row and not the rest of the file.

use std::io::{Cursor, SeekFrom};
use std::sync::Arc;

use csv::{Position, Reader, ReaderBuilder, StringRecord};
use foldhash::HashMap;

use super::cell::{self, Cell, Decimal, Row};
use super::words;

const DELIMITERS: [u8; 4] = *b",;\t|";
/// How many lines may be a title or notes above the header.
const MAX_TITLE_LINES: usize = 32;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Dialect {
    delimiter: u8,
    decimal: Decimal,
    /// A column with no name has an empty one, and is not read.
    pub names: Vec<Arc<str>>,
}

pub(super) struct Parser {
    pub dialect: Dialect,
    splitter: Splitter,
}

struct Splitter {
    reader: Reader<Cursor<Vec<u8>>>,
    record: StringRecord,
}

impl Splitter {
    fn new(delimiter: u8) -> Self {
        let mut builder = ReaderBuilder::new();
        builder.delimiter(delimiter).has_headers(false).flexible(true);
        Self { reader: builder.from_reader(Cursor::default()), record: StringRecord::new() }
    }

    fn split(&mut self, line: &str) -> Vec<&str> {
        line.as_bytes().clone_into(self.reader.get_mut().get_mut());
        let sought = self.reader.seek_raw(SeekFrom::Start(0), Position::new());
        match sought.and_then(|()| self.reader.read_record(&mut self.record)) {
            Ok(true) => self.record.iter().map(|cell| cell.trim().trim_matches('"')).collect(),
            _ => Vec::new(),
        }
    }
}

impl Dialect {
    /// Finds the header among a file's first lines that are not empty. Returns its index too.
    pub fn find(lines: &[&str], step: Option<&str>) -> Option<(usize, Self)> {
        let is_used = |&delimiter: &u8| lines.iter().any(|line| line.contains(delimiter as char));
        let mut delimiters = Vec::from_iter(DELIMITERS.into_iter().filter(is_used));
        delimiters.extend(delimiters.is_empty().then_some(b','));
        let mut candidates = Vec::new();
        for delimiter in delimiters {
            let mut splitter = Splitter::new(delimiter);
            let split = |line: &&str| splitter.split(line).into_iter().map(String::from).collect();
            let rows: Vec<Vec<String>> = lines.iter().map(split).collect();
            let fits = (0..rows.len().min(MAX_TITLE_LINES))
                .filter_map(|at| Some((header_fit(&rows[at], &rows[at + 1..], step)?, at)));
            if let Some((fit, at)) = fits.min() {
                let cells = rows[at + 1..].iter().flatten().map(String::as_str);
                let (decimal, names) = (Decimal::of(cells, delimiter), names(&rows[at]));
                candidates.push((fit, at, Self { delimiter, decimal, names }));
            }
        }
        let best = candidates
            .into_iter()
            .min_by_key(|(fit, at, dialect)| (*fit, std::cmp::Reverse(dialect.names.len()), *at));
        best.map(|(_, at, dialect)| (at, dialect))
    }
}

/// The lower, the more a row looks like the header.
fn header_fit(row: &[String], below: &[Vec<String>], step: Option<&str>) -> Option<u8> {
    let is_number = |text: &String| cell::number(text, '.').or(cell::number(text, ',')).is_some();
    let is_step = |name: &String| {
        step.is_some_and(|step| words::is_same(step, name)) || words::step_rank(name).is_some()
    };
    let named = row.iter().filter(|name| !name.is_empty()).count();
    let next = below.iter().find(|row| row.iter().any(|cell| !cell.is_empty()));
    let has_numbers_below =
        next.is_some_and(|next| next.len() == row.len() && next.iter().any(is_number));
    match (named > 1 && row.iter().any(is_step), row.iter().any(is_number)) {
        (true, false) => Some(0),
        (false, false) if has_numbers_below && named > 1 => Some(1),
        (true, true) => Some(2),
        (false, false) if has_numbers_below && named == 1 => Some(3),
        _ => None,
    }
}

/// A repeated name gets a number, as in pandas: `loss`, `loss.1`.
fn names(header: &[impl AsRef<str>]) -> Vec<Arc<str>> {
    let width = header.iter().rposition(|name| !name.as_ref().is_empty()).map_or(0, |at| at + 1);
    let mut counts = HashMap::<&str, usize>::default();
    let mut names = Vec::new();
    for (at, name) in header[..width].iter().map(AsRef::as_ref).enumerate() {
        // NumPy writes the header as a comment.
        let name = name.strip_prefix("# ").filter(|_| at == 0).unwrap_or(name);
        let count = counts.entry(name).or_default();
        let is_repeat = *count > 0 && !name.is_empty();
        names.push(if is_repeat { format!("{name}.{count}").into() } else { name.into() });
        *count += 1;
    }
    names
}

impl Parser {
    pub fn new(dialect: Dialect) -> Self {
        Self { splitter: Splitter::new(dialect.delimiter), dialect }
    }

    /// A comment or a header has no cells. A writer that starts again may repeat its header, with
    /// other columns. The reason for an error is written to follow "line N".
    pub fn row(&mut self, line: &str) -> Result<Row, String> {
        let Dialect { decimal, names: header, .. } = &mut self.dialect;
        let cells = self.splitter.split(line);
        if line.starts_with("# ") || cells.iter().all(|cell| cell.is_empty()) {
            return Ok(Row::new());
        }
        let is_header = cells.iter().all(|cell| cell.parse::<f64>().is_err())
            && cells.iter().take(64).filter(|&&cell| has_name(header, cell)).count() > 1;
        if is_header {
            *header = names(&cells);
            return Ok(Row::new());
        }
        let (count, width) = (cells.len(), header.len());
        let has_open_quote = line.matches('"').count() % 2 == 1;
        if has_open_quote && (count != width || !line.contains(|c: char| c.is_alphabetic())) {
            return Err("has an open quote, and a cell with a line break is not read".into());
        }
        if count < width || cells[width..].iter().any(|cell| !cell.is_empty()) {
            return Err(format!("has {count} cells, but the header has {width}"));
        }
        let named = header.iter().zip(cells).filter(|(name, _)| !name.is_empty());
        Ok(named
            .filter_map(|(name, text)| Some((name.clone(), Cell::parse(text, *decimal)?)))
            .collect())
    }
}

fn has_name(header: &[Arc<str>], name: &str) -> bool {
    !name.is_empty() && header.iter().any(|own| **own == *name)
}
