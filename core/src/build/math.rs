//! Element-wise functions, reductions and matrix products.

use super::{add_op, composite, node, range};
use crate::op::{Binary, Compare, Extreme, Math, Nn, Reduce, Unary};
use crate::{DType, Operand, Shape, Tensor};

/// The sum of tensors of one shape.
#[track_caller]
pub fn add_n(terms: impl IntoIterator<Item = impl Into<Operand>>) -> Tensor {
    add_op(Math::AddN.into(), terms.into_iter().map(Into::into).collect()).output(0)
}

macro_rules! unary {
    ($($(#[$doc:meta])* $method:ident => $op:ident;)*) => {$(
        $(#[$doc])*
        #[track_caller]
        pub fn $method(&self) -> Tensor {
            node!(Unary::$op, self)
        }
    )*};
}

macro_rules! binary {
    ($($(#[$doc:meta])* $method:ident => $name:literal, $op:expr;)*) => {$(
        $(#[$doc])*
        #[track_caller]
        pub fn $method(&self, other: impl Into<Operand>) -> Tensor {
            node!($name: $op, self, other)
        }
    )*};
}

macro_rules! reductions {
    ($($what:literal: $kind:ident => $all:ident, $along:ident, $keeping:ident;)*) => {$(
        #[doc = concat!("The ", $what, " of all elements.")]
        #[track_caller]
        pub fn $all(&self) -> Tensor {
            self.reduce_all(Reduce::$kind)
        }

        #[doc = concat!("The ", $what, " along one or more axes, which are removed.")]
        #[track_caller]
        pub fn $along(&self, axes: impl Into<Operand>) -> Tensor {
            node!(Math::Reduce { kind: Reduce::$kind, keep_dims: false }, self, axes)
        }

        #[doc = concat!("The ", $what, " along one or more axes, which are kept with size 1.")]
        #[track_caller]
        pub fn $keeping(&self, axes: impl Into<Operand>) -> Tensor {
            node!(Math::Reduce { kind: Reduce::$kind, keep_dims: true }, self, axes)
        }
    )*};
}

/// # Element-wise functions
///
/// Functions of two tensors broadcast their inputs.
impl Tensor {
    unary! {
        /// |x|
        abs => Abs;
        /// -1, 0 or 1.
        sign => Sign;
        /// x²
        square => Square;
        /// √x
        sqrt => Sqrt;
        /// 1 / √x
        rsqrt => Rsqrt;
        /// 1 / x
        reciprocal => Reciprocal;
        /// eˣ
        exp => Exp;
        /// The natural logarithm.
        log => Log;
        /// log(1 + x), accurate near 0.
        log1p => Log1p;
        /// The hyperbolic tangent.
        tanh => Tanh;
        /// 1 / (1 + e⁻ˣ)
        sigmoid => Sigmoid;
        /// The sine, of radians.
        sin => Sin;
        /// The cosine, of radians.
        cos => Cos;
        /// The Gauss error function.
        erf => Erf;
        /// x, rounded down.
        floor => Floor;
        /// log(1 + eˣ), without overflow.
        softplus => Softplus;
        /// max(x, 0)
        relu => Relu;
    }

    binary! {
        /// x to the power of `other`.
        pow => "pow", Binary::Pow;
        /// The quotient, rounded down.
        floor_div => "floordiv", Binary::FloorDiv;
        /// The larger of the two, or NaN if either is.
        maximum => "Maximum", Binary::Maximum;
        /// The smaller of the two, or NaN if either is.
        minimum => "Minimum", Binary::Minimum;
        /// (x - `other`)²
        squared_difference => "SquaredDifference", Binary::SquaredDifference;
        /// x == `other`
        equal => "Equal", Compare::Equal;
        /// x != `other`
        not_equal => "NotEqual", Compare::NotEqual;
        /// x < `other`
        less => "Less", Compare::Less;
        /// x <= `other`
        less_equal => "LessEqual", Compare::LessEqual;
        /// x > `other`
        greater => "Greater", Compare::Greater;
        /// x >= `other`
        greater_equal => "GreaterEqual", Compare::GreaterEqual;
    }

    /// The nearest value from `low` to `high`.
    #[track_caller]
    pub fn clip(&self, low: impl Into<Operand>, high: impl Into<Operand>) -> Tensor {
        composite(self.graph(), "clip_by_value", || Ok(self.minimum(high).maximum(low)))
    }

    /// Converts to another dtype. Floats become integers by truncation. NaN becomes 0, and a float
    /// outside the integer's range becomes the nearest limit.
    #[track_caller]
    pub fn cast(&self, dtype: DType) -> Tensor {
        node!(Math::Cast { to: dtype }, self)
    }

    /// `then` where this tensor is true, and `otherwise` elsewhere. All three broadcast.
    #[track_caller]
    pub fn select(&self, then: impl Into<Operand>, otherwise: impl Into<Operand>) -> Tensor {
        node!(Math::Select { broadcast: true }, self, then, otherwise)
    }

    /// Like [`select`](Self::select), but without broadcasting. A vector condition selects whole
    /// rows.
    #[track_caller]
    pub fn select_rows(&self, then: impl Into<Operand>, otherwise: impl Into<Operand>) -> Tensor {
        node!(Math::Select { broadcast: false }, self, then, otherwise)
    }
}

/// # Reductions and products
///
/// A negative axis counts from the end.
impl Tensor {
    reductions! {
        "sum": Sum => sum, sum_along, sum_keep_dims;
        "mean": Mean => mean, mean_along, mean_keep_dims;
        "product": Prod => prod, prod_along, prod_keep_dims;
        "largest": Max => max, max_along, max_keep_dims;
        "smallest": Min => min, min_along, min_keep_dims;
    }

    #[track_caller]
    fn reduce_all(&self, kind: Reduce) -> Tensor {
        let op = Math::Reduce { kind, keep_dims: false };
        if let Some(rank) = self.known_shape().rank() {
            return node!(op, self, Vec::from_iter(0..rank));
        }
        let reduced =
            composite(self.graph(), kind.name(), || Ok(node!(op, self, range(0, self.rank(), 1))));
        reduced.with_static_shape(Shape::scalar())
    }

    /// The index, as int64, of the first maximum along an axis.
    #[track_caller]
    pub fn argmax(&self, axis: impl Into<Operand>) -> Tensor {
        node!(Math::Extreme { kind: Extreme::ArgMax, dtype: DType::I64 }, self, axis)
    }

    /// The index, as int64, of the first minimum along an axis.
    #[track_caller]
    pub fn argmin(&self, axis: impl Into<Operand>) -> Tensor {
        node!(Math::Extreme { kind: Extreme::ArgMin, dtype: DType::I64 }, self, axis)
    }

    /// The `k` largest values along the last axis, largest first, and their indices as int32. Of
    /// equal values the earlier comes first, and NaN comes before all.
    #[track_caller]
    pub fn top_k(&self, k: impl Into<Operand>) -> (Tensor, Tensor) {
        let top = add_op(Nn::TopK { dtype: DType::I32 }.into(), vec![self.into(), k.into()]);
        (top.output(0), top.output(1))
    }

    /// The sum of the elements up to and including each one, along an axis.
    #[track_caller]
    pub fn cumsum(&self, axis: impl Into<Operand>) -> Tensor {
        node!(Math::Cumsum { exclusive: false, reverse: false }, self, axis)
    }

    /// The matrix product. Axes before the last two are batches, and broadcast.
    #[track_caller]
    pub fn matmul(&self, other: impl Into<Operand>) -> Tensor {
        self.matmul_transposed(other, [false, false])
    }

    /// The matrix product, with each operand transposed first if its flag is set.
    #[track_caller]
    pub fn matmul_transposed(&self, other: impl Into<Operand>, transposed: [bool; 2]) -> Tensor {
        let (other, [transpose_a, transpose_b]) = (other.into(), transposed);
        let literal_rank = other.literal().map(|literal| literal.array.shape().len());
        let other_rank = literal_rank.or_else(|| other.tensor()?.known_shape().rank());
        let batched = self.known_shape().rank().max(other_rank) > Some(2);
        node!("MatMul": Math::MatMul { transpose_a, transpose_b, batched }, self, other)
    }
}
