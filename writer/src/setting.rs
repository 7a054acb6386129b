//! The values of hyperparameters and of a node's attributes.

use crate::proto::{Attr, Json};

/// A number, a `bool` or a string. Methods take `impl Into<Setting>`, so you rarely need to name
/// this type.
#[derive(Clone, Debug, PartialEq)]
pub struct Setting(Kind);

#[derive(Clone, Debug, PartialEq)]
enum Kind {
    Integer(i64),
    Float(f64),
    Bool(bool),
    Text(String),
}

impl Setting {
    pub(crate) fn to_json(&self) -> Json {
        match &self.0 {
            // A large integer, such as a random seed, must keep every digit, and JSON has only
            // doubles.
            Kind::Integer(n) if n.unsigned_abs() > 1 << 53 => Json::String(n.to_string()),
            Kind::Integer(n) => Json::Number(*n as f64),
            Kind::Float(x) => Json::Number(*x),
            Kind::Bool(flag) => Json::Bool(*flag),
            Kind::Text(text) => Json::String(text.clone()),
        }
    }

    pub(crate) fn to_attr(&self) -> Attr {
        match &self.0 {
            Kind::Integer(n) => Attr::I(*n),
            Kind::Float(x) => Attr::F(*x as f32),
            Kind::Bool(flag) => Attr::B(*flag),
            Kind::Text(text) => Attr::S(text.clone().into()),
        }
    }
}

macro_rules! settings {
    ($($($type:ty),+: |$value:ident| $kind:expr;)*) => {$($(
        impl From<$type> for Setting {
            fn from($value: $type) -> Self {
                Self($kind)
            }
        }
    )+)*};
}

settings! {
    i8, i16, i32, u8, u16, u32: |n| Kind::Integer(n.into());
    i64: |n| Kind::Integer(n);
    isize, u64, usize: |n| n.try_into().map_or_else(|_| Kind::Text(n.to_string()), Kind::Integer);
    // Converted through text, so that 0.1 is not shown as 0.10000000149011612.
    f32: |x| Kind::Float(x.to_string().parse().expect("a float's text parses"));
    f64: |x| Kind::Float(x);
    bool: |flag| Kind::Bool(flag);
    &str, &String: |text| Kind::Text(text.into());
    String: |text| Kind::Text(text);
}
