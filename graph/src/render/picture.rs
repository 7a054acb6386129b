//! Turns a drawing into the [`Picture`] that the SVG template takes.

use crate::picture::{Edge, Form, Node, Picture};

use super::drawing::Drawing;
use crate::ops::Role;
use crate::scene::RoutedEdge;
use crate::text::{printable, shorten};
use crate::tree::{Folding, Kind};

/// LineStyle widths, in tenths of a pixel.
const THINNEST: i32 = 10;
const THICKEST: i32 = 60;
const DOTTED: i32 = 14;
/// The most shapes listed in an edge's tooltip.
const MAX_SHAPES: usize = 8;

impl Drawing<'_> {
    pub fn picture(&self) -> Picture<'_> {
        let [width, height] = self.size();
        Picture {
            width,
            height,
            nodes: (1..self.visible.items.len()).map(|item| self.node(item)).collect(),
            edges: self.scene.edges.iter().map(|edge| self.edge(edge)).collect(),
            aside_headings: self.scene.aside_headings.iter().map(|at| (at.x, at.y)).collect(),
            footer_y: self.graph_size()[1],
            legend: &self.legend,
            notes: &self.note_lines,
        }
    }

    fn node(&self, index: usize) -> Node<'_> {
        let (item, placed) = (&self.visible.items[index], &self.scene.nodes[index]);
        let graph = self.visible.graph;
        let node = &graph.tree[item.node];
        let form = match node.kind {
            _ if item.open => Form::Open,
            Kind::Stack if node.folding == Folding::Auxiliary => Form::Auxiliary,
            Kind::Stack if node.folding == Folding::Group => Form::Scope,
            Kind::Scope => Form::Scope,
            Kind::Stack => Form::Stack,
            Kind::Op(op) => match graph.ops.ops[op].role {
                Role::Compute | Role::Call | Role::Summary => Form::Op,
                _ => Form::Terminal,
            },
        };
        let id = printable(self.visible.id(index));
        let tooltip = match graph.source_line(item.node) {
            Some(source) => format!("{id}\n{}\n{}", source.place(), source.code),
            None => id.clone(),
        };
        Node {
            index: index - 1,
            id,
            tooltip,
            form,
            aside: item.aside,
            frozen: node.totals.frozen > 0 && node.totals.frozen == node.totals.parameters,
            failed: node.totals.failed && !item.open,
            rect: placed.rect,
            label: &placed.caption.label,
            detail: &placed.caption.detail,
            detail_x: placed.detail_x,
            arguments: &placed.caption.arguments,
            summaries: &placed.caption.summaries,
            error: &placed.caption.error,
            paint: &self.paints[index],
        }
    }

    /// Each tenfold growth in the elements that it carries makes an edge a little wider.
    fn edge<'s>(&self, routed: &'s RoutedEdge) -> Edge<'s> {
        let bundle = &self.visible.bundles[routed.bundle];
        let sizes =
            self.visible.shapes(bundle).map(|shape| shape.map_or(1, |shape| shape.elements()));
        let doublings = sizes.fold(0, u64::saturating_add).max(1).ilog2() as i32;
        let shapes = self.visible.shapes(bundle).flatten().take(MAX_SHAPES);
        let shapes: Vec<String> = shapes.map(|shape| shorten(&shape.to_string(), 40)).collect();
        let more =
            if !shapes.is_empty() && shapes.len() < bundle.tensors.len() { ", …" } else { "" };
        Edge {
            points: routed.points.iter().map(|point| (point.x, point.y)).collect(),
            width: if bundle.control {
                DOTTED
            } else {
                (THINNEST + doublings * 3 / 2).min(THICKEST)
            },
            control: bundle.control,
            reversed: routed.reversed,
            title: shapes.join(", ") + more,
            label: routed.label.as_ref(),
        }
    }
}
