//! `board export --format parquet`, as DuckDB reads it.

use std::path::Path;

use scopeboard_tests::log::{FILE, Log};
use scopeboard_tests::{board, fixture, python_tool, stdout_of};
use serde_json::{Value, json};
use tempfile::tempdir;

use crate::support::export;

/// The rows of a query on the table `points`. Non-finite numbers are formatted as in our JSON.
fn query(logdir: &Path, sql: &str) -> Value {
    const SCRIPT: &str = "
import duckdb, json, sys
points = duckdb.read_parquet(sys.argv[1])
rows = json.dumps(duckdb.sql(sys.argv[2]).fetchall())
print(json.dumps(json.loads(rows, parse_constant=str)))";
    let temp = tempdir().unwrap();
    let file = temp.path().join("points.parquet");
    stdout_of(board().arg("export").arg(logdir).arg("-o").arg(&file));
    let rows = stdout_of(python_tool("python").args(["-c", SCRIPT]).arg(file).arg(sql));
    serde_json::from_str(&rows).unwrap()
}

#[test]
fn the_rows_are_those_of_jsonl_in_typed_columns() {
    let columns = ["run", "tag", "step", "wall_time", "value", "superseded"];
    for logdir in ["nonfinite", "odd-names", "resumed"].map(fixture) {
        let rows = export(&logdir, &[]);
        let rows: Value = rows.iter().map(|row| json!(columns.map(|name| &row[name]))).collect();
        assert!(query(&logdir, "from points") == rows, "{}", logdir.display());
    }
    let types = query(tempdir().unwrap().path(), "select list(column_type) from (describe points)");
    assert_eq!(types[0][0], json!(["VARCHAR", "VARCHAR", "BIGINT", "DOUBLE", "DOUBLE", "BOOLEAN"]));
}

#[test]
fn a_series_may_span_row_groups() {
    let temp = tempdir().unwrap();
    let log = Log::new(0.0).curve(0.0, "loss", 0..200_000);
    ["a", "b", "c"].iter().for_each(|run| log.append_to(temp.path().join(run).join(FILE)));
    let found =
        query(temp.path(), "select run, count(*), max(step) from points group by 1 order by 1");
    assert_eq!(found, json!(["a", "b", "c"].map(|run| json!([run, 200_000, 199_999]))));
}

#[test]
fn an_export_that_a_mistyped_tag_leaves_empty_gets_a_warning() {
    let temp = tempdir().unwrap();
    Log::new(0.0).curve(0.0, "loss", 0..3).append_to(temp.path().join(FILE));
    let warnings = |tag| {
        let output = board().args(["export", "--tag", tag]).arg(temp.path()).output().unwrap();
        assert!(output.status.success());
        String::from_utf8(output.stderr).unwrap()
    };
    assert!(warnings("lsos").contains("no scalars match --tag"));
    assert_eq!(warnings("loss"), "");
}
