//! The text on a node and beside it. The drawing says more than the outline, whose text is fixed.

mod drawing;
mod outline;
mod sizes;

use crate::text::shorten;

const MAX_LABEL: usize = 40;
/// The most embedded ops listed on each side of a node.
const MAX_EMBEDDED: usize = 3;

#[derive(Default)]
pub(crate) struct Caption {
    pub label: String,
    /// A second, smaller line, which may be empty.
    pub detail: String,
    /// The embedded ops on its left.
    pub arguments: Vec<String>,
    /// The embedded ops on its right.
    pub summaries: Vec<String>,
    /// For the op that failed, the lines on its right that say why.
    pub error: Vec<String>,
}

fn joined<'a>(parts: impl IntoIterator<Item = &'a str>) -> String {
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" · ")
}

/// Each line has at most `length` characters.
fn embedded_lines(texts: &[impl AsRef<str>], length: usize) -> Vec<String> {
    let shown = if texts.len() > MAX_EMBEDDED { MAX_EMBEDDED - 1 } else { texts.len() };
    let rest = (shown < texts.len()).then(|| format!("{} more", texts.len() - shown));
    texts[..shown].iter().map(|text| shorten(text.as_ref(), length)).chain(rest).collect()
}
