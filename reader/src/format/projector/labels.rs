//! Reads `metadata.tsv`: a line for each point, under a header if there are several columns.

use super::files::Folder;
use crate::contents::ValueError;

const MAX_BYTES: u64 = 64 << 20;
const MAX_COLUMNS: usize = 200;
const MAX_CELLS: usize = 10_000_000;
/// A single column should have no header. One line too many is taken for one if it has such a name.
const USUAL_HEADERS: [&str; 9] =
    ["label", "labels", "name", "class", "word", "token", "text", "title", "metadata"];

type Columns = Vec<(String, Vec<String>)>;

pub(super) fn read(folder: &Folder<'_>, path: &str, count: usize) -> Result<Columns, ValueError> {
    let file = folder.open(path)?;
    parse(&file.text(MAX_BYTES)?, count).map_err(|cause| file.invalid(cause))
}

/// The format has no quotes, and a token may be blank. So the lines are taken as they are if that
/// gives `count` of them, and else as a spreadsheet or pandas writes them.
pub(super) fn parse(text: &str, count: usize) -> Result<Columns, String> {
    let width = text.lines().find(|line| !line.is_empty()).map_or(1, |it| it.split('\t').count());
    if width > MAX_COLUMNS || width * count > MAX_CELLS {
        return Err("it is over the limit of 200 columns or 10 million cells".into());
    }
    // One row more than can fit shows that there are too many.
    let most = count + 2;
    let cells = |line: &str| Vec::from_iter(line.splitn(width, '\t').map(String::from));
    let as_written = || Vec::from_iter(text.lines().take(most).map(cells));
    let filled = || text.lines().filter(|line| !line.trim().is_empty());
    let without_blanks = || Vec::from_iter(filled().take(most).map(cells));
    let quoted = || {
        let mut reader = csv::ReaderBuilder::new();
        reader.delimiter(b'\t').has_headers(false).flexible(true);
        let rows = reader.from_reader(text.as_bytes()).into_records().map_while(Result::ok);
        rows.take(most).map(|row| row.iter().take(width).map(String::from).collect()).collect()
    };
    let readings: [&dyn Fn() -> Vec<Vec<String>>; 3] = [&as_written, &without_blanks, &quoted];
    let first = if is_quoted_throughout(text) { 2 } else { 0 };
    readings[first..]
        .iter()
        .chain(&readings[..first])
        .find_map(|rows| columns(rows(), width, count))
        .ok_or_else(|| {
            let (lines, header) = (filled().count(), if width > 1 { " and a header" } else { "" });
            format!("it has {lines} lines, and needs one for each of {count} points{header}")
        })
}

/// Whether only a writer of CSV explains the quotes: each lies in a quoted cell, and either one is
/// doubled there or every cell is quoted. A label such as `"Hello"` keeps its quotes.
fn is_quoted_throughout(text: &str) -> bool {
    let inner = |cell| str::strip_suffix(str::strip_prefix(cell, '"')?, '"');
    let cells = || text.lines().flat_map(|line| line.split('\t'));
    let is_quoted = |cell| inner(cell).is_some_and(|it| !it.replace("\"\"", "").contains('"'));
    text.contains('"')
        && cells().filter(|cell| cell.contains('"')).all(is_quoted)
        && (cells().filter_map(inner).any(|it| it.contains('"'))
            || (text.contains('\t') && cells().all(is_quoted)))
}

fn columns(rows: Vec<Vec<String>>, width: usize, count: usize) -> Option<Columns> {
    let is_header = |row: &Vec<String>| match &row[..] {
        [only] => width == 1 && USUAL_HEADERS.contains(&&*only.trim().to_lowercase()),
        _ => true,
    };
    let has_header = is_header(rows.first()?) && (width > 1 || rows.len() > count);
    if rows.len() != count + usize::from(has_header) {
        return None;
    }
    let mut rows = rows.into_iter();
    let mut names = if has_header { rows.next()? } else { vec!["label".into()] };
    names.resize(width, String::new());
    let mut columns: Columns = Vec::new();
    for (name, number) in names.iter().zip(1..) {
        let name = name.trim();
        let is_usable = !name.is_empty() && columns.iter().all(|(other, _)| other != name);
        let name = if is_usable { name.into() } else { format!("column {number}") };
        columns.push((name, Vec::with_capacity(count)));
    }
    for mut row in rows {
        row.resize(width, String::new());
        columns.iter_mut().zip(row).for_each(|((_, cells), cell)| cells.push(cell));
    }
    Some(columns)
}
