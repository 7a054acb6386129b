//! An op's attributes. A value may stay encoded until it is shown or compared.

use bytes::Bytes;

use crate::hash::{digest, hash};
use crate::text::shorten;

/// The most characters shown of one string.
pub(crate) const MAX_TEXT: usize = 200;

#[derive(Clone, Debug)]
pub(crate) struct Attribute {
    pub name: Box<str>,
    pub value: AttributeValue,
    /// The framework set it for its own use, so comparisons ignore it.
    pub internal: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum AttributeValue {
    Text(String),
    /// A slice of the file. Decoding every value would take kilobytes per op, and copy every weight.
    Encoded(Bytes, &'static Decoder),
}

/// A format's functions for its encoded values.
#[derive(Debug)]
pub(crate) struct Decoder {
    pub describe: fn(&[u8]) -> String,
    pub fingerprint: fn(&[u8]) -> u64,
    /// Short text that differs for any two values that differ. See [`abridge`].
    pub exact: fn(&[u8]) -> String,
}

/// `text`, if it is short and `is_whole`. Otherwise a part of it, and a digest of the whole `value`.
pub(crate) fn abridge(text: &str, value: &[u8], is_whole: bool) -> String {
    if is_whole && text.chars().nth(MAX_TEXT).is_none() {
        return shorten(text, MAX_TEXT);
    }
    format!("{} #{:016x}", shorten(text, MAX_TEXT / 2), digest(value))
}

impl Attribute {
    /// The value as text, shortened if it is long.
    pub(crate) fn describe(&self) -> String {
        match &self.value {
            AttributeValue::Text(text) => shorten(text, MAX_TEXT),
            AttributeValue::Encoded(bytes, decoder) => (decoder.describe)(bytes),
        }
    }

    /// The value as short text that differs for any two values that differ.
    pub(crate) fn exact(&self) -> String {
        match &self.value {
            AttributeValue::Text(text) => abridge(text, text.as_bytes(), true),
            AttributeValue::Encoded(bytes, decoder) => (decoder.exact)(bytes),
        }
    }

    /// A hash that is equal for values that a comparison treats as equal.
    pub(crate) fn fingerprint(&self) -> u64 {
        match &self.value {
            AttributeValue::Text(text) => hash(text),
            AttributeValue::Encoded(bytes, decoder) => (decoder.fingerprint)(bytes),
        }
    }

    /// The value as it is stored.
    pub(crate) fn bytes(&self) -> &[u8] {
        match &self.value {
            AttributeValue::Text(text) => text.as_bytes(),
            AttributeValue::Encoded(bytes, _) => bytes,
        }
    }
}
