//! Runs `board`, the examples and TensorBoard.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use std::{env, thread};

use serde_json::Value;

/// The folder, such as `target/debug`, whose `deps` holds the running test.
pub(crate) fn profile_dir() -> PathBuf {
    env::current_exe().unwrap().ancestors().nth(2).unwrap().to_owned()
}

/// A command that runs `board`.
pub fn board() -> Command {
    program(profile_dir().join("board"))
}

/// A command that runs one of the workspace's examples.
pub fn example(name: &str) -> Command {
    program(profile_dir().join("examples").join(name))
}

/// A command that runs the real TensorBoard, from the environment that `tests/run` makes.
pub fn tensorboard() -> Command {
    let mut command = program(profile_dir().with_file_name("venv/bin/tensorboard"));
    // Or else it asks whether it runs on Google's cloud.
    command.env("NO_GCE_CHECK", "true");
    command
}

fn program(path: PathBuf) -> Command {
    let path = path.with_extension(env::consts::EXE_EXTENSION);
    assert!(path.exists(), "{} is missing: `tests/run` makes it", path.display());
    Command::new(path)
}

/// Runs a command that must succeed, and returns what it printed.
pub fn stdout_of(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Waits until `holds`. The limit only ends a hang: it says nothing about speed.
#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(60), "never happened: {what}");
        thread::sleep(Duration::from_millis(10));
    }
}

/// A running server, which is ended on drop.
pub struct Server {
    child: Child,
    stderr: Arc<Mutex<String>>,
    /// The address that it printed, with a final slash.
    pub url: String,
}

impl Server {
    /// Serves `logdir` on a free port.
    pub fn start(logdir: &Path) -> Self {
        Self::spawn(board().arg("--port=0").arg("--logdir").arg(logdir))
    }

    /// Runs `command`, and waits until it prints an address on stderr.
    pub fn spawn(command: &mut Command) -> Self {
        let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
        let lines = BufReader::new(child.stderr.take().unwrap()).lines();
        let mut server = Self { child, stderr: Arc::default(), url: String::new() };
        let stderr = Arc::clone(&server.stderr);
        let copier = thread::spawn(move || {
            lines.map_while(Result::ok).for_each(|line| *stderr.lock().unwrap() += &(line + "\n"));
        });
        eventually("the server prints its address", || {
            let ended = copier.is_finished();
            let stderr = server.stderr();
            let url = stderr.split_whitespace().find(|word| word.starts_with("http://"));
            assert!(url.is_some() || !ended, "the server ended: {stderr}");
            server.url = url.unwrap_or_default().to_owned();
            url.is_some()
        });
        server
    }

    /// What it has printed so far.
    pub fn stderr(&self) -> String {
        self.stderr.lock().unwrap().clone()
    }

    /// The status and body of a GET of `path`, which has no leading slash.
    pub fn get(&self, path: &str, query: &[(&str, &str)]) -> (u16, String) {
        let request = ureq::get(format!("{}{path}", self.url)).query_pairs(query.iter().copied());
        let mut response = request.config().http_status_as_error(false).build().call().unwrap();
        let body = response.body_mut().with_config().limit(u64::MAX).read_to_string().unwrap();
        (response.status().as_u16(), body)
    }

    /// The JSON at `path`, or null unless the status is 200.
    pub fn json(&self, path: &str, query: &[(&str, &str)]) -> Value {
        match self.get(path, query) {
            (200, body) => serde_json::from_str(&body).unwrap(),
            _ => Value::Null,
        }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // Both fail only if it has ended already.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
