//! Lays out a scope of a graph without edges, such as a file of weights, as a list.

use super::measure::Measured;
use crate::picture::Rect;

const GAP: i32 = 10;
/// A longer list of closed boxes continues in another column.
const MAX_ROWS: usize = 24;

/// The box of each child, from the top down. The closed boxes of a column are equally wide.
pub(super) fn place(children: &[Measured], is_open: impl Fn(usize) -> bool) -> Vec<Rect> {
    let count = children.len();
    let columns =
        if (0..count).any(&is_open) { 1 } else { count.div_ceil(MAX_ROWS).min(count.isqrt()) };
    let (mut rects, mut x) = (Vec::new(), 0);
    for column in children.chunks(count.div_ceil(columns.max(1)).max(1)) {
        let widest = column.iter().map(|child| child.width).max().unwrap_or(0);
        let mut y = 0;
        for child in column {
            let width = if is_open(rects.len()) { child.width } else { widest };
            rects.push(Rect { x: x + (widest - width) / 2, y, width, height: child.height });
            y += child.height + GAP;
        }
        x += widest + 2 * GAP;
    }
    rects
}
