//! What one listing of a prefix found, arranged as folders.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::hash::BuildHasher;
use std::path::Path;
use std::time::SystemTime;

use foldhash::quality::FixedState;
use futures_util::TryStreamExt;
use object_store::path::Path as Key;
use object_store::{ListResult, ObjectMeta, ObjectStore};

use crate::format::Formats;
use crate::source::{Entry, PluginFile, Stamp};

/// How many objects both clouds return for one request.
const PAGE: usize = 1000;
/// A prefix is listed one level at a time if it has this many objects in a row that are no logs, so
/// that a dataset beside the logs delays nothing, and can be excluded.
const MAX_WITHOUT_LOG: usize = 10 * PAGE;
/// The same, if it has more than this many further objects for each log. With fewer, listing the
/// prefix whole takes far fewer requests than listing each run.
const OBJECTS_PER_LOG: usize = 200;

#[derive(Default, PartialEq)]
pub struct Listing {
    /// Whether it covers everything below its prefix, or only the first level.
    pub is_whole: bool,
    /// How many requests it took.
    pub requests: u32,
    /// When the newest log was written, by the bucket's clock.
    pub newest: Option<SystemTime>,
    /// In a whole listing, only the folders that lead to logs or plugin files.
    pub folders: BTreeMap<Key, Folder>,
}

#[derive(Default, PartialEq)]
pub struct Folder {
    folders: BTreeSet<String>,
    pub files: BTreeMap<String, Stamp>,
    plugin_files: BTreeSet<PluginFile>,
}

impl Listing {
    pub async fn fetch(
        store: &dyn ObjectStore,
        prefix: &Key,
        formats: Formats,
        try_whole: bool,
    ) -> object_store::Result<Self> {
        if try_whole && let Some(whole) = Self::fetch_whole(store, prefix, formats).await? {
            return Ok(whole);
        }
        let ListResult { objects, common_prefixes: folders, .. } =
            store.list_with_delimiter(Some(prefix)).await?;
        let mut listing =
            Self { requests: requests_for(objects.len() + folders.len()), ..Self::default() };
        folders.into_iter().for_each(|folder| _ = listing.folder(prefix, folder));
        objects.iter().for_each(|object| _ = listing.add(prefix, formats, object));
        Ok(listing)
    }

    async fn fetch_whole(
        store: &dyn ObjectStore,
        prefix: &Key,
        formats: Formats,
    ) -> object_store::Result<Option<Self>> {
        let (mut objects, mut listing) = (store.list(Some(prefix)), Self::default());
        let (mut count, mut logs, mut last_log) = (0, 0, 0);
        while let Some(object) = objects.try_next().await? {
            count += 1;
            if listing.add(prefix, formats, &object) {
                (logs, last_log) = (logs + 1, count);
            }
            if count > MAX_WITHOUT_LOG + last_log.min(logs * OBJECTS_PER_LOG) {
                return Ok(None);
            }
        }
        Ok(Some(Self { is_whole: true, requests: requests_for(count), ..listing }))
    }

    /// Returns whether the object is surely a log.
    fn add(&mut self, prefix: &Key, formats: Formats, object: &ObjectMeta) -> bool {
        let (folder, name) = split(&object.location);
        let (path, file) = (Path::new(folder.as_ref()), OsStr::new(name));
        let is_log = formats.claim(path, file);
        if is_log || formats.guess(path, file).is_some() {
            let stamp = stamp(object);
            self.newest = self.newest.max(Some(stamp.modified));
            self.folder(prefix, folder).files.insert(name.into(), stamp);
        } else if let Some(file) = PluginFile::of(OsStr::new(name)) {
            self.folder(prefix, folder).plugin_files.insert(file);
        }
        is_log
    }

    /// The folders that are new, or whose entries differ from those in `earlier`.
    pub fn changed_since<'a>(&'a self, earlier: &'a Self) -> impl Iterator<Item = &'a Key> {
        let changed =
            self.folders.iter().filter(|(key, own)| earlier.folders.get(key) != Some(own));
        changed.map(|(key, _)| key)
    }

    /// Adds a folder if it is new, with its ancestors up to `prefix`.
    fn folder(&mut self, prefix: &Key, key: Key) -> &mut Folder {
        let mut child = key.clone();
        while child.as_ref().len() > prefix.as_ref().len() {
            let (parent, name) = split(&child);
            if !self.folders.entry(parent.clone()).or_default().folders.insert(name.into()) {
                break;
            }
            child = parent;
        }
        self.folders.entry(key).or_default()
    }
}

impl Folder {
    pub fn entries(&self) -> Vec<Entry> {
        let folders = self.folders.iter().map(|name| Entry::Folder(name.into()));
        let files = self.files.iter().map(|(name, &stamp)| Entry::File(name.into(), Some(stamp)));
        folders
            .chain(files)
            .chain(self.plugin_files.iter().copied().map(Entry::PluginFile))
            .collect()
    }
}

fn requests_for(entries: usize) -> u32 {
    entries.div_ceil(PAGE).max(1) as u32
}

/// The folder of a key, and its last part.
pub fn split(key: &Key) -> (Key, &str) {
    let (folder, name) = key.as_ref().rsplit_once('/').unwrap_or(("", key.as_ref()));
    (Key::parse(folder).expect("the start of a key is a key"), name)
}

/// An object grows by being replaced, so all its versions have one identity.
fn stamp(object: &ObjectMeta) -> Stamp {
    Stamp {
        len: object.size,
        modified: object.last_modified.into(),
        identity: 0,
        version: FixedState::default().hash_one(&object.e_tag),
        exact: true,
    }
}
