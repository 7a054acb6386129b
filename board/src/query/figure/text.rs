//! Measures text, and breaks it into lines.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::file::fonts;
use super::style::Style;

/// An estimate of a character's width as a share of the font size, where the font is not known.
pub const CHAR_WIDTH: f64 = 0.56;
/// No line is longer than this.
const MAX_CHARS: usize = 1000;

impl Style {
    pub fn text_width(&self, text: &str, size: f64) -> f64 {
        if !self.is_print {
            return CHAR_WIDTH * size * text.width() as f64;
        }
        let estimate = |c: char| [0.0, 0.7, 1.0][c.width().unwrap_or(1).min(2)];
        size * text.chars().map(|c| fonts::advance(c).unwrap_or_else(|| estimate(c))).sum::<f64>()
    }

    /// At most `max_lines` lines, and whether the text had to be cut. The last line is cut at its
    /// start, since names usually differ at their ends.
    pub fn wrap(&self, text: &str, width: f64, size: f64, max_lines: usize) -> (Vec<String>, bool) {
        let text = printable(text);
        let fits = |text: &str| self.text_width(text, size) <= width;
        let (mut lines, mut rest) = (Vec::new(), text.as_str());
        while lines.len() + 1 < max_lines {
            let ends = rest.char_indices().map(|(at, c)| at + c.len_utf8()).take(MAX_CHARS);
            let ends: Vec<_> = ends.collect();
            let fitting = ends.partition_point(|&end| fits(&rest[..end])).max(1);
            let Some(&end) = ends.get(fitting - 1).filter(|&&end| end < rest.len()) else { break };
            let (line, next) = rest.split_at(break_before(rest, end));
            lines.push(line.trim_end().to_owned());
            rest = next.trim_start();
        }
        let starts: Vec<_> = rest.char_indices().rev().map(|(at, _)| at).take(MAX_CHARS).collect();
        let fitting = starts.partition_point(|&start| fits(&rest[start..]));
        let start = starts[..fitting].last().copied().unwrap_or(0);
        lines.push(if start > 0 { format!("…{}", &rest[start..]) } else { rest.into() });
        (lines, start > 0)
    }
}

/// Where a line that must end by `end` is best broken: at a space, or else after a separator.
fn break_before(text: &str, end: usize) -> usize {
    let after = |separators: &[char]| text[..end].rfind(separators).map(|at| at + 1);
    let breaks = [
        text[end..].starts_with(' ').then_some(end),
        after(&[' ']),
        after(&['/', ',']),
        after(&['_', '-', '.']),
    ];
    breaks.into_iter().flatten().find(|&at| at > end / 3).unwrap_or(end)
}

/// Replaces control characters, and other characters that XML does not allow, with spaces.
pub fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " ")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use crate::query::figure::style::PRINT;

    #[test]
    fn lines_break_at_spaces_and_else_at_separators() {
        let wrap = |text| PRINT.wrap(text, 90.0, 10.0, 3).0;
        assert_eq!(wrap("Mean return of an episode"), ["Mean return of an", "episode"]);
        assert_eq!(wrap("evaluation/mean_reward"), ["evaluation/", "mean_reward"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn lines_fit_and_lose_nothing_unless_they_say_so(text in "[aWi学ж /_]{0,80}", width in 30.0..300.0, most in 1..4usize) {
            let (lines, is_cut) = PRINT.wrap(&text, width, 10.0, most);
            prop_assert!(lines.len() <= most);
            prop_assert!(lines.iter().all(|line| PRINT.text_width(line.trim_start_matches('…'), 10.0) <= width));
            prop_assert!(is_cut || lines.concat().replace(' ', "") == text.replace(' ', ""));
        }
    }
}
