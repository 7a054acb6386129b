//! Gives the cache its version: a hash of this crate's source, since any change to a decoder may
//! change what a log is found to hold.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::{fs, io};

fn main() -> io::Result<()> {
    let (mut pending, mut hasher) = (vec![PathBuf::from("src")], DefaultHasher::new());
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            for entry in fs::read_dir(path)? {
                pending.push(entry?.path());
            }
            pending.sort();
        } else {
            fs::read(path)?.hash(&mut hasher);
        }
    }
    println!("cargo::rerun-if-changed=src");
    println!("cargo::rustc-env=SCOPEBOARD_SOURCE_HASH={:016x}", hasher.finish());
    Ok(())
}
