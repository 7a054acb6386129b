//! Projects embeddings onto a plane, so that each step of a tag lies as its latest step does.

mod align;
mod jobs;
mod matrix;
pub mod neighbors;
mod pca;
#[cfg(test)]
mod tests;
mod tsne;

use std::sync::Arc;

use scopeboard_reader::{Labels, ValueError, Vectors};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use self::align::Anchors;
use self::jobs::{Jobs, Progress};
pub use self::neighbors::Distance;
use self::pca::Pca;
use super::media::{Logged, packed};
use super::sized_cache::SizedCache;

type Point = [f32; 2];

#[derive(Clone, Copy, PartialEq, Eq, Hash, Deserialize, TS)]
pub struct TsneSettings {
    pub distance: Distance,
    pub perplexity: u8,
}

/// The versions of an embedding and of the one that it is aligned with, and the settings.
type TsneKey = ([u64; 2], TsneSettings);

pub struct Projector {
    vectors: SizedCache<u64, Arc<Vectors>>,
    labels: SizedCache<u64, Arc<Labels>>,
    pcas: SizedCache<u64, Arc<Pca>>,
    jobs: Jobs<TsneKey>,
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Projection {
    /// Two 32-bit floats for each point, in Base64. It is empty until t-SNE has a first layout.
    points: String,
    /// For PCA, the share of the variance that the plane holds.
    explained: Option<f64>,
    /// Set while t-SNE is at work.
    progress: Option<ProjectionProgress>,
    /// False if no point is known to be in both steps, or the other step cannot be read.
    is_aligned: bool,
}

#[derive(Serialize, TS)]
struct ProjectionProgress {
    stage: &'static str,
    /// From 0 to 1, within the stage.
    done: f32,
}

impl Default for Projector {
    fn default() -> Self {
        Self {
            vectors: SizedCache::new(512 << 20),
            labels: SizedCache::new(128 << 20),
            pcas: SizedCache::new(64 << 20),
            jobs: Jobs::default(),
        }
    }
}

/// Every method but `cancel` blocks.
impl Projector {
    pub fn vectors(&self, logged: &Logged) -> Result<Arc<Vectors>, ValueError> {
        self.vectors.get_or_build(&logged.version(), || {
            let vectors = logged.run.values().vectors(&logged.located)?;
            let bytes = size_of_val(&*vectors.numbers) as u64;
            Ok((vectors.into(), bytes))
        })
    }

    pub fn labels(&self, logged: &Logged) -> Result<Arc<Labels>, ValueError> {
        self.labels.get_or_build(&logged.version(), || {
            let count = self.vectors(logged)?.count();
            let labels = logged.run.values().labels(&logged.located, count)?;
            let cells = labels.columns.iter().flat_map(|(_, cells)| cells);
            let bytes: usize = cells.map(|cell| size_of::<String>() + cell.len()).sum();
            Ok((labels.into(), bytes as u64))
        })
    }

    fn pca_of(&self, logged: &Logged) -> Result<Arc<Pca>, ValueError> {
        self.pcas.get_or_build(&logged.version(), || {
            let pca = Pca::new(&*self.vectors(logged)?);
            let bytes = size_of_val(&*pca.points) as u64;
            Ok((pca.into(), bytes))
        })
    }

    /// `None` if the two are one step, or have nothing in common.
    fn anchors(&self, own: &Logged, reference: &Logged) -> Option<Anchors> {
        let describe = |logged| {
            Some((self.pca_of(logged).ok()?.points.len(), self.labels(logged).unwrap_or_default()))
        };
        let (own, reference) = (own.version() != reference.version())
            .then(|| describe(own).zip(describe(reference)))??;
        Anchors::between((own.0, &own.1), (reference.0, &reference.1))
    }

    pub fn pca(&self, own: &Logged, reference: &Logged) -> Result<Projection, ValueError> {
        let (pca, anchors) = (self.pca_of(own)?, self.anchors(own, reference));
        let mut points = pca.points.clone();
        if let Some(anchors) = &anchors {
            anchors.align(&mut points, &self.pca_of(reference)?.points);
        }
        let is_aligned = anchors.is_some() || own.version() == reference.version();
        Ok(Projection { explained: Some(pca.explained), ..Projection::new(points, is_aligned) })
    }

    /// Starts t-SNE unless it has been started, and waits a moment for it. The reference is projected
    /// first, since the other steps start from its layout.
    pub fn tsne(
        &self,
        own: &Logged,
        reference: &Logged,
        settings: TsneSettings,
    ) -> Result<Projection, ValueError> {
        if self.pca_of(own)?.points.len() > tsne::MAX_POINTS {
            return Err(ValueError::Invalid("t-SNE takes at most 200,000 points".into()));
        }
        let follow = |logged: &Logged, key, start: Option<&[Point]>| {
            self.jobs.follow(&(key, settings), || {
                let vectors = self.vectors(logged)?;
                let start = start.unwrap_or(&self.pca_of(logged)?.points).to_vec();
                Ok::<_, ValueError>(move |job: &jobs::Job| {
                    tsne::run(&vectors, &start, settings, job)
                })
            })
        };
        let is_within_limit =
            |_: &_| self.pca_of(reference).is_ok_and(|it| it.points.len() <= tsne::MAX_POINTS);
        let Some(anchors) = self.anchors(own, reference).filter(is_within_limit) else {
            let progress = follow(own, [own.version(); 2], None)?;
            return Projection::of(progress, own.version() == reference.version(), |_| {});
        };
        let target = match follow(reference, [reference.version(); 2], None)? {
            Progress { stage: None, points, .. } if !points.is_empty() => points,
            progress => {
                let stage = progress.stage.and(Some("Projecting the latest step first"));
                return Projection::of(
                    Progress { stage, points: <_>::default(), ..progress },
                    true,
                    |_| {},
                );
            }
        };
        // With other points, a start from the reference would have to come from the labels.
        let start = matches!(anchors, Anchors::SamePoints).then_some(&*target);
        let progress = follow(own, [own.version(), reference.version()], start)?;
        Projection::of(progress, true, |points| anchors.align(points, &target))
    }

    /// Stops what [`tsne`](Self::tsne) started for the same arguments.
    pub fn cancel(&self, own: &Logged, reference: &Logged, settings: TsneSettings) {
        let [own, reference] = [own.version(), reference.version()];
        for key in [[own; 2], [own, reference], [reference; 2]] {
            self.jobs.cancel(&(key, settings));
        }
    }
}

impl Projection {
    fn new(mut points: Vec<Point>, is_aligned: bool) -> Self {
        align::standardise(&mut points);
        let points = packed(points.as_flattened().iter().map(|number| number.to_le_bytes()));
        Self { points, explained: None, progress: None, is_aligned }
    }

    fn of(
        progress: Progress,
        is_aligned: bool,
        align: impl FnOnce(&mut [Point]),
    ) -> Result<Self, ValueError> {
        let Progress { stage, done, points } = progress;
        if stage.is_none() && points.is_empty() {
            return Err(ValueError::Invalid("t-SNE was stopped, or found no layout".into()));
        }
        let mut points = points.to_vec();
        if !points.is_empty() {
            align(&mut points);
        }
        let progress = stage.map(|stage| ProjectionProgress { stage, done });
        Ok(Self { progress, ..Self::new(points, is_aligned) })
    }
}
