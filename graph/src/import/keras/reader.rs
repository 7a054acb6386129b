//! Makes an op for each call of a layer. A nested model's layers are copied for each of its calls.

use std::collections::BTreeSet;

use foldhash::HashMap;
use serde_json::Value;

use super::references::{Reference, references};
use super::settings::settings;
use super::shapes;
use crate::import::omissions::Omissions;
use crate::ops::{Attribute, AttributeValue, Edge, Op, OpGraph, OpId, Role, Shape};
use crate::{Error, MAX_NODES};

/// The most JSON that is copied for further calls, which nested models can multiply.
const MAX_COPIED_BYTES: usize = 100_000_000;
/// What a copy counts for, besides its JSON.
const BYTES_PER_COPY: usize = 500;

const SHARES_WEIGHTS: &str = "shares weights with";

/// One call of a layer, or of a model.
#[derive(Clone, Copy)]
struct Call<'a> {
    json: &'a Value,
    /// Which of the layer's `inbound_nodes` this is.
    index: usize,
    parent: Option<usize>,
    /// The call before it in its model.
    previous: Option<usize>,
    /// A model's first and last call.
    ends: Option<[usize; 2]>,
    /// The first call of the same layer, if this is not the first.
    first: Option<usize>,
    op: Option<OpId>,
}

/// The calls of one layer in one call of a model.
#[derive(Default)]
struct Layer {
    calls: Vec<usize>,
    /// The numbers by which other layers refer to those calls. Some versions of Keras also count
    /// calls that the model does not have.
    numbers: Vec<u64>,
}

#[derive(Default)]
pub(super) struct Reader<'a> {
    pub graph: OpGraph,
    /// The JSON of each op.
    pub layers: Vec<&'a Value>,
    pub dangling: Omissions,
    calls: Vec<Call<'a>>,
    /// Indexed like `calls`.
    paths: Vec<String>,
    /// By the model's call and the layer's name.
    names: HashMap<(usize, &'a str), Layer>,
    /// The first call of each layer that several models have.
    shared: HashMap<u64, usize>,
    copied_bytes: usize,
}

impl<'a> Reader<'a> {
    pub(super) fn read(root: &'a Value) -> Result<Self, Error> {
        let mut reader = Self::default();
        reader.add(root, 0, None, None)?;
        let mut model = 0;
        while model < reader.calls.len() {
            reader.add_layers(model)?;
            model += 1;
        }
        for call in 0..reader.calls.len() {
            reader.connect(call);
            reader.mark_shared(call);
        }
        Ok(reader)
    }

    fn add_layers(&mut self, model: usize) -> Result<(), Error> {
        let (json, start) = (self.calls[model].json, self.calls.len());
        for layer in layers(json) {
            for index in 0..inbound(layer).len().max(1) {
                let previous = Some(self.calls.len() - 1).filter(|&last| last >= start);
                self.add(layer, index, Some(model), previous)?;
            }
        }
        let count = self.calls.len() - start;
        self.calls[model].ends = (count > 0).then(|| [start, start + count - 1]);
        if count > layers(json).len() {
            let users =
                layers(json).iter().flat_map(inbound).chain([&json["config"]["output_layers"]]);
            let used: BTreeSet<_> = users.flat_map(references).map(|r| (r.layer, r.call)).collect();
            for (name, number) in used {
                self.names.entry((model, name)).and_modify(|layer| layer.numbers.push(number));
            }
        }
        Ok(())
    }

    fn add(
        &mut self,
        json: &'a Value,
        index: usize,
        parent: Option<usize>,
        previous: Option<usize>,
    ) -> Result<(), Error> {
        let id = self.calls.len();
        if id >= MAX_NODES {
            return Err(Error::TooManyNodes(id + 1));
        }
        let class = json["class_name"].as_str().unwrap_or("Layer");
        let name = json["name"].as_str().or(json["config"]["name"].as_str()).unwrap_or(class);
        let (mut path, mut first) = (name.to_owned(), None);
        if let Some(parent) = parent {
            let calls = &mut self.names.entry((parent, name)).or_default().calls;
            let number =
                if calls.is_empty() { "".into() } else { format!(" #{}", calls.len() + 1) };
            path = format!("{}/{name}{number}", self.paths[parent]);
            calls.push(id);
            let own = calls[0];
            let original =
                self.calls[parent].first.and_then(|model| self.names.get(&(model, name)));
            let object = json["shared_object_id"].as_u64();
            let elsewhere = object.map(|object| *self.shared.entry(object).or_insert(id));
            first = original.map(|layer| layer.calls[0]).or(elsewhere).or(Some(own));
            first = first.map(|at| self.calls.get(at).and_then(|call| call.first).unwrap_or(at));
            first = first.filter(|&first| first != id);
        }
        if first.is_some() {
            let parts = [&json["config"], &json["inbound_nodes"][index]];
            let bytes: usize = parts.iter().map(|part| part.to_string().len()).sum();
            self.copied_bytes += BYTES_PER_COPY + path.len() + bytes;
            if self.copied_bytes > MAX_COPIED_BYTES {
                let cause = "its further calls add up to more than 100 MB of JSON";
                return Err(Error::invalid("the Keras model shares too many layers", cause));
            }
        }
        let op = layers(json).is_empty().then(|| {
            let activation = json["config"]["activation"].as_str().filter(|&a| a != "linear");
            self.layers.push(json);
            self.graph.ops.add_node(Op {
                name: path.clone(),
                op_type: class.to_owned(),
                role: if class == "InputLayer" { Role::Input } else { Role::Compute },
                value: activation.unwrap_or("").into(),
                attributes: settings(&json["config"], &json["inbound_nodes"][index]),
                further_call: first.is_some(),
                ..Op::default()
            })
        });
        self.paths.push(path);
        self.calls.push(Call { json, index, parent, previous, ends: None, first, op });
        Ok(())
    }

