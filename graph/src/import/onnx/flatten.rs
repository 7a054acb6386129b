//! Connects nodes by the names of values, and copies bodies under the nodes that run them.

use foldhash::{HashMap, HashSet};

use super::flat::{Flat, Frame, Item, Kind, Port};
use super::model::{Body, Model, Name, Value};
use crate::import::omissions::Omissions;
use crate::{Error, MAX_NODES};

/// Calls multiply: twenty functions that each call the next twice make a million bodies.
const MAX_COPIED: usize = 200_000;
/// A body inside more bodies than this stays closed.
const MAX_NESTING: usize = 32;

/// What the names of each frame stand for. An omitted argument of a function stands for `None`.
struct Values {
    /// Indexed by name. The main graph has most names, and hashing them again would be slow.
    main: Vec<Option<Port>>,
    inner: HashMap<(usize, Name), Option<Port>>,
}

impl Values {
    fn get(&self, frame: usize, name: Name) -> Option<Option<Port>> {
        match frame {
            0 => self.main[name.index()].map(Some),
            _ => self.inner.get(&(frame, name)).copied(),
        }
    }

    fn set(&mut self, frame: usize, name: Name, port: Option<Port>) {
        match frame {
            0 => self.main[name.index()] = port,
            _ => _ = self.inner.insert((frame, name), port),
        }
    }
}

struct Flattener<'m> {
    flat: Flat<'m>,
    values: Values,
    budget: usize,
    /// By the index of a body.
    costs: Vec<usize>,
    called: HashSet<usize>,
    unknown: Omissions,
    recursive: Omissions,
    too_much: Omissions,
}

/// Also returns notes on what was left out.
pub(super) fn flatten(model: &Model) -> Result<(Flat<'_>, [Option<String>; 4]), Error> {
    let main = &model.bodies[0];
    let tensors = main.initializers.len().max(main.inputs.len()).max(main.outputs.len());
    if tensors > MAX_NODES {
        return Err(Error::TooManyNodes(tensors + main.nodes.len()));
    }
    let (items, frames, back_edges) = Default::default();
    let (inner, called, unknown, recursive, too_much) = Default::default();
    let mut this = Flattener {
        flat: Flat { model, items, frames, back_edges },
        budget: MAX_COPIED,
        costs: model.bodies.iter().map(cost).collect(),
        values: Values { main: vec![None; model.names.count()], inner },
        called,
        unknown,
        recursive,
        too_much,
    };
    this.add_frame(main, None, None);
    let mut item = 0;
    while item < this.flat.items.len() {
        this.open(item);
        item += 1;
    }

    let uncalled = model.functions.iter().filter(|(_, body)| !this.called.contains(*body));
    let mut names: Vec<&str> = uncalled.map(|(operator, _)| &model.names[operator.name]).collect();
    names.sort_unstable();
    let mut uncalled = Omissions::default();
    names.into_iter().for_each(|name| uncalled.add(name));
    let notes = [
        this.unknown.note("Left out", "input", "naming no value"),
        this.recursive.note("Left closed", "call", "from a function to itself"),
        this.too_much.note("Left closed", "call", "past the limits on bodies"),
        uncalled.note("Left out", "function", "that nothing drawn calls"),
    ];
    Ok((this.flat, notes))
}

/// The work of copying a body, where an ordinary node is 1.
fn cost(body: &Body) -> usize {
    let parts =
        body.nodes.iter().map(|n| n.inputs.len() + n.outputs.len() + 4 * n.attributes.len());
    let values = body.initializers.len() + body.inputs.len() + body.outputs.len();
    1 + values + parts.map(|parts| 1 + parts / 8).sum::<usize>()
}

impl<'m> Flattener<'m> {
    /// Adds a frame for each body that an item runs.
    fn open(&mut self, item: usize) {
        let (model, first) = (self.flat.model, self.flat.frames.len());
        let Some(node) = self.flat.items[item].node() else { return };
        let mut bodies: Vec<_> = match model.functions.get(&node.operator) {
            Some(&body) => vec![(None, body)],
            None => (self.flat.attributes(item))
                .filter_map(|(name, value)| match value {
                    Value::Body(body) => Some((Some(name), *body)),
                    _ => None,
                })
                .collect(),
        };
        bodies.sort_unstable();
        for (part, index) in bodies {
            let (body, op_type) = (&model.bodies[index], self.flat.items[item].op_type);
            let frame = self.flat.items[item].frame;
            let is_copy = part.is_none() || self.flat.frames[frame].function.is_some();
            let cost = if is_copy { self.costs[index] } else { 0 };
            self.called.insert(index);
            if self.outwards(frame).any(|outer| std::ptr::eq(self.flat.frames[outer].body, body)) {
                self.recursive.add(op_type);
            } else if cost > self.budget || self.outwards(frame).count() > MAX_NESTING {
                self.too_much.add(op_type);
            } else {
                self.budget -= cost;
                self.add_frame(body, Some(item), part);
            }
        }
        self.flat.items[item].calls = first..self.flat.frames.len();
    }

