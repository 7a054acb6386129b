//! Finds the auxiliary ops: those that only make masks, positions or sizes for the real computation.
//!
//! A pass along the flow finds where each op's values come from. A pass against the flow keeps the
//! ops that serve an op with learned values, so that a model's own results are never auxiliary.

use petgraph::visit::EdgeRef;

use super::nodes::{Kind, NodeId, Tree};
use super::unused::dead_ends;
use crate::import::holds_mask_or_positions;
use crate::ops::{Effect, Op, OpGraph, OpId, Purpose, Role};

/// A tensor with more elements than this is not a list of sizes.
const MAX_SIZES: u64 = 8;

/// What an auxiliary op makes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Auxiliary {
    /// In a recording, which has no ops for sizes, these are small constants.
    Sizes,
    /// In a recording, a result that nothing uses.
    DeadEnd,
    /// Masks or positions.
    Masks,
}

/// Where values come from. An op has the highest origin of its inputs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Origin {
    Literal,
    Size,
    Mask,
    /// The model's inputs, without any weight.
    Data,
    Learned,
}

/// Marks the nodes that hold only auxiliary ops, and the links that are about sizes.
pub(super) fn mark(tree: &mut Tree, graph: &OpGraph, effects: &[Effect], flow: &[OpId]) {
    let analysis = Analysis::new(graph, effects, flow);
    for id in tree.subtree(NodeId::ROOT).into_iter().skip(1).rev() {
        let mut children = tree[id].children.iter().map(|&child| tree[child].auxiliary);
        tree[id].auxiliary = match tree[id].kind {
            Kind::Op(op) => analysis.found[op.index()],
            _ => children.try_fold(Auxiliary::Sizes, |all, one| Some(all.max(one?))),
        };
    }
    let mut links = std::mem::take(&mut tree.links);
    for link in &mut links {
        link.sizes = !(graph.recorded && link.edge.control)
            && matches!(tree[link.to].kind, Kind::Op(op) if analysis.is_size_edge(link.source, op));
    }
    tree.links = links;
}

struct Analysis<'a> {
    graph: &'a OpGraph,
    /// This and the next two are indexed by op.
    effects: &'a [Effect],
    origins: Vec<Origin>,
    found: Vec<Option<Auxiliary>>,
}

impl<'a> Analysis<'a> {
    fn new(graph: &'a OpGraph, effects: &'a [Effect], flow: &[OpId]) -> Self {
        // The source of a loop's back edge comes later in the flow, and counts as data until then.
        let (origins, found) = (vec![Origin::Data; flow.len()], vec![None; flow.len()]);
        let mut this = Self { graph, effects, origins, found };
        for &op in flow {
            this.origins[op.index()] = this.origin(op);
        }
        let has_outputs =
            graph.recorded || graph.ops.node_weights().any(|op| op.role == Role::Output);
        let dead = dead_ends(graph, flow);
        for &op in flow.iter().rev() {
            let dead_end = dead[op.index()].then_some(Auxiliary::DeadEnd);
            this.found[op.index()] = match this.origins[op.index()] {
                Origin::Data if dead_end.is_some() => dead_end,
                _ => this.classify(op, has_outputs).or(dead_end),
            };
        }
        this
    }

    /// Whether an edge carries only a size, or is read only for its size.
    fn is_size_edge(&self, source: OpId, target: OpId) -> bool {
        let reads_size =
            matches!(self.effects[target.index()], Effect::ReadsSize | Effect::FillsLike)
                || self.origins[source.index()] == Origin::Learned;
        (self.found[source.index()] == Some(Auxiliary::Sizes) && !self.graph.recorded)
            || (self.found[target.index()].is_some_and(|made| made != Auxiliary::DeadEnd)
                && reads_size)
    }

    fn operands(&self, op: OpId) -> impl Iterator<Item = OpId> {
        let edges = self.graph.ops.edges_directed(op, petgraph::Incoming);
        edges.filter(|edge| !edge.weight().control).map(|edge| edge.source())
    }

    /// The ops of the model that take an op's values.
    fn users(&self, op: OpId) -> impl Iterator<Item = OpId> {
        let edges = self.graph.outputs(op).filter(|edge| !edge.weight().control);
        edges.map(|edge| edge.target()).filter(|&user| {
            let user = &self.graph.ops[user];
            user.purpose != Purpose::Housekeeping && user.role != Role::Summary
        })
    }

    /// An exporter wrote it. In a graph that a person built op by op, a range may well be the data.
    fn is_exported(&self, op: &Op) -> bool {
        op.anonymous || self.graph.whole_model
    }

