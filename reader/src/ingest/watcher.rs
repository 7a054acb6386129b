//! Turns the operating system's notifications into paths to read or list.
//!
//! A failure here is only logged, because polling finds the same changes a little later.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;
use std::{fs, iter, thread};

use notify::event::ModifyKind;
use notify::{
    Config, Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _,
};

use crate::format::Formats;
use crate::source::path_text;

/// On macOS each change to the watches restarts the stream of events, and on Windows each watch
/// holds a buffer and keeps its folder open. Both can watch a whole tree at the cost of one folder.
const WATCHES_TREES: bool = cfg!(any(target_os = "macos", windows));
/// We take this share of the watches that Linux allows a user, and at most `MAX_WATCHES`.
const SHARE_OF_WATCHES: usize = 16;
const MAX_WATCHES: usize = 2048;
/// For the BSDs, where each file in a watched folder takes a file descriptor.
const DEFAULT_WATCHES: usize = 16;
/// The pause between batches, so that a writer that flushes each event causes one read for many.
const PAUSE: Duration = Duration::from_millis(10);

pub(super) enum Message {
    Watch(Arc<Path>),
    Unwatch(Arc<Path>),
    Event(Event),
    Stop,
}

/// Sends messages to the watcher, if there is one.
#[derive(Default)]
pub(super) struct WatcherHandle(Option<Sender<Message>>);

impl WatcherHandle {
    /// How many folders may be watched. The roots always are.
    pub fn limit(&self) -> usize {
        if self.0.is_none() || WATCHES_TREES {
            return 0;
        }
        let allowed = fs::read_to_string("/proc/sys/fs/inotify/max_user_watches").ok();
        let allowed = allowed.and_then(|text| text.trim().parse::<usize>().ok());
        allowed.map_or(DEFAULT_WATCHES, |allowed| (allowed / SHARE_OF_WATCHES).min(MAX_WATCHES))
    }

    pub fn send(&self, message: Message) {
        // The watcher has ended if the system has no notifications.
        let _ = self.0.as_ref().map(|watcher| watcher.send(message));
    }
}

pub(super) struct Watcher {
    formats: Formats,
    inbox: Receiver<Message>,
    events: Sender<Message>,
}

impl Watcher {
    pub fn new(formats: Formats) -> Self {
        let (events, inbox) = mpsc::channel();
        Self { formats, inbox, events }
    }

    pub fn handle(&self) -> WatcherHandle {
        WatcherHandle(Some(self.events.clone()))
    }

    /// Calls `notify` with batches of changed paths, until it is told to stop.
    pub fn run(self, notify: impl Fn(&mut dyn Iterator<Item = PathBuf>)) {
        let forward = move |event: notify::Result<Event>| {
            let _ = event.map(|event| self.events.send(Message::Event(event)));
        };
        // Access events are left out, as our own reads raise them.
        let config = Config::default().with_event_kinds(EventKindMask::CORE);
        let watcher = match RecommendedWatcher::new(forward, config) {
            Ok(watcher) => watcher,
            Err(error) => {
                return tracing::info!("no notifications, so changes are only polled for: {error}");
            }
        };
        let (folders, lost, changed) = Default::default();
        let mut watches = Watches { watcher, formats: self.formats, folders, lost, changed };
        while let Ok(first) = self.inbox.recv() {
            for message in iter::once(first).chain(self.inbox.try_iter().take(10_000)) {
                match message {
                    Message::Watch(folder) => watches.add(folder),
                    Message::Unwatch(folder) => watches.remove(&folder),
                    Message::Event(event) => watches.note(event),
                    Message::Stop => return,
                }
            }
            notify(&mut watches.changed.drain());
            thread::sleep(PAUSE);
        }
    }
}

struct Watches {
    watcher: RecommendedWatcher,
    formats: Formats,
    folders: HashSet<Arc<Path>>,
    /// Folders that were deleted. One may be back before a listing has shown that it was gone.
    lost: HashSet<Arc<Path>>,
    changed: HashSet<PathBuf>,
}

impl Watches {
    fn add(&mut self, folder: Arc<Path>) {
        let mode =
            if WATCHES_TREES { RecursiveMode::Recursive } else { RecursiveMode::NonRecursive };
        if self.watcher.watch(&folder, mode).is_ok() {
            // It may have changed since it was listed.
            self.changed.insert(folder.to_path_buf());
            self.lost.remove(&folder);
            self.folders.insert(folder);
        } else if !folder.exists() {
            self.lost.insert(folder);
        } else {
            tracing::debug!(folder = path_text(&folder), "cannot be watched, so it is only polled");
        }
    }

    fn remove(&mut self, folder: &Path) {
        self.lost.remove(folder);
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
            let is_known = [&self.folders, &self.lost].iter().any(|all| all.contains(&*path));
            if names_changed && is_known {
                // A watch does not pass to a new folder of the same name.
                self.remove(&path);
                self.add(path.as_path().into());
                if self.folders.contains(&*path) {
                    let below =
                        Vec::from_iter(self.lost.extract_if(|lost| lost.starts_with(&path)));
                    below.into_iter().for_each(|folder| self.add(folder));
                }
                self.changed.insert(path);
            } else if self.formats.claim_path(&path)
                || self.formats.guess_path(&path).is_some()
                || (names_changed && path.is_dir())
            {
                self.changed.insert(path);
            } else {
                self.changed.extend(self.formats.log_behind(&path));
            }
        }
    }
}
