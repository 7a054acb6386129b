//! Where the file is, and what happens to one that is broken, newer, or edited by hand.

use std::fs;
use std::path::Path;

use scopeboard_tests::{eventually, tracker};
use serde_json::{Value, json};

use crate::{Project, entries_of, post, refusal, request, save, shown, shown_trials};

const VERSION_1: &str = include_str!("../../fixtures/workspaces/version-1.toml");

fn named(name: &str) -> String {
    format!("version = 1\n[trials.a]\nname = '{name}'\n")
}

#[test]
fn reading_creates_no_file() {
    let project = Project::new();
    for line in ["inspect", "export", "table", "report", "plot --tag loss", "diff a b"] {
        assert_eq!(project.run(line).0, 0, "{line}");
    }
    let (status, _, stderr) = project.run("table --workspace typo.toml");
    assert!(status == 0 && stderr.contains("typo.toml: there is no such"), "{stderr}");
    assert_eq!(shown_trials(&project.serve("")), json!({}));
    assert_eq!(entries_of(&project.logs), ["a", "b", "c"]);
    assert_eq!(entries_of(project.root.path()), ["logs"]);
}

#[test]
fn the_flag_wins_over_the_logdir_and_that_over_the_data_folder() {
    let project = Project::new();
    save(&project.serve(""), "a", "name", "in data");
    assert_eq!(entries_of(&project.logs), ["a", "b", "c"]);
    assert_eq!(project.names(""), ["b", "c", "in data"]);
    let by_another_path = Project { logs: "./logs/a/../".into(), ..project };
    assert_eq!(by_another_path.names(""), ["b", "c", "in data"]);

    let project = by_another_path;
    project.write(&named("in logdir"));
    assert_eq!(project.names(""), ["b", "c", "in logdir"]);
    save(&project.serve("--workspace own.toml"), "a", "name", "own");
    assert_eq!(project.names("--workspace own.toml"), ["b", "c", "own"]);
    assert_eq!(project.text(), named("in logdir"));
}

#[test]
fn the_file_moves_into_the_logdir_and_then_with_it() {
    let project = Project::new();
    let [first, second] = [project.serve(""), project.serve("")];
    save(&first, "a", "name", "kept");
    let in_data = shown(&first)["file"]["path"].take();
    assert!(Path::new(in_data.as_str().unwrap()).starts_with(&project.data));
    assert_eq!(first.post("api/workspace/move", "application/json", "{}").0, 200);
    assert!(!Path::new(in_data.as_str().unwrap()).exists());
    assert_eq!(second.post("api/workspace/move", "application/json", "{}").0, 409);
    save(&second, "b", "name", "later");
    assert_eq!(shown(&second)["file"]["canMove"], false);

    let moved = project.root.path().join("elsewhere");
    fs::rename(&project.logs, &moved).unwrap();
    assert_eq!(Project { logs: moved, ..project }.names(""), ["c", "kept", "later"]);
}

#[test]
fn a_file_of_version_1_is_read_and_loses_nothing_in_a_save() {
    let project = Project { logs: tracker("hf-trainer"), ..Project::new() };
    project.write(VERSION_1);
    let flag = "--workspace logs/scopeboard.toml";
    let names = project.names(flag);
    let has = |name| names.iter().any(|one| one == name);
    assert_eq!(["baseline", "nan", "overfit"].map(has), [true, false, false], "{names:?}");
    assert_eq!(names.iter().filter(|name| name.starts_with("resumed")).count(), 2);
    assert_eq!(project.names(&format!("{flag} --view paper")), ["baseline"]);
    assert_eq!(project.names(&format!("{flag} --tag ppl --where ppl>0")), names);

    let server = project.serve(flag);
    let (_, undo) = post(&server, request("new", "star", json!(true)));
    assert_eq!(project.text().replace("\n[trials.new]\nstar = true\n", ""), VERSION_1);
    post(&server, json!({"edits": serde_json::from_str::<Value>(&undo).unwrap()}));
    assert_eq!(project.text(), VERSION_1);
}

