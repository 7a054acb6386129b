//! The routes under `/api/`. They serve our own page, and may change in any release.
//!
//! Each request and answer is a Rust type. `web/client/api/generated.ts` is made from those types,
//! and a test fails if that file is out of date.

mod answers;
mod charts;
mod derived;
mod embeddings;
mod figures;
mod first_screen;
mod graph;
mod live;
pub(super) mod media;
mod overview;
mod profile;
mod results;
mod route;
mod runs;
#[cfg(test)]
mod typescript;
mod wire;
mod workspace;

use axum::response::Response;
use axum::{Router, middleware};

pub(super) use self::overview::SharedOverview;
use self::route::Api;
use super::App;

/// Holds the version of the page that this server serves, so that an older page can offer to reload.
const PAGE_VERSION: &str = "x-scopeboard-page";

fn api() -> Api {
    let modules = [
        answers::add,
        charts::add,
        figures::add,
        derived::add,
        embeddings::add,
        graph::add,
        live::add,
        media::add,
        profile::add,
        results::add,
        runs::add,
        workspace::add,
    ];
    modules.into_iter().fold(Api::default(), |api, add| add(api))
}

pub(super) fn routes() -> Router<App> {
    api().router.layer(middleware::map_response(async |mut response: Response| {
        response.headers_mut().insert(PAGE_VERSION, scopeboard_web::page::version().into());
        response
    }))
}
