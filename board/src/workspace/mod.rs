//! The workspace file, which holds what a user decided about a logdir. `docs/workspace.md` describes it.
//!
//! The file is the only copy. Each save reads it again under a lock and changes only the keys that
//! were edited, so tabs, servers and an editor can share it.

mod comments;
mod disk;
mod document;
mod edit;
mod location;
mod misspelt;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{fs, io, thread};

use scopeboard_reader::{Logdir, Store, Workspace, WorkspaceStatus, path_text};

use self::disk::Replacement;
use self::document::Document;
pub use self::edit::Edit;
use self::location::Location;

const POLL_INTERVAL: Duration = Duration::from_millis(400);
/// An editor may empty or remove the file while it saves, so a change counts once it has lasted this long.
const SETTLE_TIME: Duration = Duration::from_millis(40);
/// How often a read or a save starts again because another program changed the file.
const MAX_ATTEMPTS: usize = 25;

/// Each text is written to follow the file's path and a colon.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The file cannot be used as it is.
    #[error("{0}")]
    Unusable(String),
    #[error("{0}")]
    InvalidEdit(String),
    /// The file does not hold what the request assumed.
    #[error("{0}")]
    Conflict(&'static str),
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// The default has no file, and refuses every edit.
#[derive(Default)]
pub struct WorkspaceFile {
    location: Location,
    /// What flags declare. It wins over the file, and is never saved.
    overrides: Workspace,
    /// Its lock is held through each read and save, so that the store gets the texts in order.
    seen: Mutex<Seen>,
}

/// What was last read or written. The text is `None` if there was no file.
#[derive(Default, PartialEq)]
struct Seen {
    path: Option<PathBuf>,
    text: Option<String>,
}

impl Seen {
    fn has_text(&self) -> bool {
        self.text.as_ref().is_some_and(|text| !text.is_empty())
    }
}

impl WorkspaceFile {
    /// Reads and creates nothing. `named` is the file that the user chose.
    pub fn new(logdir: &Logdir, named: Option<&Path>, overrides: Workspace) -> Self {
        Self { location: Location::new(logdir, named), overrides, seen: Mutex::default() }
    }

    /// The file that is in use now. It need not exist.
    pub fn path(&self) -> Option<&Path> {
        self.location.current()
    }

    /// What the file and the flags declare, and what there is to say about the file.
    pub fn read(&self) -> Result<(Workspace, WorkspaceStatus), Error> {
        let text = self.path().map(disk::read).transpose()?.flatten();
        let document = Document::parse(text.as_deref())?;
        *self.seen() = Seen { path: self.path().map(Into::into), text };
        Ok(self.contents(document))
    }

    fn contents(&self, document: Document) -> (Workspace, WorkspaceStatus) {
        let problem = document.check_writable().err().map(|why| why.to_string());
        let status = WorkspaceStatus { warning: document.warning, ..self.status(problem) };
        (document.workspace.overridden_by(&self.overrides), status)
    }

    pub fn status(&self, problem: Option<String>) -> WorkspaceStatus {
        let path = self.path().map(path_text).unwrap_or_default();
        WorkspaceStatus {
            path,
            problem,
            warning: None,
            can_move: self.location.move_into_logdir().is_some(),
        }
    }

    /// Gives `store` each change to the file, for as long as the store exists. While the file is
    /// broken, the store keeps the last good workspace.
    pub fn follow(self: Arc<Self>, store: &Arc<Store>) -> io::Result<()> {
        let store = Arc::downgrade(store);
        let poll = move || {
            while let Some(store) = store.upgrade() {
                self.reload(&mut self.seen(), &store);
                drop(store);
                thread::sleep(POLL_INTERVAL);
            }
        };
        thread::Builder::new().name("workspace".into()).spawn(poll).map(drop)
    }

    /// Makes all `edits` or none, provided that the file holds the values in `expected`. When this
    /// returns, they are on disk and in `store`. The result is the edits that undo them.
    pub fn edit(
        &self,
        store: &Store,
        edits: &[Edit],
        expected: &[Edit],
    ) -> Result<Vec<Edit>, Error> {
        let seen = &mut *self.seen();
        for _ in 0..MAX_ATTEMPTS {
            let path = self.location.prepare()?;
            let replacement = Replacement::begin(path)?;
            let before = self.read_settled(seen)?;
            if before.path.as_deref() != Some(path) {
                continue;
            }
            let document = Document::parse(before.text.as_deref())?;
            let (undo, after) = document.edited(edits, expected)?;
            if undo.is_empty() || replacement.commit(&after, before.text.as_deref())? {
                let text = if undo.is_empty() { before.text } else { Some(after) };
                self.publish(seen, Seen { text, ..before }, store);
                return Ok(undo);
            }
        }
        Err(Error::Conflict("another program keeps changing the file"))
    }

    /// Moves the file from the user's data folder into the logdir.
    pub fn move_into_logdir(&self, store: &Store) -> Result<(), Error> {
        let seen = &mut *self.seen();
        let cannot_move = || Error::Conflict("the file is not one that can move into the logdir");
        let (from, to) = self.location.move_into_logdir().ok_or_else(cannot_move)?;
        let _lock = from.exists().then(|| Replacement::begin(from)).transpose()?;
        let original = disk::read(from)?;
        let (_, text) = Document::parse(original.as_deref())?.edited(&[], &[])?;
        let named = |error: io::Error| io::Error::other(format!("{}: {error}", to.display()));
        if !Replacement::begin(to).map_err(named)?.commit(&text, None)? {
            return Err(Error::Conflict("the logdir already has a workspace"));
        }
        // The copy in the logdir wins, so an original that stays does no harm.
        if original.is_some() && disk::read(from).is_ok_and(|now| now == original) {
            let _ = fs::remove_file(from);
        }
        self.publish(seen, Seen { path: Some(to.into()), text: Some(text) }, store);
        Ok(())
    }

    fn reload(&self, seen: &mut Seen, store: &Store) {
        match self.read_settled(seen) {
            Ok(now) if now == *seen => {}
            Ok(now) => self.publish(seen, now, store),
            Err(error) => {
                *seen = Seen::default();
                store.set_workspace_status(self.status(Some(error.to_string())));
            }
        }
    }

    fn publish(&self, seen: &mut Seen, now: Seen, store: &Store) {
        match Document::parse(now.text.as_deref()).map(|document| self.contents(document)) {
            Ok((workspace, status)) => {
                store.set_workspace(workspace);
                store.set_workspace_status(status);
            }
            Err(why) => store.set_workspace_status(self.status(Some(why.to_string()))),
        }
        *seen = now;
    }

    fn read_settled(&self, known: &Seen) -> Result<Seen, Error> {
        let read = || {
            let path = self.path();
            let text = path.map(disk::read).transpose()?.flatten();
            Ok::<_, Error>(Seen { path: path.map(Into::into), text })
        };
        let mut last = read()?;
        for _ in 0..MAX_ATTEMPTS {
            if last == *known {
                break;
            }
            thread::sleep(SETTLE_TIME);
            // A file that has lost all its text gets the longest wait, since a save would keep none.
            let is_stable = std::mem::replace(&mut last, read()?) == last;
            if is_stable && (last.has_text() || !known.has_text()) {
                break;
            }
        }
        Ok(last)
    }

    fn seen(&self) -> MutexGuard<'_, Seen> {
        self.seen.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