    /// A frame, and then the frames of its callers.
    fn outwards(&self, frame: usize) -> impl Iterator<Item = usize> {
        let outer = |&frame: &usize| Some(self.flat.items[self.flat.frames[frame].caller?].frame);
        std::iter::successors(Some(frame), outer)
    }

    fn add_frame(&mut self, body: &'m Body, caller: Option<usize>, part: Option<&'m str>) {
        let (frame, first) = (self.flat.frames.len(), self.flat.items.len());
        let call = caller.map(|caller| &self.flat.items[caller]);
        let is_function = call.is_some() && part.is_none();
        let outer_function = call.and_then(|call| self.flat.frames[call.frame].function);
        let (op_type, given) = call.map_or(("", 0), |call| (call.op_type, call.inputs.len()));
        let takes = match op_type {
            _ if is_function || op_type == "Loop" => 0..body.inputs.len(),
            // Opset 8 has one more input, before the others.
            "Scan" => given.saturating_sub(body.inputs.len())..given,
            _ => 0..0,
        };
        let argument = |slot: usize| *call?.inputs.get(takes.clone().nth(slot)?)?;
        let arguments: Vec<Option<Port>> = (0..body.inputs.len()).map(argument).collect();

        self.flat.items.reserve(body.nodes.len() + body.initializers.len() + body.inputs.len());
        for tensor in &body.initializers {
            self.add_item(Kind::Initializer(tensor), frame);
        }
        let mut inputs = Vec::new();
        for (&name, argument) in body.inputs.iter().zip(arguments) {
            // Before IR version 4, every initializer is listed among the inputs.
            if is_function {
                self.values.set(frame, name, argument);
            } else if caller.is_some() || self.values.get(frame, name).is_none() {
                let item = self.add_item(Kind::Input(name), frame);
                self.flat.items[item].inputs.push(argument);
                inputs.push(item);
            }
        }
        let nodes = self.flat.items.len();
        for node in &body.nodes {
            self.add_item(Kind::Node(node), frame);
        }
        let function = if is_function { Some(frame) } else { outer_function };
        let (items, results) = Default::default();
        self.flat.frames.push(Frame { body, caller, part, function, items, results, takes });

        for (item, node) in (nodes..).zip(&body.nodes) {
            let inputs = node.inputs.iter().map(|&name| self.find(name, frame));
            self.flat.items[item].inputs = inputs.collect();
        }
        let results: Vec<_> = body.outputs.iter().map(|&name| self.find(name, frame)).collect();
        if caller.is_none() {
            for (&name, &result) in body.outputs.iter().zip(&results) {
                let item = self.add_item(Kind::Output(name), frame);
                self.flat.items[item].inputs.push(result);
            }
        } else if !is_function {
            self.close_loop(frame, &results, &inputs);
        }
        self.flat.frames[frame].items = first..self.flat.items.len();
        self.flat.frames[frame].results = results;
    }

    fn add_item(&mut self, kind: Kind<'m>, frame: usize) -> usize {
        let index = self.flat.items.len();
        let operator = if let Kind::Node(node) = kind { node.operator } else { Default::default() };
        let op_type = &self.flat.model.names[operator.name];
        let item = Item { kind, op_type, frame, inputs: Default::default(), calls: 0..0 };
        if !matches!(kind, Kind::Output(_)) {
            for (port, &name) in item.output_names().iter().enumerate() {
                self.values.set(frame, name, Some(Port::new(index, port)));
            }
        }
        self.flat.items.push(item);
        index
    }

    /// A graph in an attribute sees the values around it, but a function does not.
    fn find(&mut self, name: Name, frame: usize) -> Option<Port> {
        if name.is_empty() {
            return None;
        }
        let outermost = self.flat.frames[frame].function.unwrap_or(0);
        let found = self
            .outwards(frame)
            .take_while(|&outer| outer >= outermost)
            .find_map(|outer| self.values.get(outer, name));
        if found.is_none() {
            self.unknown.add(&self.flat.model.names[name]);
        }
        found?
    }

    /// Adds an edge for each value that an iteration passes to the next.
    fn close_loop(&mut self, frame: usize, results: &[Option<Port>], inputs: &[usize]) {
        let Some(call) = self.flat.frames[frame].caller else { return };
        let carried =
            match (self.flat.items[call].op_type, self.flat.attribute(call, "num_scan_inputs")) {
                ("Loop", _) => inputs.get(1..),
                ("Scan", Some(&Value::Int(n))) => {
                    inputs.get(..inputs.len().saturating_sub(n as usize))
                }
                _ => None,
            };
        let pairs = results.iter().zip(carried.unwrap_or_default());
        self.flat.back_edges.extend(pairs.filter_map(|(&result, &input)| Some((result?, input))));
    }
}
