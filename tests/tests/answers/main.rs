//! `board check`, `diff` and `report`, and tags on the graph.

mod check;
mod diagnosis;
mod diff;
mod incremental;
mod layers;
mod overlay;
mod report;

use std::path::Path;
use std::process::Command;

use prost::Message;
use scopeboard_tests::board;
use scopeboard_tests::log::{FILE, Log};
use scopeboard_writer::proto::GraphDef;
use serde_json::Value;
use tempfile::{TempDir, tempdir};

fn logdir<const N: usize>(runs: [(&str, Log); N]) -> TempDir {
    let temp = tempdir().unwrap();
    runs.iter().for_each(|(run, log)| log.append_to(temp.path().join(run).join(FILE)));
    temp
}

fn command(name: &str, logdir: &Path) -> Command {
    let mut command = board();
    command.arg(name).arg("--logdir").arg(logdir);
    command
}

/// What a command prints as JSON, whatever its exit status.
fn json_of(command: &mut Command) -> Value {
    let output = command.output().unwrap();
    serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"))
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().unwrap().iter()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or("-")
}

/// The graph of a fixture's run, as it was logged.
fn logged_graph(case: &str, run: &str) -> GraphDef {
    use scopeboard_reader::{Follow, Options};
    use scopeboard_reader::{Local, Logdir};
    use scopeboard_reader::{Selection, Store};

    let logdir = Logdir::new([scopeboard_tests::fixture(case)]).unwrap();
    let source = std::sync::Arc::new(Local::new(&logdir));
    let (store, _ingest) =
        Store::open(source, logdir, Selection::default(), Options::new(Follow::No)).unwrap();
    assert!(store.wait_until_loaded(std::time::Duration::from_secs(60)).loaded);
    let run = store.run(run).unwrap();
    GraphDef::decode(&*run.read_graph(&run.op_graph().unwrap()).unwrap()).unwrap()
}
