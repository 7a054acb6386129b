//! Turns the visible bundles into edges that run downwards, cut into one piece per open scope.

use super::cycles;
use crate::layout::{LineStyle, Point};
use crate::picture::Rect;
use crate::view::Visible;

/// A drawn bundle, reversed if need be so that it runs downwards.
pub(super) struct DownwardEdge {
    pub bundle: usize,
    pub upper: usize,
    pub lower: usize,
    /// The open scope that holds both ends.
    pub scope: usize,
    pub style: LineStyle,
    /// For each scope that it has been laid out in, that scope's item and its link there.
    pub links: Vec<(usize, usize)>,
    /// A layout left it out for being too long.
    pub dropped: bool,
}

/// The part of an edge that lies directly within a scope. A missing end is on the scope's border.
pub(super) struct EdgePiece {
    pub edge: usize,
    pub from: Option<usize>,
    pub to: Option<usize>,
}

pub(crate) struct RoutedEdge {
    /// Its index among the visible bundles.
    pub bundle: usize,
    /// From its source to its target.
    pub points: Vec<Point>,
    /// It runs upwards, to close a cycle.
    pub reversed: bool,
    /// Its text, and the box for that.
    pub label: Option<(String, Rect)>,
}

/// The edges to draw, and for each item the pieces of them that lie directly within it.
pub(super) fn split(visible: &Visible<'_>) -> (Vec<DownwardEdge>, Vec<Vec<EdgePiece>>) {
    let reversed = cycles::reversed_pairs(visible);
    let mut pieces: Vec<Vec<EdgePiece>> = visible.items.iter().map(|_| Vec::new()).collect();
    let mut edges = Vec::new();
    for (index, bundle) in visible.bundles.iter().enumerate().filter(|(_, bundle)| !bundle.hidden) {
        let style =
            LineStyle { control: bundle.control, reversed: reversed.contains(&bundle.between) };
        let mut ends = [(bundle.from, bundle.between[0]), (bundle.to, bundle.between[1])];
        if style.reversed {
            ends.reverse();
        }
        let [(upper, upper_top), (lower, lower_top)] = ends;
        let (edge, parent) = (edges.len(), |item: usize| visible.items[item].parent);
        for item in visible.climb(upper, upper_top).filter(|&item| item != upper_top) {
            pieces[parent(item)].push(EdgePiece { edge, from: Some(item), to: None });
        }
        for item in visible.climb(lower, lower_top).filter(|&item| item != lower_top) {
            pieces[parent(item)].push(EdgePiece { edge, from: None, to: Some(item) });
        }
        let scope = parent(upper_top);
        pieces[scope].push(EdgePiece { edge, from: Some(upper_top), to: Some(lower_top) });
        edges.push(DownwardEdge {
            bundle: index,
            upper,
            lower,
            scope,
            style,
            links: Vec::new(),
            dropped: false,
        });
    }
    (edges, pieces)
}
