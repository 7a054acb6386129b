//! What one node of an export means.

use foldhash::{HashMap, HashSet};

use super::argument::Item;
use super::schema::{self, Graph, Node};
use crate::ops::{Attribute, AttributeValue, Op, TypeDisplay};

/// The most views of views that a write is followed through.
const MAX_VIEWS: usize = 16;

/// For each view that a graph has made so far, the value whose memory it shares.
#[derive(Default)]
pub(super) struct Views<'a>(HashMap<&'a str, &'a str>);

impl<'a> Views<'a> {
    pub(super) fn record(&mut self, node: &'a Node) {
        const VIEWS: &str = "select slice narrow view unsqueeze squeeze transpose permute t \
            diagonal alias split chunk unbind";
        let name = node.operator().1;
        if let Some(base) = node.operands().next().filter(|_| VIEWS.split(' ').any(|it| it == name))
        {
            self.0.extend(node.outputs.iter().flat_map(|it| it.values()).map(|view| (view, base)));
        }
    }

    /// The values that a node changes by writing into a view of them.
    pub(super) fn written_by(&self, node: &'a Node) -> impl Iterator<Item = &'a str> {
        let name = node.operator().1;
        let written =
            node.operands().next().filter(|_| name.ends_with('_') && !name.ends_with("__"));
        std::iter::successors(written, |view| self.0.get(view).copied()).skip(1).take(MAX_VIEWS)
    }
}

/// A graph's nodes, without the assertions that the export adds and the numbers that only they need.
pub(super) fn without_checks(graph: &Graph) -> Vec<&Node> {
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
pub(super) fn carrying<'a>(graph: &Graph, values: impl IntoIterator<Item = &'a str>) -> Op {
    let tensors = values.into_iter().map(|name| graph.tensor_values.get(name));
    let (shapes, dtypes) = tensors
        .map(|it| (it.map(|it| it.shape()), it.map_or("", |it| schema::dtype(it.dtype))))
        .unzip();
    Op { shapes, dtypes, type_display: TypeDisplay::Hidden, ..Op::default() }
}

pub(super) fn op(node: &Node, graph: &Graph, outputs: &[&str]) -> Op {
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
