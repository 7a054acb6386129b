//! Sends an answer as it is written, so that a long one takes little memory however slow its reader.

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

/// `write` gets a thread of its own, so that slow readers cannot use up those that answer queries.
pub(super) fn streamed(
    write: impl FnOnce(&mut dyn Write) -> io::Result<()> + Send + 'static,
) -> Result<Body, HttpError> {
    let (sender, mut receiver) = mpsc::channel(1);
    let mut out =
        BufWriter::with_capacity(CHUNK_BYTES, ChannelWriter { sender, runtime: Handle::current() });
    let work = move || {
        let written = write(&mut out).and_then(|()| out.flush());
        let (ChannelWriter { sender, .. }, _) = out.into_parts();
        // If the reader has gone, there is nobody to tell.
        let _ = written.map(|()| sender.blocking_send(None));
    };
    thread::Builder::new()
        .spawn(work)
        .map_err(|error| HttpError(StatusCode::SERVICE_UNAVAILABLE, error.to_string()))?;
    // Ending without the writer's word breaks the transfer, so that a part is not taken for the whole.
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
    /// `None` says that the answer is complete.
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
