//! The ops, with their signatures, attributes and shape rules.
//!
//! To add an op, add a variant here. The compiler then requires its signature, shape rule, kernel
//! and gradient. Add the op to `catalog` to make it importable, and list its attributes in `attrs`.

mod attrs;
mod catalog;
mod infer;
mod signature;
mod slicing;
mod window;

pub(crate) use infer::{Facts, Shapes, Spec, Specs, broadcast_axes, range_len, reduced_axes};
pub(crate) use signature::{Arg, Class, MAX_OUTPUTS, Type};
pub(crate) use slicing::Masks;
pub use window::Padding;
pub(crate) use window::Window;

use crate::{Array, DType, Shape};

#[derive(Clone, Debug)]
pub(crate) enum Op {
    Const {
        value: Array,
    },
    Placeholder {
        dtype: DType,
        shape: Shape,
    },
    /// Seeds of (0, 0) mean a new stream in each session.
    Random {
        distribution: Distribution,
        dtype: DType,
        seed: i64,
        seed2: i64,
    },
    Math(Math),
    Layout(Layout),
    Lookup(Lookup),
    Nn(Nn),
    State(State),
    Flow(Flow),
    Summary(Summary),
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Math {
    Unary(Unary),
    Binary(Binary),
    Compare(Compare),
    Logical(Logical),
    Not,
    AddN,
    Cast {
        to: DType,
    },
    /// Without `broadcast`, a vector condition selects rows.
    Select {
        broadcast: bool,
    },
    Reduce {
        kind: Reduce,
        keep_dims: bool,
    },
    Extreme {
        kind: Extreme,
        dtype: DType,
    },
    Cumsum {
        exclusive: bool,
        reverse: bool,
    },
    MatMul {
        transpose_a: bool,
        transpose_b: bool,
        batched: bool,
    },
    Range,
}

/// Ops that describe or rearrange values of any dtype.
#[derive(Clone, Debug)]
pub(crate) enum Layout {
    Shape { dtype: DType },
    ShapeN { dtype: DType },
    Size { dtype: DType },
    Rank,
    Reshape,
    ExpandDims,
    Squeeze { axes: Vec<i64> },
    Transpose,
    InvertPermutation,
    Concat,
    ConcatOffset,
    Split { count: usize },
    Pack { axis: i64 },
    Unpack { count: usize, axis: i64 },
    Slice,
    StridedSlice(Masks),
    StridedSliceGrad(Masks),
    Pad,
    Tile,
    BroadcastTo,
    BroadcastGradientArgs,
    Fill,
    ZerosLike,
}

/// Ops that gather or scatter by a tensor of indices.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Lookup {
    Gather,
    OneHot { axis: i64 },
    Unique { dtype: DType },
    SegmentSum,
    DynamicStitch,
    SparseToDense { validate: bool },
    SparseMatMul { transpose_a: bool, transpose_b: bool },
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Nn {
    BiasAdd,
    BiasAddGrad,
    Softmax,
    LogSoftmax,
    CrossEntropy,
    SparseCrossEntropy,
    LeakyRelu { alpha: f32 },
    LeakyReluGrad { alpha: f32 },
    TopK { dtype: DType },
    Conv(Conv, Window),
    Pool(Pool, Window),
}

/// A variable, and the ops whose first inputs are references to variables.
#[derive(Clone, Debug)]
pub(crate) enum State {
    Variable { dtype: DType, shape: Shape },
    IsInitialized,
    Assign { validate_shape: bool },
    AssignAdd,
    AssignSub,
    ScatterAdd,
    ScatterSub,
    GradientDescent,
    Momentum { nesterov: bool },
    SparseMomentum { nesterov: bool },
    Adam { nesterov: bool },
    RmsProp,
}

/// Ops that only forward values. The executor runs them without a kernel.
#[derive(Clone, Debug)]
pub(crate) enum Flow {
    NoOp,
    Identity,
    IdentityN,
    StopGradient,
    PlaceholderWithDefault {
        shape: Shape,
    },
    Switch {
        by_ref: bool,
    },
    Merge,
    Enter {
        frame: String,
        constant: bool,
        by_ref: bool,
    },
    Exit,
    NextIteration,
    LoopCond,
    /// Fails if its first input is false, and shows the others.
    Assert,
    /// The engine's own ops, which keep a loop's values for its gradient. See `graph::tape`.
    TapePush {
        tape: String,
    },
    TapePop {
        tape: String,
        dtype: DType,
        shape: Shape,
    },
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Summary {
    Scalar,
    Histogram,
    Image {
        max_images: usize,
    },
    /// A tensor summary, whose metadata names its kind, such as text.
    Tensor,
    Merge,
}

/// Declares families of ops that differ only in their TensorFlow name.
macro_rules! families {
    ($($family:ident { $($member:ident),* $(,)? })*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[allow(clippy::enum_variant_names, reason = "these are TensorFlow's names")]
        pub(crate) enum $family {
            $($member),*
        }

        impl $family {
            const ALL: &[Self] = &[$(Self::$member),*];

            pub(crate) fn name(self) -> &'static str {
                match self {
                    $(Self::$member => stringify!($member)),*
                }
            }
        }
    )*};
}

