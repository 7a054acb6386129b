//! Writes each op as an expression, with its literals and its own weights in their places.

use petgraph::visit::EdgeRef;

use crate::ops::{Edge, Op, OpGraph, OpId, Role, Weight};
use crate::text::printable;

/// Stands for an input in the text of an expression. No printable text has it.
pub(crate) const HOLE: char = '\0';

/// A longer argument is a statement, so that arguments which share arguments cannot multiply.
const MAX_FOLDED_BYTES: usize = 400;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fold {
    Arguments,
    /// Also each weight that one op of its module takes.
    ArgumentsAndWeights,
}

#[derive(Clone, Copy)]
pub(crate) struct Input {
    pub source: OpId,
    pub edge: Edge,
}

#[derive(Clone, Default)]
pub(crate) struct Expression {
    pub text: String,
    /// An input for each [`HOLE`], and then the control inputs.
    pub inputs: Vec<Input>,
}

impl Expression {
    /// The text with a name in each hole, and the names of the control inputs.
    pub(crate) fn write(&self, name: impl FnMut(&Input) -> String) -> (String, Vec<String>) {
        let (mut names, mut pieces) = (self.inputs.iter().map(name), self.text.split(HOLE));
        let mut text = pieces.next().unwrap_or_default().to_owned();
        text.extend(pieces.zip(&mut names).flat_map(|(piece, name)| [name, piece.into()]));
        (text, names.collect())
    }
}

/// For each op, its expression, and whether that is folded into the op's consumers.
pub(super) fn write_all(
    graph: &OpGraph,
    flow: &[OpId],
    names: &[String],
    fold: Fold,
) -> (Vec<Expression>, Vec<bool>) {
    let mut expressions = vec![Expression::default(); flow.len()];
    let [mut folded, mut referred_to] = [(); 2].map(|()| vec![false; flow.len()]);
    for &id in flow {
        let (mut operands, mut inputs, mut controls) = (Vec::new(), Vec::new(), Vec::new());
        for edge in graph.inputs(id) {
            let (source, edge) = (edge.source(), *edge.weight());
            if folded[source.index()] {
                let inner = &expressions[source.index()];
                operands.push(inner.text.clone());
                inputs.extend(&inner.inputs);
                continue;
            }
            referred_to[source.index()] = true;
            if edge.control {
                controls.push(Input { source, edge });
            } else {
                operands.push(HOLE.into());
                inputs.push(Input { source, edge });
            }
        }
        let op = &graph.ops[id];
        let may_fold = controls.is_empty() && !referred_to[id.index()] && folds(graph, id, fold);
        let short = may_fold.then(|| operand(op, &names[id.index()], &operands));
        let short = short.filter(|text| text.len() <= MAX_FOLDED_BYTES);
        folded[id.index()] = short.is_some();
        inputs.append(&mut controls);
        let text = short.unwrap_or_else(|| statement(op, operands));
        expressions[id.index()] = Expression { text, inputs };
    }
    (expressions, folded)
}

fn folds(graph: &OpGraph, id: OpId, fold: Fold) -> bool {
    let op = &graph.ops[id];
    let is_plain = graph.outputs(id).all(|edge| *edge.weight() == Edge::default());
    let mut consumers = graph.consumers(id);
    let Some(first) = consumers.next().filter(|_| is_plain) else { return false };
    match op.role {
        Role::Argument => true,
        Role::Weight if fold == Fold::ArgumentsAndWeights => {
            consumers.next().is_none() && graph.ops[first].module == op.module
        }
        _ => false,
    }
}

/// The names and exact values of the attributes that say what an op does. The values of weights
/// are not among them.
pub(crate) fn exact_attributes(op: &Op) -> Vec<(&str, String)> {
    let is_stored = matches!(op.role, Role::Weight | Role::Variable) && !op.weights.is_empty();
    let mut all: Vec<(&str, String)> = (op.attributes.iter())
        .filter(|one| !(one.internal || (is_stored && &*one.name == "value")))
        .map(|one| (&*one.name, one.exact()))
        .filter(|(_, value)| value != "\"\"")
        .collect();
    all.sort_unstable();
    all
}

