//! Keeps the first screen's plan for the overview, and makes it again as the logs grow.

use std::sync::Arc;
use std::time::{Duration, Instant};

use scopeboard_reader::{Store, Workspace};

use crate::query::first_screen::{FirstScreen, Planner};

/// While logs grow, a plan that took longer than this is kept for `PAUSE_FACTOR` times as long.
const SLOW: Duration = Duration::from_millis(10);
const PAUSE_FACTOR: u32 = 10;

#[derive(Default)]
pub(super) struct FirstScreenTracker {
    planner: Planner,
    plan: FirstScreen,
    /// The overview's version at which `plan` last changed.
    changed: u64,
    store_revision: Option<u64>,
    /// The workspace and, once the logs are loaded, the version of their tags. A change in either
    /// ends the pause.
    basis: (Arc<Workspace>, Option<u64>),
    paused_until: Option<Instant>,
}

impl FirstScreenTracker {
    /// `tags_changed` is the overview's `version` at which a tag or a trial last came or went. A new
    /// plan raises `version`.
    pub fn refresh(&mut self, store: &Store, tags_changed: u64, version: &mut u64) {
        let (started, revision) = (Instant::now(), store.revision());
        let basis = (store.workspace(), store.progress().loaded.then_some(tags_changed));
        let is_paused = self.paused_until.is_some_and(|end| started < end) && self.basis == basis;
        if is_paused || self.store_revision.replace(revision) == Some(revision) {
            return;
        }
        let plan = self.planner.plan(&store.trials(), &basis.0);
        if plan != self.plan {
            *version += 1;
            (self.plan, self.changed) = (plan, *version);
        }
        let took = started.elapsed();
        tracing::debug!(?took, "planned the first screen");
        self.paused_until = (took > SLOW).then(|| started + took * PAUSE_FACTOR);
        self.basis = basis;
    }

    pub fn changed_since(&self, version: Option<u64>) -> Option<FirstScreen> {
        version.is_none_or(|version| self.changed > version).then(|| self.plan.clone())
    }
}
