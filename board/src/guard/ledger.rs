//! Which findings of one trial have been reported, so that none is reported twice.

use std::collections::{BTreeSet, HashMap, HashSet};

use scopeboard_reader::Step;

use crate::answers::check::{Finding, Severity};

#[derive(Default)]
pub(super) struct Ledger {
    /// The most urgent form in which each finding was reported: whether it was expected, and its severity.
    reported: HashMap<String, (bool, Severity)>,
    /// The findings of a launch that was over before watching began.
    old: HashSet<Occurrence>,
}

/// A finding's key, its step, and the bits of its wall time.
type Occurrence = (String, Option<Step>, Option<u64>);

impl Ledger {
    /// The findings that are new, or more urgent than they were. They now count as reported.
    pub fn admit<'a>(&mut self, findings: &'a [Finding]) -> impl Iterator<Item = &'a Finding> {
        findings.iter().filter(|finding| {
            let (occurrence, urgency) = (occurrence(finding), (finding.expected, finding.severity));
            let is_new = !self.old.contains(&occurrence)
                && self.reported.get(&occurrence.0).is_none_or(|before| urgency < *before);
            if is_new {
                self.reported.insert(occurrence.0, urgency);
            }
            is_new
        })
    }

    pub fn set_old(&mut self, findings: &[Finding]) {
        self.old = findings.iter().map(occurrence).collect();
    }

    /// Forgets what a restart undid. If that happens again, it is a new failure.
    pub fn keep_only(&mut self, findings: &[Finding]) {
        let left: BTreeSet<_> = findings.iter().map(|one| (key(one), one.severity)).collect();
        self.reported.retain(|key, (_, severity)| left.contains(&(key.clone(), *severity)));
    }

    pub fn merge(&mut self, other: Self) {
        self.reported.extend(other.reported);
        self.old.extend(other.old);
    }
}

/// A finding's identity within its trial, at any severity.
fn key(finding: &Finding) -> String {
    Finding { trial_id: None, severity: Severity::Note, ..finding.clone() }.identity()
}

fn occurrence(finding: &Finding) -> Occurrence {
    (key(finding), finding.step, finding.wall_time.map(|time| time.0.to_bits()))
}