fn words(words: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let words: Vec<_> = words.into_iter().filter(|word| !word.as_ref().is_empty()).collect();
    printable(&words.iter().map(AsRef::as_ref).collect::<Vec<_>>().join(" "))
}

/// Such as `bias float32 128 frozen`.
pub(crate) fn describe_weight(weight: &Weight) -> String {
    let shape = weight.shape.as_ref().map(ToString::to_string).unwrap_or_default();
    let state = match weight.trainable {
        _ if weight.buffer => "buffer",
        Some(true) => "trainable",
        Some(false) => "frozen",
        None => "",
    };
    words([&*weight.name, weight.dtype, &shape, state])
}

/// The element type and the shape of each output.
fn results(op: &Op) -> Vec<String> {
    let result = |port: usize| {
        let shape = op.shape(port as u32).map(ToString::to_string).unwrap_or_default();
        words([op.dtypes.get(port).copied().unwrap_or_default(), &shape])
    };
    (0..op.shapes.len().max(op.dtypes.len())).map(result).collect()
}

fn call(op: &Op, mut operands: Vec<String>) -> String {
    let attributes = exact_attributes(op).into_iter();
    operands.extend(attributes.map(|(name, value)| format!("{}={value}", printable(name))));
    format!("{}({})", printable(&op.op_type), operands.join(", "))
}

fn statement(op: &Op, operands: Vec<String>) -> String {
    if op.role == Role::Weight && operands.is_empty() && !op.weights.is_empty() {
        return operand(op, "", &[]);
    }
    let mut text = call(op, operands);
    let mut results = results(op);
    match &op.weights[..] {
        weights if weights.iter().all(|weight| describe_weight(weight).is_empty()) => {}
        [own] if own.name.is_empty() && own.shape.as_ref() == op.shape(0) && results.len() == 1 => {
            results[0] = describe_weight(own);
        }
        weights => {
            let weights: Vec<_> = weights.iter().map(describe_weight).collect();
            text += &format!(" with {}", weights.join(", "));
        }
    }
    if results.iter().any(|result| !result.is_empty()) {
        text += &format!(" -> {}", results.join(", "));
    }
    if op.further_call {
        text += " again";
    }
    if op.error.is_some() {
        text += " fails";
    }
    if !op.device.is_empty() {
        text += &format!(" on {}", printable(&op.device));
    }
    text
}

/// A literal is its value, a list is its items, and a weight is its name and its kind.
fn operand(op: &Op, name: &str, operands: &[String]) -> String {
    if !operands.is_empty() {
        let is_list = op.value.starts_with('[') && op.attributes.is_empty();
        return if is_list {
            format!("[{}]", operands.join(", "))
        } else {
            call(op, operands.into())
        };
    }
    let values: Vec<String> = exact_attributes(op).into_iter().map(|(_, value)| value).collect();
    if op.role == Role::Weight {
        let values = values.into_iter().filter(|value| value != name);
        let kinds = match &op.weights[..] {
            [] => results(op),
            weights => weights.iter().map(describe_weight).collect(),
        };
        return words([name.to_owned()].into_iter().chain(kinds).chain(values));
    }
    // A tensor's text may have its element type and its shape already.
    let value = values.iter().max_by_key(|value| value.len()).unwrap_or(&op.value);
    let is_in_value = |word: &str| value.split(' ').any(|said| said == word);
    let others = values.iter().filter(|other| *other != value).cloned().chain(results(op));
    let others = words(others);
    let others = others.split(' ').filter(|&word| word != "scalar" && !is_in_value(word));
    let text = words(others.chain([&**value]));
    if text.is_empty() { call(op, Vec::new()) } else { text }
}
