//! Ops whose results a [`FileWriter`](crate::FileWriter) logs.
//!
//! A summary's tag is its node's full name, such as `train/loss`. Characters that are not valid in
//! a name become underscores.
//!
//! ```
//! use scopeboard_core::{FileWriter, Session, constant, summary};
//!
//! # let temp = tempfile::tempdir()?;
//! # let logdir = temp.path();
//! summary::scalar("loss", constant(0.25));
//! let summaries = summary::merge_all();
//!
//! let session = Session::new();
//! let writer = FileWriter::with_graph(logdir, &session)?;
//! writer.add_summary(session.run(&summaries)?, 0)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

use prost::Message;
use scopeboard_writer::proto::{PluginData, SummaryMetadata};

use super::{
    add_node, composite, control_dependencies, current_scope, graph_of, identity_n, name_scope,
    node, stack, without_control_dependencies,
};
use crate::error::invalid;
use crate::op::{self, Op};
use crate::{Array, DType, ErrorKind, Graph, Operand, Operation, Result, Tensor};

/// A summary op. Fetching it gives the bytes that
/// [`FileWriter::add_summary`](crate::FileWriter::add_summary) takes.
#[derive(Clone, Debug)]
pub struct Summary(Tensor);

impl Summary {
    /// The string scalar that holds the encoded summary.
    pub fn tensor(&self) -> &Tensor {
        &self.0
    }
}

/// Logs a number as one point of a curve.
#[track_caller]
pub fn scalar(name: &str, value: impl Into<Operand>) -> Summary {
    tagged(name, op::Summary::Scalar, value.into())
}

/// Logs the distribution of a tensor's elements. NaN and infinities are counted in `TAG/non_finite`.
#[track_caller]
pub fn histogram(name: &str, values: impl Into<Operand>) -> Summary {
    tagged(name, op::Summary::Histogram, values.into())
}

/// Logs the first `count` of a batch of float images: (batch, height, width, 1, 3 or 4 channels).
///
/// An image's largest magnitude is white. Zero is black, or grey if the image has negative values.
#[track_caller]
pub fn image(name: &str, images: impl Into<Operand>, count: usize) -> Summary {
    tagged(name, op::Summary::Image { max_images: count }, images.into())
}

/// Logs a string as Markdown, or a vector or matrix of strings as a table.
#[track_caller]
pub fn text(name: &str, strings: impl Into<Operand>) -> Summary {
    tagged(name, op::Summary::Tensor, strings.into())
}

#[track_caller]
fn tagged(name: &str, op: op::Summary, value: Operand) -> Summary {
    let graph = graph_of([&value]);
    let allowed = |c: char| c.is_ascii_alphanumeric() || "_.-/".contains(c);
    let name = name.trim_matches('/').replace(|c| !allowed(c), "_");
    let tensor =
        composite(&graph, if name.is_empty() { Op::from(op).name() } else { &name }, || {
            let argument = Op::from(op).signature().args[0].name;
            let tag =
                Operand::from(current_scope().trim_end_matches('/')).into_tensor(argument, None);
            let value = value.into_tensor("values", None);
            Ok(match op {
                op::Summary::Tensor => node!(op, tag, &value, text_metadata(value.dtype()?)?),
                _ => node!(op, tag, value),
            })
        });
    graph.lock().summaries.push(tensor.operation().outcome().clone());
    Summary(tensor)
}

fn text_metadata(found: DType) -> Result<Array> {
    if found != DType::String {
        return Err(ErrorKind::WrongDType {
            argument: "strings",
            found,
            expected: "string".into(),
        }
        .into());
    }
    let plugin_data = Some(PluginData { plugin_name: "text".into(), content: Vec::new() });
    Ok(Array::from_scalar(SummaryMetadata { plugin_data, ..Default::default() }.encode_to_vec()))
}

