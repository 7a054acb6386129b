//! Derived series, in the commands and the page's routes.

use std::path::Path;

use scopeboard_tests::log::{FILE, Log};
use scopeboard_tests::{Server, board, eventually, fixture, python_tool, stdout_of, tracker};
use serde_json::{Value, json};

use crate::{legend, logdir, run};

/// The run, step, value and superseded mark of each point that is exported for `x=EXPRESSION`.
fn points(logs: &Path, expression: &str) -> Vec<(String, i64, f64, bool)> {
    let line = format!("export --format jsonl --tag x --derive x={expression}");
    let (status, rows, stderr) = run(logs, &line);
    assert_eq!(status, 0, "{stderr}");
    let point = |line| {
        let row: Value = serde_json::from_str(line).unwrap();
        assert_eq!(row["tag"], "x");
        let run = row["run"].as_str().unwrap().to_owned();
        (
            run,
            row["step"].as_i64().unwrap(),
            row["value"].as_f64().unwrap(),
            row["superseded"] == true,
        )
    };
    rows.lines().map(point).collect()
}

fn values(logs: &Path, expression: &str) -> Vec<(i64, f64)> {
    points(logs, expression).into_iter().map(|(_, step, value, _)| (step, value)).collect()
}

#[test]
fn the_hf_trainers_logs_give_what_pandas_computes_from_its_own_state() {
    const SCRIPT: &str = "
import json, sys, numpy as np, pandas as pd
log = pd.DataFrame(json.load(open(sys.argv[1]))['log_history'])
series = lambda name: log[['step', name]].dropna()
both = pd.merge_asof(series('eval_loss'), series('loss'), on='step')
results = np.exp(both.eval_loss), both.eval_loss - both.loss, both.eval_loss.cummin()
print(json.dumps([list(zip(both.step.tolist(), one.tolist())) for one in results]))";
    let logs = tracker("hf-trainer").join("out/overfit");
    let state = logs.join("checkpoint-200/trainer_state.json");
    let printed = stdout_of(python_tool("python").args(["-c", SCRIPT]).arg(state));
    let expected: [Vec<(i64, f64)>; 3] = serde_json::from_str(&printed).unwrap();
    let expressions = ["exp('eval/loss')", "'eval/loss'-'train/loss'", "cummin('eval/loss')"];
    for (expression, expected) in expressions.into_iter().zip(expected) {
        let mut actual = values(&logs, expression);
        // A last evaluation came after the checkpoint was saved.
        actual.dedup();
        assert!(actual.len() > 3 && actual.len() == expected.len(), "{expression}: {actual:?}");
        for (actual, expected) in actual.into_iter().zip(expected) {
            // The event file holds 32 bits of each value.
            let is_close = (actual.1 - expected.1).abs() < 1e-5 * expected.1.abs().max(1.0);
            assert!(actual.0 == expected.0 && is_close, "{expression}: {actual:?} {expected:?}");
        }
    }
}

#[test]
fn the_sparsest_tag_gives_the_steps_and_the_others_their_latest_value() {
    let log = Log::new(0.0).curve(0.0, "a", (3..20).step_by(3)).curve(0.0, "b", [0, 10, 30]);
    let logs = logdir([("run", log)]);
    assert_eq!(values(logs.path(), "'a'-'b'"), [(10, -1.0), (30, -12.0)]);
    assert_eq!(values(logs.path(), "diff('b')/diff(time)"), [(10, 10.0), (30, 20.0)]);
    assert_eq!(values(logs.path(), "step*2")[..2], [(3, 6.0), (6, 12.0)]);
    assert_eq!(values(logs.path(), "'y'+'b' --derive y=cumsum('a')"), [(10, 28.0), (30, 93.0)]);
}

