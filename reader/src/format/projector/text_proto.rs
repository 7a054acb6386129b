//! Reads protobuf's text format, with no schema.

use std::sync::LazyLock;

use regex::Regex;
use regex::bytes::{Captures, Regex as ByteRegex};

const MAX_DEPTH: usize = 16;

#[derive(Debug, Default)]
pub(super) struct Message {
    values: Vec<(String, String)>,
    messages: Vec<(String, Message)>,
}

impl Message {
    pub fn all<'a>(&'a self, field: &'a str) -> impl Iterator<Item = &'a str> {
        self.values.iter().filter(move |(name, _)| name == field).map(|(_, value)| &**value)
    }

    /// `None` if the field is missing or empty.
    pub fn get(&self, field: &str) -> Option<String> {
        self.all(field).last().filter(|value| !value.is_empty()).map(Into::into)
    }

    pub fn messages<'a>(&'a self, field: &'a str) -> impl Iterator<Item = &'a Self> {
        self.messages.iter().filter(move |(name, _)| name == field).map(|(_, message)| message)
    }
}

/// An error names the line.
pub(super) fn parse(text: &str) -> Result<Message, String> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"#.*|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|[0-9A-Za-z_.+-]+|\S"#)
            .expect("it is valid")
    });
    // The messages that are open, each with the name of its field.
    let mut open = vec![(String::new(), Message::default())];
    let (mut field, mut is_in_list) = (None::<&str>, false);
    for found in TOKEN.find_iter(text).filter(|found| !found.as_str().starts_with('#')) {
        let (token, depth) = (found.as_str(), open.len());
        let is_word = token.starts_with(|c: char| c.is_ascii_alphanumeric() || "_.+-".contains(c));
        let is_string = token.len() > 1 && token.starts_with(['"', '\'']);
        match (token, field) {
            ("," | ";", _) | (":", Some(_)) => {}
            ("[", Some(_)) if !is_in_list => is_in_list = true,
            ("]", Some(_)) if is_in_list => (field, is_in_list) = (None, false),
            ("{" | "<", Some(name)) if depth < MAX_DEPTH && !is_in_list => {
                open.push((name.into(), Message::default()));
                field = None;
            }
            ("}" | ">", None) if depth > 1 => {
                let closed = open.remove(depth - 1);
                open[depth - 2].1.messages.push(closed);
            }
            (_, None) if is_word => field = Some(token),
            (_, Some(name)) if is_word || is_string => {
                let value = if is_word { token.into() } else { unquote(token) };
                open[depth - 1].1.values.push((name.into(), value));
                field = field.filter(|_| is_in_list);
            }
            _ => {
                let line = text[..found.start()].matches('\n').count() + 1;
                return Err(format!("line {line} has {token:.40} where it is not expected"));
            }
        }
    }
    match (open.pop(), field) {
        (Some((_, message)), None) if open.is_empty() => Ok(message),
        _ => Err("it ends in the middle of an entry".into()),
    }
}

/// A backslash that begins no escape is kept, as in a Windows path that was typed by hand.
fn unquote(token: &str) -> String {
    static ESCAPE: LazyLock<ByteRegex> = LazyLock::new(|| {
        ByteRegex::new(r#"\\([0-3][0-7]{2}|x[0-9a-fA-F]{2}|[nrt"'\\])"#).expect("it is valid")
    });
    let byte = |found: &Captures<'_>| {
        let number = |digits, radix| u8::from_str_radix(str::from_utf8(digits).ok()?, radix).ok();
        [match &found[1] {
            b"n" => b'\n',
            b"r" => b'\r',
            b"t" => b'\t',
            &[other] => other,
            [b'x', digits @ ..] => number(digits, 16).unwrap_or_default(),
            digits => number(digits, 8).unwrap_or_default(),
        }]
    };
    String::from_utf8_lossy(&ESCAPE.replace_all(&token.as_bytes()[1..token.len() - 1], byte)).into()
}
