//! Cuts names to a width, and keeps the parts in which they differ.
//!
//! `web/client/ui/labels.ts` does the same for the page.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use unicode_width::UnicodeWidthChar;

/// Of a differing word that does not fit, this many characters are kept on each side of the
/// difference.
const CONTEXT: usize = 4;

/// A label for each name, at most `width` columns wide. A name that fits is its own label. Distinct
/// names get distinct labels: where no cut can show the difference, the labels are numbered.
pub fn shorten(names: &[&str], width: usize) -> Vec<String> {
    let mut sorted = names.to_vec();
    sorted.sort_unstable();
    sorted.dedup();
    let texts: Vec<Vec<char>> = sorted.iter().map(|name| name.chars().collect()).collect();
    let words: Vec<_> = texts.iter().map(|text| words_of(text)).collect();
    let mut names_with = HashMap::<&[char], usize>::new();
    for (text, words) in texts.iter().zip(&words) {
        let distinct: HashSet<_> = words.iter().map(|word| &text[word.clone()]).collect();
        distinct.into_iter().for_each(|word| *names_with.entry(word).or_default() += 1);
    }
    let forks = forks_of(&texts);
    let cut = |index: usize, width: usize| {
        let (text, words) = (&texts[index], &words[index]);
        let names_with = |word: &Range<usize>| names_with[&text[word.clone()]];
        let mut rare: Vec<_> =
            (0..words.len()).filter(|&word| names_with(&words[word]) < texts.len()).collect();
        rare.sort_by_key(|&word| names_with(&words[word]));
        cut(text, words, &forks[index], &rare, width)
    };

    let fitting =
        names.iter().filter(|name| name.chars().map(width_of).sum::<isize>() <= width as isize);
    let mut labels: HashMap<&str, String> = fitting.map(|&name| (name, name.into())).collect();
    let mut taken: HashSet<String> = labels.values().cloned().collect();
    let mut last_numbers = HashMap::<String, usize>::new();
    for &name in names {
        if labels.contains_key(name) {
            continue;
        }
        let index = sorted.partition_point(|&other| other < name);
        let plain = cut(index, width);
        let mut label = plain.clone();
        while taken.contains(&label) {
            let number = last_numbers.entry(plain.clone()).or_insert(1);
            *number += 1;
            let suffix = format!("#{number}");
            if suffix.len() >= width {
                label = plain;
                break;
            }
            label = cut(index, width - suffix.len()) + &suffix;
        }
        taken.insert(label.clone());
        labels.insert(name, label);
    }
    names.iter().map(|name| labels[name].clone()).collect()
}

/// Words are separated by ASCII punctuation and spaces. A number such as `1.5e-3` is not split.
fn words_of(text: &[char]) -> Vec<Range<usize>> {
    let is_digit = |at: usize, back: usize| {
        at >= back && text.get(at - back).is_some_and(char::is_ascii_digit)
    };
    let mut words = Vec::<Range<usize>>::new();
    for (at, &c) in text.iter().enumerate() {
        let is_in_word = match c {
            '.' => is_digit(at, 1) && is_digit(at + 1, 0),
            '-' => is_digit(at, 2) && text[at - 1] == 'e' && is_digit(at + 1, 0),
            _ => c.is_ascii_alphanumeric() || !c.is_ascii(),
        };
        match words.last_mut() {
            _ if !is_in_word => {}
            Some(word) if word.end == at => word.end += 1,
            _ => words.push(at..at + 1),
        }
    }
    words
}

/// For each of the sorted texts, every position at which it first differs from another text, last
/// position first.
fn forks_of(texts: &[Vec<char>]) -> Vec<Vec<usize>> {
    let shared =
        |pair: &[Vec<char>]| pair[0].iter().zip(&pair[1]).take_while(|(a, b)| a == b).count();
    let shared: Vec<_> = texts.windows(2).map(shared).collect();
    let mut forks = vec![Vec::new(); texts.len()];
    // Two texts share the shortest of the prefixes that the neighbours between them share.
    let mut sweep = |pairs: &mut dyn Iterator<Item = (usize, usize)>| {
        let mut minima = Vec::new();
        for (length, text) in pairs {
            minima.truncate(minima.partition_point(|&other| other < length));
            minima.push(length);
            forks[text].extend(&minima);
        }
    };
    sweep(&mut shared.iter().enumerate().map(|(pair, &length)| (length, pair + 1)));
    sweep(&mut shared.iter().enumerate().rev().map(|(pair, &length)| (length, pair)));
    forks.iter_mut().for_each(|forks: &mut Vec<usize>| forks.sort_unstable_by(|a, b| b.cmp(a)));
    forks
}

