//! The files of TensorBoard's projector. `projector_config.pbtxt` lists embeddings, whose vectors,
//! labels and sprites are read only when they are shown.

mod checkpoint;
mod config;
mod files;
mod labels;
#[cfg(test)]
mod tests;
mod text_proto;
mod vectors;

use std::ffi::OsStr;
use std::hash::BuildHasher;
use std::io;
use std::path::{Path, PathBuf};

use foldhash::quality::FixedState;

use self::config::{Embedding, Storage};
use self::files::Folder;
use super::{Budget, Change, Cursor, EVENTS, Edit, LogFormat, Position};
use crate::contents::{Contents, Item, Labels, Value, ValueError, ValueKind};
use crate::source::{Source, Stamp};
use crate::types::{Kind, WallTime};

const CONFIG: &str = "projector_config.pbtxt";
const MAX_SPRITE_BYTES: u64 = 64 << 20;

pub(crate) struct Projector;

impl LogFormat for Projector {
    /// The files belong to the run that the folder's event files make.
    fn name(&self) -> &'static str {
        EVENTS
    }

    fn claims(&self, _: &Path, name: &OsStr) -> bool {
        name == CONFIG
    }

    fn log_behind(&self, folder: &Path, name: &OsStr) -> Option<PathBuf> {
        checkpoint::is_state_or_index(name).then(|| folder.join(CONFIG))
    }

    fn run_of<'a>(&self, file: &'a Path) -> Option<&'a Path> {
        file.parent()
    }

    fn cursor(&self) -> Box<dyn Cursor> {
        Box::<ConfigCursor>::default()
    }

    fn read_value(
        &self,
        source: &dyn Source,
        file: &Path,
        item: &Item,
        kind: &ValueKind,
    ) -> Result<Value, ValueError> {
        let folder = Folder::around(source, file);
        let listed = config::read(&folder)?.into_iter();
        let mut at_step = listed.filter(|embedding| embedding.step == item.step);
        let embedding = (at_step.find(|embedding| version(&folder, embedding) == item.offset))
            .ok_or_else(|| io::Error::other("the embedding has changed since it was listed"))?;
        Ok(match (kind, &embedding.storage) {
            (ValueKind::Labels { count }, _) => {
                let columns = embedding.labels.map(|path| labels::read(&folder, &path, *count));
                let thumbnail = embedding.sprite.map(|(_, size)| size);
                Value::Labels(Labels {
                    columns: columns.transpose()?.unwrap_or_default(),
                    thumbnail,
                })
            }
            (ValueKind::Sprite, _) => {
                let read = |(path, _): (String, _)| folder.open(&path)?.read_all(MAX_SPRITE_BYTES);
                Value::Samples(Vec::from_iter(embedding.sprite.map(read).transpose()?))
            }
            (_, Storage::File { path, shape }) => {
                Value::Vectors(vectors::read(&folder.open(path)?, *shape)?)
            }
            (_, Storage::Checkpoint { prefix, tensor }) => {
                Value::Vectors(checkpoint::read(&folder, prefix.as_deref(), tensor)?)
            }
        })
    }
}

/// Changes when the embedding's files do, but not when another embedding is added.
fn version(folder: &Folder<'_>, embedding: &Embedding) -> u64 {
    let stamps = embedding.paths().map(|path| folder.stamp(&path).map(|it| (it.len, it.modified)));
    FixedState::default().hash_one((embedding, Vec::from_iter(stamps)))
}

/// The files that the configuration names can change while it does not, so each poll looks at them.
#[derive(Default)]
struct ConfigCursor {
    position: Position,
    /// The hash of what was published last.
    published: Option<u64>,
}

impl Cursor for ConfigCursor {
    fn read(&mut self, source: &dyn Source, file: &Path, _: Budget) -> io::Result<Vec<Change>> {
        let (stamp, folder) = (source.stat(file)?, Folder::around(source, file));
        let mut contents = Contents::default();
        let item = |step, offset| Item {
            step,
            wall_time: WallTime::UNKNOWN,
            offset,
            length: 1,
            index: 0,
            samples: 1,
        };
        match config::read(&folder) {
            Ok(listed) => listed.iter().for_each(|embedding| {
                let item = item(embedding.step, version(&folder, embedding));
                contents.attach(Kind::Embeddings, &embedding.tag, item);
            }),
            Err(ValueError::Read(error)) => return Err(error),
            // Reading this item gives the error again, where the embeddings would be shown.
            Err(_) => {
                contents.attach(Kind::Embeddings, CONFIG, item(<_>::default(), stamp.version))
            }
        }
        self.position = Position { stamp: Some(stamp), offset: stamp.len, finished: true };
        let versions = Vec::from_iter(contents.attachments.iter().map(|(.., item)| item.offset));
        let hash = FixedState::default().hash_one(versions);
        if self.published.replace(hash) == Some(hash) {
            return Ok(Vec::new());
        }
        let edit = match contents.attachments.is_empty() {
            true => Edit::Reject("it lists no embedding".into()),
            false => Edit::Replace(contents),
        };
        Ok(vec![Change { run: folder.path.into(), edit }])
    }

    fn is_current(&self, stamp: Stamp) -> bool {
        self.position.stamp == Some(stamp)
    }

    fn position(&self) -> Position {
        self.position
    }
}
