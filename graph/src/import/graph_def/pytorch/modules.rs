//! Replaces the scopes that a trace's names spell with the model's true modules.

use std::ops::Range;

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::callees::{self, Callee, Caller};
use super::calls::{self, Call, Step};
use super::scope_names::{self, is_whole_module};
use crate::ops::{Module, ModuleId, Modules, OpGraph, OpId, Role};

/// `order` is a topological order. If it is `ordered`, it is the one in which the ops ran.
pub(super) fn recover(graph: &mut OpGraph, order: &[OpId], ordered: bool) {
    let mut recovery = Recovery {
        graph,
        modules: Modules::default(),
        scopes: vec![ModuleId::ROOT],
        by_scope: HashMap::from_iter([(ModuleId::ROOT, ModuleId::ROOT)]),
        by_path: HashMap::default(),
        placed: vec![None; order.len()],
    };
    recovery.place_steps(&calls::steps(graph, order), ordered);
    order.iter().rev().for_each(|&op| recovery.place_other(op));
    let Recovery { modules, placed, .. } = recovery;
    graph.modules = modules;
    for (op, module) in graph.ops.node_weights_mut().zip(placed) {
        op.module = module.expect("the order has every op");
    }
}

struct Recovery<'a> {
    /// Its modules are still the scopes of the trace.
    graph: &'a OpGraph,
    modules: Modules,
    /// For each true module, its scope in the trace.
    scopes: Vec<ModuleId>,
    /// The first true module of each scope.
    by_scope: HashMap<ModuleId, ModuleId>,
    /// The true module of each path that weights have.
    by_path: HashMap<ModuleId, ModuleId>,
    /// For each op, its true module.
    placed: Vec<Option<ModuleId>>,
}

/// A true module whose calls are yet to be divided.
struct Pending {
    module: ModuleId,
    path: Option<ModuleId>,
    calls: Vec<Range<usize>>,
}

impl Recovery<'_> {
    fn place_steps(&mut self, steps: &[Step], ordered: bool) {
        let (graph, traced) = (self.graph, &self.graph.modules);
        let whole = Vec::from_iter(Some(0..steps.len()));
        let mut pending = vec![(0, Pending { module: ModuleId::ROOT, path: None, calls: whole })];
        while let Some((level, Pending { module, path, calls: ranges })) = pending.pop() {
            let mut calls = Vec::new();
            for range in ranges {
                for step in &steps[range.clone()] {
                    self.placed[step.op.index()] = Some(module);
                }
                calls.extend(calls::within(graph, steps, range, (level, path)));
            }
            let caller = Caller { traced, scope: self.scopes[module.index()], path, ordered };
            let is_single_op = |call: &Call| {
                let scope = &traced.place(call.scope).name;
                steps[call.steps.clone()].iter().all(|at| is_whole_module(scope, &graph.ops[at.op]))
            };
            let mut by_callee = IndexMap::<Callee, Vec<&Call>, RandomState>::default();
            for (callee, call) in caller.callees(&calls, is_single_op).into_iter().zip(&calls) {
                by_callee.entry(callee).or_default().push(call);
            }
            let about = &self.modules[module];
            let title = about.title.as_deref().or(about.name_in_tags.as_deref());
            let described = caller.describe(&by_callee.keys().collect::<Vec<_>>(), title);
            for ((callee, calls), (name, about)) in by_callee.into_iter().zip(described) {
                let first = self.add(module, &name, about, callee.scope);
                let module = self.modules.add_call(first, callee.call);
                self.scopes.resize(self.modules.places().len(), callee.scope);
                let path = calls.iter().find_map(|call| call.path);
                path.map(|path| self.by_path.entry(path).or_insert(module));
                let calls = calls.iter().map(|call| call.steps.clone()).collect();
                pending.push((level + 1, Pending { module, path, calls }));
            }
        }
    }

    fn add(&mut self, parent: ModuleId, name: &str, about: Module, scope: ModuleId) -> ModuleId {
        let module = self.modules.add_child(parent, name, about);
        self.scopes.resize(self.modules.places().len(), scope);
        self.by_scope.entry(scope).or_insert(module);
        module
    }

    /// A weight goes to its owner, and an argument to the call that takes it.
    fn place_other(&mut self, id: OpId) {
        let (graph, op) = (self.graph, &self.graph.ops[id]);
        if self.placed[id.index()].is_some() {
            return;
        }
        let consumers = graph.consumers(id).filter_map(|consumer| self.placed[consumer.index()]);
        let mut around = consumers.flat_map(|module| self.modules.lineage(module));
        let taker = around.find(|module| self.scopes[module.index()] == op.module);
        drop(around);
        let is_used = graph.consumers(id).next().is_some();
        let is_stored = is_used && op.role == Role::Weight && op.op_type == super::GET_ATTR;
        let owner = is_stored.then(|| self.owner(calls::owner(graph, id))).flatten();
        self.placed[id.index()] = Some(owner.or(taker).unwrap_or_else(|| self.any_call(op.module)));
    }

    /// The true module with this whole path. A module that is never called is added, and not drawn.
    fn owner(&mut self, path: ModuleId) -> Option<ModuleId> {
        let traced = &self.graph.modules;
        let (from, &called) =
            traced.lineage(path).find_map(|around| Some((around, self.by_path.get(&around)?)))?;
        if from == path {
            return Some(called);
        }
        let name = callees::dotted(traced, Some(from), path);
        let class = scope_names::class(&traced.place(path).name).into();
        let module = self.modules.add_child(called, &name, Module { class, ..Module::default() });
        self.scopes.resize(self.modules.places().len(), path);
        Some(module)
    }

    fn any_call(&mut self, scope: ModuleId) -> ModuleId {
        let traced = &self.graph.modules;
        let is_missing = |scope: &ModuleId| !self.by_scope.contains_key(scope);
        let missing: Vec<ModuleId> = traced.lineage(scope).take_while(is_missing).collect();
        for &scope in missing.iter().rev() {
            let place = traced.place(scope);
            let about = scope_names::module(&place.name);
            self.add(self.by_scope[&place.parent], &place.name, about, scope);
        }
        self.by_scope[&scope]
    }
}

/// A `ReLU` that a block applies twice would be drawn as a loop. So where a module is a single op,
/// each of its ops is taken to be one call, and gets a box of its own.
pub(super) fn split_calls(graph: &mut OpGraph, flow: &[OpId]) {
    let mut by_module = IndexMap::<ModuleId, Vec<OpId>, RandomState>::default();
    for &id in flow.iter().filter(|&&id| graph.ops[id].role == Role::Compute) {
        by_module.entry(graph.ops[id].module).or_default().push(id);
    }
    by_module.retain(|&module, ops| {
        let scope = &graph.modules.place(module).name;
        module != ModuleId::ROOT
            && ops.len() > 1
            && ops.iter().all(|&id| is_whole_module(scope, &graph.ops[id]))
    });
    for (module, ops) in by_module {
        for (id, call) in ops.into_iter().zip(0..) {
            graph.ops[id].module = graph.modules.add_call(module, call);
        }
    }
}
