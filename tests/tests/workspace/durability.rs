//! Nothing that was saved is lost, and a save that failed says so.
#![cfg(unix)]

use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{fs, thread};

use scopeboard_tests::{Server, eventually};
use serde_json::json;

use crate::{Project, entries_of, refusal, request, save, shown_trials};

const ONLY_THE_FILE: [&str; 4] = ["a", "b", "c", "scopeboard.toml"];

/// Starts the server through another program, which gets its command line as the last arguments.
fn serve_through(project: &Project, wrapper: &[&str]) -> Server {
    let board = project.command("--port=0");
    let mut command = Command::new(wrapper[0]);
    command.args(&wrapper[1..]).arg(board.get_program()).args(board.get_args());
    command.envs(board.get_envs().filter_map(|(name, value)| Some((name, value?))));
    Server::spawn(&mut command).loaded()
}

/// A limit on the size of files makes a write stop half way, as a full disk does, even for root.
fn with_small_files(project: &Project) -> Server {
    serve_through(project, &["sh", "-c", "ulimit -f 16; exec \"$@\"", "sh"])
}

fn try_to_save(server: &str, run: &str, note: &str) -> bool {
    let post = ureq::post(format!("{server}api/workspace")).content_type("application/json");
    post.send(request(run, "note", json!(note)).to_string()).is_ok()
}

#[test]
fn kill_9_loses_no_save_that_was_confirmed() {
    let project = Project::with_file("version = 1 # mine\n");
    let mut confirmed = Vec::new();
    for round in 0..5 {
        let mut server = project.serve("");
        let (url, saves) = (server.url.clone(), AtomicUsize::new(0));
        thread::scope(|scope| {
            let writer = |writer| {
                let (url, saves) = (&url, &saves);
                scope.spawn(move || {
                    let runs = (0..).map(|count| format!("{round} {writer} {count}"));
                    let saved = runs.take_while(|run| try_to_save(url, run, run));
                    Vec::from_iter(saved.inspect(|_| _ = saves.fetch_add(1, Ordering::Relaxed)))
                })
            };
            // With several writers, the server is always in the middle of a save.
            let writers = [0, 1, 2].map(writer);
            eventually("some saves", || saves.load(Ordering::Relaxed) > 2 + round);
            server.stop("KILL");
            confirmed.extend(writers.into_iter().flat_map(|writer| writer.join().unwrap()));
        });
    }
    let server = project.serve("");
    save(&server, "a", "star", true);
    let trials = shown_trials(&server);
    confirmed.iter().for_each(|run| assert_eq!(trials[run]["note"], **run));
    assert!(project.text().starts_with("version = 1 # mine\n"));
    assert_eq!(entries_of(&project.logs), ONLY_THE_FILE);
}

#[test]
fn half_a_save_that_a_dead_process_left_is_ignored_and_cleared_away() {
    let project = Project::with_file("version = 1\n");
    save(&project.serve(""), "a", "note", "kept");
    let half = format!("{}note = \"{}", project.text(), "x".repeat(8000));
    fs::write(project.logs.join(".scopeboard.toml.saving"), half).unwrap();
    save(&project.serve(""), "b", "note", "next");
    let trials = shown_trials(&project.serve(""));
    assert_eq!([&trials["a"]["note"], &trials["b"]["note"]], ["kept", "next"]);
    assert_eq!(entries_of(&project.logs), ONLY_THE_FILE);
}

#[test]
fn a_full_disk_fails_the_save_and_keeps_the_file() {
    let project = Project::with_file("version = 1\n");
    let server = with_small_files(&project);
    save(&server, "a", "note", "kept");
    let before = project.text();
    let message = refusal(&server, "a", "note", "x".repeat(100_000));
    assert!(message.contains("scopeboard.toml: File too large"), "{message}");
    assert_eq!(project.text(), before);
    assert_eq!(shown_trials(&server)["a"]["note"], "kept");
    assert_eq!(entries_of(&project.logs), ONLY_THE_FILE);
    save(&server, "b", "note", "fits");
}

#[test]
fn a_read_only_folder_fails_the_save_until_it_is_writable() {
    let project = Project::new();
    let set_mode = |mode| fs::set_permissions(&project.logs, PermissionsExt::from_mode(mode));
    // Root ignores permissions unless it gives up that capability.
    let server = match project.logs.metadata().unwrap().uid() {
        0 => serve_through(&project, &["setpriv", "--bounding-set=-all", "--inh-caps=-all"]),
        _ => project.serve(""),
    };
    set_mode(0o555).unwrap();
    save(&server, "a", "name", "in data");
    let (status, message) = server.post("api/workspace/move", "application/json", "{}");
    assert!(status == 500 && message.contains("scopeboard.toml: Permission denied"), "{message}");
    assert_eq!(project.names(""), ["b", "c", "in data"]);

    set_mode(0o755).unwrap();
    assert_eq!(server.post("api/workspace/move", "application/json", "{}").0, 200);
    set_mode(0o555).unwrap();
    let before = project.text();
    assert!(refusal(&server, "b", "star", true).contains("Permission denied"));
    assert_eq!(project.text(), before);
    set_mode(0o755).unwrap();
    save(&server, "b", "star", true);
}

#[test]
fn tabs_and_servers_that_save_at_once_lose_nothing() {
    let project = Project::with_file("version = 1\n");
    let servers = [project.serve(""), project.serve("")];
    let fields = ["name", "note", "join", "own"];
    thread::scope(|scope| {
        for (server, field) in servers.iter().cycle().zip(fields) {
            scope.spawn(move || (0..12).for_each(|run| save(server, &run.to_string(), field, "x")));
        }
    });
    for field in fields {
        assert_eq!(project.text().matches(&format!("{field} = \"x\"")).count(), 12);
    }
    eventually("both agree", || shown_trials(&servers[0]) == shown_trials(&servers[1]));
    assert_eq!(entries_of(&project.logs), ONLY_THE_FILE);
}

#[test]
fn a_save_keeps_what_an_editor_wrote_just_before() {
    let project = Project::with_file("version = 1\n");
    let server = project.serve("");
    for round in 0..6 {
        let text =
            format!("{}\n# By hand {round}\n[trials.hand{round}]\nstar = true\n", project.text());
        if round % 2 == 0 {
            project.write(&text);
        } else {
            let swap = project.root.path().join("swap");
            fs::write(&swap, text).and_then(|()| fs::rename(&swap, &project.file)).unwrap();
        }
        save(&server, &format!("page{round}"), "star", true);
    }
    assert_eq!(shown_trials(&server).as_object().unwrap().len(), 12);
    assert_eq!(project.text().matches("# By hand").count(), 6);
}
