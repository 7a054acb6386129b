//! The model as one list of items, with a copy of a body for each node that runs it.

use std::ops::Range;

use smallvec::SmallVec;

use super::model::{Body, Model, Name, Node, Tensor, Value};

pub(super) struct Flat<'m> {
    pub model: &'m Model,
    /// Each becomes the op with the same index.
    pub items: Vec<Item<'m>>,
    /// The main graph comes first, and a caller's frame before those that it calls.
    pub frames: Vec<Frame<'m>>,
    /// Edges from the results of a loop's body to its inputs.
    pub back_edges: Vec<(Port, usize)>,
}

/// One output of an item.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Port {
    item: u32,
    pub index: u32,
}

impl Port {
    pub(super) fn new(item: usize, index: usize) -> Self {
        Self { item: item as u32, index: index as u32 }
    }

    pub(super) fn item(self) -> usize {
        self.item as usize
    }
}

pub(super) struct Item<'m> {
    pub kind: Kind<'m>,
    /// A node's operator, and empty for other items.
    pub op_type: &'m str,
    pub frame: usize,
    /// `None` where an input is left out, or names nothing.
    pub inputs: SmallVec<[Option<Port>; 2]>,
    /// The frames of the bodies that it runs.
    pub calls: Range<usize>,
}

#[derive(Clone, Copy)]
pub(super) enum Kind<'m> {
    Node(&'m Node),
    Initializer(&'m Tensor),
    /// An input of the model, or of a loop's body.
    Input(Name),
    /// An output of the model.
    Output(Name),
}

/// One copy of a body.
pub(super) struct Frame<'m> {
    pub body: &'m Body,
    /// The item that runs it.
    pub caller: Option<usize>,
    /// The attribute that holds it, such as `then_branch`. It is `None` for a function.
    pub part: Option<&'m str>,
    /// The nearest frame of a function, from this one outwards.
    pub function: Option<usize>,
    pub items: Range<usize>,
    pub results: Vec<Option<Port>>,
    /// The inputs of the caller that the body takes over.
    pub takes: Range<usize>,
}

impl<'m> Item<'m> {
    pub(super) fn node(&self) -> Option<&'m Node> {
        if let Kind::Node(node) = self.kind { Some(node) } else { None }
    }

    pub(super) fn sources(&self) -> impl Iterator<Item = usize> {
        self.inputs.iter().flatten().map(|port| port.item())
    }

    pub(super) fn source(&self, slot: usize) -> Option<usize> {
        self.inputs.get(slot)?.map(Port::item)
    }

    pub(super) fn output_names(&self) -> &[Name] {
        match &self.kind {
            Kind::Node(node) => &node.outputs,
            Kind::Initializer(tensor) => std::slice::from_ref(&tensor.name),
            Kind::Input(name) | Kind::Output(name) => std::slice::from_ref(name),
        }
    }
}

impl<'m> Flat<'m> {
    /// The name of an item's first output.
    pub(super) fn value_name(&self, item: usize) -> &'m str {
        &self.model.names[self.items[item].output_names().first().copied().unwrap_or_default()]
    }

    /// An item's attributes, with those that refer to its function's call looked up.
    pub(super) fn attributes(&self, item: usize) -> impl Iterator<Item = (&'m str, &'m Value)> {
        let item = &self.items[item];
        item.node().into_iter().flat_map(|node| &node.attributes).filter_map(|attribute| {
            Some((&self.model.names[attribute.name], self.resolve(&attribute.value, item.frame)?))
        })
    }

    pub(super) fn attribute(&self, item: usize, name: &str) -> Option<&'m Value> {
        self.attributes(item).find(|attribute| attribute.0 == name).map(|attribute| attribute.1)
    }

    fn resolve(&self, mut value: &'m Value, mut frame: usize) -> Option<&'m Value> {
        /// A function with more attributes is not searched further.
        const MAX_SEARCHED: usize = 100;
        let mut default = None;
        while let Value::Reference(name) = value {
            let function = &self.frames[self.frames[frame].function?];
            let call = &self.items[function.caller?];
            let [given, own] = [&call.node()?.attributes, &function.body.defaults].map(|all| {
                all.iter().take(MAX_SEARCHED).find(|one| one.name == *name).map(|one| &one.value)
            });
            default = own.or(default);
            let Some(given) = given else { return default };
            (value, frame) = (given, call.frame);
        }
        Some(value)
    }

    /// The tensor that an initializer or a `Constant` holds.
    pub(super) fn tensor(&self, item: usize) -> Option<&'m Tensor> {
        match self.items[item].kind {
            Kind::Initializer(tensor) => Some(tensor),
            Kind::Node(_) if self.items[item].op_type == "Constant" => {
                let Value::Tensor(tensor) = self.attributes(item).next()?.1 else { return None };
                Some(tensor)
            }
            _ => None,
        }
    }

    /// The sources of the edges into an item. A call gets its bodies' results, in place of the
    /// inputs that those take over.
    pub(super) fn edges(&self, item: usize) -> impl Iterator<Item = Port> {
        let item = &self.items[item];
        let frames = &self.frames[item.calls.clone()];
        let takes = frames.first().map_or(0..0, |frame| frame.takes.clone());
        let kept = item.inputs.iter().enumerate().filter(move |(slot, _)| !takes.contains(slot));
        let results = frames.iter().flat_map(|frame| &frame.results);
        kept.map(|(_, port)| port).chain(results).flatten().copied()
    }

    /// Each item after its sources, and otherwise in the order of the file.
    pub(super) fn flow_order(&self) -> Vec<usize> {
        let mut order = Vec::with_capacity(self.items.len());
        let (mut seen, mut pending) = (vec![false; self.items.len()], Vec::new());
        for start in 0..self.items.len() {
            pending.push((start, false));
            while let Some((item, is_ready)) = pending.pop() {
                if is_ready {
                    order.push(item);
                } else if !std::mem::replace(&mut seen[item], true) {
                    pending.push((item, true));
                    let frames = &self.frames[self.items[item].calls.clone()];
                    let inside = frames.iter().flat_map(|frame| frame.items.clone()).rev();
                    let earlier = inside.chain(self.items[item].sources());
                    pending.extend(earlier.filter(|&one| !seen[one]).map(|one| (one, false)));
                }
            }
        }
        order
    }
}
