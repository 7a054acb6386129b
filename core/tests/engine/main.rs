//! Tests the engine through its public API. A test whose name starts with `b` and a number checks
//! the rule with that number in `docs/engine-behaviour.md`.

mod checkpoints;
mod control;
mod derivatives;
mod fusion;
mod graphs;
mod kernels;
mod layers;
mod limits;
mod loop_gradients;
mod memory;
mod ordering;
mod programs;
mod sessions;
mod summaries;
mod support;
mod tensors;
mod training;
mod variables;
