//! What the screen reads from the store. It is kept until its trial changes or leaves the screen.

use std::collections::HashMap;
use std::mem;
use std::rc::Rc;
use std::sync::Arc;

use scopeboard_reader::{Restarts, RunName, Series, Store, Trial, Workspace};

use crate::guard::TrialStatus;
use crate::guard::progress::Progress;
use crate::query::chart::{Chart, Smoothing, Trace};
use crate::query::figure::scale::Scale;
use crate::query::roles::Meaning;

const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
const NOT_FINITE: char = '×';
/// A sparkline whose values span a greater ratio has a logarithmic scale.
const MAX_LINEAR_RATIO: f64 = 30.0;
const SMOOTHING: Smoothing = Smoothing::Weight(0.9);

pub(super) struct Curves<'a> {
    pub store: &'a Store,
    restarts: Restarts,
    workspace: Arc<Workspace>,
    digests: HashMap<RunName, Digest>,
}

#[derive(Default)]
struct Digest {
    revision: u64,
    was_used: bool,
    tags: Rc<[String]>,
    progress: Progress,
    /// By tag and width.
    sparklines: HashMap<(String, usize), Option<Sparkline>>,
    chart: Option<(ChartKey, Rc<[Trace]>)>,
}

#[derive(Clone)]
pub(super) struct Sparkline {
    pub bars: String,
    pub last: f64,
}

#[derive(Clone, PartialEq)]
pub(super) struct ChartKey {
    pub tag: String,
    pub columns: usize,
    pub log_y: bool,
    pub smooth: bool,
}

impl<'a> Curves<'a> {
    pub fn new(store: &'a Store, restarts: Restarts) -> Self {
        Self { store, restarts, workspace: store.workspace(), digests: HashMap::new() }
    }

    pub fn forget_outdated(&mut self, trials: &[TrialStatus]) {
        let before = mem::replace(&mut self.workspace, self.store.workspace());
        let is_same_workspace = Arc::ptr_eq(&before, &self.workspace);
        self.digests.retain(|id, digest| {
            let status = trials.binary_search_by(|trial| trial.id.cmp(id));
            let is_current = status.is_ok_and(|at| trials[at].revision == digest.revision);
            mem::take(&mut digest.was_used) && is_current && is_same_workspace
        });
    }

    /// The losses come first, and then the other results.
    pub fn tags(&mut self, trial: &TrialStatus) -> Rc<[String]> {
        self.digest(trial).tags.clone()
    }

    pub fn progress(&mut self, trial: &TrialStatus) -> Progress {
        self.digest(trial).progress
    }

    pub fn sparkline(&mut self, trial: &TrialStatus, tag: &str, width: usize) -> Option<Sparkline> {
        let (store, restarts) = (self.store, self.restarts);
        let draw = || sparkline(&store.trial(&trial.id)?.series(tag, restarts)?, width);
        self.digest(trial).sparklines.entry((tag.into(), width)).or_insert_with(draw).clone()
    }

    pub fn traces(&mut self, trial: &TrialStatus, key: ChartKey) -> Rc<[Trace]> {
        let (store, restarts) = (self.store, self.restarts);
        let cached = &mut self.digest(trial).chart;
        cached.take_if(|(known, _)| *known != key);
        let query = || {
            let chart = Chart {
                tags: vec![key.tag.clone()],
                columns: key.columns,
                log_y: key.log_y,
                smoothing: if key.smooth { SMOOTHING } else { Smoothing::None },
                ..Chart::default()
            };
            (key, chart.traces(&[store.trials_named([&*trial.id])], restarts).into())
        };
        cached.get_or_insert_with(query).1.clone()
    }

    fn digest(&mut self, status: &TrialStatus) -> &mut Digest {
        let read = || {
            let trial = self.store.trial(&status.id)?;
            Some(Digest {
                revision: status.revision,
                tags: ranked_tags(&trial, &self.workspace),
                progress: Progress::of(&trial, status.observed_speed),
                ..Digest::default()
            })
        };
        let digest = self.digests.entry(status.id.clone());
        let digest = digest.or_insert_with(|| read().unwrap_or_default());
        digest.was_used = true;
        digest
    }
}

fn ranked_tags(trial: &Trial, workspace: &Workspace) -> Rc<[String]> {
    let mut tags: Vec<String> = trial.metrics().into_iter().map(Into::into).collect();
    tags.sort_by_cached_key(|tag| {
        let meaning = Meaning::of(workspace, tag);
        // Among results, a short name is more often the total than one of its terms.
        let length = if meaning.is_result() { tag.len() } else { 0 };
        (!meaning.is_loss(), !meaning.is_result(), meaning.held_out, length)
    });
    tags.into()
}

/// Each bar is the mean of an equal share of the points.
fn sparkline(series: &Series<'_>, width: usize) -> Option<Sparkline> {
    let (last, count) = (series.last()?.value, series.count() - series.superseded_count());
    let width = width.min(count);
    let mut sums = vec![(0.0, 0.0); width];
    series.kept().enumerate().for_each(|(index, point)| {
        if let Some((sum, points)) = sums.get_mut(index * width / count) {
            (*sum, *points) = (*sum + point.value, *points + 1.0);
        }
    });
    let means: Vec<f64> = sums.into_iter().map(|(sum, points)| sum / points).collect();
    let fit = |log| Scale::fit(means.iter().copied(), log, 0.0, [None; 2]);
    let linear = fit(false);
    let is_wide = linear.min > 0.0 && linear.max > MAX_LINEAR_RATIO * linear.min;
    let scale = if is_wide { fit(true) } else { linear };
    let bar = |&mean: &f64| match mean.is_finite() {
        true => BARS[((scale.position(mean) * BARS.len() as f64) as usize).min(BARS.len() - 1)],
        false => NOT_FINITE,
    };
    Some(Sparkline { bars: means.iter().map(bar).collect(), last })
}
