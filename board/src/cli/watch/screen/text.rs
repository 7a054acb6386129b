//! Colours and text for the screen. Nothing is said by colour alone.

use ratatui::style::{Color, Style};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::answers::check::{Finding, Severity};
use crate::labels::shorten;
use crate::words::printable;

pub(super) const CURVE: Color = Color::Cyan;

/// Plain under `NO_COLOR`.
pub(super) fn colored(color: Color) -> Style {
    if console::colors_enabled() { Style::new().fg(color) } else { Style::new() }
}

pub(super) fn finding_style(finding: &Finding) -> Style {
    match finding.severity {
        _ if !finding.is_alarming() => Style::new().dim(),
        Severity::Error => colored(Color::Red).bold(),
        Severity::Warning | Severity::Note => colored(Color::Yellow),
    }
}

/// Printable labels of at most `width` columns, which keep the parts that differ.
pub(super) fn labels<'a>(names: impl Iterator<Item = &'a str>, width: usize) -> Vec<String> {
    let names: Vec<_> = names.map(printable).collect();
    match names.iter().all(|name| name.width() <= width) {
        true => names,
        false => shorten(&Vec::from_iter(names.iter().map(String::as_str)), width.max(2)),
    }
}

pub(super) fn label(name: &str, width: usize) -> String {
    labels([name].into_iter(), width).concat()
}

/// Printable lines of at most `width` columns, broken at spaces where there are any.
pub(super) fn wrap(text: &str, width: usize) -> Vec<String> {
    let (mut lines, mut line, mut used) = (Vec::new(), String::new(), 0);
    for word in printable(text).split_inclusive(' ') {
        let mut needed = word.trim_end().width();
        for c in word.chars() {
            let columns = c.width().unwrap_or(0);
            if used > 0 && c != ' ' && used + needed.max(columns) > width {
                lines.push(line.trim_end().into());
                (line, used) = (String::new(), 0);
            }
            line.push(c);
            (used, needed) = (used + columns, 0);
        }
    }
    lines.push(line.trim_end().into());
    lines
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(0), ..<_>::default() })]

        #[test]
        fn wrapping_fits_the_width_and_loses_nothing(text in "[a-c 学é]{0,60}", width in 2..30_usize) {
            let lines = wrap(&text, width);
            prop_assert!(lines.iter().all(|line| line.width() <= width), "{lines:?}");
            prop_assert_eq!(lines.concat().replace(' ', ""), text.replace(' ', ""));
        }
    }
}
