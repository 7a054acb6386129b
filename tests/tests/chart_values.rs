//! The numbers of a chart, as the page receives them and as a figure draws them.

use std::collections::BTreeMap;
use std::path::Path;

use scopeboard_tests::log::{FILE, Log};
use scopeboard_tests::{Server, board, eventually, fault};
use serde_json::{Value, json};

struct Trace {
    header: Value,
    columns: BTreeMap<String, Vec<f64>>,
}

impl Trace {
    fn at(&self, x: f64, column: &str) -> Option<f64> {
        let xs = self.columns.get("x").unwrap_or_else(|| &self.columns["step"]);
        Some(self.columns[column][xs.iter().position(|&other| other == x)?])
    }
}

fn loaded(logdir: &Path) -> Server {
    let server = Server::start(logdir);
    eventually("it has loaded", || server.json("api/overview", &[])["loading"].is_null());
    server
}

/// The lines and aggregates that `api/chart` answers with.
fn traces(server: &Server, mut request: Value) -> Vec<Trace> {
    request["chart"].as_object_mut().unwrap().entry("columns").or_insert(json!(4000));
    let post = ureq::post(format!("{}api/chart", server.url)).content_type("application/json");
    let bytes = post.send(request.to_string()).unwrap().body_mut().read_to_vec().unwrap();
    let mut offset = 4 + u32::from_le_bytes(bytes[..4].try_into().unwrap()) as usize;
    let headers: Vec<Value> = serde_json::from_slice(&bytes[4..offset]).unwrap();
    let decode = |header: Value| {
        let mut columns = BTreeMap::new();
        for column in header["columns"].as_array().unwrap() {
            let kind = column[1].as_str().unwrap();
            let size = if kind.ends_with("32") { 4 } else { 8 };
            let start = offset.next_multiple_of(8);
            offset = start + size * header["length"].as_u64().unwrap() as usize;
            let values = bytes[start..offset].chunks(size).map(|value| match kind {
                "f32" => f32::from_le_bytes(value.try_into().unwrap()).into(),
                "i32" => i32::from_le_bytes(value.try_into().unwrap()).into(),
                _ => f64::from_le_bytes(value.try_into().unwrap()),
            });
            columns.insert(column[0].as_str().unwrap().to_owned(), values.collect());
        }
        Trace { header, columns }
    };
    let is_curve =
        |trace: &Trace| trace.header["role"] == "line" || trace.header["role"] == "aggregate";
    headers.into_iter().map(decode).filter(is_curve).collect()
}

/// The figure, and what was printed on stderr.
fn plot(logdir: &Path, flags: &[&str]) -> (String, String) {
    let output = board().arg("plot").arg(logdir).args(flags).output().unwrap();
    assert!(output.status.success());
    (String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap())
}

/// The points of the first path of a class.
fn path(svg: &str, class: &str) -> Vec<(f64, f64)> {
    let line = svg.lines().find(|line| line.contains(&format!("class=\"{class}\""))).unwrap();
    let points = line.split(" d=\"M").nth(1).unwrap().split(['"', 'z', 'v']).next().unwrap();
    let point =
        |text: &str| text.split_once(' ').map(|(x, y)| (x.parse().unwrap(), y.parse().unwrap()));
    points.split('L').filter_map(point).collect()
}

fn logs<const N: usize>(runs: [(&str, Log); N]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    runs.iter().for_each(|(run, log)| log.append_to(folder.path().join(run).join(FILE)));
    folder
}

fn wave(steps: impl Iterator<Item = i64>, phase: f32) -> Log {
    steps.fold(Log::new(0.0), |log, step| {
        log.scalar(step as f64, step, "y", 0.5 + (step as f32 * 0.37 + phase).sin())
    })
}

fn assert_near(found: Option<f64>, expected: f64, tolerance: f64) {
    assert!(
        found.is_some_and(|found| (found - expected).abs() <= tolerance),
        "{found:?} {expected}"
    );
}

