//! The engine's errors, and the node and source line that each error refers to.

use std::panic::Location;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, io};

use crate::{DType, Shape};

/// The result of an engine call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The line of the user's program that built a node.
pub(crate) type Caller = &'static Location<'static>;

/// An error, with the node that it refers to and the source line that built that node.
///
/// `Debug` prints the same message as `Display`, so an error returned from `main` is readable.
#[derive(Clone)]
pub struct Error(Arc<Details>);

#[derive(Clone)]
struct Details {
    kind: Arc<ErrorKind>,
    node: Option<(String, &'static str)>,
    caller: Option<Caller>,
    cause: Option<Error>,
}

/// The cause of an [`Error`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields are")]
pub enum ErrorKind {
    /// A node or scope name that is not valid in a GraphDef.
    #[error(
        "{0:?} is not a valid name: use letters, digits and _ . - /, and start with a letter, a digit or a dot"
    )]
    InvalidName(String),
    /// A device specification that does not parse.
    #[error("{0:?} is not a device, such as \"/cpu:0\" or \"/job:worker/device:GPU:1\"")]
    InvalidDevice(String),
    /// A node was added after [`Graph::finalize`](crate::Graph::finalize).
    #[error("Graph is finalized and cannot be modified")]
    Finalized,
    /// An op was given tensors of two graphs.
    #[error("'{first}' and '{second}' must be from the same graph")]
    #[non_exhaustive]
    DifferentGraphs { first: String, second: String },
    /// A session was given a tensor or op of another graph.
    #[error("'{0}' is not an element of this graph")]
    NotInGraph(String),
    /// Two arguments that must have the same dtype have different dtypes.
    #[error(
        "Input '{argument}' of '{op}' Op has type {found} that does not match type {expected} of argument '{other}'"
    )]
    #[non_exhaustive]
    DTypeMismatch {
        op: &'static str,
        argument: &'static str,
        found: DType,
        other: &'static str,
        expected: DType,
    },
    /// An argument has a dtype that the op does not support.
    #[error("input '{argument}' has type {found}, but must be {expected}")]
    #[non_exhaustive]
    WrongDType { argument: &'static str, found: DType, expected: String },
    /// Rust data cannot be converted to the required dtype.
    #[error("cannot convert these {from} values to {to}")]
    #[non_exhaustive]
    Conversion { from: DType, to: DType },
    /// Two shapes are incompatible under one of the op's rules.
    #[error("{rule}: shapes {left} and {right}")]
    #[non_exhaustive]
    ShapeMismatch { rule: &'static str, left: Shape, right: Shape },
    /// A tensor would exceed the engine's limits or the available memory.
    #[error("too large: {0}")]
    TooLarge(String),
    /// An argument of an op or a call is invalid.
    #[error("{0}")]
    InvalidArgument(String),
    /// A run needs a placeholder that was not fed.
    #[error(
        "You must feed a value for placeholder tensor '{name}' with dtype {dtype} and shape {shape}"
    )]
    #[non_exhaustive]
    UnfedPlaceholder { name: String, dtype: DType, shape: Shape },
    /// A fed value is not compatible with its tensor's static shape.
    #[error("Cannot feed value of shape {found} for Tensor '{tensor}', which has shape {expected}")]
    #[non_exhaustive]
    FeedShape { tensor: String, found: Shape, expected: Shape },
    /// A variable was read before anything was assigned to it.
    #[error("Attempting to use uninitialized value {0}")]
    Uninitialized(String),
    /// The graph has no node or tensor of this name.
    #[error("the name '{0}' refers to something which does not exist in the graph")]
    NotFound(String),
    /// A node requests a device that does not exist, and soft placement is off.
    #[error(
        "Cannot assign a device: '{requested}' was requested, but the available devices are [{available}]; turn on soft placement to run on the CPU"
    )]
    #[non_exhaustive]
    DeviceUnavailable { requested: String, available: String },
    /// A node requests the GPU, which has no kernel for it, and soft placement is off.
    #[error(
        "Cannot assign a device: Could not satisfy explicit device specification '{requested}' because no supported kernel for GPU devices is available for this op on {dtypes}; turn on soft placement to run it on the CPU"
    )]
    #[non_exhaustive]
    NoGpuKernel { requested: String, dtypes: String },
    /// No GPU could be opened, or the GPU was lost. Its variables are lost with it.
    #[error("the GPU cannot be used: {0}")]
    Gpu(String),
    /// A tensor does not fit the GPU's memory.
    #[error("the GPU is out of memory: {0}")]
    GpuMemory(String),
    /// The program that started a run stopped it.
    #[error("the run was interrupted")]
    Interrupted,
    /// A session was run on a graph with no nodes.
    #[error("The Session graph is empty: add operations to it before running")]
    EmptyGraph,
    /// A session was used after [`Session::close`](crate::Session::close).
    #[error("Attempted to use a closed Session")]
    SessionClosed,
    /// `eval` or `run` was called outside [`Session::as_default`](crate::Session::as_default).
    #[error("No default session is registered: use Session::run, or Session::as_default")]
    NoDefaultSession,
    /// An imported node has an op that the engine does not implement.
    #[error("node '{node}' has the unknown op '{op}'")]
    #[non_exhaustive]
    UnknownOp { node: String, op: String },
    /// A feature of TensorFlow that this engine does not support.
    #[error("{0} is not supported")]
    Unsupported(String),
    /// A GraphDef is malformed.
    #[error("malformed graph: {0}")]
    MalformedGraph(String),
    /// An optimizer has no variable to update.
    #[error("No gradients provided for any variable: the loss depends on no trainable variable")]
    NoGradients,
    /// A checkpoint is damaged, or does not match the graph.
    #[error("cannot restore {}: {reason}", path.display())]
    #[non_exhaustive]
    Checkpoint { path: PathBuf, reason: String },
    /// A file or folder could not be read or written.
    #[error("cannot use {}: {cause}", path.display())]
    #[non_exhaustive]
    Io { path: PathBuf, cause: io::Error },
    /// A [`FileWriter`](crate::FileWriter) failed, or a summary could not be encoded.
    #[error(transparent)]
    Log(scopeboard_writer::Error),
}

