//! Scalars, as JSON or CSV. Superseded points are left out.

use std::collections::BTreeSet;

use axum::Router;
use axum::extract::{Query, State};
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use scopeboard_reader::{Kind, Number, Point, Run, Series};
use serde::{Deserialize, Serialize, Serializer};

use super::form::Form;
use super::{SeriesName, has_tag, streamed_json, tags};
use crate::http::stream::{CSV, streamed};
use crate::http::{App, HttpError};

pub(super) fn routes() -> Router<App> {
    Router::new()
        .route("/data/plugin/scalars/tags", tags(Kind::Scalars))
        .route("/data/plugin/scalars/scalars", get(scalars))
        .route("/data/plugin/scalars/scalars_multirun", post(multirun))
}

#[derive(Deserialize)]
struct Format {
    format: Option<String>,
}

async fn scalars(
    State(app): State<App>,
    Query(name): Query<SeriesName>,
    Query(Format { format }): Query<Format>,
) -> Result<Response, HttpError> {
    let run = name.find(&app, &Kind::Scalars)?;
    if format.as_deref() != Some("csv") {
        return streamed_json(move |json| Points::new(&app, &run, &name.tag).serialize(json));
    }
    let body = streamed(move |out| {
        out.write_all(b"Wall time,Step,Value\r\n")?;
        Points::new(&app, &run, &name.tag).iter().try_for_each(
            |Point { step, wall_time, value }| {
                write!(
                    out,
                    "{},{},{}\r\n",
                    format_like_python(wall_time.0),
                    step.0,
                    format_like_python(value)
                )
            },
        )
    })?;
    Ok(([(CONTENT_TYPE, CSV)], body).into_response())
}

/// The body is a form with one `tag` and any number of `runs`.
async fn multirun(State(app): State<App>, form: Form) -> Result<Response, HttpError> {
    let values = |name| form.values(name).map(String::from);
    let Ok([tag]) = <[String; 1]>::try_from(values("tag").collect::<Vec<_>>()) else {
        return Err(HttpError::bad_request("the form must have exactly one tag"));
    };
    let mut runs = app.runs_named(&Vec::from_iter(values("runs").collect::<BTreeSet<_>>()));
    runs.retain(|run| has_tag(run, &Kind::Scalars, &tag));
    streamed_json(move |json| {
        json.collect_map(runs.iter().map(|run| (run.name(), Points::new(&app, run, &tag))))
    })
}

struct Points<'a> {
    app: &'a App,
    series: Series<'a>,
}

impl<'a> Points<'a> {
    fn new(app: &'a App, run: &'a Run, tag: &str) -> Self {
        Self { app, series: Series::of(run, tag, app.restarts) }
    }

    fn iter(&self) -> impl Iterator<Item = Point> {
        self.app.sample_limits.apply(&Kind::Scalars, || self.series.kept())
    }
}

/// As `[wall_time, step, value]`.
impl Serialize for Points<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter().map(|p| (p.wall_time, p.step, Number(p.value))))
    }
}

/// Python prints the same digits as our JSON, but uses an exponent from 1e-5 down, and pads
/// exponents to two digits.
fn format_like_python(number: f64) -> String {
    let Some(text) = serde_json::Number::from_f64(number).map(|finite| finite.to_string()) else {
        return number.to_string().to_lowercase();
    };
    if let Some((sign @ ("" | "-"), digits)) = text.split_once("0.0000") {
        let (first, rest) = digits.split_at(1);
        return format!("{sign}{first}{}{rest}e-05", if rest.is_empty() { "" } else { "." });
    }
    match text.split_once('e').map(|(digits, power)| (digits, power.parse::<i32>())) {
        Some((digits, Ok(power))) => format!("{digits}e{power:+03}"),
        _ => text,
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn numbers_are_formatted_as_in_python() {
        let all = "2.0 10.00001 0.0001 -1e-05 2.5e-05 1.0000000116860974e-07 195.54299926757812 \
                   1000000000000000.0 1e+16 -1.5e+300 nan -inf";
        for text in all.split(' ') {
            assert_eq!(super::format_like_python(text.parse().unwrap()), text);
        }
    }
}
