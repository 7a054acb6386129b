//! Keeps the comments of keys that an edit removes. Each function takes or gives whole lines.

use toml_edit::{Decor, DocumentMut, Item, RawString, TableLike, Value};

/// The comments above, beside and inside a key.
pub(super) fn of_entry(table: &dyn TableLike, key: &str) -> String {
    let Some((key, item)) = table.get_key_value(key) else { return String::new() };
    let of_table = |table: &toml_edit::Table| around(table.decor()) + &of_entries(table);
    around(key.leaf_decor())
        + &match item {
            Item::Value(value) => inside(value) + &around(value.decor()),
            Item::Table(table) => of_table(table),
            Item::ArrayOfTables(tables) => tables.iter().map(of_table).collect(),
            Item::None => String::new(),
        }
}

/// The comments between the brackets of an array or an inline table.
pub(super) fn inside(value: &Value) -> String {
    match value {
        Value::Array(items) => {
            let of_items = items.iter().map(|item| inside(item) + &around(item.decor()));
            of_items.chain([lines(items.trailing())]).collect()
        }
        Value::InlineTable(table) => of_entries(table) + &lines(table.trailing()),
        _ => String::new(),
    }
}

/// Puts `comments` above the header of `item`, and empties them, if it has a header.
pub(super) fn move_to_header(comments: &mut String, item: &mut Item) {
    let Item::Table(table) = item else { return };
    if !(comments.is_empty() || table.is_dotted() || table.is_implicit()) {
        let above = table.decor().prefix().and_then(RawString::as_str).unwrap_or("\n");
        let above = format!("{above}{}", std::mem::take(comments));
        table.decor_mut().set_prefix(above);
    }
}

pub(super) fn append_to_document(document: &mut DocumentMut, comments: &str) {
    if !comments.is_empty() {
        let before = document.trailing().as_str().unwrap_or_default().trim_end();
        document.set_trailing(format!("{before}\n{comments}"));
    }
}

fn of_entries(table: &dyn TableLike) -> String {
    table.iter().map(|(key, _)| of_entry(table, key)).collect()
}

fn around(decor: &Decor) -> String {
    decor.prefix().into_iter().chain(decor.suffix()).map(lines).collect()
}

/// `space` is the text between two tokens.
fn lines(space: &RawString) -> String {
    let all = space.as_str().unwrap_or_default().lines().map(str::trim);
    all.filter(|line| line.starts_with('#')).flat_map(|line| [line, "\n"]).collect()
}
