//! Hashes that are the same in every process.

use std::hash::{BuildHasher, Hash};

use foldhash::quality::FixedState;

/// It may differ between platforms and releases, so it must not reach a snapshot.
pub(crate) fn hash(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}

/// XXH3, which is the same on every platform and in every release. Users commit these.
pub(crate) fn digest(bytes: &[u8]) -> u64 {
    xxhash_rust::xxh3::xxh3_64(bytes)
}
