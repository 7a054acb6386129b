//! The value in one cell, and numbers as programs and spreadsheets write them.

use std::sync::Arc;

/// The cells of a row that are not empty, each with the name of its column.
pub(super) type Row = Vec<(Arc<str>, Cell)>;

const MISSING: [&str; 9] = ["", "-", "NA", "N/A", "#N/A", "<NA>", "null", "None", "\u{2014}"];
const GROUP_MARKS: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '\u{2019}'];
/// A spreadsheet that expects decimal commas turns 0.6176003217697144 into 6.176.003.217.697.140.
const MAX_DOTTED_GROUPS: usize = 4;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Cell {
    Number(f64),
    Flag(bool),
    Text(String),
    /// Digits whose value depends on a decimal mark that the file does not show, or does not use.
    Unclear(String),
}

/// A file's decimal mark.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Decimal {
    Point,
    Comma,
    /// No number has shown it. In a file with semicolons, not even a point can be trusted.
    Unknown {
        trusts_point: bool,
    },
}

impl Cell {
    pub fn parse(text: &str, decimal: Decimal) -> Option<Self> {
        if MISSING.iter().any(|missing| text.eq_ignore_ascii_case(missing)) {
            return None;
        }
        let found = match decimal {
            Decimal::Point => number(text, '.'),
            Decimal::Comma => number(text, ','),
            Decimal::Unknown { trusts_point } => match (number(text, '.'), number(text, ',')) {
                (Some(a), Some(b)) if a.to_bits() != b.to_bits() => {
                    (trusts_point && !text.contains(',')).then_some(a)
                }
                (a, b) => a.or(b),
            },
        };
        let is_unclear = || {
            let is_digits = text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
            (is_digits && text.split('.').count() > MAX_DOTTED_GROUPS)
                || number(text, '.').or(number(text, ',')).is_some()
        };
        Some(match found {
            Some(number) => Self::Number(number),
            None if text.eq_ignore_ascii_case("true") => Self::Flag(true),
            None if text.eq_ignore_ascii_case("false") => Self::Flag(false),
            None if is_unclear() => Self::Unclear(text.into()),
            None => Self::Text(text.into()),
        })
    }

    pub fn number(&self) -> Option<f64> {
        match *self {
            Self::Number(number) => Some(number),
            Self::Flag(flag) => Some(flag.into()),
            Self::Text(_) | Self::Unclear(_) => None,
        }
    }

    pub fn text(&self) -> Option<&str> {
        if let Self::Text(text) | Self::Unclear(text) = self { Some(text) } else { None }
    }

    pub fn whole(&self) -> Option<i64> {
        let &Self::Number(number) = self else { return None };
        (number.fract() == 0.0 && number.abs() < 2_f64.powi(53)).then_some(number as i64)
    }
}

impl Decimal {
    /// Goes by the cells that are numbers with one mark only.
    pub fn of<'a>(cells: impl Iterator<Item = &'a str>, delimiter: u8) -> Self {
        let (mut points, mut commas) = (0, 0);
        for cell in cells {
            let (point, comma) = (number(cell, '.').is_some(), number(cell, ',').is_some());
            points += usize::from(point && !comma);
            commas += usize::from(comma && !point);
        }
        match (points, commas) {
            (0, 0) => Self::Unknown { trusts_point: delimiter != b';' },
            _ if points >= commas => Self::Point,
            _ => Self::Comma,
        }
    }
}

pub(super) fn find<'a>(row: &'a Row, column: &str) -> Option<&'a Cell> {
    row.iter().find(|(name, _)| **name == *column).map(|(_, cell)| cell)
}

/// Reads a number whose decimal mark is `mark`. It may have thousands separators or a percent sign.
pub(super) fn number(text: &str, mark: char) -> Option<f64> {
    if (mark == '.' || !text.contains('.'))
        && let Ok(plain) = text.parse()
    {
        return Some(plain);
    }
    if let Some(tensor) = text.strip_prefix("tensor(") {
        return tensor.split([',', ')']).next()?.parse().ok();
    }
    let (text, exponent) = text.strip_suffix('%').map_or((text, ""), |rest| (rest.trim(), "e-2"));
    let negative = text.strip_prefix(['-', '\u{2212}']);
    let (sign, text) = negative.map_or(("", text.trim_start_matches('+')), |rest| ("-", rest));
    let (whole, fraction) = text.split_once(mark).unwrap_or((text, ""));
    let groups: Vec<_> =
        whole.split(|c| c == '.' || c == ',' || GROUP_MARKS.contains(&c)).collect();
    let is_grouped = (1..=3).contains(&groups[0].len())
        && !whole.starts_with('0')
        && groups[1..].iter().all(|group| group.len() == 3)
        && (groups.len() <= MAX_DOTTED_GROUPS || !whole.contains('.'));
    let point = if text.contains(mark) { "." } else { "" };
    let plain = format!("{sign}{}{point}{fraction}{exponent}", groups.concat());
    (groups.len() == 1 || is_grouped).then(|| plain.parse().ok())?
}
