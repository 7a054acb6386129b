//! When each prefix of a bucket is listed again. A bucket reports no changes, so finding a new run
//! soon and making few requests pull against each other.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use object_store::path::Path as Key;

use super::listing::{Listing, split};

/// A prefix is listed again after the time since it last changed, divided by this.
const IDLE_TIME_PER_INTERVAL: u32 = 10;
/// A new run is found within this time, as long as that takes at most `REQUESTS_PER_SEARCH` requests.
const SEARCH_INTERVAL: Duration = Duration::from_secs(45);
const REQUESTS_PER_SEARCH: u32 = 225;
/// Prefixes with no logs wait this long for each request of a full listing, and at least a minute.
const DATASET_INTERVAL: Duration = Duration::from_secs(10);
const MINUTE: Duration = Duration::from_secs(60);

#[derive(Default)]
pub struct Prefixes {
    pub listed: HashMap<Key, Listed>,
    /// How many requests it takes to list them all, and to list those that hold logs.
    requests: u32,
    log_requests: u32,
}

pub struct Listed {
    /// The last listing that succeeded.
    pub listing: Option<Arc<Listing>>,
    /// Why the last attempt failed, if it did.
    pub error: Option<String>,
    /// How long it had been unchanged at that attempt, and when that was.
    idle: Duration,
    at: Instant,
    pub is_running: bool,
    /// Whether it is the logdir, or has had logs in or below it.
    pub leads_to_logs: bool,
    /// Whether it has been listed more than once, so that a folder that is found in it now is new.
    is_followed: bool,
}

fn above(key: &Key) -> impl Iterator<Item = Key> + use<> {
    let parent = |key: &Key| (!key.as_ref().is_empty()).then(|| split(key).0);
    std::iter::successors(parent(key), parent)
}

impl Prefixes {
    /// The prefix above `folder` that is listed whole, or else `folder` itself.
    pub fn covering(&self, folder: &Key) -> Key {
        let is_whole = |key: &Key| self.listed.get(key)?.listing.as_ref().map(|one| one.is_whole);
        let mut ancestors = [folder.clone()].into_iter().chain(above(folder));
        ancestors.find(|key| is_whole(key) == Some(true)).unwrap_or_else(|| folder.clone())
    }

    /// Records an attempt to list `prefix`.
    pub fn update(&mut self, prefix: &Key, fetched: Result<Listing, String>) {
        let before = self.listed.remove(prefix);
        let old = before.as_ref().and_then(|before| before.listing.clone());
        let (listing, error) = match fetched {
            Ok(listing) => (Some(Arc::new(listing)), None),
            Err(error) => (old.clone(), Some(error)),
        };
        let newest = listing.as_ref().and_then(|listing| listing.newest);
        let parent = above(prefix).next().and_then(|parent| self.listed.get(&parent));
        let idle = match (&before, newest) {
            (Some(before), _) if listing == old && error == before.error => {
                before.idle.saturating_add(before.at.elapsed())
            }
            (Some(_), _) => Duration::ZERO,
            // At first, only the bucket's clock can tell.
            (None, Some(newest)) => newest.elapsed().unwrap_or_default(),
            // A folder with no logs that was there from the start is a dataset.
            (None, None) if error.is_none() && parent.is_some_and(|it| !it.is_followed) => {
                Duration::MAX
            }
            (None, None) => Duration::ZERO,
        };
        let was_leading = before.as_ref().is_some_and(|before| before.leads_to_logs);
        let leads_to_logs = was_leading || newest.is_some() || parent.is_none();
        for ancestor in above(prefix).filter(|_| newest.is_some()) {
            self.listed.entry(ancestor).and_modify(|listed| listed.leads_to_logs = true);
        }
        let cost = |listing: &Option<Arc<Listing>>, only_logs: bool| {
            listing
                .as_ref()
                .filter(|it| !only_logs || it.newest.is_some())
                .map_or(0, |it| it.requests)
        };
        self.requests = self.requests + cost(&listing, false) - cost(&old, false);
        self.log_requests = self.log_requests + cost(&listing, true) - cost(&old, true);
        let (at, is_followed) = (Instant::now(), before.is_some());
        let listed =
            Listed { listing, error, idle, at, is_running: false, leads_to_logs, is_followed };
        self.listed.insert(prefix.clone(), listed);
    }

    /// `min_interval` is the least time between two listings, for each request that they take.
    pub fn is_due(&self, listed: &Listed, min_interval: Duration, now: Instant) -> bool {
        !listed.is_running
            && now.saturating_duration_since(listed.at) >= self.interval(listed, min_interval)
    }

    fn interval(&self, listed: &Listed, min_interval: Duration) -> Duration {
        let own = listed.listing.as_ref().map_or(1, |listing| listing.requests);
        let holds_logs = listed.listing.as_ref().is_some_and(|listing| listing.newest.is_some());
        let search =
            |requests: u32| SEARCH_INTERVAL.max(SEARCH_INTERVAL * requests / REQUESTS_PER_SEARCH);
        let longest = match listed.leads_to_logs {
            true if holds_logs => search(self.log_requests),
            // One level of folders shows a new run among them, however large the others are.
            true => search(own),
            false => MINUTE.max(DATASET_INTERVAL * self.requests),
        };
        let wanted = (listed.idle / IDLE_TIME_PER_INTERVAL).max(min_interval.saturating_mul(own));
        wanted.min(longest).max(min_interval)
    }
}

#[cfg(test)]
mod tests {
    use std::time::SystemTime;

    use super::*;

    const WEEK: u64 = 7 * 86_400;

    /// Each prefix has its requests and the age of its newest log. Gives their intervals in seconds.
    fn intervals(all: &[(&str, u32, Option<u64>)]) -> Vec<u64> {
        let mut prefixes = Prefixes::default();
        for &(key, requests, age) in all {
            let newest = age.map(|age| SystemTime::now() - Duration::from_secs(age));
            prefixes.update(&key.into(), Ok(Listing { requests, newest, ..Listing::default() }));
        }
        prefixes.listed.values_mut().for_each(|listed| {
            listed.idle = listed.idle.max(Duration::from_secs(all[0].2.unwrap_or(WEEK)))
        });
        let interval =
            |key: &str| prefixes.interval(&prefixes.listed[&key.into()], Duration::from_secs(2));
        all.iter().map(|(key, ..)| interval(key).as_secs()).collect()
    }

    #[test]
    fn the_interval_grows_with_the_idle_time() {
        let interval = |idle| intervals(&[("logs", 1, Some(idle))])[0];
        assert_eq!([0, 100, 3600].map(interval), [2, 10, 45]);
    }

    #[test]
    fn every_folder_that_leads_to_logs_is_searched_within_a_minute_and_a_dataset_seldom() {
        let all = [("", 1, None), ("data", 900, None), ("lab", 3, None), ("lab/a", 90, Some(WEEK))];
        assert_eq!(intervals(&all), [45, 9940, 45, 45]);
    }

    #[test]
    fn a_huge_archive_costs_five_requests_a_second_and_its_top_level_is_still_searched() {
        let all = [("", 10, None), ("a", 4000, Some(WEEK)), ("b", 1000, Some(WEEK))];
        assert_eq!(intervals(&all), [45, 1000, 1000]);
    }
}
