//! What the program printed. It is shown as pages of text, which stay in the file.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use super::schema::{Output, wall_time};
use crate::contents::Item;
use crate::types::{Step, WallTime};

pub(super) const TAG: &str = "system/console";
const PAGE_LINES: usize = 1000;
/// Progress bars print much, and end few lines.
const PAGE_BYTES: usize = 256 << 10;
/// Showing a page reads the whole part of the file that it is spread over.
const PAGE_SPAN: u64 = 16 << 20;

/// One write to the console, without its text.
pub(super) struct Write {
    range: Range<u64>,
    wall_time: WallTime,
    bytes: usize,
    lines: usize,
    begins_line: bool,
    ends_line: bool,
}

impl Write {
    pub fn new(range: Range<u64>, Output { time, text }: &Output) -> Self {
        Self {
            range,
            wall_time: wall_time(*time),
            bytes: text.len(),
            lines: text.iter().filter(|&&byte| byte == b'\n').count(),
            begins_line: text.starts_with(b"\r"),
            ends_line: text.ends_with(b"\n"),
        }
    }
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Pages {
    last: Option<Item>,
    bytes: usize,
    lines: usize,
    ends_line: bool,
}

impl Pages {
    pub fn is_empty(&self) -> bool {
        self.last.is_none()
    }

    /// The page that takes `write`. Its step is its number, from 1.
    pub fn add(&mut self, write: &Write) -> Item {
        // A page that is full still waits a while for the end of its line.
        let slack = if self.ends_line || write.begins_line { 1 } else { 2 };
        let has_room = |page: &Item| {
            self.lines < slack * PAGE_LINES
                && self.bytes < slack * PAGE_BYTES
                && write.range.end - page.offset < slack as u64 * PAGE_SPAN
        };
        let (step, offset) = match self.last.filter(has_room) {
            Some(page) => (page.step, page.offset),
            None => {
                (self.bytes, self.lines) = (0, 0);
                (Step(self.last.map_or(1, |page| page.step.0 + 1)), write.range.start)
            }
        };
        let length = (write.range.end - offset) as u32;
        let page = Item { step, wall_time: write.wall_time, offset, length, index: 0, samples: 1 };
        (self.last, self.ends_line) = (Some(page), write.ends_line);
        self.bytes += write.bytes;
        self.lines += write.lines;
        page
    }
}

/// What a terminal would show after `output`, without colours, as a code block of Markdown.
pub(super) fn render(output: &str) -> String {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        let sequence = r"\x1b\[(?<count>[0-?]*)[ -/]*(?<command>[@-~])";
        let other_escape = r"\x1b\][^\x07\x1b\n]*\x07?|\x1b[ -/]*[0-~]";
        let text = r"(?<text>[\t\P{Cc}]+)";
        Regex::new(&format!(r"{sequence}|{other_escape}|{text}|[\r\n\x08]")).expect("it is valid")
    });
    let (mut lines, mut row, mut column) = (vec![Vec::new()], 0, 0_usize);
    for token in TOKEN.captures_iter(output) {
        let count = token.name("count").and_then(|count| count.as_str().parse().ok());
        let moves = count.unwrap_or(1).max(1);
        match token.name("command").map_or(&token[0], |command| command.as_str()) {
            text if token.name("text").is_some() => {
                for character in text.chars() {
                    match lines[row].get_mut(column) {
                        Some(cell) => *cell = character,
                        None => lines[row].push(character),
                    }
                    column += 1;
                }
            }
            "\n" => {
                (row, column) = (row + 1, 0);
                lines.resize(lines.len().max(row + 1), Vec::new());
            }
            "\r" => column = 0,
            "\x08" | "D" => column = column.saturating_sub(moves),
            "C" => column = column.saturating_add(moves),
            "G" => column = moves - 1,
            "A" => row = row.saturating_sub(moves),
            "F" => (row, column) = (row.saturating_sub(moves), 0),
            "B" => row = row.saturating_add(moves).min(lines.len() - 1),
            "K" => lines[row].truncate(if count.unwrap_or(0) == 0 { column } else { 0 }),
            _ => {}
        }
        // No move adds cells, so that the result is no larger than the output.
        column = column.min(lines[row].len());
    }
    let indented =
        |line: Vec<char>| format!("    {}", String::from_iter(line)).trim_end().to_owned();
    let lines: Vec<_> = lines.into_iter().map(indented).collect();
    lines.join("\n").trim_matches('\n').into()
}
