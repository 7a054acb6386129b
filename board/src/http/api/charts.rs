//! A chart's traces, and its points.

use axum::http::header::CONTENT_TYPE;
use foldhash::HashMap;
use scopeboard_reader::{RunName, Trial};
use serde::Deserialize;
use ts_rs::TS;

use super::route::{Answer, Api, Download, Reply};
use super::wire::{self, EncodedTraces};
use crate::http::stream::{CSV, streamed};
use crate::http::{App, HttpError};
use crate::query::chart::{Chart, Combine};
use crate::query::export::{self, NamedSeries};

/// Keeps the work that one request can ask for in proportion to its size.
const MAX_TAGS: usize = 64;
/// The page asks for a chart's lines in batches of half as many.
const MAX_SOURCES: usize = 512;
/// A trial can be in several groups, but a request that only repeats it asks for work for nothing.
const MAX_REPEATS: usize = 8;

pub(super) fn add(api: Api) -> Api {
    api.post("chart", traces).post("points", points)
}

pub(super) fn check_tags(chart: &Chart) -> Result<(), HttpError> {
    let count = chart.tags.len() + chart.aliases.len();
    if count > MAX_TAGS {
        let message = format!("a chart holds at most {MAX_TAGS} tags, not {count}");
        return Err(HttpError::bad_request(message));
    }
    Ok(())
}

/// The trials of each source.
pub(super) fn find_sources<'a>(
    app: &App,
    sources: impl IntoIterator<Item = &'a Vec<String>>,
) -> Result<Vec<Vec<Trial>>, HttpError> {
    let mut repeats = HashMap::<RunName, usize>::default();
    let find = |names: &Vec<String>| {
        let trials = app.store.trials_named(names);
        for trial in &trials {
            let count = repeats.entry(trial.id().clone()).or_default();
            *count += 1;
            if *count > MAX_REPEATS {
                let message = format!("a chart holds a run at most {MAX_REPEATS} times");
                return Err(HttpError::bad_request(message));
            }
        }
        Ok(trials)
    };
    sources.into_iter().map(find).collect()
}

#[derive(Deserialize, TS)]
struct TracesRequest {
    chart: Chart,
    /// The trials of each line or band.
    sources: Vec<Vec<String>>,
    /// More sources of the chart, which count only for its longest range of steps.
    #[ts(optional)]
    others: Option<Vec<Vec<String>>>,
}

fn traces(app: &App, request: TracesRequest) -> Reply<EncodedTraces> {
    let TracesRequest { mut chart, sources, others } = request;
    check_tags(&chart)?;
    if sources.len() > MAX_SOURCES {
        let message = format!("a request has at most {MAX_SOURCES} sources, not {}", sources.len());
        return Err(HttpError::bad_request(message));
    }
    if let Some(others) = others {
        chart.longest_range = chart.longest_range_with(&find_sources(app, &others)?, app.restarts);
    }
    let traces = chart.traces(&find_sources(app, &sources)?, app.restarts);
    Ok(Answer::encoded(wire::encode(&chart, &traces)))
}

#[derive(Deserialize, TS)]
struct PointsRequest {
    tags: Vec<String>,
    #[ts(optional)]
    aliases: Option<Vec<String>>,
    /// The trials of each line or band.
    sources: Vec<Vec<String>>,
    #[serde(default)]
    combine: Combine,
}

/// Every point of a chart under the id of its run, in the CSV form of `board export`. The answer is
/// streamed.
fn points(app: &App, request: PointsRequest) -> Reply<Download> {
    let PointsRequest { tags, aliases, sources, combine } = request;
    let chart = Chart { tags, aliases: aliases.unwrap_or_default(), combine, ..Chart::default() };
    check_tags(&chart)?;
    let sources = find_sources(app, &sources)?;
    let restarts = app.restarts;
    let body = streamed(move |out| {
        let charted = sources
            .iter()
            .flat_map(|trials| (0..chart.tags.len()).flat_map(|tag| chart.members(trials, tag)));
        let members: Vec<_> = charted.flat_map(|(_, members)| members).collect();
        let all = members.iter().flat_map(|member| {
            let (series, runs) =
                (member.series(restarts), member.trials.iter().flat_map(|trial| trial.runs()));
            runs.map(move |run| NamedSeries {
                run: (**run.name()).into(),
                tag: member.tag.into(),
                series: series.written_by(run),
            })
        });
        export::write_csv(out, all)
    })?;
    Ok(Answer::encoded(([(CONTENT_TYPE, CSV)], body)))
}
