//! S3 and Google Cloud Storage, where every request is billed.
//!
//! Ingest polls a bucket as often as a disk, but is answered from the last listing. A poll starts a
//! new listing in the background when one is due. The longer the logs are unchanged, the later that is.

mod client;
mod listing;
mod object;

use std::collections::HashMap;
use std::io;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use object_store::ObjectStoreExt;
use object_store::path::Path as Key;

pub use self::client::Address;
use self::client::Client;
use self::listing::{Folder, Listing, split};
use self::object::{Failures, Object};
use crate::format::Formats;
use crate::source::{Entry, ReadAt, Source, Stamp};

/// The least time between listings, for each request that they take.
const MIN_INTERVAL: Duration = Duration::from_secs(2);
/// A prefix is listed again after the time since it last changed, divided by this.
const IDLE_TIME_PER_INTERVAL: u32 = 10;
/// The longest interval is a minute or, if that is more, this much for each request of a full listing.
const IDLE_INTERVAL: Duration = Duration::from_secs(10);
const MINUTE: Duration = Duration::from_secs(60);

#[derive(Clone)]
pub struct Bucket {
    client: Arc<Client>,
    formats: Formats,
    min_interval: Duration,
    prefixes: Arc<Mutex<Prefixes>>,
    failures: Arc<Failures>,
}

#[derive(Default)]
struct Prefixes {
    listed: HashMap<Key, Listed>,
    /// How many requests it takes to list them all.
    requests: u32,
}

struct Listed {
    /// The last listing that succeeded.
    listing: Option<Arc<Listing>>,
    /// Why the last attempt failed, if it did.
    error: Option<String>,
    /// How long it had been unchanged at that attempt, and when that was.
    idle: Duration,
    at: Instant,
    /// `None` while it is being listed.
    due: Option<Instant>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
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
        let listed = prefixes.listed.get_mut(&prefix).expect("no prefix is ever forgotten");
        if listed.due.take_if(|due| *due <= Instant::now()).is_some() {
            let try_whole = listed.listing.as_ref().is_none_or(|listing| listing.is_whole);
            self.client.runtime.spawn(self.clone().relist(prefix.clone(), try_whole));
        }
        let found = listed.listing.as_ref().and_then(|listing| listing.folders.get(folder));
        (found.map(read), listed.error.clone().filter(|_| prefix == *folder))
    }

    async fn relist(self, prefix: Key, try_whole: bool) {
        let fetched = Listing::fetch(&*self.client.store, &prefix, self.formats, try_whole).await;
        let mut prefixes = lock(&self.prefixes);
        let before = prefixes.listed.remove(&prefix);
        let old = before.as_ref().and_then(|before| before.listing.clone());
        let (listing, error) = match fetched {
            Ok(listing) => (Some(Arc::new(listing)), None),
            Err(error) => (old.clone(), Some(self.client.explain(&error))),
        };
        let idle = match before {
            Some(before) if listing == old && error == before.error => {
                before.idle + before.at.elapsed()
            }
            Some(_) => Duration::ZERO,
            // At first, only the bucket's clock can tell. A prefix with no logs yet is listed again soon.
            None => (listing.as_ref().and_then(|listing| listing.newest?.elapsed().ok()))
                .unwrap_or_default(),
        };
        let cost = |listing: &Option<Arc<Listing>>| listing.as_ref().map_or(0, |one| one.requests);
        prefixes.requests = prefixes.requests + cost(&listing) - cost(&old);
        let holds_logs = listing.as_ref().is_none_or(|listing| listing.newest.is_some());
        let is_dataset = !holds_logs && prefixes.requests > cost(&listing);
        let least = self.min_interval.saturating_mul(cost(&listing).max(1));
        let interval =
            interval(if is_dataset { Duration::MAX } else { idle }, least, prefixes.requests);
        tracing::debug!(prefix = prefix.as_ref(), requests = cost(&listing), next_in = ?interval, "listed a bucket");
        let at = Instant::now();
        prefixes
            .listed
            .insert(prefix, Listed { listing, error, idle, at, due: at.checked_add(interval) });
    }
}

/// The time until the next listing of a prefix that has not changed for `idle`, in a bucket that
/// takes `requests` to list.
fn interval(idle: Duration, least: Duration, requests: u32) -> Duration {
    (idle / IDLE_TIME_PER_INTERVAL).min(MINUTE.max(IDLE_INTERVAL * requests)).max(least)
}

impl Prefixes {
    /// The prefix above `folder` that is listed whole, or else `folder` itself.
    fn covering(&self, folder: &Key) -> Key {
        let above = |key: &Key| (!key.as_ref().is_empty()).then(|| split(key).0);
        let is_whole = |key: &Key| self.listed.get(key)?.listing.as_ref().map(|one| one.is_whole);
        let mut ancestors = std::iter::successors(Some(folder.clone()), above);
        ancestors.find(|key| is_whole(key) == Some(true)).unwrap_or_else(|| folder.clone())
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
        Ok(self.object(key(file)?, self.stat(file)?.len))
    }

    fn open_unlisted(&self, file: &Path) -> io::Result<(Box<dyn ReadAt>, u64)> {
        let key = key(file)?;
        let found = self.client.runtime.block_on(self.client.store.head(&key));
        let len = found.map_err(|error| io::Error::other(self.client.explain(&error)))?.size;
        Ok((self.object(key, len), len))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bucket_that_is_long_idle_costs_at_most_a_request_in_ten_seconds() {
        let week = Duration::from_secs(7 * 86_400);
        for requests in [1, 6, 7, 1000, 5000] {
            assert!(interval(week, MIN_INTERVAL, requests) >= IDLE_INTERVAL * requests);
        }
    }

    #[test]
    fn the_interval_grows_with_the_idle_time() {
        let intervals = [0, 100, 3600]
            .map(|idle| interval(Duration::from_secs(idle), MIN_INTERVAL, 1).as_secs());
        assert_eq!(intervals, [2, 10, 60]);
    }
}
