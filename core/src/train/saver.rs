//! Saves and restores variables, and keeps the list of recent checkpoints.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::checkpoint::Checkpoint;
use crate::error::{invalid, require};
use crate::graph::NodeId;
use crate::op::Op;
use crate::{
    Array, Error, ErrorKind, Graph, Operation, Result, Session, Variable, global_variables,
};

const EXTENSION: &str = ".safetensors";
const PARTIAL: &str = ".partial-checkpoint-";
const INDEX: &str = "checkpoint";
const LATEST: &str = "model_checkpoint_path: ";
const KEPT: &str = "all_model_checkpoint_paths: ";

/// Writes variables to checkpoints, and reads them back by name.
///
/// A checkpoint is one file, `PREFIX.safetensors`. The file is written atomically, so a process
/// that is killed while saving leaves the previous checkpoint usable.
///
/// ```
/// use scopeboard_core::*;
///
/// # let temp = tempfile::tempdir()?;
/// # let folder = temp.path();
/// let weights = variable([1.0, 2.0]).named("weights");
/// let mut saver = Saver::new()?;
///
/// let session = Session::new();
/// session.run(global_variables_initializer())?;
/// saver.save_at_step(&session, folder.join("model"), 100)?;
///
/// let resumed = Session::new();
/// if let Some(checkpoint) = latest_checkpoint(folder)? {
///     saver.restore(&resumed, checkpoint)?;
/// }
/// assert_eq!(resumed.run(&weights)?, [1, 2]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Saver {
    variables: Vec<Variable>,
    /// The variables' names in the checkpoint, if they are not those of their nodes.
    pub(crate) names: Option<Vec<String>>,
    max_to_keep: usize,
    /// The prefixes that this saver wrote and has not deleted, oldest first.
    pub(crate) kept: Vec<PathBuf>,
}

impl Saver {
    /// A saver for all the variables that have been added to the default graph so far.
    pub fn new() -> Result<Self> {
        Self::with_variables(&global_variables())
    }

