//! Adds the nodes of a `GraphDef`, or of a function's body, to an op graph.

use foldhash::HashMap;
use scopeboard_writer::proto::Attr;

use super::library::{Call, Library};
use super::{attributes, pytorch, tensorflow, wire};
use crate::import::omissions::Omissions;
use crate::ops::{Edge, Op, OpGraph, OpId, Role, UNKNOWN_PORT, Weight};

/// The ops of one graph, or of one function's body, by the names that its inputs use.
pub(super) type Names<'a> = HashMap<&'a str, OpId>;

#[derive(Default)]
pub(super) struct Builder {
    pub graph: OpGraph,
    pub dangling: Omissions,
    pub duplicates: Omissions,
    pub self_loops: Omissions,
}

impl Builder {
    /// Adds nodes and the edges among them. Returns their names, and the calls that they make.
    pub(super) fn add_body<'a>(
        &mut self,
        nodes: &'a [wire::Node],
        mut names: Names<'a>,
        library: &'a Library,
        full_name: impl Fn(&str) -> String,
    ) -> (Names<'a>, Vec<Call<'a>>) {
        let inlined = self.graph.ops.node_count() > 0;
        let mut ids = Vec::with_capacity(nodes.len());
        names.reserve(nodes.len());
        self.graph.ops.reserve_nodes(nodes.len());
        for node in nodes {
            ids.push(self.graph.ops.add_node(Op { inlined, ..op(node, full_name(&node.name)) }));
        }
        // In a large graph each lookup waits for memory. In a loop of their own, the waits overlap.
        for (node, &id) in nodes.iter().zip(&ids) {
            if *names.entry(&node.name).or_insert(id) != id {
                self.duplicates.add(&node.name);
            }
        }
        let all_inputs = nodes.iter().flat_map(|node| &node.inputs);
        let named: Vec<_> = all_inputs.map(|input| names.get(input.as_str()).copied()).collect();
        let mut named = named.into_iter();
        let mut calls = Vec::new();
        for (node, id) in nodes.iter().zip(ids) {
            let takes_objects = pytorch::takes_objects(&node.op);
            let inputs = node.inputs.iter().zip(&mut named);
            let inputs = inputs.filter(|(_, named)| !takes_objects || named.is_some());
            let inputs = inputs.map(|(input, named)| match named {
                Some(source) if !input.starts_with('^') => Some(self.edge_from(source, 0, false)),
                _ => self.resolve(input, &names),
            });
            let inputs: Vec<_> = inputs.collect();
            let callees = library.callees(node);
            // A function takes its arguments straight from their sources.
            let own = callees.first().map_or(inputs.len(), |callee| callee.first_argument);
            for (index, input) in inputs.iter().enumerate() {
                match *input {
                    Some((source, _)) if source == id => self.self_loops.add(&node.name),
                    Some(input) if index < own || input.1.control => self.connect(input, id),
                    _ => {}
                }
            }
            if !callees.is_empty() {
                let arguments = inputs.into_iter().skip(own);
                let arguments = arguments.filter(|input| !input.is_some_and(|i| i.1.control));
                calls.push(Call { op: id, callees, arguments: arguments.collect() });
            }
        }
        (names, calls)
    }

    /// The graph, with notes on what was left out.
    pub(super) fn finish(self) -> OpGraph {
        let notes = [
            self.dangling.note("Left out", "input", "naming no node"),
            self.self_loops.note("Left out", "edge", "from an op to itself"),
            self.duplicates.note("Nothing can refer to", "op", "with the name of another"),
        ];
        OpGraph { notes: notes.into_iter().flatten().collect(), ..self.graph }
    }

    pub(super) fn connect(&mut self, (source, edge): (OpId, Edge), target: OpId) {
        if source != target {
            self.graph.ops.add_edge(source, target, edge);
        }
    }

    /// Finds the source of `n`, `n:2`, `^n` or, in a function's body, `n:z:0`.
    pub(super) fn resolve(&mut self, input: &str, names: &Names<'_>) -> Option<(OpId, Edge)> {
        let name = input.strip_prefix('^').unwrap_or(input);
        let found = names.get(name).map(|&op| (op, 0)).or_else(|| {
            let (rest, port) = name.rsplit_once(':')?;
            let port = port.parse().ok()?;
            if let Some(&op) = names.get(rest) {
                return Some((op, port));
            }
            let (rest, output) = rest.rsplit_once(':')?;
            let op = *names.get(rest)?;
            // Only the op's definition, which is not logged, orders its named outputs.
            let shapes = &self.graph.ops[op].shapes;
            let certain = output == "output" || shapes.iter().all(|shape| *shape == shapes[0]);
            Some((op, if certain { port } else { UNKNOWN_PORT }))
        });
        let Some((source, port)) = found else {
            self.dangling.add(input);
            return None;
        };
        Some(self.edge_from(source, port, name.len() < input.len()))
    }

    fn edge_from(&self, source: OpId, port: u32, control: bool) -> (OpId, Edge) {
        let loops =
            matches!(&*self.graph.ops[source].op_type, "NextIteration" | "RefNextIteration");
        (source, Edge { port, control, loops })
    }
}

fn op(node: &wire::Node, name: String) -> Op {
    let entries = || node.attrs.iter().filter(|entry| entry.key != "_output_shapes");
    // `collect` would allocate room for at least four.
    let mut attributes = Vec::with_capacity(entries().count());
    attributes.extend(entries().map(attributes::attribute));
    let mut op = Op {
        name,
        op_type: node.op.clone(),
        device: node.device.clone(),
        role: tensorflow::role(&node.op),
        shapes: attributes::shapes(node.attr("_output_shapes")),
        attributes,
        ..Op::default()
    };
    let declared = match op.role {
        Role::Constant => node.attr("value"),
        Role::Variable | Role::Input => node.attr("shape"),
        _ => None,
    };
    let shape = match declared {
        Some(Attr::Tensor(tensor)) => {
            op.value = attributes::brief(&tensor);
            attributes::shape(&tensor.tensor_shape.unwrap_or_default())
        }
        Some(Attr::Shape(shape)) => attributes::shape(&shape),
        _ => None,
    };
    if op.role == Role::Variable {
        let shape = shape.as_ref().or(op.shape(0)).cloned();
        op.weights = vec![Weight { shape, ..Weight::default() }];
    }
    if op.shapes.is_empty() && shape.is_some() {
        op.shapes.push(shape);
    }
    op
}
