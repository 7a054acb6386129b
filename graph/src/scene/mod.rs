//! Gives every visible node a box and every drawn edge its points, in the graph's space.
//!
//! Open scopes are laid out from the inside out. An edge that crosses a border passes through a
//! gate, which is a fixed port for the layout outside, so its pieces join up exactly.

mod cycles;
mod frame;
mod labels;
mod measure;

use crate::picture::Rect;
use frame::{Frame, Piece};

use super::caption::Caption;
use super::layout::{Point, Stroke, simplify};
use super::text::count;
use super::view::Visible;

pub(crate) struct Placed {
    pub caption: Caption,
    pub rect: Rect,
    /// In an open scope, how far from the left its detail begins.
    pub detail_x: i32,
}

pub(crate) struct Stroked {
    /// Its index among the visible bundles.
    pub bundle: usize,
    /// From its source to its target.
    pub points: Vec<Point>,
    /// It runs upwards, to close a cycle.
    pub reversed: bool,
    /// Its text, and the box for that.
    pub label: Option<(String, Rect)>,
}

pub(crate) struct Scene {
    /// By item. The first is the root, whose box is the whole drawing.
    pub nodes: Vec<Placed>,
    pub edges: Vec<Stroked>,
    /// Where each column of nodes that are set aside is to be headed.
    pub aside_headings: Vec<Point>,
    pub notes: Vec<String>,
}

/// A drawn bundle, turned so that it runs downwards.
struct Strand {
    bundle: usize,
    upper: usize,
    lower: usize,
    /// The open scope that holds both ends.
    scope: usize,
    stroke: Stroke,
    /// For each scope that it has been laid out in, that scope's item and its link there.
    links: Vec<(usize, usize)>,
    /// Some layout could not afford it.
    dropped: bool,
}

impl Scene {
    pub(crate) fn new(visible: &Visible<'_>) -> Self {
        let items = &visible.items;
        let (mut strands, pieces) = strands(visible);
        let captions: Vec<Caption> =
            items.iter().map(|item| Caption::new(visible.graph, item.node, item.open)).collect();
        let mut frames: Vec<Option<Frame>> = items.iter().map(|_| None).collect();
        for item in (0..items.len()).rev().filter(|&item| items[item].open) {
            let inputs = frame::Inputs { visible, captions: &captions, frames: &frames };
            frames[item] = Some(inputs.lay_out(item, &pieces[item], &mut strands));
        }

        let mut nodes: Vec<Placed> = (captions.into_iter().zip(&frames))
            .map(|(caption, frame)| {
                let detail_x = frame.as_ref().map_or(0, |frame| frame.detail_x);
                Placed { caption, rect: Rect::default(), detail_x }
            })
            .collect();
        let mut aside_headings = Vec::new();
        for (item, frame) in frames.iter().enumerate() {
            let Some(frame) = frame else { continue };
            let corner = corner(nodes[item].rect);
            nodes[item].rect =
                Rect { x: corner.x, y: corner.y, width: frame.width, height: frame.height };
            for &(child, rect) in &frame.children {
                nodes[child].rect = Rect { x: corner.x + rect.x, y: corner.y + rect.y, ..rect };
            }
            aside_headings.extend(frame.aside_heading.map(|heading| corner + heading));
        }

        let dropped = strands.iter().filter(|strand| strand.dropped).count();
        strands.retain(|strand| !strand.dropped);
        let (mut edges, spots): (Vec<_>, Vec<_>) =
            strands.iter().map(|strand| strand.join(&frames, &nodes)).unzip();
        labels::place(visible, &mut edges, &spots);
        let mut notes = visible.notes.clone();
        if dropped > 0 {
            let edges = count(dropped, "long edge");
            notes.push(format!(
                "Left out {edges} in a tangled scope. Selecting a node shows all of its own."
            ));
        }
        Self { nodes, edges, aside_headings, notes }
    }
}

fn corner(rect: Rect) -> Point {
    Point { x: rect.x, y: rect.y }
}

/// The strands, and by item the pieces of them that lie directly within it.
fn strands(visible: &Visible<'_>) -> (Vec<Strand>, Vec<Vec<Piece>>) {
    let reversed = cycles::reversed_pairs(visible);
    let mut pieces: Vec<Vec<Piece>> = visible.items.iter().map(|_| Vec::new()).collect();
    let mut strands = Vec::new();
    for (index, bundle) in visible.bundles.iter().enumerate().filter(|(_, bundle)| !bundle.hidden) {
        let stroke =
            Stroke { control: bundle.control, reversed: reversed.contains(&bundle.between) };
        let mut ends = [(bundle.from, bundle.between[0]), (bundle.to, bundle.between[1])];
        if stroke.reversed {
            ends.reverse();
        }
        let [(upper, upper_top), (lower, lower_top)] = ends;
        let (strand, parent) = (strands.len(), |item: usize| visible.items[item].parent);
        for item in visible.climb(upper, upper_top).filter(|&item| item != upper_top) {
            pieces[parent(item)].push(Piece { strand, from: Some(item), to: None });
        }
        for item in visible.climb(lower, lower_top).filter(|&item| item != lower_top) {
            pieces[parent(item)].push(Piece { strand, from: None, to: Some(item) });
        }
        let scope = parent(upper_top);
        pieces[scope].push(Piece { strand, from: Some(upper_top), to: Some(lower_top) });
        strands.push(Strand {
            bundle: index,
            upper,
            lower,
            scope,
            stroke,
            links: Vec::new(),
            dropped: false,
        });
    }
    (strands, pieces)
}

impl Strand {
    /// Joins its pieces into one edge, and says where that could be labelled.
    fn join(&self, frames: &[Option<Frame>], nodes: &[Placed]) -> (Stroked, labels::Spots) {
        let mut routes: Vec<_> = (self.links.iter())
            .filter_map(|&(scope, link)| {
                let frame = frames[scope].as_ref()?;
                let origin = corner(nodes[scope].rect) + frame.origin;
                Some((scope, origin, frame.layout.routes[link].as_ref()?))
            })
            .collect();
        routes.sort_by_key(|(_, origin, route)| origin.y + route.points[0].y);
        let mut spots =
            labels::Spots { points: Default::default(), within: nodes[self.scope].rect };
        let mut points = Vec::new();
        for (scope, origin, route) in routes {
            points.extend(route.points.iter().map(|&point| origin + point));
            if scope == self.scope {
                spots.points = route.label_spots.map(|spot| origin + spot);
            }
        }
        // A cell is taller than its node where a column of embedded ops is.
        let (upper, lower) = (nodes[self.upper].rect, nodes[self.lower].rect);
        let start = Point { y: upper.y + upper.height, ..points[0] };
        let end = Point { y: lower.y, ..points[points.len() - 1] };
        let mut points = simplify([start].into_iter().chain(points).chain([end]));
        if self.stroke.reversed {
            points.reverse();
        }
        (
            Stroked { bundle: self.bundle, points, reversed: self.stroke.reversed, label: None },
            spots,
        )
    }
}
