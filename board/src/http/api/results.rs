//! The results table, its files, and which settings matter.

use axum::http::header::CONTENT_TYPE;
use scopeboard_reader::{RunName, View};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::route::{Answer, Api, Download, Reply};
use crate::http::stream::{CSV, streamed};
use crate::http::{App, HttpError};
use crate::query::figure::names::Name;
use crate::query::table::importance::Importance;
use crate::query::table::results::{Options, Results, Row};
use crate::query::table::sheet::Sheet;
use crate::query::table::write::{Format, Printed, write};
use crate::query::table::{differing_settings, tags};
use crate::query::view;

const MAX_COLUMNS: usize = 256;
const MAX_OFFERED_ANCHORS: usize = 24;

pub(super) fn add(api: Api) -> Api {
    api.post("results", table).post("results/file", file).post("results/importance", importance)
}

#[derive(Deserialize, TS)]
struct ResultsRequest {
    /// The ids of the selected trials.
    runs: Vec<String>,
    /// The table's keys in the page's address, as a saved view holds them.
    fields: View,
}

impl ResultsRequest {
    fn answer<T>(self, app: &App, then: impl FnOnce(&Sheet, Results) -> T) -> Result<T, HttpError> {
        let options = Options::of_view(&view::View { fields: self.fields, ..Default::default() });
        let options = options.map_err(|error| HttpError::bad_request(error.0))?;
        if options.tags.len() + options.settings.len() > MAX_COLUMNS {
            return Err(HttpError::bad_request(format!(
                "a table has at most {MAX_COLUMNS} columns"
            )));
        }
        let (mut trials, workspace) = (app.store.trials_named(&self.runs), app.store.workspace());
        trials.sort_by(|a, b| a.id().cmp(b.id()));
        let sheet = Sheet::new(&trials, &workspace, app.restarts);
        Ok(then(&sheet, Results::new(&sheet, &app.store.trials(), &options)))
    }
}

#[derive(Serialize, TS)]
struct ResultsAnswer {
    table: Printed,
    /// For each row, the id of its first trial.
    ids: Vec<RunName>,
    /// What each row and each column is called unless the user names it.
    rows: Vec<Name>,
    columns: Vec<Name>,
    /// The settings and tags that can be chosen as columns.
    settings: Vec<String>,
    tags: Vec<String>,
    /// The tags at whose best step a user may want the results.
    anchors: Vec<String>,
    /// Why each part of the request that is ignored cannot be applied.
    problems: Vec<String>,
}

fn table(app: &App, request: ResultsRequest) -> Reply<ResultsAnswer> {
    let answer = request.answer(app, |sheet, results| {
        let id = |row: &Row| sheet.trials[row.members[0]].id().clone();
        let ranked = tags::ranked(sheet.trials, sheet.workspace);
        let anchors = ranked.iter().filter(|tag| tag.meaning.is_result()).take(MAX_OFFERED_ANCHORS);
        let mut settings = indexmap::IndexSet::<_>::from_iter(differing_settings(sheet.trials));
        settings.extend(sheet.columns(&[]).settings);
        ResultsAnswer {
            table: Printed::new(&results),
            ids: results.rows.iter().map(id).collect(),
            rows: results.rows.iter().map(|row| row.own.clone()).collect(),
            columns: results.headings.into_iter().map(|(own, _)| own).collect(),
            settings: settings.into_iter().map(Into::into).collect(),
            anchors: anchors.map(|tag| tag.name.clone()).collect(),
            tags: ranked.into_iter().map(|tag| tag.name).collect(),
            problems: results.problems.into_iter().map(|problem| problem.message).collect(),
        }
    });
    answer.map(Answer::json)
}

#[derive(Deserialize, TS)]
struct ResultsFileRequest {
    table: ResultsRequest,
    format: Format,
}

fn file(app: &App, ResultsFileRequest { table, format }: ResultsFileRequest) -> Reply<Download> {
    let results = table.answer(app, |_, results| results)?;
    let kind = if matches!(format, Format::Csv) { CSV } else { "text/plain; charset=utf-8" };
    Ok(Answer::encoded((
        [(CONTENT_TYPE, kind)],
        streamed(move |out| write(out, &results, format))?,
    )))
}

#[derive(Deserialize, TS)]
struct ImportanceRequest {
    table: ResultsRequest,
    tag: String,
}

fn importance(app: &App, ImportanceRequest { table, tag }: ImportanceRequest) -> Reply<Importance> {
    table.answer(app, |sheet, results| Importance::of(sheet, &results, &tag)).map(Answer::json)
}
