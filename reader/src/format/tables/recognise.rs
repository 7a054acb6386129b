//! Tells a training's log from a dataset, by the first few kilobytes of the file.

use std::ffi::OsStr;
use std::io;
use std::path::Path;
use std::sync::Arc;

use super::cell::Cell;
use super::layout::{HEAD_BYTES, Head, Layout, Syntax};
use super::lines::{MAX_LINE_BYTES, Text};
use super::order::MAX_LEVEL_ROWS;
use super::signs::{has_text, is_keras, is_objective, label_column};
use super::{Columns, RAY_RESULTS, columns, words};
use crate::format::stand_ins;
use crate::source::{ReadAt, read_range};

/// A column among others in a CSV file that has not risen in this many rows is a setting of the models
/// compared.
const MAX_COMPARED_ROWS: usize = 3;
/// RLlib's rows are long, and have their step near the end. They begin with one of these keys.
const RLLIB_KEYS: [&str; 6] = [
    words::RAY_STEP,
    "episode_reward_max",
    "sampler_results",
    "custom_metrics",
    "env_runners",
    "timers",
];
/// A header that fills the head, and has this many names of training, may have its step further on.
const MIN_TRAINING_NAMES: usize = 3;
const NO_STEPS: &str = "it has no column of steps";

/// Why a file is looked at.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Origin {
    Named,
    UsualName,
    /// Its name has a word such as `history`, so a step that counts up and a loss are enough.
    LikelyName,
    /// Only its extension fits, so it is read only if Keras wrote it.
    Guess,
}

impl Origin {
    pub fn is_guess(self) -> bool {
        matches!(self, Self::LikelyName | Self::Guess)
    }
}

/// Each reason is written to follow the path and a colon.
pub(super) enum Refusal {
    /// It may yet become a log.
    Empty,
    NoLog(String),
}

pub(super) struct Candidate<'a> {
    pub path: &'a Path,
    pub origin: Origin,
    pub columns: &'a Columns,
    /// Whether its folder has the other files of a trial of Ray Tune.
    pub is_in_ray_trial: bool,
}

