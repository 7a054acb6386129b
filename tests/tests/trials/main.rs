//! Trials, their names and their settings, as the commands and the page's routes show them.

mod children;
mod derived;
mod first_screen;
mod groups;
mod resumes;
mod selection;
mod settings;
mod tables;
mod trackers;
mod views;

use std::path::Path;

use scopeboard_tests::board;
use scopeboard_tests::log::{FILE, Log};
use serde_json::Value;
use tempfile::{TempDir, tempdir};

fn logdir<'a>(runs: impl IntoIterator<Item = (&'a str, Log)>) -> TempDir {
    let temp = tempdir().unwrap();
    runs.into_iter().for_each(|(run, log)| log.append_to(temp.path().join(run).join(FILE)));
    temp
}

/// The exit status, stdout and stderr of `board`. `line` is split at spaces.
fn run(logdir: &Path, line: &str) -> (i32, String, String) {
    let output = board().args(line.split(' ')).arg("--logdir").arg(logdir).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
}

fn json(logdir: &Path, line: &str) -> Value {
    let (_, stdout, stderr) = run(logdir, &format!("{line} --json"));
    serde_json::from_str(&stdout).unwrap_or_else(|_| panic!("{line}: {stderr}"))
}

/// The text under `key` in each object of a list.
fn column<'a>(list: &'a Value, key: &str) -> Vec<&'a str> {
    list.as_array().unwrap().iter().map(|item| item[key].as_str().unwrap()).collect()
}

fn find<'a>(list: &'a Value, key: &str, text: &str) -> &'a Value {
    let found = list.as_array().unwrap().iter().find(|item| item[key] == text);
    found.unwrap_or_else(|| panic!("no {key} is {text}: {:?}", column(list, key)))
}

/// The entries of the legend that `board plot` draws.
fn legend(logdir: &Path, flags: &str) -> Vec<String> {
    let (status, svg, stderr) = run(logdir, &format!("plot {flags}"));
    assert_eq!(status, 0, "{stderr}");
    let entries = svg.lines().filter(|line| line.contains("class=\"legend\""));
    entries.map(|line| line.split(['>', '<']).nth(2).unwrap().into()).collect()
}
