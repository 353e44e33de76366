//! Patterns as Go's `regexp` reads them. Its syntax differs from the `regex` crate's in many small ways, so each
//! pattern is parsed by Go's rules and written out again in a form that can mean only one thing.

use std::sync::{Arc, OnceLock, PoisonError, RwLock};

use foldhash::HashMap;
use regex::{Regex, RegexBuilder};

const MOST_REPEATS: u32 = 1000;
/// Go's own limit, which is far above the `regex` crate's default.
const COMPILED_BYTES: usize = 128 << 20;
const POSIX_CLASSES: [&str; 14] = [
    "alnum", "alpha", "ascii", "blank", "cntrl", "digit", "graph", "lower", "print", "punct",
    "space", "upper", "word", "xdigit",
];

type Parsed<T> = Result<T, &'static str>;

/// Why Go cannot compile a pattern, if it cannot. Compiles nothing.
pub fn check_pattern(pattern: &str) -> Result<(), &'static str> {
    translate(pattern).map(drop)
}

/// Compiles each pattern once, when it is first used.
#[derive(Debug, Default)]
pub struct Patterns(RwLock<HashMap<String, Arc<OnceLock<Option<Regex>>>>>);

impl Patterns {
    /// `None` if the pattern cannot be compiled.
    pub fn matches(&self, pattern: &str, text: &str) -> Option<bool> {
        let known = self
            .0
            .read()
            .unwrap_or_else(PoisonError::into_inner)
            .get(pattern)
            .cloned();
        let slot = known.unwrap_or_else(|| {
            self.0
                .write()
                .unwrap_or_else(PoisonError::into_inner)
                .entry(pattern.into())
                .or_default()
                .clone()
        });
        let regex = slot.get_or_init(|| {
            RegexBuilder::new(&translate(pattern).ok()?)
                .size_limit(COMPILED_BYTES)
                .build()
                .ok()
        });
        regex.as_ref().map(|regex| regex.is_match(text))
    }
}

fn translate(pattern: &str) -> Parsed<String> {
    let mut reader = Reader {
        rest: pattern,
        out: String::new(),
        groups: Vec::new(),
        heaviest: 1,
        last: Last::Nothing,
    };
    while let Some(character) = reader.next() {
        reader.term(character)?;
    }
    if reader.groups.is_empty() {
        Ok(reader.out)
    } else {
        Err("a `(` is not closed")
    }
}

/// What a repetition would apply to.
#[derive(Clone, Copy)]
enum Last {
    Nothing,
    Repetition,
    /// With the product of the counted repetitions nested in it, which Go limits.
    Atom(u32),
}

struct Reader<'p> {
    rest: &'p str,
    out: String,
    /// For each open group, the `heaviest` outside it.
    groups: Vec<u32>,
    heaviest: u32,
    last: Last,
}

fn literal(code: u32) -> String {
    // A surrogate is in no text; the replacement character stands in for it.
    format!(
        r"\x{{{:x}}}",
        u32::from(char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER))
    )
}