impl Candidate<'_> {
    pub fn layout(&self, file: &dyn ReadAt, len: u64) -> io::Result<Result<Layout, Refusal>> {
        let mut bytes = read_range(file, 0..len.min(HEAD_BYTES))?;
        if let Some(advice) = stand_ins::advice(&bytes) {
            return Ok(Err(no_log(advice)));
        }
        let start = Text::of(&bytes).0.decode(&bytes).to_ascii_lowercase();
        if self.origin == Origin::Guess && !(start.contains("epoch") && start.contains("loss")) {
            return Ok(Err(if len == 0 { Refusal::Empty } else { no_log(NO_STEPS) }));
        }
        if self.origin == Origin::LikelyName && len > 0 && !start.contains("loss") {
            return Ok(Err(advise("it has no column of losses", false)));
        }
        let mut wanted = HEAD_BYTES;
        loop {
            let is_whole = wanted >= len;
            let head = Head::parse(&bytes, is_whole, self.columns);
            // A long row of settings may come before the first row with a step.
            let has_rows = head
                .as_ref()
                .is_some_and(|head| head.rows.len() > usize::from(head.step_by_name().is_none()));
            let is_enough = has_rows || is_whole || wanted >= MAX_LINE_BYTES as u64;
            if is_enough || !self.has_long_rows(&start, head.as_ref()) {
                return Ok(match head {
                    Some(head) if !head.rows.is_empty() => self.judge(head),
                    _ if is_whole
                        && start.trim().lines().count() < 2
                        && !start.starts_with('[') =>
                    {
                        Err(Refusal::Empty)
                    }
                    _ => Err(no_log(
                        "it is neither CSV with a header above rows of numbers, nor JSON with an \
                         object of numbers on each line",
                    )),
                });
            }
            wanted *= 4;
            bytes = read_range(file, 0..len.min(wanted))?;
        }
    }

    /// Whether a file whose first row does not fit in its head begins as only a log does.
    fn has_long_rows(&self, start: &str, head: Option<&Head>) -> bool {
        let tokens = || start.split([',', ';', '\t', '\r', '\n', ':', '{']).map(str::trim);
        let is_rllib = || tokens().any(|token| RLLIB_KEYS.contains(&token.trim_matches('"')));
        // Text has spaces, but so has rlkit's `trainer/QF1 Loss`.
        let is_name =
            |token: &&str| !token.contains(' ') || (token.contains('/') && token.len() < 80);
        let results = || tokens().filter(is_name).filter(|name| words::is_result(name));
        let is_open_header = || {
            let names = tokens().filter(is_name).filter(|name| words::is_about_training(name));
            self.is("progress.csv") && !start.contains('\n') && names.count() >= MIN_TRAINING_NAMES
        };
        let names_a_log = || {
            let has_step = tokens().any(|token| words::step_rank(token).is_some());
            ((has_step && results().next().is_some()) || is_open_header())
                && !tokens().any(words::is_data)
        };
        match self.origin {
            Origin::Named => true,
            _ if head.is_some_and(|head| head.rows.len() > 1) || start.lines().count() > 3 => false,
            Origin::Guess | Origin::LikelyName => start.starts_with("epoch") && names_a_log(),
            Origin::UsualName if self.is(RAY_RESULTS) => self.is_in_ray_trial || is_rllib(),
            Origin::UsualName => self.is_lightning() || is_rllib() || names_a_log(),
        }
    }

    fn is(&self, name: &str) -> bool {
        self.path.ends_with(name)
    }

    fn is_lightning(&self) -> bool {
        let folder = self.path.parent().and_then(Path::file_name).and_then(OsStr::to_str);
        self.is("metrics.csv") && folder.is_some_and(|name| name.starts_with("version_"))
    }

    fn judge(&self, head: Head) -> Result<Layout, Refusal> {
        let is_keras = self.origin.is_guess() && is_keras(&head);
        if self.origin == Origin::Guess && !is_keras {
            return Err(no_log(NO_STEPS));
        }
        self.columns.note(&head);
        let step = match self.origin {
            Origin::Named => self.step_of_named(&head)?,
            _ => {
                let has_step = head.step_by_name().is_some();
                let refuse = |reason: String| advise(&reason, has_step);
                let by_name = self.step_of_found(&head).map_err(refuse)?;
                if self.origin == Origin::LikelyName && !is_keras {
                    check_home_made(&head)?;
                }
                head.chosen_step(self.columns).unwrap_or(by_name)
            }
        };
        let roles = head.roles(step, self.columns);
        Ok(Layout { text: head.text, syntax: head.syntax, body: head.body, roles })
    }

    fn step_of_named(&self, head: &Head) -> Result<Option<Arc<str>>, Refusal> {
        let with_names = |reason: &str| {
            no_log(&format!("{reason}. Its columns are {}", columns::list(head.names.iter())))
        };
        let lacks = |name: &String| with_names(&format!("it has no column {name:?}"));
        if let Some(time) = self.columns.time.as_ref().filter(|time| head.chosen(time).is_none()) {
            return Err(lacks(time));
        }
        match (&self.columns.step, head.step_by_name()) {
            (Some(step), _) => head.chosen_step(self.columns).ok_or_else(|| lacks(step)),
            (None, Some((step, false))) if self.is_results_only(head, &step) => Ok(None),
            (None, Some((step, _))) => Ok(Some(step)),
            (None, None) if self.counts_rows(head) => Ok(None),
            (None, None) => Err(with_names(&format!(
                "{NO_STEPS}: choose one with --step-column, or number the rows with \
                 --step-column=row"
            ))),
        }
    }

    fn step_of_found(&self, head: &Head) -> Result<Option<Arc<str>>, String> {
        let has = |is: fn(&str) -> bool| head.names.iter().any(|name| is(name));
        let axes = head.names.iter().filter(|name| words::is_acceleration(name));
        if axes.count() > 1 && !has(words::is_loss) {
            return Err("its columns are those of an accelerometer".into());
        }
        let chosen = || Some((head.chosen_step(self.columns)??, true));
        let Some((step, counts_up)) = head.step_by_name().or_else(chosen) else {
            return if self.counts_rows(head) { Ok(None) } else { Err(NO_STEPS.into()) };
        };
        if head.has(words::RAY_STEP) || (self.is_lightning() && head.has("step")) {
            return Ok(Some(step));
        }
        if self.is(RAY_RESULTS) {
            return Err(format!("it has no {}, which Ray Tune writes", words::RAY_STEP));
        }
        if words::is_frame(&step) && !has(is_objective) {
            return Err("its frames have no loss or reward, so they may be those of a video".into());
        }
        if !counts_up && self.is_results_only(head, &step) {
            return Ok(None);
        }
        // A loop may log a sample of its output beside its loss.
        let is_loop = head.syntax == Syntax::Json && counts_up;
        let is_trained = is_loop && has(words::is_loss);
        if let Some(name) = head.names.iter().find(|name| !is_trained && words::is_data(name)) {
            return Err(format!("its column {name:?} is that of a dataset"));
        }
        let roles = head.roles(Some(step.clone()), self.columns);
        let has_labels = roles.split.is_some() || roles.tag.is_some();
        let may_be_setting = head.syntax != Syntax::Json
            && !(has_labels || head.names.first() == Some(&step) || words::is_trainer_step(&step));
        let max_level_rows = if may_be_setting { MAX_COMPARED_ROWS } else { MAX_LEVEL_ROWS };
        if !counts_up && head.column(&step).count() >= max_level_rows {
            return Err(does_not_count(&step));
        }
        if let Some(name) = label_column(head).filter(|_| !has_labels) {
            return Err(format!("each row is of another {name:?}"));
        }
        let tags = roles.tag.iter().flat_map(|tag| head.column(tag)).filter_map(Cell::text);
        let is_measured =
            |name: &&str| head.column(name).any(|cell| matches!(cell, Cell::Number(_)));
        let mut names = head.names.iter().map(|name| &**name).filter(is_measured).chain(tags);
        let is_training = names.any(words::is_about_training)
            || (is_loop && !has_text(head))
            || words::is_trainer_step(&step)
            || (head.has("epoch") && head.has("step"));
        match is_training {
            true => Ok(Some(step)),
            false => Err("no column is named like a loss or another metric of training".into()),
        }
    }

    /// Whether a column that is named like a step, but does not count up, is one more result.
    fn is_results_only(&self, head: &Head, step: &str) -> bool {
        self.is("progress.csv")
            && !words::is_trainer_step(step)
            && head.column(step).count() >= MAX_COMPARED_ROWS
            && head.column(step).filter_map(Cell::whole).any(|count| count > 1)
            && self.counts_rows(head)
    }

    /// Baselines and home-made loops may write results and nothing else.
    fn counts_rows(&self, head: &Head) -> bool {
        let is_keras_history = self.is("history.csv") && head.has("loss");
        let is_example = |name: &Arc<str>| words::is_data(name) || words::is_same(name, "id");
        let is_usual = ["progress.csv", "metrics.jsonl", "log.jsonl"].iter().any(|it| self.is(it));
        let is_result = |name: &Arc<str>| {
            let is_measured = || head.column(name).any(|cell| matches!(cell, Cell::Number(_)));
            is_objective(name)
                || (self.is("progress.csv") && words::is_result(name) && is_measured())
        };
        (is_usual || is_keras_history)
            && head.names.iter().any(is_result)
            && !head.names.iter().any(is_example)
            && !has_text(head)
    }
}

