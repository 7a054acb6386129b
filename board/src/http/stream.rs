//! Streams a response while it is written, so that a large response takes little memory even if the
//! client is slow.

use std::io::{self, BufWriter, Write};
use std::thread;

use axum::body::Body;
use axum::http::StatusCode;
use futures_util::{StreamExt, stream};
use tokio::runtime::Handle;
use tokio::sync::mpsc;

use super::{HttpError, IDLE_TIMEOUT};

pub const CSV: &str = "text/csv; charset=utf-8";
pub const JSON: &str = "application/json";
const CHUNK_BYTES: usize = 32 << 10;

/// `write` runs on its own thread, so that slow clients cannot exhaust the threads that run
/// queries.
pub(super) fn streamed(
    write: impl FnOnce(&mut dyn Write) -> io::Result<()> + Send + 'static,
) -> Result<Body, HttpError> {
    let (sender, mut receiver) = mpsc::channel(1);
    let mut out =
        BufWriter::with_capacity(CHUNK_BYTES, ChannelWriter { sender, runtime: Handle::current() });
    let work = move || {
        let written = write(&mut out).and_then(|()| out.flush());
        let (ChannelWriter { sender, .. }, _) = out.into_parts();
        // If the client has disconnected, the error cannot be reported.
        let _ = written.map(|()| sender.blocking_send(None));
    };
    thread::Builder::new()
        .spawn(work)
        .map_err(|error| HttpError(StatusCode::SERVICE_UNAVAILABLE, error.to_string()))?;
    // If the channel closes without the end marker, abort the transfer, so that the client does not
    // mistake a truncated response for a complete one.
    Ok(Body::from_stream(
        stream::poll_fn(move |context| {
            receiver.poll_recv(context).map(|sent| match sent {
                Some(chunk) => chunk.map(Ok),
                None => Some(Err(io::Error::from(io::ErrorKind::TimedOut))),
            })
        })
        .fuse(),
    ))
}

struct ChannelWriter {
    /// `None` marks the end of the response.
    sender: mpsc::Sender<Option<Vec<u8>>>,
    runtime: Handle,
}

impl Write for ChannelWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let sent =
            self.runtime.block_on(self.sender.send_timeout(Some(bytes.to_vec()), IDLE_TIMEOUT));
        sent.map(|()| bytes.len()).map_err(|_| io::ErrorKind::BrokenPipe.into())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
