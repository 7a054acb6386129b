//! The derived series of a workspace, which may read each other.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Formula, Mistake};
use crate::types::Tag;
use crate::workspace::{Aliases, Workspace};

const MAX_SERIES: usize = 100;

#[derive(Debug, Default)]
pub struct Formulas {
    /// Each comes after those that it reads.
    valid: Vec<(Tag, Arc<Formula>)>,
    mistakes: BTreeMap<String, Mistake>,
    aliases: Aliases,
}

impl Formulas {
    pub fn new(workspace: &Workspace) -> Self {
        let mut all = Self { aliases: Aliases::new(&workspace.aliases), ..Self::default() };
        let mut waiting = BTreeMap::new();
        for (index, (name, text)) in workspace.derived.iter().enumerate() {
            let too_many = format!("there can be at most {MAX_SERIES} derived series");
            let parsed = match index < MAX_SERIES {
                true => Formula::parse(text),
                false => Err(Mistake::new(0..text.len(), too_many)),
            };
            match parsed {
                Ok(formula) => drop(waiting.insert(name.as_str(), formula)),
                Err(mistake) => drop(all.mistakes.insert(name.clone(), mistake)),
            }
        }
        while let Some((name, formula)) = take_ready(&mut waiting) {
            all.valid.push((name.into(), formula.into()));
        }
        for (&name, formula) in &waiting {
            let circular = formula.tags.iter().find(|(tag, _)| waiting.contains_key(tag.as_str()));
            let Some((tag, place)) = circular else { continue };
            let message = match tag == name {
                true => "a series cannot be derived from itself; give it another name".into(),
                false => format!("{tag:?} leads to series that are derived from each other"),
            };
            all.mistakes.insert(name.into(), Mistake::new(place.clone(), message));
        }
        all
    }

    pub fn valid(&self) -> &[(Tag, Arc<Formula>)] {
        &self.valid
    }

    pub fn mistake(&self, name: &str) -> Option<&Mistake> {
        self.mistakes.get(name)
    }

    /// `tag`, and then the tag that it is an alias of, under which a trial has its series.
    pub fn spellings<'a>(&'a self, tag: &'a str) -> impl Iterator<Item = &'a str> {
        [tag].into_iter().chain(self.aliases.tag_of(tag).map(|tag| &**tag))
    }
}

/// Removes a formula that reads none of those that are still waiting.
fn take_ready<'a>(waiting: &mut BTreeMap<&'a str, Formula>) -> Option<(&'a str, Formula)> {
    let is_ready = |one: &Formula| one.tags.iter().all(|(tag, _)| !waiting.contains_key(&**tag));
    let name = *waiting.iter().find(|(_, formula)| is_ready(formula))?.0;
    waiting.remove_entry(name)
}
