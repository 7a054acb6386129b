//! A tensor that a model stores.

use std::ops::Range;
use std::sync::Arc;

use super::shape::Shape;

/// An element type by its NumPy name (`float32`, `bfloat16`, `int8`, `bool`), or by its format's
/// name where NumPy has none (`Q4_K`). Empty if unknown.
pub(crate) type DType = &'static str;

#[derive(Clone, Debug, Default)]
pub(crate) struct Weight {
    /// Such as `bias`. It is empty if the op is the weight.
    pub name: String,
    /// Its whole names in the user's code, if the format gives them. A tied weight has several.
    pub full_names: Box<[Box<str>]>,
    pub shape: Option<Shape>,
    pub dtype: DType,
    /// `None` if the format does not say.
    pub trainable: Option<bool>,
    /// It is state, such as a running mean, and does not count as parameters.
    pub buffer: bool,
    /// Where its values are, if they can be read.
    pub location: Option<Location>,
    /// A sentence that says why it has no location, if that is known.
    pub unreadable: Option<&'static str>,
}

/// The bytes of a tensor's values.
#[derive(Clone, Debug)]
pub(crate) struct Location {
    /// A path relative to the model's file. `None` is that file itself.
    pub file: Option<Arc<str>>,
    pub bytes: Range<u64>,
    pub encoding: Encoding,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Encoding {
    /// An array of the tensor's element type.
    LittleEndian,
    /// A protobuf varint for each element, which holds the bits of a type of floats.
    Varints,
}
