//! A dataflow engine in the style of TensorFlow 1: build a graph, run it in a session, and view it
//! with `board`.
//!
//! ```
//! use scopeboard_core::*;
//!
//! # let temp = tempfile::tempdir()?;
//! # let logdir = temp.path();
//! let x = placeholder(DType::F32, [ANY]).named("x");
//! let w = variable(0.0).named("w");
//! let loss = name_scope("error", || (&w * &x - &x * 3).square().mean());
//! let train = Optimizer::gradient_descent(0.1).minimize(&loss)?;
//! let summary = summary::scalar("loss", &loss);
//!
//! let session = Session::new();
//! session.run(global_variables_initializer())?;
//! let writer = FileWriter::with_graph(logdir, &session)?;
//! for step in 0..100 {
//!     let (summary, ()) = session.feed(&x, [1, 2, 3]).run((&summary, &train))?;
//!     writer.add_summary(summary, step)?;
//! }
//! assert!((session.run(&w)?.scalar::<f32>()? - 3.0).abs() < 1e-5);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! - Functions such as [`constant`], [`placeholder`] and [`variable`] start a [`Graph`]. The methods
//!   and operators of [`Tensor`] add more nodes.
//! - A [`Session`] runs the graph. Feeds are [`Data`], and results are [`Array`]s.
//! - [`layers`] have weights. [`gradients`], [`Optimizer`], [`schedule`] and [`Saver`] train them.
//! - [`summary`] and [`FileWriter`] log the graph and its values.
//!
//! Ops run on the CPU. With the Cargo feature `gpu`, those under [`device`]`("/gpu:0", …)` run on a GPU.

#![warn(missing_docs)]

mod array;
#[doc(hidden)]
pub mod bindings;
mod build;
mod device;
mod dtype;
mod error;
#[cfg_attr(not(feature = "gpu"), path = "gpu/absent.rs")]
mod gpu;
mod grad;
mod graph;
mod kernel;
mod op;
mod session;
mod shape;
mod train;

pub use array::{Array, Data, Element};
pub use build::{
    Index, Init, Operand, Operation, Reuse, Size2, SparseArray, SparseTensor, Tensor, Variable,
    add_n, concat, cond, cond_many, constant, constant_as, constant_shaped, control_dependencies,
    current_scope, device, dynamic_stitch, fill, get_variable, global_step, global_variables,
    global_variables_initializer, group, identity_n, layers, multinomial, name_scope, no_op, ones,
    placeholder, placeholder_with_default, random_normal, random_uniform, range, shape_n, stack,
    summary, trainable_variables, truncated_normal, unshaped_variable, variable, variable_scope,
    while_loop, while_loop_with_invariants, without_control_dependencies, zeros,
};
pub use dtype::DType;
pub use error::{Error, ErrorKind, Result};
pub use grad::gradients;
pub use graph::{Graph, reset_default_graph};
pub use op::Padding;
/// The rest of the [`FileWriter`] API, such as hyperparameters and audio.
pub use scopeboard_writer as writer;
pub use scopeboard_writer::FileWriter;
pub use session::{DeviceInfo, Feed, Fetch, Run, Session};
pub use shape::{ANY, Shape};
pub use train::{Optimizer, Saver, clip_by_global_norm, latest_checkpoint, schedule};

#[cfg(doctest)]
#[doc = include_str!("../../docs/engine.md")]
#[doc = include_str!("../../docs/engine-tutorial.md")]
struct Manual;

#[cfg(all(doctest, feature = "gpu"))]
#[doc = include_str!("../../docs/engine-gpu.md")]
struct GpuManual;
