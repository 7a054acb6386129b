//! Logdirs with symlinks, unusual names, unreadable folders and low resource limits.

use std::ffi::OsStr;
use std::fs::{self, Permissions};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use scopeboard_tests::log::Log;
use scopeboard_tests::{Server, board, eventually, stdout_of};
use serde_json::json;
use tempfile::tempdir;

use crate::support::{FILE, export, inspect, keys, steps};

fn add_run(folder: impl AsRef<Path>) {
    Log::new(0.0).curve(0.0, "loss", 0..2).append_to(folder.as_ref().join(FILE));
}

#[test]
fn symlinks_are_followed_and_cycles_terminate() {
    let temp = tempdir().unwrap();
    let (logdir, scratch) = (temp.path().join("log"), temp.path().join("scratch"));
    add_run(logdir.join("real"));
    add_run(scratch.join("far"));
    fs::create_dir(logdir.join("file-link")).unwrap();
    for (target, link) in [
        (Path::new("real"), "latest"),
        (&scratch, "linked"),
        (&scratch.join("far").join(FILE), "file-link/tfevents"),
        (Path::new(".."), "real/parent"),
        (Path::new("../.."), "real/grandparent"),
        (&logdir, "linked/back"),
        (Path::new("itself"), "itself"),
        (Path::new("nowhere"), "dangling"),
        (Path::new("tfevents-itself"), "tfevents-itself"),
    ] {
        symlink(target, logdir.join(link)).unwrap();
    }
    let found = inspect(&logdir);
    assert_eq!(keys(&found["runs"]), ["file-link", "latest", "linked/far", "real"]);
    assert_eq!(found["problems"], json!([]));
}

#[test]
fn the_bookkeeping_of_a_downloaded_hugging_face_repository_is_no_run() {
    let temp = tempdir().unwrap();
    add_run(temp.path().join("runs/a"));
    // Without `local_dir`, the files themselves lie in this folder.
    add_run(temp.path().join(".cache/huggingface/hub/snapshot"));
    let folder = temp.path().join(".cache/huggingface/download/runs/a");
    fs::create_dir_all(&folder).unwrap();
    for ending in ["metadata", "lock", "9f86d081.incomplete"] {
        fs::write(folder.join(format!("{FILE}.{ending}")), "e7da7f22\n9f86d081\n1.7e9\n").unwrap();
    }
    let found = inspect(temp.path());
    assert_eq!(keys(&found["runs"]), [".cache/huggingface/hub/snapshot", "runs/a"]);
    assert_eq!(found["problems"], json!([]));
}

#[test]
fn the_search_of_mutually_linked_folders_terminates() {
    let temp = tempdir().unwrap();
    for from in 0..12 {
        add_run(temp.path().join(from.to_string()));
        for to in 0..12 {
            symlink(format!("../{to}"), temp.path().join(format!("{from}/to{to}"))).unwrap();
        }
    }
    assert_eq!(keys(&inspect(temp.path())["runs"]).len(), 12 * 12);
}

#[test]
fn an_unreadable_folder_gives_one_warning() {
    let temp = tempdir().unwrap();
    let (logdir, locked) = (temp.path().join("log"), temp.path().join("log/locked"));
    add_run(logdir.join("open"));
    add_run(&locked);
    // Copy the binary, since another user may not be able to reach the build folder.
    stdout_of(Command::new("cp").arg(board().get_program()).arg(temp.path()));
    stdout_of(Command::new("chmod").args(["-R", "a+rX"]).arg(temp.path()));
    fs::set_permissions(&locked, Permissions::from_mode(0o000)).unwrap();
    let mut command = Command::new(temp.path().join("board"));
    if fs::read_dir(&locked).is_ok() {
        // Root can read anything, so run the command as the user `nobody`.
        command.uid(65534).gid(65534);
    }
    let server = Server::spawn(command.args(["--port=0", "--no_notify"]).arg(&logdir));
    eventually("it warns", || {
        server.stderr().contains("locked: cannot be read: Permission denied")
    });
    // Each append waits for a poll, which also retries the unreadable folder.
    for step in 2..5 {
        Log::default().curve(2.0, "loss", [step]).append_to(logdir.join("open").join(FILE));
        eventually("the rest is served", || server.steps("open") == steps(step + 1));
    }
    assert_eq!(server.stderr().matches("warning").count(), 1, "{}", server.stderr());
    fs::set_permissions(&locked, Permissions::from_mode(0o755)).unwrap();
    eventually("it loads once it can", || server.steps("locked") == steps(2));
}

#[test]
fn paths_may_hold_special_characters_and_invalid_utf8() {
    let temp = tempdir().unwrap();
    let logdir = temp.path().join(OsStr::from_bytes(b"2020-01-02T03:04:05,a:b[\xff]"));
    let folders: [&[u8]; 5] = [b"[x]*(", b"a+b c", b"caf\xe8", b"caf\xe9", b"lr=0.1,bs=2"];
    let names = ["[x]*(", "a+b c", "caf\\xe8", "caf\\xe9", "lr=0.1,bs=2"];
    folders.iter().for_each(|name| add_run(logdir.join(OsStr::from_bytes(name))));
    assert_eq!(keys(&inspect(&logdir)["runs"]), names);
    let server = Server::start(&logdir);
    for name in names {
        eventually("the run is served", || server.steps(name) == steps(2));
        let rows = export(&logdir, &["--run", name]);
        assert!(rows.len() == 2 && rows[0]["run"] == name);
    }
}

#[test]
fn pipes_devices_and_temporary_copies_are_not_read_as_event_files() {
    let temp = tempdir().unwrap();
    add_run(temp.path());
    add_run(temp.path().join("tfevents-folder"));
    stdout_of(Command::new("mkfifo").arg(temp.path().join("events.out.tfevents.pipe")));
    symlink("/dev/zero", temp.path().join("events.out.tfevents.device")).unwrap();
    fs::copy(temp.path().join(FILE), temp.path().join(format!(".{FILE}.Ab12Cd"))).unwrap();
    let found = inspect(temp.path());
    assert_eq!(keys(&found["runs"]), [".", "tfevents-folder"]);
    assert_eq!(
        (&found["runs"]["."]["scalars"], &found["problems"]),
        (&json!({"loss": 2}), &json!([]))
    );

    let output =
        board().arg("export").arg(temp.path().join("events.out.tfevents.pipe")).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
}

#[test]
fn two_thousand_runs_load_and_update_with_few_handles() {
    let temp = tempdir().unwrap();
    let runs: Vec<_> = (0..2000).map(|index| format!("run{index}")).collect();
    runs.iter().for_each(|run| add_run(temp.path().join(run)));
    let mut command = Command::new("sh");
    command.args(["-c", r#"ulimit -n 256 && exec "$@""#, "sh"]).arg(board().get_program());
    let server = Server::spawn(command.arg("--port=0").arg(temp.path()));
    let all_have = |tag: &str| {
        let tags = server.json("data/plugin/scalars/tags", &[]);
        runs.iter().all(|run| tags[run][tag].is_object())
    };
    eventually("all load", || all_have("loss"));
    for run in &runs {
        Log::default().scalar(5.0, 0, "later", 1.0).append_to(temp.path().join(run).join(FILE));
    }
    eventually("all update", || all_have("later"));
    assert!(!server.stderr().contains("warning"), "{}", server.stderr());
}
