//! Follows a line of a series from one snapshot to the next, and reads only its new points.

use super::Segment;
use crate::contents::Place;
use crate::types::{Point, Step};

/// For each segment of a line: how far it has been read, and from where it was superseded then.
/// It holds no part of a snapshot.
#[derive(Clone, Debug, Default)]
pub struct Bookmark(Vec<(Place, Option<Step>)>);

impl Bookmark {
    /// Whether what has been read is still the start of `line`. It is not if a file was rewritten,
    /// or a restart has changed what is superseded.
    pub fn holds(&self, line: &[Segment<'_>]) -> bool {
        let is_kept = |(index, ((place, cut), segment)): (usize, (&(Place, _), &Segment<'_>))| {
            let unread = segment.column.count_after(place);
            *cut == segment.cut && unread.is_some_and(|new| new == 0 || index + 1 == self.0.len())
        };
        self.0.len() <= line.len() && self.0.iter().zip(line).enumerate().all(is_kept)
    }

    /// Visits the points that have not been read, each with the index of its segment. The
    /// bookmark must [hold](Self::holds).
    pub fn read_on(&mut self, line: &[Segment<'_>], mut visit: impl FnMut(usize, Point)) {
        let open = self.0.len().saturating_sub(1);
        for (index, segment) in line.iter().enumerate().skip(open) {
            if index == self.0.len() {
                self.0.push((segment.column.start(), segment.cut));
            }
            segment.column.read_on(&mut self.0[index].0, |point| visit(index, point));
        }
    }
}
