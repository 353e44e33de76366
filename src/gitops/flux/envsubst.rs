//! The subset of bash's `${...}` that Flux substitutes. It follows the package `envsubst` of fluxcd/pkg.

use std::collections::BTreeSet;

use crate::gitops::glob::{self, Star};
use crate::limits;

/// Longer ones come first, so that each is read whole.
const OPERATORS: [&str; 18] = [
    ":=", ":-", ":+", ":?", "=", ":", "^^", "^", ",,", ",", "##", "#", "%%", "%", "//", "/#", "/%",
    "/",
];

const TOO_LARGE: &str = "the result is larger than an object may be";

pub enum Variable<'v> {
    Is(&'v str),
    /// Nothing defines it, so a default applies.
    Unset,
    /// Only the cluster can say.
    Unknown,
}

#[derive(Default)]
pub struct Substituted {
    pub text: String,
    /// The variables that have no value. Their expressions stand in the text as they were written.
    pub unresolved: BTreeSet<String>,
}

/// An error says what is malformed.
pub fn substitute<'v>(
    text: &str,
    lookup: &dyn Fn(&str) -> Variable<'v>,
) -> Result<Substituted, &'static str> {
    Scanner {
        rest: text,
        lookup,
        depth: 0,
    }
    .text_until(&[])
}

struct Scanner<'s, 'v> {
    rest: &'s str,
    lookup: &'s dyn Fn(&str) -> Variable<'v>,
    depth: usize,
}

impl Scanner<'_, '_> {
    fn take(&mut self, sign: &str) -> bool {
        let rest = self.rest.strip_prefix(sign);
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }

    fn text_until(&mut self, ends: &[char]) -> Result<Substituted, &'static str> {
        let mut result = Substituted::default();
        while let Some(next) = self.rest.chars().next().filter(|next| !ends.contains(next)) {
            let from_here = self.rest;
            if self.take("$$") {
                result.text.push('$');
            } else if self.take("${") {
                let expression = self.expression()?;
                let written = &from_here[..from_here.len() - self.rest.len()];
                result.text.push_str(if expression.unresolved.is_empty() {
                    &expression.text
                } else {
                    written
                });
                result.unresolved.extend(expression.unresolved);
                if result.text.len() > limits::BUILT_OBJECT_BYTES {
                    return Err(TOO_LARGE);
                }
            } else if ends.contains(&'/') && self.take("\\/") {
                result.text.push('/');
            } else {
                result.text.push(next);
                self.rest = &self.rest[next.len_utf8()..];
            }
        }
        Ok(result)
    }

    /// Reads from after `${` to after `}`.
    fn expression(&mut self) -> Result<Substituted, &'static str> {
        self.depth += 1;
        if self.depth > limits::NESTING {
            return Err("the expressions nest too deeply");
        }
        let wants_length = self.take("#");
        let end = self
            .rest
            .find(|sign: char| !sign.is_alphanumeric() && sign != '_')
            .unwrap_or(self.rest.len());
        let (name, rest) = self.rest.split_at(end);
        self.rest = rest;
        if name.is_empty() {
            return Err("`${` is not followed by a name");
        }
        let operator = OPERATORS
            .into_iter()
            .find(|operator| !wants_length && self.take(operator))
            .unwrap_or("");
        let [first, second] = self.arguments(operator)?;
        if !self.take("}") {
            return Err("Flux does not know this form of `${...}`");
        }
        self.depth -= 1;

        let has_default = matches!(operator, ":=" | ":-" | ":+" | ":?" | "=");
        let value = match (self.lookup)(name) {
            Variable::Is("") | Variable::Unset if has_default => return Ok(first),
            Variable::Is(value) => value,
            Variable::Unset | Variable::Unknown => {
                return Ok(Substituted {
                    text: String::new(),
                    unresolved: [name.to_owned()].into(),
                });
            }
        };
        if operator == "//" {
            let copies = value.matches(&first.text).count();
            if copies.saturating_mul(second.text.len()) > limits::BUILT_OBJECT_BYTES {
                return Err(TOO_LARGE);
            }
        }
        let text = if wants_length {
            value.len().to_string()
        } else {
            applied(operator, value, &first.text, &second.text)
        };
        let unresolved = if has_default {
            BTreeSet::new()
        } else {
            &first.unresolved | &second.unresolved
        };
        Ok(Substituted { text, unresolved })
    }

    fn arguments(&mut self, operator: &str) -> Result<[Substituted; 2], &'static str> {
        let mut arguments: [Substituted; 2] = Default::default();
        match operator {
            "" | "^" | "^^" | "," | ",," => {}
            ":" => {
                arguments[0] = self.text_until(&[':', '}'])?;
                if self.take(":") {
                    arguments[1] = self.text_until(&['}'])?;
                }
            }
            "/" | "//" | "/#" | "/%" => {
                arguments[0] = self.text_until(&['/', '}'])?;
                if !self.take("/") {
                    return Err("a replacement needs a second slash");
                }
                arguments[1] = self.text_until(&['}'])?;
            }
            _ => arguments[0] = self.text_until(&['}'])?,
        }
        Ok(arguments)
    }
}

