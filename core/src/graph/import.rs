//! Imports a GraphDef as a graph.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};

use prost::Message;
use scopeboard_writer::proto::{Attr, GraphDef, NodeDef};

use super::export::TRAINABLE;
use super::{Device, Graph, GraphData, NodeId, Output, Scope};
use crate::error::malformed;
use crate::op::{Flow, Op, Spec, Specs, State};
use crate::{DType, Result, Shape};

/// A node whose inputs are indexes into the GraphDef's list of nodes.
struct Parsed<'a> {
    def: &'a NodeDef,
    op: Op,
    inputs: Vec<(usize, usize)>,
    controls: Vec<usize>,
}

impl Graph {
    /// Reads an encoded `tensorflow.GraphDef` into a new graph, under the nodes' own names.
    ///
    /// Imported variables are global, and those of a float type are trainable unless they were
    /// [exported](Self::export) as frozen. A node with incompatible input shapes is an error only
    /// when the node runs.
    pub fn import(graph_def: &[u8]) -> Result<Self> {
        let def = GraphDef::decode(graph_def).map_err(|error| malformed!("{error}"))?;
        let parsed = parse(&def.node)?;
        let order = sort(&parsed)?;
        let mut ids = vec![NodeId(0); order.len()];
        for (id, &position) in order.iter().enumerate() {
            ids[position] = NodeId(id);
        }
        let graph = Self::new();
        let mut data = graph.lock();
        for &position in &order {
            let node = &parsed[position];
            data.import(node, &ids).map_err(|error| error.at(&node.def.name, node.op.name()))?;
        }
        data.check_back_edges()?;
        data.find_variables();
        for (node, id) in def.node.iter().zip(&ids) {
            let flag = node.attr.get(TRAINABLE).and_then(|flag| flag.value.as_ref());
            if let (Some(&Attr::B(flag)), Some(parts)) = (flag, data.variables.get_mut(id)) {
                parts.trainable &= flag;
            }
        }
        drop(data);
        Ok(graph)
    }
}

fn parse(defs: &[NodeDef]) -> Result<Vec<Parsed<'_>>> {
    let mut positions = HashMap::with_capacity(defs.len());
    for (position, def) in defs.iter().enumerate() {
        if def.name.is_empty() || def.name.contains([':', '^']) {
            return Err(malformed!("{:?} is not a valid node name", def.name));
        }
        if positions.insert(def.name.as_str(), position).is_some() {
            return Err(malformed!("two nodes are named '{}'", def.name));
        }
    }
    let parse_node = |def| {
        let mut node =
            Parsed { def, op: Op::from_node(def)?, inputs: Vec::new(), controls: Vec::new() };
        for input in &def.input {
            let missing =
                || malformed!("node '{}' has the input '{input}', which does not exist", def.name);
            let find = |name| positions.get(name).copied().ok_or_else(missing);
            match (input.strip_prefix('^'), input.rsplit_once(':').unwrap_or((input, "0"))) {
                (Some(name), _) => node.controls.push(find(name)?),
                (None, (name, index)) => {
                    node.inputs.push((find(name)?, index.parse().map_err(|_| missing())?))
                }
            }
        }
        Ok(node)
    };
    defs.iter().map(parse_node).collect()
}

