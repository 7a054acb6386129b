//! Nests a trace's spans by PyTorch's rules, and finds the module that each one works for.

use std::cmp::Reverse;

use foldhash::HashMap;
use scopeboard_reader::trace::{Allocation, Level, ModuleName, Purpose, Span, Trace};

pub(super) struct Tree {
    /// The indexes of the spans by start, so that a parent comes before its children.
    pub order: Vec<u32>,
    /// One for each span.
    pub nodes: Vec<Node>,
    /// One for each span, or none if the trace has no allocations.
    memory: Vec<Memory>,
    /// A module comes after the one that first called it.
    pub modules: Vec<Module>,
}

/// Pairs of times are the CPU's and the device's, in nanoseconds.
#[derive(Clone, Copy, Default)]
pub(super) struct Node {
    parent: Option<u32>,
    /// Without its children.
    pub own: [i64; 2],
    /// The time of the kernels that it and its children launched.
    pub device: i64,
    pub owner: Owner,
    /// Its depth without the calls of Python functions, and with them.
    pub depth: [u8; 2],
    /// It is the only child of a span with the same name, and so counts as no further call.
    pub repeats_parent: bool,
    /// It is a call of `owner.module`.
    pub is_call: bool,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Owner {
    pub module: Option<u32>,
    /// The activity of the op that the module itself called.
    pub op: Option<u32>,
    pub is_backward: bool,
}

/// In bytes. Pairs are the CPU's and the device's, less what was freed.
#[derive(Clone, Copy, Default)]
pub(super) struct Memory {
    pub total: [i64; 2],
    pub own: [i64; 2],
    /// What it allocated by itself, freed or not. With a device, only the device's memory counts.
    pub allocated: i64,
}

pub(super) struct Module {
    activity: u32,
    pub parent: Option<u32>,
}

impl Module {
    pub fn name<'a>(&self, trace: &'a Trace) -> &'a ModuleName {
        match &trace.activities[self.activity as usize].purpose {
            Purpose::Module(name) => name,
            _ => unreachable!("only the activity of a module makes one"),
        }
    }
}

impl Tree {
    pub fn new(trace: &Trace) -> Self {
        let mut order = Vec::from_iter(0..trace.spans.len() as u32);
        order.sort_by_key(|&at| {
            (trace.spans[at as usize].start, Reverse(trace.spans[at as usize].end))
        });
        let nodes = vec![Node::default(); order.len()];
        let mut tree = Self { order, nodes, memory: Vec::new(), modules: Vec::new() };
        tree.nest(trace);
        tree.add_times(trace);
        tree.add_memory(trace);
        tree.add_owners(trace);
        tree
    }

