//! Lays out one open scope. From left to right: the layered graph of the children that have edges,
//! columns of the children that have none, and columns of the children that are set aside. Above
//! them is a title that no edge runs through.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use crate::picture::Rect;
use crate::picture::metrics::{DETAIL_SIZE, PADDING, TITLE_HEIGHT};
use foldhash::{HashMap, HashSet};

use super::edges::{DownwardEdge, EdgePiece};
use super::measure::{Measured, title_width};
use crate::caption::Caption;
use crate::layout::{End, Layout, LayoutInput, LineStyle, Link, Point, Solver};
use crate::text::width;
use crate::view::Visible;

const COLUMN_GAP: i32 = 20;
const ROW_GAP: i32 = 12;
const ASIDE_GAP: i32 = 44;
const ASIDE_HEADING: i32 = 22;
/// Between a title's words and an edge.
const CLEARANCE: i32 = 10;

/// Where edges cross a scope's border. Edges from one item in one style share a port.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct BorderPort {
    upper: usize,
    style: LineStyle,
    at_top: bool,
}

/// The layout of an open scope. Coordinates are in the scope's space, from its top left corner.
pub(super) struct Frame {
    pub width: i32,
    pub height: i32,
    pub children: Vec<(usize, Rect)>,
    pub layout: Arc<Layout>,
    /// Where the layout begins.
    pub origin: Point,
    pub detail_x: i32,
    pub aside_heading: Option<Point>,
    /// The x of each border port, in the layout's space.
    ports: HashMap<BorderPort, i32>,
}

pub(super) struct Inputs<'a> {
    pub visible: &'a Visible<'a>,
    pub captions: &'a [Caption],
    /// Indexed by item. Every open scope inside the current scope has its frame already.
    pub frames: &'a [Option<Frame>],
}

impl Inputs<'_> {
    pub(super) fn lay_out(
        &self,
        scope: usize,
        pieces: &[EdgePiece],
        edges: &mut [DownwardEdge],
        solver: &mut Solver<'_>,
    ) -> Frame {
        let pieces: Vec<&EdgePiece> = pieces.iter().filter(|p| !edges[p.edge].dropped).collect();
        let ends: HashSet<usize> = pieces.iter().flat_map(|p| [p.from, p.to]).flatten().collect();
        let items = &self.visible.items;
        let (linked, unlinked): (Vec<usize>, Vec<usize>) =
            items[scope].children.iter().partition(|child| ends.contains(child));
        let (aside, loose): (Vec<usize>, Vec<usize>) =
            unlinked.iter().partition(|&&child| items[child].aside);

        let (input, links) = self.layout_input(&linked, &pieces, edges);
        let layout = solver.solve(input);
        let mut ports = HashMap::default();
        for (piece, link) in pieces.into_iter().zip(links) {
            let edge = &mut edges[piece.edge];
            edge.links.push((scope, link));
            match layout.routes[link].as_ref().map(|route| &route.points) {
                None => edge.dropped = true,
                Some(points) if piece.from.is_none() => {
                    _ = ports.insert(edge.port(true), points[0].x)
                }
                Some(points) if piece.to.is_none() => {
                    ports.insert(edge.port(false), points[points.len() - 1].x);
                }
                Some(_) => {}
            }
        }

        let children = linked.iter().zip(&layout.cells).map(|(&child, &at)| self.place(child, at));
        let mut frame = Frame {
            width: layout.width,
            height: layout.height,
            children: children.collect(),
            layout,
            origin: Point::default(),
            detail_x: 0,
            aside_heading: None,
            ports,
        };
        if self.visible.graph.ops.is_list() {
            let measured: Vec<_> = loose.iter().map(|&child| self.measure(child)).collect();
            let rects = super::list::place(&measured, |at| items[loose[at]].open);
            frame.width = rects.iter().map(|rect| rect.right()).max().unwrap_or(0);
            frame.height = rects.iter().map(|rect| rect.bottom()).max().unwrap_or(0);
            frame.children = loose.into_iter().zip(rects).collect();
        } else if !loose.is_empty() {
            let x = frame.next_column(COLUMN_GAP);
            self.add_columns(&mut frame, &loose, Point { x, y: 0 });
        }
        if !aside.is_empty() {
            let x = frame.next_column(ASIDE_GAP);
            frame.aside_heading = Some(Point { x, y: 0 });
            self.add_columns(&mut frame, &aside, Point { x, y: ASIDE_HEADING });
        }
        frame.enclose((scope != 0).then(|| &self.captions[scope]));
        frame
    }

    fn measure(&self, item: usize) -> Measured {
        let node = &self.visible.graph.tree[self.visible.items[item].node];
        match &self.frames[item] {
            Some(frame) => Measured::open(frame.width, frame.height),
            None => Measured::closed(&self.captions[item], node),
        }
    }

    /// The box of an item whose cell has its axis and top `at`.
    fn place(&self, item: usize, at: Point) -> (usize, Rect) {
        let Measured { width, height, cell } = self.measure(item);
        (item, Rect { x: at.x - width / 2, y: at.y + (cell.height - height) / 2, width, height })
    }

    /// The input for the layered layout, and the index of each piece's link in that input.
    fn layout_input(
        &self,
        linked: &[usize],
        pieces: &[&EdgePiece],
        edges: &[DownwardEdge],
    ) -> (LayoutInput, Vec<usize>) {
        let cells = linked.iter().map(|&child| self.measure(child).cell).collect();
        let mut input = LayoutInput { cells, links: Vec::new() };
        let mut ports = HashMap::default();
        let mut known = HashMap::default();
        let links = pieces.iter().map(|piece| {
            let edge = &edges[piece.edge];
            let mut end = |child: Option<usize>, is_start: bool| {
                let Some(child) = child else {
                    let next = ports.len();
                    return End::Border(*ports.entry(edge.port(is_start)).or_insert(next));
                };
                let cell = linked.partition_point(|&other| other < child);
                self.frames[child].as_ref().map_or(End::Cell(cell), |frame| {
                    End::Port(
                        cell,
                        frame.origin.x + frame.ports[&edge.port(!is_start)] - frame.width / 2,
                    )
                })
            };
            let link =
                Link { from: end(piece.from, true), to: end(piece.to, false), style: edge.style };
            match known.entry(link) {
                Entry::Occupied(entry) => *entry.get(),
                Entry::Vacant(entry) => {
                    input.links.push(link);
                    *entry.insert(input.links.len() - 1)
                }
            }
        });
        let links = links.collect();
        (input, links)
    }

    /// Fills columns from `start`. They are as tall as the frame, or taller to stay roughly square.
    fn add_columns(&self, frame: &mut Frame, items: &[usize], start: Point) {
        let cells: Vec<_> = items.iter().map(|&item| self.measure(item).cell).collect();
        let area = cells.iter().map(|cell| {
            f64::from(cell.left + cell.right + COLUMN_GAP) * f64::from(cell.height + ROW_GAP)
        });
        let bottom = frame.height.max(area.sum::<f64>().sqrt() as i32).max(400);
        let mut at = start;
        for (&item, cell) in items.iter().zip(cells) {
            if at.y > start.y && at.y + cell.height > bottom {
                at = Point { x: frame.next_column(COLUMN_GAP), y: start.y };
            }
            frame.children.push(self.place(item, Point { x: at.x + cell.left, y: at.y }));
            frame.width = frame.width.max(at.x + cell.left + cell.right);
            frame.height = frame.height.max(at.y + cell.height);
            at.y += cell.height + ROW_GAP;
        }
    }
}

