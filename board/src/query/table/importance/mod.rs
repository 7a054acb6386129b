//! Ranks which settings matter for a result: an analysis of variance on ranks, with stepwise
//! selection. `docs/results.md` describes it.

mod design;
mod effects;
mod fit;
mod selection;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use scopeboard_reader::{Better, is_bookkeeping};
use serde::Serialize;
use ts_rs::TS;

use self::design::Design;
use self::effects::{Effect, effects};
use super::cell::Cell;
use super::columns::{Column, Reading};
use super::differing_settings;
use super::results::{Losses, Results};
use super::sheet::Sheet;
use crate::query::groups::is_seed;
use crate::words::count;

const MIN_TRIALS: usize = 8;
/// With fewer trials than this for each setting, finding nothing says little.
const TRIALS_PER_SETTING: usize = 5;
const MIN_TRIALS_TO_RULE_OUT: usize = 20;
const MAX_SETTINGS: usize = 40;
/// A text with more values than this is a name or a path.
const MAX_CATEGORIES: usize = 24;

#[derive(Serialize, TS)]
pub struct Importance {
    /// The conclusion, in a sentence or two.
    pub summary: String,
    /// The settings that matter come first. It is empty if there are too few trials to try.
    pub effects: Vec<Effect>,
    /// The share of the variation that lies between trials with the same settings, if there are any.
    pub seed_share: Option<f64>,
    /// What was left out.
    pub notes: Vec<String>,
}

impl Importance {
    /// Judges by the trials of `results`, each with its own value of the table's statistic.
    pub fn of(sheet: &Sheet, results: &Results, tag: &str) -> Self {
        let mut values = sheet.cells(Column::Tag(tag, Reading::Shown), &results.statistic);
        let mut trials = Vec::from_iter(results.rows.iter().flat_map(|row| &row.members).copied());
        trials.sort_unstable();
        let listed = trials.len();
        trials.retain(|&at| values[at] != Cell::Missing);
        let worst =
            if sheet.better(tag) == Better::Lower { f64::INFINITY } else { f64::NEG_INFINITY };
        let mut diverged = trials.clone();
        let (losses, rule) = (Losses::new(sheet), sheet.rule(tag, &results.statistic));
        diverged.retain(|&at| {
            let is_later = |lost| sheet.result(at, tag, rule).is_some_and(|own| own.step >= lost);
            values[at].number().is_some_and(f64::is_nan) || losses.lost_at(at).is_some_and(is_later)
        });
        diverged.iter().for_each(|&at| values[at] = Cell::Float(worst));

        let column = |name| {
            let cell = |&at: &usize| match Cell::of_setting(sheet.setting(at, name)) {
                // YAML reads `1e-3` as text.
                Cell::Text(text) if let Ok(number) = text.parse() => Cell::Float(number),
                other => other,
            };
            (name, Vec::from_iter(trials.iter().map(cell)))
        };
        let names =
            differing_settings(sheet.trials).into_iter().filter(|name| !is_bookkeeping(name));
        let values = Vec::from_iter(trials.iter().map(|&at| values[at].clone()));
        let mut importance = Self::new(&values, names.map(column).collect());
        let counted = [
            (listed - trials.len(), "Left out for lack of a result"),
            (diverged.len(), "Ranked worst for a result of NaN"),
        ];
        for (number, what) in counted.into_iter().filter(|&(number, _)| number > 0) {
            importance.notes.push(format!("{what}: {}.", count(number, "run")));
        }
        importance
    }

    /// `results` and each of `settings` have a cell for each trial.
    fn new(results: &[Cell], mut settings: Vec<(&str, Vec<Cell>)>) -> Self {
        let distinct = |cells: &[Cell]| BTreeSet::from_iter(cells.iter().map(Cell::text)).len();
        settings.retain(|(name, cells)| !is_seed(name) && distinct(cells) > 1);
        let is_label = |(_, cells): &mut (&str, Vec<Cell>)| {
            let texts =
                Vec::from_iter(cells.iter().filter(|cell| cell.number().is_none()).cloned());
            distinct(&texts) > MAX_CATEGORIES.min(results.len() / 2)
        };
        let labels = Vec::from_iter(settings.extract_if(.., is_label).map(|(name, _)| name));
        let more = settings.len().saturating_sub(MAX_SETTINGS);
        // A sweep varies a setting in many trials, and one odd trial changes many settings.
        settings.sort_by_cached_key(|(_, cells)| {
            let spread: f64 = design::ranks(cells).iter().map(|rank| rank * rank).sum();
            std::cmp::Reverse(spread.to_bits())
        });
        settings.truncate(MAX_SETTINGS);

        let refusal = match () {
            _ if results.len() < MIN_TRIALS => Some(format!(
                "Too few runs to tell: it takes at least {MIN_TRIALS} with this result, and there {} {}.",
                if results.len() == 1 { "is" } else { "are" },
                results.len()
            )),
            _ if settings.is_empty() => Some(
                "These runs logged no setting that differs, apart from seeds and names.".into(),
            ),
            _ if distinct(results) == 1 => Some("Every run has the same result.".into()),
            _ => None,
        };
        if let Some(summary) = refusal {
            return Self { summary, effects: Vec::new(), seed_share: None, notes: Vec::new() };
        }
        let design = Design::new(results, &Vec::from_iter(settings.iter().map(|own| &own.1[..])));
        let effects = effects(&design, &Vec::from_iter(settings.iter().map(|own| own.0)));
        let evidence = if design.is_grid { design.trials } else { design.configurations() };
        let are_few = evidence < MIN_TRIALS_TO_RULE_OUT.max(TRIALS_PER_SETTING * settings.len());
        let has_repeats = design.configurations() < design.trials;
        let runs = match has_repeats {
            true => format!("{} runs of {} configurations", design.trials, design.configurations()),
            false => count(design.trials, "run"),
        };
        let tried = count(settings.len(), "setting");
        let summary = match (effects[0].is_clear, are_few) {
            (false, true) => {
                format!("Too few runs to tell: {runs} show no clear effect of {tried}.")
            }
            (false, false) => {
                format!("In {runs}, no setting has an effect that stands out from the noise.")
            }
            (true, true) => {
                format!("From {runs}. That is few for {tried}, so weaker effects may be missed.")
            }
            (true, false) => format!("From {runs}."),
        };
        let notes = [
            (!labels.is_empty()).then(|| {
                format!("Left out for having too many different texts: {}.", labels.join(", "))
            }),
            (more > 0)
                .then(|| format!("Left out: the {} that vary least.", count(more, "setting"))),
        ];
        let seed_share = has_repeats.then(|| design.seed_error / design.variation());
        Self { summary, effects, seed_share, notes: notes.into_iter().flatten().collect() }
    }
}
