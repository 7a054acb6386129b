//! The routes that change the workspace. The overview tells pages what it holds.

use std::sync::Arc;

use axum::extract::State;
use axum::extract::rejection::JsonRejection;
use axum::http::{HeaderMap, StatusCode};
use axum::routing::{MethodRouter, post};
use axum::{Extension, Json};
use scopeboard_reader::{RunName, Store, Trial, Workspace, WorkspaceStatus, path_text};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::route::{Answer, Api, Handler, NoParameters, Reply, run};
use crate::http::{Access, App, HttpError};
use crate::workspace::{Edit, Error};

pub(super) fn add(api: Api) -> Api {
    api.route::<EditRequest, Vec<Edit>>("POST", "workspace", writing(edit))
        .route::<NoParameters, ()>("POST", "workspace/move", writing(move_into_logdir))
}

/// Another site's page can send JSON only after a preflight request, which is never granted.
fn writing<Q, A>(handler: Handler<Q, A>) -> MethodRouter<App>
where
    Q: DeserializeOwned + Send + 'static,
    A: 'static,
{
    post(
        async move |State(app): State<App>,
                    Extension(access): Extension<Arc<Access>>,
                    headers: HeaderMap,
                    request: Result<Json<Q>, JsonRejection>| {
            if let Some(why) = app.read_only {
                return Err(HttpError(StatusCode::FORBIDDEN, why.into()));
            }
            access.authorize_write(&headers)?;
            let Json(request) = request.map_err(|why| HttpError(why.status(), why.body_text()))?;
            run(app, handler, request).await
        },
    )
}

/// What pages know of the workspace.
#[derive(Clone, Default, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub(super) struct WorkspaceOverview {
    contents: Arc<Workspace>,
    file: WorkspaceStatus,
    /// The trials that the overview leaves out.
    hidden: Vec<HiddenRun>,
    /// Why the workspace may not be changed, if it may not.
    pub read_only: Option<&'static str>,
}

#[derive(Clone, PartialEq, Serialize, TS)]
struct HiddenRun {
    name: String,
    note: Option<String>,
    /// The keys of the workspace's `trials` that describe it.
    entries: Vec<RunName>,
}

impl WorkspaceOverview {
    pub fn new(store: &Store, hidden: &[Trial]) -> Self {
        let describe = |trial: &Trial| HiddenRun {
            name: trial.name().into(),
            note: trial.entry().note.clone(),
            entries: trial.entry_ids().into(),
        };
        let hidden = hidden.iter().map(describe).collect();
        Self {
            contents: store.workspace(),
            file: store.workspace_status(),
            hidden,
            read_only: None,
        }
    }
}

#[derive(Deserialize, TS)]
struct EditRequest {
    edits: Vec<Edit>,
    /// Values that the file must still hold, so that Undo overwrites no later change.
    #[ts(optional)]
    expected: Option<Vec<Edit>>,
}

/// Answers with the edits that undo these.
fn edit(app: &App, EditRequest { edits, expected }: EditRequest) -> Reply<Vec<Edit>> {
    edits.iter().try_for_each(|edit| check_name(&app.store, edit))?;
    let undo = app.workspace.edit(&app.store, &edits, &expected.unwrap_or_default());
    Ok(Answer::json(undo.map_err(|error| refusal(app, error))?))
}

fn move_into_logdir(app: &App, _: NoParameters) -> Reply<()> {
    app.workspace.move_into_logdir(&app.store).map_err(|error| refusal(app, error))?;
    Ok(Answer::json(()))
}

/// The store would make a repeated name unique, but the user would rather choose another.
fn check_name(store: &Store, Edit { path, value }: &Edit) -> Result<(), HttpError> {
    let ([section, id, field], Some(name)) = (&path[..], value.as_str()) else { return Ok(()) };
    let is_rival = |other: Trial| {
        let mut ids = other.runs().map(|run| run.name()).chain([other.id()]);
        let has_name = other.name() == name || ids.any(|id| **id == *name);
        has_name && store.trial(id).is_none_or(|own| own.id() != other.id())
    };
    if section == "trials" && field == "name" && store.trial(name).is_some_and(is_rival) {
        return Err(HttpError(StatusCode::CONFLICT, format!("another run is called “{name}”")));
    }
    Ok(())
}

fn refusal(app: &App, error: Error) -> HttpError {
    let status = match &error {
        Error::InvalidEdit(why) => return HttpError::bad_request(why),
        Error::Conflict(why) => return HttpError(StatusCode::CONFLICT, (*why).into()),
        Error::Unusable(_) => StatusCode::CONFLICT,
        Error::Io(_) => StatusCode::INTERNAL_SERVER_ERROR,
    };
    let path = app.workspace.path().map_or("the workspace".into(), path_text);
    HttpError(status, format!("{path}: {error}"))
}
