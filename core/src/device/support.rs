//! Which ops can be asked to run on a GPU.

use std::iter;

use crate::DType;
use crate::op::{Class, Distribution, Flow, Lookup, Math, Nn, Op, Type};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Support {
    /// The op has a kernel, or leaves its data where it is.
    Gpu,
    /// The op works on shapes or int32, or gives indices. As in TensorFlow, it is accepted, and the
    /// CPU computes it.
    Host,
    None,
}

impl Support {
    pub(crate) fn of(op: &Op, inputs: &[DType], outputs: &[DType]) -> Self {
        let args = op.bind(inputs.len()).expect("a node has as many inputs as its op takes");
        // Sizes, axes and indices are read on the host, so they may be int64.
        let data = iter::zip(args, inputs).filter(|(arg, _)| {
            !matches!(arg.dtype, Type::Attr(_, Class::Index) | Type::Fixed(DType::I32))
        });
        let results = if let Op::Math(Math::Extreme { .. }) = op { &[] } else { outputs };
        let dtypes: Vec<DType> = data.map(|(_, dtype)| dtype).chain(results).copied().collect();
        let all_among = |allowed: &[DType]| dtypes.iter().all(|dtype| allowed.contains(dtype));
        match op {
            _ if op.queries_shape() => Self::Host,
            Op::Flow(Flow::Assert) => Self::Host,
            Op::Flow(
                Flow::Switch { .. }
                | Flow::Merge
                | Flow::Enter { .. }
                | Flow::Exit
                | Flow::NextIteration
                | Flow::LoopCond
                | Flow::TapePush { .. }
                | Flow::TapePop { .. },
            )
            | Op::Summary(_)
            | Op::Random { distribution: Distribution::Multinomial, .. } => Self::None,
            _ if all_among(&[DType::F32, DType::Bool]) && has_kernel(op) => Self::Gpu,
            _ if all_among(&[DType::I32, DType::Bool]) => Self::Host,
            Op::Const { .. } | Op::Placeholder { .. } if all_among(&[DType::I64]) => Self::Host,
            Op::Math(Math::Cast { .. }) if all_among(&[DType::I32, DType::F32]) => Self::Host,
            _ => Self::None,
        }
    }
}

fn has_kernel(op: &Op) -> bool {
    match op {
        Op::Lookup(op) => matches!(op, Lookup::Gather | Lookup::OneHot { .. } | Lookup::SegmentSum),
        _ => !matches!(op, Op::Math(Math::Range) | Op::Nn(Nn::TopK { .. })),
    }
}
