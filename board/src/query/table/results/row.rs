//! One row: the results of its trials, and marks for those that should not be taken at face value.

use std::collections::BTreeMap;

use scopeboard_reader::{Number, Point, RunName, Settings, Step, is_same_setting};
use serde::Serialize;
use ts_rs::TS;

use super::Losses;
use crate::query::figure::names::Name;
use crate::query::table::cell::Cell;
use crate::query::table::sheet::{Rule, Sheet};
use crate::words::integer;

#[derive(Serialize)]
pub struct Row {
    /// The user's text for it, or else `own.name`.
    pub name: String,
    #[serde(skip)]
    pub own: Name,
    pub trials: Vec<String>,
    pub runs: Vec<RunName>,
    /// Those that all its trials share.
    pub settings: Settings,
    pub values: BTreeMap<String, Summary>,
    pub marks: Vec<Mark>,
    /// Its trials, as indexes into the sheet.
    #[serde(skip)]
    pub members: Vec<usize>,
}

#[derive(Serialize)]
pub struct Summary {
    /// The mean of the finite results. If there are none, it is a result that is not finite, if any.
    pub value: Option<Number>,
    /// The sample standard deviation, if `n` is at least 2.
    pub std: Option<Number>,
    /// How many results are finite.
    pub n: usize,
    /// The step of the results, if they all have the same.
    pub step: Option<Step>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum MarkKind {
    EndedEarly,
    Running,
    NotFinite,
    Missing,
    /// The tag has no point at the step where the statistic's tag was best.
    OtherStep,
}

#[derive(Clone, Serialize)]
pub struct Mark {
    pub kind: MarkKind,
    pub trial: String,
    pub tag: Option<String>,
    pub step: Option<Step>,
    pub message: String,
    /// Whether it keeps the result from being shown as the best.
    #[serde(skip)]
    pub is_failure: bool,
}

impl Row {
    /// `endings` has a mark for each trial of the sheet that has not reached its end.
    pub(super) fn new(
        sheet: &Sheet,
        name: String,
        members: Vec<usize>,
        rules: &[(&str, Rule)],
        endings: &[Option<Mark>],
        losses: &Losses,
    ) -> Self {
        let (mut marks, mut points) = (Vec::new(), vec![Vec::new(); rules.len()]);
        for &trial in &members {
            marks.extend(endings[trial].clone());
            marks.extend(losses.marks(trial, rules));
            let anchor = rules.first().and_then(|&(_, rule)| sheet.anchor(trial, rule));
            for (&(tag, rule), points) in rules.iter().zip(&mut points) {
                let result = sheet.series(trial, tag).and_then(|all| rule.pick(tag, &all, anchor));
                marks.extend(not_at_step(sheet, trial, tag, rule, anchor, result));
                points.extend(result);
            }
        }
        let trials = Vec::from_iter(members.iter().map(|&at| &sheet.trials[at]));
        let mut settings = trials[0].settings().clone();
        for other in trials[1..].iter().map(|trial| trial.settings()) {
            settings.retain(|name, own| other.get(name).is_some_and(|it| is_same_setting(own, it)));
        }
        let summaries = points.iter().map(|points| Summary::of(points));
        Self {
            own: Name::of_trials(&name, trials.iter().copied()),
            name,
            trials: trials.iter().map(|trial| trial.name().into()).collect(),
            runs: trials.iter().flat_map(|trial| trial.run_ids()).collect(),
            settings,
            values: rules.iter().map(|&(tag, _)| tag.into()).zip(summaries).collect(),
            marks,
            members,
        }
    }

    /// If not, the mark is about the whole row.
    pub fn has_column_for(&self, mark: &Mark) -> bool {
        mark.tag.as_ref().is_some_and(|tag| self.values.contains_key(tag))
    }

    /// A setting or a fact. It is missing if the row's trials differ in it.
    pub(super) fn setting(&self, sheet: &Sheet, name: &str) -> Cell {
        let mut cells = self.members.iter().map(|&at| Cell::of_setting(sheet.setting(at, name)));
        let first = cells.next().unwrap_or(Cell::Missing);
        if cells.all(|cell| cell.compare(&first, false).is_eq()) { first } else { Cell::Missing }
    }
}

impl Mark {
    pub fn is_in(&self, column: &str) -> bool {
        self.tag.as_deref() == Some(column)
    }
}

impl Summary {
    pub(super) fn of(results: &[Point]) -> Self {
        let finite = Vec::from_iter(results.iter().filter(|point| point.value.is_finite()));
        let (n, first) = (finite.len(), finite.first().copied().or(results.first()));
        // Scaling by a power of two is exact, and keeps the squares of huge values finite.
        let largest =
            finite.iter().map(|point| point.value.abs()).fold(f64::MIN_POSITIVE, f64::max);
        let scale = largest.log2().floor().min(1023.0).exp2();
        let origin = first.map_or(0.0, |point| point.value / scale);
        let offsets = Vec::from_iter(finite.iter().map(|point| point.value / scale - origin));
        let mean = offsets.iter().sum::<f64>() / n as f64;
        let squares: f64 = offsets.iter().map(|offset| (offset - mean).powi(2)).sum();
        Self {
            value: first.map(|one| Number(if n < 2 { one.value } else { (origin + mean) * scale })),
            std: (n > 1).then(|| Number((squares / (n - 1) as f64).sqrt() * scale)),
            n,
            step: first.map(|one| one.step).filter(|&at| finite.iter().all(|one| one.step == at)),
        }
    }
}

pub(super) fn mark(
    sheet: &Sheet,
    trial: usize,
    kind: MarkKind,
    tag: &str,
    message: String,
) -> Mark {
    let trial = sheet.trials[trial].name().into();
    Mark { kind, trial, tag: Some(tag.into()), step: None, message, is_failure: false }
}

/// A mark if the trial has no result, or has it from another step than the statistic asks for.
fn not_at_step(
    sheet: &Sheet,
    trial: usize,
    tag: &str,
    rule: Rule,
    best: Option<Point>,
    result: Option<Point>,
) -> Option<Mark> {
    let missing = |message| Some(mark(sheet, trial, MarkKind::Missing, tag, message));
    let anchor = match rule {
        Rule::AtExtremeOf(anchor, _) if sheet.series(trial, tag).is_some() => anchor,
        _ if result.is_none() => return missing(format!("no {tag}")),
        _ => return None,
    };
    match (best, result) {
        (Some(best), Some(result)) if best.step == result.step => None,
        (Some(best), Some(Point { step, .. })) => {
            let message =
                format!("{tag} is from step {}, not {}", integer(step.0), integer(best.step.0));
            Some(Mark { step: Some(step), ..mark(sheet, trial, MarkKind::OtherStep, tag, message) })
        }
        (Some(best), None) if !best.value.is_nan() => {
            missing(format!("no {tag} up to step {}", integer(best.step.0)))
        }
        _ => missing(format!("no best step of {anchor}")),
    }
}
