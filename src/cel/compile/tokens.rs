//! Splits an expression into tokens.

use super::error::{CompileError, Compiled};
use super::strings;
use crate::cel::tree::Literal;

/// The longer come first, since some are the start of others.
const SIGNS: [&str; 24] = [
    "==", "!=", "<=", ">=", "&&", "||", "<", ">", "[", "]", "{", "}", "(", ")", ".", ",", "-", "!",
    "?", ":", "+", "*", "/", "%",
];

#[derive(Debug)]
pub enum Token<'s> {
    Word(&'s str),
    Sign(&'static str),
    /// Without its sign, which decides whether it is in range.
    Int(u64),
    Literal(Literal),
    End,
}

/// Each token with its offset, the last first, so that a parser can pop them.
pub fn tokens(source: &str) -> Compiled<Vec<(Token<'_>, usize)>> {
    let mut tokens = Vec::new();
    let mut rest = skip_blanks(source);
    while !rest.is_empty() {
        let offset = source.len() - rest.len();
        let (token, length) =
            first_token(rest).map_err(|message| CompileError::at(offset, message))?;
        tokens.push((token, offset));
        rest = skip_blanks(&rest[length..]);
    }
    tokens.push((Token::End, source.trim_end().len()));
    tokens.reverse();
    Ok(tokens)
}

fn skip_blanks(text: &str) -> &str {
    let mut rest = text.trim_ascii_start();
    while rest.starts_with("//") {
        let (_, next_line) = rest.split_once('\n').unwrap_or_default();
        rest = next_line.trim_ascii_start();
    }
    rest
}

fn length_while(text: &str, holds: impl Fn(&u8) -> bool) -> usize {
    text.bytes().take_while(holds).count()
}

fn starts_with_digit(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_digit())
}

/// The token that starts a text, and its length.
fn first_token(text: &str) -> Result<(Token<'_>, usize), String> {
    if starts_with_digit(text.strip_prefix('.').unwrap_or(text)) {
        return number(text).ok_or_else(|| "this number is out of range".into());
    }
    if let Some(opening) = strings::Opening::of(text) {
        let (literal, length) = opening.read(text)?;
        return Ok((Token::Literal(literal), length));
    }
    let length = length_while(text, |byte| byte.is_ascii_alphanumeric() || *byte == b'_');
    let token = match &text[..length] {
        "true" => Token::Literal(Literal::Bool(true)),
        "false" => Token::Literal(Literal::Bool(false)),
        "null" => Token::Literal(Literal::Null),
        "in" => Token::Sign("in"),
        "" => return sign(text),
        word => Token::Word(word),
    };
    Ok((token, length))
}

fn sign(text: &str) -> Result<(Token<'_>, usize), String> {
    match SIGNS.into_iter().find(|sign| text.starts_with(sign)) {
        Some(sign) => Ok((Token::Sign(sign), sign.len())),
        None => Err(format!(
            "unexpected `{}`",
            text.chars().next().unwrap_or_default()
        )),
    }
}

fn number(text: &str) -> Option<(Token<'_>, usize)> {
    if let Some(rest) = text.strip_prefix("0x") {
        let digits = length_while(rest, u8::is_ascii_hexdigit);
        if digits > 0 {
            return Some(whole(
                u64::from_str_radix(&rest[..digits], 16).ok()?,
                text,
                digits + 2,
            ));
        }
    }
    let digits = length_while(text, u8::is_ascii_digit);
    let mut length = digits;
    if let Some(fraction) = text[length..]
        .strip_prefix('.')
        .filter(|rest| starts_with_digit(rest))
    {
        length += 1 + length_while(fraction, u8::is_ascii_digit);
    }
    if let Some(exponent) = text[length..].strip_prefix(['e', 'E']) {
        let unsigned = exponent.strip_prefix(['+', '-']).unwrap_or(exponent);
        if starts_with_digit(unsigned) {
            length = text.len() - unsigned.len() + length_while(unsigned, u8::is_ascii_digit);
        }
    }
    if length == digits {
        return Some(whole(text[..digits].parse().ok()?, text, digits));
    }
    let double: f64 = text[..length].parse().ok()?;
    double
        .is_finite()
        .then_some((Token::Literal(Literal::Double(double)), length))
}

/// An int, or a uint if a `u` follows its digits.
fn whole(magnitude: u64, text: &str, length: usize) -> (Token<'_>, usize) {
    if text[length..].starts_with(['u', 'U']) {
        (Token::Literal(Literal::Uint(magnitude)), length + 1)
    } else {
        (Token::Int(magnitude), length)
    }
}
