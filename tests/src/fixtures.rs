//! The logs that real producers wrote.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

const LOGS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/logs");

/// The logdir of one case in `fixtures/logs`.
pub fn fixture(name: &str) -> PathBuf {
    let archive = Path::new(LOGS).join(format!("{name}.tar"));
    if !archive.exists() {
        return Path::new(LOGS).join(name);
    }
    let unpacked = crate::board::profile_dir().join("fixtures").join(name);
    if !unpacked.exists() {
        let staging = tempfile::tempdir_in(crate::board::profile_dir()).unwrap();
        tar::Archive::new(File::open(archive).unwrap()).unpack(staging.path()).unwrap();
        fs::create_dir_all(unpacked.parent().unwrap()).unwrap();
        let moved = fs::rename(staging.path().join(name), &unpacked);
        assert!(unpacked.exists(), "neither this test nor another unpacked {name}: {moved:?}");
    }
    unpacked
}

/// Every case in `fixtures/logs`.
pub fn fixture_names() -> Vec<String> {
    let mut names: Vec<String> = fs::read_dir(LOGS)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| {
            path.join("expected.json").exists() || path.extension() == Some("tar".as_ref())
        })
        .map(|path| path.file_stem().unwrap().to_str().unwrap().to_owned())
        .collect();
    names.sort();
    assert!(!names.is_empty(), "no fixtures in {LOGS}");
    names
}

/// The logdir of one case in `fixtures/faults`.
pub fn fault(name: &str) -> PathBuf {
    Path::new(LOGS).with_file_name("faults").join(name)
}

/// A project folder in `fixtures/trackers`, as a trainer left it.
pub fn tracker(name: &str) -> PathBuf {
    Path::new(LOGS).with_file_name("trackers").join(name)
}

/// An archive in `fixtures/trackers`, such as `trackio/0.47.0`, unpacked.
pub fn packed_tracker(name: &str) -> tempfile::TempDir {
    let (folder, archive) = (tempfile::tempdir().unwrap(), tracker(&format!("{name}.tar.gz")));
    let unpacked = flate2::read::GzDecoder::new(File::open(archive).unwrap());
    tar::Archive::new(unpacked).unpack(folder.path()).unwrap();
    folder
}

/// A file or folder in `fixtures/models`.
pub fn model(name: &str) -> PathBuf {
    Path::new(LOGS).with_file_name("models").join(name)
}