#[test]
fn no_axis_zoom_or_width_changes_a_value() {
    let folder = logs([
        ("a", wave(0..3000, 0.0)),
        ("b", wave((0..3000).step_by(7), 1.0)),
        ("c", wave((5..2000).step_by(3), 2.0)),
    ]);
    let server = loaded(folder.path());
    for smoothing in [json!({"weight": 0.9}), json!({"window": 40})] {
        for combine in ["mean", "median"] {
            let draw = |mut chart: Value| {
                (chart["tags"], chart["smoothing"]) = (json!(["y"]), smoothing.clone());
                chart["combine"] = json!(combine);
                traces(&server, json!({"chart": chart, "sources": [["a"], ["a", "b", "c"]]}))
            };
            let plain = draw(json!({}));
            for view in [
                json!({"logY": true}),
                json!({"logX": true}),
                json!({"logX": true, "logY": true, "columns": 30}),
                json!({"xLimits": [700.5, 760.5], "columns": 7}),
            ] {
                for (trace, plain) in draw(view.clone()).iter().zip(&plain) {
                    let xs = trace.columns.get("x").unwrap_or_else(|| &trace.columns["step"]);
                    assert!(xs.len() > 14, "{view}");
                    for (name, values) in &trace.columns {
                        for (&x, &value) in xs.iter().zip(values) {
                            assert_near(plain.at(x, name), value, 1e-6);
                        }
                    }
                }
            }
        }
    }
}

#[test]
fn a_zero_counts_towards_a_mean_on_a_logarithmic_axis() {
    let chart = json!({"tags": ["err"], "logY": true});
    let sources = json!([["td3_seed1", "td3_seed2", "td3_seed3"]]);
    let found = traces(&loaded(&fault("three-seeds")), json!({"chart": chart, "sources": sources}));
    assert_near(found[0].at(250.0, "raw"), (1.0 + 1.0 + 0.0) / 3.0, 1e-9);
    assert_eq!(found[0].header["counts"]["nonPositive"], 0);
}

#[test]
fn a_band_is_the_spread_of_the_raw_values() {
    let server = loaded(&fault("three-seeds"));
    for smoothing in [json!("none"), json!({"weight": 0.9}), json!({"window": 100})] {
        let chart = json!({"tags": ["reward"], "smoothing": smoothing});
        let sources = json!([["td3_seed1", "td3_seed2", "td3_seed3"]]);
        let found = traces(&server, json!({"chart": chart, "sources": sources}));
        // The mean and sample deviation of 32.8038, 32.0216 and 37.2202.
        for (name, value) in
            [("raw", 34.015), ("halfWidth", 2.803), ("low", 31.212), ("high", 36.818)]
        {
            assert_near(found[0].at(250.0, name), value, 0.001);
        }
    }
    let band = |smoothing| {
        let flags =
            ["--tag=reward", "--run=td3", "--group=regex:td3", "--y-limits=0:80", smoothing];
        path(&plot(&fault("three-seeds"), &flags).0, "band")
    };
    assert_eq!(band("--smoothing=0.9"), band("--smoothing=0"));
}

#[test]
fn all_lines_are_smoothed_for_the_longest_one() {
    let folder = logs([("long", wave(0..4001, 0.0)), ("short", wave(0..500, 0.0))]);
    let server = loaded(folder.path());
    let decay = 0.6f64.powf(1.0 / 4.0);
    let weights = || (0..500).map(|step| (step, decay.powi(499 - step)));
    let sum: f64 = weights().map(|(step, w)| w * f64::from(0.5 + (step as f32 * 0.37).sin())).sum();
    let expected = sum / weights().map(|(_, weight)| weight).sum::<f64>();

    let chart = json!({"tags": ["y"], "smoothing": {"weight": 0.6}, "xLimits": [400, 600]});
    let mut told = chart.clone();
    told["longestRange"] = json!(4000);
    for request in [
        json!({"chart": chart, "sources": [["short"], ["long"]]}),
        json!({"chart": chart, "sources": [["short"]], "others": [["long"]]}),
        json!({"chart": told, "sources": [["short"]]}),
    ] {
        let found = traces(&server, request);
        found.iter().for_each(|trace| assert_near(trace.at(499.0, "smooth"), expected, 1e-6));
        let basis = json!({"longestRange": 4000.0, "ownRange": 499.0, "sameUpTo": 1000.0});
        assert_eq!(found[0].header["smoothing"], basis);
    }
}

