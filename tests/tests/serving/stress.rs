//! Files and requests that are small, or claim to be, and could cost far more.

use std::fs::{self, File};
use std::io::Write;
use std::time::SystemTime;

use flate2::write::GzEncoder;
use scopeboard_tests::log::{FILE, Log, summary};
use scopeboard_tests::{Server, board, eventually};
use scopeboard_writer::proto::{Payload, TensorProto, TensorShapeProto, data_type};
use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};

fn serve(log: Log) -> (TempDir, Server) {
    let temp = tempdir().unwrap();
    log.append_to(temp.path().join("run").join(FILE));
    let server = Server::start(temp.path()).loaded();
    (temp, server)
}

fn shaped(dtype: i32, shape: &[i64]) -> TensorProto {
    let tensor_shape = Some(TensorShapeProto::new(shape.iter().copied()));
    TensorProto { dtype, tensor_shape, ..<_>::default() }
}

#[test]
fn a_shape_that_is_only_claimed_gives_an_error_and_no_values() {
    let filled =
        TensorProto { double_val: vec![1.0], ..shaped(data_type::DOUBLE, &[1_398_101, 3]) };
    let images = shaped(data_type::STRING, &[2_000_000_000]);
    let log = (0..300).fold(Log::new(0.0), |log, step| {
        log.value(0.0, step, summary("h", "histograms", Payload::Tensor(filled.clone())))
    });
    let (_temp, server) = serve(log.value(0.0, 0, summary("i", "images", Payload::Tensor(images))));
    let ridges = server.api("media/histograms", json!({"run": "run", "tag": "h", "most": 2000}));
    assert_eq!(ridges["ridges"], json!([]));
    assert!(ridges["error"].as_str().unwrap().contains("do not make [1398101, 3] numbers"));
    let steps = server.api("media/steps", json!({"kind": "images", "tag": "i", "runs": ["run"]}));
    assert_eq!(steps["run"]["samples"], json!([0]));
}

#[test]
fn a_huge_record_of_hyperparameters_is_left_out_with_a_message() {
    let mut value =
        summary("_hparams_/session_start_info", "hparams", Payload::Tensor(<_>::default()));
    value.metadata.as_mut().unwrap().plugin_data.as_mut().unwrap().content = vec![0; 2 << 20];
    let (_temp, server) = serve(Log::new(0.0).value(0.0, 0, value).curve(0.0, "loss", 0..3));
    let problem = &server.json("api/overview", &[])["problems"][0]["message"];
    assert!(problem.as_str().unwrap().contains("hyperparameters of over 1 MiB"), "{problem}");
    assert_eq!(server.steps("run"), [0, 1, 2]);
}

