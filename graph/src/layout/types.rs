//! The input and the output of a layout.

use std::ops::Add;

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
    /// A port on the scope's border: the top border for a link's start, the bottom for its end.
    Border(usize),
    /// Anywhere within a cell's reach.
    Cell(usize),
    /// A fixed distance from a cell's axis.
    Port(usize, i32),
}

impl End {
    pub(crate) fn cell(self) -> Option<usize> {
        match self {
            Self::Border(_) => None,
            Self::Cell(cell) | Self::Port(cell, _) => Some(cell),
        }
    }
}

/// Links with the same start and the same style may share a trunk.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct LineStyle {
    pub control: bool,
    /// The data flows against the link, upwards.
    pub reversed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Link {
    pub from: End,
    pub to: End,
    pub style: LineStyle,
}

/// What to lay out. The links must form no cycle.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct LayoutInput {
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
    /// Each link's route, or none if the link was left out for being too long.
    pub routes: Vec<Option<Route>>,
    /// The work that the search for this layout took.
    pub(super) steps: usize,
}
