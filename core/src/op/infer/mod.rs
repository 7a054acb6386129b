//! Shape inference. Each rule is written once, and works on partial knowledge of the inputs.
//!
//! While a graph is built, only the static shapes and some small integer values are known. At run
//! time everything is known, so the same rule validates the inputs and gives the sizes of the
//! outputs. Kernels need not check shapes again.

mod ints;
mod layout;
mod lookup;
mod math;
mod nn;

use smallvec::{SmallVec, smallvec};

pub(crate) use layout::broadcast_axes;
pub(crate) use math::{range_len, reduced_axes};

use super::{Distribution, Flow, Op, State, Summary};
use crate::error::require;
use crate::shape::{MAX_RANK, size_from};
use crate::{Array, DType, Result, Shape};

pub(crate) type Shapes = SmallVec<[Shape; 2]>;
pub(crate) type Specs = SmallVec<[Spec; 1]>;
type Ints = SmallVec<[Option<i64>; 4]>;

/// Enough for a pair of numbers on each axis.
const MAX_INTS: usize = 2 * MAX_RANK;

/// The static information about a tensor, which is known before the tensor is computed.
#[derive(Clone, Debug)]
pub(crate) struct Spec {
    pub dtype: DType,
    pub shape: Shape,
    /// The elements of a small integer tensor, such as a shape.
    ints: Option<Box<[Option<i64>]>>,
}

impl Spec {
    pub(crate) fn new(dtype: DType, shape: Shape) -> Self {
        Self { dtype, shape, ints: None }
    }

    pub(crate) fn of(value: &Array) -> Self {
        let ints = Facts::Values(std::slice::from_ref(value)).ints(0).map(Ints::into_boxed_slice);
        Self { dtype: value.dtype(), shape: value.static_shape(), ints }
    }

    /// The elements of an integer tensor, if all are known.
    pub(crate) fn known_ints(&self) -> Option<Vec<i64>> {
        self.ints.as_ref()?.iter().copied().collect()
    }
}

/// A node's inputs: static information at build time, or values at run time.
#[derive(Clone, Copy)]
pub(crate) enum Facts<'a> {
    Specs(&'a [Spec]),
    Values(&'a [Array]),
}

impl Facts<'_> {
    fn count(self) -> usize {
        match self {
            Self::Specs(specs) => specs.len(),
            Self::Values(values) => values.len(),
        }
    }

    fn shape(self, input: usize) -> Shape {
        match self {
            Self::Specs(specs) => specs[input].shape.clone(),
            Self::Values(values) => values[input].static_shape(),
        }
    }

    /// The elements of a small integer input, if at least their number is known.
    pub(crate) fn ints(self, input: usize) -> Option<Ints> {
        match self {
            Self::Specs(specs) => {
                specs[input].ints.as_deref().map(Ints::from_slice).or_else(|| {
                    specs[input]
                        .shape
                        .elements()
                        .filter(|&len| len <= MAX_INTS)
                        .map(|len| smallvec![None; len])
                })
            }
            Self::Values(values) => {
                let value = Some(&values[input]).filter(|value| value.len() <= MAX_INTS)?;
                match value.dtype() {
                    DType::I32 => {
                        Some(value.values().iter().map(|&n: &i32| Some(n.into())).collect())
                    }
                    DType::I64 => Some(value.values().iter().map(|&n: &i64| Some(n)).collect()),
                    _ => None,
                }
            }
        }
    }

    fn known(self, input: usize) -> Option<SmallVec<[i64; 4]>> {
        self.ints(input)?.into_iter().collect()
    }

    /// The elements of the vector `what`.
    fn vector(self, input: usize, what: &str) -> Result<Option<Ints>> {
        let [len] = self.shape(input).with_rank(what)?;
        require!(len.is_none_or(|len| len <= MAX_RANK), "{what} has over {MAX_RANK} elements");
        Ok(self.ints(input))
    }

    /// The only element of `what`.
    fn int(self, input: usize, what: &str) -> Result<Option<i64>> {
        let shape = self.shape(input);
        require!(
            shape.elements().is_none_or(|len| len == 1),
            "{what} must be a scalar, but has shape {shape}"
        );
        Ok(self.ints(input).and_then(|ints| ints[0]))
    }

    /// The shape that the vector `what` holds.
    fn as_shape(self, input: usize, what: &str) -> Result<Shape> {
        let Some(sizes) = self.vector(input, what)? else { return Ok(Shape::UNKNOWN) };
        let dims = sizes.iter().map(|size| size.map(size_from).transpose());
        let shape = Shape::new(dims.collect::<Result<SmallVec<[_; 4]>>>()?);
        shape.check_limits()?;
        Ok(shape)
    }

    /// The shape that the given inputs all have.
    fn common(self, inputs: impl IntoIterator<Item = usize>, rule: &'static str) -> Result<Shape> {
        inputs
            .into_iter()
            .try_fold(Shape::UNKNOWN, |shape, input| shape.merge(&self.shape(input), rule))
    }
}

impl Op {
    /// Checks the inputs, and returns the static information about each output.
    pub(crate) fn infer(&self, inputs: &[Spec]) -> Result<Specs> {
        let dtypes = self.dtypes(&inputs.iter().map(|input| input.dtype).collect::<Vec<_>>())?;
        let shapes = self.shapes(Facts::Specs(inputs))?;
        let spec = |(output, (dtype, shape)): (usize, (DType, Shape))| {
            let ints =
                dtype.is_integer().then(|| ints::of(self, Facts::Specs(inputs), output)).flatten();
            let ints =
                ints.filter(|ints| shape.elements() == Some(ints.len()) && ints.len() <= MAX_INTS);
            Spec { dtype, shape, ints: ints.map(Ints::into_boxed_slice) }
        };
        Ok(dtypes.into_iter().zip(shapes).enumerate().map(spec).collect())
    }

