//! Guesses what a path that does not exist was meant to be.

use std::fs;
use std::path::{Path, PathBuf};

/// A folder with more entries than this is not searched further.
const MAX_ENTRIES: usize = 20_000;

/// An existing path that differs from the absolute path `typed` by a slip in each missing part, or
/// a bucket's address with all its slashes. `None` if `typed` exists.
pub fn similar_path(typed: &Path) -> Option<PathBuf> {
    if !typed.is_absolute() || !matches!(typed.try_exists(), Ok(false)) {
        return None;
    }
    let existing = typed.ancestors().find(|path| path.exists())?;
    let missing = typed.strip_prefix(existing).ok()?;
    if let Some((scheme, rest)) = missing.to_str()?.split_once(":/")
        && ["s3", "gs"].contains(&scheme)
    {
        return Some(format!("{scheme}://{rest}").into());
    }
    missing.iter().try_fold(existing.to_owned(), |folder, part| {
        let wanted = part.to_str()?.to_lowercase();
        let entries = fs::read_dir(&folder).ok()?.take(MAX_ENTRIES).flatten();
        let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
        let scored = names.map(|name| (strsim::osa_distance(&wanted, &name.to_lowercase()), name));
        // `run8` is not a slip for `run7`: it is the next run.
        let digits = |name: &str| String::from_iter(name.chars().filter(char::is_ascii_digit));
        let (distance, name) = scored.filter(|(_, name)| digits(name) == digits(&wanted)).min()?;
        (distance <= (name.chars().count() / 3).min(2)).then(|| folder.join(name))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slips_are_corrected_and_other_names_are_not() {
        let root = tempfile::tempdir().unwrap();
        fs::create_dir_all(root.path().join("runs/baseline7")).unwrap();
        let similar = |typed| similar_path(&root.path().join(typed));
        assert_eq!(similar("rnus/Baselin7"), Some(root.path().join("runs/baseline7")));
        assert_eq!(similar("s3:/bucket/runs"), Some("s3://bucket/runs".into()));
        assert_eq!(["runs", "logs", "runs/baseline8"].map(similar), [None, None, None]);
    }
}
