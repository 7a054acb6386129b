//! The trials that a view shows: those that match its search and its rule, and are ticked.

use foldhash::HashSet;
use scopeboard_reader::{Restarts, Trial, TrialEntry, Workspace};

use super::name_set::NameSet;
use super::{Pattern, View, parse_list};
use crate::query::Usage;
use crate::query::facts::Facts;
use crate::query::table::filter::{self, Filtered};

impl View {
    /// The page ignores a term of the rule that it cannot apply, and says so. Here that is an error.
    pub fn select(
        &self,
        trials: &[Trial],
        workspace: &Workspace,
        restarts: Restarts,
    ) -> Result<Vec<Trial>, Usage> {
        self.select_so_far(trials, workspace, restarts)?
    }

    /// For logs that still grow. The inner error is a column of the rule that no trial has yet.
    pub fn select_so_far(
        &self,
        trials: &[Trial],
        workspace: &Workspace,
        restarts: Restarts,
    ) -> Result<Result<Vec<Trial>, Usage>, Usage> {
        let (search, ticks) = (self.pattern("search")?, Ticks::new(self.text("runs")));
        let is_selected = |trial: &Trial| {
            let runs = Vec::from_iter(trial.runs().map(|run| &**run.name()));
            ticks.is_ticked(trial.id(), &trial.names(), &runs) && is_found(trial, &search)
        };
        let mut kept = trials.to_vec();
        if !self.text("rule").trim().is_empty() && !trials.is_empty() {
            let Filtered { passes, problems, is_invalid } =
                filter::select(self.text("rule"), trials, workspace, restarts);
            if !problems.is_empty() {
                let error = self.invalid("rule", &problems.join(" "));
                return if is_invalid { Err(error) } else { Ok(Err(error)) };
            }
            let mut passes = passes.into_iter();
            kept.retain(|_| passes.next() == Some(true));
        }
        kept.retain(is_selected);
        Ok(Ok(kept))
    }
}

fn is_found(trial: &Trial, search: &Pattern) -> bool {
    let ids = trial.runs().map(|run| &**run.name());
    let in_facts = || {
        let Facts { group, parent, tags, .. } = Facts::of(trial);
        let tags = tags.iter().flatten().map(String::as_str);
        tags.chain(group.as_deref()).chain(parent.as_deref()).any(|fact| search.matches(fact))
    };
    let TrialEntry { labels, note, star, .. } = trial.entry();
    let marks = labels.iter().chain(note).map(String::as_str).chain(star.then_some("★"));
    ids.chain(trial.names()).chain([&**trial.id()]).chain(marks).any(|name| search.matches(name))
        || (trial.has_other_formats() && in_facts())
}

/// The key `runs`: `hide:IDS` or `only:IDS`, with a dot in place of the colon before packed ids.
pub(crate) struct Ticks {
    only: bool,
    listed: HashSet<String>,
    packed: Option<NameSet>,
}

impl Ticks {
    pub fn new(text: &str) -> Self {
        let rest = text.get(5..).unwrap_or_default();
        let packed = (text.get(4..5) == Some(".")).then(|| NameSet::unpack(rest));
        let listed = parse_list(if packed.is_some() { "" } else { rest });
        Self { only: text.starts_with("only"), listed: listed.into_iter().collect(), packed }
    }

    /// A list may hold either name of a trial, or its runs: any of them to show it, and all to hide it.
    pub fn is_ticked(&self, id: &str, names: &[&str], runs: &[&str]) -> bool {
        let is_listed = |id: &&str| {
            self.listed.contains(*id) || self.packed.as_ref().is_some_and(|set| set.contains(id))
        };
        let is_named = is_listed(&id) || names.iter().any(|&name| self.listed.contains(name));
        match self.only {
            true => is_named || runs.iter().any(is_listed),
            false => !(is_named || runs.iter().all(is_listed)),
        }
    }
}
