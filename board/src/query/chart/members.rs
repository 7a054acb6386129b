//! Finds the series that a chart draws for one tag of a trial, or of a group of trials.

use std::collections::BTreeMap;
use std::sync::Arc;

use scopeboard_reader::{Part, PartKind, Restarts, Run, Series, Trial};

use super::Combine;

/// What gives one line, or one of the lines that a band is made from.
pub struct Member<'a> {
    /// More than one if trials were concatenated.
    pub trials: Vec<&'a Trial>,
    pub run: Arc<Run>,
    /// The tag as `run` logged it.
    pub tag: &'a str,
}

/// The members by the label of their part: Keras's `train` and `validation` are drawn apart, and
/// so are the keys of `add_scalars`. A series that needs no label has an empty one.
pub fn by_part<'a>(
    trials: &'a [Trial],
    name: &'a str,
    combine: Combine,
) -> BTreeMap<&'a str, Vec<Member<'a>>> {
    let mut parts = BTreeMap::<_, Vec<Member>>::new();
    for trial in trials {
        for (Part { kind, run }, tag) in trial.charted(name) {
            let label = match kind {
                PartKind::Split(label) | PartKind::ScalarKey(label) if tag == name => label,
                _ => "",
            };
            parts.entry(label).or_default().push(Member {
                trials: vec![trial],
                run: run.clone(),
                tag,
            });
        }
    }
    for members in
        parts.values_mut().filter(|members| combine == Combine::Join && members.len() > 1)
    {
        let runs: Vec<_> = members.iter().map(|member| &member.run).collect();
        let trials = members.iter().flat_map(|member| &member.trials).copied().collect();
        *members = vec![Member { trials, run: Run::joined(&runs), tag: members[0].tag }];
    }
    parts
}

impl Member<'_> {
    pub fn series(&self, restarts: Restarts) -> Series<'_> {
        Series::of(&self.run, self.tag, restarts)
    }

    /// The series of another tag, to use as the x axis. `--tag` does not limit that.
    pub fn axis_series(&self, name: &str) -> Series<'_> {
        let of = |run, tag| Series::ignoring_selection(run, tag, Restarts::KeepAll);
        let parts = self.trials.iter().flat_map(|trial| trial.parts());
        let in_other_parts = parts.filter_map(|part| Some(of(&part.run, part.kind.tag(name)?)));
        let own = of(&self.run, name);
        if own.is_empty() {
            { in_other_parts }.find(|series| !series.is_empty()).unwrap_or(own)
        } else {
            own
        }
    }
}
