//! Reads the messages of `onnx.proto` by range. Each `match` is on a message's field numbers.

mod attribute;
mod external;
mod tensor;

use std::collections::VecDeque;
use std::ops::Range;

pub(super) use external::check_external_data;

use super::INVALID;
use super::model::{Body, Model, Name, Node, Operator};
use crate::hash::digest;
use crate::import::ModelFile;
use crate::import::proto_ranges::{ProtoFile, Value as Wire};
use crate::text::{count, with_commas};
use crate::{Error, MAX_NODES};

/// A longer string is refused, unless it is the value of an attribute.
const MAX_STRING: u64 = 1 << 20;
/// A longer name is cut, and ends in a hash.
const MAX_NAME: usize = 1000;
/// A longer entry of metadata is ignored.
const MAX_METADATA: u64 = 8 << 10;
/// The most initializers, inputs, outputs, declared types and bodies together.
const MAX_ENTRIES: usize = 4 * MAX_NODES;

pub(super) fn read(file: &dyn ModelFile) -> Result<Model, Error> {
    let proto = ProtoFile::new(file, INVALID);
    let (model, pending) = Default::default();
    let mut reader = Reader { proto: &proto, model, pending, nodes: 0, entries: 0 };
    reader.model()?;
    while let Some((index, range)) = reader.pending.pop_front() {
        reader.model.bodies[index] = reader.graph(range)?;
    }
    Ok(reader.model)
}

struct Reader<'a> {
    proto: &'a ProtoFile<'a>,
    model: Model,
    /// The graphs that are still to be read, each with its index among the bodies.
    pending: VecDeque<(usize, Range<u64>)>,
    nodes: usize,
    entries: usize,
}

fn too_many(limit: usize, things: &str) -> Error {
    let limit = with_commas(limit as u64);
    Error::invalid("the model is too large to draw", format!("it has more than {limit} {things}"))
}

