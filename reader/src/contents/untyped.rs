//! Values that do not state their kind.
//!
//! TensorFlow 1 writes a tag's metadata only with its first value. That value may lie in another
//! range or another file, so the kind of the later values is resolved when a whole run is queried.
//!
//! A single number nearly always proves to be a scalar. So it goes straight into its tag's column,
//! and is taken out again only if the tag has another kind.

use std::mem;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Attempt, Column, Contents, Item};
use crate::types::{Kind, Point, Tag};

/// The values of one tag and attempt that state no kind.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Untyped {
    /// The positions of the single numbers in the tag's column, in order.
    pub numbers: Vec<Range<usize>>,
    /// The other values. `samples` counts the rows of each tensor.
    pub items: Vec<Item>,
}

impl Untyped {
    #[inline]
    pub fn add_numbers(&mut self, positions: Range<usize>) {
        match self.numbers.last_mut() {
            Some(last) if last.end == positions.start => last.end = positions.end,
            _ => self.numbers.push(positions),
        }
    }

    /// Adds the values of a later part, whose column is appended to one of `before` points.
    pub fn append(&mut self, later: Self, before: usize) {
        for Range { start, end } in later.numbers {
            self.add_numbers(before + start..before + end);
        }
        self.items.extend(later.items);
    }
}

impl Contents {
    pub fn has_untyped(&self) -> bool {
        self.attempts.iter().any(|attempt| !attempt.untyped.is_empty())
    }

    /// Whether [`resolve_untyped`](Self::resolve_untyped) would move any value.
    pub fn has_misplaced(&self, kind_of: impl Fn(&Tag) -> Kind) -> bool {
        let mut all = self.attempts.iter().flat_map(|attempt| &attempt.untyped);
        all.any(|(tag, values)| !values.items.is_empty() || kind_of(tag) != Kind::Scalars)
    }

    /// Gives each untyped value the kind that `kind_of` returns for its tag.
    pub fn resolve_untyped(&mut self, kind_of: impl Fn(&Tag) -> Kind) {
        for attempt in &mut self.attempts {
            for (tag, values) in mem::take(&mut attempt.untyped) {
                resolve(attempt, kind_of(&tag), tag, values);
            }
        }
    }
}

fn resolve(attempt: &mut Attempt, kind: Kind, tag: Tag, Untyped { numbers, mut items }: Untyped) {
    if kind == Kind::Images {
        items.iter_mut().for_each(|item| *item = item.of_image_tensor());
    }
    if kind != Kind::Scalars && !numbers.is_empty() {
        items.extend(take_numbers(attempt, &tag, &numbers));
    }
    if !items.is_empty() && kind != Kind::Hparams {
        let all = attempt.items_mut(kind, tag);
        all.extend(items);
        all.sort_by_key(|item| (item.offset, item.index));
    }
}

/// Removes the points at `positions` from the column of `tag`.
fn take_numbers(attempt: &mut Attempt, tag: &Tag, positions: &[Range<usize>]) -> Vec<Item> {
    let Some(column) = attempt.scalars.get(tag) else { return Vec::new() };
    let (mut positions, mut taken) = (positions.iter().cloned().flatten().peekable(), Vec::new());
    let rest = column.iter().enumerate().filter_map(|(position, point)| {
        if positions.next_if_eq(&position).is_none() {
            return Some(point);
        }
        let Point { step, wall_time, .. } = point;
        taken.push(Item { step, wall_time, offset: 0, length: 0, index: 0, samples: 1 });
        None
    });
    match Column::from_points(rest) {
        Some(rest) => drop(attempt.scalars.insert(tag.clone(), rest)),
        None => drop(attempt.scalars.shift_remove(tag)),
    }
    taken
}
