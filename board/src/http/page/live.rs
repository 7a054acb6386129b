//! How the page stays current: events say that something changed, and the overview says what.
//!
//! Events carry no data, so a page that cannot get them loses nothing by polling the overview.

use std::convert::Infallible;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use axum::extract::{Query, State};
use axum::response::IntoResponse;
use axum::response::sse::{Event, Sse};
use axum::routing::get;
use axum::{Extension, Json, Router};
use futures_util::stream;
use serde::Deserialize;
use serde_json::Value;
use tokio::time::{sleep, timeout};

use super::overview::Digest;
use crate::http::{App, Refusal};
use crate::store::Store;

/// The least time between two events.
const PACE: Duration = Duration::from_millis(25);
/// A quiet stream says `alive` this often, so that the page can tell it from one that is held back.
const HEARTBEAT: Duration = Duration::from_secs(5);
const RHYTHM_PACE: Duration = Duration::from_secs(2);

/// It is made when a page first asks, so that a server with no page does none of this work.
type Shared = Arc<OnceLock<Arc<Mutex<Digest>>>>;

pub(super) fn routes() -> Router<App> {
    Router::new()
        .route("/api/overview", get(overview).layer(Extension(Shared::default())))
        .route("/api/events", get(events))
}

#[derive(Deserialize)]
struct Since {
    #[serde(default)]
    since: String,
}

async fn overview(
    State(app): State<App>,
    Extension(shared): Extension<Shared>,
    Query(Since { since }): Query<Since>,
) -> Result<Json<Value>, Refusal> {
    let digest = Arc::clone(shared.get_or_init(|| {
        let digest = Arc::new(Mutex::new(Digest::new()));
        tokio::spawn(follow(digest.clone(), app.store.clone()));
        digest
    }));
    app.query(move |app| Ok(Json(lock(&digest).since(&app.store, since.parse().ok())))).await
}

fn lock(digest: &Mutex<Digest>) -> MutexGuard<'_, Digest> {
    digest.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Keeps learning the runs' rhythms while every page is hidden or closed.
async fn follow(digest: Arc<Mutex<Digest>>, store: Arc<Store>) {
    let mut revisions = store.subscribe();
    while revisions.changed().await.is_ok() {
        let (digest, store) = (digest.clone(), store.clone());
        tokio::task::spawn_blocking(move || drop(lock(&digest).refresh(&store)));
        sleep(RHYTHM_PACE).await;
    }
}

/// The first event comes at once: it proves the stream, and covers what changed before it opened.
async fn events(State(app): State<App>) -> impl IntoResponse {
    let mut revisions = app.store.subscribe();
    revisions.mark_changed();
    let events = stream::unfold(revisions, async |mut revisions| {
        sleep(PACE).await;
        let news = match timeout(HEARTBEAT, revisions.changed()).await {
            Ok(changed) => changed.ok().map(|()| "changed")?,
            Err(_) => "alive",
        };
        Some((Ok::<_, Infallible>(Event::default().data(news)), revisions))
    });
    ([("x-accel-buffering", "no")], Sse::new(events))
}
