//! Ends the server with the notebook's kernel that started it, even if the kernel is killed.

use std::time::Duration;
use std::{env, future, io, thread};

/// `%scopeboard` sets it, and holds the other end of our stdin. It is not for users.
const VARIABLE: &str = "SCOPEBOARD_STOP_WITH_PARENT";

/// Completes when stdin closes, or when the parent is gone but a fork of it keeps stdin open.
/// Without the variable, it never completes.
pub(super) fn ended() -> io::Result<impl Future<Output = ()>> {
    let read_stdin =
        || thread::Builder::new().spawn(|| io::copy(&mut io::stdin(), &mut io::sink()));
    let reader = env::var_os(VARIABLE).map(|_| read_stdin()).transpose()?;
    let parent = parent_id();
    Ok(async move {
        let Some(reader) = reader else { return future::pending().await };
        while !reader.is_finished() && parent_id() == parent {
            tokio::time::sleep(Duration::from_millis(250)).await;
        }
    })
}

fn parent_id() -> Option<u32> {
    #[cfg(unix)]
    return Some(std::os::unix::process::parent_id());
    #[cfg(not(unix))]
    None
}
