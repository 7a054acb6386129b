use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use scopeboard_reader::{
    Follow, Ingest, Local, Logdir, Options, Restarts, Selection, Series, Source, Store,
};
pub use scopeboard_tests::log::FILE;
use scopeboard_tests::{board, stdout_of};
use serde_json::Value;

pub fn inspect(logdir: &Path) -> Value {
    serde_json::from_str(&stdout_of(board().args(["inspect", "--json", "--logdir"]).arg(logdir)))
        .unwrap()
}

pub fn export(logdir: &Path, flags: &[&str]) -> Vec<Value> {
    let rows = stdout_of(board().args(["export", "--format=jsonl"]).args(flags).arg(logdir));
    rows.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

pub fn keys(object: &Value) -> Vec<&str> {
    object.as_object().unwrap().keys().map(String::as_str).collect()
}

/// The steps of `loss` that a store holds for a run.
pub fn stored_steps(store: &Store, run: &str) -> Vec<i64> {
    let Some(run) = store.run(run) else { return Vec::new() };
    Series::of(&run, "loss", Restarts::KeepAll).kept().map(|point| point.step.0).collect()
}

pub fn steps(end: i64) -> Vec<i64> {
    (0..end).collect()
}

/// Options with short polling intervals, to keep tests fast.
pub fn fast_polling(follow: Follow) -> Options {
    Options { poll_period: Duration::from_millis(5), ..Options::new(follow) }
}

pub fn open_with<S: Source + 'static>(
    path: &Path,
    options: Options,
    source: impl FnOnce(Local) -> Arc<S>,
) -> (Arc<Store>, Ingest) {
    let logdir = Logdir::new([path]).unwrap();
    Store::open(source(Local::new(&logdir)), logdir, Selection::default(), options).unwrap()
}

pub fn load(path: &Path, options: Options) -> (Arc<Store>, Ingest) {
    let (store, ingest) = open_with(path, options, Arc::new);
    assert!(store.wait_until_loaded(Duration::from_secs(60)).loaded);
    (store, ingest)
}
