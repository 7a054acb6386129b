//! Every fixture gives exactly what its `expected.json` says.

use std::fs;

use scopeboard_tests::{fixture, fixture_names};
use serde_json::{Value, json};

use crate::support::{export, inspect, keys};

fn expected_runs(case: &str) -> Value {
    let text = fs::read_to_string(fixture(case).join("expected.json")).unwrap();
    serde_json::from_str::<Value>(&text).unwrap()["runs"].take()
}

#[test]
fn export_gives_every_scalar_with_its_superseded_flag() {
    for case in fixture_names() {
        let mut rows = Vec::new();
        for (run, holds) in expected_runs(&case).as_object().unwrap() {
            for (tag, points) in holds["scalars"].as_object().unwrap() {
                let marks = holds["superseded"][tag].as_array();
                rows.extend(points.as_array().unwrap().iter().enumerate().map(|(index, point)| {
                    let superseded = marks.is_some_and(|marks| marks.contains(&json!(index)));
                    json!({
                        "run": run, "tag": tag, "wall_time": point[0], "step": point[1],
                        "value": point[2], "superseded": superseded,
                    })
                }));
            }
        }
        // Compare as text, to distinguish 0 from -0.
        let text = |rows: &[Value]| rows.iter().map(Value::to_string).collect::<Vec<_>>();
        assert_eq!(text(&export(&fixture(&case), &[])), text(&rows), "{case}");
    }
}

#[test]
fn inspect_gives_the_counts_hyperparameters_and_graph() {
    for case in fixture_names() {
        let (expected, found) = (expected_runs(&case), inspect(&fixture(&case)));
        assert_eq!(keys(&found["runs"]), keys(&expected), "{case}");
        for (name, expected) in expected.as_object().unwrap() {
            let run = &found["runs"][name];
            for key in ["histograms", "images", "text", "audio", "other", "hparams", "graph"] {
                assert_eq!(run[key], expected[key], "{key} of {name} in {case}");
            }
            let scalars = expected["scalars"].as_object().unwrap().iter();
            let counts: Value =
                scalars.map(|(tag, points)| (tag, points.as_array().unwrap().len())).collect();
            assert_eq!(run["scalars"], counts, "{name} in {case}");
        }
    }
}

#[test]
fn only_damaged_files_report_problems() {
    for case in fixture_names() {
        let found = inspect(&fixture(&case));
        let place = |problem: &Value| {
            let run = problem["run"].as_str().unwrap();
            assert!(
                problem["file"].as_str().unwrap().contains(&format!("{case}/{run}/events.out"))
            );
            format!("{run} {}+{}", problem["offset"], problem["bytes"])
        };
        let places: Vec<_> = found["problems"].as_array().unwrap().iter().map(place).collect();
        let expected = match case.as_str() {
            "flipped-byte" => ["checksum", "length", "structure", "value"]
                .map(|part| format!("in-{part} 27772+42"))
                .to_vec(),
            "zero-filled" => vec!["hole 26092+2100".to_owned()],
            _ => Vec::new(),
        };
        assert_eq!(places, expected, "{case}");
    }
}
