//! The logs of W&B's clients, old and new, and the folders that people are left with.

use std::fs;
use std::path::{Path, PathBuf};

use scopeboard_tests::{Server, board, stdout_of, tracker};
use serde_json::{Value, json};
use tempfile::tempdir;

const RUN: &str = "run-20260101_000000-a";

/// The folder of the client's run `id`.
fn run_folder(client: &str, id: &str) -> PathBuf {
    let runs = fs::read_dir(tracker("wandb").join(client)).unwrap();
    runs.map(|run| run.unwrap().path()).find(|run| run.to_str().unwrap().ends_with(id)).unwrap()
}

fn write(folder: &Path, file: &str, bytes: impl AsRef<[u8]>) {
    fs::create_dir_all(folder.join(file).parent().unwrap()).unwrap();
    fs::write(folder.join(file), bytes).unwrap();
}

fn inspect(logdir: &Path) -> Value {
    serde_json::from_str(&stdout_of(board().args(["inspect", "--json"]).arg(logdir))).unwrap()
}

/// All that `board inspect` prints, whatever its status.
fn messages(logdir: &Path) -> String {
    let output = board().arg("inspect").arg(logdir).output().unwrap();
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

#[test]
fn every_point_is_what_the_datastore_reads() {
    let point = |line: &str| {
        let cells: Vec<_> = line.split(',').collect();
        let [time, value] = [cells[3], cells[4]].map(|cell| cell.parse::<f64>().unwrap());
        format!("{} {time:?} {value:?}", cells[..3].join(" "))
    };
    let sorted = |lines: Vec<&str>| {
        let mut points: Vec<_> = lines.into_iter().map(point).collect();
        points.sort();
        points
    };
    let expected = fs::read_to_string(tracker("wandb").join("expected.csv")).unwrap();
    let exported = stdout_of(board().arg("export").arg(tracker("wandb")));
    let (expected, exported) =
        (sorted(expected.lines().collect()), sorted(exported.lines().skip(1).collect()));
    assert_eq!(expected.iter().zip(&exported).find(|(a, b)| a != b), None);
    assert_eq!(exported.len(), expected.len());
}

#[test]
fn images_histograms_text_and_the_console_are_served() {
    let server = Server::start(&tracker("wandb")).loaded();
    for client in ["0.9", "0.10", "0.12", "0.15", "0.18", "0.32", "0.32-typed"] {
        let folder = run_folder(client, if client == "0.9" { "legacy" } else { "all" });
        let run = format!("{client}/{}", folder.file_name().unwrap().display());
        let plugin = |route: &str, tag: &str| {
            server.json(&format!("data/plugin/{route}"), &[("run", &*run), ("tag", tag)])
        };
        let image = |tag: &str, sample: usize| {
            let query = [("run", &*run), ("tag", tag), ("sample", &sample.to_string())];
            let all = server.json("data/plugin/images/images", &query);
            let query = all.as_array().unwrap().last().unwrap()["query"].as_str().unwrap();
            server.get_bytes(&format!("data/plugin/images/individualImage?{query}"), &[]).1
        };
        assert!(image("sample", 0).starts_with(b"\x89PNG"), "{client}");
        let histograms = plugin("histograms/histograms", "weights");
        if client == "0.9" {
            assert_eq!(histograms[0][2][3], json!([6.75, 9.0, 3.0]));
            assert!(image("pair", 0).starts_with(b"\x89PNG"));
            continue;
        }
        let buckets =
            json!([[0.0, 6.75, 3.0], [6.75, 13.5, 2.0], [13.5, 20.25, 2.0], [20.25, 27.0, 3.0]]);
        assert_eq!((&histograms[0][1], &histograms[0][2]), (&json!(15), &buckets), "{client}");
        if client != "0.12" {
            let pair = [image("pair", 0), image("pair", 1)];
            assert!(pair[0] != pair[1] && pair[1].starts_with(b"\x89PNG"), "{client}");
        }
        assert_eq!(plugin("text/text", "said")[0]["text"], "<p>hello</p>");
        let console = plugin("text/text", "system/console");
        let console = console[0]["text"].as_str().unwrap();
        for line in ["green *not* &lt;b&gt;markup&lt;/b&gt; ```\n", "progress 100%", "done"] {
            assert!(console.contains(line), "{client}: {console}");
        }
        assert!(!console.contains("75%"), "{client}: {console}");
    }
}

#[test]
fn a_log_that_is_empty_or_only_a_pointer_says_so() {
    let pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n";
    let cases: [(&[u8], _); 4] = [
        (b"", "it holds no record"),
        (b":W&B\xe1\xbe\0", "it holds no record"),
        (pointer.as_bytes(), "git lfs pull"),
        (b"<html>", "does not begin as a W&B log"),
    ];
    for (bytes, cause) in cases {
        let temp = tempdir().unwrap();
        write(temp.path(), &format!("wandb/{RUN}/run-a.wandb"), bytes);
        let printed = messages(temp.path());
        assert!(printed.contains(cause), "{printed}");
    }
}

#[test]
fn a_folder_without_its_log_still_gives_its_config() {
    let (temp, legacy) = (tempdir().unwrap(), run_folder("0.9", "legacy"));
    for name in ["config.yaml", "wandb-summary.json"] {
        write(temp.path(), &format!("{RUN}/files/{name}"), fs::read(legacy.join(name)).unwrap());
    }
    let trial = &inspect(temp.path())["trials"][0];
    assert_eq!(trial["runs"], json!([RUN]));
    assert_eq!(trial["settings"], json!({"lr": 0.001, "optim.name": "adamw"}));
    assert!(messages(temp.path()).contains("run-ID.wandb is missing"));
    assert_eq!(inspect(&legacy)["problems"], json!([]));
}

#[test]
fn copies_of_the_latest_run_make_none_and_loose_logs_make_one_each() {
    let temp = tempdir().unwrap();
    let log = fs::read(run_folder("0.32", "failed").join("run-failed.wandb")).unwrap();
    for folder in [RUN, "latest-run", "latest-run.4711", "loose"] {
        write(temp.path(), &format!("{folder}/run-a.wandb"), &log);
    }
    write(temp.path(), "loose/run-b.wandb", &log);
    let exported = stdout_of(board().args(["export", "--tag", "loss"]).arg(temp.path()));
    let mut runs: Vec<_> =
        exported.lines().skip(1).flat_map(|line| line.split(',').next()).collect();
    runs.dedup();
    assert_eq!(runs, ["loose/run-a.wandb", "loose/run-b.wandb", RUN]);
    assert!(messages(&temp.path().join("latest-run")).contains("loss"));
}
