//! Turns the operating system's notifications into paths worth a look.
//!
//! Every failure here is ignored, because polling finds the same changes a little later.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;
use std::{iter, thread};

use notify::event::ModifyKind;
use notify::{
    Config, Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _,
};

use crate::source::is_event_file_name;

/// Watches are a resource that all of a user's programs share.
const MAX_WATCHES: usize = 8192;
/// A writer that flushes every event then costs one look for many.
const PAUSE: Duration = Duration::from_millis(10);

pub(super) enum Message {
    Watch(Arc<Path>),
    Unwatch(Arc<Path>),
    Event(Event),
    Stop,
}

pub(super) struct Watcher {
    inbox: Receiver<Message>,
    events: Sender<Message>,
}

impl Watcher {
    pub fn new() -> (Self, Sender<Message>) {
        let (sender, inbox) = mpsc::channel();
        (Self { inbox, events: sender.clone() }, sender)
    }

    /// Calls `hint` with batches of changed paths, until it is told to stop.
    pub fn run(self, hint: impl Fn(&mut dyn Iterator<Item = PathBuf>)) {
        let forward = move |event: notify::Result<Event>| {
            let _ = event.map(|event| self.events.send(Message::Event(event)));
        };
        // Access events are left out, as our own reads raise them.
        let config = Config::default().with_event_kinds(EventKindMask::CORE);
        let Ok(watcher) = RecommendedWatcher::new(forward, config) else { return };
        let mut watches = Watches { watcher, folders: HashSet::new(), changed: HashSet::new() };
        while let Ok(first) = self.inbox.recv() {
            for message in iter::once(first).chain(self.inbox.try_iter().take(10_000)) {
                match message {
                    Message::Watch(folder) => watches.add(folder),
                    Message::Unwatch(folder) => watches.remove(&folder),
                    Message::Event(event) => watches.note(event),
                    Message::Stop => return,
                }
            }
            hint(&mut watches.changed.drain());
            thread::sleep(PAUSE);
        }
    }
}

struct Watches {
    watcher: RecommendedWatcher,
    folders: HashSet<Arc<Path>>,
    changed: HashSet<PathBuf>,
}

impl Watches {
    fn add(&mut self, folder: Arc<Path>) {
        if self.folders.len() < MAX_WATCHES
            && self.watcher.watch(&folder, RecursiveMode::NonRecursive).is_ok()
        {
            // It may have changed since it was listed.
            self.changed.insert(folder.to_path_buf());
            self.folders.insert(folder);
        }
    }

    fn remove(&mut self, folder: &Path) {
        if self.folders.remove(folder) {
            let _ = self.watcher.unwatch(folder);
        }
    }

    fn note(&mut self, event: Event) {
        let names_changed = matches!(
            event.kind,
            EventKind::Create(_) | EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_))
        );
        for path in event.paths {
            if names_changed && self.folders.contains(path.as_path()) {
                // A watch does not pass to a new folder of the same name.
                self.remove(&path);
                self.add(path.as_path().into());
                self.changed.insert(path);
            } else if path.file_name().is_some_and(is_event_file_name)
                || (names_changed && path.is_dir())
            {
                self.changed.insert(path);
            }
        }
    }
}
