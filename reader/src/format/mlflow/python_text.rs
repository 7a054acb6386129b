//! Gives a type back to a parameter, which MLflow keeps as Python's `str()` of the value.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::{Value, json};

use crate::format::python_json;
use crate::types::Number;

/// Whatever is not plainly a literal stays text, such as `007`, the version `1.10` or `Adam(lr=1)`.
pub(super) fn parse(text: &str) -> Value {
    let typed = match text {
        "None" => Some(Value::Null),
        "True" | "False" => Some((text == "True").into()),
        "nan" | "inf" | "-inf" => text.parse().ok().map(|number| json!(Number(number))),
        _ if text.starts_with(['[', '(', '{']) => container(text),
        _ => number(text),
    };
    typed.unwrap_or_else(|| text.into())
}

fn number(text: &str) -> Option<Value> {
    static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^-?(0|[1-9][0-9]*)(\.(0|[0-9]*[1-9]))?(e[+-][0-9]+)?$").expect("it is valid")
    });
    python_json::parse(NUMBER.find(text)?.as_str()).ok()
}

/// Respells a list, tuple or dictionary of literals as JSON.
fn container(text: &str) -> Option<Value> {
    static TOKENS: LazyLock<Regex> = LazyLock::new(|| {
        let strings = r#"'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*""#;
        Regex::new(&format!(r"{strings}|\b(?:None|True|False|nan|inf)\b|\(|,?\)|-?[0-9][0-9.]*:"))
            .expect("it is valid")
    });
    let respell = |found: &Captures<'_>| match &found[0] {
        "None" => "null".into(),
        "nan" => "NaN".into(),
        "inf" => "Infinity".into(),
        "(" => "[".into(),
        ")" | ",)" => "]".into(),
        flag @ ("True" | "False") => flag.to_lowercase(),
        token if token.starts_with('"') => token.into(),
        token if token.starts_with('\'') => {
            format!("\"{}\"", token[1..token.len() - 1].replace("\\'", "'").replace('"', "\\\""))
        }
        key => format!("\"{}\":", key.trim_end_matches(':')),
    };
    python_json::parse(&TOKENS.replace_all(text, respell)).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn literals_get_their_types() {
        for (text, value) in [
            ("None", json!(null)),
            ("False", json!(false)),
            ("-3", json!(-3)),
            ("18446744073709551615", json!(u64::MAX)),
            ("1e-05", json!(1e-5)),
            ("1e-3", json!(1e-3)),
            ("2.0", json!(2.0)),
            ("-inf", json!("-Infinity")),
            ("(0.9, 0.999)", json!([0.9, 0.999])),
            ("(3,)", json!([3])),
            ("[nan, -inf, None]", json!(["NaN", "-Infinity", null])),
            (r#"['None (a)', "it's", 'a\'"b\\']"#, json!(["None (a)", "it's", "a'\"b\\"])),
            ("{0: 'cat', 'b': {'on': True}}", json!({"0": "cat", "b": {"on": true}})),
        ] {
            assert_eq!(parse(text), value, "{text}");
        }
    }

    #[test]
    fn anything_else_stays_text() {
        let deep = "[".repeat(100_000);
        let long = "123456789012345678901234567890";
        let odd = ["", "007", "1.10", "1_000", "1234e56", "1e+999", "4.57.1", " 1", "none", long];
        for text in odd.into_iter().chain(["[<Foo>]", "{1, 2}", "(a) b", "Adam(lr=1)", &deep]) {
            assert_eq!(parse(text), text);
        }
    }
}
