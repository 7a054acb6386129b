//! Reads the lines of a table in order, and reports those that are damaged.

use std::io;

use super::cell::Row;
use super::csv::Parser;
use super::json;
use super::layout::{Layout, Syntax};
use super::lines::{Line, MAX_LINE_BYTES, Text};
use super::rows::Rows;
use crate::contents::{Contents, Damage};
use crate::source::{ReadAt, read_range};

const MAX_REPORTS: usize = 100;
/// A writer that buffers its output stops at a multiple of this, also in the middle of a number.
const BLOCK_BYTES: u64 = 4096;

pub(super) struct Decoder {
    text: Text,
    body: u64,
    /// `None` for JSON Lines.
    csv: Option<Parser>,
    pub rows: Rows,
    pub offset: u64,
    /// The number of the line at `offset`.
    line: u64,
    follows_return: bool,
    /// Whether `offset` is inside a line that is too long.
    is_skipping: bool,
    /// Whether the line before `offset` was read although it had no end.
    took_open_line: bool,
    reports: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reached {
    Budget,
    End,
    /// The last line has all its cells but no line end, and its writer may not be done.
    OpenLine,
}

impl Decoder {
    pub fn new(layout: &Layout) -> Self {
        let csv = match &layout.syntax {
            Syntax::Csv(dialect) => Some(Parser::new(dialect.clone())),
            Syntax::Json => None,
        };
        Self {
            text: layout.text,
            body: layout.body,
            rows: Rows::new(layout.roles.clone(), csv.is_none()),
            csv,
            offset: 0,
            line: 1,
            follows_return: false,
            is_skipping: false,
            took_open_line: false,
            reports: 0,
        }
    }

    /// False if a line that was read without an end has grown since.
    pub fn can_go_on(&self, file: &dyn ReadAt, len: u64) -> io::Result<bool> {
        let next = self.offset..self.offset + self.text.unit() as u64;
        Ok(!self.took_open_line
            || len == self.offset
            || self.text.find_end(&read_range(file, next)?).is_some())
    }

    /// `is_quiet` says that the file has not been written for a while.
    pub fn decode(
        &mut self,
        file: &dyn ReadAt,
        len: u64,
        budget: u64,
        is_quiet: bool,
    ) -> io::Result<(Contents, Reached)> {
        let (start, mut size) = (self.offset, budget.clamp(2, 16 << 20).next_multiple_of(2));
        let bytes = loop {
            let bytes = read_range(file, start..len.min(start + size))?;
            let is_all = (bytes.len() as u64) < size || start + size >= len;
            if is_all || bytes.len() > MAX_LINE_BYTES || self.text.find_end(&bytes).is_some() {
                break bytes;
            }
            size *= 2;
        };
        let is_all = (bytes.len() as u64) < size || start + size >= len;
        let mut reached = if is_all { Reached::End } else { Reached::Budget };
        let mut contents = Contents::default();
        let mark = if start == 0 { Text::of(&bytes).1 } else { 0 };
        for Line { range, end, next } in self.text.lines(&bytes, mark) {
            let (offset, line) = (start + range.start as u64, &bytes[range]);
            if self.is_skipping || line.len() > MAX_LINE_BYTES {
                if !std::mem::replace(&mut self.is_skipping, true) {
                    self.report(&mut contents, offset, MAX_LINE_BYTES, "is longer than 4 MiB");
                }
                self.is_skipping = end.is_none();
            } else if end.is_some() {
                self.add_line(offset, line, &mut contents);
            } else if !is_all || offset < self.body {
                break;
            } else if let Some(held) = self.hold_open_line(offset, line, is_quiet, &mut contents) {
                reached = held;
                break;
            } else {
                self.add_line(offset, line, &mut contents);
            }
            let is_second_half = self.follows_return && line.is_empty() && end == Some(b'\n');
            self.line += u64::from(end.is_some() && !is_second_half);
            self.follows_return = end == Some(b'\r');
            self.took_open_line = end.is_none() && !self.is_skipping;
            self.offset = start + next as u64;
        }
        Ok((contents, reached))
    }

    /// `None` if a last line with no end is to be read. JSON shows by itself whether it is whole.
    fn hold_open_line(
        &self,
        offset: u64,
        line: &[u8],
        is_quiet: bool,
        contents: &mut Contents,
    ) -> Option<Reached> {
        let (text, bytes) = (self.text.decode(line), line.len() as u64);
        let (is_whole, is_certain) = match &self.csv {
            Some(csv) => {
                let has_cells = Parser::new(csv.dialect.clone()).row(&text).is_ok();
                (has_cells && !(offset + bytes).is_multiple_of(BLOCK_BYTES), is_quiet)
            }
            None => (json::row(&text).is_ok(), true),
        };
        if is_whole {
            return (!is_certain).then_some(Reached::OpenLine);
        }
        let cause = format!("line {} is cut short: it has no line end", self.line).into();
        contents.damaged_tail = is_quiet.then_some(Damage { offset, bytes, cause, may_heal: true });
        Some(Reached::End)
    }

    fn add_line(&mut self, offset: u64, line: &[u8], contents: &mut Contents) {
        let text = self.text.decode(line);
        let result = match offset < self.body {
            true if text.contains('\u{fffd}') => {
                Err("is not UTF-8, so some characters are shown as \u{fffd}".into())
            }
            true => Ok(()),
            false => self
                .parse(&text)
                .and_then(|row| self.rows.add(row, format_args!("line {}", self.line), contents)),
        };
        if let Err(reason) = result {
            self.report(contents, offset, line.len(), &reason);
        }
    }

    fn parse(&mut self, line: &str) -> Result<Row, String> {
        match &mut self.csv {
            Some(csv) if !line.is_empty() => csv.row(line),
            _ => json::row(line),
        }
    }

    fn report(&mut self, contents: &mut Contents, offset: u64, bytes: usize, reason: &str) {
        self.reports += 1;
        if self.reports <= MAX_REPORTS {
            let rest = if self.reports < MAX_REPORTS { "" } else { "; later lines are not listed" };
            let cause = format!("line {} {reason}{rest}", self.line).into();
            contents.add_damage(Damage { offset, bytes: bytes as u64, cause, may_heal: false });
        }
    }
}
