//! Names a group of recorded ops by those that say most about it.

use std::cmp::Reverse;

use foldhash::HashSet;

use crate::text::shorten;

const MAX_NAMED: usize = 3;
const MAX_NAME: usize = 20;

/// These only pick, copy or rearrange values.
const MOVES: &str = "getitem setitem view view_as reshape reshape_as flatten unflatten squeeze \
    unsqueeze expand expand_as permute transpose t T contiguous clone detach copy to type type_as \
    float long int bool item unbind split chunk tensor zeros ones full empty zeros_like ones_like";
/// Nearly every computation has some of these.
const ARITHMETIC: &str = "add sub rsub mul div neg pow eq ne lt le gt ge and or invert";

fn interest(op: &str) -> usize {
    let is_in = |list: &str| list.split(' ').any(|name| name == op.trim_end_matches('_'));
    [MOVES, ARITHMETIC].into_iter().position(is_in).unwrap_or(2)
}

/// Such as `softmax, topk …`. `ops` are in the order of the flow.
pub(super) fn label<'a>(ops: impl Iterator<Item = &'a str>) -> String {
    let mut seen = HashSet::default();
    let mut named: Vec<(usize, &str)> = ops.filter(|&op| seen.insert(op)).enumerate().collect();
    named.sort_by_cached_key(|&(_, op)| Reverse(interest(op)));
    let telling = named.iter().take_while(|(_, op)| interest(op) > 0).count();
    named.truncate(if telling == 0 { MAX_NAMED } else { telling.min(MAX_NAMED) });
    named.sort_unstable();
    let names: Vec<_> = named.iter().map(|(_, op)| shorten(op, MAX_NAME)).collect();
    names.join(", ") + if named.len() < seen.len() { " …" } else { "" }
}
