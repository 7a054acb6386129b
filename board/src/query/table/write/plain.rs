//! Text for a terminal, and Markdown.

use console::{Alignment, measure_text_width, pad_str};

use super::printed::{Cell, Printed};
use crate::words::printable;

pub fn text(table: &Printed) -> String {
    let lines = padded(table, printable, "").into_iter().map(|cells| cells.join("  "));
    let below = [&table.caption].into_iter().chain(&table.notes).map(|line| printable(line));
    lines.chain([String::new()]).chain(below).map(|line| format!("{}\n", line.trim_end())).collect()
}

pub fn markdown(table: &Printed) -> String {
    let mut rows = padded(table, markdown_text, "**");
    let rule = rows[0].iter().map(|cell| "-".repeat(measure_text_width(cell).max(1))).collect();
    rows.insert(1, rule);
    let lines = rows.iter().map(|cells| format!("| {} |\n", cells.join(" | ")));
    let below = [&table.caption].into_iter().chain(&table.notes);
    lines.chain(below.map(|line| format!("\n{}\n", markdown_text(line)))).collect()
}

/// The headings, and then each row. The cells of a column have the same width.
fn padded(table: &Printed, escape: fn(&str) -> String, bold: &str) -> Vec<Vec<String>> {
    let cell = |(Cell { text, deviation, n, is_best, symbols }, indent): (&Cell, usize)| {
        let (indent, bold) = (" ".repeat(indent), if *is_best { bold } else { "" });
        let deviation = deviation.as_ref().map(|own| format!(" ± {own}")).unwrap_or_default();
        let n = n.map(|n| format!(" (n={n})")).unwrap_or_default();
        let space = if symbols.is_empty() { "" } else { " " };
        format!("{indent}{bold}{}{deviation}{bold}{n}{space}{}", escape(text), escape(symbols))
    };
    let mut rows = vec![Vec::new(); table.row_count() + 1];
    for column in &table.columns {
        let mut texts = vec![escape(&column.heading())];
        texts.extend(column.cells.iter().zip(column.indents()).map(cell));
        let width = texts.iter().map(|text| measure_text_width(text)).max().unwrap_or(0);
        for (row, text) in rows.iter_mut().zip(&texts) {
            row.push(pad_str(text, width, Alignment::Left, None).into_owned());
        }
    }
    rows
}

/// An underscore inside a word, as in `val_loss`, has no meaning in Markdown and stays as it is.
fn markdown_text(text: &str) -> String {
    let chars = Vec::from_iter(printable(text).chars());
    let is_letter =
        |at: Option<usize>| at.and_then(|at| chars.get(at)).is_some_and(|c| c.is_alphanumeric());
    let mut escaped = String::new();
    for (at, &c) in chars.iter().enumerate() {
        let is_in_word = c == '_' && is_letter(at.checked_sub(1)) && is_letter(Some(at + 1));
        escaped.extend(("\\`*_[]<>|&~$".contains(c) && !is_in_word).then_some('\\'));
        escaped.push(c);
    }
    escaped
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use pulldown_cmark::{Event, Options, Parser};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default()
        })]

        #[test]
        fn any_name_reads_back_from_a_markdown_cell(name in r"[a-c_*`\[\]()<>|&~$#!\\;=-]{1,12}") {
            let table = format!("| {} | end |\n| - | - |\n", markdown_text(&name));
            let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_MATH;
            let texts = Parser::new_ext(&table, options).filter_map(|event| match event {
                Event::Text(text) => Some(text.to_string()),
                _ => None,
            });
            prop_assert_eq!(String::from_iter(texts), name + "end");
        }
    }
}