impl Reader<'_> {
    fn next(&mut self) -> Option<char> {
        let character = self.rest.chars().next()?;
        self.rest = &self.rest[character.len_utf8()..];
        Some(character)
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest
            .strip_prefix(prefix)
            .map(|rest| self.rest = rest)
            .is_some()
    }

    fn write(&mut self, text: &str, last: Last) {
        self.out.push_str(text);
        self.last = last;
    }

    fn term(&mut self, character: char) -> Parsed<()> {
        let atom = match character {
            '(' => return self.open_group(),
            ')' => {
                let inside = self.heaviest;
                self.heaviest = inside.max(self.groups.pop().ok_or("a `)` has no `(`")?);
                self.write(")", Last::Atom(inside));
                return Ok(());
            }
            '|' => {
                self.write("|", Last::Nothing);
                return Ok(());
            }
            '*' | '+' | '?' => return self.repeat(&character.to_string(), 1),
            '{' => match self.counts() {
                Some((least, Some(most))) if least > most => {
                    return Err("a repeat count runs backwards");
                }
                Some((least, Some(most))) => {
                    return self.repeat(&format!("{{{least},{most}}}"), most);
                }
                Some((least, None)) => return self.repeat(&format!("{{{least},}}"), least),
                None => literal('{'.into()),
            },
            '\\' if self.eat("Q") => {
                let (quoted, rest) = self.rest.split_once(r"\E").unwrap_or((self.rest, ""));
                self.rest = rest;
                quoted
                    .chars()
                    .for_each(|character| self.write(&literal(character.into()), Last::Atom(1)));
                return Ok(());
            }
            '\\' => self.escape()?,
            '[' => self.class()?,
            '^' | '$' | '.' => character.into(),
            _ => literal(character.into()),
        };
        self.write(&atom, Last::Atom(1));
        Ok(())
    }

    fn open_group(&mut self) -> Parsed<()> {
        const UNSUPPORTED: &str = "it has a lookaround or another `(?` form that Go lacks";
        let mut flags = "";
        if self.eat("?P<") || self.eat("?<") {
            let is_name = |name: &str| {
                !name.is_empty() && name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_')
            };
            self.rest = self
                .rest
                .split_once('>')
                .filter(|(name, _)| is_name(name))
                .ok_or(UNSUPPORTED)?
                .1;
        } else if self.eat("?") {
            (flags, self.rest) = self.rest.split_at(
                self.rest
                    .bytes()
                    .take_while(|b| b"imsU-".contains(b))
                    .count(),
            );
            if flags.ends_with('-') || flags.matches('-').count() > 1 {
                return Err(UNSUPPORTED);
            }
            if self.eat(")") {
                // Go lets a repetition after this reach back to the atom before it.
                let last = if matches!(self.last, Last::Repetition) {
                    Last::Atom(1)
                } else {
                    self.last
                };
                self.write(
                    &if flags.is_empty() {
                        String::new()
                    } else {
                        format!("(?{flags})")
                    },
                    last,
                );
                return Ok(());
            }
            self.eat(":").then_some(()).ok_or(UNSUPPORTED)?;
        }
        self.groups.push(std::mem::replace(&mut self.heaviest, 1));
        self.write(&format!("(?{flags}:"), Last::Nothing);
        Ok(())
    }

    /// Reads `2}`, `2,}` or `2,5}`. After anything else the `{` is an ordinary character.
    fn counts(&mut self) -> Option<(u32, Option<u32>)> {
        let length = self
            .rest
            .bytes()
            .take_while(|b| b.is_ascii_digit() || *b == b',')
            .count();
        let (inside, rest) = self.rest.split_at(length);
        let number = |text: &str| {
            let is_number =
                !text.is_empty() && !text.contains(',') && (text == "0" || !text.starts_with('0'));
            is_number.then(|| text.parse().unwrap_or(u32::MAX))
        };
        let (least, most) = inside.split_once(',').unwrap_or((inside, inside));
        let counts = (
            number(least)?,
            if most.is_empty() {
                None
            } else {
                Some(number(most)?)
            },
        );
        self.rest = rest.strip_prefix('}')?;
        Some(counts)
    }

    fn repeat(&mut self, operator: &str, times: u32) -> Parsed<()> {
        let weight = match self.last {
            Last::Nothing => return Err("a repetition has nothing to repeat"),
            Last::Repetition => return Err("one repetition follows another"),
            Last::Atom(weight) => weight.saturating_mul(times),
        };
        if weight > MOST_REPEATS {
            return Err("it repeats something more than 1000 times");
        }
        self.heaviest = self.heaviest.max(weight);
        let lazy = if self.eat("?") { "?" } else { "" };
        self.write(&format!("{operator}{lazy}"), Last::Repetition);
        Ok(())
    }

    /// What follows a backslash outside brackets.
    fn escape(&mut self) -> Parsed<String> {
        let anchors = [
            ("A", r"\A"),
            ("z", r"\z"),
            ("b", r"(?-u:\b)"),
            ("B", r"(?-u:\B)"),
        ];
        if let Some((_, anchor)) = anchors.into_iter().find(|(letter, _)| self.eat(letter)) {
            return Ok(anchor.into());
        }
        self.named_class()?
            .map_or_else(|| self.escaped_character().map(literal), Ok)
    }

    /// `\d` and its kin, which are ASCII only, or `\p{Name}`; the backslash has been read.
    fn named_class(&mut self) -> Parsed<Option<String>> {
        const UNKNOWN: &str = "it names an unknown Unicode class";
        let Some(letter) = self
            .rest
            .chars()
            .next()
            .filter(|letter| "dDsSwWpP".contains(*letter))
        else {
            return Ok(None);
        };
        self.next();
        let mut negated = letter.is_ascii_uppercase();
        let members = match letter.to_ascii_lowercase() {
            'd' => "0-9".into(),
            's' => r"\t\n\f\r ".into(),
            'w' => "0-9A-Za-z_".into(),
            _ if self.eat("{") => {
                negated ^= self.eat("^");
                let name;
                (name, self.rest) = self.rest.split_once('}').ok_or(UNKNOWN)?;
                format!(r"\p{{{name}}}")
            }
            _ => format!(r"\p{{{}}}", self.next().ok_or(UNKNOWN)?),
        };
        // Surrogates are in no text, so the `regex` crate has no name for them.
        let members = members.replace(r"\p{Cs}", r"\P{Any}");
        if members.starts_with(r"\p") && regex_syntax::parse(&members).is_err() {
            return Err(UNKNOWN);
        }
        Ok(Some(format!(
            "[{}{members}]",
            if negated { "^" } else { "" }
        )))
    }

    fn escaped_character(&mut self) -> Parsed<u32> {
        const INVALID: &str = "it has an escape that Go lacks, such as a backreference or `\\u`";
        let octal_digits = self
            .rest
            .bytes()
            .take(3)
            .take_while(|b| (b'0'..=b'7').contains(b))
            .count();
        let (digits, rest, radix) = if octal_digits > 1 || self.rest.starts_with('0') {
            (&self.rest[..octal_digits], &self.rest[octal_digits..], 8)
        } else if self.eat("x") {
            let split = if self.eat("{") {
                self.rest.split_once('}')
            } else {
                self.rest.split_at_checked(2)
            };
            split
                .map(|(digits, rest)| (digits, rest, 16))
                .ok_or(INVALID)?
        } else {
            let character = self.next().ok_or("it ends in a backslash")?;
            let control = "abtnvfr"
                .find(character)
                .filter(|_| character != 'b')
                .map(|offset| 7 + offset as u32);
            let is_punctuation = character.is_ascii() && !character.is_ascii_alphanumeric();
            return control
                .or(is_punctuation.then_some(character.into()))
                .ok_or(INVALID);
        };
        self.rest = rest;
        let code = u32::from_str_radix(digits, radix).ok();
        code.filter(|code| *code <= char::MAX.into() && !digits.starts_with('+'))
            .ok_or(INVALID)
    }

    /// What follows `[`.
    fn class(&mut self) -> Parsed<String> {
        let (negation, mut members) = (if self.eat("^") { "^" } else { "" }, String::new());
        while members.is_empty() || !self.eat("]") {
            members += &self.class_member()?;
        }
        Ok(format!("[{negation}{members}]"))
    }

    fn class_member(&mut self) -> Parsed<String> {
        if let Some((name, rest)) = self
            .rest
            .strip_prefix("[:")
            .and_then(|inside| inside.split_once(":]"))
        {
            self.rest = rest;
            let is_known = POSIX_CLASSES.contains(&name.strip_prefix('^').unwrap_or(name));
            return is_known
                .then(|| format!("[:{name}:]"))
                .ok_or("it names an unknown character class");
        }
        let start = self.rest;
        if self.eat("\\")
            && let Some(class) = self.named_class()?
        {
            return Ok(class);
        }
        self.rest = start;
        let low = self.class_character()?;
        let high = if !self.rest.starts_with("-]") && self.eat("-") {
            self.class_character()?
        } else {
            low
        };
        (low <= high)
            .then(|| format!("{}-{}", literal(low), literal(high)))
            .ok_or("a character range runs backwards")
    }

    fn class_character(&mut self) -> Parsed<u32> {
        match self.next().ok_or("a `[` is not closed")? {
            '\\' => self.escaped_character(),
            character => Ok(character.into()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_mean_what_they_mean_in_go() {
        let patterns = Patterns::default();
        for (pattern, matching, other) in [
            (r"^\d+$", "12", "١٢"),
            (r"^[\w-.]+$", "a-b.c", "é"),
            (r"^a{,2}{$", "a{,2}{", "aa"),
            (r"^[[a]&&]$", "[&&]", "a"),
            (r"^[]a-]\<$", "-<", "-"),
            (r"^\Q.*\E\101\x42\t$", ".*AB\t", "xAB\t"),
            (r"(?i)^(?P<n>k)[[:digit:]]\p{^Greek}{2,}?$", "K1ab", "K1αβ"),
            (r"\bx\b", "éx", "ax"),
            (r"^[^\p{Cs}]\pL{0,300}$", "1é", "11"),
        ] {
            assert_eq!(patterns.matches(pattern, matching), Some(true), "{pattern}");
            assert_eq!(patterns.matches(pattern, other), Some(false), "{pattern}");
        }
    }

    #[test]
    fn what_go_refuses_is_refused() {
        let refused = r"(?=a) (?<!a)b (a)\1 a** a*+ *a (a a) [a [z-a] [a-\d] \u0041 a{1001} (a{50}){50} \Z (?x)a \p{Nope} \";
        for pattern in refused.split(' ') {
            assert!(check_pattern(pattern).is_err(), "{pattern}");
        }
    }
}