impl DownwardEdge {
    fn port(&self, at_top: bool) -> BorderPort {
        BorderPort { upper: self.upper, style: self.style, at_top }
    }
}

impl Frame {
    fn next_column(&self, gap: i32) -> i32 {
        if self.width == 0 { 0 } else { self.width + gap }
    }

    /// Puts padding around the contents, and room for a title above them. Edges come in to the
    /// right of the label, and the detail goes into the first space that they leave for it.
    fn enclose(&mut self, title: Option<&Caption>) {
        let mut origin = Point { x: PADDING, y: PADDING };
        let mut right = PADDING + self.width;
        if let Some(caption) = title {
            let mut entries: Vec<i32> =
                self.ports.iter().filter(|(port, _)| port.at_top).map(|(_, &x)| x).collect();
            entries.sort_unstable();
            let label_end = PADDING + title_width(caption) + CLEARANCE;
            let detail = width(&caption.detail, DETAIL_SIZE);
            let centred = PADDING + (label_end - PADDING + detail - self.width) / 2;
            origin.x = entries.first().map_or(centred, |first| label_end - first).max(PADDING);
            origin.y = TITLE_HEIGHT;
            self.detail_x = label_end;
            for x in entries.into_iter().map(|x| origin.x + x) {
                if x < self.detail_x + detail + CLEARANCE {
                    self.detail_x = x + CLEARANCE;
                }
            }
            right = (origin.x + self.width).max(self.detail_x + detail);
        }
        for (_, rect) in &mut self.children {
            (rect.x, rect.y) = (rect.x + origin.x, rect.y + origin.y);
        }
        self.aside_heading = self.aside_heading.map(|heading| heading + origin);
        self.origin = origin;
        self.width = (right + PADDING + 1) / 2 * 2;
        self.height += origin.y + PADDING;
    }
}
