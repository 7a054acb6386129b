//! Adds the nodes of an export's graph to an op graph.

use foldhash::HashMap;

use super::argument::Item;
use super::nodes::{Views, carrying, op, without_checks};
use super::schema::{Graph, Node};
use super::scopes::{Context, Scopes, frames};
use crate::import::omissions::Omissions;
use crate::import::torch::name_in;
use crate::ops::{Edge, ModuleId, Op, OpGraph, OpId, Role};
use crate::text::shorten;
use crate::{Error, MAX_NODES};

#[derive(Clone, Copy)]
pub(super) struct Source {
    pub op: OpId,
    pub port: u32,
}

/// Where each value of one graph comes from.
pub(super) type Values<'a> = HashMap<&'a str, Source>;

#[derive(Default)]
pub(super) struct Builder<'a> {
    pub graph: OpGraph,
    pub scopes: Scopes<'a>,
    pub dangling: Omissions,
    /// How many ops with graphs of their own each module has, by their label.
    pub blocks: HashMap<(ModuleId, String), usize>,
}

impl<'a> Builder<'a> {
    /// Adds an input or an output of the whole model, which carries `value`.
    pub(super) fn add_terminal(
        &mut self,
        name: &str,
        role: Role,
        graph: &Graph,
        value: &str,
    ) -> Source {
        let op_type = if role == Role::Input { "input" } else { "output" }.into();
        let op =
            Op { name: name.into(), op_type, role, terminal: true, ..carrying(graph, [value]) };
        Source { op: self.graph.ops.add_node(Op { uncounted: true, ..op }), port: 0 }
    }

    pub(super) fn connect(&mut self, source: Option<&Source>, target: OpId) {
        if let Some(&Source { op, port }) = source {
            self.graph.ops.add_edge(op, target, Edge { port, ..Edge::default() });
        }
    }

    /// This recurses for each graph within a graph, as far as the JSON parser's limit on depth allows.
    pub(super) fn add_nodes(
        &mut self,
        graph: &'a Graph,
        values: &mut Values<'a>,
        outer: &Context<'a>,
    ) -> Result<(), Error> {
        let (mut context, mut views) = (outer.clone(), Views::default());
        for node in without_checks(graph) {
            if self.graph.ops.node_count() >= MAX_NODES {
                return Err(Error::TooManyNodes(self.graph.ops.node_count() + 1));
            }
            let outputs: Vec<&str> = node.outputs.iter().flat_map(|it| it.values()).collect();
            let is_size = self.only_computes_sizes(node, values);
            // PyTorch moves sizes out of the order of the calls, and its passes add nodes with no frames.
            let frames = frames(node.metadata.nn_module_stack.as_deref()).filter(|_| !is_size);
            if frames.is_some() {
                context = self.scopes.enter(&mut self.graph.modules, outer, frames)?;
            }
            let name =
                node.name.as_deref().or(outputs.first().copied()).unwrap_or(node.operator().1);
            let mut op = op(node, graph, &outputs);
            (op.name, op.module) =
                (name_in(&self.graph.modules, context.module, name), context.module);
            if is_size {
                let size = outputs.first().and_then(|&name| graph.sym_int_values.get(name));
                op.role = Role::Argument;
                op.value = size.map_or("?".into(), |size| shorten(&size.to_string(), 24));
            }
            let op = self.graph.ops.add_node(op);
            let taken = self.add_subgraphs(node, op, values, &context)?;
            for name in node.inputs[..taken].iter().flat_map(|input| input.arg.values()) {
                if !values.contains_key(name) {
                    self.dangling.add(name);
                }
                self.connect(values.get(name), op);
            }
            values.extend(
                outputs.into_iter().zip(0..).map(|(name, port)| (name, Source { op, port })),
            );
            self.write_through_views(op, node, graph, &views, values);
            views.record(node);
        }
        Ok(())
    }

    fn only_computes_sizes(&self, node: &Node, values: &Values<'_>) -> bool {
        let is_size =
            |name| values.get(name).is_some_and(|it| self.graph.ops[it.op].role == Role::Argument);
        let is_number = |item: &Item| matches!(item, Item::Number(_));
        matches!(&node.outputs[..], [only] if only.items().first().is_some_and(is_number))
            && (matches!(node.operator(), ("aten", "sym_size" | "sym_numel" | "sym_stride"))
                || node.operands().all(is_size))
    }

    /// An op that writes into a view, as in `x[i] = y`, becomes the source of what the view is of.
    fn write_through_views(
        &mut self,
        op: OpId,
        node: &'a Node,
        graph: &Graph,
        views: &Views<'a>,
        values: &mut Values<'a>,
    ) {
        for base in views.written_by(node) {
            let Op { shapes, dtypes, .. } = carrying(graph, [base]);
            let writer = &mut self.graph.ops[op];
            values.insert(base, Source { op, port: writer.shapes.len() as u32 });
            writer.shapes.extend(shapes);
            writer.dtypes.extend(dtypes);
        }
    }
}
