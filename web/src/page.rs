//! The page, and the scripts and style sheet that it loads.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::LazyLock;

use askama::Template;

/// A file that the page loads from `assets/`.
pub struct Asset {
    pub content_type: &'static str,
    pub body: &'static str,
}

// `BUNDLES` has the name and text of each script and of the style sheet. A script is named by its hash.
include!(concat!(env!("OUT_DIR"), "/assets.rs"));

fn files() -> impl Iterator<Item = (&'static str, &'static str)> {
    BUNDLES.iter().copied().chain([("icon.svg", include_str!("../templates/icon.svg"))])
}

/// The source by which a content security policy allows the one inline script of `page.html`. If
/// that script changes, the browser's console gives the new hash.
pub const INLINE_SCRIPT_HASH: &str = "sha256-91HShAU0HP4rMtzhOIgTQ6Tv3UCRPK6S8B6bAuk2cuM=";

/// Part of the URL of every other asset, so that browsers can cache assets forever.
static VERSION: LazyLock<u64> = LazyLock::new(|| {
    let mut hasher = DefaultHasher::new();
    files().for_each(|file| file.hash(&mut hasher));
    hasher.finish()
});

/// A hash of the assets. The page compares this with its own version to detect a server upgrade.
pub fn version() -> u64 {
    *VERSION
}

pub fn asset(name: &str) -> Option<Asset> {
    let content_type = match name.rsplit_once('.')?.1 {
        "js" => "text/javascript; charset=utf-8",
        "css" => "text/css; charset=utf-8",
        _ => "image/svg+xml",
    };
    files().find(|(own, _)| *own == name).map(|(_, body)| Asset { content_type, body })
}

#[derive(Template)]
#[template(path = "page.html")]
struct Page<'a> {
    title: &'a str,
    start_view: Option<&'a str>,
    script: &'a str,
    version: u64,
}

/// The page's HTML. All its URLs are relative, so the page works under any path prefix.
pub fn html(title: &str, start_view: Option<&str>) -> String {
    Page { title, start_view, script: MAIN_SCRIPT, version: version() }.to_string()
}
