//! Reads logs into columns, for `scopeboard.read`.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, bail};
use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;
use rayon::{ThreadBuilder, ThreadPoolBuilder};
use scopeboard::query::export::Exported;
use scopeboard::query::load::{Loader, invalid_pattern};
use scopeboard::query::table::{Row, Table};
use scopeboard_graph::text::natural_order;
use scopeboard_reader::{
    Columns, Filter, LOG_FORMATS, Logdir, Restarts, Selection, Store, Trial, Unit,
};

use crate::query;

const RESTARTS: Restarts = Restarts::Supersede;
const TABLE_THREADS: usize = 4;

pub(crate) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Snapshot>()
}

/// Logs as they were when they were read. It holds no thread and no file, so it survives a fork.
#[pyclass(frozen)]
struct Snapshot(Arc<Store>);

#[derive(Default)]
struct Points {
    /// The run, the tag and the number of points of each series.
    series: Vec<(String, String, usize)>,
    steps: Vec<i64>,
    wall_times: Vec<f64>,
    values: Vec<f64>,
    superseded: Vec<bool>,
}

type Array<'py, T> = Bound<'py, PyArray1<T>>;
type Arrays<'py> = (Array<'py, i64>, Array<'py, f64>, Array<'py, f64>, Array<'py, bool>);

/// A trial's name, its runs, its settings as JSON, and the last value of each of the table's tags.
type TableRow = (String, Vec<String>, String, Vec<Option<f64>>);

#[pymethods]
impl Snapshot {
    #[new]
    fn new(
        py: Python<'_>,
        paths: Vec<PathBuf>,
        formats: Option<Vec<String>>,
        step: Option<String>,
        time: Option<String>,
        workspace: Option<PathBuf>,
    ) -> PyResult<Self> {
        query::run(py, |interrupted| {
            let known = LOG_FORMATS.map(|(name, _)| name);
            let formats = formats.unwrap_or_else(|| known.map(String::from).into());
            if let Some(name) = formats.iter().find(|name| !known.contains(&name.as_str())) {
                bail!("formats has {name:?}, which is none of {}", known.join(", "));
            }
            let logdir =
                Logdir::new(paths)?.with_formats(&formats).with_columns(Columns { step, time });
            let store = query::load(Loader { workspace, ..Loader::new(logdir) }, interrupted)?;
            Ok(Self(store.snapshot(Selection::default())?.into()))
        })
    }

    fn logdir(&self) -> String {
        self.0.logdir().to_string()
    }

    fn run_count(&self) -> usize {
        self.0.runs().len()
    }

    fn problems(&self) -> Vec<String> {
        self.0.problems().iter().map(|one| format!("{}: {}", one.file, one.message)).collect()
    }

    #[expect(clippy::type_complexity, reason = "it is the tuple that Python gets")]
    fn scalars<'py>(
        &self,
        py: Python<'py>,
        tags: Vec<String>,
        runs: Vec<String>,
    ) -> PyResult<(Vec<(String, String, usize)>, Arrays<'py>)> {
        let store = self.0.clone();
        let Points { series, steps, wall_times, values, superseded } =
            query::run(py, move |interrupted| {
                let runs = Exported::new(&select(&store, tags, runs, Unit::Run)?);
                let mut points = Points::default();
                for named in runs.series(RESTARTS) {
                    interrupted.check()?;
                    named.series.marked().for_each(|(point, superseded)| {
                        points.steps.push(point.step.0);
                        points.wall_times.push(point.wall_time.0);
                        points.values.push(point.value);
                        points.superseded.push(superseded);
                    });
                    points.series.push((named.run.into(), named.tag.into(), named.series.count()));
                }
                Ok(points)
            })?;
        let (wall_times, values) = (wall_times.into_pyarray(py), values.into_pyarray(py));
        Ok((series, (steps.into_pyarray(py), wall_times, values, superseded.into_pyarray(py))))
    }

    /// The tags, and the rows.
    fn table(
        &self,
        py: Python<'_>,
        tags: Vec<String>,
        runs: Vec<String>,
    ) -> PyResult<(Vec<String>, Vec<TableRow>)> {
        let store = self.0.clone();
        query::run(py, move |_| {
            let mut trials = select(&store, tags, runs, Unit::Trial)?.trials();
            trials.sort_by(|a, b| natural_order(a.name(), b.name()));
            let metrics: BTreeSet<_> = trials.iter().flat_map(Trial::metrics).collect();
            let metrics = metrics.into_iter().map(String::from).collect();
            // Rayon's global pool would outlive the call, and have no threads in a forked child.
            let pool = ThreadPoolBuilder::new().num_threads(TABLE_THREADS);
            let Table { chosen, rows, .. } = pool.build_scoped(ThreadBuilder::run, |pool| {
                pool.install(|| Table::new(&trials, metrics, RESTARTS))
            })?;
            Ok((chosen, trials.iter().zip(rows).map(table_row).collect::<Result<_>>()?))
        })
    }
}

/// The settings come from the trial, since those of `row` are converted for JavaScript.
fn table_row((trial, row): (&Trial, Row)) -> Result<TableRow> {
    let runs = trial.runs().map(|run| run.name().to_string()).collect();
    let last = row.last_values().collect();
    Ok((row.name, runs, serde_json::to_string(trial.settings())?, last))
}

fn select(store: &Store, tags: Vec<String>, runs: Vec<String>, unit: Unit) -> Result<Store> {
    let (tags, runs) = (Filter::new(tags), Filter::new(runs));
    let selected = store.snapshot(Selection { runs, tags, unit, no_join: false })?;
    if let Some((noun, why)) = invalid_pattern(&selected) {
        bail!("a pattern in {noun}s {why}");
    }
    Ok(selected)
}
