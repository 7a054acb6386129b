//! Model files in the commands and the server: named by the user, or beside a run's logs.

use std::fs;
use std::path::Path;
use std::process::Command;

use scopeboard_tests::log::Log;
use scopeboard_tests::{Server, board, eventually, fixture, model, stdout_of};
use serde_json::{Value, json};

/// A safetensors file with one tensor of zeros.
fn safetensors(name: &str, size: usize) -> Vec<u8> {
    let header = json!({name: {"dtype": "F32", "shape": [size], "data_offsets": [0, 4 * size]}});
    let header = header.to_string();
    [&(header.len() as u64).to_le_bytes(), header.as_bytes(), &vec![0; 4 * size]].concat()
}

fn write(path: &Path, bytes: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, bytes).unwrap();
}

fn write_run(folder: &Path) {
    fs::create_dir_all(folder).unwrap();
    Log::new(1.0).curve(1.0, "loss", 0..3).append_to(folder.join("tfevents"));
}

fn parameters_in(drawing: &Value) -> u64 {
    let top = drawing["nodes"].as_array().unwrap().iter().filter(|node| node["parent"].is_null());
    top.map(|node| node["parameters"].as_u64().unwrap()).sum()
}

fn parameters(path: &Path, flags: &[&str]) -> u64 {
    let json = stdout_of(board().args(["graph", "--format=json"]).arg(path).args(flags));
    parameters_in(&serde_json::from_str(&json).unwrap())
}

fn failure(command: &mut Command) -> (i32, String) {
    let output = command.output().unwrap();
    (output.status.code().unwrap(), String::from_utf8(output.stderr).unwrap())
}

#[test]
fn a_file_or_its_folder_is_drawn() {
    for path in ["gpt.pt2", "st_a/model.safetensors", "st_a"] {
        assert_eq!(parameters(&model(path), &[]), 30_592, "{path}");
    }
    let outline = stdout_of(board().args(["graph", "--format=text"]).arg(model("gpt_dynamo.onnx")));
    assert!(outline.contains("lm_head"), "{outline}");
}

#[test]
fn an_event_file_with_any_name_is_still_a_log() {
    let folder = tempfile::tempdir().unwrap();
    let logs = fs::read_dir(fixture("tf1-linear")).unwrap().map(|entry| entry.unwrap().path());
    let log = logs.into_iter().find(|path| path.to_string_lossy().contains("tfevents")).unwrap();
    fs::copy(log, folder.path().join("renamed.bin")).unwrap();
    let outline = |path: &Path| stdout_of(board().args(["graph", "--format=text"]).arg(path));
    assert_eq!(outline(&folder.path().join("renamed.bin")), outline(&fixture("tf1-linear")));
}

#[test]
fn each_command_says_what_a_bad_file_is() {
    let folder = tempfile::tempdir().unwrap();
    let lfs = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 123\n";
    let cut = &fs::read(model("gpt_dynamo.onnx")).unwrap()[..5000];
    let png = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR";
    for (name, bytes, cause) in
        [("a.onnx", lfs.as_bytes(), "Git LFS"), ("b.onnx", cut, "cut"), ("c.png", png, "image")]
    {
        let path = folder.path().join(name);
        write(&path, bytes);
        let good = model("gpt.pt2").into_os_string();
        for args in [vec!["graph".into()], vec!["diff".into(), good], vec!["--port=0".into()]] {
            let (status, message) = failure(board().args(&args).arg(&path));
            assert!(status == 1 && message.contains(name), "{args:?}: {message}");
            assert!(message.contains(cause), "{args:?}: {message}");
        }
    }
    let (status, message) = failure(board().arg("graph").arg(folder.path().join("none.onnx")));
    assert!(status == 1 && message.contains("none.onnx"), "{message}");
}

#[test]
fn two_files_or_folders_are_compared() {
    let diff = |a, b| stdout_of(board().arg("diff").arg(model(a)).arg(model(b)));
    let of_files = diff("st_a/model.safetensors", "st_b/model.safetensors");
    assert!(of_files.starts_with("st_a → st_b\n") && of_files.contains("c_fc"), "{of_files}");
    assert!(!of_files.contains("Hyperparameters"), "{of_files}");
    assert!(diff("st_a", "st_b").contains("n_inner  null → 64"));
    assert!(diff("gpt.pt2", "gpt.pt2").starts_with("gpt.pt2 and gpt.pt2 do not differ.\n"));
    assert!(diff("tb/wrapped", "tb/wrapped_mlp256").contains("c_fc"));

    let (status, message) = failure(board().args(["diff", "first", "second"]));
    assert!(status == 2 && message.contains("--logdir"), "{message}");
}

