//! Where events go: to the screen or to lines, each on a thread of its own.

use std::io;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use scopeboard_reader::{Restarts, Store};
use tokio::sync::watch;
use tokio::task::{JoinHandle, spawn_blocking};
use tokio::time::timeout;

use super::lines;
use super::screen::{self, Session, Snapshot};
use crate::cli::terminal::print_stderr;
use crate::guard::{Event, Guard};
use crate::query::liveness::now;

/// How long a screen may take to close before the terminal is restored without it.
const CLOSE_TIME: Duration = Duration::from_secs(2);

pub(super) struct Output {
    feed: Feed,
    /// Gives the signal that a key stood for. `None` once it has ended.
    thread: Option<JoinHandle<io::Result<Option<u8>>>>,
}

enum Feed {
    Lines(mpsc::Sender<(Event, f64)>),
    Screen(watch::Sender<Snapshot>, Session),
}

impl Output {
    pub fn lines(json: bool) -> Self {
        let (sender, events) = mpsc::channel();
        let print = move || {
            let printed = events.iter().try_for_each(|(event, at)| lines::print(&event, at, json));
            printed.map(|()| None)
        };
        Self { feed: Feed::Lines(sender), thread: Some(spawn_blocking(print)) }
    }

    pub fn screen(store: Arc<Store>, restarts: Restarts) -> io::Result<Self> {
        let (session, (sender, snapshots)) = (Session::enter()?, watch::channel(<_>::default()));
        let thread = spawn_blocking(move || screen::run(&store, restarts, snapshots));
        Ok(Self { feed: Feed::Screen(sender, session), thread: Some(thread) })
    }

    pub fn show(&self, guard: &Guard, events: &[Event], now: f64) {
        match &self.feed {
            // If the printer has ended, `ended` says why.
            Feed::Lines(lines) => {
                events.iter().for_each(|one| drop(lines.send((one.clone(), now))))
            }
            Feed::Screen(screen, _) => screen.send_modify(|snapshot| {
                snapshot.trials = Some(guard.statuses().into());
                for event in events.iter().filter(|event| event.alarm().is_some()) {
                    (snapshot.notice, snapshot.alarms) =
                        (Some(event.to_string()), snapshot.alarms + 1);
                }
            }),
        }
    }

    pub fn warn(&self, message: &str) {
        let message = format!("warning: {message}");
        match &self.feed {
            Feed::Lines(_) => print_stderr(message),
            Feed::Screen(screen, _) => {
                screen.send_modify(|snapshot| snapshot.notice = Some(message))
            }
        }
    }

    /// Waits until the user quits or a write fails. After that it never returns again.
    pub async fn ended(&mut self) -> io::Result<Option<u8>> {
        let Some(thread) = &mut self.thread else { return std::future::pending().await };
        let result = thread.await;
        self.thread = None;
        result?
    }

    /// Prints what is left. After a screen, that is `causes`: the events that ended watching.
    pub async fn close(self, causes: &[Event]) {
        let ended = async {
            if let Some(thread) = self.thread {
                let _ = thread.await;
            }
        };
        match self.feed {
            Feed::Lines(lines) => {
                drop(lines);
                ended.await;
            }
            Feed::Screen(screen, session) => {
                drop(screen);
                let _ = timeout(CLOSE_TIME, ended).await;
                let causes = causes.to_vec();
                let leave = move || {
                    drop(session);
                    causes.iter().try_for_each(|event| lines::print(event, now(), false))
                };
                let _ = timeout(CLOSE_TIME, spawn_blocking(leave)).await;
            }
        }
    }
}
