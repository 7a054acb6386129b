//! Lists in the page's address, as `web/client/state/lists.ts` writes them.

use std::iter;

pub fn print_list(items: &[impl AsRef<str>]) -> String {
    let escape = |item: &str| match item {
        "" => "~e".into(),
        _ => item.replace('~', "~~").replace(',', "~c"),
    };
    Vec::from_iter(items.iter().map(|item| escape(item.as_ref()))).join(",")
}

pub fn parse_list(text: &str) -> Vec<String> {
    let unescape = |item: &str| -> String {
        let mut chars = item.chars();
        let next = || match chars.next()? {
            '~' => Some(match chars.next() {
                Some('c') => Some(','),
                Some('e') => None,
                other => other.or(Some('~')),
            }),
            plain => Some(Some(plain)),
        };
        iter::from_fn(next).flatten().collect()
    };
    if text.is_empty() { Vec::new() } else { text.split(',').map(unescape).collect() }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn a_list_is_read_as_it_was_written(items in prop::collection::vec("[~,ce实]{0,4}", 0..4)) {
            prop_assert_eq!(parse_list(&print_list(&items)), items);
        }
    }
}