#[test]
fn a_model_belongs_to_the_training_beside_it() {
    let logdir = tempfile::tempdir().unwrap();
    let at = |path: &str| logdir.path().join(path);
    for run in ["own", "trainer/runs/Dec29_10-00-00_host", "bare"] {
        write_run(&at(run));
    }
    write(&at("own/net.safetensors"), safetensors("a.weight", 3));
    write(&at("trainer/checkpoint-10/model.safetensors"), safetensors("b.weight", 5));
    write(&at("shared.safetensors"), safetensors("c.weight", 7));
    write(&at("downloads/other.safetensors"), safetensors("d.weight", 9));

    assert_eq!(parameters(logdir.path(), &["--run=own"]), 3);
    let choice = "--graph=file:checkpoint-10/model.safetensors";
    assert_eq!(parameters(logdir.path(), &["--run=trainer", choice]), 5);
    let (status, message) = failure(board().args(["graph", "--run=bare"]).arg(logdir.path()));
    assert_eq!((status, &*message), (1, "error: no selected run has a graph\n"));

    let inspected = stdout_of(board().args(["inspect", "--json"]).arg(logdir.path()));
    let inspected: Value = serde_json::from_str(&inspected).unwrap();
    assert_eq!(inspected["trials"].as_array().unwrap().len(), 3);
}

#[test]
fn a_logged_graph_comes_before_a_model_file() {
    let logdir = tempfile::tempdir().unwrap();
    write_run(&logdir.path().join("saved"));
    write(&logdir.path().join("saved/net.safetensors"), safetensors("a.weight", 3));
    let logged = logdir.path().join("logged");
    write(&logged.join("net.safetensors"), safetensors("a.weight", 5));
    let graph = crate::support::graph_def(crate::support::nodes("only Op"));
    Log::new(1.0).graph(1.0, &graph).append_to(logged.join("tfevents"));
    let outline = stdout_of(board().args(["graph", "--format=text"]).arg(logdir.path()));
    assert!(outline.starts_with("only"), "{outline}");
    assert_eq!(parameters(&logged, &["--graph=file:net.safetensors"]), 5);
}

#[test]
fn a_served_model_is_drawn_again_when_it_is_rewritten() {
    let folder = tempfile::tempdir().unwrap();
    write_run(&folder.path().join("logs/run"));
    for (served, file, run) in [
        ("net.safetensors", "net.safetensors", "net.safetensors"),
        ("logs", "logs/run/net.safetensors", "run"),
    ] {
        let server = Server::start(&folder.path().join(served)).loaded();
        let listed = || server.json("api/overview", &[])["runs"][0].clone();
        for size in [3, 5] {
            let before = listed();
            write(&folder.path().join("new"), safetensors("a.weight", size));
            fs::rename(folder.path().join("new"), folder.path().join(file)).unwrap();
            eventually("the page is told of the change", || {
                let now = listed();
                now["graphs"] == 1 && now["revision"] != before["revision"]
            });
            assert_eq!(parameters_in(&server.api("graph/draw", json!({"run": run}))), size as u64);
        }
    }
}

#[cfg(unix)]
#[test]
fn shards_are_read_only_from_the_folder_of_their_index() {
    use std::os::unix::fs::symlink;
    let folder = tempfile::tempdir().unwrap();
    let at = |path: &str| folder.path().join(path);
    let index = |shard: &str| json!({"weight_map": {"a.weight": shard}}).to_string();
    write(&at("blobs/1"), safetensors("a.weight", 3));
    write(&at("blobs/2"), index("part.safetensors"));
    fs::create_dir(at("snapshot")).unwrap();
    symlink("../blobs/1", at("snapshot/part.safetensors")).unwrap();
    symlink("../blobs/2", at("snapshot/model.safetensors.index.json")).unwrap();
    assert_eq!(parameters(&at("snapshot/model.safetensors.index.json"), &[]), 3);

    fs::create_dir(at("other")).unwrap();
    symlink("../blobs/1", at("other/link.safetensors")).unwrap();
    for shard in ["link.safetensors", "../blobs/1"] {
        let path = at("other/model.safetensors.index.json");
        write(&path, index(shard));
        let (_, message) = failure(board().args(["graph", "--format=text"]).arg(path));
        assert!(message.contains("outside the model's folder"), "{shard}: {message}");
    }
}
