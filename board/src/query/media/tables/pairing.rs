//! Finds the rows of two tables that belong together, such as the answers to one prompt.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};
use serde_json::Value;

use super::{Column, Pair};

type Rows<'r, 'a> = [&'r [&'a [Value]]; 2];

/// The pairs, and the name of the column that paired them. Rows that have no partner are kept.
pub(super) fn pair<'a, 'c>(
    columns: &[Column<'c>],
    rows @ [own, other]: Rows<'_, 'a>,
) -> (Vec<Pair<'a>>, Option<&'c str>) {
    let shared = columns.iter().filter_map(|it| Some((it.name, [it.indexes[0]?, it.indexes[1]?])));
    let scored = shared.map(|(name, indexes)| (shared_values(rows, indexes), name, indexes));
    // The first of the best wins, since prompts come before answers.
    let best = scored.reduce(|best, next| if next.0 > best.0 { next } else { best });
    let Some((_, name, [own_key, other_key])) = best.filter(|best| best.0 > 1) else {
        let at = |index: usize| rows.map(|side| side.get(index).copied());
        return ((0..own.len().max(other.len())).map(at).collect(), None);
    };
    let mut waiting = HashMap::<&Value, VecDeque<usize>>::default();
    (0..other.len()).for_each(|at| waiting.entry(&other[at][other_key]).or_default().push_back(at));
    let mut unpaired = Vec::from_iter(other.iter().copied().map(Some));
    let mut partner = |row: &[Value]| unpaired[waiting.get_mut(&row[own_key])?.pop_front()?].take();
    let mut pairs = Vec::from_iter(own.iter().map(|&row| [Some(row), partner(row)]));
    pairs.extend(unpaired.into_iter().flatten().map(|row| [None, Some(row)]));
    (pairs, Some(name))
}

/// How many different texts or whole numbers both columns have. It is 0 unless the column can tell
/// rows apart, as a prompt with a few samples does and a class or a score does not.
fn shared_values(rows: Rows<'_, '_>, indexes: [usize; 2]) -> usize {
    const MAX_ROWS_PER_TEXT: usize = 16;
    let [own, other] =
        [0, 1].map(|side| HashSet::from_iter(rows[side].iter().map(|row| &row[indexes[side]])));
    let (shared, fewest) = (own.intersection(&other).count(), own.len().min(other.len()));
    let is_key = match own.iter().all(|cell| cell.is_string()) {
        true => own.len() * MAX_ROWS_PER_TEXT >= rows[0].len(),
        false => own.len() == rows[0].len() && own.iter().all(|cell| cell.is_i64()),
    };
    if is_key && 2 * shared > fewest { shared } else { 0 }
}
