//! Groups of runs, and the runs table.

use axum::Json;
use axum::extract::State;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::http::{App, Refusal};
use crate::query::groups::{self, Group, GroupBy};
use crate::query::table::{self, Table};

#[derive(Deserialize)]
pub(super) struct GroupsRequest {
    by: String,
}

pub(super) async fn groups(
    State(app): State<App>,
    Json(GroupsRequest { by }): Json<GroupsRequest>,
) -> Result<Json<Value>, Refusal> {
    app.query(move |app| {
        let by: GroupBy = by.parse().map_err(Refusal::bad_request)?;
        let describe = |Group { name, color, runs }| {
            let names: Vec<_> = runs.iter().map(|run| run.name()).collect();
            json!({"name": name, "color": color, "runs": names})
        };
        Ok(Json(groups::groups(&app.store.runs(), Some(&by)).into_iter().map(describe).collect()))
    })
    .await
}

pub(super) async fn differing_hparams(
    State(app): State<App>,
) -> Result<Json<Vec<String>>, Refusal> {
    app.query(|app| Ok(Json(table::differing_hparams(&app.store.runs())))).await
}

#[derive(Deserialize)]
pub(super) struct TableRequest {
    metrics: Vec<String>,
}

pub(super) async fn table(
    State(app): State<App>,
    Json(TableRequest { metrics }): Json<TableRequest>,
) -> Result<Json<Table>, Refusal> {
    app.query(move |app| Ok(Json(Table::new(&app.store.runs(), metrics, app.restarts)))).await
}
