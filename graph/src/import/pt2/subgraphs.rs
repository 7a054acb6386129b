//! The graphs that an op runs: branches, loops, and blocks such as `no_grad`.

use super::argument::{Item, Subgraph};
use super::builder::{Builder, Source, Values};
use super::nodes::carrying;
use super::schema::{Graph, Node};
use super::scopes::Context;
use crate::Error;
use crate::import::torch::{add_child, name_in};
use crate::ops::{Edge, Module, Op, OpId, Role};

impl<'a> Builder<'a> {
    /// Draws the graphs that a node runs in a scope named for its type. The operands after the last
    /// graph go straight to the graphs. Returns how many of the node's inputs it takes itself.
    pub(super) fn add_subgraphs(
        &mut self,
        node: &'a Node,
        call: OpId,
        values: &Values<'a>,
        context: &Context<'a>,
    ) -> Result<usize, Error> {
        let graphs: Vec<&Subgraph> =
            node.inputs.iter().filter_map(|it| it.arg.subgraph()).collect();
        let Some(last) = node.inputs.iter().rposition(|it| it.arg.subgraph().is_some()) else {
            return Ok(node.inputs.len());
        };
        let operands: Vec<&Item> =
            node.inputs[last + 1..].iter().flat_map(|it| it.arg.items()).collect();
        let fits = |it: &&Subgraph| it.graph.inputs.len() <= operands.len();
        let is_bound = graphs.iter().all(fits) && !node.target.contains("flex_attention");

        let op = &mut self.graph.ops[call];
        op.role = Role::Call;
        // PyTorch names a block after its last result.
        let label = op.label().to_owned();
        let count = self.blocks.entry((op.module, label.clone())).or_default();
        let name = if *count == 0 { label.clone() } else { format!("{label}_{count}") };
        *count += 1;
        op.name = name_in(&self.graph.modules, op.module, &name);
        let about =
            Module { label: Some(label), name_in_tags: Some(String::new()), ..Module::default() };
        let scope = add_child(&mut self.graph.modules, context.module, &name, about)?;
        let carried =
            if node.operator().1 == "while_loop" { self.graph.ops[call].shapes.len() } else { 0 };
        for (index, Subgraph { name, graph }) in graphs.iter().copied().enumerate() {
            let mut inner = context.clone();
            inner.module = scope;
            if graphs.len() > 1 {
                let name =
                    name.trim_start_matches("while_loop_").split("_graph").next().unwrap_or(name);
                let about = Module { name_in_tags: Some(String::new()), ..Module::default() };
                inner.module = add_child(&mut self.graph.modules, scope, name, about)?;
            }
            let (mut own, mut arguments) = (Values::default(), Vec::new());
            let given = &operands[operands.len().saturating_sub(graph.inputs.len())..];
            for (position, input) in graph.inputs.iter().enumerate() {
                let Some(name) = input.values().next() else { continue };
                let operand = given.get(position).and_then(|it| values.get(it.value()?));
                let operand = operand.filter(|_| is_bound);
                let source =
                    operand.filter(|_| position >= carried).copied().unwrap_or_else(|| {
                        let op = self.add_argument(graph, name, &inner);
                        self.connect(operand, op);
                        arguments.push(op);
                        Source { op, port: 0 }
                    });
                own.insert(name, source);
            }
            self.add_nodes(graph, &mut own, &inner)?;
            for (position, name) in graph.outputs.iter().flat_map(|it| it.values()).enumerate() {
                self.connect(own.get(name), call);
                let next = arguments.get(position).filter(|_| index == 1 && position < carried);
                if let Some((&Source { op, port }, &next)) =
                    own.get(name).zip(next).filter(|it| it.0.op != *it.1)
                {
                    self.graph.ops.add_edge(op, next, Edge { port, loops: true, control: false });
                }
            }
        }
        Ok(if is_bound { last } else { node.inputs.len() })
    }

    fn add_argument(&mut self, graph: &Graph, name: &str, context: &Context<'_>) -> OpId {
        self.graph.ops.add_node(Op {
            name: name_in(&self.graph.modules, context.module, name),
            op_type: "argument".into(),
            label: Some("argument".into()),
            module: context.module,
            role: Role::Input,
            anonymous: true,
            uncounted: true,
            ..carrying(graph, [name])
        })
    }
}
