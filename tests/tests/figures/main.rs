//! Figures for papers, from `board plot`. Poppler reads the PDFs. The editor is tested in `tests/browser`.

mod flags;
mod fonts;
mod layout;
mod pdf;

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use regex::Regex;
use scopeboard_tests::log::{FILE, Log};
use scopeboard_tests::{board, fixture, stdout_of};
use tempfile::TempDir;

const TWO_PANELS: [&str; 3] = ["--panel=rollout/ep_rew_mean", "--panel=train/loss", "--group=seed"];

fn plot(logdir: &Path, flags: &[&str]) -> Command {
    let mut command = board();
    command.arg("plot").arg(logdir).args(flags);
    command
}

fn two_panels(flags: &[&str]) -> Command {
    plot(&fixture("sb3"), &[&TWO_PANELS, flags].concat())
}

fn stderr(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into()
}

/// A run of each name, with these values of the tag `y`.
fn logs<V: IntoIterator<Item = f32>>(runs: impl IntoIterator<Item = (String, V)>) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, values) in runs {
        Log::new(0.0).values("y", values).append_to(folder.path().join(name).join(FILE));
    }
    folder
}

/// The first group of each match.
fn captured(text: &str, pattern: &str) -> Vec<String> {
    Regex::new(pattern).unwrap().captures_iter(text).map(|found| found[1].into()).collect()
}

fn texts(svg: &str, class: &str) -> Vec<String> {
    captured(svg, &format!(r#"<text class="{class}"[^>]*>([^<]*)<"#))
}

/// A file that `board plot` wrote.
struct Written {
    path: PathBuf,
    stderr: String,
    _folder: TempDir,
}

impl Written {
    fn by(command: &mut Command, name: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join(name);
        let output = command.arg("-o").arg(&path).output().unwrap();
        assert!(output.status.success(), "{}", stderr(&output));
        Self { path, stderr: stderr(&output), _folder: folder }
    }

    /// What a tool of Poppler prints. `FILE` stands for the file. The tool must find nothing to repair.
    fn read_with(&self, command_line: &str) -> Vec<u8> {
        let mut words = command_line
            .split(' ')
            .map(|word| if word == "FILE" { &self.path } else { Path::new(word) });
        let output =
            Command::new(words.next().unwrap()).args(words).output().expect("Poppler is installed");
        assert!(output.status.success() && output.stderr.is_empty(), "{}", stderr(&output));
        output.stdout
    }

    fn text_from(&self, command_line: &str) -> String {
        String::from_utf8(self.read_with(command_line)).unwrap()
    }

    fn len(&self) -> u64 {
        self.path.metadata().unwrap().len()
    }
}

fn svg(mut command: Command) -> String {
    stdout_of(&mut command)
}
