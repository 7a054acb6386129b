//! Damage is reported with a run, but a damaged page does not say whose rows it held.

use std::collections::BTreeMap;
use std::{io, mem};

use super::{Runs, Session};
use crate::contents::Damage;

impl Runs {
    /// Gives each damaged page to the run whose points lie before it, or else to the first run.
    pub(super) fn assign_damage(&mut self, session: &Session<'_>) -> io::Result<()> {
        let mut by_run = BTreeMap::<usize, Vec<Damage>>::new();
        let mut visible = Vec::new();
        if !session.database.damage.is_empty() {
            self.outdated.iter().for_each(|id| _ = self.runs.entry(id.clone()).or_default());
            let all = self.runs.iter().enumerate();
            let all = all
                .filter(|(_, (id, run))| self.tracker.describe(id, run.rows.is_some()).is_some());
            visible.extend(
                all.map(|(index, (_, run))| (run.rows.as_ref().map(|rows| *rows.start()), index)),
            );
            visible.sort();
        }
        for (&(table, rowid), damage) in &session.database.damage {
            let rowid = if table == self.points.table.name { rowid } else { i64::MIN };
            let before = visible.partition_point(|&(first, _)| first < Some(rowid));
            let Some(&(_, index)) = visible.get(before.saturating_sub(1)) else {
                return Err(io::Error::new(io::ErrorKind::InvalidData, &*damage.cause));
            };
            by_run.entry(index).or_default().push(damage.clone());
        }
        for (index, (id, run)) in self.runs.iter_mut().enumerate() {
            let damage = by_run.remove(&index).unwrap_or_default();
            if mem::replace(&mut run.damage, damage) != run.damage {
                self.outdated.insert(id.clone());
            }
        }
        Ok(())
    }
}
