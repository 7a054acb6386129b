//! Runs the phases of a layout in order.

use super::effort::Effort;
use super::layers::{Layers, Trunks};
use super::rank::Ranks;
use super::types::{Layout, LayoutInput};
use super::{order, place, rank, route};

/// With more segments than this, links always share trunks.
const MAX_SEPARATE_SEGMENTS: usize = 600;
/// Past this many bends in one scope, its longest links are left out.
const MAX_BENDS: usize = 20_000;
/// Bends can be quadratic in the size of a scope, so a quick layout has a limit in proportion.
const QUICK_BENDS_PER_LINK: usize = 10;
/// The work of placing a bend, in the steps of the search.
const STEPS_PER_BEND: usize = 100;

pub(super) fn solve(input: &LayoutInput, effort: Effort) -> Layout {
    if input.cells.is_empty() {
        return Layout::default();
    }
    let mut steps = 0;
    let ranks = rank::rank(input, effort, &mut steps);
    let max_bends = match effort {
        Effort::Thorough => MAX_BENDS,
        Effort::Quick => MAX_BENDS.min(QUICK_BENDS_PER_LINK * input.links.len()),
    };
    let mut layers = Layers::new(input, &ranks, Trunks::Shared, max_bends);
    steps += STEPS_PER_BEND * (layers.vertices.len() - layers.cell_count);
    match effort {
        Effort::Thorough => reduce_crossings(&mut layers, input, &ranks, &mut steps),
        Effort::Quick => order::quickly(&mut layers),
    }
    Layout { steps, ..route::route(&layers, &place::place(&layers)) }
}

fn reduce_crossings(layers: &mut Layers, input: &LayoutInput, ranks: &Ranks, steps: &mut usize) {
    let crossings = order::search(layers, steps);
    // Links that are free to pass a cell on either side may cross less.
    let separate: usize = layers.paths.iter().map(Vec::len).sum();
    if crossings > 0 && separate > layers.segments.len() && separate <= MAX_SEPARATE_SEGMENTS {
        let mut other = Layers::new(input, ranks, Trunks::Separate, MAX_BENDS);
        if order::search(&mut other, steps) < crossings {
            *layers = other;
        }
    }
}
