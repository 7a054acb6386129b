//! The drawing as data, in the SVG's coordinates.

use serde::Serialize;

use super::Drawing;
use crate::graph::view::Bundle;

#[derive(Serialize)]
pub struct Json<'a> {
    pub width: i32,
    pub height: i32,
    pub nodes: Vec<Node<'a>>,
    pub edges: Vec<Edge<'a>>,
    /// Those that meet something set aside. They have no points.
    pub hidden_edges: Vec<Edge<'a>>,
    pub notes: &'a [String],
}

#[derive(Serialize)]
pub struct Node<'a> {
    pub id: &'a str,
    pub kind: &'static str,
    pub parent: Option<&'a str>,
    pub label: &'a str,
    pub detail: &'a str,
    pub open: bool,
    /// It opens by itself.
    pub wrapper: bool,
    pub aside: bool,
    pub ops: usize,
    pub parameters: u64,
    pub x: i32,
    pub y: i32,
    pub width: i32,
    pub height: i32,
}

#[derive(Serialize)]
pub struct Edge<'a> {
    pub from: &'a str,
    pub to: &'a str,
    pub control: bool,
    pub label: Option<String>,
    pub points: Vec<[i32; 2]>,
}

impl Drawing<'_> {
    pub fn json(&self) -> Json<'_> {
        let Self { visible, scene, .. } = self;
        let nodes = visible.items.iter().zip(&scene.nodes).skip(1).map(|(item, placed)| {
            let node = &visible.graph.tree[item.node];
            Node {
                id: &node.id,
                kind: node.kind.name(),
                parent: (item.parent != 0).then(|| visible.id(item.parent)),
                label: &placed.caption.label,
                detail: &placed.caption.detail,
                open: item.open,
                wrapper: node.starts_open,
                aside: item.aside,
                ops: node.totals.ops,
                parameters: node.totals.parameters,
                x: placed.rect.x,
                y: placed.rect.y,
                width: placed.rect.width,
                height: placed.rect.height,
            }
        });
        let edge = |bundle: &Bundle, points| Edge {
            from: visible.id(bundle.from),
            to: visible.id(bundle.to),
            control: bundle.control,
            label: visible.label(bundle),
            points,
        };
        let edges = scene.edges.iter().map(|stroked| {
            let points = stroked.points.iter().map(|point| [point.x, point.y]);
            edge(&visible.bundles[stroked.bundle], points.collect())
        });
        let hidden = visible.bundles.iter().filter(|bundle| bundle.hidden);
        let [width, height] = self.size();
        Json {
            width,
            height,
            nodes: nodes.collect(),
            edges: edges.collect(),
            hidden_edges: hidden.map(|bundle| edge(bundle, Vec::new())).collect(),
            notes: self.notes(),
        }
    }
}
