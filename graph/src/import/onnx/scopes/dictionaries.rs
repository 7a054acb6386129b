//! TorchScript calls the item `heads.a` of a dictionary just `a`. Its weights have the whole name.

use foldhash::HashMap;

use super::Scopes;
use super::paths::{Origin, Paths, Segment};

impl<'a> Scopes<'a> {
    pub(super) fn name_dictionary_items(&self, paths: &mut Paths<'a>) {
        let traced = paths.iter().filter(|(origin, _)| matches!(origin, Origin::Traced(_)));
        let names = |path: &[Segment<'a>]| Vec::from_iter(path.iter().map(|it| it.name));
        // The whole name of the last module of each path, or `None` if its weights disagree.
        let mut known: HashMap<Vec<&str>, Option<&str>> = HashMap::default();
        for (_, path) in traced {
            let short = names(&path.segments);
            let mut owners: Vec<&str> = path.nodes.iter().flat_map(|&it| self.owners(it)).collect();
            owners.dedup();
            for whole in owners.into_iter().filter_map(|owner| whole_names(&short, owner)) {
                for (level, name) in whole.into_iter().enumerate() {
                    let entry = known.entry(short[..=level].into()).or_insert(Some(name));
                    entry.take_if(|other| *other != name);
                }
            }
        }
        for (_, path) in paths.iter_mut().filter(|_| !known.is_empty()) {
            let short = names(&path.segments);
            for (level, segment) in path.segments.iter_mut().enumerate() {
                if let Some(&Some(name)) = known.get(&short[..=level]) {
                    segment.name = name;
                }
            }
        }
    }
}

/// Cuts the dotted name `owner` after each name of `path`, if it has them all.
fn whole_names<'a>(path: &[&str], owner: &'a str) -> Option<Vec<&'a str>> {
    let mut rest = owner;
    let mut cut = |name: &str| {
        let mut starts = [0].into_iter().chain(rest.match_indices('.').map(|(dot, _)| dot + 1));
        let after = starts.find_map(|start| {
            rest[start..].strip_prefix(name).filter(|it| it.is_empty() || it.starts_with('.'))
        })?;
        let whole = &rest[..rest.len() - after.len()];
        rest = after.get(1..).unwrap_or("");
        Some(whole)
    };
    path.iter().map(|name| cut(name)).collect()
}