    fn origin(&self, id: OpId) -> Origin {
        let op = &self.graph.ops[id];
        let origins = || self.operands(id).map(|source| self.origins[source.index()]);
        let highest = origins().max().unwrap_or(Origin::Literal);
        let origin = match (op.role, self.effects[id.index()]) {
            (Role::Weight, _) if op.weights.len() == 1 && is_literal(op) => Origin::Literal,
            (Role::Input | Role::Weight, _) if holds_mask_or_positions(op) => Origin::Mask,
            (Role::Weight | Role::Variable, _) => Origin::Learned,
            _ if !op.weights.is_empty() && op.role != Role::Argument => Origin::Learned,
            (Role::Constant, _) if self.is_exported(op) && is_small(op) => Origin::Literal,
            (Role::Input | Role::Constant, _) => highest.max(Origin::Data),
            (_, Effect::ReadsSize) => Origin::Size,
            (Role::Argument, _) => highest,
            (_, Effect::FillsLike) => Origin::Mask,
            (_, Effect::Fills) if highest == Origin::Size || self.is_exported(op) => {
                highest.max(Origin::Mask)
            }
            // Edges are listed from the last input to the first.
            (_, Effect::Converts) => origins().last().unwrap_or(highest),
            (_, Effect::Other | Effect::Softmax | Effect::Attention) => highest.max(Origin::Data),
            _ => highest,
        };
        let is_tensor = op.shape(0).is_some_and(|shape| shape.sizes.len() > 1) && !is_small(op);
        let is_flags = self.graph.recorded && op.dtypes.first() == Some(&"bool");
        match origin {
            Origin::Size if is_tensor => Origin::Mask,
            Origin::Literal if is_flags => Origin::Mask,
            _ => origin,
        }
    }

    /// Its users must be classified already.
    fn classify(&self, id: OpId, has_outputs: bool) -> Option<Auxiliary> {
        let op = &self.graph.ops[id];
        let is_result = self.users(id).any(|user| self.graph.ops[user].role == Role::Output);
        let is_constant = op.role == Role::Constant && self.origins[id.index()] == Origin::Literal;
        if !(matches!(op.role, Role::Compute | Role::Argument) || is_constant)
            || op.purpose != Purpose::Model
            || is_result
            || op.error.is_some()
        {
            return None;
        }
        let is_auxiliary = |user: OpId| self.found[user.index()].is_some();
        let is_unused = self.users(id).next().is_none();
        let serves = |least: Origin| {
            (is_unused && has_outputs)
                || self
                    .users(id)
                    .any(|user| is_auxiliary(user) || self.origins[user.index()] >= least)
        };
        let of_users = || self.users(id).filter_map(|user| self.found[user.index()]).max();
        match self.origins[id.index()] {
            Origin::Literal if !is_unused && self.users(id).all(is_auxiliary) => of_users(),
            Origin::Literal if !self.is_exported(op) || !is_small(op) => None,
            Origin::Literal | Origin::Size => serves(Origin::Data).then_some(Auxiliary::Sizes),
            Origin::Mask => serves(Origin::Learned).then_some(Auxiliary::Masks),
            Origin::Data => self.only_masks(id).then_some(Auxiliary::Masks),
            Origin::Learned => None,
        }
    }

    /// Whether an op on the model's inputs, such as `ids != 0`, does nothing but mask attention.
    fn only_masks(&self, op: OpId) -> bool {
        let is_plain = matches!(
            self.effects[op.index()],
            Effect::Elementary | Effect::Selects | Effect::Converts | Effect::Fills
        );
        let reads_size = |user: OpId| self.origins[user.index()] < Origin::Data;
        let mut users = self.users(op).filter(|&user| !reads_size(user)).peekable();
        is_plain
            && users.peek().is_some()
            && users.all(|user| self.found[user.index()].is_some() || self.masks_scores(user, op))
    }

    /// Whether `user` applies `mask` to the scores of an attention.
    fn masks_scores(&self, user: OpId, mask: OpId) -> bool {
        let is_softmax = |op: OpId| self.effects[op.index()] == Effect::Softmax;
        let has_scores = || {
            let mut operands = self.operands(user).take(4);
            operands.any(|op| {
                self.origins[op.index()] == Origin::Learned
                    && self.graph.ops[op].role == Role::Compute
            })
        };
        match self.effects[user.index()] {
            Effect::Attention => {
                let inputs = self.graph.inputs(user);
                inputs.iter().position(|edge| edge.source() == mask).is_some_and(|at| at >= 3)
            }
            Effect::Elementary | Effect::Selects => {
                let near = |op: OpId| self.users(op).take(4);
                has_scores()
                    && near(user).any(|next| is_softmax(next) || near(next).any(is_softmax))
            }
            _ => false,
        }
    }
}

/// Whether its output is known to have no more elements than a list of sizes.
fn is_small(op: &Op) -> bool {
    let shape = op.shape(0).or_else(|| op.weights.first()?.shape.as_ref());
    shape.is_some_and(|shape| {
        shape.sizes.iter().all(|&size| size >= 0) && shape.elements() <= MAX_SIZES
    })
}

/// Exporters store sizes and plain numbers as if they were weights.
fn is_literal(op: &Op) -> bool {
    let weight = &op.weights[0];
    let is_scalar = weight.shape.as_ref().is_some_and(|shape| shape.sizes.is_empty());
    weight.trainable != Some(true)
        && (is_scalar || (weight.dtype.starts_with("int") && is_small(op)))
}
