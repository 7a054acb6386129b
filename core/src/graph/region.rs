//! Regions are the branches and loop bodies under construction. A region captures outside values
//! through Switch or Enter nodes.

use std::collections::HashMap;
use std::iter;

use smallvec::smallvec;

use super::tape::Tapes;
use super::{GraphData, NodeId, Output, Scope};
use crate::error::require;
use crate::op::{Flow, Op, Spec};
use crate::{Array, Result};

/// A position in [`GraphData::regions`], or `None` at top level.
pub(crate) type RegionId = Option<usize>;

pub(super) struct Region {
    parent: RegionId,
    gate: Gate,
    prefix: String,
    /// A node that runs exactly when the region runs. A node with no other input from the region
    /// gets a control dependency on the pivot.
    pivot: Option<NodeId>,
    /// The captured copy of each outside tensor, keyed by the tensor and whether a reference is
    /// needed.
    captured: HashMap<(Output, bool), Output>,
    /// Set while the region is being built as the gradient of another loop.
    pub tapes: Option<Tapes>,
}

/// How values enter a region.
#[derive(Clone)]
pub(crate) enum Gate {
    /// This output of a Switch on `condition`.
    Branch { condition: Output, side: usize },
    /// A constant Enter into this frame.
    Loop { frame: String },
}

impl GraphData {
    pub(crate) fn open_region(&mut self, scope: &Scope, gate: Gate) -> usize {
        let (parent, prefix) = (scope.region, scope.prefix.clone());
        self.regions.push(Region {
            parent,
            gate,
            prefix,
            pivot: None,
            captured: HashMap::new(),
            tapes: None,
        });
        self.regions.len() - 1
    }

    pub(crate) fn set_pivot(&mut self, region: usize, pivot: NodeId) {
        self.regions[region].pivot = Some(pivot);
    }

    pub(crate) fn pivot(&self, region: RegionId) -> Option<NodeId> {
        self.regions[region?].pivot
    }

    /// `region` and its enclosing regions, innermost first.
    pub(super) fn enclosing(&self, region: RegionId) -> impl Iterator<Item = usize> {
        iter::successors(region, |&region| self.regions[region].parent)
    }

    fn is_loop(&self, region: usize) -> bool {
        matches!(self.regions[region].gate, Gate::Loop { .. })
    }

    /// The regions to enter, outermost first, on the way from `node` to `region`.
    fn regions_to_enter(&self, node: NodeId, region: RegionId) -> Result<Vec<usize>> {
        let home = self[node].region;
        let only = |from, to| {
            self.enclosing(from).take_while(move |&r| !self.enclosing(to).any(|other| other == r))
        };
        let leaves_loop = only(home, region).any(|region| self.is_loop(region));
        require!(
            !leaves_loop,
            "'{}' is inside a while loop, and cannot be used outside it",
            self[node].name
        );
        let mut way: Vec<usize> = only(region, home).collect();
        way.reverse();
        Ok(way)
    }

    /// The tensor that represents `output` in the scope's region.
    pub(super) fn capture(
        &mut self,
        output: Output,
        scope: &Scope,
        by_ref: bool,
    ) -> Result<Output> {
        let mut output = self.replay(output, scope)?;
        for region in self.regions_to_enter(output.node, scope.region)? {
            output = match self.regions[region].captured.get(&(output, by_ref)) {
                Some(&captured) => captured,
                None => self.capture_into(output, region, scope, by_ref)?,
            };
        }
        Ok(output)
    }

    fn capture_into(
        &mut self,
        output: Output,
        region: usize,
        scope: &Scope,
        by_ref: bool,
    ) -> Result<Output> {
        let (op, inputs, side): (Op, _, _) = match self.regions[region].gate.clone() {
            Gate::Branch { condition, side } => {
                (Flow::Switch { by_ref }.into(), vec![output, condition], side)
            }
            Gate::Loop { frame } => {
                (Flow::Enter { frame, constant: true, by_ref }.into(), vec![output], 0)
            }
        };
        let specs =
            op.infer(&inputs.iter().map(|&input| self.spec(input).clone()).collect::<Vec<_>>())?;
        let name = self.names.claim(&format!("{}{}", self.regions[region].prefix, op.name()));
        let outside = Scope { region: self.regions[region].parent, ..scope.clone() };
        let node = self.push(name, op, inputs, Vec::new(), specs, &outside);
        self.nodes[node.0].region = Some(region);
        self.regions[region].captured.insert((output, by_ref), node.output(side));
        Ok(node.output(side))
    }

    /// A node in the scope's region that runs after `node`. A control edge cannot enter a loop, so
    /// for a loop a constant depends on `node`, and the constant enters the loop instead.
    pub(super) fn capture_control(&mut self, node: NodeId, scope: &Scope) -> Result<NodeId> {
        let way = self.regions_to_enter(node, scope.region)?;
        if !way.iter().any(|&region| self.is_loop(region)) {
            return Ok(node);
        }
        let value = Array::from_scalar(true);
        let specs = smallvec![Spec::of(&value)];
        let name = self.names.claim(&format!("{}control", scope.prefix));
        let outside = Scope { region: self.regions[way[0]].parent, ..scope.clone() };
        let waiter = self.push(name, Op::Const { value }, Vec::new(), vec![node], specs, &outside);
        Ok(self.capture(waiter.output(0), scope, false)?.node)
    }
}
