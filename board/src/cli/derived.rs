//! `--derive`, and the messages about derived series.

use std::collections::BTreeMap;

use console::measure_text_width;
use scopeboard_reader::{Formulas, Mistake, Store, Workspace};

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

/// A flag's series must apply to some trial. Those of the workspace may be meant for other runs.
pub(super) fn check(store: &Store, flags: &[String]) -> Result<(), Usage> {
    let (given, workspace) = (from_flags(flags)?, store.workspace());
    let formulas = Formulas::new(&workspace);
    for (name, text) in workspace.derived.iter().filter(|(name, _)| !given.contains_key(*name)) {
        if let Some(mistake) = formulas.mistake(name) {
            print_stderr(format_args!(
                "warning: in the workspace: {}",
                pointing(name, text, mistake)
            ));
        }
    }
    let trials = if given.is_empty() { Vec::new() } else { store.trials() };
    for (name, text) in given.iter().filter(|_| !trials.is_empty()) {
        match coverage(&trials, &workspace, name) {
            Err(mistake) => return Err(Usage(pointing(name, text, &mistake))),
            Ok(Coverage { derived: 0, logged: 0 }) => {
                return Err(Usage(format!("cannot derive {name:?}: no run has all of its tags")));
            }
            Ok(Coverage { logged: 1.., .. }) => print_stderr(format_args!(
                "warning: {name:?} is not derived for the runs that log a tag of that name"
            )),
            Ok(_) => {}
        }
    }
    Ok(())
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
