//! Values that do not state their kind.
//!
//! TensorFlow 1 writes a tag's metadata only with its first value. That value may lie in another
//! range or another file, so the kind of the later values is resolved when a whole run is queried.

use std::mem;

use super::{Attempt, Column, Contents, Item};
use crate::types::{Kind, Point, Tag};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Untyped {
    pub item: Item,
    /// The value, if it proves to be a scalar.
    pub number: Option<f64>,
    /// The number of samples, if it proves to hold images.
    pub images: u32,
    /// How many scalars of its tag and attempt came before it.
    pub position: usize,
}

impl Contents {
    pub fn has_untyped(&self) -> bool {
        self.attempts.iter().any(|attempt| !attempt.untyped.is_empty())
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

fn resolve(attempt: &mut Attempt, kind: Kind, tag: Tag, values: Vec<Untyped>) {
    let (mut points, mut items) = (Vec::new(), Vec::new());
    for Untyped { item, number, images, position } in values {
        match (&kind, number) {
            (Kind::Scalars, Some(value)) => {
                points
                    .push((position, Point { step: item.step, wall_time: item.wall_time, value }));
            }
            (Kind::Images, _) => items.push(Item { samples: images, ..item }),
            _ => items.push(item),
        }
    }
    if !points.is_empty() {
        // The sort is stable, so an untyped value comes before the scalar at its position.
        points.extend(attempt.scalars.get(&tag).into_iter().flat_map(Column::iter).enumerate());
        points.sort_by_key(|&(position, _)| position);
        let column = Column::from_points(points.into_iter().map(|(_, point)| point));
        attempt.scalars.extend(column.map(|column| (tag.clone(), column)));
    }
    if !items.is_empty() && kind != Kind::Hparams {
        let all = attempt.items_mut(kind, tag);
        all.extend(items);
        all.sort_by_key(|item| (item.offset, item.index));
    }
}
