//! Adds the nodes of an export's graph, and of the graphs within it, to an op graph.

use foldhash::{HashMap, HashSet};

use super::argument::{Item, Subgraph};
use super::schema::{self, Graph, Node};
use super::scopes::{Context, Scopes, add_child, frames, name_in};
use crate::import::omissions::Omissions;
use crate::ops::{Attribute, AttributeValue, Edge, Module, Op, OpGraph, OpId, Role, TypeDisplay};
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

    pub(super) fn add_graph(
        &mut self,
        graph: &'a Graph,
        values: &mut Values<'a>,
    ) -> Result<(), Error> {
        self.add_nodes(graph, values, &Context::default())
    }

    /// This recurses for each graph within a graph, as far as the JSON parser's limit on depth allows.
    fn add_nodes(
        &mut self,
        graph: &'a Graph,
        values: &mut Values<'a>,
        outer: &Context<'a>,
    ) -> Result<(), Error> {
        let mut context = outer.clone();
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

    /// Draws the graphs that a node runs in a scope with the node's name. The operands after the last
    /// graph go straight to the graphs. Returns how many of the node's inputs it takes itself.
    fn add_subgraphs(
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
        let (name, label) = (op.short_name().to_owned(), Some(op.label().to_owned()));
        let about = Module { label, name_in_tags: Some(String::new()), ..Module::default() };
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

/// A graph's nodes, without the assertions that the export adds and the numbers that only they need.
fn without_checks(graph: &Graph) -> Vec<&Node> {
    let mut needed: HashSet<&str> = graph.outputs.iter().flat_map(|it| it.values()).collect();
    let mut nodes = Vec::from_iter(graph.nodes.iter().rev());
    nodes.retain(|node| {
        let name = node.operator().1;
        let is_spare =
            |item: &Item| matches!(item, Item::Number(name) if !needed.contains(&**name));
        let is_check = name.starts_with("_assert")
            || name.starts_with("sym_constrain_range")
            || matches!(&node.outputs[..], [only] if matches!(only.items(), [it] if is_spare(it)));
        needed.extend(node.operands().filter(|_| !is_check));
        !is_check
    });
    nodes.reverse();
    nodes
}

/// An op that has the shapes and types of these values, and whose label says its type.
fn carrying<'a>(graph: &Graph, values: impl IntoIterator<Item = &'a str>) -> Op {
    let tensors = values.into_iter().map(|name| graph.tensor_values.get(name));
    let (shapes, dtypes) = tensors
        .map(|it| (it.map(|it| it.shape()), it.map_or("", |it| schema::dtype(it.dtype))))
        .unzip();
    Op { shapes, dtypes, type_display: TypeDisplay::Hidden, ..Op::default() }
}

fn op(node: &Node, graph: &Graph, outputs: &[&str]) -> Op {
    let (namespace, name) = node.operator();
    let attribute = |name: String, text| Attribute {
        name: name.into(),
        value: AttributeValue::Text(text),
        internal: false,
    };
    let given = node.inputs.iter().enumerate().filter_map(|(index, input)| {
        let name =
            if input.name.is_empty() { format!("argument {index}") } else { input.name.clone() };
        Some(attribute(name, input.arg.describe(graph)?))
    });
    let implied = implied_attribute(node, graph).map(|(name, text)| attribute(name.into(), text));
    let attributes: Vec<Attribute> = implied.into_iter().chain(given).collect();
    let label = match name {
        "wrap_with_autocast" => "autocast",
        "wrap_with_set_grad_enabled"
            if attributes.first().is_some_and(|it| it.bytes() == b"True") =>
        {
            "enable_grad"
        }
        "wrap_with_set_grad_enabled" => "no_grad",
        _ => name.trim_matches('_'),
    };
    Op {
        op_type: match namespace {
            "higher_order" | "" => label.into(),
            _ => format!("{namespace}::{name}"),
        },
        label: Some(label.into()),
        anonymous: true,
        attributes,
        ..carrying(graph, outputs.iter().copied())
    }
}

/// A setting that the op takes from the shape of an operand.
fn implied_attribute(node: &Node, graph: &Graph) -> Option<(&'static str, String)> {
    let name = node.operator().1.trim_start_matches('_');
    let weight =
        node.inputs.iter().find(|input| input.name == "weight" && name.starts_with("conv"))?;
    let sizes = graph.tensor_values.get(weight.arg.values().next()?)?.sizes.get(2..)?;
    let sizes: Vec<String> = sizes.iter().map(ToString::to_string).collect();
    Some(("kernel_size", format!("[{}]", sizes.join(", "))))
}