#[test]
fn a_long_text_is_cut_at_a_character_and_can_be_downloaded_whole() {
    let text = "€".repeat(1_000_000);
    let (_temp, server) = serve(Log::new(0.0).text(0.0, 0, "t", &text).text(1.0, 1, "t", "short"));
    let steps = server.api("media/steps", json!({"kind": "text", "tag": "t", "runs": ["run"]}));
    let value = |at: usize, flag: &str| {
        let key = steps["run"]["keys"][at].as_str().unwrap();
        let query = [("kind", "text"), ("run", "run"), ("tag", "t"), ("key", key), (flag, "true")];
        server.get("api/media/value", &query).1
    };
    let shown: Value = serde_json::from_str(&value(0, "plain")).unwrap();
    let start = shown["rows"][0][0].as_str().unwrap();
    assert!(text.starts_with(start) && (100_000..200_000).contains(&start.len()));
    assert_eq!(shown["whole"], 3_000_000);
    assert!(value(0, "html").len() < 200_000 && value(0, "download") == text);
    assert_eq!(value(1, "html"), r#"{"html":"<p>short</p>"}"#);
}

#[test]
fn a_chart_request_cannot_name_any_number_of_sources() {
    let (_temp, server) = serve(Log::new(0.0).curve(0.0, "loss", 0..3));
    for (name, count, message) in
        [("run", 9, "at most 8 times"), ("none", 513, "at most 512 sources")]
    {
        let request = json!({"chart": {"tags": ["loss"]}, "sources": vec![[name]; count]});
        let (status, body) = server.post("api/chart", "application/json", &request.to_string());
        assert!(status == 400 && body.contains(message), "{body}");
    }
}

#[test]
fn a_large_table_has_the_settings_that_vary_and_those_that_are_asked_for() {
    let temp = tempdir().unwrap();
    for run in 0..400 {
        let own = (0..10).map(|at| (format!("own_{run}_{at}"), json!(1)));
        let settings: Value = own.chain([("zeta".into(), json!(run % 7))]).collect();
        let log = Log::new(0.0).text(0.0, 0, "args", &settings.to_string());
        log.curve(0.0, "loss", 0..2).append_to(temp.path().join(format!("{run}/{FILE}")));
    }
    let server = Server::start(temp.path()).loaded();
    let table = server.api("table", json!({"metrics": [], "wanted": ["args.own_99_9"]}));
    let names = table["hparams"].as_array().unwrap();
    assert!(names.contains(&json!("args.zeta")) && names.contains(&json!("args.own_99_9")));
    assert!(names.len() < 400 && table["leftOutCount"] == 4001 - names.len());
}

#[test]
fn a_file_that_stands_in_for_a_log_is_named_and_fails_the_check() {
    let log = Log::new(0.0).curve(0.0, "loss", 0..100);
    let mut gzip = GzEncoder::new(Vec::new(), <_>::default());
    gzip.write_all(&log.0).unwrap();
    let pointer =
        b"version https://git-lfs.github.com/spec/v1\noid sha256:0123\nsize 12345\n".to_vec();
    for (name, bytes, advice) in [
        (FILE.into(), pointer.clone(), "`git lfs pull`"),
        ("run-a1.wandb".into(), pointer.clone(), "`git lfs pull`"),
        ("metrics.csv".into(), pointer, "`git lfs pull`"),
        (format!("{FILE}.gz"), gzip.finish().unwrap(), "`gunzip`"),
        (format!("{FILE}.zip"), [b"PK\x03\x04", &log.0[..]].concat(), "`unzip`"),
    ] {
        let temp = tempdir().unwrap();
        log.append_to(temp.path().join("good").join(FILE));
        Log(bytes).append_to(temp.path().join("bad").join(&name));
        let output = board().arg("check").arg(temp.path()).output().unwrap();
        let printed = String::from_utf8(output.stdout).unwrap();
        assert!(
            printed.contains("error[damaged]") && printed.contains(advice),
            "{name}: {printed}"
        );
        assert_eq!(output.status.code(), Some(1));
    }
}

#[test]
fn a_mistyped_path_gets_a_suggestion() {
    let temp = tempdir().unwrap();
    fs::create_dir(temp.path().join("runs")).unwrap();
    let hint = format!("Did you mean {}?", temp.path().join("runs").display());
    let output = board().arg("check").arg(temp.path().join("rnus")).output().unwrap();
    assert!(
        output.status.code() == Some(1)
            && String::from_utf8(output.stderr).unwrap().contains(&hint)
    );
    let server = Server::start(&temp.path().join("rnus"));
    eventually("the server says it too", || server.stderr().contains(&hint));
}

#[cfg(target_os = "linux")]
#[test]
fn only_live_runs_and_a_few_others_are_watched() {
    use std::os::unix::fs::MetadataExt;

    let temp = tempdir().unwrap();
    for run in 0..400 {
        let file = temp.path().join(format!("{run}/{FILE}"));
        Log::new(0.0).curve(0.0, "loss", 0..2).append_to(&file);
        if run % 4 != 0 {
            File::open(file).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
        }
    }
    let server = Server::start(temp.path()).loaded();
    let watches = || {
        let files =
            fs::read_dir(format!("/proc/{}/fdinfo", server.process_id())).unwrap().flatten();
        String::from_iter(files.flat_map(|file| fs::read_to_string(file.path())))
    };
    let mark = |run: i32| {
        format!(" ino:{:x} ", fs::metadata(temp.path().join(run.to_string())).unwrap().ino())
    };
    eventually("the live runs and the logdir are watched", || {
        let watches = watches();
        watches.matches("inotify wd").count() == 101
            && (0..400).step_by(4).all(|run| watches.contains(&mark(run)))
    });
    Log::default().curve(2.0, "loss", 2..3).append_to(temp.path().join(format!("1/{FILE}")));
    eventually("an old run that goes on is watched", || watches().contains(&mark(1)));
}