impl Reader<'_> {
    fn model(&mut self) -> Result<(), Error> {
        let (mut graph, mut functions) = (None, Vec::new());
        for field in self.proto.fields(self.proto.whole()) {
            let field = field?;
            match (field.number, field.value) {
                (2, Wire::Range(range)) => self.model.producer = self.text(range)?,
                (7, Wire::Range(range)) => graph = Some(range),
                (8, Wire::Range(range)) => self.opset(range)?,
                (25, Wire::Range(range)) => {
                    self.count_entry()?;
                    functions.push(range);
                }
                _ => {}
            }
        }
        self.defer(graph.ok_or_else(|| Error::invalid(INVALID, "it has no graph"))?)?;
        functions.into_iter().try_for_each(|range| self.function(range))
    }

    fn opset(&mut self, range: Range<u64>) -> Result<(), Error> {
        let (mut domain, mut version) = (Name::default(), 0);
        for field in self.proto.fields(range) {
            let field = field?;
            match (field.number, field.value) {
                (1, Wire::Range(range)) => domain = self.domain(range)?,
                (2, Wire::Varint(number)) => version = number,
                _ => {}
            }
        }
        if domain.is_empty() {
            self.model.opset = version;
        }
        Ok(())
    }

    /// Reserves a body for a graph that will be read later.
    fn defer(&mut self, range: Range<u64>) -> Result<usize, Error> {
        self.count_entry()?;
        let index = self.model.bodies.len();
        self.model.bodies.push(Body::default());
        self.pending.push_back((index, range));
        Ok(index)
    }

    fn count_entry(&mut self) -> Result<(), Error> {
        self.entries += 1;
        match self.entries {
            ..=MAX_ENTRIES => Ok(()),
            _ => Err(too_many(MAX_ENTRIES, "tensors and graphs")),
        }
    }

    /// Counts the nodes of a body before any is read, so that too many are refused quickly.
    fn count_nodes(&mut self, range: Range<u64>, number: u32) -> Result<Vec<Node>, Error> {
        let before = self.nodes;
        for field in self.proto.fields(range) {
            self.nodes += usize::from(field?.number == number);
            if self.nodes > 10 * MAX_NODES {
                return Err(too_many(MAX_NODES, "nodes"));
            }
        }
        if self.nodes > MAX_NODES {
            return Err(Error::TooManyNodes(self.nodes));
        }
        self.model.names.reserve(self.nodes - before);
        Ok(Vec::with_capacity(self.nodes - before))
    }

    fn graph(&mut self, range: Range<u64>) -> Result<Body, Error> {
        let mut body = Body { nodes: self.count_nodes(range.clone(), 1)?, ..Body::default() };
        for field in self.proto.fields(range) {
            let field = field?;
            let Wire::Range(range) = field.value else { continue };
            match field.number {
                1 => body.nodes.push(self.node(range)?),
                5 => body.initializers.push(self.tensor(range)?),
                15 => body.initializers.push(self.sparse_tensor(range)?),
                11 => body.inputs.push(self.declare(range, &mut body.declared)?),
                12 => body.outputs.push(self.declare(range, &mut body.declared)?),
                13 => _ = self.declare(range, &mut body.declared)?,
                _ => {}
            }
        }
        Ok(body)
    }

    fn function(&mut self, range: Range<u64>) -> Result<(), Error> {
        let mut body = Body { nodes: self.count_nodes(range.clone(), 7)?, ..Body::default() };
        let mut operator = Operator::default();
        for field in self.proto.fields(range) {
            let field = field?;
            let Wire::Range(range) = field.value else { continue };
            match field.number {
                1 => operator.name = self.name(range)?,
                10 => operator.domain = self.domain(range)?,
                13 => operator.overload = self.name(range)?,
                4 => body.inputs.push(self.name(range)?),
                5 => body.outputs.push(self.name(range)?),
                7 => body.nodes.push(self.node(range)?),
                11 => body.defaults.push(self.attribute(range)?),
                _ => {}
            }
        }
        self.model.functions.insert(operator, self.model.bodies.len());
        self.model.bodies.push(body);
        Ok(())
    }

    fn node(&mut self, range: Range<u64>) -> Result<Node, Error> {
        let mut node = Node::default();
        for field in self.proto.fields(range) {
            let field = field?;
            let Wire::Range(range) = field.value else { continue };
            match field.number {
                1 => node.inputs.push(self.name(range)?),
                2 => node.outputs.push(self.name(range)?),
                3 => node.name = cut(&self.text(range)?).into(),
                4 => node.operator.name = self.name(range)?,
                5 => node.attributes.push(self.attribute(range)?),
                7 => node.operator.domain = self.domain(range)?,
                8 => node.operator.overload = self.name(range)?,
                9 => self.metadata(range, &mut node)?,
                _ => {}
            }
        }
        node.attributes.shrink_to_fit();
        Ok(node)
    }

    fn metadata(&mut self, range: Range<u64>, node: &mut Node) -> Result<(), Error> {
        let (key, value) = self.entry(range)?;
        let (name, separator) = match &*key {
            "pkg.torch.onnx.name_scopes" => (&mut node.metadata.name_scopes, ','),
            "pkg.torch.onnx.class_hierarchy" => (&mut node.metadata.class_hierarchy, ','),
            "namespace" => (&mut node.metadata.namespace, '/'),
            _ => return Ok(()),
        };
        if value.end - value.start > MAX_METADATA {
            return Ok(());
        }
        let text = self.text(value)?;
        if text.contains("_empty_nn_module_stack") {
            return Ok(());
        }
        *name = self.model.names.add(text.rsplit_once(separator).map_or("", |(rest, _)| rest));
        Ok(())
    }

    /// The key of a `StringStringEntryProto`, and where its value is.
    fn entry(&self, range: Range<u64>) -> Result<(String, Range<u64>), Error> {
        let mut entry = (String::new(), 0..0);
        for field in self.proto.fields(range) {
            let field = field?;
            match (field.number, field.value) {
                (1, Wire::Range(range)) => entry.0 = self.text(range)?,
                (2, Wire::Range(range)) => entry.1 = range,
                _ => {}
            }
        }
        Ok(entry)
    }

    fn text(&self, range: Range<u64>) -> Result<String, Error> {
        self.proto.text(short(range)?)
    }

    fn name(&mut self, range: Range<u64>) -> Result<Name, Error> {
        let bytes = self.proto.fetch(short(range)?)?;
        Ok(self.model.names.add(&cut(&String::from_utf8_lossy(&bytes))))
    }

    fn domain(&mut self, range: Range<u64>) -> Result<Name, Error> {
        let name = self.name(range)?;
        Ok(if self.model.names[name] == *"ai.onnx" { Name::default() } else { name })
    }
}

fn short(range: Range<u64>) -> Result<Range<u64>, Error> {
    match range.end - range.start {
        ..=MAX_STRING => Ok(range),
        length => {
            Err(Error::invalid(INVALID, format!("a name has {}", count(length as usize, "byte"))))
        }
    }
}

fn cut(name: &str) -> std::borrow::Cow<'_, str> {
    match name.len() {
        ..=MAX_NAME => name.into(),
        _ => {
            format!("{}…{:x}", &name[..name.floor_char_boundary(MAX_NAME)], digest(name.as_bytes()))
                .into()
        }
    }
}
