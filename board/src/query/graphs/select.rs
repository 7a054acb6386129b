//! Finds the one graph, and the scopes in it, that a user named.

use anyhow::{Context, Result, bail};
use scopeboard_graph::{Graph, View};
use scopeboard_reader::{Run, StoredModel, Trial, path_text};

use super::{Choice, of_trial};
use crate::query::Usage;
use crate::words::printable;

/// Loads the graph with this name, or the default one, of the only trial that has graphs. If several
/// trials have, the error ends "choose one" with `how_to_choose`. This blocks.
pub fn only_graph<'a>(
    trials: &'a [Trial],
    name: Option<&str>,
    how_to_choose: &str,
) -> Result<(&'a Run, Graph)> {
    let mut found: Vec<_> =
        trials.iter().filter_map(|trial| Some((trial, of_trial(trial)?))).collect();
    // A model file counts only if no run logged a graph, and a graph of tags only if there is neither.
    let best = found.iter().map(|(_, (_, choices))| choices[0].rank()).min();
    found.retain(|(_, (_, choices))| Some(choices[0].rank()) == best);
    if let count @ 2.. = found.len() {
        let names = indented_list(found.iter().map(|(trial, _)| trial.name()));
        bail!(Usage(format!("{count} runs have a graph; choose one {how_to_choose}:{names}")));
    }
    let (trial, (run, choices)) = found.pop().context("no selected run has a graph")?;
    let choice = choose(&choices, name)?;
    let graph = choice.load(run).with_context(|| match choice.file() {
        Some(model) => cannot_draw(model),
        None => format!("run {}", printable(trial.name())),
    })?;
    Ok((run, graph))
}

fn choose<'a>(choices: &'a [Choice], name: Option<&str>) -> Result<&'a Choice, Usage> {
    choices.iter().find(|choice| name.is_none_or(|name| choice.name == name)).ok_or_else(|| {
        let names = indented_list(choices.iter().map(|choice| &*choice.name));
        Usage(format!("the run has no graph {:?}; it has:{names}", name.unwrap_or_default()))
    })
}

/// The view in which these scopes, or `all` scopes, are open.
pub fn view(graph: &Graph, scopes: &[String], all: bool) -> Result<View, Usage> {
    let mut view = View { all, ..View::default() };
    for scope in scopes {
        view.open.extend(graph.path_to(scope).ok_or_else(|| {
            let found = graph.search(scope.rsplit('/').next().unwrap_or(scope));
            let names = indented_list(found.matches.iter().take(5).map(|found| &*found.name));
            let hint = if names.is_empty() { "" } else { "; these names are like it:" };
            Usage(format!("the graph has no scope {scope:?}{hint}{names}"))
        })?);
    }
    Ok(view)
}

/// What an error in a model's file begins with.
pub fn cannot_draw(model: &StoredModel) -> String {
    format!("cannot draw {}", printable(&path_text(&model.path)))
}

fn indented_list<'a>(names: impl Iterator<Item = &'a str>) -> String {
    names.map(|name| format!("\n  {}", printable(name))).collect()
}
