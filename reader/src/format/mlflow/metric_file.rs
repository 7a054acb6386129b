//! The file of one metric. A line is `TIME VALUE STEP`, perhaps followed by a dataset's name and
//! digest. Before MLflow 1.0 it had no step, and the time was in seconds and not milliseconds.

use std::io::{self, BufRead, BufReader, Read};
use std::ops::Range;
use std::path::Path;

use crate::contents::{Column, Contents, Damage, TagInfo};
use crate::format::Budget;
use crate::format::appended::{Decoded, RecordDecoder};
use crate::format::timeline::milliseconds;
use crate::source::{ReadAt, Sequential};
use crate::types::{Kind, Point, Step};

const MAX_LINE_BYTES: u64 = 4 << 10;
const BUFFER_BYTES: u64 = 256 << 10;
/// As milliseconds, this is a time in 1973. As seconds, it is one in the year 5138.
const MAX_SECONDS: i64 = 100_000_000_000;

/// Gives one column, under an empty tag. A last line with no end is left for later.
#[derive(Default)]
pub(super) struct MetricFile;

impl RecordDecoder for MetricFile {
    fn run_of(file: &Path) -> &Path {
        file
    }

    fn decode(&mut self, file: &dyn ReadAt, range: Range<u64>, _: Budget) -> io::Result<Decoded> {
        let length = range.end - range.start;
        let bytes = Sequential { file, offset: range.start }.take(length);
        let mut reader = BufReader::with_capacity(length.min(BUFFER_BYTES) as usize, bytes);
        let (mut contents, mut column) = (Contents::default(), None::<Column>);
        let (mut line, mut resume) = (Vec::new(), range.start);
        while let Some(bytes) = read_line(&mut reader, &mut line)? {
            let text = str::from_utf8(&line).ok().filter(|_| bytes <= MAX_LINE_BYTES);
            let text = text.map(|text| text.trim_start_matches('\u{feff}').trim_ascii());
            match (text.and_then(parse), &mut column) {
                (Some(point), Some(column)) => column.push(point),
                (Some(point), None) => column = Some(Column::new(point)),
                (None, _) if text == Some("") => {}
                (None, _) => {
                    let cause = "has a line that is not `TIME VALUE STEP`".into();
                    let may_heal = line.contains(&0);
                    contents.add_damage(Damage { offset: resume, bytes, cause, may_heal });
                }
            }
            resume += bytes;
        }
        if let Some(column) = column {
            contents.tags.insert("".into(), TagInfo::new(Kind::Scalars));
            contents.attempt().scalars.insert("".into(), column);
        }
        Ok(Decoded { contents, resume, finished: true })
    }

    fn is_still_damaged(&self, file: &dyn ReadAt, damage: &Damage, _: u64) -> io::Result<bool> {
        let mut start = Vec::new();
        let bytes = Sequential { file, offset: damage.offset };
        bytes.take(damage.bytes.min(MAX_LINE_BYTES)).read_to_end(&mut start)?;
        Ok(start.contains(&0))
    }
}

/// The point in a last line that has no end, as an editor may leave it. A line that was cut has no
/// step, or as a rule one that is too low.
pub(super) fn open_line(
    file: &dyn ReadAt,
    offset: u64,
    previous: Option<&Point>,
) -> io::Result<Option<Point>> {
    let mut line = Vec::new();
    Sequential { file, offset }.take(MAX_LINE_BYTES).read_to_end(&mut line)?;
    let text = str::from_utf8(&line).ok().filter(|text| text.split_ascii_whitespace().count() > 2);
    Ok(text.and_then(parse).filter(|point| previous.is_none_or(|last| last.step <= point.step)))
}

/// Keeps only the start of a long line. Returns its whole length, or `None` if it has no end.
fn read_line(reader: &mut impl BufRead, line: &mut Vec<u8>) -> io::Result<Option<u64>> {
    line.clear();
    let mut length = reader.take(MAX_LINE_BYTES).read_until(b'\n', line)? as u64;
    let (mut rest, mut has_ended) = (Vec::new(), line.ends_with(b"\n"));
    while !has_ended {
        rest.clear();
        match reader.take(BUFFER_BYTES).read_until(b'\n', &mut rest)? {
            0 => return Ok(None),
            count => (length, has_ended) = (length + count as u64, rest.ends_with(b"\n")),
        }
    }
    Ok(Some(length))
}

fn parse(line: &str) -> Option<Point> {
    let mut fields = line.split_ascii_whitespace();
    let (time, value) = (integer(fields.next()?)?, fields.next()?.parse().ok()?);
    let (time, step) = match fields.next() {
        Some(step) => (time, integer(step)?),
        None => (if (0..MAX_SECONDS).contains(&time) { time * 1000 } else { time }, 0),
    };
    // A dataset's name may have spaces. A number in its place is the start of another line, which
    // was appended to one that was cut.
    let is_dataset = |name: &str| name.parse::<f64>().is_err() && fields.clone().count() > 1;
    let is_whole = fields.clone().next().is_none_or(is_dataset);
    is_whole.then_some(Point { step: Step(step), wall_time: milliseconds(time), value })
}

/// MLflow writes whatever number it is given, such as the step `3.0`.
fn integer(text: &str) -> Option<i64> {
    let rounded = || text.parse().ok().filter(|number: &f64| number.abs() < 1e18);
    text.parse().ok().or_else(|| rounded().map(|number| number as i64))
}
