//! The routes of the embeddings view. A sprite is served by `media/value`.

use std::hash::BuildHasher;

use foldhash::quality::FixedState;
use scopeboard_reader::Kind;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::media::ValueId;
use super::route::{Answer, Api, Reply};
use crate::http::{App, HttpError};
use crate::query::embeddings::{Distance, Projection, TsneSettings, neighbors};
use crate::query::media::Logged;

const NEIGHBORS: usize = 100;

pub(super) fn add(api: Api) -> Api {
    api.post("embeddings/labels", labels)
        .post("embeddings/projection", projection)
        .post("embeddings/cancel", cancel)
        .post("embeddings/neighbors", nearest)
}

#[derive(Deserialize, TS)]
struct LabelsRequest {
    embedding: ValueId,
    /// The `version` of the labels that the page has.
    known: String,
}

#[derive(Serialize, TS)]
struct EmbeddingLabels<'a> {
    count: usize,
    dimensions: usize,
    /// Most steps of a tag have the same labels.
    version: String,
    /// Each column's name and cells. Null if the page has them.
    columns: Option<&'a Vec<(String, Vec<String>)>>,
    /// The width and height of each image in the sprite.
    thumbnail: Option<[u32; 2]>,
    /// Why there are no labels, if their file cannot be read.
    problem: Option<String>,
}

fn labels(app: &App, request: LabelsRequest) -> Reply<EmbeddingLabels<'static>> {
    let (logged, projector) =
        (request.embedding.find(app, &Kind::Embeddings)?, &app.caches.projector);
    let (vectors, read) = (projector.vectors(&logged)?, projector.labels(&logged));
    let problem = read.as_ref().err().map(ToString::to_string);
    let labels = read.unwrap_or_default();
    let version = FixedState::default().hash_one(&labels.columns).to_string();
    Ok(Answer::json(EmbeddingLabels {
        count: vectors.count(),
        dimensions: vectors.dimensions,
        columns: (version != request.known).then_some(&labels.columns),
        version,
        thumbnail: labels.thumbnail,
        problem,
    }))
}

#[derive(Deserialize, TS)]
struct ProjectionRequest {
    embedding: ValueId,
    /// The step to align it with.
    reference: ValueId,
    /// Null for PCA.
    tsne: Option<TsneSettings>,
}

impl ProjectionRequest {
    fn find(&self, app: &App) -> Result<[Logged; 2], HttpError> {
        let own = self.embedding.find(app, &Kind::Embeddings)?;
        let reference = self.reference.find(app, &Kind::Embeddings).unwrap_or_else(|_| own.clone());
        Ok([own, reference])
    }
}

/// While t-SNE is at work, the page asks again as soon as it has an answer.
fn projection(app: &App, request: ProjectionRequest) -> Reply<Projection> {
    let ([own, reference], projector) = (request.find(app)?, &app.caches.projector);
    Ok(Answer::json(match request.tsne {
        Some(settings) => projector.tsne(&own, &reference, settings)?,
        None => projector.pca(&own, &reference)?,
    }))
}

fn cancel(app: &App, request: ProjectionRequest) -> Reply<()> {
    if let Some(([own, reference], settings)) = request.find(app).ok().zip(request.tsne) {
        app.caches.projector.cancel(&own, &reference, settings);
    }
    Ok(Answer::json(()))
}

#[derive(Deserialize, TS)]
struct NeighborsRequest {
    embedding: ValueId,
    point: usize,
    distance: Distance,
}

/// Each neighbour's index and distance. The list is empty if there is no such point.
fn nearest(app: &App, request: NeighborsRequest) -> Reply<Vec<(usize, f64)>> {
    let vectors = app.caches.projector.vectors(&request.embedding.find(app, &Kind::Embeddings)?)?;
    let found = (request.point < vectors.count())
        .then(|| neighbors::nearest(&vectors, request.point, request.distance, NEIGHBORS));
    Ok(Answer::json(found.unwrap_or_default()))
}
