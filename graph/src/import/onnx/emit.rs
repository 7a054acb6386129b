//! Makes an op of each item.

use foldhash::HashMap;

use super::describe;
use super::flat::{Flat, Kind, Port};
use super::model::{Node, Tensor};
use super::roles::{Roles, own_name};
use super::shapes::Shapes;
use crate::import::names::without_numbers;
use crate::ops::{
    Attribute, AttributeValue, Edge, ModuleId, Op, OpGraph, OpId, Role, Shape, TypeDisplay, Weight,
};
use crate::text::shorten;

/// The most characters that an op's name takes from the call around it.
const MAX_PREFIX: usize = 200;

/// A name for each item. A node that has none is numbered among those of its type.
pub(super) fn names(flat: &Flat<'_>) -> Vec<String> {
    let mut names: Vec<String> = Vec::with_capacity(flat.items.len());
    for frame in &flat.frames {
        let caller = frame.caller.map(|caller| shorten(&names[caller], MAX_PREFIX));
        let part = frame.part.map(|part| shorten(part, MAX_PREFIX));
        let prefix: String = caller.into_iter().chain(part).map(|name| name + "/").collect();
        let (mut numbers, mut calls) = (HashMap::default(), HashMap::default());
        for index in frame.items.clone() {
            let item = &flat.items[index];
            let own = item.node().map_or(flat.value_name(index), |node| &node.name);
            let mut name = match item.kind {
                Kind::Output(_) if own.is_empty() => numbered("output", &mut numbers),
                Kind::Output(_) => format!("output/{own}"),
                Kind::Input(_) if own.is_empty() => numbered("input", &mut numbers),
                Kind::Node(_) if own.trim_matches('/').is_empty() => {
                    numbered(item.op_type, &mut numbers)
                }
                _ => own.into(),
            };
            // A call's name is also that of its scope, which no other call may share.
            if !item.calls.is_empty() && calls.insert(name.clone(), ()).is_some() {
                name = format!("{}_{}", name.trim_end_matches('/'), calls.len());
                calls.insert(name.clone(), ());
            }
            names.push(match &*prefix {
                "" => name,
                _ => format!("{prefix}{}", name.trim_start_matches('/')),
            });
        }
    }
    names
}

fn numbered<'a>(stem: &'a str, numbers: &mut HashMap<&'a str, usize>) -> String {
    let number = numbers.entry(stem).and_modify(|number| *number += 1).or_default();
    format!("{stem}_{number}")
}

pub(super) struct Emitter<'a> {
    pub flat: &'a Flat<'a>,
    pub roles: &'a Roles,
    pub shapes: &'a Shapes<'a>,
}