impl Error {
    /// The cause of the error.
    pub fn kind(&self) -> &ErrorKind {
        &self.0.kind
    }

    /// The name of the node that failed.
    pub fn node(&self) -> Option<&str> {
        self.0.node.as_ref().map(|(name, _)| name.as_str())
    }

    /// The op of the node that failed, such as `MatMul`.
    pub fn op(&self) -> Option<&str> {
        self.0.node.as_ref().map(|&(_, op)| op)
    }

    /// The line of your program that built the node.
    pub fn location(&self) -> Option<&'static Location<'static>> {
        self.0.caller
    }

    /// Attaches the node to the error, unless the error already has a node.
    pub(crate) fn at(mut self, node: &str, op: &'static str) -> Self {
        Arc::make_mut(&mut self.0).node.get_or_insert_with(|| (node.to_owned(), op));
        self
    }

    pub(crate) fn called_from(mut self, caller: Option<Caller>) -> Self {
        let details = Arc::make_mut(&mut self.0);
        details.caller = details.caller.or(caller);
        self
    }

    /// Adds the error that led to this one to the message.
    pub(crate) fn because(mut self, cause: Self) -> Self {
        Arc::make_mut(&mut self.0).cause = Some(cause);
        self
    }

    /// The message without the Rust source line.
    pub(crate) fn message(&self) -> String {
        let Details { kind, node, cause, .. } = &*self.0;
        let node = node.as_ref().map(|(name, op)| format!("node '{name}' ({op}): "));
        let cause = cause.as_ref().map(|cause| format!(" ({cause})"));
        format!("{}{kind}{}", node.unwrap_or_default(), cause.unwrap_or_default())
    }

    /// Whether both errors are clones of the same error.
    pub(crate) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0.kind, &other.0.kind)
    }

    pub(crate) fn mismatch(rule: &'static str, left: &Shape, right: &Shape) -> Self {
        ErrorKind::ShapeMismatch { rule, left: left.clone(), right: right.clone() }.into()
    }

    pub(crate) fn io(path: &Path, cause: io::Error) -> Self {
        ErrorKind::Io { path: path.into(), cause }.into()
    }
}

impl From<ErrorKind> for Error {
    #[cold]
    fn from(kind: ErrorKind) -> Self {
        Self(Arc::new(Details { kind: Arc::new(kind), node: None, caller: None, cause: None }))
    }
}

impl From<scopeboard_writer::Error> for Error {
    fn from(error: scopeboard_writer::Error) -> Self {
        ErrorKind::Log(error).into()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message())?;
        self.0.caller.map_or(Ok(()), |caller| write!(f, " (built at {caller})"))
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

/// An [`ErrorKind::InvalidArgument`] with a formatted message.
macro_rules! invalid {
    ($($message:tt)+) => {
        $crate::Error::from($crate::ErrorKind::InvalidArgument(format!($($message)+)))
    };
}

/// Returns an [`ErrorKind::InvalidArgument`] unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::error::invalid!($($message)+));
        }
    };
}

/// An [`ErrorKind::MalformedGraph`] with a formatted message.
macro_rules! malformed {
    ($($message:tt)+) => {
        $crate::Error::from($crate::ErrorKind::MalformedGraph(format!($($message)+)))
    };
}

pub(crate) use {invalid, malformed, require};
