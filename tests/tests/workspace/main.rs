//! The workspace: its file, who may change it, and what it does to trials.

mod access;
mod durability;
mod file;
mod hand_edits;
mod renames;
mod trials;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use scopeboard_tests::log::{FILE, Log};
use scopeboard_tests::{Client, Server, board};
use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};

/// A logdir with the runs `a`, `b` and `c`, and a data folder that does not exist yet.
struct Project {
    root: TempDir,
    logs: PathBuf,
    data: PathBuf,
    /// Where a workspace in the logdir would be.
    file: PathBuf,
}

impl Project {
    fn new() -> Self {
        let root = tempdir().unwrap();
        let (logs, data) = (root.path().join("logs"), root.path().join("data"));
        let project = Self { file: logs.join("scopeboard.toml"), root, logs, data };
        for (run, start) in [("a", 0.0), ("b", 100.0), ("c", 200.0)] {
            project.log(run, Log::new(start).curve(start, "loss", 0..10));
        }
        project
    }

    fn with_file(text: &str) -> Self {
        let project = Self::new();
        project.write(text);
        project
    }

    fn log(&self, run: &str, log: Log) {
        log.append_to(self.logs.join(run).join(FILE));
    }

    fn write(&self, text: &str) {
        fs::write(&self.file, text).unwrap();
    }

    fn text(&self) -> String {
        fs::read_to_string(&self.file).unwrap()
    }

    /// `line` is split at spaces.
    fn command(&self, line: &str) -> Command {
        let mut command = board();
        command.args(line.split_whitespace()).arg("--logdir").arg(&self.logs);
        command.current_dir(self.root.path());
        command.env("XDG_DATA_HOME", &self.data).env("APPDATA", &self.data);
        command
    }

    /// The exit status, stdout and stderr.
    fn run(&self, line: &str) -> (i32, String, String) {
        let output = self.command(line).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
    }

    fn json(&self, line: &str) -> Value {
        let (_, stdout, stderr) = self.run(line);
        serde_json::from_str(&stdout).unwrap_or_else(|_| panic!("{line}: {stderr}"))
    }

    /// The names of the trials that `table` lists, sorted.
    fn names(&self, flags: &str) -> Vec<String> {
        let table = self.json(&format!("table --format json {flags}"));
        let rows = table["rows"].as_array().unwrap().iter();
        let mut names: Vec<String> = rows.map(|row| row["name"].as_str().unwrap().into()).collect();
        names.sort();
        names
    }

    fn serve(&self, flags: &str) -> Server {
        Server::spawn(&mut self.command(&format!("--port=0 {flags}"))).loaded()
    }
}

fn request(run: &str, field: &str, value: Value) -> Value {
    json!({"edits": [{"path": ["trials", run, field], "value": value}]})
}

/// The status and the body of the answer.
fn post(server: &Client, request: Value) -> (u16, String) {
    server.post("api/workspace", "application/json", &request.to_string())
}

#[track_caller]
fn save(server: &Client, run: &str, field: &str, value: impl Into<Value>) {
    let (status, body) = post(server, request(run, field, value.into()));
    assert_eq!(status, 200, "{body}");
}

/// The message with which an edit is refused.
#[track_caller]
fn refusal(server: &Client, run: &str, field: &str, value: impl Into<Value>) -> String {
    let (status, body) = post(server, request(run, field, value.into()));
    assert!((400..=500).contains(&status), "{status}: {body}");
    body
}

/// What a page that opens now learns of the workspace.
fn shown(server: &Client) -> Value {
    server.json("api/overview", &[])["workspace"].take()
}

fn shown_trials(server: &Client) -> Value {
    shown(server)["contents"]["trials"].take()
}

fn entries_of(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name());
    let mut names: Vec<_> = entries.map(|name| name.into_string().unwrap()).collect();
    names.sort();
    names
}
