//! Puts labels on edges, in the gaps between layers, wherever no other label is in the way.

use std::cmp::Reverse;

use crate::picture::Rect;
use crate::picture::metrics::SMALL_SIZE;
use foldhash::{HashMap, HashSet};

use super::edges::RoutedEdge;
use crate::layout::Point;
use crate::text::{shorten, width};
use crate::view::Visible;

const HEIGHT: i32 = 14;
const MAX_LENGTH: usize = 36;
/// The cell size of the grid that is used to find nearby labels.
const SQUARE: i32 = 64;

/// Where an edge's label may be centred, and the scope that it must stay within.
pub(super) struct Spots {
    pub points: [Point; 2],
    pub within: Rect,
}

/// Short edges go first, and a tensor that fans out is labelled once.
pub(super) fn place(visible: &Visible<'_>, edges: &mut [RoutedEdge], spots: &[Spots]) {
    let mut order: Vec<usize> = (0..edges.len()).collect();
    order.sort_by_key(|&edge| {
        let tensors = visible.bundles[edges[edge].bundle].tensors.len();
        (edges[edge].points.len(), Reverse(tensors))
    });
    let mut labelled = HashSet::default();
    let mut taken: HashMap<(i32, i32), Vec<Rect>> = HashMap::default();
    for edge in order {
        let bundle = &visible.bundles[edges[edge].bundle];
        let Some(text) =
            visible.short_label(bundle).filter(|_| !labelled.contains(&bundle.tensors))
        else {
            continue;
        };
        let text = shorten(&text, MAX_LENGTH);
        let width = width(&text, SMALL_SIZE) + 4;
        let Spots { points, within } = spots[edge];
        let boxes = points.map(|at| Rect {
            x: at.x - width / 2,
            y: at.y - HEIGHT / 2,
            width,
            height: HEIGHT,
        });
        let free = boxes.into_iter().find(|&rect| {
            let mut near = squares(rect).filter_map(|square| taken.get(&square)).flatten();
            rect.x >= within.x
                && rect.right() <= within.right()
                && !near.any(|other| other.overlaps(rect))
        });
        if let Some(rect) = free {
            squares(rect).for_each(|square| taken.entry(square).or_default().push(rect));
            labelled.insert(&bundle.tensors);
            edges[edge].label = Some((text, rect));
        }
    }
}

fn squares(rect: Rect) -> impl Iterator<Item = (i32, i32)> {
    let columns = rect.x / SQUARE..=rect.right() / SQUARE;
    columns.flat_map(move |x| (rect.y / SQUARE..=rect.bottom() / SQUARE).map(move |y| (x, y)))
}
