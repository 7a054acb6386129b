//! The protocol buffer messages of event files, written out so that building needs no `protoc`.
//!
//! Only fields that Scopeboard reads or writes are declared; decoding skips the others.

pub mod checkpoint;
mod event;
mod fields;
mod graph;
mod hparams;
mod run_metadata;
mod tensor;

pub use event::*;
pub use fields::fields;
pub use graph::*;
pub use hparams::*;
pub use run_metadata::*;
pub use tensor::*;
