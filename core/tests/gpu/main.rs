//! The GPU back end. These tests fail on a machine with no adapter; Mesa's software driver will do.

mod kernels;
mod placement;
#[allow(dead_code)]
#[path = "../engine/support.rs"]
mod support;
