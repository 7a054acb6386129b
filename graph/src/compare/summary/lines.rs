//! Joins the notes that say the same into one line: `h.[0-11].mlp.c_fc`.

use std::hash::Hash;

use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::notes::{Anchor, Notes, Topic, list};
use crate::ChangeKind;
use crate::text::with_commas;

pub(super) struct Line {
    pub kind: ChangeKind,
    /// Runs of digits, and what lies between them, in turn.
    name: Vec<String>,
    /// The name of each place that it stands for.
    pub places: Vec<String>,
    text: String,
    pub parameters: i128,
    pub housekeeping: bool,
    /// That of the first place.
    pub anchor: Anchor,
    rank: u32,
    /// Sizes differ from layer to layer, so only the members of a stack share a line.
    has_sizes: bool,
}

impl Line {
    pub(super) fn name(&self) -> String {
        self.name.concat()
    }

    pub(super) fn summary(&self) -> String {
        let word = if self.parameters < 0 { "fewer" } else { "more" };
        let parameters = match u64::try_from(self.parameters.unsigned_abs()).unwrap_or(u64::MAX) {
            0 => return self.text.clone(),
            1 => format!("1 {word} parameter"),
            number => format!("{} {word} parameters", rounded(number)),
        };
        if self.text.is_empty() { parameters } else { format!("{}, {parameters}", self.text) }
    }
}

/// Such as `4,224`, `25.4 k` or `9.4 M`.
fn rounded(number: u64) -> String {
    let units = [(1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k")];
    match units.into_iter().find(|(size, _)| number as f64 >= size * 0.99995) {
        Some((size, unit)) if number >= 10_000 => format!("{:.1} {unit}", number as f64 / size),
        _ => with_commas(number),
    }
}

/// In the order of the flow, with housekeeping last.
pub(super) fn join(notes: Notes) -> Vec<Line> {
    let lines = notes.into_iter().map(|(name, note)| {
        let pieces = name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
        Line {
            kind: note.kind(),
            name: pieces.map(|piece| String::from_utf8_lossy(piece).into()).collect(),
            text: note.text(),
            places: vec![name],
            parameters: note.parameters,
            housekeeping: note.housekeeping,
            anchor: note.anchor,
            rank: note.rank,
            has_sizes: note.parameters != 0 || note.facts.iter().any(|fact| fact.0 == Topic::Size),
        }
    });
    let mut lines: Vec<_> = lines.filter(|line| !line.summary().is_empty()).collect();
    lines.sort_by_key(|line| line.rank);

    let template = |line: &Line| -> Vec<String> {
        line.name.iter().map(|piece| if is_number(piece) { "" } else { piece }.into()).collect()
    };
    let series = groups(lines, |line| (line.text.clone(), line.housekeeping, template(line)));
    let mut lines: Vec<Line> = series.flat_map(join_numbers).collect();
    lines.sort_by_key(|line| line.rank);

    let alike = groups(lines.into_iter().enumerate(), |(index, line)| {
        (line.text.clone(), line.housekeeping, line.has_sizes.then_some(*index))
    });
    let join_names = |lines: Vec<(usize, Line)>| {
        let names = list(lines.iter().map(|(_, line)| line.name()).collect());
        Line { name: vec![names], ..merge(lines.into_iter().map(|(_, line)| line)) }
    };
    let mut lines: Vec<Line> = alike.map(join_names).collect();
    lines.sort_by_key(|line| line.housekeeping);
    lines
}

fn groups<T, K: Hash + Eq>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> K,
) -> impl Iterator<Item = Vec<T>> {
    let mut groups = IndexMap::<K, Vec<T>, RandomState>::default();
    items.into_iter().for_each(|item| groups.entry(key(&item)).or_default().push(item));
    groups.into_values()
}

fn is_number(piece: &str) -> bool {
    piece.parse::<u32>().is_ok_and(|number| number.to_string() == piece)
}

fn merge(lines: impl IntoIterator<Item = Line>) -> Line {
    let all = lines.into_iter().reduce(|mut all, line| {
        all.places.extend(line.places);
        Line { parameters: all.parameters + line.parameters, ..all }
    });
    all.expect("a group has a member")
}

/// Joins lines whose names differ only in their numbers, one number at a time from the last.
fn join_numbers(mut lines: Vec<Line>) -> Vec<Line> {
    /// Names with more numbers than this are not worth the work.
    const MAX_NUMBERS: usize = 8;
    let numbers = (0..lines[0].name.len()).rev().filter(|&at| is_number(&lines[0].name[at]));
    for at in numbers.take(MAX_NUMBERS).collect::<Vec<_>>() {
        let others = |line: &Line| [&line.name[..at], &line.name[at + 1..]].concat();
        let join = |series: Vec<Line>| {
            let numbers = series.iter().filter_map(|line| line.name[at].parse().ok()).collect();
            let mut line = merge(series);
            line.name[at] = ranges(numbers);
            line
        };
        lines = groups(lines, others).map(join).collect();
    }
    lines
}

/// Such as `3` or `[0-2,7]`.
fn ranges(mut numbers: Vec<u64>) -> String {
    numbers.sort_unstable();
    let range = |run: &[u64]| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    };
    let ranges: Vec<String> = numbers.chunk_by(|a, b| a + 1 == *b).map(range).collect();
    if numbers.len() == 1 { ranges.concat() } else { format!("[{}]", ranges.join(",")) }
}

#[cfg(test)]
mod tests {
    #[test]
    fn numbers_read_well() {
        let rounded = [9_999, 25_408, 999_970, 9_449_472, 7_000_000_000].map(super::rounded);
        assert_eq!(rounded, ["9,999", "25.4 k", "1.0 M", "9.4 M", "7.0 B"]);
        assert_eq!([vec![3], vec![7, 1, 0, 2]].map(super::ranges), ["3", "[0-2,7]"]);
    }
}