/// A topological order that otherwise keeps the order of the file.
fn sort(nodes: &[Parsed]) -> Result<Vec<usize>> {
    let (mut waiting, mut consumers) = (vec![0; nodes.len()], vec![Vec::new(); nodes.len()]);
    for (position, node) in nodes.iter().enumerate() {
        let is_back_edge = |source: usize| {
            matches!(
                (&nodes[source].op, &node.op),
                (Op::Flow(Flow::NextIteration), Op::Flow(Flow::Merge))
            )
        };
        let data =
            node.inputs.iter().map(|&(source, _)| source).filter(|&source| !is_back_edge(source));
        for source in data.chain(node.controls.iter().copied()) {
            waiting[position] += 1;
            consumers[source].push(position);
        }
    }
    let mut ready: BinaryHeap<_> =
        (0..nodes.len()).filter(|&node| waiting[node] == 0).map(Reverse).collect();
    let mut order = Vec::with_capacity(nodes.len());
    while let Some(Reverse(position)) = ready.pop() {
        order.push(position);
        for &consumer in &consumers[position] {
            waiting[consumer] -= 1;
            ready.extend((waiting[consumer] == 0).then_some(Reverse(consumer)));
        }
    }
    match waiting.iter().position(|&count| count > 0) {
        Some(stuck) => Err(malformed!(
            "node '{}' depends on a cycle that is not a loop",
            nodes[stuck].def.name
        )),
        None => Ok(order),
    }
}

impl GraphData {
    fn import(&mut self, node: &Parsed, ids: &[NodeId]) -> Result<()> {
        let inputs: Vec<Output> =
            node.inputs.iter().map(|&(source, index)| ids[source].output(index)).collect();
        let earlier = inputs.iter().filter(|input| input.node.0 < self.nodes.len());
        let mut specs =
            earlier.map(|&input| self.imported_spec(input).cloned()).collect::<Result<Vec<_>>>()?;
        if specs.len() < inputs.len() {
            // A loop's back edge has the dtype of the value that enters the loop, and an unknown
            // shape.
            let entering =
                specs.first().ok_or_else(|| malformed!("this loop has no initial value"))?;
            specs.resize(inputs.len(), Spec::new(entering.dtype, Shape::UNKNOWN));
        }
        let outputs = node.op.infer(&specs).or_else(|_| unknown_outputs(&node.op, &specs))?;
        let controls = node.controls.iter().map(|&source| ids[source]).collect();
        let scope = Scope { device: Device::default().with(&node.def.device)?, ..Scope::default() };
        self.names.reserve_scopes(&node.def.name);
        self.push(node.def.name.clone(), node.op.clone(), inputs, controls, outputs, &scope);
        Ok(())
    }

    fn imported_spec(&self, output: Output) -> Result<&Spec> {
        let spec = self[output.node].outputs.get(output.index);
        spec.ok_or_else(|| malformed!("the input '{}' does not exist", self.tensor_name(output)))
    }

    fn check_back_edges(&self) -> Result<()> {
        for merge in self.nodes.iter().filter(|node| matches!(node.op, Op::Flow(Flow::Merge))) {
            let dtypes = merge.inputs.iter().map(|&input| Ok(self.imported_spec(input)?.dtype));
            let checked =
                dtypes.collect::<Result<Vec<_>>>().and_then(|dtypes| merge.op.dtypes(&dtypes));
            checked.map_err(|error| merge.annotate_error(error))?;
        }
        Ok(())
    }

    /// A GraphDef has no list of variables, so their nodes are found by TensorFlow's naming
    /// convention.
    fn find_variables(&mut self) {
        for id in (0..self.nodes.len()).map(NodeId) {
            let Op::State(State::Variable { dtype, ref shape }) = self[id].op else { continue };
            let part = |suffix: &str, op: &str| {
                let part = self.names.node(&format!("{}/{suffix}", self[id].name))?;
                (self[part].op.name() == op && self[part].inputs[0].node == id).then_some(part)
            };
            let (initializer, read) = (part("Assign", "Assign"), part("read", "Identity"));
            if self[id].name == "global_step" && dtype == DType::I64 && shape.rank() == Some(0) {
                self.global_step = Some(id);
            }
            self.variables.insert(
                id,
                super::VariableParts { initializer, read, trainable: dtype.is_float() },
            );
        }
    }
}

fn unknown_outputs(op: &Op, inputs: &[Spec]) -> Result<Specs> {
    let dtypes = op.dtypes(&inputs.iter().map(|input| input.dtype).collect::<Vec<_>>())?;
    Ok(dtypes.into_iter().map(|dtype| Spec::new(dtype, Shape::UNKNOWN)).collect())
}
