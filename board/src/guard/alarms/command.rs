//! Runs the command of `--exec`. The finding is in its environment and on its stdin, and never in
//! the line that the shell parses.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::process::{self, Stdio};
use std::thread;
use std::time::Duration;

use tokio::sync::Semaphore;
use tokio::task::spawn_blocking;
use tokio::time::timeout;

use crate::answers::check::Finding;
use crate::guard::Event;
use crate::words::span;

const MAX_AT_ONCE: usize = 8;
const TIME_LIMIT: Duration = Duration::from_secs(300);
/// Systems limit the size of the environment. The JSON on stdin is never cut.
const MAX_VARIABLE_CHARS: usize = 8000;
const TAIL_BYTES: u64 = 500;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CommandOutput {
    /// Our stdout holds only events.
    Stderr,
    /// Only the last line of a command that fails is shown.
    Hidden,
}

pub(super) struct Command {
    line: OsString,
    output: CommandOutput,
    turns: Semaphore,
}

impl Command {
    pub fn new(line: OsString, output: CommandOutput) -> Self {
        Self { line, output, turns: Semaphore::new(MAX_AT_ONCE) }
    }

    /// The error is written to follow the words "the command".
    pub async fn run(&self, finding: &Finding) -> Result<(), String> {
        let _turn = self.turns.acquire().await;
        let is_hidden = self.output == CommandOutput::Hidden;
        let capture = is_hidden.then(tempfile::tempfile).and_then(Result::ok);
        let output = || match capture.as_ref().and_then(|file| file.try_clone().ok()) {
            Some(file) => file.into(),
            None if is_hidden => Stdio::null(),
            None => io::stderr().into(),
        };
        let mut command = shell(&self.line);
        command.envs(variables(finding)).stdin(Stdio::piped()).stdout(output()).stderr(output());
        let mut child = command.spawn().map_err(|error| format!("cannot start: {error}"))?;
        let json = serde_json::to_string(&Event::finding(finding)).expect("an event is JSON");
        if let Some(mut stdin) = child.stdin.take() {
            // A command need not read its input.
            let _ = thread::Builder::new().spawn(move || writeln!(stdin, "{json}"));
        }
        let id = child.id();
        let Ok(waited) = timeout(TIME_LIMIT, spawn_blocking(move || child.wait())).await else {
            kill(id);
            return Err(format!("was killed after {}", span(TIME_LIMIT.as_secs_f64())));
        };
        match waited.map_err(io::Error::from).flatten() {
            Ok(status) if status.success() => Ok(()),
            Ok(status) => {
                let said = capture.and_then(last_line).map(|line| format!(": {line}"));
                Err(format!("failed ({status}){}", said.unwrap_or_default()))
            }
            Err(error) => Err(format!("failed: {error}")),
        }
    }
}

fn variables(finding: &Finding) -> impl Iterator<Item = (&str, String)> {
    let step = finding.step.map(|step| step.0.to_string());
    let all = [
        ("SCOPEBOARD_KIND", Some(finding.kind)),
        ("SCOPEBOARD_SEVERITY", Some(finding.severity.word())),
        ("SCOPEBOARD_TRIAL", finding.trial.as_deref()),
        ("SCOPEBOARD_RUN", finding.run.as_deref()),
        ("SCOPEBOARD_TAG", finding.tag.as_deref()),
        ("SCOPEBOARD_STEP", step.as_deref()),
        ("SCOPEBOARD_MESSAGE", Some(&finding.message)),
    ];
    let storable =
        |text: &str| text.replace('\0', "\\0").chars().take(MAX_VARIABLE_CHARS).collect();
    all.map(|(name, value)| (name, storable(value.unwrap_or_default()))).into_iter()
}

fn last_line(mut file: File) -> Option<String> {
    let mut tail = Vec::new();
    file.seek(SeekFrom::Start(file.metadata().ok()?.len().saturating_sub(TAIL_BYTES))).ok()?;
    file.take(TAIL_BYTES).read_to_end(&mut tail).ok()?;
    String::from_utf8_lossy(&tail).trim().lines().next_back().map(Into::into)
}

/// In a process group of its own, it survives our Ctrl-C, and can be killed with its children.
#[cfg(unix)]
fn shell(line: &OsString) -> process::Command {
    use std::os::unix::process::CommandExt;
    let mut command = process::Command::new("/bin/sh");
    command.arg("-c").arg(line).process_group(0);
    command
}

#[cfg(unix)]
fn kill(id: u32) {
    // SAFETY: it takes no pointer. The group is our child's, which has not been waited for.
    unsafe { libc::killpg(id as libc::pid_t, libc::SIGKILL) };
}

/// `cmd` would expand a variable before it parses the line, and so run a finding's text.
#[cfg(windows)]
fn shell(line: &OsString) -> process::Command {
    let mut command = process::Command::new("powershell");
    command.args(["-NoProfile", "-Command"]).arg(line);
    command
}

#[cfg(windows)]
fn kill(id: u32) {
    let _ = process::Command::new("taskkill").args(["/F", "/T", "/PID", &id.to_string()]).output();
}
