//! The errors of a writer.

use std::io;
use std::path::PathBuf;

/// The result of a [`FileWriter`](crate::FileWriter) call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a [`FileWriter`](crate::FileWriter) call failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The folder, or the event file in it, could not be created.
    #[error("cannot create {}: {cause}", path.display())]
    #[non_exhaustive]
    Create {
        /// The folder or file.
        path: PathBuf,
        /// The error from the operating system.
        cause: io::Error,
    },
    /// The event file could not be written, for example because the disk is full.
    #[error("cannot write to {}: {cause}", path.display())]
    #[non_exhaustive]
    Write {
        /// The event file.
        path: PathBuf,
        /// The error from the operating system.
        cause: io::Error,
    },
    /// An argument cannot be logged, such as an image whose pixel count does not match its shape.
    #[error("cannot log {tag:?}: {reason}")]
    #[non_exhaustive]
    InvalidArgument {
        /// The tag of the summary.
        tag: String,
        /// Why the argument is invalid.
        reason: String,
    },
    /// A step is outside the range of `i64`.
    #[error("the step does not fit in a signed 64-bit integer")]
    StepOutOfRange,
    /// An event exceeds the maximum size of a record.
    #[error("an event of {bytes} bytes is over the limit of 2 GiB")]
    #[non_exhaustive]
    TooLarge {
        /// The size of the encoded event.
        bytes: usize,
    },
    /// A [`GraphSource`](crate::GraphSource) could not export its graph.
    #[error("cannot export the graph: {0}")]
    Graph(Box<dyn std::error::Error + Send + Sync>),
    /// The bytes passed as a summary are not an encoded `Summary` message.
    #[error("not an encoded Summary message: {0}")]
    InvalidSummary(String),
}

impl Error {
    #[cold]
    pub(crate) fn invalid(tag: &str, reason: String) -> Self {
        Self::InvalidArgument { tag: tag.into(), reason }
    }
}

/// Returns an [`Error::InvalidArgument`] about a tag, unless the condition holds.
macro_rules! require {
    ($condition:expr, $tag:expr, $($reason:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::Error::invalid($tag, format!($($reason)+)));
        }
    };
}

pub(crate) use require;

impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        let kind = match &error {
            Error::Create { cause, .. } | Error::Write { cause, .. } => cause.kind(),
            _ => io::ErrorKind::InvalidInput,
        };
        Self::new(kind, error)
    }
}
