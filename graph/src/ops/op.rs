//! One op of a model, in terms that belong to no framework.

use serde::Serialize;

use super::attribute::Attribute;
use super::modules::ModuleId;
use super::shape::{Shape, describe_tensor};
use super::weight::{DType, Weight};
use crate::text::shorten;

/// An importer must set `name` and `op_type`. The other fields have workable defaults.
#[derive(Clone, Debug, Default)]
pub(crate) struct Op {
    /// The full name, which becomes the id of the op's node. It need not be unique. What follows
    /// its last `/` is the [`short_name`](Self::short_name).
    pub name: String,
    pub op_type: String,
    pub module: ModuleId,
    pub role: Role,
    pub purpose: Purpose,
    pub device: String,
    /// Indexed by output.
    pub shapes: Vec<Option<Shape>>,
    /// Indexed by output. It may be shorter than `shapes`.
    pub dtypes: Vec<DType>,
    pub attributes: Vec<Attribute>,
    /// The tensors that count as this op's parameters. To count a shared tensor once, give it an op
    /// with [`Role::Weight`], and an edge to each user.
    pub weights: Vec<Weight>,

    /// The text on its box, if that is not its short name.
    pub label: Option<Box<str>>,
    pub type_display: TypeDisplay,
    /// A few characters more about it, such as a constant's value or a layer's activation.
    pub value: String,
    /// The framework generated the name, so users know the op by its module and its label.
    pub anonymous: bool,
    /// The tag under which a summary op logs.
    pub tag: Option<Box<str>>,
    /// An input or output of the whole model, which is drawn at the top level whatever its module.
    pub terminal: bool,
    /// The file has no node for it, as for an ONNX input or initializer, so it counts as no op.
    pub uncounted: bool,
    /// It was copied from a function's body, so it does not count as one of the file's nodes.
    pub inlined: bool,
    /// It is a later call of a layer. The weights and tags belong to the first call.
    pub further_call: bool,
    /// The names of further nodes of the file that it stands for, such as one for each output.
    pub joined: Box<[Box<str>]>,
    /// It is an argument whose value every op that takes it also has as a named attribute, or has no
    /// use for. So a change in it is reported as a change of that attribute.
    pub in_attribute: bool,

    /// 0 if unknown.
    pub multiply_adds: u64,
    pub source_line: Option<Box<SourceLine>>,
    /// What it raised, if the forward pass ended here.
    pub error: Option<Box<str>>,
}

/// The line of the user's code that made an op.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct SourceLine {
    pub file: String,
    pub line: u32,
    /// Empty if the file could not be read.
    pub code: String,
}

impl SourceLine {
    /// Such as `model.py:12`.
    pub(crate) fn place(&self) -> String {
        format!("{}:{}", self.file, self.line)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Role {
    #[default]
    Compute,
    Input,
    Output,
    Variable,
    /// A constant that the user named, which gets a box.
    Constant,
    /// A literal, or an op that only prepares an argument. It is drawn beside its consumer.
    Argument,
    /// A weight, which is drawn beside its consumer in preference to arguments.
    Weight,
    /// It logs another op's output, and is drawn beside that op.
    Summary,
    /// It runs functions, whose bodies are in the module that has its name.
    Call,
}

/// Decides what is set aside.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Purpose {
    #[default]
    Model,
    /// The user feeds it, so no scope that holds it is set aside.
    Feed,
    /// It serves training or saving: a gradient, an optimizer, its state, a saver or an initializer.
    Housekeeping,
}

/// Whether an op's box shows its type under its label.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum TypeDisplay {
    #[default]
    Shown,
    Hidden,
    /// The label says the type, so the type is shown only if the box gets some other label.
    InLabel,
}

impl Op {
    pub(crate) fn shape(&self, port: u32) -> Option<&Shape> {
        self.shapes.get(port as usize)?.as_ref()
    }

    /// The shapes of its outputs, shortened if there are many.
    pub(crate) fn describe_shapes(&self) -> String {
        let describe =
            |shape: &Option<Shape>| shape.as_ref().map_or("unknown".into(), Shape::to_string);
        shorten(&self.shapes.iter().take(100).map(describe).collect::<Vec<_>>().join(", "), 400)
    }

    /// Such as `2×8 float32`.
    pub(crate) fn describe_output(&self, port: u32) -> String {
        let dtype = self.dtypes.get(port as usize).copied().unwrap_or_default();
        describe_tensor(self.shape(port), dtype)
    }

    pub(crate) fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes.iter().find(|attribute| *attribute.name == *name)
    }

    /// The number of elements in those of its weights whose shapes are known.
    pub(crate) fn parameters(&self) -> u64 {
        let parameters = self.weights.iter().filter(|weight| !weight.buffer);
        let shapes = parameters.filter_map(|weight| weight.shape.as_ref());
        shapes.map(Shape::elements).fold(0, u64::saturating_add)
    }

    /// The whole names of its weights, where the format gives them.
    pub(crate) fn full_names(&self) -> impl Iterator<Item = &str> {
        self.weights.iter().flat_map(|weight| &weight.full_names).map(|name| &**name)
    }

    pub(crate) fn is_frozen(&self) -> bool {
        self.weights.iter().any(|weight| weight.trainable == Some(false))
    }

    pub(crate) fn short_name(&self) -> &str {
        self.name.rsplit('/').find(|part| !part.is_empty()).unwrap_or("")
    }

    pub(crate) fn label(&self) -> &str {
        self.label.as_deref().unwrap_or_else(|| self.short_name())
    }

    /// Whether a comparison goes by its type, because its name changes with any edit of the model.
    pub(crate) fn is_identified_by_type(&self) -> bool {
        self.anonymous && !self.terminal
    }

    /// What a comparison knows it by within its module.
    pub(crate) fn identity(&self) -> &str {
        if self.is_identified_by_type() { &self.op_type } else { self.short_name() }
    }
}
