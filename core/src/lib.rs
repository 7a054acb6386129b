//! A dataflow engine.
