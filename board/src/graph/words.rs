//! Names, counts and text as the user reads them.

use unicode_width::UnicodeWidthChar;

pub use crate::words::{count, natural_order};

/// `add_2` is `add`: TensorFlow numbers a name that is taken.
pub fn unnumbered(name: &str) -> &str {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    stem.strip_suffix('_').filter(|_| stem.len() < name.len()).unwrap_or(name)
}

/// At most three digits, and the unit among `units`, each 1,000 of the last, that allows it.
fn scaled(number: u64, units: &[&str]) -> String {
    let (mut value, mut unit) = (number as f64, 0);
    while value >= 999.5 && unit + 1 < units.len() {
        value /= 1000.0;
        unit += 1;
    }
    let decimals = usize::from(unit > 0 && value < 99.95);
    format!("{value:.decimals$}{}", units[unit])
}

pub fn parameters(number: u64) -> String {
    let noun = if number == 1 { "param" } else { "params" };
    format!("{} {noun}", scaled(number, &["", "k", "M", "B", "T"]))
}

pub fn duration(micros: u64) -> String {
    scaled(micros, &[" µs", " ms", " s"])
}

pub fn bytes(number: u64) -> String {
    scaled(number, &[" B", " kB", " MB", " GB", " TB"])
}

/// Shows the characters that XML forbids, or that a terminal would obey, as symbols.
pub fn printable(text: &str) -> String {
    let symbol = |c: char| match c {
        '\0'..' ' => char::from_u32(0x2400 + u32::from(c)).unwrap_or(char::REPLACEMENT_CHARACTER),
        '\u{7f}'..='\u{9f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => '\u{fffd}',
        '\u{fffe}' | '\u{ffff}' => '\u{fffd}',
        _ => c,
    };
    text.chars().map(symbol).collect()
}

/// Printable text of at most `most` characters. The middle goes, since names differ at the ends.
pub fn shorten(text: &str, most: usize) -> String {
    let length = text.chars().count();
    if length <= most {
        return printable(text);
    }
    let tail = (most - 1) / 3;
    let kept =
        text.chars().take(most - 1 - tail).chain(['…']).chain(text.chars().skip(length - tail));
    printable(&kept.collect::<String>())
}

/// The width in pixels that is enough for `text` in any common sans-serif font of this size.
pub fn width(text: &str, font_size: i32) -> i32 {
    let hundredths_of_em = |c: char| match c {
        'i' | 'j' | 'l' | 'I' | '.' | ',' | ':' | ';' | '\'' | '|' | ' ' | '·' => 32,
        'f' | 't' | 'r' | '(' | ')' | '[' | ']' | '-' | '/' | '!' => 42,
        '_' | 's' | 'z' | 'c' | '?' => 56,
        'm' | 'M' | 'W' | '@' | '%' => 98,
        'w' | '×' | '+' | '=' | '<' | '>' | '#' | '&' | '^' | '~' => 84,
        'A'..='Z' => 74,
        ' '..='~' => 63,
        _ => [0, 100, 125][c.width().unwrap_or(1).min(2)],
    };
    (text.chars().map(hundredths_of_em).sum::<i32>() * font_size + 99) / 100
}

/// Breaks `text` at spaces into lines that are at most `most` pixels wide, if its words allow.
pub fn wrap(text: &str, font_size: i32, most: i32) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split(' ') {
        match lines.last_mut() {
            Some(line) if width(&format!("{line} {word}"), font_size) <= most => {
                *line += &format!(" {word}")
            }
            _ => lines.push(word.into()),
        }
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_read_well() {
        assert_eq!(parameters(999_600), "1.0M params");
        assert_eq!(duration(125_400), "125 ms");
        assert_eq!(bytes(12), "12 B");
    }

    #[test]
    fn only_a_numbered_suffix_is_taken_off() {
        assert_eq!(["add_12", "conv1", "add_", "_1"].map(unnumbered), ["add", "conv1", "add_", ""]);
    }

    #[test]
    fn long_text_loses_its_middle() {
        assert_eq!(shorten("abcdefghijklmnop", 10), "abcdef…nop");
        assert_eq!(shorten("a\nb\u{1b}", 10), "a␊b␛");
    }
}
