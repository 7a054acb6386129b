//! Compares the texts of two values, and the shapes of two tensors.

use crate::import::op_kinds::is_dtype;
use crate::ops::Op;

/// `a → b`, without the element type and the length if both tensors have the same.
pub(super) fn arrow<'a>(mut a: &'a str, mut b: &'a str) -> String {
    let is_head = |word: &str, rest: &str| is_dtype(word) || rest.starts_with('[');
    while let Some(((word, left), (other, right))) = a.split_once(' ').zip(b.split_once(' ')) {
        if word != other || word.starts_with('[') || !is_head(word, left) {
            break;
        }
        (a, b) = (left, right);
    }
    format!("{a} → {b}")
}

/// Runs of digits, and what lies between them, in turn.
fn pieces(text: &str) -> impl Iterator<Item = &[u8]> {
    let is_in_number = |byte: &u8| byte.is_ascii_digit() || *byte == b'.';
    text.as_bytes().chunk_by(move |a, b| is_in_number(a) == is_in_number(b))
}

/// The integers that differ, if nothing else does.
pub(super) fn changed_numbers([a, b]: &[String; 2]) -> Option<Vec<[i64; 2]>> {
    let integer = |piece: &[u8]| str::from_utf8(piece).ok()?.parse().ok();
    let changed = pieces(a).zip(pieces(b)).filter(|(a, b)| a != b);
    let changed = changed.map(|(a, b)| Some([integer(a)?, integer(b)?]));
    changed.collect::<Option<_>>().filter(|_| pieces(a).count() == pieces(b).count())
}

/// Whether two changes are of the same numbers, however they are written.
pub(super) fn numbers_agree(one: &[String; 2], other: &[String; 2]) -> bool {
    let numbers = |text: &str| {
        let text = text.replace("true", "1").replace("false", "0");
        let numbers = pieces(&text).filter_map(|piece| str::from_utf8(piece).ok()?.parse().ok());
        numbers.collect::<Vec<f64>>()
    };
    let agree = |side: usize| numbers(&one[side]) == numbers(&other[side]);
    numbers(&one[0]) != numbers(&one[1]) && agree(0) && agree(1)
}

/// The old and new size of each dimension of the first output that changed.
pub(super) fn changed_sizes(ops: [&Op; 2]) -> impl Iterator<Item = [i64; 2]> {
    let [a, b] = ops.map(|op| op.shape(0).map_or(&[][..], |shape| &shape.sizes));
    a.iter().zip(b).filter(|(a, b)| a != b).map(|(&a, &b)| [a, b])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_differs_is_kept() {
        assert_eq!(arrow("float32 0.1", "float32 0.2"), "0.1 → 0.2");
        assert_eq!(arrow("int32 2 [1, 2]", "int32 2 [1, 3]"), "[1, 2] → [1, 3]");
        assert_eq!(arrow("[1, [2]]", "[1, [3]]"), "[1, [2]] → [1, [3]]");
        assert_eq!(arrow("float32 1.0", "float64 1.0"), "float32 1.0 → float64 1.0");
        let numbers = |a: &str, b: &str| changed_numbers(&[a.into(), b.into()]);
        assert_eq!(numbers("[-1, 128]", "[-1, 256]"), Some(vec![[128, 256]]));
        assert_eq!([numbers("0.128", "0.256"), numbers("[1]", "[1, 2]")], [None, None]);
    }
}
