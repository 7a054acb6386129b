//! Terminal output. Text from a log is escaped, so that it cannot act as an escape sequence.

use std::collections::HashSet;
use std::fmt::Display;
use std::io::{self, Write};

use console::{Alignment, measure_text_width, pad_str};
use indicatif::{ProgressBar, ProgressStyle};
use scopeboard_reader::Problem;

pub(super) use crate::words::printable;

const MAX_WARNINGS_PER_FILE: usize = 5;

/// Formats rows as lines with aligned columns. Cells are escaped with `printable`.
pub(super) fn aligned(rows: impl Iterator<Item = Vec<String>>) -> Vec<String> {
    let rows: Vec<Vec<String>> =
        rows.map(|row| row.iter().map(|cell| printable(cell)).collect()).collect();
    let width = |column: usize| rows.iter().map(|row| measure_text_width(&row[column])).max();
    let widths: Vec<usize> = (0..rows.first().map_or(0, Vec::len)).filter_map(width).collect();
    let line = |row: &Vec<String>| {
        let cells = row
            .iter()
            .zip(&widths)
            .map(|(cell, &width)| pad_str(cell, width + 2, Alignment::Left, None));
        cells.collect::<String>().trim_end().to_owned()
    };
    rows.iter().map(line).collect()
}

/// Prints on stderr. A failed write is ignored, since there is nowhere to report it.
pub(super) fn print_stderr(message: impl Display) {
    let lines: Vec<_> = message.to_string().lines().map(printable).collect();
    let _ = io::stderr().write_all((lines.join("\n") + "\n").as_bytes());
}

/// A progress bar on stderr, drawn only if stderr is a terminal, and cleared on drop.
pub(super) fn progress_bar(layout: &'static str) -> ProgressBar {
    let style = ProgressStyle::with_template(layout).expect("layouts are fixed and valid");
    ProgressBar::no_length().with_style(style)
}

/// Prints each problem once. A problem that disappears and returns is printed again.
#[derive(Default)]
pub(super) struct Warnings(HashSet<(String, u64, bool)>);

impl Warnings {
    pub fn print_new(&mut self, problems: &[Problem]) {
        let mut current = HashSet::new();
        for in_file in problems.chunk_by(|a, b| a.file == b.file) {
            for (index, problem) in in_file.iter().enumerate().take(MAX_WARNINGS_PER_FILE + 1) {
                let key = (problem.file.clone(), problem.offset, problem.run.is_some());
                if !self.0.contains(&key) {
                    let message = match index {
                        MAX_WARNINGS_PER_FILE => {
                            "is damaged in more places; `board inspect --json` lists them all"
                        }
                        _ => &problem.message,
                    };
                    print_stderr(format_args!("warning: {}: {message}", printable(&problem.file)));
                }
                current.insert(key);
            }
        }
        self.0 = current;
    }
}
