//! Runs the phases of a layout in order.

use super::layers::{Layers, Trunks};
use super::types::{Layout, LayoutInput};
use super::{order, place, rank, route};

/// With more segments than this, links always share trunks.
const MAX_SEPARATE_SEGMENTS: usize = 600;

pub(super) fn solve(input: &LayoutInput) -> Layout {
    if input.cells.is_empty() {
        return Layout::default();
    }
    let ranks = rank::rank(input);
    let mut layers = Layers::new(input, &ranks, Trunks::Shared);
    let crossings = order::reduce_crossings(&mut layers);
    // Links that are free to pass a cell on either side may cross less.
    let separate: usize = layers.paths.iter().map(Vec::len).sum();
    if crossings > 0 && separate > layers.segments.len() && separate <= MAX_SEPARATE_SEGMENTS {
        let mut other = Layers::new(input, &ranks, Trunks::Separate);
        if order::reduce_crossings(&mut other) < crossings {
            layers = other;
        }
    }
    route::route(&layers, &place::place(&layers))
}
