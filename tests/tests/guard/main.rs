//! `board watch`: its rules on a simulated clock, the program in a pipe, and its screen in tmux.

mod command;
mod rules;
mod screen;
mod webhook;

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;
use std::{fs, thread};

use scopeboard::query::liveness::now;
use scopeboard_tests::log::{FILE, Log};
use scopeboard_tests::{board, eventually, stdout_of};
use serde_json::Value;
use tempfile::NamedTempFile;

/// A falling loss at these steps and wall times.
fn falling(points: impl IntoIterator<Item = (i64, f64)>) -> Log {
    let add =
        |log: Log, (step, time)| log.scalar(time, step, "loss", 0.1 + 2.0 / (1 + step) as f32);
    points.into_iter().fold(Log::default(), add)
}

/// Steps 0 to 49, ten seconds apart and ending at `end`.
fn healthy(end: f64) -> Log {
    falling((0..50).map(|step| (step, end - 10.0 * (49 - step) as f64)))
}

fn nan(time: f64, step: i64) -> Log {
    Log::default().scalar(time, step, "loss", f32::NAN)
}

/// Like `healthy`, and then NaN at step 50.
fn failed(end: f64) -> Log {
    healthy(end).scalar(end, 50, "loss", f32::NAN)
}

fn write(logdir: &Path, run: &str, log: Log) {
    log.append_to(logdir.join(run).join(FILE));
}

fn send_signal(name: &str, process: impl ToString) {
    stdout_of(Command::new("sh").args(["-c", "kill -$0 $1", name, &process.to_string()]));
}

fn watch(logdir: &Path) -> Command {
    let mut command = board();
    command.arg("watch").arg(logdir).env_remove("BOARD_WEBHOOK");
    command
}

/// `board watch` in a pipe. It is killed on drop.
struct Piped {
    child: Child,
    lines: Receiver<String>,
    stderr: NamedTempFile,
}

impl Piped {
    fn spawn(command: &mut Command) -> Self {
        let (stderr, (sender, lines)) = (NamedTempFile::new().unwrap(), mpsc::channel());
        command.stdout(Stdio::piped()).stderr(stderr.reopen().unwrap());
        let mut child = command.spawn().unwrap();
        let stdout = BufReader::new(child.stdout.take().unwrap());
        thread::spawn(move || {
            stdout.lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        Self { child, lines, stderr }
    }

    /// With `--json`, once it has read the logs.
    fn json(command: &mut Command) -> Self {
        let piped = Self::spawn(command.arg("--json"));
        piped.next("watching");
        piped
    }

    fn line(&self) -> String {
        let line = self.lines.recv_timeout(Duration::from_secs(60));
        line.unwrap_or_else(|why| panic!("{why}: {}", self.stderr()))
    }

    /// The next event of this name.
    fn next(&self, name: &str) -> Value {
        let mut events =
            std::iter::repeat_with(|| serde_json::from_str::<Value>(&self.line()).unwrap());
        events.find(|event| event["event"] == name).unwrap()
    }

    fn stderr(&self) -> String {
        fs::read_to_string(&self.stderr).unwrap()
    }

    fn status(&mut self) -> Option<i32> {
        eventually("it exits", || self.child.try_wait().unwrap().is_some());
        self.child.wait().unwrap().code()
    }
}

impl Drop for Piped {
    fn drop(&mut self) {
        // Both calls fail only if the process has already exited.
        let _ = (self.child.kill(), self.child.wait());
    }
}
