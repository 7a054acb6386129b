//! The drawing as data, in the SVG's coordinates.

use std::mem;

use serde::Serialize;

use super::drawing::Drawing;
use crate::ops::SourceLine;
use crate::tree::Folding;
use crate::view::Bundle;

#[derive(Serialize)]
pub struct Json<'a> {
    pub width: i32,
    pub height: i32,
    pub nodes: Vec<Node<'a>>,
    pub edges: Vec<Edge<'a>>,
    /// Edges that carry only sizes, or have an end that is set aside. They have no points.
    pub hidden_edges: Vec<Edge<'a>>,
    pub notes: &'a [String],
}

#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[cfg_attr(feature = "typescript", ts(rename = "GraphNode"))]
pub struct Node<'a> {
    pub id: &'a str,
    #[cfg_attr(feature = "typescript", ts(type = r#""op" | "scope" | "stack""#))]
    pub kind: &'static str,
    pub parent: Option<&'a str>,
    pub label: &'a str,
    pub detail: &'a str,
    pub open: bool,
    /// It is open by default.
    pub wrapper: bool,
    pub aside: bool,
    /// It is a box of ops that only make masks, positions or sizes.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    #[cfg_attr(feature = "typescript", ts(as = "Option<bool>", optional))]
    pub auxiliary: bool,
    pub ops: usize,
    pub parameters: u64,
    /// How many of its parameters are not trained.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "typescript", ts(optional))]
    pub frozen_parameters: Option<u64>,
    /// It uses parameters that another node counts.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    #[cfg_attr(feature = "typescript", ts(as = "Option<bool>", optional))]
    pub shared_weights: bool,
    /// Those of matrix products, convolutions and attention.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "typescript", ts(optional))]
    pub multiply_adds: Option<u64>,
    /// The forward pass never called it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    #[cfg_attr(feature = "typescript", ts(as = "Option<bool>", optional))]
    pub uncalled: bool,
    /// What the forward pass raised in it.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "typescript", ts(optional))]
    pub error: Option<&'a str>,
    /// The line of the user's code that made it.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "typescript", ts(optional))]
    pub source: Option<&'a SourceLine>,
    pub x: i32,
    pub y: i32,
    pub width: i32,
    pub height: i32,
    /// The tags that belong to the node, or to a node that it hides.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(feature = "typescript", ts(skip))]
    pub tags: Vec<&'a str>,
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
    /// `tags` has each tag with the id of its node.
    pub fn json<'a>(&'a self, tags: impl IntoIterator<Item = (&'a str, &'a str)>) -> Json<'a> {
        let Self { visible, scene, .. } = self;
        let mut tags_of = vec![Vec::new(); visible.items.len()];
        for (tag, id) in tags {
            visible.graph.tree.find(id).inspect(|&node| tags_of[visible.item_of(node)].push(tag));
        }
        let nodes = visible.items.iter().zip(&scene.nodes).enumerate().skip(1).map(
            |(index, (item, placed))| {
                let node = &visible.graph.tree[item.node];
                Node {
                    id: &node.id,
                    kind: node.kind.name(),
                    parent: (item.parent != 0).then(|| visible.id(item.parent)),
                    label: &placed.caption.label,
                    detail: &placed.caption.detail,
                    open: item.open,
                    wrapper: node.is_open_at_first(),
                    aside: item.aside,
                    auxiliary: node.folding == Folding::Auxiliary,
                    ops: node.totals.ops,
                    parameters: node.totals.parameters,
                    frozen_parameters: Some(node.totals.frozen).filter(|&all| all > 0),
                    shared_weights: node.shares_weights,
                    multiply_adds: Some(node.totals.multiply_adds).filter(|&all| all > 0),
                    uncalled: node.uncalled,
                    error: visible.graph.error(item.node),
                    source: visible.graph.source_line(item.node),
                    x: placed.rect.x,
                    y: placed.rect.y,
                    width: placed.rect.width,
                    height: placed.rect.height,
                    tags: mem::take(&mut tags_of[index]),
                }
            },
        );
        let edge = |bundle: &Bundle, points| Edge {
            from: visible.id(bundle.from),
            to: visible.id(bundle.to),
            control: bundle.control,
            label: visible.label(bundle),
            points,
        };
        let edges = scene.edges.iter().map(|routed| {
            let points = routed.points.iter().map(|point| [point.x, point.y]);
            edge(&visible.bundles[routed.bundle], points.collect())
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
