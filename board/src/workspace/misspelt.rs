//! Finds the unknown keys that are probably misspellings of known ones.

use toml_edit::{Item, Key, Table, TableLike};

const TOP_KEYS: &str = "version trials aliases derived tags views";
/// For each section whose entries are tables, the keys of an entry.
const ENTRY_KEYS: [(&str, &str); 3] = [
    ("trials", "name note labels star color hidden join apart expected"),
    ("tags", "role better held_out"),
    ("views", VIEW_KEYS),
];
/// The keys of the page's address.
const VIEW_KEYS: &str = "a aliases axes b band bands brush closed collapsed colors columns combine \
    compare-tag differ family family-step figure figure-caption figure-height figure-labels \
    figure-legend figure-lines figure-row figure-size figure-smooth figure-title finding folded \
    full graph graph-color graph-run group logx logy masks matters metrics moved nobranches node \
    open open-all outliers pins plain result rule runs saved search sections size smooth sort stat \
    steps sx sy table tags ticked trace view where window x zoom";

/// Each such key, with the key that it resembles.
pub(super) fn keys(root: &Table) -> impl Iterator<Item = (&Key, &'static str)> {
    let in_entries = ENTRY_KEYS.into_iter().flat_map(|(section, known)| {
        let entries = root.get(section).and_then(Item::as_table_like).into_iter();
        let entries = entries.flat_map(|all| all.iter().filter_map(|(_, one)| one.as_table_like()));
        entries.flat_map(move |entry| in_table(entry, known))
    });
    in_table(root, TOP_KEYS).chain(in_entries)
}

fn in_table<'a>(
    table: &'a dyn TableLike,
    known: &'static str,
) -> impl Iterator<Item = (&'a Key, &'static str)> {
    let unknown = table.iter().filter(move |(key, _)| known.split(' ').all(|own| own != *key));
    unknown.filter_map(move |(key, _)| Some((table.key(key)?, resembled(key, known)?)))
}

/// A longer key may be further off, and a word may have an ending, as `smoothing` has.
fn resembled(typed: &str, known: &'static str) -> Option<&'static str> {
    let typed = typed.to_lowercase();
    let near = known.split(' ').filter_map(|key| {
        let ending = typed.strip_prefix(key).filter(|_| key.len() > 3);
        let has_ending = ending.is_some_and(|end| ["ing", "ed", "red"].contains(&end));
        let distance = strsim::osa_distance(&typed, key);
        (has_ending || distance <= (key.len() / 3).min(2)).then_some((distance, key))
    });
    near.min().map(|(_, key)| key)
}
