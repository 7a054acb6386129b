use std::path::Path;

use regex::Regex;
use scopeboard_tests::log::{FILE, Log, summary};
use scopeboard_tests::{Server, fixture, stdout_of};
use scopeboard_writer::proto::{Image, Payload};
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
        let links = captured(&html, r#"(?:href="|src="|url\()([^")]*)"#);
        for link in links.into_iter().filter(|link| !link.starts_with("data:image/png;base64,")) {
            assert!(link.strip_prefix('#').is_some_and(|id| ids.contains(&id)), "{case}: {link}");
        }
        assert!(!html.contains("<script"), "{case}");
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
    let titles = captured(&html, "<figcaption>([^<]*)");
    assert_eq!((titles[0], titles[titles.len() - 1]), ("m0", "zz"));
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

fn with_image(log: Log, step: i64, tag: &str, bytes: &[u8]) -> Log {
    let image = Image { encoded_image_string: bytes.into(), ..<_>::default() };
    log.value(1.0, step, summary(tag, "images", Payload::Image(image)))
}

#[test]
fn images_are_the_last_safe_ones_that_fit() {
    let huge = [b"GIF89a".as_slice(), &vec![0; 8_000_000]].concat();
    let images: [(_, _, &[u8]); 4] = [
        (1, "small", b"GIF89a-first"),
        (2, "small", b"GIF89a-latest"),
        (1, "huge", &huge),
        (1, "drawing", b"<svg xmlns='http://www.w3.org/2000/svg'/>"),
    ];
    let log = images
        .into_iter()
        .fold(Log::new(0.0), |log, (step, tag, bytes)| with_image(log, step, tag, bytes));
    let log = log.text(1.0, 0, "notes/text_summary", "**bold** <script>");
    let html = report(logdir([("a", log)]).path());
    assert_eq!(captured(&html, r#"src="([^"]*)"#), ["data:image/gif;base64,R0lGODlhLWxhdGVzdA=="]);
    for part in [
        "Images over the limit of 10 MB: huge of a.",
        "Images that cannot be shown: drawing of a",
        "<strong>bold</strong> &lt;script&gt;",
        "default-src 'none'; style-src 'unsafe-inline'; img-src data:\"",
    ] {
        assert!(html.contains(part), "{part}");
    }
}

#[test]
fn results_have_enough_digits_to_tell_the_rows_apart() {
    let log = |loss| Log::new(0.0).values("loss", [loss]);
    let html = report(logdir([("a", log(0.123_451)), ("b", log(0.123_454))]).path());
    assert_eq!(captured(&html, "</th><td>([^<]*)"), ["0.123451", "0.123454"]);
}
