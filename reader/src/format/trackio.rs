//! trackio's databases. Each is one project, with a JSON object for each call of `log`.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde_json::Value as Json;

use super::sqlite::{self, DatabaseCursor, Row, Session, Table, Tail, Tracker};
use super::timeline::Batch;
use super::{Cursor, LogFormat, python_json};
use crate::contents::{Contents, Damage, flatten};
use crate::types::{Point, Step, WallTime};

const NAME: &str = "trackio";
/// A long key repeats in the name of every series below it.
const MAX_PREFIX_BYTES: usize = 1 << 10;
/// Old versions know a run only by its name.
const RUN_ID: &str = "run_id|run_name";

pub(crate) struct Trackio;

impl LogFormat for Trackio {
    fn name(&self) -> &'static str {
        NAME
    }

    fn claims(&self, _: &Path, name: &OsStr) -> bool {
        sqlite::is_database(name)
    }

    fn run_of<'a>(&self, _: &'a Path) -> Option<&'a Path> {
        None
    }

    fn cursor(&self) -> Box<dyn Cursor> {
        Box::<DatabaseCursor>::default()
    }
}

struct Project {
    config_table: Option<Table>,
    /// Both by the run's id.
    configs: BTreeMap<String, Config>,
    names: BTreeMap<String, String>,
}

#[derive(PartialEq)]
struct Config {
    name: String,
    json: String,
}

pub(super) fn recognize(session: &mut Session<'_>) -> io::Result<Option<(Box<dyn Tracker>, Tail)>> {
    let columns = [RUN_ID, "run_name", "timestamp", "step", "metrics"];
    let Some(points) = Table::find(session, "metrics", &columns)? else { return Ok(None) };
    let config_table = Table::find(session, "configs", &[RUN_ID, "run_name", "config"])?;
    let project = Project { config_table, configs: BTreeMap::new(), names: BTreeMap::new() };
    Ok(Some((Box::new(project), Tail::new(points))))
}

impl Tracker for Project {
    fn refresh(
        &mut self,
        session: &mut Session<'_>,
        changed: &mut BTreeSet<String>,
    ) -> io::Result<()> {
        let Some(table) = &self.config_table else { return Ok(()) };
        let mut configs = BTreeMap::new();
        table.read_all(session, |row| {
            let config = Config { name: row.text(1).into(), json: row.text(2).into() };
            configs.insert(row.text(0).into(), config);
        })?;
        sqlite::replace_noting(&mut self.configs, configs, changed);
        Ok(())
    }

    fn add_points(&mut self, row: Row<'_>, batch: &mut Batch) -> Result<(), &'static str> {
        if self.names.get(&*row.text(0)).is_none_or(|name| *name != row.text(1)) {
            self.names.insert(row.text(0).into(), row.text(1).into());
        }
        let wall_time = parse_time(&row.text(2)).ok_or("a row of metrics has no valid time")?;
        let step = Step(row.integer(3).ok_or("a row of metrics has no step")?);
        let Ok(Json::Object(fields)) = python_json::parse(&row.text(4)) else {
            return Err("a row of metrics is not a JSON object");
        };
        let mut pending = vec![(String::new(), fields)];
        while let Some((prefix, fields)) = pending.pop() {
            for (key, value) in fields {
                let tag = if prefix.is_empty() { key } else { format!("{prefix}.{key}") };
                if let Some(value) = python_json::number(&value) {
                    batch.series(&tag).push(Point { step, wall_time, value });
                } else if let Json::Object(inner) = value
                    // Images, tables and the like have a type, and their sizes are no metrics.
                    && !inner.contains_key("_type")
                    && tag.len() <= MAX_PREFIX_BYTES
                {
                    pending.push((tag, inner));
                }
            }
        }
        Ok(())
    }

    fn describe(&self, id: &str, has_rows: bool) -> Option<(PathBuf, Contents)> {
        let (config, mut contents) = (self.configs.get(id), Contents::default());
        // trackio may leave the config of a deleted run behind.
        let name = self.names.get(id).filter(|_| has_rows)?;
        contents.format = Some(NAME.into());
        contents.about.name = Some(name.as_str().into());
        // Another project may have a run of the same name.
        contents.about.id = (name != id).then(|| id.into());
        if let Some(config) = config
            && let Err(cause) = add_config(&config.json, &mut contents)
        {
            let (bytes, cause) =
                (config.json.len() as u64, format!("a config is left out: {cause}"));
            contents.add_damage(Damage { offset: 0, bytes, cause: cause.into(), may_heal: false });
        }
        Some((sqlite::path_part(id).into(), contents))
    }
}

/// The keys that start with `_` are trackio's own.
fn add_config(json: &str, contents: &mut Contents) -> Result<(), &'static str> {
    let Ok(Json::Object(mut fields)) = python_json::parse(json) else {
        return Err("it is not a JSON object");
    };
    contents.about.group = fields.get("_Group").and_then(Json::as_str).map(Into::into);
    fields.retain(|key, _| !key.starts_with('_'));
    flatten("", fields.into(), &mut contents.settings)
}

/// Old versions write local time with no zone. It is taken as UTC.
fn parse_time(text: &str) -> Option<WallTime> {
    let time: Timestamp = text.parse().or_else(|_| format!("{text}Z").parse()).ok()?;
    Some(WallTime(time.as_microsecond() as f64 / 1e6))
}
