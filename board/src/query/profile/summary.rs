//! The time and memory of each op and module, in one step or in the whole trace.

use indexmap::IndexMap;
use scopeboard_reader::trace::{Level, Purpose};
use serde::Serialize;
use ts_rs::TS;

use super::phases::ProfiledStep;
use super::{Profile, microseconds};
use crate::query::media::sample_evenly;

const MAX_ROWS: usize = 5000;
const MAX_STEPS: usize = 500;
const MAX_NAME_CHARS: usize = 400;

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ProfileSummary {
    /// An even sample, if there are very many.
    pub steps: Vec<ProfiledStep>,
    pub step_count: usize,
    pub duration: f64,
    pub has_device: bool,
    pub has_memory: bool,
    /// The costliest first.
    pub ops: Vec<ProfileRow>,
    /// Each is followed by those that it calls.
    pub modules: Vec<ProfileRow>,
    pub notes: Vec<String>,
}

/// Pairs are the CPU's and the device's.
#[derive(Clone, Default, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ProfileRow {
    pub name: String,
    /// A module's class, or `kernel` for what ran on a device.
    pub detail: String,
    /// For a module, how many others it lies in.
    pub depth: usize,
    pub calls: u64,
    /// Without what it calls.
    pub own: [f64; 2],
    pub total: [f64; 2],
    /// For a module, the part of `total` that the backward pass takes.
    pub backward: [f64; 2],
    /// For an op, the bytes that it allocated less those that it freed. For a module, those that it
    /// allocated, all in the first place.
    pub own_memory: [f64; 2],
    pub memory: [f64; 2],
}

fn add(sums: &mut [f64; 2], more: [f64; 2]) {
    *sums = [sums[0] + more[0], sums[1] + more[1]];
}

pub(super) fn shortened(name: &str) -> String {
    name.chars().take(MAX_NAME_CHARS).collect()
}

impl ProfileSummary {
    /// For the step with this number or, if there is none, for the whole trace. The rows of ops are
    /// then those of PyTorch's `key_averages()`.
    pub fn new(profile: &Profile, step: Option<i64>) -> Self {
        let Profile { trace, tree, steps, .. } = profile;
        let step = steps.iter().find(|own| step.is_some() && own.number == step);
        let mut ops = IndexMap::<(&str, bool), ProfileRow>::new();
        let row_of = Vec::from_iter(trace.activities.iter().map(|activity| {
            let name = match (activity.level, &activity.purpose) {
                (Level::Python | Level::DeviceAnnotation, _) | (_, Purpose::Module(_)) => {
                    return None;
                }
                (_, Purpose::Step(_)) => "ProfilerStep*",
                _ => &activity.name,
            };
            let is_kernel = activity.level == Level::Kernel;
            let (entry, detail) =
                (ops.entry((name, is_kernel)), if is_kernel { "kernel" } else { "" });
            let index = entry.index();
            entry.or_insert_with(|| ProfileRow {
                name: shortened(name),
                detail: detail.into(),
                ..<_>::default()
            });
            Some(index)
        }));
        let mut modules = vec![ProfileRow::default(); tree.modules.len()];
        for (index, (span, node)) in trace.spans.iter().zip(&tree.nodes).enumerate() {
            // A kernel belongs to the step that launched it.
            let began =
                span.launcher.map_or(span, |launcher| &trace.spans[launcher as usize]).start;
            if step.is_some_and(|step| !step.range.contains(&began)) {
                continue;
            }
            let (own, memory) = (node.own.map(microseconds), tree.memory(index));
            if let Some(row) = row_of[span.activity as usize].map(|at| &mut ops[at]) {
                add(&mut row.own, own);
                add(&mut row.own_memory, memory.own.map(|bytes| bytes as f64));
                if !node.repeats_parent {
                    let cpu = if row.detail.is_empty() { span.end - span.start } else { 0 };
                    add(&mut row.total, [cpu, node.device].map(microseconds));
                    add(&mut row.memory, memory.total.map(|bytes| bytes as f64));
                    row.calls += 1;
                }
            }
            if let Some(row) = node.owner.module.map(|at| &mut modules[at as usize]) {
                add(&mut row.own, own);
                add(&mut row.backward, if node.owner.is_backward { own } else { [0.0; 2] });
                row.own_memory[0] += memory.allocated as f64;
                row.calls += u64::from(node.is_call);
            }
        }
        let mut ops = Vec::from_iter(ops.into_values().filter(|row| row.calls > 0));
        let side = usize::from(profile.has_kernels);
        ops.sort_by(|a, b| b.own[side].total_cmp(&a.own[side]).then(b.own[0].total_cmp(&a.own[0])));
        let (mut modules, mut notes) = (nested(profile, modules), trace.notes.clone());
        if ops.len().max(modules.len()) > MAX_ROWS {
            notes.push("Only the first 5,000 ops and modules are listed.".into());
        }
        ops.truncate(MAX_ROWS);
        modules.truncate(MAX_ROWS);
        Self {
            steps: sample_evenly(steps.iter().cloned(), steps.len(), MAX_STEPS).collect(),
            step_count: steps.len(),
            duration: microseconds(profile.extent[1] - profile.extent[0]),
            has_device: profile.has_kernels,
            has_memory: !trace.allocations.is_empty(),
            ops,
            modules,
            notes,
        }
    }
}

/// Names the modules' rows, adds each to the totals of those around it, and puts them in order.
fn nested(profile: &Profile, mut rows: Vec<ProfileRow>) -> Vec<ProfileRow> {
    let (mut children, mut pending) = (vec![Vec::new(); rows.len()], Vec::new());
    for (index, module) in profile.tree.modules.iter().enumerate().rev() {
        let (row, name) = (&mut rows[index], module.name(&profile.trace));
        (row.name, row.detail) = (shortened(&name.label), shortened(&name.class));
        add(&mut row.total, row.own);
        add(&mut row.memory, row.own_memory);
        let ProfileRow { total, backward, memory, .. } = *row;
        let Some(parent) = module.parent.map(|parent| parent as usize) else {
            pending.push((index, 0));
            continue;
        };
        add(&mut rows[parent].total, total);
        add(&mut rows[parent].backward, backward);
        add(&mut rows[parent].memory, memory);
        children[parent].push(index);
    }
    let mut ordered = Vec::new();
    while let Some((index, depth)) = pending.pop() {
        ordered.push(ProfileRow { depth, ..std::mem::take(&mut rows[index]) });
        pending.extend(children[index].iter().map(|&child| (child, depth + 1)));
    }
    ordered
}
