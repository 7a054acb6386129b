//! One drawing per scope, linked to each other, for a report that has no server to open scopes.

use std::collections::VecDeque;

use foldhash::HashSet;

use super::drawing::Drawing;
use crate::picture::Rect;
use crate::tree::NodeId;
use crate::view::Visible;
use crate::{Colouring, Graph, View};

pub struct ScopePages {
    /// The first page shows the top level.
    pub pages: Vec<ScopePage>,
    /// The number of scopes that appear closed on some page, but have no page of their own.
    pub undrawn: usize,
}

/// The drawing of one scope.
pub struct ScopePage {
    pub svg: String,
    pub size: [i32; 2],
    /// The index and label of each page on the way to this one, without the top level.
    pub breadcrumbs: Vec<(usize, String)>,
    pub links: Vec<ScopeLink>,
}

/// The box of a closed scope, and the index of the page that shows its contents.
pub struct ScopeLink {
    pub rect: Rect,
    pub label: String,
    pub page: usize,
}

/// A closed scope that has no page yet.
struct Pending {
    node: NodeId,
    parent_page: usize,
    rect: Rect,
}

impl Graph {
    /// Draws scopes level by level, until the SVGs total about `max_bytes`. The first scope of each
    /// structure comes before its repeats, and the model comes before housekeeping.
    pub fn scope_pages(&self, max_bytes: usize, to_svg: fn(&Drawing<'_>) -> String) -> ScopePages {
        // By priority: first of its structure, repeated, housekeeping.
        let mut queues: [VecDeque<Pending>; 3] = Default::default();
        let (mut pages, mut bytes) = (Vec::<ScopePage>::new(), 0);
        let mut structures = HashSet::default();
        let mut next = Some((None, 0));
        while let Some((from, priority)) = next {
            let page = pages.len();
            let scope = from.as_ref().map_or(NodeId::ROOT, |from: &Pending| from.node);
            let drawing = Visible::within(self, scope, &View::default()).draw(Colouring::default());
            for (item, placed) in drawing.visible.items.iter().zip(&drawing.scene.nodes) {
                let node = &self.tree[item.node];
                if !item.open && !node.children.is_empty() {
                    let is_repeat = node.structure.is_some_and(|class| !structures.insert(class));
                    let queue = if node.housekeeping { 2 } else { priority.max(is_repeat.into()) };
                    let pending = Pending { node: item.node, parent_page: page, rect: placed.rect };
                    queues[queue].push_back(pending);
                }
            }
            let mut breadcrumbs = Vec::new();
            if let Some(Pending { node, parent_page, rect }) = from {
                let (label, parent) = (self.tree[node].title().to_owned(), &mut pages[parent_page]);
                breadcrumbs = [&parent.breadcrumbs[..], &[(page, label.clone())]].concat();
                parent.links.push(ScopeLink { rect, label, page });
            }
            let svg = to_svg(&drawing);
            bytes += svg.len();
            pages.push(ScopePage { svg, size: drawing.size(), breadcrumbs, links: Vec::new() });
            let queue = queues.iter().position(|queue| !queue.is_empty());
            next = queue.filter(|_| bytes < max_bytes).map(|at| (queues[at].pop_front(), at));
        }
        ScopePages { pages, undrawn: queues.iter().map(VecDeque::len).sum() }
    }
}
