//! The page, and the script and style sheet that it loads.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::LazyLock;

use askama::Template;

/// A file that the page loads from `assets/`.
pub struct Asset {
    pub name: &'static str,
    pub content_type: &'static str,
    pub body: &'static str,
}

static ASSETS: [Asset; 3] = [
    Asset {
        name: "app.js",
        content_type: "text/javascript; charset=utf-8",
        body: include_str!(concat!(env!("OUT_DIR"), "/app.js")),
    },
    Asset {
        name: "app.css",
        content_type: "text/css; charset=utf-8",
        body: include_str!(concat!(env!("OUT_DIR"), "/app.css")),
    },
    Asset {
        name: "icon.svg",
        content_type: "image/svg+xml",
        body: include_str!("../templates/icon.svg"),
    },
];

/// The source by which a content security policy allows the one inline script of `page.html`. If
/// that script changes, the browser's console gives the new hash.
pub const INLINE_SCRIPT_HASH: &str = "sha256-91HShAU0HP4rMtzhOIgTQ6Tv3UCRPK6S8B6bAuk2cuM=";

/// Part of every asset's URL, so that browsers can cache assets forever.
static VERSION: LazyLock<u64> = LazyLock::new(|| {
    let mut hasher = DefaultHasher::new();
    ASSETS.iter().for_each(|asset| asset.body.hash(&mut hasher));
    hasher.finish()
});

/// A hash of the assets. The page compares this with its own version to detect a server upgrade.
pub fn version() -> u64 {
    *VERSION
}

pub fn asset(name: &str) -> Option<&'static Asset> {
    ASSETS.iter().find(|asset| asset.name == name)
}

#[derive(Template)]
#[template(path = "page.html")]
struct Page<'a> {
    title: &'a str,
    start_view: Option<&'a str>,
    version: u64,
}

/// The page's HTML. All its URLs are relative, so the page works under any path prefix.
pub fn html(title: &str, start_view: Option<&str>) -> String {
    Page { title, start_view, version: version() }.to_string()
}
