//! Gives each call of a module a scope of its own. A block's `relu` would otherwise be a cycle.

use foldhash::{HashMap, HashSet};

use super::Scopes;
use super::paths::{Origin, Path, Paths, Segment};
use crate::import::onnx::roles::aliases;
use crate::ops::{ModuleId, Role};

impl<'a> Scopes<'a> {
    /// TorchScript writes the second call of `relu` as `relu_1`, but only at the end of a path: the
    /// `fc` in the second call of `block` is `block/fc_1`.
    pub(super) fn number_traced_calls(&self, paths: &mut Paths<'a>) {
        let mut calls: HashMap<Vec<Segment<'a>>, u32> = HashMap::default();
        let mut later = Vec::new();
        for (index, (origin, path)) in paths.iter().enumerate() {
            let Origin::Traced(name) = *origin else { continue };
            let Some((stem, Ok(call @ 1..=1_000_000u32))) =
                name.rsplit_once('_').map(|(s, n)| (s, n.parse()))
            else {
                continue;
            };
            let Some(first) = paths.get(&Origin::Traced(stem)) else { continue };
            if self.may_be_one_module(first, path) {
                let count = calls.entry(first.segments.clone()).or_default();
                *count = (*count).max(call + 1);
                later.push((index, first.segments.clone(), call));
            }
        }
        for (index, first, mut call) in later {
            // Spreads the module's calls evenly over those of each module around it.
            let (mut inner, mut count) = (first.len().saturating_sub(1), calls[&first]);
            let mut segments = first.clone();
            for level in (0..inner).rev() {
                if let Some(&outer) =
                    calls.get(&first[..=level]).filter(|&&n| count.is_multiple_of(n))
                {
                    segments[inner].call = call % (count / outer);
                    (call, inner, count) = (call / (count / outer), level, outer);
                }
            }
            if let Some(segment) = segments.get_mut(inner) {
                segment.call = call;
            }
            paths[index].segments = segments;
        }
    }

    /// `conv` and `conv_1` are two modules if they have different weights.
    fn may_be_one_module(&self, first: &Path<'_>, later: &Path<'_>) -> bool {
        /// Enough nodes, and inputs of each, to meet a weight.
        const SAMPLE: usize = 20;
        let items = &self.flat.items;
        let stored = |weight| aliases(self.flat, weight).last();
        let weights = |path: &Path<'_>| -> HashSet<usize> {
            let nodes = path.nodes.iter().take(SAMPLE);
            let sources = nodes.flat_map(|&item| items[item].sources().take(SAMPLE));
            sources
                .filter(|&source| self.roles.roles[source] == Role::Weight)
                .filter_map(stored)
                .collect()
        };
        let (first, later) = (weights(first), weights(later));
        first.is_empty() == later.is_empty() && later.is_subset(&first)
    }

    /// Metadata does not count calls. A module is called again if the flow leaves it and comes
    /// back, and each visit begins and ends with the same operators.
    fn repeated(&self, nodes: &[usize], base: ModuleId) -> HashSet<ModuleId> {
        let mut visits: HashMap<ModuleId, Vec<[&str; 2]>> = HashMap::default();
        let mut previous = base;
        for &item in nodes.iter().filter(|&&item| self.roles.in_flow[item]) {
            let Some(module) = self.placed[item] else { continue };
            let (op_type, kept) = (self.flat.items[item].op_type, self.around(previous, module));
            for outer in self.modules.lineage(module).take_while(|&outer| outer != base) {
                let visits = visits.entry(outer).or_default();
                match visits.last_mut() {
                    Some(visit) if outer.index() <= kept.index() => visit[1] = op_type,
                    _ => visits.push([op_type; 2]),
                }
            }
            previous = module;
        }
        visits.retain(|_, all| all.len() > 1 && all.iter().all(|visit| *visit == all[0]));
        visits.into_keys().collect()
    }

    pub(super) fn split_repeated_calls(&mut self, nodes: &[usize], base: ModuleId) {
        let repeated = self.repeated(nodes, base);
        if repeated.is_empty() {
            return;
        }
        // Each module that the flow is in, with the scope of its current call.
        let mut open: Vec<(ModuleId, ModuleId)> = Vec::new();
        let mut counts: HashMap<[ModuleId; 2], u32> = HashMap::default();
        for &item in nodes {
            let Some(module) = self.placed[item] else { continue };
            let mut lineage: Vec<_> =
                self.modules.lineage(module).take_while(|&m| m != base).collect();
            lineage.reverse();
            let kept = open.iter().zip(&lineage).take_while(|(a, b)| a.0 == **b).count();
            let mut path = open[..kept].to_vec();
            for &module in &lineage[kept..] {
                let parent = path.last().map_or(base, |pair| pair.1);
                let count = counts.entry([parent, module]).or_default();
                let call = if repeated.contains(&module) { *count } else { 0 };
                *count += u32::from(self.roles.in_flow[item]);
                let name = self.modules.place(module).name.clone();
                let first = self.modules.add_child(parent, &name, self.modules[module].clone());
                path.push((module, self.modules.add_call(first, call)));
            }
            self.placed[item] = Some(path.last().map_or(base, |pair| pair.1));
            if self.roles.in_flow[item] {
                open = path;
            }
        }
    }
}
