//! Statistics of stored weights, which are read from the model's file on demand, block by block.

mod elements;
mod quantised;
mod summary;

use indexmap::IndexSet;
use serde::Serialize;

use crate::Graph;
use crate::import::ModelFile;
use crate::ops::{OpId, Role, Weight};
use crate::text::shorten;
use crate::tree::Kind;
pub(crate) use elements::stored_bytes;

/// The most weights that are read for one node.
const MAX_ROWS: usize = 16;

/// One weight. `min`, `max` and `mean` are of its finite values, and missing if it has none.
#[derive(Debug, Default, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct WeightStatistics {
    pub name: String,
    pub shape: String,
    pub dtype: String,
    pub min: Option<f64>,
    pub max: Option<f64>,
    pub mean: Option<f64>,
    pub nans: usize,
    pub infinities: usize,
    /// A sentence that says why the values could not be read.
    pub problem: Option<String>,
}

impl Graph {
    /// Whether [`weight_statistics`](Self::weight_statistics) has any row for this node.
    pub fn has_stored_weights(&self, node_id: &str) -> bool {
        !self.stored_weights(node_id).is_empty()
    }

    /// Reads the weights of an op, or of the ops directly in a scope. `file` is the file that the
    /// graph came from. This blocks until every value has been read.
    pub fn weight_statistics(&self, node_id: &str, file: &dyn ModelFile) -> Vec<WeightStatistics> {
        let row = |(op, weight): (OpId, &Weight)| {
            let op = &self.ops.ops[op];
            let short = if op.role == Role::Weight { &op.value } else { "" };
            let name = [&weight.name, short, op.short_name()].into_iter().find(|n| !n.is_empty());
            let values = summary::read(weight, file).unwrap_or_else(|problem| WeightStatistics {
                problem: Some(problem),
                ..WeightStatistics::default()
            });
            WeightStatistics {
                name: shorten(name.unwrap_or_default(), 100),
                shape: weight.shape.as_ref().map_or("".into(), |s| shorten(&s.to_string(), 100)),
                dtype: weight.dtype.into(),
                ..values
            }
        };
        self.stored_weights(node_id).into_iter().map(row).collect()
    }

    fn stored_weights(&self, node_id: &str) -> Vec<(OpId, &Weight)> {
        let Some(node) = self.tree.find(node_id) else { return Vec::new() };
        let own = std::iter::once(&node).chain(&self.tree[node].children);
        let drawn = own.filter_map(|&node| match self.tree[node].kind {
            Kind::Op(op) => Some(op),
            _ => None,
        });
        // A weight may reach its op through other embedded ops, such as a transposition.
        let mut ops = IndexSet::new();
        for op in drawn {
            let mut pending = vec![op];
            while let Some(op) = pending.pop() {
                if ops.insert(op) {
                    pending.extend(self.ops.sources(op).filter(|&op| self.tree.is_embedded(op)));
                }
            }
        }
        let weights = |op: OpId| self.ops.ops[op].weights.iter().map(move |weight| (op, weight));
        ops.into_iter().flat_map(weights).take(MAX_ROWS).collect()
    }
}
