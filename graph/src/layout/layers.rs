//! The layered graph: every link cut into segments that join one layer to the next.

use foldhash::HashMap;
use smallvec::SmallVec;

use super::rank::Ranks;
use super::types::{Cell, End, LayoutInput, LineStyle, Link};

/// Indexes into pairs: a segment's two ends, or a vertex's two sides.
pub(super) const UP: usize = 0;
pub(super) const DOWN: usize = 1;

/// A cell, a border port, or a bend: a dummy vertex where a link passes through a layer.
pub(super) struct Vertex {
    pub layer: usize,
    pub cell: Cell,
    /// The segments that arrive from above, and those that leave below.
    pub segments: [SmallVec<[usize; 2]>; 2],
}

#[derive(Clone, Copy)]
pub(super) struct Endpoint {
    pub vertex: usize,
    /// From the vertex's axis, if fixed.
    pub port: Option<i32>,
}

impl Endpoint {
    pub(super) fn offset(self) -> i32 {
        self.port.unwrap_or(0)
    }
}

pub(super) struct Segment {
    pub ends: [Endpoint; 2],
    /// How many links run along it.
    pub weight: u32,
    /// Segments with a higher priority are straightened first.
    pub priority: i32,
}

/// Whether long links with the same start share their bends until they branch.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Trunks {
    Shared,
    Separate,
}

pub(super) struct Layers {
    /// The input's cells come first, in order.
    pub vertices: Vec<Vertex>,
    pub cell_count: usize,
    pub segments: Vec<Segment>,
    /// The vertices of each layer, from left to right.
    pub rows: Vec<Vec<usize>>,
    /// The segments of each link, downwards; none if it was left out.
    pub paths: Vec<Vec<usize>>,
}

impl Layers {
    /// The longest links are left out if there would be more than `max_bends` bends.
    pub(super) fn new(
        input: &LayoutInput,
        ranks: &Ranks,
        sharing: Trunks,
        max_bends: usize,
    ) -> Self {
        let mut layers = Self {
            vertices: Vec::new(),
            cell_count: input.cells.len(),
            segments: Vec::new(),
            rows: vec![Vec::new(); ranks.bottom + 1],
            paths: Vec::new(),
        };
        for (&cell, &layer) in input.cells.iter().zip(&ranks.cells) {
            layers.add_vertex(layer, cell);
        }
        let max_bends = max_bends_per_link(input, ranks, max_bends);
        let mut border_ports = HashMap::default();
        let mut trunks: HashMap<(End, LineStyle), Vec<usize>> = HashMap::default();
        for (link, &importance) in input.links.iter().zip(&ranks.importance) {
            let bends = bends(link, ranks);
            if bends > max_bends {
                layers.paths.push(Vec::new());
                continue;
            }
            let mut endpoint = |end, border_layer| match end {
                End::Cell(vertex) => Endpoint { vertex, port: None },
                End::Port(vertex, offset) => Endpoint { vertex, port: Some(offset) },
                End::Border(port) => {
                    let add = || layers.add_vertex(border_layer, Cell::default());
                    Endpoint {
                        vertex: *border_ports.entry((border_layer, port)).or_insert_with(add),
                        port: None,
                    }
                }
            };
            let ends = [endpoint(link.from, 0), endpoint(link.to, ranks.bottom)];
            let trunk = trunks.entry((link.from, link.style)).or_default();
            if sharing == Trunks::Separate {
                trunk.clear();
            }
            let path = layers.add_path(ends, bends, trunk);
            let minor = link.style.control || link.style.reversed;
            for &segment in &path {
                let segment = &mut layers.segments[segment];
                segment.weight += 1;
                segment.priority = segment.priority.max(if minor { 0 } else { importance });
            }
            layers.paths.push(path);
        }
        layers
    }

    pub(super) fn is_cell(&self, vertex: usize) -> bool {
        vertex < self.cell_count
    }

    fn add_vertex(&mut self, layer: usize, cell: Cell) -> usize {
        self.rows[layer].push(self.vertices.len());
        self.vertices.push(Vertex { layer, cell, segments: Default::default() });
        self.vertices.len() - 1
    }

    fn add_segment(&mut self, ends: [Endpoint; 2]) -> usize {
        let index = self.segments.len();
        self.vertices[ends[UP].vertex].segments[DOWN].push(index);
        self.vertices[ends[DOWN].vertex].segments[UP].push(index);
        self.segments.push(Segment { ends, weight: 0, priority: 0 });
        index
    }

    /// Follows `trunk` for `bends` layers, making it longer if need be, and then branches off.
    fn add_path(
        &mut self,
        ends: [Endpoint; 2],
        bends: usize,
        trunk: &mut Vec<usize>,
    ) -> Vec<usize> {
        let tip = |layers: &Self, trunk: &[usize]| {
            trunk.last().map_or(ends[UP], |&last| layers.segments[last].ends[DOWN])
        };
        while trunk.len() < bends {
            let from = tip(self, trunk);
            let vertex = self.add_vertex(self.vertices[from.vertex].layer + 1, Cell::default());
            let segment = self.add_segment([from, Endpoint { vertex, port: None }]);
            if !trunk.is_empty() {
                // Between two bends a link must run straight, whatever else has to give way.
                self.segments[segment].priority = i32::MAX;
            }
            trunk.push(segment);
        }
        let mut path = trunk[..bends].to_vec();
        path.push(self.add_segment([tip(self, &path), ends[DOWN]]));
        path
    }
}

fn bends(link: &Link, ranks: &Ranks) -> usize {
    let from = link.from.cell().map_or(0, |cell| ranks.cells[cell]);
    link.to.cell().map_or(ranks.bottom, |cell| ranks.cells[cell]) - from - 1
}

/// The most bends that a link may have if all trunks together are to stay within `max_total`.
fn max_bends_per_link(input: &LayoutInput, ranks: &Ranks, max_total: usize) -> usize {
    let mut links: Vec<_> = input.links.iter().map(|link| (bends(link, ranks), link)).collect();
    links.sort_by_key(|&(bends, _)| bends);
    let mut trunks = HashMap::default();
    let mut total = 0;
    for (bends, link) in links {
        total += bends - trunks.insert((link.from, link.style), bends).unwrap_or(0);
        if total > max_total {
            return bends - 1;
        }
    }
    usize::MAX
}
