//! Reads an object in ranges, with few requests and no byte fetched twice while it is open.

use std::collections::{HashMap, VecDeque};
use std::io::{self, Read};
use std::ops::Range;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use bytes::Bytes;
use object_store::path::Path as Key;
use object_store::{ObjectStore, ObjectStoreExt};

use super::client::Client;
use crate::source::ReadAt;
use crate::sync::lock;

/// Each sequential read fetches twice as much as the one before, up to this.
const MAX_RANGE: usize = 4 << 20;
const RANGES_KEPT: usize = 8;
const MAX_PAUSE: Duration = Duration::from_secs(600);

pub struct Object {
    pub client: Arc<Client>,
    pub failures: Arc<Failures>,
    pub key: Key,
    pub len: u64,
    /// Each with its offset, the latest first.
    pub fetched: Mutex<VecDeque<(u64, Bytes)>>,
}

impl ReadAt for Object {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        if offset >= self.len || buffer.is_empty() {
            return Ok(0);
        }
        let mut size = buffer.len();
        for (start, bytes) in lock(&self.fetched).iter() {
            match offset.checked_sub(*start).and_then(|skip| bytes.get(skip as usize..)) {
                Some([]) => size = size.max((2 * bytes.len()).min(MAX_RANGE)),
                Some(mut held) => return held.read(buffer),
                None => {}
            }
        }
        let bytes = self.fetch(offset..self.len.min(offset + size as u64))?;
        let mut fetched = lock(&self.fetched);
        fetched.push_front((offset, bytes.clone()));
        fetched.truncate(RANGES_KEPT);
        (&*bytes).read(buffer)
    }
}

impl Object {
    /// A missing object gives an ordinary error. Only the next listing confirms that it is gone.
    fn fetch(&self, range: Range<u64>) -> io::Result<Bytes> {
        self.failures.with_backoff(&self.key, || {
            let (key, range) = (&self.key, &range);
            let get = |store: Arc<dyn ObjectStore>| async move {
                store.get_range(key, range.clone()).await
            };
            self.client.runtime.block_on(self.client.ask(get))
        })
    }
}

/// The objects that failed to be read. They are retried less and less often, since a refused
/// request is billed too.
#[derive(Default)]
pub struct Failures(Mutex<HashMap<Key, Failure>>);

struct Failure {
    since: Instant,
    retry: Instant,
    message: String,
}

impl Failures {
    /// The pause before a retry is as long as the object has been failing.
    fn with_backoff(
        &self,
        key: &Key,
        fetch: impl FnOnce() -> Result<Bytes, String>,
    ) -> io::Result<Bytes> {
        if let Some(failure) =
            lock(&self.0).get(key).filter(|failure| Instant::now() < failure.retry)
        {
            return Err(io::Error::other(failure.message.clone()));
        }
        let result = fetch();
        let (mut failures, now) = (lock(&self.0), Instant::now());
        let since = failures.remove(key).map_or(now, |failure| failure.since);
        if let Err(message) = &result {
            let retry = now + (now - since).min(MAX_PAUSE);
            failures.insert(key.clone(), Failure { since, retry, message: message.clone() });
        }
        result.map_err(io::Error::other)
    }
}
