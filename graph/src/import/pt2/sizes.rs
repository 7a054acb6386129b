//! The size of a dimension: a number, or an expression in symbols that SymPy wrote.

use std::fmt;
use std::sync::Arc;

use serde::Deserialize;

/// A longer expression is shown as unknown. This also bounds the depth of [`readable`].
const MAX_EXPRESSION: usize = 1000;

#[derive(Deserialize)]
#[serde(from = "Json")]
pub(super) enum Size {
    Known(i64),
    Symbolic(Arc<str>),
}

#[derive(Deserialize)]
struct Json {
    as_int: Option<i64>,
    as_expr: Option<Expression>,
}

#[derive(Deserialize)]
struct Expression {
    expr_str: String,
}

impl From<Json> for Size {
    fn from(json: Json) -> Self {
        let expression = json.as_expr.filter(|it| it.expr_str.len() <= MAX_EXPRESSION);
        let text = expression.map_or("?".into(), |it| readable(&it.expr_str));
        json.as_int.or(text.parse().ok()).map_or_else(|| Self::Symbolic(text.into()), Self::Known)
    }
}

impl Size {
    pub(super) fn known(&self) -> Option<i64> {
        if let Self::Known(size) = self { Some(*size) } else { None }
    }

    /// Its name within a shape.
    pub(super) fn symbol(&self) -> Option<Arc<str>> {
        if let Self::Symbolic(text) = self { Some(bracketed(text).into()) } else { None }
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Known(size) => size.fmt(f),
            Self::Symbolic(text) => text.fmt(f),
        }
    }
}

/// Splits at the commas that are in no brackets.
pub(super) fn split_arguments(text: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    text.split(move |c| {
        depth += i64::from(c == '(') - i64::from(c == ')');
        c == ',' && depth == 0
    })
}

fn bracketed(text: &str) -> String {
    let is_compound = text.chars().skip(1).any(|c| "+-/%".contains(c));
    if is_compound { format!("({text})") } else { text.into() }
}

/// `Add(Symbol('s0', integer=True), Integer(-1))` becomes `s0-1`.
fn readable(text: &str) -> String {
    let text = text.trim();
    let call = text.strip_suffix(')').and_then(|call| call.split_once('('));
    let Some((function, arguments)) = call else { return text.trim_matches('\'').into() };
    let mut arguments: Vec<String> = split_arguments(arguments).map(readable).collect();
    let operator = match function {
        "Symbol" | "Integer" | "Float" => return arguments.swap_remove(0),
        "Add" => return arguments.join("+").replace("+-", "-"),
        "Mul" => "*",
        "FloorDiv" | "CleanDiv" => "//",
        "Mod" | "PythonMod" => "%",
        "Pow" => "^",
        _ => return format!("{}({})", function.to_lowercase(), arguments.join(",")),
    };
    arguments.iter().map(|it| bracketed(it)).collect::<Vec<_>>().join(operator)
}

#[cfg(test)]
mod tests {
    #[test]
    fn expressions_are_written_as_in_python() {
        let s = "Symbol('s7', positive=True, integer=True)";
        for (expression, expected) in [
            (s.to_owned(), "s7"),
            (format!("Mul(Integer(2), {s})"), "2*s7"),
            (format!("FloorDiv(Add({s}, Integer(-1)), Integer(2))"), "(s7-1)//2"),
            (format!("Max(Integer(1), {s})"), "max(1,s7)"),
            ("Symbol()".into(), ""),
        ] {
            assert_eq!(super::readable(&expression), expected);
        }
    }
}
