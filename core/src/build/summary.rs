//! Ops whose results a [`FileWriter`](crate::FileWriter) logs.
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

use super::{add_node, composite, current_scope, graph_of, node};
use crate::error::invalid;
use crate::op::{self, Op};
use crate::{Graph, Operand, Tensor};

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

/// Logs a number as one point of a curve. The tag is the node's full name, such as `train/loss`.
///
/// Characters that a name cannot hold become underscores.
#[track_caller]
pub fn scalar(name: &str, value: impl Into<Operand>) -> Summary {
    let value = value.into();
    let graph = graph_of([&value]);
    let allowed = |c: char| c.is_ascii_alphanumeric() || "_.-/".contains(c);
    let name = name.trim_matches('/').replace(|c| !allowed(c), "_");
    let tensor = composite(&graph, if name.is_empty() { "ScalarSummary" } else { &name }, || {
        let tag = Operand::from(current_scope().trim_end_matches('/')).into_tensor("tags", None);
        Ok(node!(op::Summary::Scalar, tag, value.into_tensor("values", None)))
    });
    graph.lock().summaries.push(tensor.operation().outcome().clone());
    Summary(tensor)
}

/// One summary that holds all of these. Their tags must differ.
#[track_caller]
pub fn merge<'a>(summaries: impl IntoIterator<Item = &'a Summary>) -> Summary {
    merged(summaries.into_iter().map(|summary| summary.tensor().into()).collect())
}

/// One summary that holds all that the default graph has by now.
#[track_caller]
pub fn merge_all() -> Summary {
    let graph = Graph::current();
    let summaries = graph.lock().summaries.clone();
    merged(
        summaries
            .into_iter()
            .map(|id| crate::Operation::new(&graph, id).output(0).into())
            .collect(),
    )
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
