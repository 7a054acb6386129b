//! Reads logs into columns, for `scopeboard.read`.

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, bail};
use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;
use rayon::{ThreadBuilder, ThreadPoolBuilder};
use scopeboard::query::export::{Exported, NamedSeries};
use scopeboard::query::load::{Loader, invalid_pattern};
use scopeboard::query::table::results::{Request, Results};
use scopeboard::query::table::tags;
use scopeboard::query::view::{Screen, View};
use scopeboard::query::{Usage, cache};
use scopeboard_reader::{
    CacheOptions, Columns, Filter, LOG_FORMATS, Logdir, Point, Restarts, Selection, Store, Unit,
};

use crate::query;

const RESTARTS: Restarts = Restarts::Supersede;
const TABLE_THREADS: usize = 4;

pub(crate) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Snapshot>()
}

/// Logs as they were when they were read. It holds no thread, so it survives a fork. It holds no
/// file either, unless its points exceed the limit on memory.
#[pyclass(frozen)]
struct Snapshot(Arc<Store>);

/// The keywords of `read` that say how logs are read.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct LogOptions {
    formats: Option<Vec<String>>,
    step_column: Option<String>,
    time_column: Option<String>,
    workspace: Option<PathBuf>,
}

impl LogOptions {
    pub fn loader(self, paths: Vec<PathBuf>) -> Result<Loader> {
        let Self { formats, step_column, time_column, workspace } = self;
        let known = LOG_FORMATS.map(|(name, _)| name);
        let formats = formats.unwrap_or_else(|| known.map(String::from).into());
        if let Some(name) = formats.iter().find(|name| !known.contains(&name.as_str())) {
            bail!("formats has {name:?}, which is none of {}", known.join(", "));
        }
        let columns = Columns::new(step_column, time_column);
        let logdir = Logdir::new(paths)?.with_formats(&formats).with_columns(columns);
        let report_loss = |loss: &str| _ = writeln!(io::stderr(), "scopeboard: {loss}");
        let cache = CacheOptions { keeps_long_series: true, report_loss, ..cache::options(None)? };
        Ok(Loader { workspace, cache, ..Loader::new(logdir) })
    }
}

#[derive(Default)]
pub(crate) struct Points {
    /// The run, the tag and the number of points of each series.
    series: Vec<(String, String, usize)>,
    steps: Vec<i64>,
    wall_times: Vec<f64>,
    values: Vec<f64>,
    superseded: Vec<bool>,
}

impl Points {
    pub fn len(&self) -> usize {
        self.steps.len()
    }

    /// Adds points of `named`, each with whether it is superseded.
    pub fn add(&mut self, named: &NamedSeries<'_>, points: impl Iterator<Item = (Point, bool)>) {
        let before = self.len();
        points.for_each(|(point, superseded)| {
            self.steps.push(point.step.0);
            self.wall_times.push(point.wall_time.0);
            self.values.push(point.value);
            self.superseded.push(superseded);
        });
        self.series.push((named.run.to_string(), named.tag.to_string(), self.len() - before));
    }

    pub fn into_python(self, py: Python<'_>) -> PythonPoints<'_> {
        let Self { series, steps, wall_times, values, superseded } = self;
        let (wall_times, values) = (wall_times.into_pyarray(py), values.into_pyarray(py));
        (series, (steps.into_pyarray(py), wall_times, values, superseded.into_pyarray(py)))
    }
}

type Array<'py, T> = Bound<'py, PyArray1<T>>;
type Arrays<'py> = (Array<'py, i64>, Array<'py, f64>, Array<'py, f64>, Array<'py, bool>);
pub(crate) type PythonPoints<'py> = (Vec<(String, String, usize)>, Arrays<'py>);

/// The keywords of `Logs.table`.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct TableOptions {
    stat: Option<String>,
    group: Option<String>,
    #[pyo3(item("where"))]
    filter: Option<String>,
    sort: Option<String>,
    view: Option<String>,
}

