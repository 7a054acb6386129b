//! The server's side of the cases in `tests/cases`, which the page's tests check too.

use std::fs;

use scopeboard_reader::Spelling;
use serde_json::{Value, json};

use crate::labels::shorten;
use crate::query::chart::{Chart, Trace};
use crate::query::export::spreadsheet_text;
use crate::query::figure::scale::Scale;
use crate::query::figure::shapes::dash_of;
use crate::query::first_screen::{FirstScreen, Section, arrange};
use crate::query::table::cell::Cell;
use crate::query::table::columns::{Column, Columns};
use crate::query::table::filter;
use crate::query::view::selection::Ticks;
use crate::query::view::{View, parse_list};
use crate::words::{count, integer, natural_order, number};

fn read(file: &str) -> Value {
    let path = format!("{}/../tests/cases/{file}", env!("CARGO_MANIFEST_DIR"));
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

/// Checks that `compute` gives the expected result for each case in the file.
fn check(file: &str, compute: impl Fn(&Value) -> Value) {
    let content = read(file);
    let cases = content.get("cases").unwrap_or(&content).as_array().unwrap();
    assert!(!cases.is_empty());
    for case in cases {
        assert_eq!(&compute(case), case.get("rust").unwrap_or(&case["expected"]), "{case}");
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn parsed<T: serde::de::DeserializeOwned>(value: &Value) -> T {
    serde_json::from_value(value.clone()).unwrap()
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

#[test]
fn filters() {
    let table = read("filter.json");
    let keys = Vec::from_iter(table["columns"].as_array().unwrap().iter().map(text));
    let tags = Vec::from_iter(keys.iter().filter_map(|key| key.strip_prefix("last:")));
    let settings = keys[..keys.len() - tags.len()].to_vec();
    let titles = [&["run"], &settings[..], &tags].concat();
    let columns = Columns { settings, shown: tags.clone(), tags };
    let cells = |column: Column| {
        let at = titles.iter().position(|title| *title == column.title()).unwrap();
        let cell = |row: &Value| Cell::of_setting(Some(&row[at]).filter(|cell| !cell.is_null()));
        table["rows"].as_array().unwrap().iter().map(cell).collect()
    };
    let names =
        Vec::from_iter(table["rows"].as_array().unwrap().iter().map(|row| [text(&row[0]); 2]));
    check("filter.json", |case| {
        let found = filter::apply(text(&case["filter"]), &names, &columns, &cells);
        if let Some(problem) = case.get("problem") {
            assert!(found.problems[0].contains(text(problem)), "{:?}", found.problems);
        }
        let kept = (0..).zip(found.passes).filter_map(|(at, passes)| passes.then_some(at));
        json!(
            String::from_iter(kept.map(|at: u8| at.to_string()))
                + &"!".repeat(found.problems.len())
        )
    });
}

#[test]
fn lists() {
    check("lists.json", |case| json!(parse_list(text(&case["text"]))));
}

#[test]
fn ticked_runs() {
    check("ticked-runs.json", |case| {
        let ticks = Ticks::new(text(&case["text"]));
        let is_ticked = |run: &&Value| {
            let members = run["members"].as_array().map_or(vec![*run], |all| all.iter().collect());
            let ids = Vec::from_iter(members.iter().map(|member| text(&member["id"])));
            ticks.is_ticked(text(&run["id"]), &[text(&run["name"])], &ids)
        };
        let ticked = case["runs"].as_array().unwrap().iter().filter(is_ticked);
        ticked.map(|run| run["name"].clone()).collect()
    });
}

#[test]
fn sections() {
    check("sections.json", |case| {
        let tags: Vec<_> = case["tags"].as_array().unwrap().iter().map(text).collect();
        let mut all = parsed::<FirstScreen>(&case["screen"]).sections(&tags);
        all.push(Section::pinned(parsed(&case["pins"])));
        all.retain(|section| !section.cards.is_empty());
        arrange(&mut all, &parsed::<Vec<_>>(&case["order"]));
        all.iter().map(|Section { key, cards }| json!({"key": key, "cards": cards})).collect()
    });
}

#[test]
fn the_charts_of_views() {
    check("view-charts.json", |case| {
        let view = View { fields: parsed(&case["fields"]), ..View::default() };
        let (found, expected) = (view.card(view.text("full")).chart, &case["expected"]);
        assert_eq!(format!("{found:?}"), format!("{:?}", parsed::<Chart>(expected)));
        expected.clone()
    });
}
