//! Gives layers their y, and links their points. A link runs straight down through a layer, and
//! moves sideways only in the gaps between layers, so it meets no cell but its own two.

use super::layers::{DOWN, Layers, UP};
use super::place::span;
use super::types::{Layout, Point, Route};

const LAYER_GAP: i32 = 32;
/// Between a border's ports and the nearest layer.
const BORDER_GAP: i32 = 8;
/// The most that a gap grows to give room to links that move far sideways.
const MAX_EXTRA_GAP: i32 = 90;
/// How far a short cell moves into its layer to be centred there.
const MAX_INSET: i32 = 12;
/// Between links on one side of a cell, if it has the room.
const ENDPOINT_SPACING: i32 = 13;

pub(super) fn route(layers: &Layers, xs: &[i32]) -> Layout {
    let endpoints = attach(layers, xs);
    let bands = bands(layers, &endpoints);
    let tops: Vec<i32> = (layers.vertices.iter())
        .map(|vertex| {
            let (top, bottom) = bands[vertex.layer];
            let spare = bottom - top - vertex.cell.height;
            // Beside a tall cell, a source stays near what it feeds, and others near what feeds them.
            let inset = (spare / 2).min(MAX_INSET);
            if vertex.segments[UP].is_empty() { top + spare - inset } else { top + inset }
        })
        .collect();

    let crossing = |segment: usize| {
        let layer = layers.vertices[layers.segments[segment].ends[UP].vertex].layer;
        let [from, to] = endpoints[segment];
        [Point { x: from, y: bands[layer].1 }, Point { x: to, y: bands[layer + 1].0 }]
    };
    let routes = layers.paths.iter().map(|path| {
        let (&first, &last) = (path.first()?, path.last()?);
        let source = layers.segments[first].ends[UP].vertex;
        let target = layers.segments[last].ends[DOWN].vertex;
        let start = tops[source] + layers.vertices[source].cell.height;
        let mut points = vec![Point { x: endpoints[first][UP], y: start }];
        points.extend(path.iter().flat_map(|&segment| crossing(segment)));
        points.push(Point { x: endpoints[last][DOWN], y: tops[target] });
        let middle = |[a, b]: [Point; 2]| Point { x: (a.x + b.x) / 2, y: (a.y + b.y) / 2 };
        let label_spots = [first, last].map(|segment| middle(crossing(segment)));
        Some(Route { points: simplify(points), label_spots })
    });
    Layout {
        width: span(layers, xs).1,
        height: bands.last().map_or(0, |band| band.1),
        cells: (0..layers.cell_count).map(|cell| Point { x: xs[cell], y: tops[cell] }).collect(),
        routes: routes.collect(),
        ..Layout::default()
    }
}

/// Drops repeated points, and those in the middle of a vertical run.
pub(crate) fn simplify(points: impl IntoIterator<Item = Point>) -> Vec<Point> {
    let mut kept: Vec<Point> = Vec::new();
    for point in points {
        match kept.as_mut_slice() {
            [.., last] if *last == point => {}
            [.., before, last] if before.x == last.x && last.x == point.x => *last = point,
            _ => kept.push(point),
        }
    }
    kept
}

/// The x of both ends of each segment.
fn attach(layers: &Layers, xs: &[i32]) -> Vec<[i32; 2]> {
    let mut endpoints: Vec<[i32; 2]> = (layers.segments.iter())
        .map(|segment| segment.ends.map(|endpoint| xs[endpoint.vertex] + endpoint.offset()))
        .collect();
    // Starts move towards their ends, ends towards their starts, and starts once more.
    for side in [DOWN, UP, DOWN] {
        let near = 1 - side;
        for (vertex, &axis) in layers.vertices.iter().zip(xs).take(layers.cell_count) {
            let mut free = vertex.segments[side].clone();
            free.retain(|&mut segment| layers.segments[segment].ends[near].port.is_none());
            free.sort_by_key(|&segment| endpoints[segment][side]);
            let preferred: Vec<i32> = free.iter().map(|&s| endpoints[s][side] - axis).collect();
            for (&segment, offset) in free.iter().zip(spread(&preferred, vertex.cell.reach)) {
                endpoints[segment][near] = axis + offset;
            }
        }
    }
    endpoints
}

/// Offsets within `reach`, in order and spaced apart, each as near to its preferred offset as possible.
fn spread(preferred: &[i32], reach: i32) -> Vec<i32> {
    if let [wanted] = *preferred {
        return vec![if wanted.abs() <= reach { wanted } else { 0 }];
    }
    let spacing = ENDPOINT_SPACING.min(2 * reach / (preferred.len() as i32 - 1).max(1));
    let mut offsets = Vec::with_capacity(preferred.len());
    let mut least = -reach;
    for (&wanted, still_to_come) in preferred.iter().zip((0..preferred.len() as i32).rev()) {
        let offset = wanted.clamp(least, reach - still_to_come * spacing);
        offsets.push(offset);
        least = offset + spacing;
    }
    offsets
}

/// The top and the bottom of each layer.
fn bands(layers: &Layers, endpoints: &[[i32; 2]]) -> Vec<(i32, i32)> {
    let mut y = 0;
    let last = layers.rows.len() - 1;
    let rows = layers.rows.iter().enumerate();
    rows.map(|(layer, row)| {
        let vertices = || row.iter().map(|&vertex| &layers.vertices[vertex]);
        let band = (y, y + vertices().map(|vertex| vertex.cell.height).max().unwrap_or(0));
        let leaving = vertices().flat_map(|vertex| &vertex.segments[DOWN]);
        let sideways = leaving.map(|&s| (endpoints[s][UP] - endpoints[s][DOWN]).abs()).max();
        let at_border = layer == 0 || layer + 1 >= last;
        let gap = match sideways {
            None if at_border => 0,
            Some(0) if at_border => BORDER_GAP,
            Some(distance) if at_border => LAYER_GAP * 2 / 3 + (distance / 9).min(MAX_EXTRA_GAP),
            _ => LAYER_GAP + (sideways.unwrap_or(0) / 9).min(MAX_EXTRA_GAP),
        };
        y = band.1 + gap;
        band
    })
    .collect()
}