/// The tags, whether the rows are groups, the rows as JSON, and what was ignored of the view.
type Table = (Vec<String>, bool, String, Vec<String>);

#[pymethods]
impl Snapshot {
    #[new]
    fn new(
        py: Python<'_>,
        paths: Vec<PathBuf>,
        options: LogOptions,
        view: Option<String>,
    ) -> PyResult<Self> {
        query::run(py, |interrupted| {
            let store = query::load(options.loader(paths)?, interrupted)?;
            if let Some(message) = store.logdir().columns().unmatched() {
                bail!(message.replacen("--", "", 1).replacen("-column", "_column", 1));
            }
            if let Some(name) = view {
                let (trials, workspace) = (store.trials(), store.workspace());
                let view = View::find(&workspace, &name)?;
                store.keep_only(&on_own_pool(|| view.select(&trials, &workspace, RESTARTS))??);
            }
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

    fn scalars<'py>(
        &self,
        py: Python<'py>,
        tags: Vec<String>,
        runs: Vec<String>,
    ) -> PyResult<PythonPoints<'py>> {
        let store = self.0.clone();
        let points = query::run(py, move |interrupted| {
            let runs = Exported::new(&select(&store, tags, runs, Unit::Run)?);
            let mut points = Points::default();
            for named in runs.series(RESTARTS) {
                interrupted.check()?;
                points.add(&named, named.series.marked());
            }
            Ok(points)
        })?;
        Ok(points.into_python(py))
    }

    fn table(
        &self,
        py: Python<'_>,
        tags: Vec<String>,
        runs: Vec<String>,
        options: TableOptions,
    ) -> PyResult<Table> {
        let store = self.0.clone();
        query::run(py, move |_| {
            let has_tags = !tags.is_empty();
            let store = select(&store, tags, runs, Unit::Trial)?.into();
            on_own_pool(|| table(&store, has_tags, options))?
        })
    }
}

/// Rayon's global pool would outlive the call, and have no threads in a forked child.
fn on_own_pool<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T> {
    let pool = ThreadPoolBuilder::new().num_threads(TABLE_THREADS);
    Ok(pool.build_scoped(ThreadBuilder::run, |pool| pool.install(work))?)
}

/// Every selected tag gets a column, unless only a view says which.
fn table(store: &Arc<Store>, has_tags: bool, options: TableOptions) -> Result<Table> {
    let TableOptions { stat, group, filter, sort, view } = options;
    let view = view.map(|name| View::find(&store.workspace(), &name)).transpose()?;
    let screen = view.map(|view| Screen::new(view, store, RESTARTS)).transpose()?;
    let trials = if has_tags || screen.is_none() { store.trials() } else { Vec::new() };
    let names = tags::all(&trials).into_keys().map(String::from).collect();
    let request = Request {
        stat: stat.map(|text| text.parse()).transpose().map_err(Usage)?,
        group: group.map(|text| text.parse()).transpose().map_err(Usage)?,
        filter,
        sort,
        settings: vec![String::new()],
        ..Request::default()
    };
    let Results { tags, is_grouped, rows, problems, .. } =
        request.answer(store, screen.as_ref(), names, RESTARTS, "")?;
    let (tags, problems) =
        (tags.into_iter().map(|tag| tag.name), problems.into_iter().map(|own| own.message));
    Ok((tags.collect(), is_grouped, serde_json::to_string(&rows)?, problems.collect()))
}

fn select(store: &Store, tags: Vec<String>, runs: Vec<String>, unit: Unit) -> Result<Store> {
    let (tags, runs) = (Filter::new(tags), Filter::new(runs));
    let selected = store.snapshot(Selection { runs, tags, unit, no_join: false })?;
    if let Some((noun, why)) = invalid_pattern(&selected) {
        bail!("a pattern in {noun}s {why}");
    }
    Ok(selected)
}
