//! Finds the series that a chart draws for one tag of a trial, or of a group of trials.

use std::collections::BTreeMap;
use std::sync::Arc;

use scopeboard_reader::{DeclaredAxis, Part, PartKind, Restarts, Run, Series, Tag, Trial};

use super::Combine;

/// What gives one line, or one of the lines that a band is made from.
pub struct Member<'a> {
    /// More than one if trials were concatenated.
    pub trials: Vec<&'a Trial>,
    kind: &'a PartKind,
    pub run: Arc<Run>,
    /// The tag as `run` logged it.
    pub tag: &'a str,
}

/// The members by the label of their part: Keras's `train` and `validation` are drawn apart, and
/// so are the keys of `add_scalars`. A series that needs no label has an empty one.
pub(super) fn by_part<'a>(
    trials: &'a [Trial],
    name: &'a str,
    aliases: &'a [String],
    combine: Combine,
) -> BTreeMap<&'a str, Vec<Member<'a>>> {
    let mut parts = BTreeMap::<_, Vec<Member>>::new();
    for trial in trials {
        let name = longest(trial, name, aliases);
        for (Part { kind, run }, tag) in trial.charted(name) {
            let label = match kind {
                PartKind::Split(label) | PartKind::ScalarKey(label) if tag == name => label,
                _ => "",
            };
            parts.entry(label).or_default().push(Member {
                trials: vec![trial],
                kind,
                run: run.clone(),
                tag,
            });
        }
    }
    for members in parts.values_mut().filter(|_| combine == Combine::Join && trials.len() > 1) {
        // A trial without the tag counts too, since its restart can supersede the tag's points.
        let Member { kind, tag, .. } = members[0];
        let all = trials.iter().flat_map(Trial::parts).filter(|part| part.kind == *kind);
        let run = Run::joined(&Vec::from_iter(all.map(|part| &part.run)));
        *members = vec![Member { trials: trials.iter().collect(), kind, run, tag }];
    }
    parts
}

/// Of equally long series, the first is chosen.
fn longest<'a>(trial: &Trial, name: &'a str, aliases: &'a [String]) -> &'a str {
    if aliases.is_empty() {
        return name;
    }
    let points = |name: &&str| trial.series(name, Restarts::KeepAll).map(|series| series.count());
    aliases.iter().rev().map(String::as_str).chain([name]).max_by_key(points).unwrap_or(name)
}

impl Member<'_> {
    /// The tag whose values are this series' steps, if its tracker declares one.
    pub fn step_tag(&self) -> Option<&Tag> {
        step_tag(&self.run, self.tag)
    }

    pub fn series(&self, restarts: Restarts) -> Series<'_> {
        Series::of(&self.run, self.tag, restarts)
    }

    /// The series of another tag, to use as the x axis. `--tag` does not limit that. It is `None` if
    /// no such series counts its steps as this one does.
    pub fn axis_series(&self, name: &str) -> Option<Series<'_>> {
        let parts = self.trials.iter().flat_map(|trial| trial.parts());
        let in_parts = parts.filter_map(|part| Some((&part.run, part.kind.tag(name)?)));
        let all = [(&self.run, name)].into_iter().chain(in_parts);
        let counts_alike = |&(run, tag): &(&Arc<Run>, &str)| {
            step_tag(run, tag) == self.step_tag()
                && run.is_sampled(tag) == self.run.is_sampled(self.tag)
        };
        all.filter(counts_alike)
            .map(|(run, tag)| Series::ignoring_selection(run, tag, Restarts::KeepAll))
            .find(|series| !series.is_empty())
    }
}

fn step_tag<'a>(run: &'a Run, tag: &str) -> Option<&'a Tag> {
    match run.declared_axis(tag)? {
        DeclaredAxis::Steps(axis) => Some(axis),
        DeclaredAxis::Values(_) | DeclaredAxis::Time => None,
    }
}
