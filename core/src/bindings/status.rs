//! Which exception TensorFlow raises for each error.

use std::io;

use scopeboard_writer::Error as Writer;

use crate::{Error, ErrorKind};

/// The first three are Python's own. The others are in `tf.errors`.
#[derive(Clone, Copy, Debug)]
pub enum Status {
    RuntimeError,
    TypeError,
    ValueError,
    CancelledError,
    DataLossError,
    FailedPreconditionError,
    InternalError,
    InvalidArgumentError,
    NotFoundError,
    PermissionDeniedError,
    ResourceExhaustedError,
    UnknownError,
}

/// The error's exception, and its message without a line of Rust.
pub fn describe(error: &Error, is_running: bool) -> (Status, String) {
    use ErrorKind::*;
    let status = match error.kind() {
        // Ctrl-C has raised its own exception by now.
        Interrupted => Status::CancelledError,
        Finalized | EmptyGraph | SessionClosed => Status::RuntimeError,
        DTypeMismatch { .. } | WrongDType { .. } | Conversion { .. } => Status::TypeError,
        Uninitialized(_) => Status::FailedPreconditionError,
        Gpu(_) => Status::InternalError,
        Checkpoint { reason, .. } if reason.ends_with("not found in checkpoint") => {
            Status::NotFoundError
        }
        Checkpoint { reason, .. } if reason.ends_with("in the checkpoint") => {
            Status::InvalidArgumentError
        }
        Checkpoint { .. } => Status::DataLossError,
        Io { cause, .. } | Log(Writer::Create { cause, .. } | Writer::Write { cause, .. }) => {
            match cause.kind() {
                io::ErrorKind::NotFound => Status::NotFoundError,
                io::ErrorKind::PermissionDenied => Status::PermissionDeniedError,
                io::ErrorKind::StorageFull => Status::ResourceExhaustedError,
                _ => Status::UnknownError,
            }
        }
        TooLarge(_) | GpuMemory(_) if is_running => Status::ResourceExhaustedError,
        // TensorFlow's client finds these, and the errors that have no node.
        FeedShape { .. } => Status::ValueError,
        _ if is_running && error.node().is_some() => Status::InvalidArgumentError,
        DeviceUnavailable { .. } => Status::InvalidArgumentError,
        _ => Status::ValueError,
    };
    (status, error.message())
}
