//! A file that stops answering gives errors in its own cards, and the rest of the server works.

use std::path::Path;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use scopeboard::http::{self, Access, App};
use scopeboard_reader::{Follow, Options, Restarts, Store};
use scopeboard_tests::graph::{graph_def, nodes};
use scopeboard_tests::log::{FILE, Log, summary};
use scopeboard_tests::{Client, eventually};
use scopeboard_writer::proto::{HistogramProto, Payload};
use serde_json::{Value, json};
use tempfile::tempdir;
use tokio::net::TcpListener;
use tokio::runtime::Runtime;

use crate::faulty::{Fault, Faults};
use crate::support::open_with;

/// A run with every kind of value that the server reads from a file.
fn write_run(logdir: &Path, run: &str) {
    let histogram =
        HistogramProto { max: 1.0, bucket_limit: vec![1.0], bucket: vec![3.0], ..<_>::default() };
    let log = Log::new(0.0)
        .graph(0.0, &graph_def(nodes("layer/w VariableV2; layer/y Relu layer/w")))
        .values("loss", [1.0, 0.5, f32::NAN])
        .text(1.0, 0, "config", r#"{"rate": 0.1}"#)
        .text(2.0, 2, "first_non_finite", "layer/y");
    let log = (0..100).fold(log, |log, step| {
        log.value(1.0, step, summary("layer/w", "histograms", Payload::Histo(histogram.clone())))
    });
    log.append_to(logdir.join(run).join(FILE));
}

fn serve(store: Arc<Store>) -> (Runtime, Client) {
    let runtime = Runtime::new().unwrap();
    let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
    let address = listener.local_addr().unwrap();
    let (workspace, read_only, window_title, start_view, sample_limits, caches) =
        Default::default();
    let app = App {
        store,
        workspace,
        read_only,
        restarts: Restarts::Supersede,
        window_title,
        start_view,
        sample_limits,
        caches,
    };
    let access = Access { address, names: Vec::new(), token: None };
    runtime.spawn(http::serve(listener, http::router(app, <_>::default(), access)));
    (runtime, Client { url: format!("http://{address}/") })
}

fn histograms(server: &Client, run: &str) -> Value {
    server.api("media/histograms", json!({"run": run, "tag": "layer/w", "most": 100}))
}

fn text(server: &Client, run: &str) -> (u16, String) {
    let steps = server.api("media/steps", json!({"kind": "text", "tag": "config", "runs": [run]}));
    let key = steps[run]["keys"][0].as_str().unwrap();
    server
        .get("api/media/value", &[("kind", "text"), ("run", run), ("tag", "config"), ("key", key)])
}

fn graph(server: &Client, run: &str) -> (u16, String) {
    server.post("api/graph/draw", "application/json", &json!({"run": run}).to_string())
}

/// The runs for which the findings name the op that failed, and each run's learning rate.
fn findings_and_table(server: &Client) -> (Vec<Value>, Vec<Value>) {
    let (findings, table) =
        (server.json("api/findings", &[]), server.api("table", json!({"metrics": []})));
    let all = findings["findings"].as_array().unwrap().iter();
    let ops = all.filter(|finding| finding["tag"] == "first_non_finite");
    let rates = table["rows"].as_array().unwrap().iter().map(|row| row["hparams"][0].clone());
    (ops.map(|finding| finding["run"].clone()).collect(), rates.collect())
}

fn assert_charts_and_the_good_run_work(server: &Client) {
    let chart = json!({"chart": {"tags": ["loss"]}, "sources": [{"name": "stuck", "color": "red", "runs": ["stuck"]}]});
    let (status, svg) = server.post("api/figure", "application/json", &chart.to_string());
    assert!(status == 200 && svg.contains("<path"), "{svg}");
    assert_eq!(server.steps("stuck"), [0, 1, 2]);
    assert_eq!(histograms(server, "good")["ridges"].as_array().unwrap().len(), 100);
    assert_eq!((text(server, "good").0, graph(server, "good").0), (200, 200));
}

/// Loads the runs `good` and `stuck`, and then makes the file of `stuck` hang.
fn with_stuck_file(timeout: Duration, test: impl FnOnce(&Client, &Faults)) {
    let (temp, faults) = (tempdir().unwrap(), Faults::default());
    ["good", "stuck"].iter().for_each(|run| write_run(temp.path(), run));
    let options = Options { timeout, ..Options::new(Follow::No) };
    let (store, _ingest) = open_with(temp.path(), options, faults.source());
    eventually("it loads", || store.progress().loaded && store.problems().is_empty());
    let (runtime, server) = serve(store);
    faults.set(temp.path().join("stuck").join(FILE), Fault::Hangs);
    test(&server, &faults);
    runtime.shutdown_background();
}

#[test]
fn other_requests_are_answered_while_reads_wait() {
    with_stuck_file(Duration::from_secs(120), |server, faults| {
        thread::scope(|scope| {
            // More requests than there are cores to compute on.
            let count = 4 * thread::available_parallelism().unwrap().get().min(32);
            let mut waiting = Vec::new();
            for _ in 0..count {
                waiting.push(scope.spawn(|| drop(histograms(server, "stuck"))));
                waiting.push(scope.spawn(|| drop(findings_and_table(server))));
            }
            eventually("a read hangs", || faults.hanging() > 0);
            let others = scope.spawn(|| assert_charts_and_the_good_run_work(server));
            eventually("the other requests end", || others.is_finished());
            let all_waited = waiting.iter().all(|request| !request.is_finished());
            faults.clear();
            assert!(all_waited);
        });
    });
}

#[test]
fn past_the_deadline_only_the_stuck_cards_fail_and_they_recover() {
    with_stuck_file(Duration::from_secs(2), |server, faults| {
        let ridges = histograms(server, "stuck");
        assert_eq!(ridges["ridges"], json!([]));
        let errors =
            [(422, ridges["error"].to_string()), text(server, "stuck"), graph(server, "stuck")];
        for (status, message) in errors {
            assert!(
                status == 422 && message.contains(FILE) && message.contains("timed out"),
                "{message}"
            );
        }
        assert_charts_and_the_good_run_work(server);
        assert_eq!(findings_and_table(server), (vec![json!("good")], vec![json!(0.1); 2]));
        assert!(server.api("diff", json!({"a": "good", "b": "stuck"}))["tags"][0]["same"] == true);

        faults.clear();
        eventually("the file is read again", || histograms(server, "stuck")["error"].is_null());
        assert_eq!((text(server, "stuck").0, graph(server, "stuck").0), (200, 200));
        let all = (vec![json!("good"), json!("stuck")], vec![json!(0.1); 2]);
        assert_eq!(findings_and_table(server), all);
    });
}
