//! Lists runs on Spark's driver, and reads some of them on an executor, for `scopeboard.spark`.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::sync::{Mutex, PoisonError};
use std::{mem, thread};

use pyo3::prelude::*;
use scopeboard::query::export::Exported;
use scopeboard_reader::{Filter, Restarts, Selection};

use crate::logs::{LogOptions, Points, PythonPoints};
use crate::query;

/// A batch takes 25 bytes for each point.
const BATCH_POINTS: usize = 1 << 18;
/// With this as the pattern of runs, logs are found but not read, where their paths name their runs.
const NO_RUN: &str = r"[^\s\S]";

pub(crate) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(list_runs, module)?)?;
    module.add_class::<Batches>()
}

/// The id of each run, in order, with the file that holds it if that holds several.
#[pyfunction]
fn list_runs(
    py: Python<'_>,
    paths: Vec<PathBuf>,
    options: LogOptions,
) -> PyResult<Vec<(String, Option<PathBuf>)>> {
    query::run(py, |interrupted| {
        let mut loader = options.loader(paths)?;
        loader.selection.runs = Filter::new([NO_RUN.into()]);
        let store = query::load(loader, interrupted)?;
        Ok(store.run_files().into_iter().map(|(id, file)| (id.to_string(), file)).collect())
    })
}

/// The points that `board export` has for some runs, a batch at a time.
#[pyclass(frozen)]
struct Batches {
    batches: Mutex<Receiver<Points>>,
    #[pyo3(get)]
    problems: Vec<String>,
}

#[pymethods]
impl Batches {
    /// `keeps_tag` is asked once for each tag.
    #[new]
    fn new(
        py: Python<'_>,
        paths: Vec<PathBuf>,
        options: LogOptions,
        runs: Vec<String>,
        keeps_tag: &Bound<'_, PyAny>,
    ) -> PyResult<Self> {
        let wanted: HashSet<String> = runs.iter().cloned().collect();
        let (exported, problems) = query::run(py, move |interrupted| {
            let mut loader = options.loader(paths)?;
            loader.selection.runs = Filter::of_names(&runs);
            loader.cache.keeps_long_series = false;
            // The other runs of their trials have been read too. Those decide what is derived, and
            // which tables only repeat an event file.
            let store = query::load(loader, interrupted)?;
            let problems =
                store.problems().into_iter().map(|it| format!("{}: {}", it.file, it.message));
            let all = store.snapshot(Selection::default())?;
            Ok((Exported::new(&all), problems.collect()))
        })?;
        let own = exported.series(Restarts::Supersede).filter(|named| wanted.contains(&*named.run));
        let mut tags = HashSet::new();
        for tag in own.map(|named| named.tag.into_owned()).collect::<HashSet<_>>() {
            tags.extend(keeps_tag.call1((&tag,))?.is_truthy()?.then_some(tag));
        }
        let (sender, batches) = mpsc::sync_channel(1);
        thread::Builder::new().spawn(move || send(&exported, &wanted, &tags, &sender))?;
        Ok(Self { batches: batches.into(), problems })
    }

    fn __iter__(this: PyRef<'_, Self>) -> PyRef<'_, Self> {
        this
    }

    fn __next__<'py>(&self, py: Python<'py>) -> Option<PythonPoints<'py>> {
        let next = || self.batches.lock().unwrap_or_else(PoisonError::into_inner).recv().ok();
        py.detach(next).map(|points| points.into_python(py))
    }
}

/// Ends early if nobody takes the batches any more.
fn send(
    exported: &Exported,
    runs: &HashSet<String>,
    tags: &HashSet<String>,
    sender: &SyncSender<Points>,
) -> Option<()> {
    let (all, mut batch) = (exported.series(Restarts::Supersede), Points::default());
    for named in all.filter(|named| runs.contains(&*named.run) && tags.contains(&*named.tag)) {
        let mut points = named.series.marked().peekable();
        while points.peek().is_some() {
            batch.add(&named, points.by_ref().take(BATCH_POINTS - batch.len()));
            if batch.len() == BATCH_POINTS {
                sender.send(mem::take(&mut batch)).ok()?;
            }
        }
    }
    if batch.len() > 0 { sender.send(batch).ok() } else { Some(()) }
}
