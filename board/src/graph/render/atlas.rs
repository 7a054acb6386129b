//! Drawings of single scopes, linked to each other, for a report that has no server to ask.

use std::collections::VecDeque;

use foldhash::HashSet;
use scopeboard_web::report::{Door, Sheet};

use crate::graph::tree::NodeId;
use crate::graph::view::Visible;
use crate::graph::{Colouring, Graph, View};

pub struct Atlas {
    /// The first is the top level.
    pub sheets: Vec<Sheet>,
    /// How many scopes can be seen closed, but have no sheet.
    pub undrawn: usize,
}

/// A closed scope on a sheet.
struct Pending {
    node: NodeId,
    sheet: usize,
    door: Door,
}

impl Graph {
    /// Draws scopes level by level until about `budget` bytes are spent. One of each structure
    /// comes before its twins, and the model before housekeeping.
    pub fn atlas(&self, budget: usize) -> Atlas {
        let mut queues: [VecDeque<Pending>; 3] = Default::default();
        let (mut sheets, mut spent) = (Vec::<Sheet>::new(), 0);
        let mut structures = HashSet::default();
        let mut next = Some((None, 0));
        while let Some((from, rank)) = next {
            let scope = from.as_ref().map_or(NodeId::ROOT, |from: &Pending| from.node);
            let drawing = Visible::within(self, scope, &View::default()).draw(Colouring::default());
            for (item, placed) in drawing.visible.items.iter().zip(&drawing.scene.nodes) {
                let node = &self.tree[item.node];
                if !item.open && !node.children.is_empty() {
                    let is_twin = node.structure.is_some_and(|class| !structures.insert(class));
                    let door = Door { rect: placed.rect, label: node.label.clone(), sheet: 0 };
                    let rank = if node.housekeeping { 2 } else { rank.max(usize::from(is_twin)) };
                    queues[rank].push_back(Pending { node: item.node, sheet: sheets.len(), door });
                }
            }
            let mut trail = Vec::new();
            if let Some(Pending { sheet, door, .. }) = from {
                let door = Door { sheet: sheets.len(), ..door };
                trail = [&sheets[sheet].trail[..], &[(door.sheet, door.label.clone())]].concat();
                sheets[sheet].doors.push(door);
            }
            let svg = drawing.svg();
            spent += svg.len();
            sheets.push(Sheet { svg, size: drawing.size(), trail, doors: Vec::new() });
            let rank = queues.iter().position(|queue| !queue.is_empty());
            next = rank.filter(|_| spent < budget).map(|rank| (queues[rank].pop_front(), rank));
        }
        Atlas { sheets, undrawn: queues.iter().map(VecDeque::len).sum() }
    }
}
