//! Turns what was logged into an op graph.

mod digest;
mod functions;
mod graph_def;
mod keras;
mod keras_shapes;
pub mod parameters;
mod pytorch;
mod roles;
mod trace;
pub mod values;
mod wire;

pub use digest::GraphDigest;
pub use graph_def::graph_def;
pub use keras::keras;
pub use trace::graph_def_of_trace;

use super::words;

/// Things of one kind that could not be drawn as they were logged.
#[derive(Default)]
struct Oddities {
    count: usize,
    first: String,
}

impl Oddities {
    fn add(&mut self, example: &str) {
        if self.count == 0 {
            self.first = words::shorten(example, 60);
        }
        self.count += 1;
    }

    /// Such as `Left out: 2 inputs naming no node, such as "x".`
    fn note(&self, lead: &str, noun: &str, rest: &str) -> Option<String> {
        let joiner = if self.count == 1 { ":" } else { ", such as" };
        let counted = words::count(self.count, noun);
        (self.count > 0).then(|| format!("{lead} {counted} {rest}{joiner} \"{}\".", self.first))
    }
}
