//! Decides which of a module's calls are calls of the same module, and what its user calls it.

use foldhash::{HashMap, HashSet};

use super::calls::Call;
use super::scope_names::{attribute, class, index, module};
use crate::ops::{Module, ModuleId, Modules};

/// A module that another module calls.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Callee {
    pub scope: ModuleId,
    /// Its path from the caller, such as `layers.0`. It is unknown for an item of a list if no
    /// weight reveals the list.
    pub name: Option<String>,
    /// Tells apart the calls of items whose list is unknown.
    pub call: u32,
}

pub(super) struct Caller<'a> {
    /// The modules that the names in the trace spell.
    pub traced: &'a Modules,
    pub scope: ModuleId,
    pub path: Option<ModuleId>,
    /// The calls are in the order in which they were made.
    pub ordered: bool,
}

/// Splits `stages.0.1` into its list and its last name.
fn list_and_key(name: &str) -> (&str, &str) {
    name.rsplit_once('.').unwrap_or(("", name))
}

impl Caller<'_> {
    fn scope_name(&self, scope: ModuleId) -> &str {
        &self.traced.place(scope).name
    }

    /// The callee of each call. `is_single_op` tells the calls of a module like `ReLU`.
    pub(super) fn callees(
        &self,
        calls: &[Call],
        is_single_op: impl Fn(&Call) -> bool,
    ) -> Vec<Callee> {
        let mut names: Vec<Option<String>> =
            calls.iter().map(|call| Some(dotted(self.traced, self.path, call.path?))).collect();
        let mut seen = HashSet::default();
        let is_recurrent = names.iter().flatten().any(|name| !seen.insert(name));
        self.name_by_other_calls(calls, &mut names);
        self.name_by_neighbours(calls, &mut names);

        // Items without weights cannot be told apart. Unless the caller repeats itself, they differ.
        let mut counts: HashMap<ModuleId, u32> = HashMap::default();
        let callee = |(call, name): (&Call, Option<String>)| {
            let is_new = name.is_none() && self.ordered && !is_recurrent && !is_single_op(call);
            let count = || *counts.entry(call.scope).and_modify(|count| *count += 1).or_default();
            Callee { scope: call.scope, name, call: is_new.then(count).unwrap_or(0) }
        };
        calls.iter().zip(names).map(callee).collect()
    }

    /// Names the calls that use no weight, except those of items in an unknown list.
    fn name_by_other_calls(&self, calls: &[Call], names: &mut [Option<String>]) {
        let is_list = class(self.scope_name(self.scope)) == "Sequential"
            || self.scope_name(self.scope) == "Sequential"
            || names.iter().flatten().any(|name| name.parse::<u64>().is_ok());
        let known = calls.iter().zip(&*names).rev();
        let mut latest: HashMap<ModuleId, String> =
            known.filter_map(|(call, name)| Some((call.scope, name.clone()?))).collect();
        for (call, name) in calls.iter().zip(names) {
            let scope = self.scope_name(call.scope);
            let is_named = index(scope).is_none();
            if let Some(name) = name {
                latest.insert(call.scope, name.clone());
            } else if is_named || is_list || !self.ordered {
                let own = (is_named || is_list).then(|| attribute(scope).to_owned());
                *name = latest.get(&call.scope).cloned().or(own);
            }
        }
    }

    /// Where items 0, 1, 2… are called in turn, and those with weights are all of one list and are
    /// all that is known of that list, the others belong to that list too.
    fn name_by_neighbours(&self, calls: &[Call], names: &mut [Option<String>]) {
        let position = |at: usize| index(self.scope_name(calls[at].scope));
        let items: Vec<usize> = (0..calls.len()).filter(|&at| position(at).is_some()).collect();
        let known = names.to_vec();
        let mut lists: HashMap<&str, HashSet<&str>> = HashMap::default();
        for (list, key) in known.iter().flatten().map(|name| list_and_key(name)) {
            lists.entry(list).or_default().insert(key);
        }
        let follows =
            |&a: &usize, &b: &usize| position(a).and_then(|a| a.checked_add(1)) == position(b);
        for series in items.chunk_by(follows) {
            let named = series.iter().filter_map(|&at| known[at].as_deref());
            let named: Vec<&str> = named.map(|name| list_and_key(name).0).collect();
            let Some(&list) = named.first() else { continue };
            if named.iter().all(|&other| other == list) && named.len() == lists[list].len() {
                for &at in series {
                    let key = attribute(self.scope_name(calls[at].scope));
                    names[at].get_or_insert_with(|| format!("{list}.{key}"));
                }
            }
        }
    }

    /// The name of each distinct callee's scope, and its description. A scope keeps the name that
    /// the trace gave it, unless another module has that name too.
    pub(super) fn describe(
        &self,
        callees: &[&Callee],
        title: Option<&str>,
    ) -> Vec<(String, Module)> {
        let mut uses: HashMap<ModuleId, usize> = HashMap::default();
        for callee in callees.iter().filter(|callee| callee.call == 0) {
            *uses.entry(callee.scope).or_default() += 1;
        }
        let collides = |callee: &Callee| uses[&callee.scope] > 1;
        let colliding = callees.iter().filter(|callee| collides(callee));
        let confused_lists: HashSet<&str> =
            colliding.filter_map(|callee| Some(list_and_key(callee.name.as_ref()?).0)).collect();
        let later_calls = callees.iter().filter(|callee| callee.call > 0);
        let repeated: HashSet<ModuleId> = later_calls.map(|callee| callee.scope).collect();
        let describe = |callee: &&Callee| {
            let scope = self.scope_name(callee.scope);
            let mut about = module(scope);
            about.name_in_file = repeated.contains(&callee.scope).then(|| scope.into());
            let Some(name) = callee.name.as_ref().filter(|_| self.scope != ModuleId::ROOT) else {
                return (scope.to_owned(), about);
            };
            about.name_in_tags = Some(name.clone());
            let (list, _) = list_and_key(name);
            if list.is_empty() {
                about.title =
                    title.filter(|_| index(scope).is_some()).map(|t| format!("{t}.{name}"));
                return (scope.to_owned(), about);
            }
            about.title = Some(name.clone());
            // The items of one list are labelled alike, so that they can form a stack.
            if confused_lists.contains(list) {
                (about.label, about.class) = (Some(name.clone()), class(scope).into());
                about.name_in_file = Some(scope.into());
            }
            (
                if collides(callee) { format!("{}[{name}]", class(scope)) } else { scope.into() },
                about,
            )
        };
        callees.iter().map(describe).collect()
    }
}

/// The attributes that lead from one module of the trace to another inside it.
pub(super) fn dotted(traced: &Modules, from: Option<ModuleId>, to: ModuleId) -> String {
    let between = traced.lineage(to).take_while(|&module| Some(module) != from);
    let mut names: Vec<&str> =
        between.map(|module| attribute(&traced.place(module).name)).collect();
    names.reverse();
    names.join(".")
}