    /// A saver for these variables.
    pub fn with_variables<'a>(variables: impl IntoIterator<Item = &'a Variable>) -> Result<Self> {
        let variables = variables
            .into_iter()
            .map(|variable| variable.clone().check())
            .collect::<Result<Vec<_>>>()?;
        require!(!variables.is_empty(), "No variables to save");
        Ok(Self { variables, names: None, max_to_keep: 5, kept: Vec::new() })
    }

    /// How many of its own checkpoints the saver keeps. The default is 5, and 0 keeps them all.
    #[must_use]
    pub fn max_to_keep(self, count: usize) -> Self {
        Self { max_to_keep: count, ..self }
    }

    /// Like [`save`](Self::save), to `PREFIX-STEP`. For the global step, fetch it and pass its value.
    pub fn save_at_step(
        &mut self,
        session: &Session,
        prefix: impl AsRef<Path>,
        step: impl TryInto<i64>,
    ) -> Result<PathBuf> {
        let step = step.try_into().map_err(|_| invalid!("the step is not a 64-bit integer"))?;
        self.save(session, suffixed(prefix.as_ref(), &format!("-{step}")))
    }

    /// Writes `PREFIX.safetensors` into an existing folder, and records the checkpoint in that
    /// folder's `checkpoint` file. Returns the prefix, which [`restore`](Self::restore) takes.
    pub fn save(&mut self, session: &Session, prefix: impl AsRef<Path>) -> Result<PathBuf> {
        let prefix = prefix.as_ref();
        let folder = folder_of(prefix);
        let name = prefix.file_name().map(|name| name.as_encoded_bytes());
        let ends_in_name =
            name.is_some_and(|name| prefix.as_os_str().as_encoded_bytes().ends_with(name));
        require!(
            ends_in_name,
            "the prefix {} must end in a file name, such as model",
            prefix.display()
        );
        require!(
            folder.is_dir(),
            "Parent directory of {} doesn't exist, can't save",
            prefix.display()
        );
        remove_abandoned(folder);
        write_atomically(&suffixed(prefix, EXTENSION), &self.collect(session)?.encode()?)?;

        self.kept.retain(|kept| kept != prefix);
        self.kept.push(prefix.into());
        let excess = if self.max_to_keep == 0 {
            0
        } else {
            self.kept.len().saturating_sub(self.max_to_keep)
        };
        // Update the index first, so that it never names a deleted file.
        write_atomically(&folder.join(INDEX), index(folder, &self.kept[excess..])?.as_bytes())?;
        for old in self.kept.drain(..excess).map(|old| suffixed(&old, EXTENSION)) {
            absent_as_none(fs::remove_file(&old), &old)?;
        }
        Ok(prefix.into())
    }

    /// Restores the saver's variables, and the positions of seeded random ops, from a checkpoint.
    /// The variables need not be initialised. After an error, nothing has changed.
    pub fn restore(&self, session: &Session, prefix: impl AsRef<Path>) -> Result<()> {
        let prefix = prefix.as_ref();
        let is_file_name = prefix.as_os_str().as_encoded_bytes().ends_with(EXTENSION.as_bytes())
            && prefix.is_file();
        let path = if is_file_name { prefix.into() } else { suffixed(prefix, EXTENSION) };
        let (variables, bytes) = (
            self.named(session.graph())?,
            fs::read(&path).map_err(|cause| Error::io(&path, cause))?,
        );
        let checkpoint =
            Checkpoint::decode(&bytes, variables.iter().map(|(name, _)| name.as_str()))
                .and_then(|checkpoint| self.check_fit(&checkpoint, &variables).map(|()| checkpoint))
                .map_err(|error| ErrorKind::Checkpoint { path, reason: error.to_string() })?;
        let streams = seeded_ops(session.graph());
        session.with_store(|store| {
            for (name, id) in &variables {
                *store.variable(*id) = Some(checkpoint.variables[name].clone());
            }
            for (name, id, seeds) in streams {
                checkpoint
                    .streams
                    .get(&name)
                    .into_iter()
                    .for_each(|&block| store.stream(id, seeds).block = block);
            }
            Ok(())
        })
    }

    fn named(&self, graph: &Graph) -> Result<Vec<(String, NodeId)>> {
        let operations = self.variables.iter().map(|variable| variable.operation());
        let name = |index: usize, operation: &Operation| {
            self.names.as_ref().map_or_else(|| operation.name(), |names| Ok(names[index].clone()))
        };
        operations
            .enumerate()
            .map(|(index, operation)| Ok((name(index, operation)?, operation.id_in(graph)?)))
            .collect()
    }

    fn collect(&self, session: &Session) -> Result<Checkpoint> {
        let (variables, streams) = (self.named(session.graph())?, seeded_ops(session.graph()));
        session.with_store(|store| {
            let streams = streams
                .into_iter()
                .map(|(name, id, seeds)| (name, store.stream(id, seeds).block))
                .collect();
            let value = |(name, id): (String, NodeId)| match store.value(id)? {
                Some(value) => Ok((name, value)),
                None => Err(ErrorKind::Uninitialized(name).into()),
            };
            Ok(Checkpoint {
                variables: variables.into_iter().map(value).collect::<Result<_>>()?,
                streams,
            })
        })
    }

    fn check_fit(&self, checkpoint: &Checkpoint, names: &[(String, NodeId)]) -> Result<()> {
        for (variable, (name, _)) in self.variables.iter().zip(names) {
            let (dtype, shape) = (variable.dtype()?, variable.shape()?);
            let saved: &Array = &checkpoint.variables[name];
            require!(
                saved.dtype() == dtype,
                "'{name}' is {dtype} in the graph, but {} in the checkpoint",
                saved.dtype()
            );
            let saved_shape = saved.static_shape();
            require!(
                shape.admits(saved.shape()),
                "'{name}' has shape {shape} in the graph, but {saved_shape} in the checkpoint"
            );
        }
        Ok(())
    }
}

