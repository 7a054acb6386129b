//! Figures: of one chart as it is on screen, and of the page's editor.

use axum::http::header::CONTENT_TYPE;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::charts::{check_tags, find_sources};
use super::route::{Answer, Api, Download, Reply};
use crate::http::{App, HttpError};
use crate::query::chart::Chart;
use crate::query::figure::file::{self, Format};
use crate::query::figure::names::{Name, names};
use crate::query::figure::{self, Drawing, FigureOptions, Spec};
use crate::query::groups::Group;

pub(super) fn add(api: Api) -> Api {
    api.post("figure", of_chart).post("figure/preview", preview).post("figure/file", download)
}

/// One line or band of a figure.
#[derive(Deserialize, TS)]
struct FigureSource {
    name: String,
    color: String,
    runs: Vec<String>,
}

fn groups(app: &App, sources: Vec<FigureSource>) -> Result<Vec<Group>, HttpError> {
    let found = find_sources(app, sources.iter().map(|source| &source.runs))?;
    let group = |(FigureSource { name, color, .. }, trials)| Group { name, color, trials };
    Ok(sources.into_iter().zip(found).map(group).collect())
}

#[derive(Deserialize, TS)]
struct FigureRequest {
    chart: Chart,
    sources: Vec<FigureSource>,
    #[serde(default)]
    look: FigureOptions,
}

fn of_chart(app: &App, FigureRequest { chart, sources, look }: FigureRequest) -> Reply<Download> {
    check_tags(&chart)?;
    let svg = figure::svg(&chart, &groups(app, sources)?, &look, app.restarts);
    Ok(Answer::encoded(([(CONTENT_TYPE, Format::Svg.content_type())], svg)))
}

#[derive(Deserialize, TS)]
struct EditedFigure {
    spec: Spec,
    sources: Vec<FigureSource>,
}

fn draw(app: &App, spec: &Spec, sources: &[Group]) -> Result<Drawing, HttpError> {
    spec.check().map_err(HttpError::bad_request)?;
    spec.panels.iter().try_for_each(|panel| check_tags(&panel.chart))?;
    Ok(figure::draw(spec, sources, app.restarts))
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
struct FigurePreview {
    svg: String,
    /// In pixels at 96 dpi.
    width: f64,
    height: f64,
    names: Vec<Name>,
    default_labels: Vec<[String; 2]>,
    notes: Vec<String>,
    warnings: Vec<String>,
    missing_font: Option<String>,
}

fn preview(app: &App, EditedFigure { spec, sources }: EditedFigure) -> Reply<FigurePreview> {
    let sources = groups(app, sources)?;
    let Drawing { figure, default_labels, notes, mut warnings, advice, .. } =
        draw(app, &spec, &sources)?;
    warnings.extend(advice.map(|advice| advice.problem));
    Ok(Answer::json(FigurePreview {
        svg: figure.to_string(),
        width: figure.width,
        height: figure.height,
        names: names(&spec, &sources),
        default_labels,
        notes,
        warnings,
        missing_font: file::missing_font(&figure),
    }))
}

#[derive(Deserialize, TS)]
struct FigureFileRequest {
    figure: EditedFigure,
    format: Format,
}

fn download(app: &App, FigureFileRequest { figure, format }: FigureFileRequest) -> Reply<Download> {
    let drawing = draw(app, &figure.spec, &groups(app, figure.sources)?)?;
    let (bytes, _) = file::encode(drawing, format)
        .map_err(|error| HttpError::bad_request(format!("{error:#}")))?;
    Ok(Answer::encoded(([(CONTENT_TYPE, format.content_type())], bytes)))
}
