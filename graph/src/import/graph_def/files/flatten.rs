//! Replaces plain function calls with their bodies. TensorFlow 2 wraps a saved model in several
//! calls that pass on every variable, and that the user never wrote.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};
use prost::Message;
use scopeboard_writer::proto::Attr;

use super::super::wire::{self, Function, Node};

/// Past these limits a call stays a call.
const MAX_COPIED: usize = 500_000;
const MAX_CALL_DEPTH: usize = 50;
/// A body repeats the names that its call has, so a long one would multiply the size of the graph.
const MAX_NAME: usize = 2048;
/// Each call puts at most a few names between a tensor and its user.
const MAX_ALIAS_STEPS: usize = 8 * MAX_CALL_DEPTH;

pub(super) type Functions<'a> = HashMap<&'a str, &'a Function>;

/// The node and the number in `n`, `n:2`, `^n` or `n:output:2`.
pub(super) fn split(tensor: &str) -> (&str, usize) {
    let mut parts = tensor.trim_start_matches('^').split(':');
    (
        parts.next().unwrap_or_default(),
        parts.next_back().and_then(|it| it.parse().ok()).unwrap_or(0),
    )
}

/// The nodes that `roots` depend on, and `roots` themselves.
pub(super) fn upstream(nodes: &[Node], roots: Vec<&str>) -> Vec<Node> {
    let mut unseen: HashMap<&str, &Node> = nodes.iter().map(|node| (&*node.name, node)).collect();
    let (mut pending, mut found) = (roots, Vec::new());
    while let Some(tensor) = pending.pop() {
        if let Some(node) = unseen.remove(split(tensor).0) {
            pending.extend(node.inputs.iter().map(String::as_str));
            found.push(node.clone());
        }
    }
    found
}

/// The names of the functions that `nodes` call, directly or not.
pub(super) fn called(nodes: &[Node], functions: &Functions<'_>) -> HashSet<String> {
    let (mut pending, mut names) = (Vec::from_iter(nodes), HashSet::default());
    while let Some(node) = pending.pop() {
        let named = node.attrs.iter().flat_map(|entry| match wire::decode(&entry.value) {
            Some(Attr::Func(function)) => vec![function],
            Some(Attr::List(list)) => list.func,
            _ => Vec::new(),
        });
        for name in named.map(|function| function.name).chain([node.op.clone()]) {
            if let Some(function) = functions.get(&*name).filter(|_| names.insert(name)) {
                pending.extend(&function.nodes);
            }
        }
    }
    names
}

/// The result has no control inputs, and its ops take variables directly, with no op to read them.
pub(super) fn flatten(nodes: Vec<Node>, functions: &Functions<'_>) -> Vec<Node> {
    let taken = nodes.iter().map(|node| (node.name.clone(), 0)).collect();
    let mut names = Names { taken, aliases: HashMap::default() };
    let mut pending: VecDeque<(Node, usize)> = nodes.into_iter().map(|node| (node, 0)).collect();
    let (mut flat, mut budget) = (Vec::new(), MAX_COPIED);
    while let Some((mut node, depth)) = pending.pop_front() {
        node.inputs.retain(|input| !input.starts_with('^'));
        let callee = match node.attr("f") {
            Some(Attr::Func(f)) if node.op.ends_with("PartitionedCall") => functions.get(&*f.name),
            _ => functions.get(&*node.op),
        };
        let is_small = node.inputs.iter().chain([&node.name]).all(|name| name.len() <= MAX_NAME);
        if let Some(function) = callee.filter(|_| depth < MAX_CALL_DEPTH && budget > 0 && is_small)
        {
            let size: usize = function.nodes.iter().map(|node| 1 + node.encoded_len() / 256).sum();
            budget = budget.saturating_sub(1 + size + function.signature.output_arg.len());
            pending.extend(names.copy_body(&node, function).into_iter().map(|it| (it, depth + 1)));
        } else if let ("ReadVariableOp", [variable]) = (&*node.op, &node.inputs[..]) {
            names.aliases.insert((node.name.clone(), 0), variable.clone());
        } else if node.op != "NoOp" {
            flat.push(node);
        }
    }
    flat.iter_mut().flat_map(|node| &mut node.inputs).for_each(|input| names.resolve(input));
    flat
}

struct Names {
    /// For each name in use, the last number that was put after it.
    taken: HashMap<String, usize>,
    /// The tensor that stands for each output of a node that is gone.
    aliases: HashMap<(String, usize), String>,
}

impl Names {
    fn unique(&mut self, wanted: String) -> String {
        let mut name = wanted.clone();
        while self.taken.contains_key(&name) {
            let number = self.taken.entry(wanted.clone()).or_default();
            *number += 1;
            name = format!("{wanted}_{number}");
        }
        self.taken.insert(name.clone(), 0);
        name
    }

    /// The body's nodes, in the scope of the call, without the `Identity` before each result.
    fn copy_body(&mut self, call: &Node, function: &Function) -> Vec<Node> {
        let scope = &call.name[..call.name.rfind('/').map_or(0, |slash| slash + 1)];
        let arguments = function.signature.input_arg.iter().map(|argument| &*argument.name);
        let arguments: HashMap<&str, &String> = arguments.zip(&call.inputs).collect();
        let renamed =
            function.nodes.iter().map(|it| (&*it.name, self.unique(format!("{scope}{}", it.name))));
        let renamed: HashMap<&str, String> = renamed.collect();
        let translate = |tensor: &str| match tensor.split_once(':') {
            Some((node, output)) => Some(format!("{}:{output}", renamed.get(node)?)),
            None => arguments.get(tensor).copied().or(renamed.get(tensor)).cloned(),
        };
        for (index, output) in function.signature.output_arg.iter().enumerate() {
            let result = function.ret.get(&output.name).and_then(|tensor| translate(tensor));
            self.aliases.extend(result.map(|result| ((call.name.clone(), index), result)));
        }
        let results: HashSet<&str> = function.ret.values().map(|tensor| split(tensor).0).collect();
        let mut body = Vec::new();
        for node in &function.nodes {
            let name = renamed[&*node.name].clone();
            let inputs: Vec<String> = node.inputs.iter().filter_map(|it| translate(it)).collect();
            if let ("Identity", true, [result]) =
                (&*node.op, results.contains(&*node.name), &inputs[..])
            {
                self.aliases.insert((name, 0), result.clone());
            } else {
                body.push(Node { name, inputs, ..node.clone() });
            }
        }
        body
    }

    fn resolve(&self, tensor: &mut String) {
        for _ in 0..MAX_ALIAS_STEPS {
            let (node, index) = split(tensor);
            let alias = self.aliases.get(&(node.to_owned(), index));
            let Some(alias) = alias.filter(|alias| alias.len() <= MAX_NAME) else { break };
            tensor.clone_from(alias);
        }
    }
}
