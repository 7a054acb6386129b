//! Finds an op by its TensorFlow name.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::*;

impl Op {
    /// The op called `name`, with TensorFlow's default for each attribute that has one.
    pub(crate) fn named(name: &str) -> Option<Self> {
        static BY_NAME: LazyLock<HashMap<&str, Op>> =
            LazyLock::new(|| every_op().into_iter().map(|op| (op.name(), op)).collect());
        BY_NAME.get(name).cloned()
    }
}

fn every_op() -> Vec<Op> {
    let (dtype, shape) = (DType::F32, Shape::UNKNOWN);
    let random = |&distribution| {
        let dtype = if distribution == Distribution::Multinomial { DType::I64 } else { dtype };
        Op::Random { distribution, dtype, seed: 0, seed2: 0 }
    };
    let mut ops =
        vec![Op::Const { value: Array::from_scalar(0) }, Op::Placeholder { dtype, shape }];
    ops.extend(Distribution::ALL.iter().map(random));
    ops.extend(math().into_iter().map(Op::Math));
    ops.extend(layout().into_iter().map(Op::Layout));
    ops.extend(lookup().into_iter().map(Op::Lookup));
    ops.extend(nn().into_iter().map(Op::Nn));
    ops.extend(state().into_iter().map(Op::State));
    ops.extend(flow().into_iter().map(Op::Flow));
    ops.extend([Summary::Scalar, Summary::Histogram, Summary::Tensor].map(Op::Summary));
    ops.extend([Summary::Image { max_images: 3 }, Summary::Merge].map(Op::Summary));
    ops
}

fn math() -> Vec<Math> {
    use Math::{AddN, Cast, Cumsum, MatMul, Not, Range, Select};
    let mut ops = vec![
        Not,
        AddN,
        Range,
        Cast { to: DType::F32 },
        Cumsum { exclusive: false, reverse: false },
    ];
    ops.extend(Extreme::ALL.iter().map(|&kind| Math::Extreme { kind, dtype: DType::I64 }));
    ops.extend([false, true].map(|broadcast| Select { broadcast }));
    ops.extend([false, true].map(|batched| MatMul {
        transpose_a: false,
        transpose_b: false,
        batched,
    }));
    ops.extend(Unary::ALL.iter().copied().map(Math::Unary));
    ops.extend(Binary::ALL.iter().copied().map(Math::Binary));
    ops.extend(Compare::ALL.iter().copied().map(Math::Compare));
    ops.extend(Logical::ALL.iter().copied().map(Math::Logical));
    ops.extend(Reduce::ALL.iter().map(|&kind| Math::Reduce { kind, keep_dims: false }));
    ops
}

fn layout() -> Vec<Layout> {
    use Layout::*;
    let (dtype, masks) = (DType::I32, Masks::default());
    let mut ops = vec![Shape { dtype }, ShapeN { dtype }, Size { dtype }, Rank, Fill, ZerosLike];
    ops.extend([Reshape, ExpandDims, Squeeze { axes: Vec::new() }, Transpose, InvertPermutation]);
    ops.extend([Concat, ConcatOffset, Split { count: 0 }, Pack { axis: 0 }]);
    ops.extend([Unpack { count: 0, axis: 0 }, Slice, StridedSlice(masks), StridedSliceGrad(masks)]);
    ops.extend([Pad, Tile, BroadcastTo, BroadcastGradientArgs]);
    ops
}

fn lookup() -> Vec<Lookup> {
    use Lookup::*;
    let mut ops = vec![Gather, OneHot { axis: -1 }, Unique { dtype: DType::I32 }, SegmentSum];
    ops.extend([DynamicStitch, SparseToDense { validate: true }]);
    ops.push(SparseMatMul { transpose_a: false, transpose_b: false });
    ops
}

fn nn() -> Vec<Nn> {
    use Nn::{BiasAdd, BiasAddGrad, CrossEntropy, LogSoftmax, Softmax, SparseCrossEntropy};
    let window = Window { size: [1; 2], strides: [1; 2], padding: Padding::Valid };
    let mut ops = vec![BiasAdd, BiasAddGrad, Softmax, LogSoftmax, CrossEntropy, SparseCrossEntropy];
    let (alpha, dtype) = (0.2, DType::I32);
    ops.extend([Nn::LeakyRelu { alpha }, Nn::LeakyReluGrad { alpha }, Nn::TopK { dtype }]);
    ops.extend(Conv::ALL.iter().map(|&op| Nn::Conv(op, window)));
    ops.extend(Pool::ALL.iter().map(|&op| Nn::Pool(op, window)));
    ops
}

fn state() -> Vec<State> {
    use State::*;
    let nesterov = false;
    let mut ops = vec![Variable { dtype: DType::F32, shape: Shape::UNKNOWN }, IsInitialized];
    ops.extend([Assign { validate_shape: true }, AssignAdd, AssignSub, ScatterAdd, ScatterSub]);
    ops.extend([
        GradientDescent,
        Momentum { nesterov },
        SparseMomentum { nesterov },
        Adam { nesterov },
        RmsProp,
    ]);
    ops
}

fn flow() -> Vec<Flow> {
    use Flow::*;
    let mut ops =
        vec![NoOp, Identity, IdentityN, StopGradient, Merge, Exit, NextIteration, LoopCond, Assert];
    ops.push(PlaceholderWithDefault { shape: Shape::UNKNOWN });
    ops.push(TapePush { tape: String::new() });
    ops.push(TapePop { tape: String::new(), dtype: DType::F32, shape: Shape::UNKNOWN });
    for by_ref in [false, true] {
        ops.extend([Switch { by_ref }, Enter { frame: String::new(), constant: false, by_ref }]);
    }
    ops
}

#[cfg(test)]
#[test]
fn the_manual_lists_every_op() {
    let mut names: Vec<_> = every_op().iter().map(Op::name).collect();
    names.sort_unstable();
    let list = format!("The engine has these {} ops: `{}`.", names.len(), names.join("`, `"));
    let manual = include_str!("../../../docs/engine-ops.md")
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ");
    assert!(manual.contains(&list), "docs/engine-ops.md should say: {list}");
}
