//! The routes of the profile view.

use std::sync::Arc;

use scopeboard_reader::WallTime;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::route::{Answer, Api, Reply};
use crate::http::{App, HttpError};
use crate::query::media::Logged;
use crate::query::profile::comparison::ProfileComparison;
use crate::query::profile::summary::ProfileSummary;
use crate::query::profile::timeline::{Timeline, TimelineRequest};
use crate::query::profile::{self, Profile};

pub(super) fn add(api: Api) -> Api {
    api.post("profile/traces", traces)
        .post("profile/summary", summary)
        .post("profile/timeline", timeline)
        .post("profile/comparison", comparison)
}

#[derive(Deserialize, TS)]
struct TraceListRequest {
    run: String,
}

#[derive(Serialize, TS)]
struct ListedTrace {
    name: String,
    worker: String,
    time: WallTime,
    /// Changes when the file does.
    version: String,
}

/// The oldest first.
fn traces(app: &App, TraceListRequest { run }: TraceListRequest) -> Reply<Vec<ListedTrace>> {
    let describe = |trace: &Logged| ListedTrace {
        name: profile::name_of(trace),
        worker: trace.tag.to_string(),
        time: trace.located.item.wall_time,
        version: trace.version().to_string(),
    };
    Ok(Answer::json(profile::traces(&app.trial(&run)?).iter().map(describe).collect()))
}

#[derive(Deserialize, TS)]
struct TraceId {
    run: String,
    /// If the run has no trace of this name, its latest is used.
    name: String,
}

impl TraceId {
    fn load(&self, app: &App) -> Result<Arc<Profile>, HttpError> {
        let trace = profile::choose(&app.trial(&self.run)?, &self.name);
        Ok(app
            .caches
            .profiles
            .load(&trace.ok_or_else(|| HttpError::not_found("the run has no trace"))?)?)
    }
}

#[derive(Deserialize, TS)]
struct SummaryRequest {
    trace: TraceId,
    /// Null for the whole trace.
    step: Option<i64>,
}

fn summary(app: &App, request: SummaryRequest) -> Reply<ProfileSummary> {
    Ok(Answer::json(ProfileSummary::new(&*request.trace.load(app)?, request.step)))
}

#[derive(Deserialize, TS)]
struct SpansRequest {
    trace: TraceId,
    view: TimelineRequest,
}

fn timeline(app: &App, request: SpansRequest) -> Reply<Timeline> {
    Ok(Answer::json(Timeline::new(&*request.trace.load(app)?, &request.view)))
}

#[derive(Deserialize, TS)]
struct ComparisonRequest {
    a: TraceId,
    b: TraceId,
}

fn comparison(
    app: &App,
    ComparisonRequest { a, b }: ComparisonRequest,
) -> Reply<ProfileComparison> {
    Ok(Answer::json(ProfileComparison::new([&*a.load(app)?, &*b.load(app)?])))
}
