//! Parses an expression by recursive descent, with Python's precedence.

use std::ops::Range;

use super::tokens::{Token, is_in_word, tokens};
use super::{FUNCTIONS, Formula, Instruction, Mistake};

const MAX_CHARACTERS: usize = 1_000;
const MAX_NESTING: usize = 32;

type Parsed = Result<(), Mistake>;

struct Parser<'a> {
    text: &'a str,
    tokens: Vec<(Token<'a>, Range<usize>)>,
    next: usize,
    nesting: usize,
    formula: Formula,
}

impl Formula {
    pub fn parse(text: &str) -> Result<Self, Mistake> {
        if let Some((at, _)) = text.char_indices().nth(MAX_CHARACTERS) {
            let message = format!("an expression can have at most {MAX_CHARACTERS} characters");
            return Err(Mistake::new(at..text.len(), message));
        }
        let formula = Self { program: Vec::new(), tags: Vec::new() };
        let mut parser = Parser { text, tokens: tokens(text)?, next: 0, nesting: 0, formula };
        parser.sum()?;
        match parser.take() {
            (Token::End, _) => Ok(parser.formula),
            (Token::Sign(')'), place) => Err(Mistake::new(place, "this ) has no (")),
            (token, place) => Err(after_a_value(&token, place)),
        }
    }
}

impl<'a> Parser<'a> {
    fn take(&mut self) -> (Token<'a>, Range<usize>) {
        let token = self.tokens[self.next].clone();
        self.next += usize::from(token.0 != Token::End);
        token
    }

    fn take_sign(&mut self, signs: &[char]) -> Option<char> {
        let sign = *signs.iter().find(|&&sign| self.tokens[self.next].0 == Token::Sign(sign))?;
        self.next += 1;
        Some(sign)
    }

    fn emit(&mut self, instruction: Instruction) {
        self.formula.program.push(instruction);
    }

    fn sum(&mut self) -> Parsed {
        self.product()?;
        while let Some(sign) = self.take_sign(&['+', '-']) {
            self.product()?;
            self.emit(Instruction::Binary(if sign == '+' { |a, b| a + b } else { |a, b| a - b }));
        }
        Ok(())
    }

    fn product(&mut self) -> Parsed {
        self.factor()?;
        while let Some(sign) = self.take_sign(&['*', '/']) {
            self.factor()?;
            self.emit(Instruction::Binary(if sign == '*' { |a, b| a * b } else { |a, b| a / b }));
        }
        Ok(())
    }

    /// Every recursion passes through here.
    fn factor(&mut self) -> Parsed {
        if self.nesting > MAX_NESTING {
            let message = format!("an expression can be nested at most {MAX_NESTING} deep");
            return Err(Mistake::new(self.take().1, message));
        }
        self.nesting += 1;
        if let Some(sign) = self.take_sign(&['+', '-']) {
            self.factor()?;
            if sign == '-' {
                self.emit(Instruction::Unary(|value| -value));
            }
        } else {
            self.value()?;
            if self.take_sign(&['^']).is_some() {
                self.factor()?;
                self.emit(Instruction::Binary(f64::powf));
            }
        }
        self.nesting -= 1;
        Ok(())
    }

    fn value(&mut self) -> Parsed {
        let (token, place) = self.take();
        let instruction = match token {
            Token::Number(number) => Instruction::Number(number),
            Token::Tag(tag) => {
                let tags = &mut self.formula.tags;
                let known = tags.iter().position(|(known, _)| *known == tag);
                Instruction::Tag(known.unwrap_or_else(|| {
                    tags.push((tag, place));
                    tags.len() - 1
                }))
            }
            Token::Word("step") => Instruction::Step,
            Token::Word("time") => Instruction::Time,
            Token::Word(word) => return self.call(word, place),
            Token::Sign('(') => return self.sum().and_then(|()| self.close(place)),
            Token::Sign(_) | Token::End => {
                return Err(Mistake::new(place, "expected a number, or a tag in double quotes"));
            }
        };
        self.emit(instruction);
        Ok(())
    }

    fn call(&mut self, name: &str, place: Range<usize>) -> Parsed {
        let opening = self.tokens[self.next].1.clone();
        let function = FUNCTIONS.iter().find(|function| function.name == name);
        let instruction = match (function, self.take_sign(&['('])) {
            (Some(function), Some(_)) => function.instruction,
            (Some(_), None) => return Err(Mistake::new(place, format!("expected ( after {name}"))),
            (None, Some(_)) => {
                let known = FUNCTIONS.map(|function| function.name).join(", ");
                let message = format!("there is no function {name}; there are {known}");
                return Err(Mistake::new(place, message));
            }
            (None, None) => return Err(self.unquoted_tag(place.start)),
        };
        self.sum()?;
        let mut count = 1;
        while self.take_sign(&[',']).is_some() {
            self.sum()?;
            count += 1;
        }
        self.close(opening)?;
        let message = match (instruction, count) {
            (Instruction::Binary(_), 1) => {
                format!("{name} takes two values; cum{name} gives the {name}imum so far")
            }
            (Instruction::Binary(_), 3..) => format!("{name} takes two values"),
            (Instruction::Binary(_), _) | (_, 1) => {
                self.emit(instruction);
                return Ok(());
            }
            _ => format!("{name} takes one value"),
        };
        Err(Mistake::new(place.start..self.tokens[self.next - 1].1.end, message))
    }

    fn close(&mut self, opening: Range<usize>) -> Parsed {
        match self.take() {
            (Token::Sign(')'), _) => Ok(()),
            (Token::End, _) => Err(Mistake::new(opening, "this ( is not closed")),
            (token, place) => Err(after_a_value(&token, place)),
        }
    }

    /// A shell removes the quotes of an expression that is not quoted itself.
    fn unquoted_tag(&self, start: usize) -> Mistake {
        let rest = &self.text[start..];
        let tag = rest.split(|c| !is_in_word(c) && c != '/' && c != '.').next().unwrap_or(rest);
        Mistake::new(start..start + tag.len(), format!("a tag needs double quotes: \"{tag}\""))
    }
}

fn after_a_value(token: &Token<'_>, place: Range<usize>) -> Mistake {
    match token {
        Token::Sign(',') => Mistake::new(place, "unexpected comma; the decimal mark is a point"),
        _ => Mistake::new(place, "expected +, -, *, / or ^ before this"),
    }
}
