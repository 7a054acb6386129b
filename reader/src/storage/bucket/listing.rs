//! What one listing of a prefix found, arranged as folders.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::hash::BuildHasher;
use std::path::Path;
use std::time::SystemTime;

use foldhash::quality::FixedState;
use futures_util::{StreamExt, TryStreamExt};
use object_store::path::Path as Key;
use object_store::{ObjectMeta, ObjectStore};

use crate::format::Formats;
use crate::source::{Entry, PluginFile, Stamp};

/// How many objects both clouds return for one request.
const PAGE: usize = 1000;
/// A prefix with more objects than this is listed one level at a time, so that a dataset beside
/// the logs delays nothing, and can be excluded.
const MAX_WHOLE: usize = 10 * PAGE;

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
        if try_whole {
            let objects: Vec<_> =
                store.list(Some(prefix)).take(MAX_WHOLE + 1).try_collect().await?;
            if objects.len() <= MAX_WHOLE {
                return Ok(Self::new(prefix, formats, &objects, &[], true));
            }
        }
        let level = store.list_with_delimiter(Some(prefix)).await?;
        Ok(Self::new(prefix, formats, &level.objects, &level.common_prefixes, false))
    }

    fn new(
        prefix: &Key,
        formats: Formats,
        objects: &[ObjectMeta],
        folders: &[Key],
        is_whole: bool,
    ) -> Self {
        let requests = (objects.len() + folders.len()).div_ceil(PAGE).max(1) as u32;
        let mut listing = Self { is_whole, requests, ..Self::default() };
        folders.iter().for_each(|folder| _ = listing.folder(prefix, folder.clone()));
        for object in objects {
            let (folder, name) = split(&object.location);
            let (path, file) = (Path::new(folder.as_ref()), OsStr::new(name));
            if formats.claim(path, file) || formats.guess(path, file).is_some() {
                let stamp = stamp(object);
                listing.newest = listing.newest.max(Some(stamp.modified));
                listing.folder(prefix, folder).files.insert(name.into(), stamp);
            } else if let Some(file) = PluginFile::of(OsStr::new(name)) {
                listing.folder(prefix, folder).plugin_files.insert(file);
            }
        }
        listing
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