/// Logs three curves for each variable that an [`Optimizer`](crate::Optimizer)'s step updates.
///
/// | Tag | Value |
/// | --- | --- |
/// | `weight_norm/NAME` | The Euclidean norm of the variable, before the step |
/// | `gradient_norm/NAME` | The norm of the gradient that the step applies |
/// | `update_ratio/NAME` | The norm of the change, divided by the weight norm; 1 if the variable was all zeros |
///
/// **Fetching this summary runs the training step**, so fetch the summary and the step together.
/// [`merge_all`] does not include this summary.
///
/// ```
/// use scopeboard_core::*;
///
/// let w = variable([3.0, 4.0]).named("w");
/// let train = Optimizer::adam(0.1).minimize(&w.square().sum())?;
/// let norms = summary::norms(&train);
///
/// let session = Session::new();
/// session.run(global_variables_initializer())?;
/// # let logdir = tempfile::tempdir()?;
/// let writer = FileWriter::with_graph(&logdir, &session)?;
/// for step in 0..100 {
///     let (norms, ()) = session.run(((step % 10 == 0).then_some(&norms), &train))?;
///     if let Some(norms) = norms {
///         writer.add_summary(norms, step)?;
///     }
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[track_caller]
pub fn norms(step: &Operation) -> Summary {
    let graph = step.graph();
    Summary(composite(graph, "norms", || {
        let (id, name) = (step.id()?, step.name()?);
        let updates = graph.lock().steps.get(&id).cloned();
        let (mut tags, mut values) = (Vec::new(), Vec::new());
        for update in updates.ok_or_else(|| invalid!("'{name}' is not an optimizer's step"))? {
            let [variable, gradient, updated] =
                [update.variable, update.gradient, update.updated].map(|id| Tensor::new(graph, id));
            let name = variable.operation().name()?;
            tags.extend(
                ["weight_norm", "gradient_norm", "update_ratio"]
                    .map(|kind| format!("{kind}/{name}")),
            );
            // The page moves nodes that depend on a gradient out of the main graph, so this
            // dependency keeps the norms from crowding the model.
            values.extend(name_scope(&name, || {
                // This does not depend on the update, so it takes the variable's `read` node, which is
                // older than the update and runs first.
                let before = without_control_dependencies(|| {
                    identity_n([&variable, &gradient]).swap_remove(0)
                });
                control_dependencies([&gradient], || measure(&before, &gradient, &updated))
            }));
        }
        let tags = Operand::from(tags).into_tensor("tags", None);
        Ok(node!(op::Summary::Scalar, tags, stack(values, 0)))
    }))
}

fn measure(variable: &Tensor, gradient: &Tensor, updated: &Tensor) -> [Tensor; 3] {
    // The square of a vanishing or exploding gradient would underflow or overflow float32.
    let norm = |x: &Tensor| x.cast(DType::F64).square().sum().sqrt();
    let (weight, change) = (norm(variable), norm(&(updated - variable)));
    let size = weight.equal(0).select(change.maximum(f64::MIN_POSITIVE), &weight);
    [weight, norm(gradient), change / size]
}

/// Merges summaries into one. Their tags must differ.
#[track_caller]
pub fn merge<'a>(summaries: impl IntoIterator<Item = &'a Summary>) -> Summary {
    merged(summaries.into_iter().map(|summary| summary.tensor().into()).collect())
}

/// Merges all the summaries that have been added to the default graph so far.
#[track_caller]
pub fn merge_all() -> Summary {
    let graph = Graph::current();
    let summaries = graph.lock().summaries.clone();
    merged(summaries.into_iter().map(|id| Operation::new(&graph, id).output(0).into()).collect())
}

#[track_caller]
fn merged(inputs: Vec<Operand>) -> Summary {
    if inputs.is_empty() {
        return Summary(super::failed(
            &Graph::current(),
            invalid!("there are no summaries to merge"),
        ));
    }
    Summary(add_node("MergeSummary", Op::Summary(op::Summary::Merge), inputs, &[]).output(0))
}
