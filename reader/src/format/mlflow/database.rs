//! The tables of MLflow's SQLite store.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};

use super::record::{self, Record};
use super::{artifacts, layout};
use crate::contents::{Contents, Item};
use crate::format::sqlite::{self, Database, Row, Session, Table, Tail, Tracker};
use crate::format::timeline::{Batch, Media, milliseconds};
use crate::source::Source;
use crate::types::{Point, Step};

const KEYS_AND_VALUES: [&str; 3] = ["run_uuid", "key", "value"];
const RUN_COLUMNS: [&str; 7] = [
    "run_uuid",
    "experiment_id",
    "lifecycle_stage",
    "name",
    "status",
    "start_time",
    "artifact_uri",
];

struct Store {
    experiment_table: Table,
    run_table: Table,
    tag_table: Table,
    /// MLflow lets no parameter change, so only the new rows are read.
    param_table: Tail,
    /// Both by the run's id. Deleted runs are left out of the first.
    runs: BTreeMap<String, Run>,
    params: BTreeMap<String, BTreeMap<String, String>>,
}

#[derive(PartialEq)]
struct Run {
    rowid: i64,
    experiment_id: String,
    record: Record,
}

pub(in crate::format) fn recognize(
    session: &mut Session<'_>,
) -> io::Result<Option<(Box<dyn Tracker>, Tail)>> {
    let Some(run_table) = Table::find(session, "runs", &RUN_COLUMNS)? else { return Ok(None) };
    let mut find = |name, columns: &[&'static str]| Table::find(session, name, columns);
    let (Some(experiment_table), Some(tag_table), Some(params), Some(points)) = (
        find("experiments", &["experiment_id", "lifecycle_stage", "name"])?,
        find("tags", &KEYS_AND_VALUES)?,
        find("params", &KEYS_AND_VALUES)?,
        find("metrics", &["run_uuid", "key", "value", "timestamp", "step|0", "is_nan|0"])?,
    ) else {
        return Ok(None);
    };
    let (param_table, runs, params) = (Tail::new(params), BTreeMap::new(), BTreeMap::new());
    let store = Store { experiment_table, run_table, tag_table, param_table, runs, params };
    Ok(Some((Box::new(store), Tail::new(points))))
}

/// Where the artifacts of the run that logged `item` may be.
pub(super) fn artifact_folders_of(
    source: &dyn Source,
    file: &Path,
    item: &Item,
) -> io::Result<Vec<PathBuf>> {
    let (mut database, path, mut folders) = (Database::new()?, source.resolve(file)?, Vec::new());
    let (session, rowid) = (&mut database.session(source, &path), item.index.into());
    if let Some(table) = Table::find(session, "runs", &["artifact_uri"])? {
        table.read(session, rowid..=rowid, |row| {
            folders = layout::artifact_folders_beside(file, &row.text(0));
        })?;
    }
    Ok(folders)
}

impl Store {
    fn read_runs(&self, session: &mut Session<'_>) -> io::Result<BTreeMap<String, Run>> {
        let (mut runs, mut experiments) = (BTreeMap::new(), BTreeMap::<String, _>::new());
        self.run_table.read_all(session, |row| {
            let record = Record {
                name: row.text(3).into(),
                status: row.text(4).into(),
                start_time: row.integer(5),
                artifact_uri: row.text(6).into(),
                ..Record::default()
            };
            if row.text(2) != "deleted" {
                let run = Run { rowid: row.id, experiment_id: row.text(1).into(), record };
                runs.insert(String::from(row.text(0)), run);
            }
        })?;
        // An experiment is older than its runs, so in this order every run finds its own.
        self.experiment_table.read_all(session, |row| {
            let name = (row.text(1) != "deleted").then(|| String::from(row.text(2)));
            experiments.insert(row.text(0).into(), name);
        })?;
        runs.retain(|_, run| match experiments.get(&run.experiment_id) {
            Some(name) => {
                name.as_ref().map(|name| run.record.experiment.clone_from(name)).is_some()
            }
            None => true,
        });
        self.tag_table.read_all(session, |row| {
            if record::is_wanted_tag(&row.text(1))
                && let Some(run) = runs.get_mut(&*row.text(0))
            {
                run.record.tags.insert(row.text(1).into(), row.text(2).into());
            }
        })?;
        Ok(runs)
    }

    fn read_params(
        &mut self,
        session: &mut Session<'_>,
        changed: &mut BTreeSet<String>,
    ) -> io::Result<()> {
        self.param_table.read_new(session, |row| {
            let params = self.params.entry(row.text(0).into()).or_default();
            params.insert(row.text(1).into(), row.text(2).into());
            changed.insert(row.text(0).into());
        })
    }
}

impl Tracker for Store {
    fn refresh(
        &mut self,
        session: &mut Session<'_>,
        changed: &mut BTreeSet<String>,
    ) -> io::Result<()> {
        let runs = self.read_runs(session)?;
        sqlite::replace_noting(&mut self.runs, runs, changed);
        self.param_table.doubt();
        self.read_params(session, changed)
    }

    fn verify(
        &mut self,
        session: &mut Session<'_>,
        changed: &mut BTreeSet<String>,
    ) -> io::Result<()> {
        if self.param_table.verify(session)? {
            return Ok(());
        }
        changed.extend(std::mem::take(&mut self.params).into_keys());
        self.read_params(session, changed)
    }

    fn add_points(&mut self, row: Row<'_>, batch: &mut Batch) -> Result<(), &'static str> {
        let (Some(value), Some(time), Some(step)) = (row.real(2), row.integer(3), row.integer(4))
        else {
            return Err("a row of metrics has a value, time or step that is no number");
        };
        // The store has no NaN and no infinities, and writes these in their place.
        let value = match value {
            _ if row.integer(5) == Some(1) => f64::NAN,
            f64::MAX => f64::INFINITY,
            f64::MIN => f64::NEG_INFINITY,
            value => value,
        };
        let point = Point { step: Step(step), wall_time: milliseconds(time), value };
        batch.series(&row.text(1)).push(point);
        Ok(())
    }

    fn describe(&self, id: &str, _: bool) -> Option<(PathBuf, Contents)> {
        let run = self.runs.get(id)?;
        let path = [&*run.experiment_id, id].into_iter().map(sqlite::path_part).collect();
        Some((path, run.record.contents(id, self.params.get(id).unwrap_or(&BTreeMap::new()))))
    }

    fn media(&self, source: &dyn Source, file: &Path, id: &str) -> io::Result<Vec<Media>> {
        let Some(Run { rowid, record, .. }) = self.runs.get(id) else { return Ok(Vec::new()) };
        let folders = layout::artifact_folders_beside(file, &record.artifact_uri);
        artifacts::find(source, &folders, &record.tables(), *rowid as u32)
    }

    fn is_sampled(&self) -> fn(&str) -> bool {
        record::is_sampled
    }
}
