use std::path::Path;

use regex::Regex;
use scopeboard_tests::log::{FILE, Log};
use scopeboard_tests::{Server, fixture, stdout_of};
use serde_json::json;

use crate::{command, logdir};

fn report(logdir: &Path) -> String {
    stdout_of(&mut command("report", logdir))
}

fn captured<'a>(html: &'a str, pattern: &str) -> Vec<&'a str> {
    Regex::new(pattern)
        .unwrap()
        .captures_iter(html)
        .map(|found| found.get(1).unwrap().as_str())
        .collect()
}

#[test]
fn every_link_is_internal_and_names_are_escaped() {
    for case in ["tf1-mnist-cnn", "odd-names", "nonfinite", "empty-file", "keras3-fit"] {
        let html = report(&fixture(case));
        let mut ids = captured(&html, r#" id="([^"]*)""#);
        ids.sort_unstable();
        assert!(ids.windows(2).all(|pair| pair[0] != pair[1]), "{case}");
        for link in captured(&html, r#"(?:href="|src="|url\()([^")]*)"#) {
            assert!(link.strip_prefix('#').is_some_and(|id| ids.contains(&id)), "{case}: {link}");
        }
        assert!(!html.contains("<script") && !html.contains("<img"), "{case}");
    }
}

#[test]
fn each_scope_has_a_drawing_under_its_breadcrumb() {
    let html = report(&fixture("tf1-mnist-cnn"));
    let sheets: Vec<&str> = html.split("class=\"card sheet\"").skip(1).collect();
    let trail = |sheet: &str| captured(sheet, r##"› <a href="#scope-\d+">([^<]*)"##).join("/");
    let sheet = sheets.iter().find(|sheet| trail(sheet) == "conv1/weights").unwrap();
    let drawn = captured(sheet, r#"data-id="([^"]*)""#);
    assert!(
        drawn.len() > 1 && drawn.iter().all(|id| id.starts_with("conv1/weights/")),
        "{drawn:?}"
    );
    assert_eq!(captured(&html, r##"<a href="#scope-(\d+)"><title>"##).len(), sheets.len() - 1);
}

#[test]
fn a_spike_in_a_long_run_reaches_the_top_of_its_chart() {
    let values = (0..100_000)
        .map(|step| if step % 20_000 == 13_700 { 10.0 } else { 1.0 + (step % 7) as f32 / 70.0 });
    let html = report(logdir([(".", Log::new(0.0).values("loss", values))]).path());
    let curve = captured(&html, r#"<path class="curve"[^>]* d="([^"]*)""#)[0];
    let peaks =
        captured(curve, r" ([\d.]+)").into_iter().filter(|y| y.parse::<f64>().unwrap() < 30.0);
    assert_eq!((peaks.count(), html.matches("leapt from").count()), (5, 5));
    assert!(html.len() < 100_000);
}

#[test]
fn a_report_over_its_limits_lists_omissions_and_keeps_runs_with_findings() {
    let temp = tempfile::tempdir().unwrap();
    let log = (0..60).fold(Log::new(0.0), |log, tag| log.values(&format!("m{tag}"), [1.0, 2.0]));
    (0..30).for_each(|run| log.append_to(temp.path().join(format!("run{run}")).join(FILE)));
    Log::default()
        .values("zz", [1.0, f32::NAN, f32::NAN])
        .append_to(temp.path().join("run9").join(FILE));
    let html = report(temp.path());
    for part in ["The curves of 10 runs", "--run", "The charts of 13 tags", "--tag"] {
        assert!(html.contains(part), "{part}");
    }
    assert_eq!(captured(&html, "<figcaption>([^<]*)")[..2], ["zz", "m0"]);
}

#[test]
fn the_page_gets_a_report_of_its_selection() {
    let server = Server::start(&fixture("sb3")).loaded();
    let request =
        json!({"runs": ["DQN_1", "DQN_2"], "tags": ["train/loss"], "smoothing": {"weight": 0.6}});
    let (_, html) = server.post("api/report", "application/json", &request.to_string());
    assert_eq!(captured(&html, "<figcaption>([^<]*)"), ["train/loss"]);
    assert_eq!(captured(&html, r#"<th scope="row">([^<]*)"#), ["DQN_1", "DQN_2"]);
}
