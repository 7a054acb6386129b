//! Each op's name and arguments, as TensorFlow declares them, and the inference of dtypes.

use std::iter;

use smallvec::{SmallVec, smallvec};

use super::{
    Binary, Compare, Conv, Distribution, Flow, Layout, Lookup, Math, Nn, Op, Pool, State, Summary,
    Unary,
};
use crate::error::{invalid, require};
use crate::{DType, ErrorKind, Result};

pub(crate) struct Signature {
    pub name: &'static str,
    pub args: &'static [Arg],
}

#[derive(Clone, Copy)]
pub(crate) struct Arg {
    pub name: &'static str,
    pub dtype: Type,
    /// Whether the argument is a list of one or more inputs. All lists of an op have the same
    /// length.
    pub list: bool,
    pub by_ref: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Type {
    Fixed(DType),
    /// Arguments that name one attribute share one dtype.
    Attr(&'static str, Class),
    /// Each input of the list has its own dtype.
    Mixed,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Class {
    Any,
    Number,
    Float,
    Index,
    NumberOrString,
    NumberOrBool,
}

impl Class {
    pub(crate) fn admits(self, dtype: DType) -> bool {
        match self {
            Self::Any => true,
            Self::Number => dtype.is_number(),
            Self::Float => dtype.is_float(),
            Self::Index => dtype.is_integer(),
            Self::NumberOrString => dtype != DType::Bool,
            Self::NumberOrBool => dtype != DType::String,
        }
    }
}

impl Type {
    fn admits(self, dtype: DType) -> bool {
        match self {
            Self::Fixed(fixed) => dtype == fixed,
            Self::Attr(_, class) => class.admits(dtype),
            Self::Mixed => true,
        }
    }
}

const fn arg(dtype: Type) -> Arg {
    Arg { name: "", dtype, list: false, by_ref: false }
}

const fn typed(attr: &'static str, class: Class) -> Arg {
    arg(Type::Attr(attr, class))
}

const fn index(attr: &'static str) -> Arg {
    typed(attr, Class::Index)
}

const fn list(arg: Arg) -> Arg {
    Arg { list: true, ..arg }
}

const fn by_ref(arg: Arg) -> Arg {
    Arg { by_ref: true, ..arg }
}

const ANY: Arg = typed("T", Class::Any);
const NUMBER: Arg = typed("T", Class::Number);
const FLOAT: Arg = typed("T", Class::Float);
const INDEX: Arg = index("T");
const INDICES: Arg = index("Tindices");
const TIDX: Arg = index("Tidx");
const BOUND: Arg = index("Index");
const BOOL: Arg = arg(Type::Fixed(DType::Bool));
const I32: Arg = arg(Type::Fixed(DType::I32));
const STRING: Arg = arg(Type::Fixed(DType::String));
const SLOT: Arg = by_ref(FLOAT);

/// `sig!(name; a, b: KIND; c: KIND)`
macro_rules! sig {
    ($name:expr $(; $($arg:ident),+ : $kind:expr)*) => {
        Signature { name: $name, args: const { &[$($(Arg { name: stringify!($arg), ..$kind }),+),*] } }
    };
}

impl Op {
    pub(crate) fn signature(&self) -> Signature {
        match self {
            Self::Const { .. } => sig!("Const"),
            Self::Placeholder { .. } => sig!("Placeholder"),
            Self::Random { distribution: Distribution::Multinomial, .. } => {
                sig!("Multinomial"; logits: FLOAT; num_samples: I32)
            }
            Self::Random { distribution, .. } => sig!(distribution.name(); shape: INDEX),
            Self::Math(op) => math(*op),
            Self::Layout(op) => layout(op),
            Self::Lookup(op) => lookup(*op),
            Self::Nn(op) => nn(*op),
            Self::State(op) => state(op),
            Self::Flow(op) => flow(op),
            Self::Summary(op) => summary(*op),
        }
    }

    /// The argument that each of `count` inputs belongs to.
    pub(crate) fn bind(&self, count: usize) -> Result<Vec<Arg>> {
        let args = self.signature().args;
        let lists = args.iter().filter(|arg| arg.list).count();
        let each = count.saturating_sub(args.len() - lists).checked_div(lists).unwrap_or(0).max(1);
        let repeat = |&arg: &Arg| iter::repeat_n(arg, if arg.list { each } else { 1 });
        let bound: Vec<Arg> = args.iter().flat_map(repeat).collect();
        require!(bound.len() == count, "expected {} inputs, but got {count}", bound.len());
        Ok(bound)
    }

    /// Checks the dtypes of the inputs, and returns the dtypes of the outputs.
    pub(crate) fn dtypes(&self, inputs: &[DType]) -> Result<SmallVec<[DType; 2]>> {
        let args = self.bind(inputs.len())?;
        self.check_dtypes(&args, inputs)?;
        let is_data =
            |arg: &Arg| matches!(arg.dtype, Type::Attr(_, class) if class != Class::Index);
        let data = args.iter().position(is_data).or((!args.is_empty()).then_some(0));
        let data = data.map_or(DType::F32, |position| inputs[position]);
        let chosen = |dtype: DType, class: Class| {
            class.admits(dtype).then_some(dtype).ok_or_else(|| invalid!("cannot produce {dtype}"))
        };
        Ok(match *self {
            Self::Const { ref value } => smallvec![value.dtype()],
            Self::Placeholder { dtype, .. }
            | Self::State(State::Variable { dtype, .. })
            | Self::Flow(Flow::TapePop { dtype, .. }) => {
                smallvec![dtype]
            }
            Self::Random { distribution: Distribution::Multinomial, dtype, .. } => {
                smallvec![chosen(dtype, Class::Index)?]
            }
            Self::Random { dtype, .. } => smallvec![chosen(dtype, Class::Float)?],
            Self::Math(Math::Cast { to }) => smallvec![chosen(to, Class::NumberOrBool)?],
            Self::Math(Math::Extreme { dtype, .. })
            | Self::Layout(Layout::Shape { dtype } | Layout::Size { dtype }) => {
                smallvec![chosen(dtype, Class::Index)?]
            }
            Self::Math(Math::Compare(_)) | Self::State(State::IsInitialized) => {
                smallvec![DType::Bool]
            }
            Self::Layout(Layout::ShapeN { dtype }) => {
                smallvec![chosen(dtype, Class::Index)?; inputs.len()]
            }
            Self::Layout(Layout::Rank) => smallvec![DType::I32],
            Self::Layout(Layout::ConcatOffset) => smallvec![DType::I32; inputs.len() - 1],
            Self::Layout(Layout::Split { count } | Layout::Unpack { count, .. }) => {
                require!(
                    count <= MAX_OUTPUTS,
                    "{count} outputs are over the limit of {MAX_OUTPUTS}"
                );
                smallvec![data; count]
            }
            Self::Layout(Layout::BroadcastGradientArgs)
            | Self::Nn(Nn::CrossEntropy | Nn::SparseCrossEntropy)
            | Self::Flow(Flow::Switch { .. }) => smallvec![data; 2],
            Self::Lookup(Lookup::Unique { dtype }) | Self::Nn(Nn::TopK { dtype }) => {
                smallvec![data, chosen(dtype, Class::Index)?]
            }
            Self::Flow(Flow::NoOp | Flow::Assert | Flow::TapePush { .. }) => smallvec![],
            Self::Flow(Flow::IdentityN) => inputs.into(),
            Self::Flow(Flow::Merge) => smallvec![data, DType::I32],
            Self::Summary(_) => smallvec![DType::String],
            _ => smallvec![data],
        })
    }

    fn check_dtypes(&self, args: &[Arg], inputs: &[DType]) -> Result<()> {
        let mut firsts: SmallVec<[(&Arg, DType); 4]> = SmallVec::new();
        for (arg, &found) in iter::zip(args, inputs) {
            let argument = arg.name;
            match firsts.iter().find(|(first, _)| first.dtype == arg.dtype) {
                Some(&(first, expected))
                    if expected != found && matches!(arg.dtype, Type::Attr(..)) =>
                {
                    let (op, other) = (self.name(), first.name);
                    return Err(
                        ErrorKind::DTypeMismatch { op, argument, found, other, expected }.into()
                    );
                }
                Some(_) => {}
                None => firsts.push((arg, found)),
            }
            if !arg.dtype.admits(found) {
                let admitted = DType::ALL.into_iter().filter(|&dtype| arg.dtype.admits(dtype));
                let expected =
                    admitted.map(|dtype| dtype.to_string()).collect::<Vec<_>>().join(" or ");
                return Err(ErrorKind::WrongDType { argument, found, expected }.into());
            }
        }
        Ok(())
    }
}

pub(crate) const MAX_OUTPUTS: usize = 1 << 16;

fn math(op: Math) -> Signature {
    use {Binary::*, Unary::*};
    match op {
        Math::Unary(Relu) => sig!("Relu"; features: NUMBER),
        Math::Unary(op @ (Neg | Abs | Sign | Square)) => sig!(op.name(); x: NUMBER),
        Math::Unary(Softplus) => sig!("Softplus"; features: FLOAT),
        Math::Unary(op) => sig!(op.name(); x: FLOAT),
        Math::Binary(Add) => sig!("Add"; x, y: typed("T", Class::NumberOrString)),
        Math::Binary(SoftplusGrad) => sig!("SoftplusGrad"; gradients, features: FLOAT),
        Math::Binary(ReluGrad) => sig!("ReluGrad"; gradients, features: NUMBER),
        Math::Binary(op @ (SqrtGrad | RsqrtGrad | ReciprocalGrad | TanhGrad | SigmoidGrad)) => {
            sig!(op.name(); y, dy: FLOAT)
        }
        Math::Binary(op) => sig!(op.name(); x, y: NUMBER),
        Math::Compare(op @ (Compare::Equal | Compare::NotEqual)) => sig!(op.name(); x, y: ANY),
        Math::Compare(op) => sig!(op.name(); x, y: NUMBER),
        Math::Logical(op) => sig!(op.name(); x, y: BOOL),
        Math::Not => sig!("LogicalNot"; x: BOOL),
        Math::AddN => sig!("AddN"; inputs: list(NUMBER)),
        Math::Cast { .. } => sig!("Cast"; x: typed("SrcT", Class::NumberOrBool)),
        Math::Select { broadcast: false } => sig!("Select"; condition: BOOL; t, e: ANY),
        Math::Select { broadcast: true } => sig!("SelectV2"; condition: BOOL; t, e: ANY),
        Math::Reduce { kind, .. } => sig!(kind.name(); input: NUMBER; reduction_indices: TIDX),
        Math::Cumsum { .. } => sig!("Cumsum"; x: NUMBER; axis: TIDX),
        Math::Extreme { kind, .. } => {
            sig!(kind.name(); input: typed("T", Class::NumberOrBool); dimension: TIDX)
        }
        Math::MatMul { batched: false, .. } => sig!("MatMul"; a, b: NUMBER),
        Math::MatMul { batched: true, .. } => sig!("BatchMatMulV2"; x, y: NUMBER),
        Math::Range => sig!("Range"; start, limit, delta: typed("Tidx", Class::Number)),
    }
}

fn layout(op: &Layout) -> Signature {
    match op {
        Layout::Shape { .. } => sig!("Shape"; input: ANY),
        Layout::ShapeN { .. } => sig!("ShapeN"; input: list(ANY)),
        Layout::Size { .. } => sig!("Size"; input: ANY),
        Layout::Rank => sig!("Rank"; input: ANY),
        Layout::Reshape => sig!("Reshape"; tensor: ANY; shape: index("Tshape")),
        Layout::ExpandDims => sig!("ExpandDims"; input: ANY; dim: index("Tdim")),
        Layout::Squeeze { .. } => sig!("Squeeze"; input: ANY),
        Layout::Transpose => sig!("Transpose"; x: ANY; perm: index("Tperm")),
        Layout::InvertPermutation => sig!("InvertPermutation"; x: INDEX),
        Layout::Concat => sig!("ConcatV2"; values: list(ANY); axis: TIDX),
        Layout::ConcatOffset => sig!("ConcatOffset"; concat_dim: I32; shape: list(I32)),
        Layout::Split { .. } => sig!("Split"; split_dim: I32; value: ANY),
        Layout::Pack { .. } => sig!("Pack"; values: list(ANY)),
        Layout::Unpack { .. } => sig!("Unpack"; value: ANY),
        Layout::Slice => sig!("Slice"; input: ANY; begin, size: BOUND),
        Layout::StridedSlice(_) => sig!("StridedSlice"; input: ANY; begin, end, strides: BOUND),
        Layout::StridedSliceGrad(_) => {
            sig!("StridedSliceGrad"; shape, begin, end, strides: BOUND; dy: ANY)
        }
        Layout::Pad => sig!("Pad"; input: ANY; paddings: index("Tpaddings")),
        Layout::Tile => sig!("Tile"; input: ANY; multiples: index("Tmultiples")),
        Layout::BroadcastTo => sig!("BroadcastTo"; input: ANY; shape: TIDX),
        Layout::BroadcastGradientArgs => sig!("BroadcastGradientArgs"; s0, s1: INDEX),
        Layout::Fill => sig!("Fill"; dims: index("index_type"); value: ANY),
        Layout::ZerosLike => sig!("ZerosLike"; x: ANY),
    }
}

fn lookup(op: Lookup) -> Signature {
    match op {
        Lookup::Gather => {
            sig!("GatherV2"; params: typed("Tparams", Class::Any); indices: INDICES; axis: index("Taxis"))
        }
        Lookup::OneHot { .. } => {
            sig!("OneHot"; indices: index("TI"); depth: I32; on_value, off_value: ANY)
        }
        Lookup::Unique { .. } => sig!("Unique"; x: ANY),
        Lookup::SegmentSum => {
            sig!("UnsortedSegmentSum"; data: NUMBER; segment_ids: INDICES; num_segments: index("Tnumsegments"))
        }
        Lookup::DynamicStitch => sig!("DynamicStitch"; indices: list(I32); data: list(ANY)),
        Lookup::SparseToDense { .. } => {
            sig!("SparseToDense"; sparse_indices, output_shape: INDICES; sparse_values, default_value: ANY)
        }
        Lookup::SparseMatMul { .. } => sig!(
            "SparseTensorDenseMatMul";
            a_indices: INDICES; a_values: NUMBER; a_shape: arg(Type::Fixed(DType::I64)); b: NUMBER
        ),
    }
}

fn nn(op: Nn) -> Signature {
    match op {
        Nn::BiasAdd => sig!("BiasAdd"; value, bias: NUMBER),
        Nn::BiasAddGrad => sig!("BiasAddGrad"; out_backprop: NUMBER),
        Nn::LeakyRelu { .. } => sig!("LeakyRelu"; features: FLOAT),
        Nn::LeakyReluGrad { .. } => sig!("LeakyReluGrad"; gradients, features: FLOAT),
        Nn::TopK { .. } => sig!("TopKV2"; input: NUMBER; k: index("Tk")),
        Nn::Softmax => sig!("Softmax"; logits: FLOAT),
        Nn::LogSoftmax => sig!("LogSoftmax"; logits: FLOAT),
        Nn::CrossEntropy => sig!("SoftmaxCrossEntropyWithLogits"; features, labels: FLOAT),
        Nn::SparseCrossEntropy => {
            sig!("SparseSoftmaxCrossEntropyWithLogits"; features: FLOAT; labels: index("Tlabels"))
        }
        Nn::Conv(op @ Conv::Conv2D, _) => sig!(op.name(); input, filter: FLOAT),
        Nn::Conv(op @ Conv::Conv2DBackpropInput, _) => {
            sig!(op.name(); input_sizes: I32; filter, out_backprop: FLOAT)
        }
        Nn::Conv(op @ Conv::Conv2DBackpropFilter, _) => {
            sig!(op.name(); input: FLOAT; filter_sizes: I32; out_backprop: FLOAT)
        }
        Nn::Pool(op @ (Pool::MaxPool | Pool::AvgPool), _) => sig!(op.name(); input: FLOAT),
        Nn::Pool(op @ (Pool::MaxPoolGrad | Pool::MaxPoolGradGrad), _) => {
            sig!(op.name(); orig_input, orig_output, grad: FLOAT)
        }
        Nn::Pool(op @ Pool::AvgPoolGrad, _) => sig!(op.name(); orig_input_shape: I32; grad: FLOAT),
    }
}

fn state(op: &State) -> Signature {
    match op {
        State::Variable { .. } => sig!("VariableV2"),
        State::IsInitialized => {
            sig!("IsVariableInitialized"; ref: by_ref(typed("dtype", Class::Any)))
        }
        State::Assign { .. } => sig!("Assign"; ref: by_ref(ANY); value: ANY),
        State::AssignAdd => sig!("AssignAdd"; ref: by_ref(NUMBER); value: NUMBER),
        State::AssignSub => sig!("AssignSub"; ref: by_ref(NUMBER); value: NUMBER),
        State::ScatterAdd => {
            sig!("ScatterAdd"; ref: by_ref(NUMBER); indices: INDICES; updates: NUMBER)
        }
        State::ScatterSub => {
            sig!("ScatterSub"; ref: by_ref(NUMBER); indices: INDICES; updates: NUMBER)
        }
        State::GradientDescent => sig!("ApplyGradientDescent"; var: SLOT; alpha, delta: FLOAT),
        State::Momentum { .. } => {
            sig!("ApplyMomentum"; var, accum: SLOT; lr, grad, momentum: FLOAT)
        }
        State::SparseMomentum { .. } => {
            sig!("SparseApplyMomentum"; var, accum: SLOT; lr, grad: FLOAT; indices: INDICES; momentum: FLOAT)
        }
        State::RmsProp => {
            sig!("ApplyRMSProp"; var, ms, mom: SLOT; lr, rho, momentum, epsilon, grad: FLOAT)
        }
        State::Adam { .. } => sig!(
            "ApplyAdam";
            var, m, v: SLOT; beta1_power, beta2_power, lr, beta1, beta2, epsilon, grad: FLOAT
        ),
    }
}

fn flow(op: &Flow) -> Signature {
    match op {
        Flow::NoOp => sig!("NoOp"),
        Flow::Identity => sig!("Identity"; input: ANY),
        Flow::IdentityN => sig!("IdentityN"; input: list(arg(Type::Mixed))),
        Flow::StopGradient => sig!("StopGradient"; input: ANY),
        Flow::PlaceholderWithDefault { .. } => {
            sig!("PlaceholderWithDefault"; input: typed("dtype", Class::Any))
        }
        Flow::Switch { by_ref: false } => sig!("Switch"; data: ANY; pred: BOOL),
        Flow::Switch { by_ref: true } => sig!("RefSwitch"; data: by_ref(ANY); pred: BOOL),
        Flow::Merge => sig!("Merge"; inputs: list(ANY)),
        Flow::Enter { by_ref: false, .. } => sig!("Enter"; data: ANY),
        Flow::Enter { by_ref: true, .. } => sig!("RefEnter"; data: by_ref(ANY)),
        Flow::Exit => sig!("Exit"; data: ANY),
        Flow::NextIteration => sig!("NextIteration"; data: ANY),
        Flow::LoopCond => sig!("LoopCond"; input: BOOL),
        Flow::TapePush { .. } => sig!("TapePush"; turn: I32; value: ANY),
        Flow::TapePop { .. } => sig!("TapePop"; turn: I32),
        Flow::Assert => sig!("Assert"; condition: BOOL; data: list(arg(Type::Mixed))),
    }
}

fn summary(op: Summary) -> Signature {
    match op {
        Summary::Scalar => sig!("ScalarSummary"; tags: STRING; values: NUMBER),
        Summary::Histogram => sig!("HistogramSummary"; tag: STRING; values: NUMBER),
        Summary::Image { .. } => sig!("ImageSummary"; tag: STRING; tensor: FLOAT),
        Summary::Tensor => {
            sig!("TensorSummaryV2"; tag: STRING; tensor: ANY; serialized_summary_metadata: STRING)
        }
        Summary::Merge => sig!("MergeSummary"; inputs: list(STRING)),
    }
}
