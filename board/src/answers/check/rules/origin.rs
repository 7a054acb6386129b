//! Says where NaN or infinity began, as the engine or the Python package's `watch` logged it.

use std::collections::HashMap;

use scopeboard_reader::{Kind, Located, Point, Restarts, Run, RunName, Trial};

use super::finding::{Finding, Location, Severity};
use super::non_finite::KIND;
use crate::answers::overlay::{FIRST_NON_FINITE, first_non_finite, first_texts};
use crate::words::integer;

/// The text tag under which `watch` says what about the module was not finite.
const SOURCE: &str = "first_non_finite_source";

pub struct Origin {
    name: String,
    /// `None` for an op of the engine.
    source: Option<String>,
    located: Located,
}

/// By part.
pub type Origins<'a> = HashMap<&'a RunName, Origin>;

/// This reads files.
pub fn read<'a>(trials: impl Iterator<Item = &'a Trial>, restarts: Restarts) -> Origins<'a> {
    let runs = trials.flat_map(Trial::parts).map(|part| &*part.run);
    let runs: Vec<&Run> = runs.filter(|run| Origin::is_logged(run)).collect();
    let texts =
        first_non_finite(&runs, restarts).into_iter().zip(first_texts(&runs, SOURCE, restarts));
    let origins = runs.iter().zip(texts).filter_map(|(run, (name, source))| {
        let (name, located) = name?;
        Some((run.name(), Origin { name, source: source.map(|(source, _)| source), located }))
    });
    origins.collect()
}

impl Origin {
    pub fn is_logged(run: &Run) -> bool {
        let spellings = [FIRST_NON_FINITE, &format!("{FIRST_NON_FINITE}/text_summary")];
        spellings.iter().any(|tag| run.has(&Kind::Text, tag))
    }

    pub fn finding(&self, run: &Run) -> Finding {
        let (name, item) = (&self.name, &self.located.item);
        let step = integer(item.step.0);
        let first = |kind: &str, what: &str| {
            format!(
                "The {kind} {name} was the first to give {what} that is not finite, at step {step}."
            )
        };
        let message = match self.source.as_deref() {
            None => first("op", "a value"),
            Some("output") => first("module", "an output"),
            Some("gradient") => first("module", "a gradient"),
            Some("weight") => format!(
                "The module {name} was the first to give an output that is not finite, at step \
                 {step}, because one of its weights was not finite."
            ),
            Some("input") => format!(
                "A value that is not finite came in with the input at step {step}, and first \
                 reached the module {name}."
            ),
            Some("loss") => format!(
                "The loss gave a gradient that is not finite at step {step}, so the cause lies \
                 outside the model: in the loss function or its targets."
            ),
            Some("rank") => format!(
                "A gradient that is not finite came from another process of the job, at step {step}."
            ),
            Some("inside") => format!(
                "A value that is not finite began somewhere inside the module {name}, at step {step}."
            ),
            Some(_) => first("module", "a value"),
        };
        let point = Point { step: item.step, wall_time: item.wall_time, value: f64::NAN };
        let location = Location { run, tag: &FIRST_NON_FINITE.into(), point };
        location.finding((Severity::Error, KIND), message, [])
    }
}