/// The prefix of the checkpoint that was saved last in `folder`, if any.
pub fn latest_checkpoint(folder: impl AsRef<Path>) -> Result<Option<PathBuf>> {
    Ok(checkpoint_state(folder.as_ref())?.map(|(latest, _)| latest))
}

/// The latest checkpoint, and all that are kept.
pub(crate) fn checkpoint_state(folder: &Path) -> Result<Option<(PathBuf, Vec<PathBuf>)>> {
    let path = folder.join(INDEX);
    let Some(index) = absent_as_none(fs::read_to_string(&path), &path)? else { return Ok(None) };
    let listed = |key: &'static str| {
        index.lines().filter_map(move |line| Some(folder.join(unquote(line.strip_prefix(key)?)?)))
    };
    let unreadable =
        || ErrorKind::Checkpoint { path, reason: "the file names no latest checkpoint".into() };
    Ok(Some((listed(LATEST).next().ok_or_else(unreadable)?, listed(KEPT).collect())))
}

fn seeded_ops(graph: &Graph) -> Vec<(String, NodeId, (i64, i64))> {
    let seeded = |(id, node): (usize, &crate::graph::Node)| match node.op {
        Op::Random { seed, seed2, .. } if (seed, seed2) != (0, 0) => {
            Some((node.name.clone(), NodeId(id), (seed, seed2)))
        }
        _ => None,
    };
    graph.lock().nodes.iter().enumerate().filter_map(seeded).collect()
}

fn suffixed(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn absent_as_none<T>(result: io::Result<T>, path: &Path) -> Result<Option<T>> {
    match result {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
        result => result.map(Some).map_err(|cause| Error::io(path, cause)),
    }
}

/// The text of the file `checkpoint`. Its paths are relative, so that the folder can be moved.
fn index(folder: &Path, kept: &[PathBuf]) -> Result<String> {
    let mut names = Vec::new();
    for prefix in kept.iter().filter(|prefix| folder_of(prefix) == folder) {
        let name = prefix.file_name().and_then(|name| name.to_str());
        let name =
            name.ok_or_else(|| invalid!("the checkpoint name {} is not UTF-8", prefix.display()))?;
        names.push(format!(
            "\"{}\"\n",
            name.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n")
        ));
    }
    let latest = names.last().map(|name| format!("{LATEST}{name}"));
    Ok(latest.into_iter().chain(names.iter().map(|name| format!("{KEPT}{name}"))).collect())
}

fn unquote(quoted: &str) -> Option<String> {
    let (mut chars, mut text) = (quoted.strip_prefix('"')?.chars(), String::new());
    loop {
        text.push(match chars.next()? {
            '"' => return Some(text),
            '\\' => chars.next().map(|escaped| if escaped == 'n' { '\n' } else { escaped })?,
            plain => plain,
        });
    }
}

/// Replaces `path` atomically, after syncing the bytes to disk.
fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || -> io::Result<()> {
        let create = |path: &Path| File::create_new(path);
        let mut file = tempfile::Builder::new().prefix(PARTIAL).make_in(folder_of(path), create)?;
        // On a file system without locks, `remove_abandoned` cannot lock the file either, and so
        // keeps it.
        let _ = file.as_file().try_lock();
        file.write_all(bytes)?;
        file.as_file().sync_all()?;
        file.persist(path)?;
        Ok(())
    };
    write().map_err(|cause| Error::io(path, cause))
}

/// Deletes the partial checkpoints of killed processes. A running process locks its file before it
/// writes. This only frees space, so errors are ignored.
fn remove_abandoned(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let is_partial = entry.file_name().as_encoded_bytes().starts_with(PARTIAL.as_bytes());
        if is_partial
            && entry.metadata().is_ok_and(|metadata| metadata.len() > 0)
            && File::open(entry.path()).is_ok_and(|file| file.try_lock().is_ok())
        {
            let _ = fs::remove_file(entry.path());
        }
    }
}
