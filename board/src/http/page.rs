//! The page's HTML, script and style sheet.

use axum::Router;
use axum::extract::{Path, State};
use axum::http::header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE};
use axum::response::{Html, IntoResponse};
use axum::routing::get;
use scopeboard_web::page;

use super::{App, CACHE_IMMUTABLE, HttpError};

/// Whatever a log contains, the page runs only its own script and makes no requests to other hosts.
fn policy() -> String {
    format!(
        "default-src 'self'; script-src 'self' '{}'; style-src 'self' 'unsafe-inline'; \
         img-src 'self' blob: data:; media-src 'self' blob:; object-src 'none'; base-uri 'none'",
        page::INLINE_SCRIPT_HASH
    )
}

pub(super) fn routes() -> Router<App> {
    Router::new().route("/", get(index)).route("/assets/{name}", get(asset))
}

async fn index(State(app): State<App>) -> impl IntoResponse {
    let folder = app.store.logdir().short_name();
    let title = match &*app.window_title {
        "" => folder.map_or("Scopeboard".into(), |folder| format!("{folder} · Scopeboard")),
        title => title.into(),
    };
    ([(CONTENT_SECURITY_POLICY, policy())], Html(page::html(&title, app.start_view.as_deref())))
}

async fn asset(Path(name): Path<String>) -> Result<impl IntoResponse, HttpError> {
    let asset = page::asset(&name).ok_or_else(|| HttpError::not_found("there is no such asset"))?;
    Ok(([(CONTENT_TYPE, asset.content_type), (CACHE_CONTROL, CACHE_IMMUTABLE)], asset.body))
}
