//! Makes a module for each scope, with what the marker node says about it.

use foldhash::HashMap;

use super::super::wire::Node;
use crate::Error;
use crate::import::torch::add_child;
use crate::ops::{Module, ModuleId, Modules};
use crate::text::shorten;

/// The top-level scope that holds the modules that were never called.
const UNCALLED: &str = "uncalled";

pub(super) struct Scopes<'a> {
    /// What the marker says, by the scope's full name.
    described: HashMap<&'a str, Module>,
    added: HashMap<&'a str, ModuleId>,
    has_failed: bool,
    is_damaged: bool,
}

impl<'a> Scopes<'a> {
    pub(super) fn new(marker: &Node, scopes: &'a [String], has_failed: bool) -> Self {
        let [paths, classes, settings] =
            ["modules", "classes", "settings"].map(|key| marker.texts(key));
        let is_damaged = scopes.is_empty()
            || [&paths, &classes, &settings].iter().any(|list| list.len() != scopes.len());
        let modules = paths.into_iter().zip(classes).zip(settings).map(describe);
        let described =
            scopes.iter().map(String::as_str).zip(modules).filter(|_| !is_damaged).collect();
        Self { described, added: HashMap::default(), has_failed, is_damaged }
    }

    pub(super) fn is_damaged(&self) -> bool {
        self.is_damaged
    }

    /// Finds or adds the module of the scope with this full name.
    pub(super) fn module(
        &mut self,
        modules: &mut Modules,
        scope: &'a str,
    ) -> Result<ModuleId, Error> {
        if let Some(&module) = self.added.get(scope) {
            return Ok(module);
        }
        let (mut module, mut start) = (ModuleId::ROOT, 0);
        for name in scope.split('/') {
            let prefix = &scope[..start + name.len()];
            start += name.len() + 1;
            module = match self.added.get(prefix) {
                Some(&known) => known,
                None if name.is_empty() => continue,
                None => self.add(modules, module, prefix, name)?,
            };
        }
        Ok(module)
    }

    fn add(
        &mut self,
        modules: &mut Modules,
        parent: ModuleId,
        scope: &'a str,
        name: &str,
    ) -> Result<ModuleId, Error> {
        let mut about = self.described.remove(scope).unwrap_or_default();
        let (name, call) = split_call(name);
        if scope == UNCALLED {
            let label = if self.has_failed { "not reached" } else { "never called" };
            about = Module { label: Some(label.into()), holds_uncalled: true, ..Module::default() };
        } else if name.starts_with(|c: char| c.is_ascii_digit()) {
            about.title = about.path.as_deref().and_then(|path| with_list(path, name));
        }
        let first = add_child(modules, parent, name, about)?;
        let module = modules.add_call(first, call);
        self.added.insert(scope, module);
        Ok(module)
    }
}

fn describe(((path, class), settings): ((String, String), String)) -> Module {
    Module {
        path: Some(path).filter(|path| !path.is_empty()),
        class: shorten(&class, 200),
        settings: shorten(&settings, 400),
        ..Module::default()
    }
}

/// `relu#2` is call 1 of `relu`.
fn split_call(name: &str) -> (&str, u32) {
    let split = name
        .rsplit_once('#')
        .and_then(|(name, number)| Some((name, number.parse::<u32>().ok()?.checked_sub(1)?)));
    split.filter(|&(name, call)| call > 0 && !name.is_empty()).unwrap_or((name, 0))
}

/// An item of a `Sequential` is shown with the name of that: `features.3` for `3`.
fn with_list(path: &str, name: &str) -> Option<String> {
    let list = path.strip_suffix(name)?.strip_suffix('.')?.rsplit('.').next()?;
    (!list.starts_with(|c: char| c.is_ascii_digit())).then(|| format!("{list}.{name}"))
}
