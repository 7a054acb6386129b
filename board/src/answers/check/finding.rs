//! What a check reports.

use std::borrow::Cow;
use std::collections::BTreeMap;

use scopeboard_reader::{Number, Point, Run, RunName, Step, Tag, Trial, WallTime};
use serde::Serialize;
use ts_rs::TS;

use crate::words::{count, integer, number};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
    Note,
}

impl Severity {
    pub fn word(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Note => "note",
        }
    }
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct Finding {
    pub kind: &'static str,
    pub severity: Severity,
    /// `None` for a path that cannot be read.
    pub run: Option<RunName>,
    /// The name of the trial that `run` is a part of.
    pub trial: Option<String>,
    pub trial_id: Option<RunName>,
    /// As `run` logged it.
    pub tag: Option<Tag>,
    pub step: Option<Step>,
    pub wall_time: Option<WallTime>,
    /// What happened, what usually causes it, and how the run differs from healthy ones.
    pub message: String,
    /// The beginning of `message`, which says only what happened.
    pub summary: String,
    /// Whether the workspace says that it is no cause for alarm.
    pub expected: bool,
    /// The numbers that the message is based on.
    pub evidence: BTreeMap<&'static str, Number>,
}

impl Finding {
    pub(super) fn new<const N: usize>(
        (severity, kind): (Severity, &'static str),
        summary: String,
        evidence: [(&'static str, f64); N],
    ) -> Self {
        Self {
            kind,
            severity,
            run: None,
            trial: None,
            trial_id: None,
            tag: None,
            step: None,
            wall_time: None,
            message: summary.clone(),
            summary,
            expected: false,
            evidence: evidence.into_iter().map(|(name, value)| (name, Number(value))).collect(),
        }
    }

    /// Adds a sentence to the message.
    pub(super) fn with(mut self, sentence: &str) -> Self {
        self.add(sentence);
        self
    }

    pub(super) fn add(&mut self, sentence: &str) {
        self.message.extend([" ", sentence]);
    }

    /// Adds a sentence about what happened, before any about causes.
    pub(super) fn add_symptom(&mut self, sentence: &str) {
        self.message.insert_str(self.summary.len(), &format!(" {sentence}"));
    }

    /// It stays the same while the run grows, though the step, the tag and the message may change.
    pub fn identity(&self) -> String {
        let instance = match self.kind {
            "spike" | "restart" | "stall" => self.step.unwrap_or_default().0.to_string(),
            "damaged" => self.summary.split(": ").next().unwrap_or_default().into(),
            _ => String::new(),
        };
        let trial = self.trial_id.as_deref().unwrap_or_default();
        format!("{}:{}:{instance}:{trial}", self.severity.word(), self.kind)
    }

    /// Whether it is an error or a warning that nobody expected.
    pub fn is_alarming(&self) -> bool {
        self.severity < Severity::Note && !self.expected
    }
}

/// Whether the workspace marks such a finding of `trial` as expected.
pub fn is_expected(trial: &Trial, kind: &str, tag: Option<&str>) -> bool {
    trial.entry().expected.iter().any(|marked| match marked.split_once(':') {
        Some(marked) => Some(marked) == tag.map(|tag| (kind, tag)),
        None => marked == kind,
    })
}

/// Counts the findings by severity, as in `2 errors, 1 warning, 1 expected`.
pub fn tally(findings: &[Finding]) -> String {
    let (expected, rest): (Vec<_>, Vec<_>) = findings.iter().partition(|finding| finding.expected);
    let counts =
        [Severity::Error, Severity::Warning, Severity::Note].into_iter().filter_map(|severity| {
            let found = rest.iter().filter(|finding| finding.severity == severity).count();
            (found > 0).then(|| count(found, severity.word()))
        });
    let expected = (!expected.is_empty()).then(|| format!("{} expected", expected.len()));
    Some(counts.chain(expected).collect::<Vec<_>>().join(", "))
        .filter(|text| !text.is_empty())
        .unwrap_or("no findings".into())
}

/// The point that a finding refers to.
#[derive(Clone, Copy)]
pub(super) struct Location<'a> {
    pub run: &'a Run,
    pub tag: &'a Tag,
    pub point: Point,
}

impl<'a> Location<'a> {
    /// The tag's name in its trial, for messages.
    pub fn metric(self) -> Cow<'a, str> {
        self.run.metric(self.tag)
    }

    pub fn finding<const N: usize>(
        self,
        kind: (Severity, &'static str),
        summary: String,
        evidence: [(&'static str, f64); N],
    ) -> Finding {
        Finding {
            run: Some(self.run.name().clone()),
            tag: Some(self.tag.clone()),
            step: Some(self.point.step),
            wall_time: self.point.wall_time.known(),
            ..Finding::new(kind, summary, evidence)
        }
    }
}

/// Such as `0.27 at step 1,200`.
pub(super) fn quote(point: Point) -> String {
    format!("{} at step {}", number(point.value), integer(point.step.0))
}