#[test]
fn a_figure_fits_y_to_where_the_line_crosses_the_x_limits() {
    let flags = ["--tag=val/loss", "--log-y", "--x-limits=260:749"];
    let (svg, _) = plot(&fault("sparse-validation"), &flags);
    // The plot is 320 pixels high and begins at 12. Its y runs from 0.6033 to 1.4125.
    let pixel = |y: f64| 12.0 + 320.0 * (1.4125 / y).ln() / (1.4125f64 / 0.6033).ln();
    for (point, value) in path(&svg, "curve").iter().zip([1.37317, 0.92564, 0.63146]) {
        assert_near(Some(point.1), pixel(value), 0.2);
    }
}

#[test]
fn wall_times_in_smaller_units_are_converted_and_noted() {
    for (unit, per_second) in [("milliseconds", 1e3), ("microseconds", 1e6), ("nanoseconds", 1e9)] {
        let point = |log: Log, step| log.scalar((1.7e9 + step as f64) * per_second, step, "y", 1.0);
        // The writer stamps the first record itself, in seconds.
        let folder = logs([("a", (0..50).fold(Log::new(1.8e9), point))]);
        let server = loaded(folder.path());
        let chart = json!({"tags": ["y"], "xAxis": "relative"});
        let found = traces(&server, json!({"chart": chart, "sources": [["a"]]}));
        assert_near(found[0].header["start"].as_f64(), 1.7e9, 1e-3);
        assert_near(found[0].columns["x"].last().copied(), 49.0, 1e-3);
        let (svg, note) = plot(folder.path(), &["--x-axis=wall"]);
        assert!(svg.contains("from 2023-11-14"));
        assert!(note.contains(unit) && note.contains("--x-axis step"), "{note}");
        assert_eq!(plot(folder.path(), &[]).1, "");
    }
}

#[test]
fn plot_names_the_axis_that_spreads_the_points() {
    let note = |points: &[(f64, i64)], axis| {
        let log = points
            .iter()
            .fold(Log::new(0.0), |log, &(time, step)| log.scalar(time, step, "y", 1.0));
        plot(logs([("a", log)]).path(), &["--x-axis", axis]).1
    };
    let one_step = [(1.0, 0), (2.0, 0), (3.0, 0)];
    assert_eq!(note(&one_step, "step"), "note: All points are at step 0. Try --x-axis index\n");
    assert!(note(&[(1.0, 0), (1.0, 1)], "wall").contains("same wall time. Try --x-axis step"));
    assert!(note(&[(1.0, 7), (1.0, 7)], "relative").contains("--x-axis index"));
    assert_eq!(
        [note(&one_step, "index"), note(&one_step, "wall"), note(&one_step[..1], "step")],
        [""; 3]
    );
}

#[test]
fn a_group_shows_the_restarts_of_its_runs() {
    let first = || Log::new(0.0).curve(0.0, "y", 0..100).curve(100.0, "val", [24, 49, 74, 99]);
    let second = Log::new(500.0).start(500.0, 60).curve(500.0, "y", 60..70);
    let folder =
        logs([("a", first()), ("b", second.clone()), ("c", first()), ("resumed", first())]);
    second.append_to(folder.path().join("resumed/events.out.tfevents.2.host"));
    let server = loaded(folder.path());
    for tag in ["y", "val"] {
        for (combine, runs) in [("join", ["a", "b"]), ("mean", ["c", "resumed"])] {
            let chart = json!({"tags": [tag], "combine": combine});
            let found = traces(&server, json!({"chart": chart, "sources": [runs]}));
            assert_eq!(found[0].header["restarts"], json!([60.0]), "{tag} {combine}");
        }
    }
}

#[test]
fn a_legend_keeps_the_part_in_which_long_names_differ() {
    let (svg, _) = plot(&fault("long-run-names"), &["--width=400"]);
    for start in [">lr=0.001_res", ">lr=0.003_res", ">lr=0.01_res"] {
        assert_eq!(svg.matches(start).count(), 1, "{start}");
    }
}
