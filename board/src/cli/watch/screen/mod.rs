//! The full-screen view of `board watch`.

mod chart;
mod curves;
mod details;
mod list;
mod page;
mod session;
mod state;
#[cfg(test)]
mod tests;
mod text;

use std::io::{self, BufWriter, Write};
use std::mem::ManuallyDrop;
use std::sync::Arc;
use std::time::{Duration, Instant};

use ratatui::Terminal;
use ratatui::backend::CrosstermBackend;
use ratatui::crossterm::event::{self, Event, KeyEventKind};
use scopeboard_reader::{Restarts, Store};
use tokio::sync::watch;

use self::curves::Curves;
pub use self::session::{Session, is_possible};
use self::state::{Request, ScreenState};
use crate::guard::TrialStatus;
use crate::query::liveness::now;

/// The longest wait for a key, after which a new snapshot is looked for.
const POLL: Duration = Duration::from_millis(200);
/// How often the screen is drawn while nothing changes but the age that it shows.
const CLOCK: Duration = Duration::from_secs(2);
/// Curves that have grown are read again after this multiple of the time that drawing took.
const REST_PER_WORK: u32 = 20;

#[derive(Clone, Default)]
pub struct Snapshot {
    /// `None` until the logs have been read.
    pub trials: Option<Arc<[TrialStatus]>>,
    /// The latest alarm or failed delivery.
    pub notice: Option<String>,
    pub alarms: usize,
}

/// Draws until the snapshots end or the user quits. Returns the signal that a key stood for.
pub fn run(
    store: &Store,
    restarts: Restarts,
    mut snapshots: watch::Receiver<Snapshot>,
) -> io::Result<Option<u8>> {
    let backend = CrosstermBackend::new(BufWriter::with_capacity(1 << 16, io::stdout()));
    // Its drop panics if the terminal is gone, and the session shows the cursor anyway.
    let mut terminal = ManuallyDrop::new(Terminal::new(backend)?);
    let (mut state, mut curves) = (ScreenState::default(), Curves::new(store, restarts));
    let (mut redraw_at, mut reread_at) = (Instant::now(), Instant::now());
    while let Ok(has_changed) = snapshots.has_changed() {
        if has_changed {
            let snapshot = snapshots.borrow_and_update().clone();
            if snapshot.alarms > state.snapshot.alarms {
                terminal.backend_mut().write_all(b"\x07")?;
            }
            state.update(snapshot);
        }
        let began = Instant::now();
        if has_changed || began >= redraw_at {
            let rereads = began >= reread_at;
            if rereads {
                curves.forget_outdated(state.trials());
            }
            terminal.draw(|frame| page::draw(frame, &mut state, &mut curves, now()))?;
            redraw_at = began + CLOCK;
            if rereads {
                reread_at = began + REST_PER_WORK * began.elapsed();
            }
        }
        let mut wait = POLL;
        while event::poll(wait)? {
            (wait, redraw_at) = (Duration::ZERO, began);
            let Event::Key(key) = event::read()? else { continue };
            match (key.kind != KeyEventKind::Release)
                .then(|| state.press(key, &mut curves))
                .flatten()
            {
                Some(Request::Quit(signal)) => return Ok(signal),
                Some(Request::Repaint) => {
                    let size = terminal.size()?;
                    terminal.resize(size.into())?;
                }
                None => {}
            }
        }
    }
    Ok(None)
}