impl Emitter<'_> {
    pub(super) fn emit(
        &self,
        graph: &mut OpGraph,
        flow: &[usize],
        places: impl Iterator<Item = (String, ModuleId)>,
    ) {
        let flat = self.flat;
        graph.ops.reserve_exact_nodes(flat.items.len());
        for (item, (name, module)) in places.enumerate() {
            graph.ops.add_node(self.op(item, name, module));
        }
        let mut connect = |from: Port, to: usize, loops| {
            let edge = Edge { port: from.index, loops, ..Edge::default() };
            if from.item() != to {
                graph.ops.add_edge(OpId::new(from.item()), OpId::new(to), edge);
            }
        };
        for item in 0..flat.items.len() {
            flat.edges(item).for_each(|from| connect(from, item, false));
        }
        flat.back_edges.iter().for_each(|&(from, to)| connect(from, to, true));
        for &item in flow.iter().filter(|&&item| self.roles.is_embedded(item)) {
            self.complete_embedded(graph, item);
        }
    }

    fn op(&self, index: usize, name: String, module: ModuleId) -> Op {
        let (item, role) = (&self.flat.items[index], self.roles.roles[index]);
        let (shapes, dtypes) = self.shapes.of_outputs(index);
        let mut op = Op { name, module, role, shapes, dtypes, ..Op::default() };
        match item.kind {
            Kind::Node(node) => self.describe_node(&mut op, index, node),
            Kind::Initializer(tensor) => {
                op.op_type = "Initializer".into();
                op.anonymous = own_name(self.flat.value_name(index)).is_none();
                if role == Role::Argument {
                    op.attributes.push(attribute("value", describe::tensor(tensor)));
                }
            }
            Kind::Input(_) | Kind::Output(_) => {
                op.op_type = if role == Role::Input { "input" } else { "output" }.into();
                op.terminal = item.frame == 0;
            }
        }
        op.inlined = item.frame > 0 && item.node().is_some();
        op.uncounted = item.node().is_none();
        if let Some(tensor) = self.flat.tensor(index) {
            let counts = item.frame == 0 && item.node().is_none();
            if counts || role == Role::Weight {
                op.weights.push(Weight { buffer: !counts, ..weight(tensor) });
            }
            // These values change with training, which a comparison should not report.
            if role == Role::Weight || self.roles.quantisation_part(self.flat, index).is_some() {
                op.attributes.iter_mut().for_each(|attribute| attribute.internal = true);
            }
            if tensor.sparse {
                op.attributes.push(attribute("storage", "sparse".into()));
            }
        }
        op
    }

    fn describe_node(&self, op: &mut Op, index: usize, node: &Node) {
        let model = self.flat.model;
        op.op_type = self.flat.items[index].op_type.into();
        if model.producer == "tf2onnx" || is_generated(op.short_name(), &op.op_type) {
            op.anonymous = true;
            (op.label, op.type_display) = (Some(op.op_type.as_str().into()), TypeDisplay::InLabel);
        }
        let attributes = self.flat.attributes(index);
        op.attributes = attributes.map(|(n, v)| attribute(n, describe::attribute(n, v))).collect();
        if !node.operator.domain.is_empty() {
            op.attributes.push(attribute("domain", model.names[node.operator.domain].into()));
        }
        // Edges alone would not tell `Clip(x, min)` from `Clip(x, "", max)`.
        let given = node.inputs.iter().rposition(|name| !name.is_empty()).unwrap_or(0);
        let mut omitted = (0..given).filter(|&slot| node.inputs[slot].is_empty()).peekable();
        if omitted.peek().is_some() {
            op.attributes.push(attribute(
                "omitted_inputs",
                describe::list(omitted.map(|slot| slot.to_string())),
            ));
        }
        op.attributes.sort_by(|a, b| a.name.cmp(&b.name));
    }

    /// Its sources must be complete already.
    fn complete_embedded(&self, graph: &mut OpGraph, item: usize) {
        let value = self.roles.value(self.flat, item, |other| &graph.ops[OpId::new(other)].value);
        let op = OpId::new(item);
        graph.ops[op].value = shorten(&value, 60);
        // The consumer of a dequantised weight shows the tensor that is stored.
        let source = self.flat.items[item].source(0);
        if let Some(source) = source.filter(|&source| self.roles.uses[source].count == 1)
            && self.roles.roles[item] == Role::Weight
        {
            let source = &mut graph.ops[OpId::new(source)];
            source.role = Role::Argument;
            graph.ops[op].weights = std::mem::take(&mut source.weights);
        }
    }
}

fn attribute(name: &str, text: String) -> Attribute {
    Attribute { name: name.into(), value: AttributeValue::Text(text), internal: false }
}

fn weight(tensor: &Tensor) -> Weight {
    Weight {
        shape: Some(Shape::new(tensor.sizes.clone())),
        dtype: tensor.element.name(),
        location: tensor.location.clone(),
        ..Weight::default()
    }
}

/// Exporters make up names such as `Conv_12`, `node_conv2d`, `n3` and `x_QuantizeLinear`. A name
/// such as `fc6` comes from the model's author.
fn is_generated(name: &str, op_type: &str) -> bool {
    !name.starts_with(|c: char| c.is_ascii_lowercase())
        || name.starts_with("node_")
        || name.trim_end_matches(|c: char| c.is_ascii_digit()) == "n"
        || name.ends_with(op_type)
        || name.contains("__")
        || name.contains("_quant")
        || without_numbers(name).eq_ignore_ascii_case(op_type)
}
