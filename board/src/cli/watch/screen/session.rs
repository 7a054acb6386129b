//! Takes over the terminal, and gives it back however the program ends.

use std::io::{self, IsTerminal};
use std::sync::atomic::{AtomicBool, Ordering};
use std::{env, panic, process};

use ratatui::crossterm::terminal::{self, EnterAlternateScreen, LeaveAlternateScreen};
use ratatui::crossterm::{cursor, execute};

/// Rust's own exit status for a panic.
const PANICKED: i32 = 101;

static IS_ENTERED: AtomicBool = AtomicBool::new(false);

pub fn is_possible() -> bool {
    let is_dumb = env::var_os("TERM").is_some_and(|name| name == "dumb");
    io::stdin().is_terminal() && io::stdout().is_terminal() && !is_dumb && is_in_foreground()
}

/// A background job that changes the terminal's mode is stopped.
#[cfg(unix)]
fn is_in_foreground() -> bool {
    // SAFETY: neither call takes a pointer.
    let (foreground, own) = unsafe { (libc::tcgetpgrp(libc::STDIN_FILENO), libc::getpgrp()) };
    // A terminal that does not control this process has no foreground.
    foreground == own || foreground < 0
}

#[cfg(windows)]
fn is_in_foreground() -> bool {
    true
}

/// The terminal is restored when this is dropped, or when any thread panics.
pub struct Session(());

impl Session {
    pub fn enter() -> io::Result<Self> {
        let print_panic = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            // With the lock held, the screen cannot draw over the message.
            let _stdout = io::stdout().lock();
            leave();
            print_panic(info);
            process::exit(PANICKED);
        }));
        terminal::enable_raw_mode()?;
        IS_ENTERED.store(true, Ordering::SeqCst);
        let session = Self(());
        execute!(io::stdout(), EnterAlternateScreen)?;
        Ok(session)
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        leave();
    }
}

/// Errors are ignored, since they mean that the terminal is gone.
fn leave() {
    if IS_ENTERED.swap(false, Ordering::SeqCst) {
        let _ = terminal::disable_raw_mode();
        let _ = execute!(io::stdout(), LeaveAlternateScreen, cursor::Show);
    }
}