    /// Checks the shapes of the inputs, and returns the shapes of the outputs. The number and
    /// dtypes of the inputs must already be valid.
    pub(crate) fn shapes(&self, inputs: Facts) -> Result<Shapes> {
        let shapes = match self {
            Self::Const { value } => smallvec![value.static_shape()],
            Self::Placeholder { shape, .. } => smallvec![shape.clone()],
            Self::Random { distribution: Distribution::Multinomial, .. } => {
                smallvec![nn::samples(inputs)?]
            }
            Self::Random { .. } => smallvec![inputs.as_shape(0, "shape")?],
            Self::Math(op) => smallvec![math::shape(*op, inputs)?],
            Self::Layout(op) => layout::shapes(op, inputs)?,
            Self::Lookup(op) => lookup::shapes(*op, inputs)?,
            Self::Nn(op) => nn::shapes(*op, inputs)?,
            Self::State(op) => smallvec![state(op, inputs)?],
            Self::Flow(op) => flow(op, inputs)?,
            Self::Summary(op) => smallvec![summary(*op, inputs).map(|()| Shape::scalar())?],
        };
        shapes.iter().try_for_each(Shape::check_limits)?;
        Ok(shapes)
    }
}

fn state(op: &State, inputs: Facts) -> Result<Shape> {
    const SAME: &str = "the variable and its new value or update must have the same shape";
    let scalars = |scalars: &[usize]| {
        scalars
            .iter()
            .try_for_each(|&input| inputs.shape(input).with_rank::<0>("a hyperparameter").map(drop))
    };
    match op {
        State::Variable { shape, .. } => Ok(shape.clone()),
        State::IsInitialized => Ok(Shape::scalar()),
        State::Assign { validate_shape: false } => Ok(inputs.shape(1)),
        State::Assign { .. } | State::AssignAdd | State::AssignSub => inputs.common([0, 1], SAME),
        State::ScatterAdd | State::ScatterSub => {
            let rows = lookup::gathered(&inputs.shape(0), &inputs.shape(1), Some(0))?;
            if inputs.shape(2).rank() != Some(0) {
                rows.merge(&inputs.shape(2), "there must be one update for each indexed row")?;
            }
            Ok(inputs.shape(0))
        }
        State::GradientDescent => scalars(&[1]).and_then(|()| inputs.common([0, 2], SAME)),
        State::Momentum { .. } => scalars(&[2, 4]).and_then(|()| inputs.common([0, 1, 3], SAME)),
        State::SparseMomentum { .. } => {
            scalars(&[2, 5])?;
            let rows = lookup::gathered(&inputs.shape(0), &inputs.shape(4), Some(0))?;
            rows.merge(&inputs.shape(3), "there must be one gradient for each indexed row")?;
            inputs.common([0, 1], SAME)
        }
        State::RmsProp => scalars(&[3, 4, 5, 6]).and_then(|()| inputs.common([0, 1, 2, 7], SAME)),
        State::Adam { .. } => {
            scalars(&[3, 4, 5, 6, 7, 8]).and_then(|()| inputs.common([0, 1, 2, 9], SAME))
        }
    }
}

fn flow(op: &Flow, inputs: Facts) -> Result<Shapes> {
    let each = (0..inputs.count()).map(|input| inputs.shape(input));
    Ok(match op {
        Flow::PlaceholderWithDefault { shape } => {
            shape.merge(&inputs.shape(0), "the default must fit the placeholder")?;
            smallvec![shape.clone()]
        }
        Flow::Switch { .. } => {
            inputs.shape(1).with_rank::<0>("the condition")?;
            smallvec![inputs.shape(0); 2]
        }
        Flow::LoopCond => smallvec![Shape::new(inputs.shape(0).with_rank::<0>("the condition")?)],
        Flow::Assert => inputs.shape(0).with_rank::<0>("the condition").map(|_| smallvec![])?,
        Flow::TapePush { .. } => smallvec![],
        Flow::TapePop { shape, .. } => smallvec![shape.clone()],
        Flow::Merge => smallvec![each.fold(inputs.shape(0), |a, b| a.either(&b)), Shape::scalar()],
        Flow::NoOp
        | Flow::Identity
        | Flow::IdentityN
        | Flow::StopGradient
        | Flow::Enter { .. }
        | Flow::Exit
        | Flow::NextIteration => each.collect(),
    })
}

fn summary(op: Summary, inputs: Facts) -> Result<()> {
    let scalar = |input, what| inputs.shape(input).with_rank::<0>(what).map(drop);
    match op {
        Summary::Scalar => inputs.common(0..2, "each tag takes one value").map(drop),
        Summary::Histogram => scalar(0, "the tag"),
        Summary::Image { max_images } => {
            let shape = inputs.shape(1);
            let [.., channels] = shape.with_rank::<4>("a batch of images")?;
            require!(
                channels.is_none_or(|channels| matches!(channels, 1 | 3 | 4)),
                "images must have 1, 3 or 4 channels, but have shape {shape}"
            );
            require!(max_images > 0, "at least one image must be logged");
            scalar(0, "the tag")
        }
        Summary::Tensor => scalar(0, "the tag").and(scalar(2, "the metadata")),
        Summary::Merge => Ok(()),
    }
}
