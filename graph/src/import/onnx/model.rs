//! What an ONNX file holds, without the values of its large tensors.

use std::ops::Index;

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use smallvec::SmallVec;

use super::element::Element;
use crate::ops::Location;

#[derive(Default)]
pub(super) struct Model {
    pub names: Names,
    pub producer: String,
    /// The version of the standard operators.
    pub opset: u64,
    /// The main graph comes first.
    pub bodies: Vec<Body>,
    /// The index of each local function's body.
    pub functions: HashMap<Operator, usize>,
}

/// A string in [`Names`]. The default is the empty string.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Name(u32);

impl Name {
    pub(super) fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub(super) fn index(self) -> usize {
        self.0 as usize
    }
}

pub(super) struct Names(IndexSet<Box<str>, RandomState>);

impl Default for Names {
    fn default() -> Self {
        Self(IndexSet::from_iter([Box::default()]))
    }
}

impl Names {
    pub(super) fn count(&self) -> usize {
        self.0.len()
    }

    pub(super) fn reserve(&mut self, more: usize) {
        self.0.reserve(more);
    }

    pub(super) fn add(&mut self, text: &str) -> Name {
        let index = self.0.get_index_of(text).unwrap_or_else(|| self.0.insert_full(text.into()).0);
        Name(index as u32)
    }
}

impl Index<Name> for Names {
    type Output = str;

    fn index(&self, name: Name) -> &str {
        &self.0[name.index()]
    }
}

/// The main graph, a graph in an attribute, or a function.
#[derive(Default)]
pub(super) struct Body {
    pub nodes: Vec<Node>,
    pub initializers: Vec<Tensor>,
    pub inputs: Vec<Name>,
    pub outputs: Vec<Name>,
    pub declared: HashMap<Name, Declared>,
    /// The values of a function's attributes where a call gives none.
    pub defaults: Vec<Attribute>,
}

/// The type that the file gives for a value.
#[derive(Default)]
pub(super) struct Declared {
    pub element: Element,
    pub shape: Option<Vec<DeclaredSize>>,
}

#[derive(Clone, Copy)]
pub(super) enum DeclaredSize {
    Number(i64),
    /// Empty if nothing is known.
    Symbol(Name),
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Operator {
    /// Empty for the standard operators.
    pub domain: Name,
    pub name: Name,
    pub overload: Name,
}

#[derive(Default)]
pub(super) struct Node {
    pub name: Box<str>,
    pub operator: Operator,
    /// An empty name stands for an optional input or output that is left out.
    pub inputs: SmallVec<[Name; 4]>,
    pub outputs: SmallVec<[Name; 4]>,
    pub attributes: Vec<Attribute>,
    pub metadata: Metadata,
}

/// PyTorch's record of the modules around a node, each without its entry for the node itself.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Metadata {
    pub name_scopes: Name,
    pub class_hierarchy: Name,
    pub namespace: Name,
}

pub(super) struct Attribute {
    pub name: Name,
    pub value: Value,
}

pub(super) enum Value {
    Int(i64),
    Float(f64),
    Ints(Vec<i64>),
    Floats(Vec<f64>),
    Text(String),
    /// A description of a value that is too long to keep, or that nothing computes with.
    Other(String),
    Tensor(Box<Tensor>),
    /// An index into [`Model::bodies`].
    Body(usize),
    /// An attribute of the call to the function that this node is in.
    Reference(Name),
}

#[derive(Default)]
pub(super) struct Tensor {
    pub name: Name,
    pub element: Element,
    pub sizes: Vec<i64>,
    pub location: Option<Location>,
    /// Only a small tensor has them.
    pub numbers: Option<Numbers>,
    pub sparse: bool,
}

impl Tensor {
    pub(super) fn elements(&self) -> u64 {
        self.sizes.iter().fold(1, |product, &size| product.saturating_mul(size as u64))
    }
}

pub(super) enum Numbers {
    Ints(Vec<i64>),
    Floats(Vec<f64>),
}
