//! `board plot`, and edge cases of the page's routes. The page itself is tested in `tests/browser`.

use std::fs;
use std::path::Path;

use scopeboard_tests::log::Log;
use scopeboard_tests::{Server, board, eventually, fixture, fixture_names, stdout_of};
use serde_json::{Value, json};

fn plot(logdir: &Path, flags: &[&str]) -> String {
    stdout_of(board().arg("plot").arg(logdir).args(flags))
}

/// The contents of the SVG elements of one class: a label's text, or a shape's path.
fn parts<'a>(svg: &'a str, class: &str) -> Vec<&'a str> {
    let content = |line: &'a str| match line.split_once(" d=\"") {
        Some((_, path)) => path.trim_end_matches("\"/>"),
        None => line.split(['>', '<']).nth(2).unwrap(),
    };
    svg.lines().filter(|line| line.contains(&format!("class=\"{class}\""))).map(content).collect()
}

fn log_of(values: impl IntoIterator<Item = f32>) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let points = values.into_iter().zip(0..);
    let log =
        points.fold(Log::new(0.0), |log, (value, step)| log.scalar(step as f64, step, "y", value));
    log.append_to(folder.path().join("tfevents"));
    folder
}

fn post(server: &Server, path: &str, body: &Value) -> (u16, Vec<u8>) {
    let request = ureq::post(format!("{}api/{path}", server.url)).content_type("application/json");
    let request = request.config().http_status_as_error(false).build();
    let mut response = request.send(body.to_string()).unwrap();
    (response.status().as_u16(), response.body_mut().read_to_vec().unwrap())
}

fn loaded(logdir: &Path) -> Server {
    let server = Server::start(logdir);
    eventually("it has loaded", || server.json("api/overview", &[])["loading"].is_null());
    server
}

#[test]
fn a_figure_has_bands_a_legend_and_axis_labels() {
    let flags = ["--tag=rollout/ep_rew_mean", "--group=seed", "--window=500", "--log-y"];
    let svg = plot(&fixture("sb3"), &flags);
    assert_eq!(
        parts(&svg, "legend"),
        ["DQN (n = 3)", "ppo_lr0.0003 (n = 3)", "ppo_lr0.003 (n = 3)"]
    );
    assert_eq!(["band", "raw", "curve"].map(|class| parts(&svg, class).len()), [3; 3]);
    assert_eq!(
        [parts(&svg, "x-title"), parts(&svg, "y-title")],
        [["step"], ["rollout/ep_rew_mean"]]
    );
    assert_eq!(parts(&svg, "y-tick"), ["10", "20", "30", "40", "50", "60", "70"]);
    assert!(parts(&svg, "note").concat().contains("± standard deviation. Mean over 500 steps"));
}

#[test]
fn a_figure_marks_values_that_cannot_be_drawn() {
    let log = log_of([f32::NAN, 1.0, f32::NAN, 2.0, f32::INFINITY, -1.0]);
    let svg = plot(log.path(), &["--log-y"]);
    assert_eq!(parts(&svg, "dot").concat().matches('M').count(), 2);
    assert_eq!(
        parts(&svg, "mark").iter().map(|path| path.matches('M').count()).collect::<Vec<_>>(),
        [3, 1]
    );
    assert!(parts(&svg, "curve").is_empty());
    assert!(parts(&svg, "note").concat().contains("NaN (×): 2."));
}

#[test]
fn tags_that_are_not_drawn_can_still_be_the_x_axis_or_a_group() {
    let flags =
        ["--tag=train/loss", "--x-axis=tag:train/epoch", "--group=hparam:model_config.model_type"];
    let svg = plot(&fixture("hf-trainer"), &flags);
    assert_eq!(parts(&svg, "x-title"), ["train/epoch"]);
    assert_eq!(parts(&svg, "legend"), ["model_config.model_type=gpt2"]);
    assert_eq!(parts(&svg, "curve").len(), 1);
}

#[test]
fn unusual_names_are_escaped_and_also_render_as_png() {
    let folder = tempfile::tempdir().unwrap();
    Log::new(0.0).curve(0.0, "<script>&\u{1}", 0..3).append_to(folder.path().join("a\"b/tfevents"));
    assert_eq!(parts(&plot(folder.path(), &[]), "y-title"), ["&#60;script&#62;&#38; "]);
    let png = folder.path().join("figure.png");
    plot(folder.path(), &["--width=256", "--height=160", "-o", png.to_str().unwrap()]);
    let bytes = fs::read(png).unwrap();
    assert_eq!((&bytes[1..4], &bytes[16..20]), (&b"PNG"[..], &800u32.to_be_bytes()[..]));
}

