//! Checks the definition of a derived series against the logs.

use std::borrow::Cow;
use std::collections::BTreeSet;

use scopeboard_reader::{Formula, Formulas, Kind, Mistake, Trial, Workspace};

use crate::words::nearest;

const MAX_NAME_CHARACTERS: usize = 200;

/// How many trials a derived series applies to.
#[derive(Clone, Copy, Debug, Default, serde::Serialize, ts_rs::TS)]
pub struct Coverage {
    /// Those that have all of its tags.
    pub derived: usize,
    /// Those that log a tag of its name, which they keep.
    pub logged: usize,
}

pub fn invalid_name(name: &str) -> Option<String> {
    match name.trim().chars().count() {
        0 => Some("the series needs a name".into()),
        1..=MAX_NAME_CHARACTERS => None,
        _ => Some(format!("a name can have at most {MAX_NAME_CHARACTERS} characters")),
    }
}

/// `name` must be one of the workspace's derived series. A tag that no trial has is a mistake.
pub fn coverage(trials: &[Trial], workspace: &Workspace, name: &str) -> Result<Coverage, Mistake> {
    let formulas = Formulas::new(workspace);
    if let Some(mistake) = formulas.mistake(name) {
        return Err(mistake.clone());
    }
    let formula = Formula::parse(&workspace.derived[name])?;
    let (mut coverage, mut all) = (Coverage::default(), BTreeSet::new());
    let has =
        |tags: &BTreeSet<Cow<str>>, tag| formulas.spellings(tag).any(|tag| tags.contains(tag));
    for trial in trials {
        let mut tags = logged_names(trial);
        coverage.logged += usize::from(tags.contains(name));
        for (other, formula) in formulas.valid() {
            if formula.tags().iter().all(|(tag, _)| has(&tags, tag))
                && tags.insert((**other).into())
            {
                coverage.derived += usize::from(**other == *name);
            }
        }
        all.extend(tags);
    }
    match formula.tags().iter().find(|(tag, _)| !has(&all, tag)) {
        None => Ok(coverage),
        Some((tag, place)) => {
            let others = all.iter().map(|tag| &**tag).filter(|other| *other != name);
            let hint =
                nearest(tag, others).first().map(|other| format!("; the nearest is {other:?}"));
            let message = format!("no run has the tag {tag:?}{}", hint.unwrap_or_default());
            Err(Mistake::new(place.clone(), message))
        }
    }
}

/// Every name that one of its logged scalars goes by, whether or not `--tag` selects it.
fn logged_names(trial: &Trial) -> BTreeSet<Cow<'_, str>> {
    let names = trial.parts().iter().filter(|part| !part.kind.is_derived()).flat_map(|part| {
        let scalars = part.run.logged_tags().filter(|(kind, _)| **kind == Kind::Scalars);
        scalars.flat_map(|(_, tag)| [part.kind.metric(tag), Cow::Borrowed(&**tag)])
    });
    names.collect()
}
