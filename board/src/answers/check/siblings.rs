//! Finds the setting in which a trial that went wrong differs from those that did not.

use std::collections::{BTreeMap, HashMap};

use scopeboard_reader::{RunName, Trial, is_bookkeeping, is_same_setting, setting_text};
use serde_json::Value;

use super::finding::Finding;
use super::verdict::{Verdict, fingerprint};
use crate::query::groups::is_seed;
use crate::query::roles::Words;

/// A trial that differs in more settings is another experiment, and no one setting is to blame.
const MAX_NAMED: usize = 3;
/// Such settings do not change what a model learns.
const HOUSEKEEPING: &str = "save saving log logging eval checkpoint ckpt report workers verbose";
const MAX_VALUES: usize = 3;
const MAX_VALUE_CHARS: usize = 40;

/// A sentence for each trial that has one. They are made again only if a trial's health or
/// settings change.
#[derive(Default)]
pub struct Siblings {
    fingerprint: u64,
    sentences: HashMap<RunName, String>,
}

/// Whether settings could be the cause.
fn is_of_training(finding: &Finding) -> bool {
    finding.severity < super::Severity::Note && finding.kind != "unfinished"
}

impl Siblings {
    pub fn update(&mut self, verdicts: &[(&Trial, &Verdict)], now: f64) {
        let all = verdicts.iter().map(|&(trial, verdict)| {
            let has_failed = verdict.findings(now).any(is_of_training);
            let tag =
                verdict.judged.main_tag().filter(|_| has_failed || verdict.judged.is_judged());
            (trial, has_failed, tag, verdict.fingerprint)
        });
        let all: Vec<_> = all.collect();
        let state = all.iter().map(|(trial, failed, tag, it)| (trial.id(), failed, tag, it));
        let current = fingerprint(Vec::from_iter(state));
        if std::mem::replace(&mut self.fingerprint, current) == current {
            return;
        }
        // Trials that are judged by the same tag are siblings.
        let mut families = HashMap::<_, [Vec<&Trial>; 2]>::new();
        for (trial, has_failed, tag, _) in all.iter().filter(|it| !it.0.settings().is_empty()) {
            let Some(tag) = tag else { continue };
            families.entry(tag).or_default()[usize::from(*has_failed)].push(trial);
        }
        self.sentences.clear();
        for [healthy, failed] in families.values().filter(|[_, failed]| !failed.is_empty()) {
            let known = values_of(healthy);
            let explain = |trial: &&Trial| Some((trial.id().clone(), sentence(trial, &known)?));
            self.sentences.extend(failed.iter().filter_map(explain));
        }
    }

    /// Adds the trial's sentence to its most severe finding.
    pub fn explain(&self, trial: &Trial, findings: &mut [Finding]) {
        let worst =
            findings.iter_mut().filter(|it| is_of_training(it)).min_by_key(|it| it.severity);
        if let Some((finding, sentence)) = worst.zip(self.sentences.get(trial.id())) {
            finding.add(sentence);
        }
    }
}

/// For each setting, its distinct values by their text.
type Values<'a> = HashMap<&'a str, BTreeMap<String, &'a Value>>;

fn values_of<'a>(trials: &[&'a Trial]) -> Values<'a> {
    let mut all = Values::new();
    for (name, value) in trials.iter().flat_map(|trial| trial.settings()) {
        all.entry(name).or_default().insert(setting_text(value), value);
    }
    all
}

fn sentence(trial: &Trial, known: &Values<'_>) -> Option<String> {
    let mut unique = Vec::new();
    for (name, value) in trial.settings() {
        let Some(others) = known.get(&**name) else { continue };
        let is_shared = others.contains_key(&setting_text(value))
            || (others.len() <= 100 && others.values().any(|other| is_same_setting(value, other)));
        if !is_shared
            && !is_bookkeeping(name)
            && !is_seed(name)
            && !Words::new(name).has(HOUSEKEEPING)
        {
            unique.push((name, value, others));
        }
    }
    // In a random search each value is unique, so only one beyond all the others stands out.
    unique.retain(|(_, value, others)| {
        let is_beyond = |own: f64| {
            let numbers = others.values().filter_map(|other| other.as_f64());
            numbers.clone().all(|other| own > other) || numbers.clone().all(|other| own < other)
        };
        others.len() <= MAX_VALUES || value.as_f64().is_some_and(is_beyond)
    });
    if unique.is_empty() || unique.len() > MAX_NAMED {
        return None;
    }
    let describe = |(name, value, others): &(&String, &Value, &BTreeMap<String, &Value>)| {
        let mut others: Vec<&Value> = others.values().copied().collect();
        others.sort_by(|a, b| a.as_f64().unwrap_or(0.0).total_cmp(&b.as_f64().unwrap_or(0.0)));
        let others = match others[..] {
            [first, .., last] if others.len() > MAX_VALUES => {
                format!("{} to {}", text(first), text(last))
            }
            _ => Vec::from_iter(others.into_iter().map(text)).join(" or "),
        };
        format!("{name} is {}, not {others}", text(value))
    };
    let differences = Vec::from_iter(unique.iter().map(describe)).join("; ");
    Some(format!("It differs from the healthy runs: {differences}."))
}

fn text(value: &Value) -> String {
    let text = setting_text(value);
    match text.char_indices().nth(MAX_VALUE_CHARS) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}
