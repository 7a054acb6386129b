//! Finds the series that a chart draws for one tag of a trial, or of a group of trials.

use std::collections::BTreeMap;
use std::sync::Arc;

use scopeboard_reader::{Part, PartKind, Restarts, Run, Series, Trial};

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
