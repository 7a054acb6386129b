//! S3 and Google Cloud Storage, where every request is billed.
//!
//! Ingest polls a bucket as often as a disk, but is answered from the last listing. A new listing
//! starts in the background when the `schedule` says so, and ingest is told what it has changed.

mod client;
mod clouds;
mod listing;
mod object;
mod profile;
mod responses;
mod schedule;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use std::{io, mem};

use object_store::path::Path as Key;
use object_store::{ObjectStore, ObjectStoreExt};
use tokio::sync::Semaphore;

pub use self::client::Address;
use self::client::Client;
use self::listing::{Folder, Listing, split};
use self::object::{Failures, Object};
use self::responses::INVALID_PART;
use self::schedule::Prefixes;
use crate::format::Formats;
use crate::source::{Entry, ReadAt, Source, Stamp};
use crate::sync::lock;

/// The least time between listings, for each request that they take.
const MIN_INTERVAL: Duration = Duration::from_secs(2);
const MAX_BACKGROUND_LISTINGS: usize = 16;
const INVALID_KEY: &str = "its key has an empty part (as in a//b), a part . or .., or a control \
    character; copy it to another key";

#[derive(Clone)]
pub struct Bucket {
    client: Arc<Client>,
    formats: Formats,
    min_interval: Duration,
    prefixes: Arc<Mutex<Prefixes>>,
    /// The folders that have changed since ingest last asked.
    changed: Arc<Mutex<Vec<PathBuf>>>,
    background: Arc<Semaphore>,
    failures: Arc<Failures>,
}

impl Bucket {
    pub fn connect(
        address: &Address,
        formats: Formats,
        min_interval: Option<Duration>,
    ) -> io::Result<Self> {
        let (client, min_interval) =
            (Arc::new(Client::new(address)?), min_interval.unwrap_or(MIN_INTERVAL));
        Ok(Self {
            client,
            formats,
            min_interval,
            prefixes: Arc::default(),
            changed: Arc::default(),
            background: Semaphore::new(MAX_BACKGROUND_LISTINGS).into(),
            failures: Arc::default(),
        })
    }

    fn object(&self, key: Key, len: u64) -> Box<dyn ReadAt> {
        let (client, failures) = (self.client.clone(), self.failures.clone());
        Box::new(Object { client, failures, key, len, fetched: Mutex::default() })
    }

    /// Calls `read` with a folder from the listing that covers it. Also gives the last error, if the folder is
    /// the listing's own prefix: reporting it there marks all below as stale, with one warning.
    fn with_folder<T>(
        &self,
        folder: &Key,
        read: impl FnOnce(&Folder) -> T,
    ) -> (Option<T>, Option<String>) {
        let mut prefixes = lock(&self.prefixes);
        let prefix = prefixes.covering(folder);
        if !prefixes.listed.contains_key(&prefix) {
            drop(prefixes);
            self.client.runtime.block_on(self.clone().relist(prefix.clone(), true));
            prefixes = lock(&self.prefixes);
        }
        if prefixes.is_due(&prefixes.listed[&prefix], self.min_interval, Instant::now()) {
            self.relist_later(&mut prefixes, prefix.clone());
        }
        let listed = &prefixes.listed[&prefix];
        let found = listed.listing.as_ref().and_then(|listing| listing.folders.get(folder));
        (found.map(read), listed.error.clone().filter(|_| prefix == *folder))
    }

    fn relist_later(&self, prefixes: &mut Prefixes, prefix: Key) {
        let listed = prefixes.listed.get_mut(&prefix).expect("no prefix is ever forgotten");
        listed.is_running = true;
        let try_whole = listed.listing.as_ref().is_none_or(|listing| listing.is_whole);
        let (bucket, background) = (self.clone(), self.background.clone());
        // The few prefixes that are listed by level show the new runs, so they do not queue.
        self.client.runtime.spawn(async move {
            let _turn = if try_whole { background.acquire().await.ok() } else { None };
            bucket.relist(prefix, try_whole).await;
        });
    }

    async fn relist(self, prefix: Key, try_whole: bool) {
        let (key, formats) = (&prefix, self.formats);
        let fetch = |store: Arc<dyn ObjectStore>| async move {
            Listing::fetch(&*store, key, formats, try_whole).await
        };
        let fetched = self.client.ask(fetch).await;
        let mut prefixes = lock(&self.prefixes);
        if let Ok(listing) = &fetched {
            tracing::debug!(
                prefix = prefix.as_ref(),
                requests = listing.requests,
                "listed a bucket"
            );
            let earlier = prefixes.listed.get(&prefix).and_then(|listed| listed.listing.as_ref());
            let changed = earlier.into_iter().flat_map(|earlier| listing.changed_since(earlier));
            lock(&self.changed).extend(changed.map(|key| self.client.path_of(key.as_ref())));
        }
        prefixes.update(&prefix, fetched);
    }
}

/// What follows the scheme and the bucket's name.
fn key(path: &Path) -> io::Result<Key> {
    let parts: Vec<_> = path.iter().skip(2).map(|part| part.to_string_lossy()).collect();
    Key::parse(parts.join("/")).map_err(io::Error::other)
}

impl Source for Bucket {
    fn list(&self, folder: &Path) -> io::Result<Vec<Entry>> {
        match self.with_folder(&key(folder)?, Folder::entries) {
            (_, Some(error)) => Err(io::Error::other(error)),
            (entries, None) => Ok(entries.unwrap_or_default()),
        }
    }

    fn stat(&self, file: &Path) -> io::Result<Stamp> {
        let key = key(file)?;
        let (folder, name) = split(&key);
        let (stamp, error) = self.with_folder(&folder, |folder| folder.files.get(name).copied());
        stamp
            .flatten()
            .ok_or_else(|| error.map_or(io::ErrorKind::NotFound.into(), io::Error::other))
    }

    fn open(&self, file: &Path) -> io::Result<Box<dyn ReadAt>> {
        match key(file)? {
            key if key.as_ref().contains(INVALID_PART) => Err(io::Error::other(INVALID_KEY)),
            key => Ok(self.object(key, self.stat(file)?.len)),
        }
    }

    /// Ingest polls many folders seldom, so those that may get new runs are listed from here.
    fn changed_folders(&self) -> Vec<PathBuf> {
        let (mut prefixes, now) = (lock(&self.prefixes), Instant::now());
        let searched = prefixes.listed.iter().filter(|(_, listed)| listed.leads_to_logs);
        let due = searched.filter(|(_, listed)| prefixes.is_due(listed, self.min_interval, now));
        let due = Vec::from_iter(due.map(|(prefix, _)| prefix.clone()));
        due.into_iter().for_each(|prefix| self.relist_later(&mut prefixes, prefix));
        mem::take(&mut *lock(&self.changed))
    }

    fn open_unlisted(&self, file: &Path) -> io::Result<(Box<dyn ReadAt>, u64)> {
        let key = key(file)?;
        let head = |store: Arc<dyn ObjectStore>| {
            let key = &key;
            async move { store.head(key).await }
        };
        let len =
            self.client.runtime.block_on(self.client.ask(head)).map_err(io::Error::other)?.size;
        Ok((self.object(key, len), len))
    }
}