    /// Says on a further call, and on the first, that they share weights.
    fn mark_shared(&mut self, call: usize) {
        let Call { first: Some(first), op: Some(op), .. } = self.calls[call] else { return };
        let Some(first_op) = self.calls[first].op else { return };
        if !shapes::may_have_weights(&self.graph.ops[op].op_type) {
            return;
        }
        for (op, other) in [(op, first), (first_op, call)] {
            let op = &mut self.graph.ops[op];
            if op.attributes.first().is_none_or(|first| *first.name != *SHARES_WEIGHTS) {
                op.value +=
                    if op.value.is_empty() { "shared weights" } else { " · shared weights" };
                let value = AttributeValue::Text(self.paths[other].clone());
                op.attributes
                    .insert(0, Attribute { name: SHARES_WEIGHTS.into(), value, internal: true });
            }
        }
    }

    /// The call that a reference within `model` means.
    fn find(&self, model: usize, reference: &Reference<'_>) -> Option<usize> {
        let Layer { calls, numbers } = self.names.get(&(model, reference.layer))?;
        let rank =
            numbers.binary_search(&reference.call).ok().filter(|_| numbers.len() == calls.len());
        calls.get(rank.unwrap_or(reference.call as usize)).or(calls.last()).copied()
    }

    /// Adds the edges into one call.
    fn connect(&mut self, call: usize) {
        let Call { json, index, parent: Some(model), previous, .. } = self.calls[call] else {
            return;
        };
        if !json["inbound_nodes"].is_array() {
            if let Some(previous) = previous {
                self.add_edge((previous, 0), (call, 0), None);
            }
            return;
        }
        for (input, reference) in references(&json["inbound_nodes"][index]).into_iter().enumerate()
        {
            match self.find(model, &reference) {
                Some(from) => {
                    self.add_edge((from, reference.output), (call, input), reference.shape)
                }
                None => self.dangling.add(reference.layer),
            }
        }
    }

    fn add_edge(&mut self, from: (usize, usize), to: (usize, usize), shape: Option<Shape>) {
        let (source, port) = self.descend(from, "output_layers", 1);
        let (target, _) = self.descend(to, "input_layers", 0);
        let shapes = &mut self.graph.ops[source].shapes;
        if shape.is_some() && port < shapes::MAX_OUTPUTS {
            shapes.resize(shapes.len().max(port + 1), None);
            shapes[port] = shape;
        }
        if source != target {
            self.graph.ops.add_edge(source, target, Edge { port: port as u32, ..Edge::default() });
        }
    }

    /// The layer behind a nested model's numbered input or output: the one listed under `key`, or
    /// in a Sequential model the one at that `end`.
    fn descend(
        &self,
        (mut call, mut index): (usize, usize),
        key: &str,
        end: usize,
    ) -> (OpId, usize) {
        loop {
            let Call { json, ends, op, .. } = self.calls[call];
            let Some(ends) = ends else {
                return (op.expect("a call with no layers has an op"), index);
            };
            let listed = references(&json["config"][key]).into_iter().nth(index);
            let listed = listed.and_then(|r| Some((self.find(call, &r)?, r.output)));
            (call, index) = listed.unwrap_or((ends[end], 0));
        }
    }
}

/// Early Keras 2 wrote a Sequential model's layers as its whole configuration.
fn layers(model: &Value) -> &[Value] {
    let config = &model["config"];
    config["layers"].as_array().or(config.as_array()).map_or(&[], Vec::as_slice)
}

fn inbound(layer: &Value) -> &[Value] {
    layer["inbound_nodes"].as_array().map_or(&[], Vec::as_slice)
}
