//! What an op does, as far as the drawing needs to know.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Effect {
    /// It gives the size of its input, whatever the values are.
    ReadsSize,
    /// It makes a tensor from the size or type of its input, such as `zeros_like`.
    FillsLike,
    /// It makes a tensor from sizes and numbers, such as `arange`.
    Fills,
    /// It takes values only from its first input, such as `expand_as`.
    Converts,
    /// It moves or casts values, or does arithmetic on them.
    Elementary,
    /// It replaces the values that a condition picks.
    Selects,
    Product,
    Softmax,
    /// A whole attention in one op.
    Attention,
    #[default]
    Other,
}
