//! Reads the folder of one run. New points are appended. After any other change, the run is read again.

use std::path::{Path, PathBuf};
use std::{io, mem};

use super::artifacts;
use super::files::{Folder, MetricCursors};
use super::layout::{self, Files, META};
use super::record::{Record, is_sampled, is_wanted_tag};
use crate::contents::{Contents, Settings, setting_text};
use crate::format::appended::is_recent;
use crate::format::timeline::{Batch, Timeline};
use crate::format::{Budget, Change, Cursor, Edit, Position};
use crate::source::{Source, Stamp, path_text};

/// Each `/` in a key makes a folder.
const MAX_KEY_DEPTH: usize = 32;

#[derive(Default)]
pub(super) struct FolderCursor {
    /// It is `None` after an error, so that the next read begins again.
    run: Option<Run>,
    is_live: bool,
    /// The stamp of `meta.yaml`.
    seen: Option<Stamp>,
    position: Position,
}

/// The files that describe a run.
#[derive(PartialEq)]
struct Description {
    meta: Stamp,
    experiment: Option<(PathBuf, Stamp)>,
    params: Files,
    tags: Files,
}

struct Run {
    description: Description,
    has_ended: bool,
    artifact_folders: Vec<PathBuf>,
    tables: Vec<String>,
    metrics: MetricCursors,
    timeline: Timeline,
    is_irregular: bool,
}

impl Cursor for FolderCursor {
    fn read(
        &mut self,
        source: &dyn Source,
        file: &Path,
        budget: Budget,
    ) -> io::Result<Vec<Change>> {
        let (meta, path) = (source.stat(file)?, file.parent().unwrap_or(file));
        // MLflow empties the file before it writes it again.
        if meta.len == 0 && self.seen.is_some() && is_recent(meta) {
            self.is_live = true;
            return Ok(Vec::new());
        }
        let below = |name| layout::files_below(source, &path.join(name), MAX_KEY_DEPTH);
        let experiment =
            Some(path.with_file_name(META)).filter(|file| source.is_below_logdir(file));
        let experiment =
            experiment.and_then(|file| source.stat(&file).map(|stamp| (file, stamp)).ok());
        let mut description =
            Description { meta, experiment, params: below("params")?, tags: below("tags")? };
        description.tags.retain(|key, _| is_wanted_tag(key));
        let mut folder = Folder {
            source,
            path,
            budget,
            metrics: below("metrics")?,
            damage: Vec::new(),
            has_open_line: false,
        };

        let mut run = self.run.take().filter(|run| run.description == description);
        let edit = match run.as_mut().map(|run| folder.read_new(run)).transpose()? {
            Some(News::None) => None,
            Some(News::Values(contents)) => Some(Edit::Append(*contents)),
            Some(News::Other) | None => {
                let edit;
                (run, edit) = folder.read_whole(description)?;
                Some(edit)
            }
        };
        let stamps = || folder.metrics.values().filter_map(|(_, stamp)| *stamp).chain([meta]);
        let len = stamps().map(|stamp| stamp.len).sum();
        let modified = stamps().map(|stamp| stamp.modified).max().unwrap_or(meta.modified);
        self.position =
            Position { stamp: Some(Stamp { len, modified, ..meta }), offset: len, finished: true };
        self.is_live = run.as_ref().is_some_and(|run| !run.has_ended);
        (self.run, self.seen) = (run, Some(meta));
        Ok(Vec::from_iter(edit.map(|edit| Change { run: path.into(), edit })))
    }

    fn is_current(&self, stamp: Stamp) -> bool {
        self.seen == Some(stamp)
    }

    fn is_settled(&self) -> bool {
        !self.is_live
    }

    fn position(&self) -> Position {
        self.position
    }
}

enum News {
    None,
    Values(Box<Contents>),
    /// Something that cannot be appended.
    Other,
}

impl Folder<'_> {
    fn read_new(&mut self, run: &mut Run) -> io::Result<News> {
        if run.metrics.keys().any(|key| !self.metrics.contains_key(key)) {
            return Ok(News::Other);
        }
        let mut batch = Batch::default();
        let changes = self.read_metrics(&mut run.metrics, run.has_ended, &mut batch)?;
        let is_irregular = run.is_irregular || self.is_irregular();
        if changes.has_rewrites || (changes.has_any && is_irregular) {
            return Ok(News::Other);
        }
        if is_irregular {
            // It holds only the open lines, which have been published.
            batch = Batch::default();
        }
        batch.media = artifacts::find(self.source, &run.artifact_folders, &run.tables, 0)?;
        Ok(match run.timeline.lacks(&batch) {
            true => run.timeline.extend(batch).map_or(News::Other, |new| News::Values(new.into())),
            false => News::None,
        })
    }

    fn read_whole(&mut self, description: Description) -> io::Result<(Option<Run>, Edit)> {
        (self.damage, self.has_open_line) = Default::default();
        let meta =
            self.read_yaml("the run's meta.yaml", &self.path.join(META), description.meta)?;
        let experiment = match &description.experiment {
            Some((file, stamp)) => self.read_yaml("the experiment's meta.yaml", file, *stamp)?,
            None => Settings::new(),
        };
        let field =
            |of: &Settings, key| of.get(key).filter(|value| !value.is_null()).map(setting_text);
        if [&meta, &experiment]
            .iter()
            .any(|of| field(of, "lifecycle_stage").as_deref() == Some("deleted"))
        {
            return Ok((None, Edit::Reject("the run was deleted in MLflow".into())));
        }
        if !meta.contains_key("run_id") && !meta.contains_key("run_uuid") {
            if self.metrics.is_empty() && description.params.is_empty() {
                return Ok((None, Edit::Reject("it names no MLflow run".into())));
            }
            if self.damage.is_empty() {
                self.report(0, description.meta.len, "the run's meta.yaml", "has no run_id");
            }
        }
        let record = Record {
            name: field(&meta, "run_name").or_else(|| field(&meta, "name")).unwrap_or_default(),
            experiment: field(&experiment, "name").unwrap_or_default(),
            status: field(&meta, "status").unwrap_or_default(),
            start_time: meta.get("start_time").and_then(|time| time.as_i64()),
            artifact_uri: field(&meta, "artifact_uri").unwrap_or_default(),
            tags: self.read_texts("tags", &description.tags)?,
        };
        let id = path_text(self.path.file_name().unwrap_or_default());
        let mut contents = record.contents(&id, &self.read_texts("params", &description.params)?);

        let (has_ended, mut metrics, mut batch) =
            (record.status().is_some(), MetricCursors::new(), Batch::default());
        self.read_metrics(&mut metrics, has_ended, &mut batch)?;
        let artifact_folders =
            layout::artifact_folders(self.path, layout::is_served(&record.artifact_uri));
        let tables = record.tables();
        batch.media = artifacts::find(self.source, &artifact_folders, &tables, 0)?;
        let (timeline, values) = Timeline::start(batch, is_sampled);
        contents.append(values);
        let is_irregular = self.is_irregular();
        contents.damage = mem::take(&mut self.damage);
        let run = Run {
            description,
            has_ended,
            artifact_folders,
            tables,
            metrics,
            timeline,
            is_irregular,
        };
        Ok((Some(run), Edit::Replace(contents)))
    }
}
