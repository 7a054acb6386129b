//! Layered layout of one scope's children: rank ▸ layers ▸ order ▸ place ▸ route.
//!
//! It knows boxes and links, and nothing of ops. Lengths are whole pixels in the scope's own
//! space, so a result is the same on every machine.

mod cache;
mod layers;
mod order;
mod place;
mod rank;
mod route;

use std::ops::Add;

pub(crate) use cache::LayoutCache;
use layers::{Layers, Trunks};
pub(crate) use route::simplify;

/// In a larger drawing, links always share trunks.
const MAX_SEPARATE_SEGMENTS: usize = 600;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Point {
    pub x: i32,
    pub y: i32,
}

impl Add for Point {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { x: self.x + other.x, y: self.y + other.y }
    }
}

/// The room that a child needs, measured from its axis: the vertical line that links aim for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Cell {
    pub left: i32,
    pub right: i32,
    pub height: i32,
    /// How far from the axis a link may attach.
    pub reach: i32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum End {
    /// A gate in the scope's border: the top one where a link starts, the bottom one where it ends.
    Gate(usize),
    /// Anywhere within a cell's reach.
    Cell(usize),
    /// A fixed distance from a cell's axis.
    Port(usize, i32),
}

impl End {
    pub(crate) fn cell(self) -> Option<usize> {
        match self {
            Self::Gate(_) => None,
            Self::Cell(cell) | Self::Port(cell, _) => Some(cell),
        }
    }
}

/// How a link is stroked. Links with one start and one stroke may share a trunk.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Stroke {
    pub control: bool,
    /// The data flows against the link, upwards.
    pub reversed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Link {
    pub from: End,
    pub to: End,
    pub stroke: Stroke,
}

/// What to lay out. The links must form no cycle.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Problem {
    pub cells: Vec<Cell>,
    pub links: Vec<Link>,
}

#[derive(Debug)]
pub(crate) struct Route {
    /// Downwards. A step that is not vertical lies between two layers, clear of every cell.
    pub points: Vec<Point>,
    /// The middles of its first and last gap between layers, where a label covers no cell.
    pub label_spots: [Point; 2],
}

#[derive(Debug, Default)]
pub(crate) struct Layout {
    pub width: i32,
    pub height: i32,
    /// Each cell's axis and top.
    pub cells: Vec<Point>,
    /// Each link's route, or none if it was too long to afford.
    pub routes: Vec<Option<Route>>,
}

impl Problem {
    pub(crate) fn solve(&self) -> Layout {
        if self.cells.is_empty() {
            return Layout::default();
        }
        let ranks = rank::rank(self);
        let mut layers = Layers::new(self, &ranks, Trunks::Shared);
        let crossings = order::reduce_crossings(&mut layers);
        // Links that are free to pass a cell on either side may cross less.
        let separate: usize = layers.paths.iter().map(Vec::len).sum();
        if crossings > 0 && separate > layers.segments.len() && separate <= MAX_SEPARATE_SEGMENTS {
            let mut other = Layers::new(self, &ranks, Trunks::Separate);
            if order::reduce_crossings(&mut other) < crossings {
                layers = other;
            }
        }
        route::route(&layers, &place::place(&layers))
    }
}
