//! The rules on dependencies in `docs/architecture.md` hold.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use regex::Regex;
use scopeboard_tests::stdout_of;

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// The packages that `package` depends on, directly or not.
fn dependencies(package: &str) -> Vec<String> {
    let flags = ["tree", "--locked", "--all-features", "--edges=no-dev", "--prefix=none", "-p"];
    let tree = stdout_of(Command::new(env!("CARGO")).args(flags).arg(package).current_dir(root()));
    tree.lines().skip(1).filter_map(|line| Some(line.split_once(' ')?.0.into())).collect()
}

/// The Rust files below `folder` that match `pattern`, apart from those below `allowed`.
fn files_matching(pattern: &str, folder: &str, allowed: &str) -> Vec<PathBuf> {
    let (pattern, allowed) = (Regex::new(pattern).unwrap(), root().join(allowed));
    let (mut pending, mut found) = (vec![root().join(folder)], Vec::new());
    while let Some(path) = pending.pop() {
        if path.is_dir() && path != allowed {
            pending.extend(fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension() == Some("rs".as_ref())
            && pattern.is_match(&fs::read_to_string(&path).unwrap())
        {
            found.push(path);
        }
    }
    found
}

#[test]
fn no_crate_depends_on_what_it_must_not() {
    for (package, forbidden) in [
        ("scopeboard-writer", "scopeboard(-.*)?"),
        ("scopeboard-core", "scopeboard(-(reader|graph|web))?"),
        ("scopeboard-reader", "clap|axum|askama|scopeboard(-(graph|web))?"),
        ("scopeboard-graph", "clap|axum|askama|tokio|scopeboard(-(reader|web))?"),
        ("scopeboard-web", "scopeboard"),
    ] {
        let forbidden = Regex::new(&format!("^({forbidden})$")).unwrap();
        let mut all = dependencies(package);
        assert!(!all.is_empty(), "{package}");
        all.retain(|name| forbidden.is_match(name));
        assert!(all.is_empty(), "{package} depends on {all:?}");
    }
}

#[test]
fn protobuf_ends_at_the_formats_and_frameworks_end_at_the_importers() {
    let (protobuf, frameworks) = (r"\bprost\b|\bproto::", "(?i)pytorch|keras");
    for (pattern, folder, allowed) in [
        (protobuf, "reader/src", "reader/src/format"),
        (protobuf, "board/src", "nothing"),
        (protobuf, "graph/src", "graph/src/import"),
        (frameworks, "graph/src", "graph/src/import"),
    ] {
        let found = files_matching(pattern, folder, allowed);
        assert!(found.is_empty(), "{pattern} is in {found:?}");
    }
    assert!(!files_matching(protobuf, "reader/src", "nothing").is_empty());
}
