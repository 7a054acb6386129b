//! `--derive`, and the messages about derived series.

use std::collections::BTreeMap;

use console::measure_text_width;
use scopeboard_reader::{Formulas, Mistake, Store, Trial, Workspace};

use super::Usage;
use super::terminal::{print_stderr, printable};
use crate::query::derived::{Coverage, coverage, invalid_name};

/// How many characters of an expression are shown before a mistake, within it, and after it.
const SHOWN: usize = 36;

/// The expression of each name. Mistakes that do not depend on the logs are found here.
pub(super) fn from_flags(flags: &[String]) -> Result<BTreeMap<String, String>, Usage> {
    let definition = |flag: &String| {
        let usage = |why: &str| Usage(format!("--derive {}: {why}", printable(flag)));
        let (name, text) = (flag.split_once('='))
            .ok_or_else(|| usage(r#"expected NAME=EXPRESSION, as in 'ppl=exp("eval/loss")'"#))?;
        invalid_name(name)
            .map_or(Ok((name.trim().into(), text.trim().into())), |why| Err(usage(&why)))
    };
    let derived = flags.iter().map(definition).collect::<Result<_, _>>()?;
    let workspace = Workspace { derived, ..Workspace::default() };
    let formulas = Formulas::new(&workspace);
    for (name, text) in &workspace.derived {
        if let Some(mistake) = formulas.mistake(name) {
            return Err(Usage(pointing(name, text, mistake)));
        }
    }
    Ok(workspace.derived)
}

/// A flag's series must apply to some trial. Those of the workspace only get a warning, and none if
/// flags leave out runs that they may be meant for.
pub(super) fn check(store: &Store, flags: &[String], is_narrowed: bool) -> Result<(), Usage> {
    let (given, workspace) = (from_flags(flags)?, store.workspace());
    let formulas = Formulas::new(&workspace);
    let is_checked = !is_narrowed && workspace.derived.len() > given.len();
    let all = if is_checked { store.all_trials() } else { Vec::new() };
    for (name, text) in workspace.derived.iter().filter(|(name, _)| !given.contains_key(*name)) {
        let problem = match all.is_empty() {
            true => formulas.mistake(name).map(|mistake| pointing(name, text, mistake)),
            false => applied(&all, &workspace, name).err(),
        };
        if let Some(problem) = problem {
            print_stderr(format_args!("warning: in the workspace: {problem}"));
        }
    }
    let trials = if given.is_empty() { Vec::new() } else { store.trials() };
    for name in given.keys().filter(|_| !trials.is_empty()) {
        if applied(&trials, &workspace, name).map_err(Usage)?.logged > 0 {
            print_stderr(format_args!(
                "warning: {name:?} is not derived for the runs that log a tag of that name"
            ));
        }
    }
    Ok(())
}

/// The error says why the series applies to none of `trials`.
fn applied(trials: &[Trial], workspace: &Workspace, name: &str) -> Result<Coverage, String> {
    match coverage(trials, workspace, name) {
        Err(mistake) => Err(pointing(name, &workspace.derived[name], &mistake)),
        Ok(Coverage { derived: 0, logged: 0 }) => {
            Err(format!("cannot derive {name:?}: no run has all of its tags"))
        }
        Ok(coverage) => Ok(coverage),
    }
}

/// The message, and below it the expression with the mistake underlined.
fn pointing(name: &str, text: &str, Mistake { message, place }: &Mistake) -> String {
    let start = |text: &str| printable(&text.chars().take(SHOWN).collect::<String>());
    let skipped = text[..place.start].char_indices().nth_back(SHOWN).map_or(0, |(at, _)| at);
    let before = printable(&text[skipped..place.start]);
    let (within, after) = (start(&text[place.clone()]), start(&text[place.end..]));
    let indent = " ".repeat(measure_text_width(&before));
    let marks = "^".repeat(measure_text_width(&within).max(1));
    format!("cannot derive {name:?}: {message}\n  {before}{within}{after}\n  {indent}{marks}")
}