#[test]
fn a_running_value_goes_on_across_a_resume_and_forgets_what_was_superseded() {
    let first = Log::new(0.0).values("loss", [5.0, 4.0, 3.0, 0.5]).values("rate", [1.0; 4]);
    let resumed =
        [(2, 4.5), (3, 2.0), (4, 3.0)].into_iter().fold(Log::new(9.0), |log, (step, loss)| {
            let time = 10.0 + step as f64;
            log.scalar(time, step, "loss", loss).scalar(time, step, "rate", 10.0)
        });
    let logs = logdir([("version_0", first), ("version_1", resumed)]);
    let expected = [
        ("version_0", 0, 6.0, false),
        ("version_0", 1, 5.0, false),
        ("version_0", 2, 4.0, true),
        ("version_0", 3, 1.5, true),
        ("version_1", 2, 14.0, false),
        ("version_1", 3, 12.0, false),
        ("version_1", 4, 12.0, false),
    ];
    let expected = expected.map(|(run, step, value, mark)| (run.to_owned(), step, value, mark));
    assert_eq!(points(logs.path(), "cummin('loss')+'rate'"), expected);
}

#[test]
fn a_gap_spans_the_two_runs_of_keras() {
    let logs = fixture("keras3-fit");
    let [train, held_out] =
        ["train", "validation"].map(|split| values(&logs, &format!("'{split}/epoch_loss'")));
    let expected: Vec<_> = train.iter().zip(&held_out).map(|(a, b)| (a.0, b.1 - a.1)).collect();
    assert!(expected.len() > 1 && train != held_out);
    assert_eq!(values(&logs, "'validation/epoch_loss'-'train/epoch_loss'"), expected);
}

#[test]
fn it_is_plotted_grouped_and_used_as_an_axis() {
    let flags =
        "--derive ppl=exp('eval/loss') --derive tokens=step*4096 --tag ppl --x-axis tag:tokens";
    let entries = legend(&tracker("hf-trainer"), &format!("{flags} --run seed --group seed"));
    assert_eq!(entries.len(), 2, "{entries:?}");
}

#[test]
fn a_mistake_is_bad_usage_and_is_underlined() {
    let logs = logdir([("run", Log::new(0.0).curve(0.0, "损失", 0..3).curve(0.0, "loss", 0..3))]);
    let failure = |definition| {
        let (status, stdout, stderr) = run(logs.path(), &format!("export --derive {definition}"));
        assert_eq!((status, stdout.as_str()), (2, ""), "{stderr}");
        stderr
    };
    assert_eq!(
        failure("x='损失'+'los'"),
        "error: cannot derive \"x\": no run has the tag \"los\"; the nearest is \"loss\"\n  \
         '损失'+'los'\n         ^^^^^\n"
    );
    assert!(failure("x=exp(loss)").contains("double quotes: \"loss\"\n  exp(loss)\n      ^^^^\n"));
    assert!(failure("loss='loss'*2").contains("another name"));
    assert!(failure("exp('loss')").contains("NAME=EXPRESSION"));
    assert!(failure(&format!("x={}", "(".repeat(100_000))).len() < 300);
}

#[test]
fn a_logged_tag_keeps_its_name() {
    let loss = || Log::new(0.0).values("loss", [1.0]);
    let logs = logdir([("a", loss()), ("b", loss().values("x", [7.0]))]);
    assert_eq!(values(logs.path(), "'loss'*2"), [(0, 2.0), (0, 7.0)]);
    assert!(run(logs.path(), "export --derive x='loss'*2").2.contains("log a tag of that name"));
}

#[test]
fn it_follows_the_log() {
    let logs = logdir([("run", Log::new(0.0).curve(0.0, "other", 0..2))]);
    let server = Server::spawn(board().arg(logs.path()).args(["--port=0", "--derive", "x=-'a'"]));
    let request = json!({"tags": ["x"], "sources": [["run"]], "combine": "mean"}).to_string();
    for steps in [1..3, 3..5] {
        let last = format!(",-{}.0,false\n", steps.end - 1);
        Log::new(0.0)
            .curve(steps.start as f64, "a", steps)
            .append_to(logs.path().join("run").join(FILE));
        eventually("the derived point", || {
            server.post("api/points", "application/json", &request).1.ends_with(&last)
        });
    }
}