#[test]
fn a_broken_file_is_reported_with_its_line_and_never_written() {
    let project = Project::with_file(&named("good"));
    let server = project.serve("");
    let broken = named("good") + "star = yes\n";
    project.write(&broken);
    assert!(refusal(&server, "b", "star", true).contains("scopeboard.toml: line 4: "));
    eventually("the page is told", || shown(&server)["file"]["problem"].is_string());
    assert_eq!(shown_trials(&server)["a"]["name"], "good");
    eventually("the terminal is told", || server.stderr().contains("scopeboard.toml: line 4: "));
    let (status, _, stderr) = project.run("table");
    assert!(status == 1 && stderr.contains("scopeboard.toml: line 4: "), "{stderr}");
    let started_broken = project.serve("");
    assert!(refusal(&started_broken, "b", "star", true).contains("line 4: "));
    assert_eq!(project.text(), broken);

    project.write(&named("mended"));
    for server in [server, started_broken] {
        eventually("the edit shows", || shown_trials(&server)["a"]["name"] == "mended");
        eventually("the problem is gone", || shown(&server)["file"]["problem"].is_null());
    }
}

#[test]
fn a_newer_file_is_read_and_never_written() {
    let text = named("new").replace("version = 1", "version = 2");
    let project = Project::with_file(&text);
    assert_eq!(project.names(""), ["b", "c", "new"]);
    assert!(project.run("table").2.contains("version 2"));
    assert!(refusal(&project.serve(""), "b", "star", true).contains("version 2"));
    assert_eq!(project.text(), text);
}

#[test]
fn a_file_stays_within_its_limit() {
    let almost_full = format!("version = 1\n# {}\n", "x".repeat((4 << 20) - 100));
    let project = Project::with_file(&almost_full);
    assert!(refusal(&project.serve(""), "a", "note", "x".repeat(100)).contains("4 MiB"));
    assert!(project.text() == almost_full);
    project.write(&almost_full.repeat(2));
    assert!(project.run("table").2.contains("is over the limit of 4 MiB"));
    assert!(project.run("table --workspace logs").2.contains("is not a regular file"));
}

#[test]
fn undo_overwrites_no_later_change() {
    let project = Project::new();
    let server = project.serve("");
    let mine = request("a", "note", json!("mine"));
    let undo: Value = serde_json::from_str(&post(&server, mine.clone()).1).unwrap();
    let undo = json!({"edits": undo, "expected": mine["edits"]});
    save(&server, "a", "note", "theirs");
    assert_eq!(post(&server, undo.clone()).0, 409);
    assert_eq!(shown_trials(&server)["a"]["note"], "theirs");
    save(&server, "a", "note", "mine");
    assert_eq!(post(&server, undo).0, 200);
    assert_eq!(shown_trials(&server), json!({}));
}

#[test]
fn what_flags_declare_is_never_saved() {
    let project = Project::with_file("version = 1\n");
    let server = project.serve("--derive twice=2*\"loss\"");
    save(&server, "a", "star", true);
    assert!(shown(&server)["contents"]["derived"]["twice"].is_string());
    assert_eq!(project.text(), "version = 1\n\n[trials.a]\nstar = true\n");
}

#[cfg(unix)]
#[test]
fn a_link_and_the_permissions_outlast_a_save() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let project = Project::new();
    let target = project.root.path().join("team.toml");
    symlink("../team.toml", &project.file).unwrap();
    let server = project.serve("");
    assert!(refusal(&server, "a", "star", true).contains("is a link to a file that cannot"));
    assert!(!target.exists());

    fs::write(&target, named("x")).unwrap();
    fs::set_permissions(&target, PermissionsExt::from_mode(0o640)).unwrap();
    save(&server, "a", "star", true);
    assert!(project.file.is_symlink());
    assert_eq!(fs::read_to_string(&target).unwrap(), named("x") + "star = true\n");
    assert_eq!(target.metadata().unwrap().permissions().mode() & 0o777, 0o640);

    fs::set_permissions(&target, PermissionsExt::from_mode(0o440)).unwrap();
    assert!(refusal(&server, "b", "star", true).contains("read-only"));
}
