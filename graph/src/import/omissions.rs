//! Counts the parts of a model that an importer has to leave out, for a note to the user.

use crate::text;

/// Omissions of one kind: how many there are, and the first as an example.
#[derive(Default)]
pub(super) struct Omissions {
    count: usize,
    first: String,
}

impl Omissions {
    pub(super) fn add(&mut self, example: &str) {
        if self.count == 0 {
            self.first = text::shorten(example, 60);
        }
        self.count += 1;
    }

    /// Such as `Left out 2 inputs naming no node, such as "x".`
    pub(super) fn note(&self, lead: &str, noun: &str, rest: &str) -> Option<String> {
        let joiner = if self.count == 1 { ":" } else { ", such as" };
        let counted = text::count(self.count, noun);
        (self.count > 0).then(|| format!("{lead} {counted} {rest}{joiner} \"{}\".", self.first))
    }
}