#[test]
fn plot_errors_name_their_cause() {
    for (flags, status, cause) in [
        (&["--tag=."][..], 2, "rollout/ep_rew_mean"),
        (&["--tag=absent"], 1, "nothing to plot"),
        (&["--tag=fps", "--x-axis=tag:absent"], 1, "\"absent\""),
        (&["--group=regex:("], 2, "unclosed group"),
        (&["--smoothing=1"], 2, "0.999"),
        (&["--y-limits=2:1"], 2, "below"),
    ] {
        let output = board().arg("plot").arg(fixture("sb3")).args(flags).output().unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(status), "{stderr}");
        assert!(stderr.contains(cause) && output.stdout.is_empty(), "{stderr}");
    }
}

#[test]
fn every_real_tag_makes_a_figure_of_finite_numbers_on_every_axis() {
    for name in fixture_names() {
        let server = loaded(&fixture(&name));
        let overview = server.json("api/overview", &[]);
        let runs: Vec<_> =
            overview["runs"].as_array().unwrap().iter().map(|run| &run["id"]).collect();
        let tags =
            overview["tagSets"].as_array().unwrap().iter().flat_map(|set| set.as_array().unwrap());
        let axes = ["step", "wall", "relative", "index", "step"].into_iter().cycle();
        for (index, (tag, axis)) in tags.zip(axes).enumerate() {
            let (log_x, log_y) = (index % 3 == 2, index % 2 == 1);
            let chart = json!({"tags": [tag], "xAxis": axis, "logX": log_x, "logY": log_y, "smoothing": {"weight": 0.6}});
            let sources = json!([{"name": "all", "color": "red", "runs": runs}]);
            let (status, svg) =
                post(&server, "figure", &json!({"chart": chart, "sources": sources}));
            let svg = String::from_utf8(svg).unwrap();
            assert_eq!(status, 200, "{name} {chart}: {svg}");
            let paths = ["grid", "curve", "raw", "band", "dot", "mark"]
                .map(|class| parts(&svg, class).concat());
            assert!(
                !paths.concat().contains("NaN") && !paths.concat().contains("inf"),
                "{name} {chart}"
            );
        }
    }
}

#[test]
fn the_size_of_a_chart_response_does_not_grow_with_the_run() {
    let size = |length: u16| {
        let log = log_of((0..length).map(|step| f32::from(step).sin()));
        let request = json!({"chart": {"tags": ["y"], "columns": 100}, "sources": [["."]]});
        post(&loaded(log.path()), "chart", &request).1.len()
    };
    assert!(size(60_000) < size(2_000) * 11 / 10);
}

#[test]
fn a_spike_in_one_run_stays_visible_in_its_group() {
    let folder = tempfile::tempdir().unwrap();
    for (run, level) in [("a_seed1", 1.0), ("a_seed2", 50.0)] {
        let value = |step| if (run, step) == ("a_seed1", 12_345) { 11.0 } else { level };
        let log =
            (0..20_000).fold(Log::new(0.0), |log, step| log.scalar(0.0, step, "y", value(step)));
        log.append_to(folder.path().join(run).join("tfevents"));
    }
    let svg = plot(folder.path(), &["--group=seed", "--band=none"]);
    assert_eq!(parts(&svg, "y-tick").last(), Some(&"30"));
}

#[test]
fn bad_requests_are_refused_with_their_cause() {
    let server = loaded(&fixture("tf1-linear"));
    for (path, body, status, cause) in [
        ("groups", json!({"by": "regex:("}), 400, "unclosed group"),
        ("groups", json!({"by": "regex:\\w{9999}"}), 400, "size limit"),
        ("chart", json!({"chart": {"xAxis": "up"}, "sources": []}), 422, "tag:TAG"),
        ("points", json!({"tags": vec![""; 65], "sources": []}), 400, "64 tags"),
    ] {
        let answer = post(&server, path, &body);
        let message = String::from_utf8(answer.1).unwrap();
        assert!(answer.0 == status && message.contains(cause), "{} {message}", answer.0);
    }
}

#[test]
fn the_overview_sends_only_what_changed() {
    let folder = tempfile::tempdir().unwrap();
    let file = |run: &str| folder.path().join(run).join("tfevents");
    ["a", "b"].iter().for_each(|run| Log::new(0.0).curve(0.0, "y", 0..3).append_to(file(run)));
    let server = loaded(folder.path());
    let cursor = server.json("api/overview", &[])["cursor"].as_str().unwrap().to_owned();
    let since = || server.json("api/overview", &[("since", &cursor)]);
    assert_eq!(since()["runs"], json!([]));

    Log::default().curve(3.0, "y", 3..4).append_to(file("b"));
    eventually("the point arrives", || since()["runs"][0]["step"] == "3");
    let update = since();
    assert_eq!(update["runs"].as_array().unwrap().len(), 1);
    assert_eq!((&update["complete"], &update["tagSets"]), (&json!(false), &json!([])));

    fs::remove_file(file("a")).unwrap();
    eventually("a removal sends the whole list", || since()["complete"] == true);
    assert_eq!(since()["tagSets"], json!([["y"]]));
}
