//! Finds the tags that `--tag`, `--panel` and `--x-axis` name.

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use scopeboard_reader::{Filter, Kind, Trial, Workspace};

use crate::cli::Usage;
use crate::cli::terminal::printable;
use crate::query::chart::{Smoothing, XAxis};
use crate::query::first_screen::FirstScreen;
use crate::query::view::{Card, FIGURE_CHARTS};
use crate::words::nearest;

/// The number of dash patterns, which distinguish the tags.
const MAX_TAGS: usize = 6;

/// The selected tags. A part of a tag, such as `Loss/val`, is listed if only that name selects it.
pub fn selected(trials: &[Trial], filter: &Filter) -> Result<Vec<String>> {
    let mut tags = BTreeSet::new();
    for part in trials.iter().flat_map(Trial::parts) {
        let logged = part.run.tags(&Kind::Scalars).iter();
        tags.extend(
            logged.map(
                |tag| if filter.matches(tag) { (**tag).into() } else { part.kind.metric(tag) },
            ),
        );
    }
    if tags.is_empty() {
        bail!("there is nothing to plot: no selected run has a selected scalar tag");
    }
    if tags.len() > MAX_TAGS {
        let listed: String =
            tags.iter().take(50).map(|tag| format!("\n  {}", printable(tag))).collect();
        let count = tags.len();
        bail!(Usage(format!(
            "a figure holds up to {MAX_TAGS} tags; choose with --tag from these {count}:{listed}"
        )));
    }
    Ok(tags.into_iter().map(Into::into).collect())
}

/// The charts that the page opens on, if there are too many tags for one chart.
pub fn main_charts(trials: &[Trial], workspace: &Workspace) -> Vec<Card> {
    let parts = trials.iter().flat_map(Trial::parts);
    let tags: BTreeSet<_> = parts.flat_map(|part| part.run.tags(&Kind::Scalars)).collect();
    let plan = (tags.len() > MAX_TAGS).then(|| FirstScreen::of(trials, workspace));
    let plan = plan.unwrap_or_default();
    let card = |tags: &Vec<_>| Card::plain(&Card::main_id(tags), Smoothing::None).scaled_by(&plan);
    plan.main.iter().take(FIGURE_CHARTS).map(card).collect()
}

/// The tags of `--panel`: one tag, or several with commas between them.
pub fn of_panel(trials: &[Trial], typed: &str) -> Result<Vec<String>> {
    let exists = |tag: &str| trials.iter().any(|trial| !trial.charted(tag).is_empty());
    let tags: Vec<_> =
        if exists(typed) { vec![typed] } else { typed.split(',').map(str::trim).collect() };
    if tags.len() > MAX_TAGS {
        bail!(Usage(format!("a panel holds up to {MAX_TAGS} tags, not {}", tags.len())));
    }
    if let Some(absent) = tags.iter().find(|tag| !exists(tag)) {
        let logged =
            trials.iter().flat_map(Trial::parts).flat_map(|part| part.run.tags(&Kind::Scalars));
        let logged: BTreeSet<&str> = logged.map(|tag| &**tag).collect();
        let like = printable(&nearest(absent, logged.into_iter()).join(", "));
        let hint = if like.is_empty() { like } else { format!("; the nearest are: {like}") };
        bail!("--panel: no selected run has the tag {absent:?}{hint}");
    }
    Ok(tags.into_iter().map(Into::into).collect())
}

pub fn check_x_axis(trials: &[Trial], axis: &XAxis) -> Result<()> {
    if let XAxis::Tag(tag) = axis
        && !trials.iter().flat_map(Trial::parts).any(|part| {
            let is_it = |logged: &str| logged == tag || part.kind.metric(logged) == **tag;
            part.run.logged_tags().any(|(kind, logged)| *kind == Kind::Scalars && is_it(logged))
        })
    {
        bail!("no run has the tag {tag:?} for the x axis");
    }
    Ok(())
}
