//! The server's side of the cases in `tests/cases`, which the page's tests check too.

use std::fs;

use scopeboard_reader::Spelling;
use serde_json::{Value, json};

use crate::labels::shorten;
use crate::query::chart::Trace;
use crate::query::export::spreadsheet_text;
use crate::query::figure::scale::Scale;
use crate::query::figure::shapes::dash_of;
use crate::words::{count, integer, natural_order, number};

/// Checks that `compute` gives the expected result for each case in the file.
fn check(file: &str, compute: impl Fn(&Value) -> Value) {
    let path = format!("{}/../tests/cases/{file}", env!("CARGO_MANIFEST_DIR"));
    let cases: Vec<Value> = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
    assert!(!cases.is_empty());
    for case in &cases {
        assert_eq!(&compute(case), case.get("rust").unwrap_or(&case["expected"]), "{case}");
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

/// Rewrites a figure's label in the page's typography.
fn page_style(label: &str) -> String {
    let label = label.replace('−', "-");
    label.parse().map_or(label, integer)
}

#[test]
fn ticks() {
    check("ticks.json", |case| {
        let [min, max, count] = ["min", "max", "count"].map(|key| case[key].as_f64().unwrap());
        let min_step = if case["whole"] == true { 1.0 } else { 0.0 };
        let ticks = Scale { min, max, log: case["log"] == true }.ticks(count, min_step);
        ticks.iter().map(|tick| page_style(&tick.label)).collect()
    });
}

#[test]
fn spellings() {
    check("spellings.json", |case| {
        json!(Spelling::of(text(&case["a"])) == Spelling::of(text(&case["b"])))
    });
}

#[test]
fn numbers() {
    check("numbers.json", |case| json!(number(text(&case["value"]).parse().unwrap())));
}

#[test]
fn integers() {
    check("integers.json", |case| {
        let value = text(&case["value"]);
        if let Some(counted) = case.get("counted") {
            assert_eq!(count(value.parse().unwrap(), "run"), text(counted));
        }
        json!(integer(value.parse().unwrap()))
    });
}

#[test]
fn the_order_of_names() {
    check("names.json", |case| {
        let mut names: Vec<_> =
            case["expected"].as_array().unwrap().iter().rev().map(text).collect();
        names.sort_by(|a, b| natural_order(a, b));
        json!(names)
    });
}

#[test]
fn spreadsheet_escaping() {
    check("spreadsheet.json", |case| json!(spreadsheet_text(text(&case["text"]))));
}

#[test]
fn labels() {
    check("labels.json", |case| {
        let names: Vec<_> = case["names"].as_array().unwrap().iter().map(text).collect();
        json!(shorten(&names, case["width"].as_u64().unwrap() as usize))
    });
}

#[test]
fn dash_patterns() {
    check("dashes.json", |case| {
        let index = |key: &str| case[key].as_u64().map(|index| index as usize);
        let trace =
            Trace { tag: index("tag").unwrap(), writer: index("writer"), ..Trace::default() };
        json!(dash_of(&trace, index("tags").unwrap()))
    });
}