    pub fn memory(&self, span: usize) -> Memory {
        self.memory.get(span).copied().unwrap_or_default()
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.order) + size_of_val(&*self.nodes) + size_of_val(&*self.memory)
    }

    /// A span's parent is the innermost one on its thread that holds all of it.
    fn nest(&mut self, trace: &Trace) {
        let mut open = vec![Vec::<u32>::new(); trace.threads.len()];
        let mut children = vec![0_u8; self.nodes.len()];
        for &index in &self.order {
            let span = &trace.spans[index as usize];
            let open = &mut open[span.thread as usize];
            let ends_before = |&mut at: &mut u32| {
                let end = trace.spans[at as usize].end;
                span.start >= end || span.end > end
            };
            while open.pop_if(ends_before).is_some() {}
            if let Some(&parent) = open.last() {
                let above = &trace.activities[trace.spans[parent as usize].activity as usize];
                let is_hidden = above.level == Level::Python && above.purpose == Purpose::Other;
                let [shown, all] = self.nodes[parent as usize].depth;
                let node = &mut self.nodes[index as usize];
                node.depth = [shown.saturating_add((!is_hidden).into()), all.saturating_add(1)];
                node.parent = Some(parent).filter(|_| !above.level.is_on_device());
                children[parent as usize] = children[parent as usize].saturating_add(1);
            }
            open.push(index);
        }
        for (node, span) in self.nodes.iter_mut().zip(&trace.spans) {
            node.repeats_parent = node.parent.is_some_and(|parent| {
                children[parent as usize] == 1
                    && trace.spans[parent as usize].activity == span.activity
            });
        }
    }

    fn add_times(&mut self, trace: &Trace) {
        let level = |span: &Span| trace.activities[span.activity as usize].level;
        for span in &trace.spans {
            // A kernel counts for the op that called the driver.
            let mut launcher = span.launcher;
            while let Some(call) =
                launcher.filter(|&at| level(&trace.spans[at as usize]) == Level::Runtime)
            {
                launcher = self.nodes[call as usize].parent;
            }
            if let Some(op) = launcher {
                let own = &mut self.nodes[op as usize].own[1];
                *own = own.saturating_add(span.end - span.start);
            }
        }
        for &index in self.order.iter().rev() {
            let (span, node) = (&trace.spans[index as usize], &mut self.nodes[index as usize]);
            let (time, side) = (span.end - span.start, usize::from(level(span).is_on_device()));
            node.own[side] += time;
            node.device = node.device.saturating_add(node.own[1]);
            if let (Some(parent), device) = (node.parent, node.device) {
                let parent = &mut self.nodes[parent as usize];
                parent.own[0] = parent.own[0].saturating_sub(time);
                parent.device = parent.device.saturating_add(device);
            }
        }
    }

    /// As in PyTorch, a span has the allocations of every thread while it lasts.
    fn add_memory(&mut self, trace: &Trace) {
        let all = &trace.allocations;
        if all.is_empty() {
            return;
        }
        let has_device = all.iter().any(|allocation| allocation.is_on_device);
        let mut sums = vec![[0_i64; 3]];
        for &Allocation { bytes, is_on_device, .. } in all {
            let mut sum = sums[sums.len() - 1];
            sum[usize::from(is_on_device)] = sum[usize::from(is_on_device)].wrapping_add(bytes);
            sum[2] = sum[2].wrapping_add(if is_on_device == has_device { bytes.max(0) } else { 0 });
            sums.push(sum);
        }
        self.memory = vec![Memory::default(); self.nodes.len()];
        for (index, span) in trace.spans.iter().enumerate() {
            if trace.activities[span.activity as usize].level.is_on_device() {
                continue;
            }
            let before = sums[all.partition_point(|allocation| allocation.time < span.start)];
            let after = sums[all.partition_point(|allocation| allocation.time <= span.end)];
            let [cpu, device, allocated] = [0, 1, 2].map(|at| after[at].wrapping_sub(before[at]));
            self.memory[index].total = [cpu, device];
            let parent = self.nodes[index].parent.map(|parent| (parent as usize, -1));
            for (at, sign) in [(index, 1)].into_iter().chain(parent) {
                let add = |sum: i64, bytes: i64| sum.wrapping_add(bytes.wrapping_mul(sign));
                let memory = &mut self.memory[at];
                memory.own = [add(memory.own[0], cpu), add(memory.own[1], device)];
                memory.allocated = add(memory.allocated, allocated);
            }
        }
    }

    /// A span works for the module whose call it lies in. A node of the backward pass works for the
    /// module whose op it differentiates.
    fn add_owners(&mut self, trace: &Trace) {
        let has_path =
            |purpose: &Purpose| matches!(purpose, Purpose::Module(name) if name.path.is_some());
        let has_paths = trace.activities.iter().any(|activity| has_path(&activity.purpose));
        let (mut modules, mut forward) = (HashMap::default(), HashMap::<u32, Owner>::default());
        // With a hook on its output, a backward node's number is only on the span inside it.
        let inner_number = |(span, node): (&Span, &Node)| {
            let outer = &trace.spans[node.parent? as usize];
            let is_backward =
                trace.activities[outer.activity as usize].purpose == Purpose::Backward;
            node.parent.zip(span.sequence).filter(|_| is_backward && outer.sequence.is_none())
        };
        let inner_numbers: HashMap<u32, u32> =
            trace.spans.iter().zip(&self.nodes).filter_map(inner_number).collect();
        for &index in &self.order {
            let span = &trace.spans[index as usize];
            let activity = &trace.activities[span.activity as usize];
            let parent = self.nodes[index as usize].parent;
            let mut owner = parent.map_or(Owner::default(), |it| self.nodes[it as usize].owner);
            match activity.purpose {
                // A trace that has each module under two names is read by the better ones.
                Purpose::Module(_) if has_path(&activity.purpose) == has_paths => {
                    let module = *modules.entry(span.activity).or_insert_with(|| {
                        self.modules.push(Module { activity: span.activity, parent: owner.module });
                        self.modules.len() as u32 - 1
                    });
                    owner = Owner { module: Some(module), op: None, ..owner };
                    self.nodes[index as usize].is_call = !owner.is_backward;
                }
                Purpose::Backward => {
                    let number = span.sequence.or_else(|| inner_numbers.get(&index).copied());
                    let op = number.and_then(|number| forward.get(&number));
                    owner = Owner { is_backward: true, ..op.copied().unwrap_or_default() };
                }
                _ if activity.level == Level::Op => {
                    owner.op = owner.op.or(Some(span.activity));
                    forward.extend(span.sequence.filter(|_| !owner.is_backward).zip(Some(owner)));
                }
                _ => {}
            }
            self.nodes[index as usize].owner = owner;
        }
    }
}
