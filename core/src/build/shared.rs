//! Variables that are found by name, so that a model can be applied twice with the same weights.

use std::panic::Location;

use super::{
    constant_as, failed, fill, name_scope, random_normal, random_uniform, truncated_normal,
};
use crate::error::{invalid, require};
use crate::{DType, Graph, Result, Shape, Tensor, Variable};

/// Whether [`get_variable`] makes variables or finds them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Reuse {
    /// As the enclosing [`variable_scope`] does. At top level, asking for a variable twice is an error.
    #[default]
    Inherit,
    /// Each variable must exist.
    Always,
    /// A variable is made if it does not exist.
    Auto,
}

/// The initial value of a variable. The random ones follow [the graph's seed](Graph::set_seed).
///
/// A weight's last axis is its outputs, the one before is its inputs, and any others are a window.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Init {
    /// Every element has this value.
    Constant(f64),
    /// Normal, with mean 0 and this standard deviation.
    Normal(f64),
    /// Uniform, with the variance 2 / (inputs + outputs).
    GlorotUniform,
    /// Truncated normal, with the variance 2 / inputs.
    HeNormal,
}

/// A [`name_scope`] that also prefixes the names in [`get_variable`].
///
/// Opening it again gives new nodes the prefix `name_1/`, but variables the same prefix as before.
///
/// ```
/// use scopeboard_core::*;
///
/// let scale = || get_variable("scale", DType::F32, [3], Init::Constant(1.0));
/// let first = variable_scope("model", Reuse::Inherit, scale);
/// let again = variable_scope("model", Reuse::Always, scale);
/// assert_eq!([first.name()?, again.name()?], ["model/scale:0", "model/scale:0"]);
/// # Ok::<(), scopeboard_core::Error>(())
/// ```
#[track_caller]
pub fn variable_scope<T>(name: &str, reuse: Reuse, build: impl FnOnce() -> T) -> T {
    enter_variable_scope(&Graph::current(), name, reuse, build)
}

#[track_caller]
pub(super) fn enter_variable_scope<T>(
    graph: &Graph,
    name: &str,
    reuse: Reuse,
    build: impl FnOnce() -> T,
) -> T {
    let _scope = graph.enter(Location::caller(), |data, scope| {
        if !name.is_empty() {
            scope.prefix = data.claim_scope(&scope.prefix, name)?;
            scope.variable_prefix += &format!("{}/", name.trim_end_matches('/'));
        }
        scope.reuse = if reuse == Reuse::Inherit { scope.reuse } else { reuse };
        Ok(())
    });
    build()
}

/// The variable of this name in the current [`variable_scope`], which says whether it is new.
/// Name scopes do not count. A new variable is trainable, and one that exists must have this dtype
/// and shape.
///
/// If another node has the name, ignoring case, the variable's node gets a suffix, as in TensorFlow.
/// A checkpoint uses the node's name.
#[track_caller]
pub fn get_variable(name: &str, dtype: DType, shape: impl Into<Shape>, init: Init) -> Variable {
    let graph = Graph::current();
    let _caller = graph.attribute_to(Location::caller());
    find_or_make(&graph, name, dtype, &shape.into(), init)
        .unwrap_or_else(|error| Variable::carrying(failed(&graph, error)))
}

fn find_or_make(
    graph: &Graph,
    name: &str,
    dtype: DType,
    shape: &Shape,
    init: Init,
) -> Result<Variable> {
    let scope = graph.lock().scope();
    let name = format!("{}{name}", scope.variable_prefix);
    let existing = graph.lock().shared_variables.get(&name).copied();
    if let Some(id) = existing {
        require!(
            scope.reuse != Reuse::Inherit,
            "the variable '{name}' already exists: give this one another name, or share it with Reuse::Always or Reuse::Auto"
        );
        let variable = Variable::new(graph, id);
        let (own_dtype, own_shape) = (variable.dtype()?, variable.shape()?);
        require!(
            own_dtype == dtype && own_shape.merge(shape, "").is_ok(),
            "the variable '{name}' is {own_dtype} of shape {own_shape}, and cannot be shared as {dtype} of shape {shape}"
        );
        return Ok(variable);
    }
    require!(
        scope.reuse != Reuse::Always,
        "the variable '{name}' does not exist, so it cannot be reused"
    );
    let sizes = shape.sizes().ok_or_else(|| {
        invalid!("the new variable '{name}' needs a complete shape, but has {shape}")
    })?;
    let initial = || name_scope("Initializer", || init.value(dtype, &sizes)).into();
    let variable = name_scope("", || Variable::build(graph, &name, true, initial));
    let id = variable.id()?.node;
    graph.lock().shared_variables.insert(name, id);
    Ok(variable)
}

impl Init {
    fn value(self, dtype: DType, sizes: &[usize]) -> Tensor {
        /// The standard deviation of a standard normal distribution that is cut at ±2.
        const TRUNCATED_DEVIATION: f64 = 0.879_625_661_034_239_8;
        let (window, inputs, outputs) = match sizes {
            [] => (&[][..], 1, 1),
            [size] => (&[][..], *size, *size),
            [window @ .., inputs, outputs] => (window, *inputs, *outputs),
        };
        let fan = |count: usize| {
            window.iter().fold(count as f64, |fan, &size| fan * size as f64).max(1.0)
        };
        let float =
            |value: f64| constant_as(value, if dtype == DType::F64 { dtype } else { DType::F32 });
        let value = match self {
            Self::Constant(value) => return fill(sizes, converted(value, dtype)),
            Self::Normal(deviation) => random_normal(sizes, 0, float(deviation), None),
            Self::GlorotUniform => {
                let limit = (6.0 / fan(inputs + outputs)).sqrt();
                random_uniform(sizes, float(-limit), float(limit), None)
            }
            Self::HeNormal => truncated_normal(
                sizes,
                0,
                float((2.0 / fan(inputs)).sqrt() / TRUNCATED_DEVIATION),
                None,
            ),
        };
        if dtype.is_float() {
            value
        } else {
            failed(value.graph(), invalid!("{self:?} gives floats, not {dtype}"))
        }
    }
}

fn converted(value: f64, dtype: DType) -> Tensor {
    if dtype.is_float() {
        constant_as(value, dtype)
    } else {
        constant_as(value, DType::F64).cast(dtype)
    }
}
