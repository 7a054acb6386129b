use std::fs;

use scopeboard_tests::{Server, eventually};
use serde_json::{Value, json};
use tempfile::tempdir;

use crate::{list, refusal, serve, values};

fn grid(server: &Server, table: &Value, other: Option<&Value>, grid: Value) -> Value {
    server.api("media/table", json!({"table": table, "other": other, "grid": grid}))
}

fn column(grid: &Value, index: usize) -> Value {
    list(&grid["rows"]).iter().map(|row| row[index].clone()).collect()
}

#[test]
fn a_table_is_sorted_and_filtered() {
    let server = serve("trackers");
    let table = &values(&server, "tables", "base", "samples")[1];
    let rewards = |request| column(&grid(&server, table, None, request), 2);
    assert_eq!(rewards(json!({"sort": "reward"})), json!([["0.25"], ["10"], ["NaN"]]));
    assert_eq!(
        rewards(json!({"sort": "reward", "descending": true})),
        json!([["10"], ["0.25"], ["NaN"]])
    );
    for (filter, found) in [
        ("what FRANCE", json!([["0.25"]])),
        ("reward >= 0.25 answer:\"7 is\"", json!([["10"]])),
        ("reward=10", json!([["10"]])),
        ("reward!=10", json!([["0.25"], ["NaN"]])),
        ("src=//example", json!([["NaN"]])),
        ("prompt:lyon", json!([])),
    ] {
        assert_eq!(rewards(json!({"filter": filter})), found, "{filter}");
    }
}

#[test]
fn two_runs_are_paired_by_their_prompts_in_any_order() {
    let server = serve("trackers");
    let [base, tuned] =
        ["base", "tuned"].map(|run| values(&server, "tables", run, "samples").remove(1));
    let found = grid(&server, &base, Some(&tuned), json!({"onlyChanges": true}));
    let answers = ["The capital of France is Lyon.", "The capital of France is Paris."];
    assert_eq!(
        found["rows"],
        json!([[["What is the capital of France?"], answers, ["0.25", "1"]]])
    );
    assert_eq!(json!([found["pairedBy"], found["total"]]), json!(["prompt", 3]));
}

#[test]
fn mlflows_growing_table_has_a_step_for_each_in_its_column() {
    let server = serve("trackers");
    for run in ["files", "database"] {
        let steps = values(&server, "tables", run, "eval/samples.json");
        let found = grid(&server, &steps[1], Some(&steps[0]), json!({"filter": "times"}));
        assert_eq!(column(&found, 1), json!([["6 times 7 is 42.", "6 times 7 is 48."]]));
        let request =
            json!({"table": values(&server, "tables", run, "last.parquet")[0], "grid": {}});
        assert!(refusal(&server, "media/table", request).contains("a Parquet file"));
    }
}

#[test]
fn a_table_that_mlflow_writes_again_is_followed_and_paged() {
    let temp = tempdir().unwrap();
    let run = temp.path().join("mlruns/0").join("a".repeat(32));
    let write = |name: &str, text: &str| {
        fs::create_dir_all(run.join(name).parent().unwrap()).unwrap();
        fs::write(run.join(name), text).unwrap();
    };
    write("meta.yaml", &format!("run_id: {}\nrun_name: live\nstatus: 1\n", "a".repeat(32)));
    write("tags/mlflow.loggedArtifacts", r#"[{"path": "t.json", "type": "table"}]"#);
    write("artifacts/t.json", r#"{"columns": ["n"], "data": [[1, 2]]}"#);
    let server = Server::start(temp.path()).loaded();
    let table = || values(&server, "tables", "live", "t.json").remove(0);
    assert!(
        refusal(&server, "media/table", json!({"table": table(), "grid": {}})).contains("row 1")
    );
    let rows = Vec::from_iter((0..120).map(|n| [n]));
    write("artifacts/t.json", &json!({"columns": ["n"], "data": rows}).to_string());
    let last_page = || grid(&server, &table(), None, json!({"page": 99}));
    eventually("the table is read again", || last_page()["total"] == 120);
    assert_eq!(json!([last_page()["first"], last_page()["rows"][19]]), json!([100, [["119"]]]));
}
