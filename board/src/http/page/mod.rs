//! The page, and the routes under `/api/` that its shell, curves and runs table use.

mod answers;
mod charts;
mod live;
pub(super) mod media;
mod overview;
mod runs;
mod wire;

use axum::Router;
use axum::extract::{Path, State};
use axum::http::header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE};
use axum::response::{Html, IntoResponse};
use axum::routing::{get, post};
use scopeboard_web::page;

use super::{App, FOR_GOOD, Refusal};

/// Whatever a log holds, the page runs only its own script and asks no other host for anything.
const POLICY: &str = "default-src 'self'; style-src 'self' 'unsafe-inline'; \
                      img-src 'self' blob: data:; media-src 'self' blob:; \
                      object-src 'none'; base-uri 'none'";

pub(super) fn routes() -> Router<App> {
    Router::new()
        .route("/", get(index))
        .route("/assets/{name}", get(asset))
        .route("/api/chart", post(charts::traces))
        .route("/api/figure", post(charts::figure))
        .route("/api/points", post(charts::points))
        .route("/api/groups", post(runs::groups))
        .route("/api/hparams", get(runs::differing_hparams))
        .route("/api/table", post(runs::table))
        .merge(answers::routes())
        .merge(live::routes())
        .merge(media::routes())
}

async fn index(State(app): State<App>) -> impl IntoResponse {
    let folder = app.store.logdir().short_name();
    let title = match &*app.window_title {
        "" => folder.map_or("Scopeboard".into(), |folder| format!("{folder} · Scopeboard")),
        title => title.into(),
    };
    ([(CONTENT_SECURITY_POLICY, POLICY)], Html(page::html(&title)))
}

async fn asset(Path(name): Path<String>) -> Result<impl IntoResponse, Refusal> {
    let asset = page::asset(&name).ok_or_else(|| Refusal::not_found("there is no such asset"))?;
    Ok(([(CONTENT_TYPE, asset.content_type), (CACHE_CONTROL, FOR_GOOD)], asset.body))
}
