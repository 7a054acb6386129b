//! Gives every visible node a box and every drawn edge its points, in the graph's space.
//!
//! Open scopes are laid out from the inside out. An edge crosses a scope's border at a port. The
//! layout outside treats that port as fixed, so the pieces of the edge join up exactly.

mod cycles;
mod edges;
mod frame;
mod labels;
mod list;
mod measure;
#[cfg(test)]
mod tests;

use edges::DownwardEdge;
pub(crate) use edges::RoutedEdge;
use frame::Frame;

use super::caption::Caption;
use super::layout::{Point, Solver, simplify};
use super::picture::Rect;
use super::text::count;
use super::view::Visible;

pub(crate) struct PlacedNode {
    pub caption: Caption,
    pub rect: Rect,
    /// In an open scope, how far from the left its detail begins.
    pub detail_x: i32,
}

pub(crate) struct Scene {
    /// Indexed by item. The first is the root, whose box is the whole drawing.
    pub nodes: Vec<PlacedNode>,
    pub edges: Vec<RoutedEdge>,
    /// The position of each "Set aside" heading.
    pub aside_headings: Vec<Point>,
    pub notes: Vec<String>,
}

impl Scene {
    pub(crate) fn new(visible: &Visible<'_>) -> Self {
        let items = &visible.items;
        let (mut edges, pieces) = edges::split(visible);
        let captions: Vec<Caption> =
            items.iter().map(|item| Caption::new(visible.graph, item.node, item.open)).collect();
        let mut frames: Vec<Option<Frame>> = items.iter().map(|_| None).collect();
        let mut solver = Solver::new(&visible.graph.layouts);
        for item in (0..items.len()).rev().filter(|&item| items[item].open) {
            let inputs = frame::Inputs { visible, captions: &captions, frames: &frames };
            frames[item] = Some(inputs.lay_out(item, &pieces[item], &mut edges, &mut solver));
        }

        let mut nodes: Vec<PlacedNode> = (captions.into_iter().zip(&frames))
            .map(|(caption, frame)| {
                let detail_x = frame.as_ref().map_or(0, |frame| frame.detail_x);
                PlacedNode { caption, rect: Rect::default(), detail_x }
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

        let dropped = edges.iter().filter(|edge| edge.dropped).count();
        edges.retain(|edge| !edge.dropped);
        let (mut routed, spots): (Vec<_>, Vec<_>) =
            edges.iter().map(|edge| edge.join(&frames, &nodes)).unzip();
        labels::place(visible, &mut routed, &spots);
        let mut notes = visible.notes.clone();
        if dropped > 0 {
            let left_out = count(dropped, "long edge");
            notes.push(format!(
                "Left out {left_out} in a tangled scope. Selecting a node shows all of its own."
            ));
        }
        Self { nodes, edges: routed, aside_headings, notes }
    }
}

fn corner(rect: Rect) -> Point {
    Point { x: rect.x, y: rect.y }
}

impl DownwardEdge {
    /// Joins its pieces into one edge, and says where that could be labelled.
    fn join(&self, frames: &[Option<Frame>], nodes: &[PlacedNode]) -> (RoutedEdge, labels::Spots) {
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
        // A column of embedded ops can make a cell taller than its node.
        let (upper, lower) = (nodes[self.upper].rect, nodes[self.lower].rect);
        let start = Point { y: upper.y + upper.height, ..points[0] };
        let end = Point { y: lower.y, ..points[points.len() - 1] };
        let mut points = simplify([start].into_iter().chain(points).chain([end]));
        if self.style.reversed {
            points.reverse();
        }
        (
            RoutedEdge { bundle: self.bundle, points, reversed: self.style.reversed, label: None },
            spots,
        )
    }
}
