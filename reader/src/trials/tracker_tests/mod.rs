//! Trials of other trackers' logs, which are built in memory.

mod loggers;
mod runs;

use crate::contents::Contents;
use crate::format::Edit;
use crate::testing::publish;
use crate::{Point, Restarts, Step, Store, Trial, WallTime};

/// A log that is being written.
struct Log {
    contents: Contents,
    /// The wall time of step 0, after which each step takes a second. `None` if there are no times.
    start: Option<f64>,
}

impl Log {
    fn new(format: &'static str, start: Option<f64>) -> Self {
        Self { contents: Contents { format: Some(format.into()), ..Contents::default() }, start }
    }

    fn curve(
        mut self,
        tag: &str,
        steps: impl IntoIterator<Item = i64>,
        value: impl Fn(f64) -> f64,
    ) -> Self {
        for step in steps {
            let time = self.start.map(|start| WallTime(start + step as f64));
            time.into_iter().for_each(|time| self.contents.note_time(time));
            let mut value = value(step as f64);
            if self.contents.format.as_deref() == Some("events") {
                value = (value as f32).into();
            }
            let wall_time = time.unwrap_or(WallTime::UNKNOWN);
            self.contents.add_point(tag, Point { step: Step(step), wall_time, value });
        }
        self
    }

    fn with(mut self, change: impl FnOnce(&mut Contents)) -> Self {
        change(&mut self.contents);
        self
    }

    fn restart(self) -> Self {
        self.with(|contents| contents.begin_attempt(None))
    }

    /// A run whose id has a dot is a table, and so its own file.
    fn write(self, store: &Store, run: &str) {
        let file = if run.contains('.') { run.into() } else { format!("{run}/log") };
        publish(store, &file, run, Edit::Append(self.contents));
    }
}

fn loss(seed: u32) -> impl Fn(f64) -> f64 {
    move |step| (2.1 + f64::from(seed) / 7.0) / (step + 1.3)
}

/// The ids of each trial's runs, joined with a plus.
fn trials(store: &Store) -> Vec<String> {
    let ids = |trial: &Trial| Vec::from_iter(trial.runs().map(|run| &**run.name())).join(" + ");
    store.trials().iter().map(ids).collect()
}

fn kept_steps(trial: &Trial, metric: &str) -> Vec<i64> {
    let series = trial.series(metric, Restarts::Supersede).unwrap();
    assert_eq!(series.lines().len(), 1, "{metric} is one line");
    series.kept().map(|point| point.step.0).collect()
}