families! {
    Unary { Neg, Abs, Sign, Square, Relu, Sqrt, Rsqrt, Reciprocal, Exp, Log, Log1p, Tanh, Sigmoid, Sin, Cos, Erf, Floor, Softplus }
    Binary {
        Add, AddV2, Sub, Mul, RealDiv, FloorDiv, FloorMod, Pow, Maximum, Minimum, SquaredDifference,
        ReluGrad, SqrtGrad, RsqrtGrad, ReciprocalGrad, TanhGrad, SigmoidGrad, SoftplusGrad,
    }
    Compare { Equal, NotEqual, Less, LessEqual, Greater, GreaterEqual }
    Logical { LogicalAnd, LogicalOr }
    Extreme { ArgMax, ArgMin }
    Reduce { Sum, Mean, Prod, Max, Min }
    Conv { Conv2D, Conv2DBackpropInput, Conv2DBackpropFilter }
    Pool { MaxPool, MaxPoolGrad, MaxPoolGradGrad, AvgPool, AvgPoolGrad }
    Distribution { RandomUniform, RandomStandardNormal, TruncatedNormal, Multinomial }
}

macro_rules! into_op {
    ($($family:ident => $wrap:expr),*) => {$(
        impl From<$family> for Op {
            fn from(op: $family) -> Self {
                $wrap(op)
            }
        }
    )*};
}

into_op! {
    Math => Op::Math, Layout => Op::Layout, Lookup => Op::Lookup, Nn => Op::Nn, State => Op::State,
    Flow => Op::Flow, Summary => Op::Summary,
    Unary => |op| Op::Math(Math::Unary(op)),
    Binary => |op| Op::Math(Math::Binary(op)),
    Compare => |op| Op::Math(Math::Compare(op)),
    Logical => |op| Op::Math(Math::Logical(op))
}

impl Op {
    /// TensorFlow's name for the op.
    pub(crate) fn name(&self) -> &'static str {
        self.signature().name
    }

    /// Whether the outputs are references to a variable, rather than the variable's value.
    pub(crate) fn yields_reference(&self) -> bool {
        match self {
            Self::State(op) => !matches!(op, State::IsInitialized),
            Self::Flow(Flow::Switch { by_ref } | Flow::Enter { by_ref, .. }) => *by_ref,
            _ => false,
        }
    }

    pub(crate) fn queries_shape(&self) -> bool {
        use Layout::*;
        matches!(self, Self::Layout(Shape { .. } | ShapeN { .. } | Size { .. } | Rank))
    }

    /// Whether the outputs depend on the inputs alone.
    pub(crate) fn is_pure(&self) -> bool {
        use Op::*;
        matches!(self, Const { .. } | Math(_) | Layout(_) | Lookup(_) | Nn(_) | Summary(_))
    }
}
