//! The screen of `board watch`, in a tmux server of the test's own.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use scopeboard_tests::log::Log;
use scopeboard_tests::{board, eventually, stdout_of};
use tempfile::{TempDir, tempdir};

use crate::{failed, healthy, nan, now, send_signal, write};

/// Records the terminal's modes around `board`, which is its arguments.
const SCRIPT: &str = r#"stty -g > before; sh -c 'echo $$ > pid; exec "$@"' sh "$@"
    status=$?; stty -g > after; echo "status $status"; cat"#;

struct Tmux(TempDir);

impl Tmux {
    fn new() -> Self {
        Self(tempdir().unwrap())
    }

    fn logdir(&self) -> PathBuf {
        self.0.path().join("log")
    }

    fn watch(&self, variables: &[&str], flags: &[&str]) {
        let mut command =
            self.command(&["new-session", "-d", "-x80", "-y24", "sh", "-c", SCRIPT, "sh"]);
        command.args(["env", "-u", "NO_COLOR", "-u", "BOARD_WEBHOOK"]).args(variables);
        stdout_of(command.arg(board().get_program()).args(["watch", "log"]).args(flags));
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new("tmux");
        command.args(["-u", "-f", "/dev/null", "-S", "socket"]).args(args);
        command.current_dir(&self.0).env("LC_ALL", "C.UTF-8").env("XDG_DATA_HOME", self.0.path());
        command.env("SCOPEBOARD_CACHE_DIR", self.0.path().join(".cache"));
        command
    }

    fn run(&self, args: &[&str]) -> String {
        stdout_of(&mut self.command(args))
    }

    fn keys(&self, keys: &[&str]) {
        stdout_of(self.command(&["send-keys"]).args(keys));
    }

    /// The screen, once it shows all of `texts`.
    #[track_caller]
    fn showing(&self, texts: &[&str]) -> String {
        let start = Instant::now();
        loop {
            let screen = self.run(&["capture-pane", "-p"]);
            if texts.iter().all(|text| screen.contains(text)) {
                return screen;
            }
            assert!(start.elapsed() < Duration::from_secs(60), "{texts:?} is not in\n{screen}");
            std::thread::sleep(Duration::from_millis(30));
        }
    }

    fn read(&self, file: &str) -> String {
        fs::read_to_string(self.0.path().join(file)).unwrap()
    }

    #[track_caller]
    fn assert_restored(&self, status: u8) -> String {
        let screen = self.showing(&[&format!("status {status}\n")]);
        assert_eq!(self.run(&["display", "-p", "#{alternate_on} #{cursor_flag}"]), "0 1\n");
        assert_eq!(self.read("before"), self.read("after"));
        screen
    }
}

impl Drop for Tmux {
    fn drop(&mut self) {
        // This fails only if the server never started.
        let _ = self.command(&["kill-server"]).output();
    }
}

fn with_total(log: Log) -> Log {
    log.text(now() - 490.0, 0, "args/text_summary", r#"{"max_steps": 109}"#)
}

#[test]
fn it_lists_trials_live_and_opens_a_chart() {
    let tmux = Tmux::new();
    tmux.watch(&[], &[]);
    tmux.showing(&["Waiting for a run in log"]);
    write(&tmux.logdir(), "alpha", with_total(healthy(now())).scalar(now(), 49, "acc", 0.75));
    write(&tmux.logdir(), "学習\x1b[2J", healthy(now()));
    let screen = tmux.showing(&["2 runs, 2 running", "> alpha", "49/109", r"学習\u{1b}[2J"]);
    let row = screen.lines().find(|line| line.starts_with("> alpha")).unwrap();
    for cell in ["running", "10 s/step", "10 min", "█", "▁", "0.1400"] {
        assert!(row.contains(cell), "{cell} is not in\n{screen}");
    }

    write(&tmux.logdir(), "学習\x1b[2J", nan(now(), 50));
    tmux.showing(&["1 error", "> 学習", "×", "error[non_finite] loss became NaN at step 50"]);
    tmux.keys(&["Enter"]);
    let chart = tmux.showing(&["1 point not finite", "▲ error[non_finite]", "1.5┤", "log scale"]);
    assert!(chart.chars().filter(|c| ('⠁'..='⣿').contains(c)).count() > 60, "{chart}");
    tmux.keys(&["Down", "Right"]);
    tmux.showing(&["─ alpha ─", "acc  0.7500"]);
    tmux.keys(&["f"]);
    tmux.showing(&["No findings."]);
    tmux.keys(&["q"]);
    tmux.assert_restored(0);
}

#[test]
fn it_follows_a_resize() {
    let tmux = Tmux::new();
    write(&tmux.logdir(), "a", failed(now()));
    tmux.watch(&[], &[]);
    tmux.showing(&["Speed"]);
    for (width, height) in [(30, 8), (150, 50)] {
        tmux.run(&["resize-window", "-x", &width.to_string(), "-y", &height.to_string()]);
        eventually("it is drawn again", || {
            let screen = tmux.showing(&[]);
            let last_line = screen.lines().nth(height - 1).unwrap_or_default();
            let fits = screen.contains("non_finite") && screen.contains("Speed") == (width > 80);
            fits && last_line.starts_with("q quit")
        });
    }
}

#[test]
fn a_thousand_trials_can_be_paged_and_filtered_without_colour() {
    let tmux = Tmux::new();
    for index in 0..1000 {
        let log = Log::default().scalar(1e9, 1, "loss", 1.0);
        write(&tmux.logdir(), &format!("run{index}"), if index == 500 { failed(1e9) } else { log });
    }
    tmux.watch(&["NO_COLOR=1"], &[]);
    tmux.showing(&["1,000 runs, 0 running", "> run500 ", "non_finite"]);
    let styled = tmux.run(&["capture-pane", "-p", "-e"]);
    let colour = regex::Regex::new(r"\x1b\[(\d+;)*(3[0-8]|4[0-8]|9\d)[;m]").unwrap();
    assert!(styled.contains("\x1b[1m") && !colour.is_match(&styled), "{styled:?}");
    tmux.keys(&["End"]);
    tmux.showing(&["> run999 ", "1,000 of 1,000"]);
    tmux.keys(&["/", "n", "7", "7", "Enter", "Down"]);
    tmux.showing(&["> run770 ", "2 of 11"]);
}

#[test]
fn the_terminal_is_restored_however_it_ends() {
    let endings = [("C-c", 130), ("TERM", 143), ("HUP", 129), ("QUIT", 131), ("NaN", 1)];
    for (ending, status) in endings {
        let tmux = Tmux::new();
        write(&tmux.logdir(), "a", healthy(now()));
        tmux.watch(&[], &["--exit-on=error"]);
        tmux.showing(&["1 running"]);
        match ending {
            "C-c" => tmux.keys(&[ending]),
            "NaN" => write(&tmux.logdir(), "a", nan(now(), 50)),
            signal => send_signal(signal, tmux.read("pid").trim()),
        }
        let screen = tmux.assert_restored(status);
        assert_eq!(screen.contains("error[non_finite] in run a"), ending == "NaN", "{screen}");
    }
}

#[test]
fn a_failed_command_is_shown_without_spoiling_the_screen() {
    let tmux = Tmux::new();
    write(&tmux.logdir(), "a", failed(now()));
    tmux.watch(&[], &["--exec", "echo noise; echo no such job >&2; exit 3"]);
    assert!(!tmux.showing(&["--exec failed (exit status: 3): no such job"]).contains("noise"));
}
