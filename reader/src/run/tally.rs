//! What is known of each tag's scalars without reading them.

use super::Run;
use crate::types::Tag;

/// What one attempt logged of a tag, superseded or not.
#[derive(Clone, Copy, Debug)]
pub struct Tally<'a> {
    pub tag: &'a Tag,
    pub count: usize,
    /// True also for a derived series, which would have to be computed.
    pub may_be_non_finite: bool,
}

impl Run {
    /// For each attempt, its selected scalar tags in the order of logging.
    pub fn tallies(&self) -> impl Iterator<Item = Tally<'_>> {
        let logged = self.attempts().enumerate().flat_map(move |(index, (_, attempt))| {
            attempt.scalars.iter().filter_map(move |(tag, all)| {
                let column =
                    self.part.as_ref().map_or(Some(all), |_| self.column(index, attempt, tag))?;
                Some(Tally {
                    tag,
                    count: column.count(),
                    may_be_non_finite: column.has_non_finite(),
                })
            })
        });
        let derived = self.derivation.iter().map(|one| Tally {
            tag: &one.name,
            count: self.point_count(&one.name),
            may_be_non_finite: true,
        });
        logged.chain(derived).filter(|tally| self.selects(tally.tag))
    }
}
