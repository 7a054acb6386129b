//! The signals that end watching.

use std::io;

use tokio::sync::mpsc::{self, UnboundedReceiver};

pub(super) const INTERRUPT: u8 = 2;

/// Gives each signal's number. A hang-up is caught only if there is a terminal to restore, so that
/// `nohup` keeps working.
#[cfg(unix)]
pub(super) fn listen(has_screen: bool) -> io::Result<UnboundedReceiver<u8>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (sender, numbers) = mpsc::unbounded_channel();
    let of_screen = [libc::SIGHUP, libc::SIGQUIT].into_iter().filter(|_| has_screen);
    for number in [libc::SIGINT, libc::SIGTERM].into_iter().chain(of_screen) {
        let (mut arrivals, sender) = (signal(SignalKind::from_raw(number))?, sender.clone());
        tokio::spawn(async move {
            while arrivals.recv().await.is_some() && sender.send(number as u8).is_ok() {}
        });
    }
    Ok(numbers)
}

#[cfg(windows)]
pub(super) fn listen(_has_screen: bool) -> io::Result<UnboundedReceiver<u8>> {
    let (sender, numbers) = mpsc::unbounded_channel();
    let mut arrivals = tokio::signal::windows::ctrl_c()?;
    tokio::spawn(async move {
        while arrivals.recv().await.is_some() && sender.send(INTERRUPT).is_ok() {}
    });
    Ok(numbers)
}
