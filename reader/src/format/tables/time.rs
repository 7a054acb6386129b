//! Wall times in a table.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;

use super::cell::Cell;
use crate::types::WallTime;

/// From 2001 to 2096. A number outside it, in any usual unit, is a duration or a count.
const UNIX_SECONDS: std::ops::Range<f64> = 1e9..4e9;
/// The same years as a spreadsheet counts them, in days since 1900.
const SPREADSHEET_DAYS: std::ops::Range<f64> = 37e3..72e3;

/// A Unix time in s, ms, µs or ns, or ISO 8601. With no offset, that is UTC.
pub(super) fn wall_time(cell: &Cell) -> Option<WallTime> {
    let seconds = match cell {
        Cell::Number(number) => {
            let scaled = [1.0, 1e3, 1e6, 1e9].map(|unit| number / unit);
            scaled.into_iter().find(|seconds| UNIX_SECONDS.contains(seconds))?
        }
        Cell::Text(text) => {
            let in_utc = || Offset::UTC.to_timestamp(text.parse::<DateTime>().ok()?).ok();
            text.parse::<Timestamp>().ok().or_else(in_utc)?.as_duration().as_secs_f64()
        }
        Cell::Flag(_) | Cell::Unclear(_) => return None,
    };
    Some(WallTime(seconds))
}

/// Whether a cell looks like a date in any notation, or like what a spreadsheet left of one.
pub(super) fn is_date(column: &str, cell: &Cell) -> bool {
    if let Cell::Number(days) = cell {
        let column = column.to_ascii_lowercase();
        return SPREADSHEET_DAYS.contains(days)
            && (column.contains("date") || column.contains("stamp"));
    }
    cell.text().is_some_and(|text| {
        let is_year = |part: &str| part.len() == 4 && part.starts_with("20");
        // Excel saves a time with a fraction of a second as `08:30.9`. Under `time`, `0:08:30` is a duration.
        let is_clock = match text.matches(':').count() {
            0 => false,
            colons => !column.eq_ignore_ascii_case("time") || (colons == 1 && text.contains('.')),
        };
        is_clock
            || text.matches('/').count() == 2
            || text.split(|c: char| !c.is_ascii_digit()).any(is_year)
    })
}
