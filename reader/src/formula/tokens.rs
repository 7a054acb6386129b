//! Splits an expression into tokens.

use std::ops::Range;

use super::Mistake;

/// What word processors and chat programs turn quotes into.
const CURLY_QUOTES: [char; 5] = ['“', '”', '‘', '’', '„'];

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Token<'a> {
    Number(f64),
    Tag(String),
    Word(&'a str),
    Sign(char),
    End,
}

/// The last token is always [`Token::End`].
pub(super) fn tokens(text: &str) -> Result<Vec<(Token<'_>, Range<usize>)>, Mistake> {
    let (mut all, mut rest) = (Vec::new(), text.trim_start());
    while let Some(first) = rest.chars().next() {
        let start = text.len() - rest.len();
        let mistake = |length, message: String| Mistake::new(start..start + length, message);
        let (token, length) = match first {
            '"' | '\'' => quoted(rest, first)
                .ok_or_else(|| mistake(rest.len(), format!("this tag has no closing {first}")))?,
            '0'..='9' | '.' => {
                let digits = &rest[..number_length(rest)];
                let no_number = |_| mistake(digits.len(), format!("{digits} is not a number"));
                (Token::Number(digits.replace('_', "").parse().map_err(no_number)?), digits.len())
            }
            '*' if rest.starts_with("**") => (Token::Sign('^'), 2),
            '+' | '-' | '*' | '/' | '^' | '(' | ')' | ',' => (Token::Sign(first), 1),
            _ if is_in_word(first) => {
                let length = rest.find(|c| !is_in_word(c)).unwrap_or(rest.len());
                (Token::Word(&rest[..length]), length)
            }
            _ if CURLY_QUOTES.contains(&first) => {
                return Err(mistake(first.len_utf8(), "use straight quotes: \"".into()));
            }
            _ => return Err(mistake(first.len_utf8(), format!("{first:?} has no meaning here"))),
        };
        all.push((token, start..start + length));
        rest = rest[length..].trim_start();
    }
    let end = text.trim_end().len();
    all.push((Token::End, end..end));
    Ok(all)
}

pub(super) fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// Letters count, so that `10k` is reported whole.
fn number_length(text: &str) -> usize {
    let is_past = |&(at, c): &(usize, char)| {
        let is_exponent_sign = matches!(c, '+' | '-') && text[..at].ends_with(['e', 'E']);
        !(is_in_word(c) || c == '.' || is_exponent_sign)
    };
    text.char_indices().find(is_past).map_or(text.len(), |(at, _)| at)
}

/// A backslash escapes only the quote and itself.
fn quoted(text: &str, quote: char) -> Option<(Token<'static>, usize)> {
    let (mut tag, mut chars) = (String::new(), text.char_indices().skip(1).peekable());
    while let Some((at, c)) = chars.next() {
        if c == quote {
            return Some((Token::Tag(tag), at + 1));
        }
        let escaped = chars.next_if(|&(_, next)| c == '\\' && (next == quote || next == '\\'));
        tag.push(escaped.map_or(c, |(_, next)| next));
    }
    None
}