fn applied(operator: &str, value: &str, first: &str, second: &str) -> String {
    let (head, tail) = value.split_at(value.chars().next().map_or(0, char::len_utf8));
    match operator {
        "^" => head.to_uppercase() + tail,
        "^^" => value.to_uppercase(),
        "," => head.to_lowercase() + tail,
        ",," => value.to_lowercase(),
        ":" => slice(value, first, second),
        "#" | "##" | "%" | "%%" => trimmed(operator, value, first).unwrap_or(value).to_owned(),
        "/" => value.replacen(first, second, 1),
        "//" => value.replace(first, second),
        "/#" => value
            .strip_prefix(first)
            .map_or(value.to_owned(), |rest| format!("{second}{rest}")),
        "/%" => value
            .strip_suffix(first)
            .map_or(value.to_owned(), |rest| format!("{rest}{second}")),
        _ => value.to_owned(),
    }
}

/// Positions count bytes, and a negative one counts from the end.
fn slice(value: &str, start: &str, length: &str) -> String {
    let Ok(start) = start.parse::<isize>() else {
        return value.to_owned();
    };
    let start = usize::try_from(start).unwrap_or_else(|_| value.len().saturating_add_signed(start));
    let bytes: Vec<u8> = value
        .bytes()
        .skip(start)
        .take(length.parse().unwrap_or(usize::MAX))
        .collect();
    String::from_utf8_lossy(&bytes).into_owned()
}

/// The value without the shortest or longest start or end that fits a glob.
fn trimmed<'v>(operator: &str, value: &'v str, pattern: &str) -> Option<&'v str> {
    let glob = glob::compile(pattern, Star::MatchesSlashes).ok()?;
    let mut splits = (0..=value.len()).filter_map(|at| value.split_at_checked(at));
    match operator {
        "#" => splits
            .find(|(start, _)| glob.is_match(start))
            .map(|(_, end)| end),
        "##" => splits
            .rfind(|(start, _)| glob.is_match(start))
            .map(|(_, end)| end),
        "%" => splits
            .rfind(|(_, end)| glob.is_match(end))
            .map(|(start, _)| start),
        _ => splits
            .find(|(_, end)| glob.is_match(end))
            .map(|(start, _)| start),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lookup(name: &str) -> Variable<'static> {
        match name {
            "file" => Variable::Is("logs/app.tar.gz"),
            "blank" => Variable::Is(""),
            "hidden" => Variable::Unknown,
            _ => Variable::Unset,
        }
    }

    #[test]
    fn each_form_gives_what_flux_gives() {
        for (text, expected) in [
            ("$file $(file) $${file} $$", "$file $(file) ${file} $"),
            (
                "${blank:-a} ${none=${file:0:4}} ${file:+b}",
                "a logs logs/app.tar.gz",
            ),
            (
                "${file^} ${file^^} ${#file}",
                "Logs/app.tar.gz LOGS/APP.TAR.GZ 15",
            ),
            (
                "${file#*.} ${file##*.} ${file%.*} ${file%%.*}",
                "tar.gz gz logs/app.tar logs/app",
            ),
            (
                r"${file/\//-} ${file//./} ${file/#logs/x} ${file/%gz/x}",
                "logs-app.tar.gz logs/apptargz x/app.tar.gz logs/app.tar.x",
            ),
        ] {
            assert_eq!(substitute(text, &lookup).unwrap().text, expected);
        }
        for malformed in ["${file-a}", "${file/a}", "${file[@]}", "${", "${}"] {
            assert!(substitute(malformed, &lookup).is_err(), "{malformed}");
        }
    }

    #[test]
    fn a_variable_with_no_value_stays_as_it_is_written() {
        let result = substitute("${hidden:=a} ${none^^} ${blank}.", &lookup).unwrap();
        assert_eq!(result.text, "${hidden:=a} ${none^^} .");
        assert_eq!(Vec::from_iter(result.unresolved), ["hidden", "none"]);
    }

    #[test]
    fn replacements_inside_one_another_cannot_grow_without_end() {
        let nested = |depth| format!("{}x{}", "${file///".repeat(depth), "}".repeat(depth));
        assert_eq!(substitute(&nested(1), &lookup).unwrap().text.len(), 31);
        assert_eq!(substitute(&nested(20), &lookup).err(), Some(TOO_LARGE));
        assert_eq!(
            substitute(&nested(5).repeat(20), &lookup).err(),
            Some(TOO_LARGE)
        );
    }
}