/// Without `has_step`, the file is not known to have a column of steps.
fn advise(reason: &str, has_step: bool) -> Refusal {
    let flag = match (has_step, reason == NO_STEPS) {
        (true, _) => "",
        (false, true) => " with --step-column=row",
        (false, false) => ", with --step-column=row if it has no steps",
    };
    no_log(&format!("{reason}; to read it anyway, name it on the command line{flag}"))
}

/// Other things have histories and losses too, but those losses are mostly counted.
fn check_home_made(head: &Head) -> Result<(), Refusal> {
    let is_fraction = |cell: &Cell| cell.number().is_some() && cell.whole().is_none();
    let mut losses = head.names.iter().filter(|name| words::is_model_loss(name));
    let has_loss = losses.any(|name| head.column(name).any(is_fraction));
    match head.step_by_name() {
        step if !has_loss => Err(advise("it has no loss of a model", step.is_some())),
        Some((_, false)) if head.rows.len() < MAX_COMPARED_ROWS => Err(Refusal::Empty),
        Some((step, false)) => Err(advise(&does_not_count(&step), true)),
        _ => Ok(()),
    }
}

fn no_log(reason: &str) -> Refusal {
    Refusal::NoLog(reason.into())
}

fn does_not_count(step: &str) -> String {
    format!("its column {step:?} does not count up")
}
