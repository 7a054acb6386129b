//! Why a graph cannot be drawn, and the limits on its size.

use crate::text::count;

pub const MAX_NODES: usize = 1_000_000;
/// The deepest nesting of scopes.
pub const MAX_DEPTH: usize = 256;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the graph has {}, and at most {} can be drawn", count(*.0, "node"), count(MAX_NODES, "node"))]
    TooManyNodes(usize),
    #[error("the graph's scopes are {0} deep, and at most {MAX_DEPTH} levels can be drawn")]
    TooDeep(usize),
    /// The file is of a kind that cannot be drawn. The text says which, and what to do.
    #[error("{0}")]
    Unsupported(String),
    /// The problem is in a file that the model refers to, such as a shard.
    #[error("{0}: {1}")]
    InOtherFile(String, Box<Error>),
    #[error("the file is cut short: it has {}, and needs at least {}", count(*.size as usize, "byte"), count(*.needed as usize, "byte"))]
    Cut { size: u64, needed: u64 },
    /// The bytes do not parse. `problem` says what they should have been.
    #[error("{problem}: {cause}")]
    Invalid { problem: &'static str, cause: String },
    /// The bytes could not be fetched. Unlike the other errors, this one may pass.
    #[error("cannot read the graph: {0}")]
    Read(std::io::Error),
}

impl Error {
    pub(crate) fn invalid(problem: &'static str, cause: impl ToString) -> Self {
        Self::Invalid { problem, cause: cause.to_string() }
    }
}
