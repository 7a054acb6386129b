//! How the page stays current: events say that something changed, and the overview says what.
//!
//! Events carry no data, so a page that cannot get them loses nothing by polling the overview.

use std::convert::Infallible;
use std::time::Duration;

use axum::extract::State;
use axum::response::IntoResponse;
use axum::response::sse::{Event, Sse};
use axum::routing::get;
use futures_util::stream;
use serde::Deserialize;
use tokio::time::{sleep, timeout};
use ts_rs::TS;

use super::overview::Overview;
use super::route::{Answer, Api, NoParameters, Reply};
use crate::http::App;

const MIN_EVENT_INTERVAL: Duration = Duration::from_millis(25);
/// A quiet stream says `alive` this often, so that the page notices a proxy that buffers it.
const HEARTBEAT: Duration = Duration::from_secs(5);

pub(super) fn add(api: Api) -> Api {
    api.get("overview", overview).route::<NoParameters, ServerEvent>("GET", "events", get(events))
}

#[derive(Deserialize, TS)]
struct OverviewRequest {
    /// The `cursor` of the last answer, or empty to get every run.
    #[serde(default)]
    since: String,
}

fn overview(app: &App, OverviewRequest { since }: OverviewRequest) -> Reply<Overview> {
    Ok(Answer::json(app.caches.overview.since(app, since.parse().ok())))
}

/// The data of one server-sent event.
#[derive(TS)]
#[ts(rename_all = "lowercase")]
enum ServerEvent {
    Changed,
    Alive,
}

impl From<ServerEvent> for Event {
    fn from(event: ServerEvent) -> Self {
        Self::default().data(match event {
            ServerEvent::Changed => "changed",
            ServerEvent::Alive => "alive",
        })
    }
}

/// The first event comes at once. It shows that the stream works, and covers earlier changes.
async fn events(State(app): State<App>) -> impl IntoResponse {
    let mut revisions = app.store.subscribe();
    revisions.mark_changed();
    let events = stream::unfold(revisions, async |mut revisions| {
        sleep(MIN_EVENT_INTERVAL).await;
        let event = match timeout(HEARTBEAT, revisions.changed()).await {
            Ok(changed) => changed.ok().map(|()| ServerEvent::Changed)?,
            Err(_) => ServerEvent::Alive,
        };
        Some((Ok::<Event, Infallible>(event.into()), revisions))
    });
    ([("x-accel-buffering", "no")], Sse::new(events))
}
