//! The tree of modules that a model's ops belong to. Each module is drawn as a scope.

use std::ops::Index;

use foldhash::fast::RandomState;
use indexmap::{Equivalent, IndexMap};

use crate::{Error, MAX_DEPTH};

/// A parent's id is lower than its children's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct ModuleId(u32);

impl ModuleId {
    /// The nameless module that holds the top level.
    pub(crate) const ROOT: Self = Self(0);

    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

/// What an importer knows of a module besides its name. Each `None` means "the same as the name".
#[derive(Clone, Debug, Default)]
pub(crate) struct Module {
    /// Its name in the outline, and the text on its box unless it has a title.
    pub label: Option<String>,
    /// The text on its box where that differs from the label: `h.0` for `Block[0]`.
    pub title: Option<String>,
    /// Empty if unknown.
    pub class: String,
    /// The class, if `class` is empty because the label has it: `Block` for `Block[0]`.
    pub class_in_label: Option<String>,
    /// What the user's code calls it within its parent, as in the tag `grad_norm/encoder.0.weight`.
    pub name_in_tags: Option<String>,
    /// The name that the file gives it, if the file gives that name to other modules too.
    pub name_in_file: Option<String>,
    /// Its whole name in the user's code, which the scopes around a shared module do not spell.
    pub path: Option<String>,
    /// How it was set up, such as `in_features=4, out_features=2`. Empty if unknown.
    pub settings: String,
    /// It is no module of the model, but holds those that were never called.
    pub holds_uncalled: bool,
}

impl Module {
    /// Its class, wherever the outline has that. Empty if unknown.
    pub(crate) fn known_class(&self) -> &str {
        self.class_in_label.as_deref().unwrap_or(&self.class)
    }
}

/// Where a module is in the tree.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct ModulePlace<Name = Box<str>> {
    pub parent: ModuleId,
    /// The last part of its path, and so of its scope's id.
    pub name: Name,
    /// 0, except for the later calls of a module that is drawn once per call.
    pub call: u32,
}

impl Equivalent<ModulePlace> for ModulePlace<&str> {
    fn equivalent(&self, other: &ModulePlace) -> bool {
        (self.parent, self.name, self.call) == (other.parent, &*other.name, other.call)
    }
}

#[derive(Clone)]
pub(crate) struct Modules {
    table: IndexMap<ModulePlace, Module, RandomState>,
    /// The path that was added last. The next mostly begins the same way, which saves lookups.
    last_path: Vec<ModuleId>,
}

impl Default for Modules {
    fn default() -> Self {
        Self { table: IndexMap::from_iter([Default::default()]), last_path: Vec::new() }
    }
}

impl Index<ModuleId> for Modules {
    type Output = Module;

    fn index(&self, module: ModuleId) -> &Module {
        &self.table[module.index()]
    }
}

impl Modules {
    /// Finds or adds the module with this path. `describe` gets the name of each new module.
    pub(crate) fn add_path<'a>(
        &mut self,
        path: impl Iterator<Item = &'a str> + Clone,
        describe: impl Fn(&str) -> Module,
    ) -> Result<ModuleId, Error> {
        let depth = path.clone().count();
        if depth > MAX_DEPTH {
            return Err(Error::TooDeep(depth));
        }
        let mut parent = ModuleId::ROOT;
        for (level, name) in path.filter(|name| !name.is_empty()).enumerate() {
            if self.last_path.get(level).is_none_or(|&last| *self.place(last).name != *name) {
                let module = self.child(parent, name).unwrap_or_else(|| {
                    self.insert(ModulePlace { parent, name: name.into(), call: 0 }, describe(name))
                });
                self.last_path.truncate(level);
                self.last_path.push(module);
            }
            parent = self.last_path[level];
        }
        Ok(parent)
    }

    /// Finds or adds one module. The caller keeps to the limit on depth.
    pub(crate) fn add_child(&mut self, parent: ModuleId, name: &str, module: Module) -> ModuleId {
        self.insert(ModulePlace { parent, name: name.into(), call: 0 }, module)
    }

    /// Finds or adds the module that stands for one call of `module`. Call 0 is `module` itself.
    pub(crate) fn add_call(&mut self, module: ModuleId, call: u32) -> ModuleId {
        self.insert(ModulePlace { call, ..self.place(module).clone() }, self[module].clone())
    }

    /// Adds the modules of `other` that are missing. Returns the id here of each of `other`'s.
    pub(crate) fn merge(&mut self, other: &Self) -> Vec<ModuleId> {
        let mut ids = vec![ModuleId::ROOT];
        for (place, module) in other.table.iter().skip(1) {
            let place = ModulePlace { parent: ids[place.parent.index()], ..place.clone() };
            ids.push(self.insert(place, module.clone()));
        }
        ids
    }

    fn insert(&mut self, place: ModulePlace, module: Module) -> ModuleId {
        let entry = self.table.entry(place);
        let id = ModuleId(entry.index() as u32);
        entry.or_insert(module);
        id
    }

    pub(crate) fn child(&self, parent: ModuleId, name: &str) -> Option<ModuleId> {
        let index = self.table.get_index_of(&ModulePlace { parent, name, call: 0 })?;
        (index > 0).then_some(ModuleId(index as u32))
    }

    pub(crate) fn place(&self, module: ModuleId) -> &ModulePlace {
        self.table.get_index(module.index()).expect("the id is from this table").0
    }

    pub(crate) fn ids(&self) -> impl DoubleEndedIterator<Item = ModuleId> + use<> {
        (0..self.table.len() as u32).map(ModuleId)
    }

    /// In the order of their ids, from the root on.
    pub(crate) fn places(&self) -> impl ExactSizeIterator<Item = &ModulePlace> {
        self.table.keys()
    }

    /// `module` and the modules around it, from the inside out, without the root.
    pub(crate) fn lineage(&self, module: ModuleId) -> impl Iterator<Item = ModuleId> {
        std::iter::successors(Some(module), |&module| Some(self.place(module).parent))
            .take_while(|&module| module != ModuleId::ROOT)
    }

    /// The names from the top level down to `module`.
    pub(crate) fn path(&self, module: ModuleId) -> Vec<&str> {
        let mut names: Vec<&str> = self.lineage(module).map(|id| &*self.place(id).name).collect();
        names.reverse();
        names
    }
}
