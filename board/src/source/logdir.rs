//! The places that the user named, and the names of what lies in them.

use std::fmt::{self, Write};
use std::io;
use std::path::{self, Path, PathBuf};

/// One or more folders and event files. Runs are named by their path below the deepest folder
/// that holds them all, which for a single folder is that folder.
#[derive(Clone, Debug)]
pub struct Logdir {
    typed: Vec<PathBuf>,
    base: PathBuf,
    roots: Vec<Root>,
}

/// An absolute path to search.
#[derive(Clone, Debug)]
pub enum Root {
    /// It need not exist yet.
    Folder(PathBuf),
    File(PathBuf),
}

impl Root {
    pub fn path(&self) -> &Path {
        let (Self::Folder(path) | Self::File(path)) = self;
        path
    }

    fn folder(&self) -> &Path {
        match self {
            Self::Folder(path) => path,
            Self::File(path) => path.parent().unwrap_or(path),
        }
    }
}

impl Logdir {
    pub fn new(paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> io::Result<Self> {
        let typed: Vec<PathBuf> = paths.into_iter().map(Into::into).collect();
        // Collecting the components drops a final slash, which would hide that a path is a link.
        let absolute = |typed| Ok(path::absolute(typed)?.components().collect());
        let mut paths = typed.iter().map(absolute).collect::<io::Result<Vec<PathBuf>>>()?;
        paths.sort();
        paths.dedup_by(|inner, outer| {
            inner.strip_prefix(outer).is_ok_and(|below| below.iter().all(|part| part != ".."))
        });
        let root =
            |path: PathBuf| if path.is_file() { Root::File(path) } else { Root::Folder(path) };
        let roots: Vec<Root> = paths.into_iter().map(root).collect();
        let base = roots
            .iter()
            .take(1)
            .flat_map(|first| first.folder().ancestors())
            .find(|base| roots.iter().all(|root| root.folder().starts_with(base)))
            .map(Path::to_owned)
            .unwrap_or_default();
        Ok(Self { typed, base, roots })
    }

    pub fn roots(&self) -> &[Root] {
        &self.roots
    }

    pub fn base(&self) -> &Path {
        &self.base
    }

    /// The paths as the user gave them.
    pub fn typed(&self) -> &[PathBuf] {
        &self.typed
    }

    pub fn relative<'a>(&self, path: &'a Path) -> &'a Path {
        path.strip_prefix(&self.base).unwrap_or(path)
    }

    /// The name of the run in `folder`: its relative path with `/` on every platform, or `.`.
    pub fn run_name(&self, folder: &Path) -> String {
        let parts: Vec<_> = self.relative(folder).iter().map(path_text).collect();
        if parts.is_empty() { ".".into() } else { parts.join("/") }
    }
}

/// A path as text. Bytes that are not UTF-8 become `\xNN`, so that different names stay different.
pub fn path_text(path: &(impl AsRef<Path> + ?Sized)) -> String {
    let mut text = String::new();
    for chunk in path.as_ref().as_os_str().as_encoded_bytes().utf8_chunks() {
        text += chunk.valid();
        write!(text, "{}", chunk.invalid().escape_ascii()).expect("a String takes any text");
    }
    text
}

/// The paths as the user gave them.
impl fmt::Display for Logdir {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.typed.iter().map(path_text).collect::<Vec<_>>().join(", "))
    }
}