/// Keeps what fits, in this order: the characters at `forks`, their words, the `rare` words, the
/// keys of those that are values, and the start of the text.
fn cut(
    text: &[char],
    words: &[Range<usize>],
    forks: &[usize],
    rare: &[usize],
    width: usize,
) -> String {
    let last = text.len() - 1;
    let forks: Vec<_> = match forks {
        [] => vec![last],
        _ => forks.iter().map(|&at| at.min(last)).collect(),
    };
    let mut label = Label { text, kept: vec![false; text.len()], spare: width as isize - 1 };
    for &at in &forks {
        label.keep(at..at + 1);
    }
    let mut kept_words = Vec::new();
    for &at in &forks {
        // A fork at a separator belongs to the word before it.
        let Some(word) = words.iter().rposition(|word| word.start <= at) else { continue };
        if label.keep(words[word].clone()) {
            kept_words.push(word);
            continue;
        }
        for reach in 1..=CONTEXT {
            label.keep(at.saturating_sub(reach).max(words[word].start)..at + 1);
            label.keep(at..(at + reach + 1).min(words[word].end));
        }
    }
    kept_words.extend(rare.iter().filter(|&&word| label.keep(words[word].clone())));
    for word in kept_words {
        let start = words[word].start;
        if word > 0 && (text[start].is_ascii_digit() || text[start - 1] == '=') {
            label.keep(words[word - 1].start..start);
        }
    }
    (0..text.len()).all(|at| label.keep(at..at + 1));
    label.finish()
}

/// The characters of a text that are kept. Each gap between them is shown as an ellipsis.
struct Label<'a> {
    text: &'a [char],
    kept: Vec<bool>,
    /// The columns that are still free.
    spare: isize,
}

impl Label<'_> {
    /// Keeps the range if it fits, and returns whether it did.
    fn keep(&mut self, range: Range<usize>) -> bool {
        if range.is_empty() {
            return true;
        }
        let is_gap = |at: usize| self.kept.get(at) == Some(&false);
        // A gap is paid for where it begins. One may now begin after the range, and none in it.
        let mut cost = isize::from(is_gap(range.end - 1) && is_gap(range.end));
        for at in range.clone().filter(|&at| is_gap(at)) {
            cost += width_of(self.text[at]) - isize::from(!is_gap(at.wrapping_sub(1)));
        }
        let fits = cost <= self.spare;
        if fits {
            self.kept[range].fill(true);
            self.spare -= cost;
        }
        fits
    }

    fn finish(self) -> String {
        let mut label = String::new();
        let mut at = 0;
        for run in self.kept.chunk_by(|a, b| a == b) {
            let part = &self.text[at..at + run.len()];
            match part {
                _ if run[0] => label.extend(part),
                &[only] if width_of(only) == 1 => label.push(only),
                _ => label.push('…'),
            }
            at += run.len();
        }
        label
    }
}

fn width_of(c: char) -> isize {
    c.width().unwrap_or(1) as isize
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use unicode_width::UnicodeWidthStr;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn distinct_names_get_distinct_labels_that_fit(
            stem in "[ab_实]{0,40}",
            edits in prop::collection::vec(("[ab1._验🙂#]{0,3}", 0..=40usize), 1..30),
            width in 0..30usize,
        ) {
            let insert = |(text, at): &(String, usize)| -> String {
                stem.chars().take(*at).chain(text.chars()).chain(stem.chars().skip(*at)).collect()
            };
            let names: Vec<_> = edits.iter().map(insert).collect();
            let labels = shorten(&names.iter().map(String::as_str).collect::<Vec<_>>(), width);
            for (name, label) in names.iter().zip(&labels) {
                prop_assert!(label.width() <= width.max(1), "{label}");
                prop_assert!(name.width() > width || name == label);
            }
            let distinct = |texts: &[String]| texts.iter().collect::<HashSet<_>>().len();
            prop_assert!(width < 4 || distinct(&labels) == distinct(&names), "{labels:?}");
        }

        #[test]
        fn the_words_that_differ_are_kept_wherever_they_are(
            shared in prop::collection::vec("[a-z实验]{3,9}", 12),
            places in prop::collection::btree_set(0..12usize, 1..=3),
            values in prop::collection::vec(prop::collection::vec(100..104, 12), 2..12),
        ) {
            let word = |values: &[i32], at: usize| match places.contains(&at) {
                true => format!("{at}x{}", values[at]),
                false => shared[at].clone(),
            };
            let name = |own: &Vec<i32>| (0..12).map(|at| word(own, at)).collect::<Vec<_>>().join("_");
            let names: Vec<_> = values.iter().map(name).collect();
            prop_assume!(names.iter().any(|name| *name != names[0]));
            let labels = shorten(&names.iter().map(String::as_str).collect::<Vec<_>>(), 22);
            for (own, label) in values.iter().zip(&labels) {
                let differs = |&&at: &&usize| values.iter().any(|other| other[at] != own[at]);
                for &at in places.iter().filter(differs) {
                    prop_assert!(label.contains(&word(own, at)), "{label}");
                }
            }
        }
    }
}
