//! Groups of runs, and the runs table.

use scopeboard_reader::RunName;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::route::{Answer, Api, NoParameters, Reply};
use crate::http::{App, HttpError};
use crate::query::facts;
use crate::query::groups::{self, Group, GroupBy};
use crate::query::table::filter::{self, Filtered};
use crate::query::table::{self, Table, TableRequest};

pub(super) fn add(api: Api) -> Api {
    api.post("groups", groups)
        .post("filter", filter_runs)
        .get("hparams", differing_hparams)
        .post("table", table)
}

#[derive(Deserialize, TS)]
struct GroupsRequest {
    /// `seed`, `folder`, `regex:PATTERN` or `hparam:NAME[,NAME]`.
    by: String,
}

#[derive(Serialize, TS)]
struct RunGroup {
    name: String,
    color: String,
    /// The ids of its trials.
    runs: Vec<RunName>,
}

fn groups(app: &App, GroupsRequest { by }: GroupsRequest) -> Reply<Vec<RunGroup>> {
    let by: GroupBy = by.parse().map_err(HttpError::bad_request)?;
    let describe = |Group { name, color, trials }| RunGroup {
        name,
        color,
        runs: trials.iter().map(|trial| trial.id().clone()).collect(),
    };
    let groups = groups::groups(&app.store.trials(), &by).map_err(HttpError::bad_request)?;
    Ok(Answer::json(groups.into_iter().map(describe).collect()))
}

#[derive(Deserialize, TS)]
struct FilterRequest {
    rule: String,
}

#[derive(Serialize, TS)]
struct FilteredRuns {
    /// The ids of the trials that pass.
    runs: Vec<RunName>,
    /// Why each term that is ignored cannot be applied.
    problems: Vec<String>,
}

fn filter_runs(app: &App, FilterRequest { rule }: FilterRequest) -> Reply<FilteredRuns> {
    let (trials, workspace) = (app.store.trials(), app.store.workspace());
    let Filtered { passes, problems, .. } =
        filter::select(&rule, &trials, &workspace, app.restarts);
    let passing = trials.iter().zip(passes).filter(|(_, passes)| *passes);
    let runs = passing.map(|(trial, _)| trial.id().clone()).collect();
    Ok(Answer::json(FilteredRuns { runs, problems }))
}

fn differing_hparams(app: &App, _: NoParameters) -> Reply<Vec<String>> {
    let trials = app.store.trials();
    let facts = facts::as_settings(&trials);
    let names = facts::names(&facts).into_iter().chain(table::differing_settings(&trials));
    Ok(Answer::json(names.map(Into::into).collect()))
}

fn table(app: &App, request: TableRequest) -> Reply<Table> {
    let trials = app.store.trials();
    Ok(Answer::json(Table::new(&trials, request, &app.store.workspace(), app.restarts)))
}
