//! Runs `board`, the examples and TensorBoard.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use serde_json::Value;

use crate::Client;

/// The build folder, such as `target/debug`, whose `deps` folder contains the running test.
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

/// A command that runs the real TensorBoard.
pub fn tensorboard() -> Command {
    let mut command = python_tool("tensorboard");
    // Without this, TensorBoard queries the metadata server to detect Google Cloud.
    command.env("NO_GCE_CHECK", "true");
    command
}

/// A command that runs a program from the Python environment that `tests/run` makes.
pub fn python_tool(name: &str) -> Command {
    program(profile_dir().with_file_name("venv/bin").join(name))
}

fn program(path: PathBuf) -> Command {
    let path = path.with_extension(env::consts::EXE_EXTENSION);
    assert!(path.exists(), "{} is missing: `tests/run` makes it", path.display());
    let mut command = Command::new(path);
    // A killed server leaves its notebook info file in the temporary folder.
    let temporary = profile_dir().with_file_name("tmp");
    fs::create_dir_all(&temporary).unwrap();
    // Workspaces and the cache stay out of the user's folders.
    let data = temporary.join("data");
    command.env("SCOPEBOARD_CACHE_DIR", temporary.join("cache"));
    command.env("TMPDIR", temporary).env("XDG_DATA_HOME", &data).env("APPDATA", data);
    command
}

/// Runs a command that must succeed, and returns what it printed.
pub fn stdout_of(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Waits until `holds` returns true. The timeout only ends a hang, and is not a test of speed.
#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(60), "never happened: {what}");
        thread::sleep(Duration::from_millis(10));
    }
}

/// A running server, which is killed on drop.
pub struct Server {
    child: Child,
    stderr: Arc<Mutex<String>>,
    pub client: Client,
}

impl Server {
    /// Serves `logdir` on a free port.
    pub fn start(logdir: &Path) -> Self {
        Self::spawn(board().arg("--port=0").arg("--logdir").arg(logdir))
    }

    /// Runs `command`, and waits until it prints a URL on stderr.
    pub fn spawn(command: &mut Command) -> Self {
        let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
        let lines = BufReader::new(child.stderr.take().unwrap()).lines();
        let mut server =
            Self { child, stderr: Arc::default(), client: Client { url: String::new() } };
        let stderr = Arc::clone(&server.stderr);
        let copier = thread::spawn(move || {
            lines.map_while(Result::ok).for_each(|line| *stderr.lock().unwrap() += &(line + "\n"));
        });
        eventually("the server prints its address", || {
            let ended = copier.is_finished();
            let stderr = server.stderr();
            let url = stderr.split_whitespace().find(|word| word.starts_with("http://"));
            assert!(url.is_some() || !ended, "the server ended: {stderr}");
            server.client.url = url.unwrap_or_default().to_owned();
            url.is_some()
        });
        server
    }

    /// What the server has printed on stderr so far.
    pub fn stderr(&self) -> String {
        self.stderr.lock().unwrap().clone()
    }

    pub fn process_id(&self) -> u32 {
        self.child.id()
    }

    pub fn port(&self) -> u16 {
        self.url.split([':', '/']).find_map(|part| part.parse().ok()).unwrap()
    }

    /// Sends the server a signal, such as `TERM`, and waits until the server exits.
    pub fn stop(&mut self, signal: &str) -> ExitStatus {
        stdout_of(Command::new("sh").arg("-c").arg(format!("kill -{signal} {}", self.child.id())));
        eventually("the server ends", || self.child.try_wait().unwrap().is_some());
        self.child.wait().unwrap()
    }

    /// Sends a GET with exactly these headers, without reading the response.
    pub fn ask(&self, target: &str, headers: &str) -> TcpStream {
        let mut stream = TcpStream::connect(("127.0.0.1", self.port())).unwrap();
        write!(stream, "GET {target} HTTP/1.1\r\n{headers}\r\nConnection: close\r\n\r\n").unwrap();
        stream
    }

    /// The whole response to [`ask`](Self::ask).
    pub fn raw_get(&self, target: &str, headers: &str) -> String {
        let mut response = Vec::new();
        self.ask(target, headers).read_to_end(&mut response).unwrap();
        String::from_utf8_lossy(&response).into()
    }

    /// Waits until the server has finished loading the logdir.
    pub fn loaded(self) -> Self {
        eventually("it loads", || {
            self.json("api/overview", &[]).get("loading") == Some(&Value::Null)
        });
        self
    }
}

impl Deref for Server {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // Both calls fail only if the process has already exited.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
