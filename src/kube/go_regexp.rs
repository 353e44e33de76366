//! Reads a pattern by the rules of Go's `regexp/syntax/parse.go`. That syntax differs from the `regex` crate's in many
//! small ways, so the pattern is written out again in a form that can mean only one thing.

const MOST_REPEATS: u32 = 1000;
const FLAGS: &str = "imsU";
const POSIX_CLASSES: [&str; 14] = [
    "alnum", "alpha", "ascii", "blank", "cntrl", "digit", "graph", "lower", "print", "punct",
    "space", "upper", "word", "xdigit",
];
const UNSUPPORTED_GROUP: &str = "it has a lookaround or another `(?` form that Go lacks";
const UNKNOWN_UNICODE_CLASS: &str = "it names an unknown Unicode class";
const INVALID_ESCAPE: &str = "it has an escape that Go lacks, such as a backreference or `\\u`";

/// The error says why Go refuses the pattern.
type Translated<T> = Result<T, &'static str>;

/// The same pattern in the syntax of the `regex` crate.
pub fn translate(pattern: &str) -> Translated<String> {
    let mut translator = Translator {
        rest: pattern,
        out: String::new(),
        pending_flags: String::new(),
        groups: Vec::new(),
        heaviest: 1,
        last: LastTerm::Nothing,
    };
    while let Some(character) = translator.next() {
        translator.term(character)?;
    }
    if !translator.groups.is_empty() {
        return Err("a `(` is not closed");
    }
    Ok(translator.out)
}

/// What a repetition would apply to.
#[derive(Clone, Copy)]
enum LastTerm {
    Nothing,
    Repetition,
    /// `weight` is the product of the counted repetitions nested in it, which Go limits.
    Atom {
        weight: u32,
    },
}

const PLAIN_ATOM: LastTerm = LastTerm::Atom { weight: 1 };

/// The numbers in `{2}`, `{2,}` or `{2,5}`.
struct RepeatCounts {
    least: u32,
    most: Option<u32>,
}

struct Translator<'p> {
    rest: &'p str,
    out: String,
    /// Groups such as `(?i)`, which wait until any repetition of the atom before them has been written.
    pending_flags: String,
    /// For each open group, the `heaviest` outside it.
    groups: Vec<u32>,
    /// The greatest weight so far in the innermost open group.
    heaviest: u32,
    last: LastTerm,
}

fn literal(code: u32) -> String {
    // A surrogate is in no text; the replacement character stands in for it.
    let character = char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER);
    format!(r"\x{{{:x}}}", u32::from(character))
}

fn repeat_count(text: &str) -> Option<u32> {
    let has_leading_zero = text.starts_with('0') && text != "0";
    if text.is_empty() || text.contains(',') || has_leading_zero {
        return None;
    }
    Some(text.parse().unwrap_or(u32::MAX))
}

fn is_group_name(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_')
}

/// Go lets flags repeat, and one that is both set and cleared is cleared.
fn each_once(flags: &str) -> String {
    let (set, cleared) = flags.split_once('-').unwrap_or((flags, ""));
    let stays_set = |flag: &char| set.contains(*flag) && !cleared.contains(*flag);
    let mut distinct: String = FLAGS.chars().filter(stays_set).collect();
    if !cleared.is_empty() {
        distinct.push('-');
        distinct.extend(FLAGS.chars().filter(|flag| cleared.contains(*flag)));
    }
    distinct
}

fn code_point(digits: &str, radix: u32) -> Translated<u32> {
    match u32::from_str_radix(digits, radix) {
        Ok(code) if code <= char::MAX.into() && !digits.starts_with('+') => Ok(code),
        _ => Err(INVALID_ESCAPE),
    }
}

impl<'p> Translator<'p> {
    fn next(&mut self) -> Option<char> {
        let character = self.rest.chars().next()?;
        self.rest = &self.rest[character.len_utf8()..];
        Some(character)
    }

    fn eat(&mut self, prefix: &str) -> bool {
        let Some(rest) = self.rest.strip_prefix(prefix) else {
            return false;
        };
        self.rest = rest;
        true
    }

    fn take(&mut self, bytes: usize) -> Option<&'p str> {
        let (taken, rest) = self.rest.split_at_checked(bytes)?;
        self.rest = rest;
        Some(taken)
    }

    /// Reads up to and past `end`, and gives what stood before it. Reads nothing if it does not come.
    fn take_until(&mut self, end: &str) -> Option<&'p str> {
        let (taken, rest) = self.rest.split_once(end)?;
        self.rest = rest;
        Some(taken)
    }

    /// How many of the next bytes are among these.
    fn run_of(&self, bytes: &[u8]) -> usize {
        self.rest.bytes().take_while(|b| bytes.contains(b)).count()
    }

    fn write(&mut self, text: &str, last: LastTerm) {
        if !matches!(last, LastTerm::Repetition) {
            self.out.push_str(&std::mem::take(&mut self.pending_flags));
        }
        self.out.push_str(text);
        self.last = last;
    }

    fn term(&mut self, character: char) -> Translated<()> {
        match character {
            '(' => self.open_group()?,
            ')' => self.close_group()?,
            '|' => self.write("|", LastTerm::Nothing),
            '*' | '+' | '?' => self.repeat(&character.to_string(), 1)?,
            '{' => self.open_brace()?,
            '\\' if self.eat("Q") => self.quotation(),
            _ => {
                let atom = self.atom(character)?;
                self.write(&atom, PLAIN_ATOM);
            }
        }
        Ok(())
    }

    fn atom(&mut self, character: char) -> Translated<String> {
        match character {
            '\\' => self.escape(),
            '[' => self.class(),
            '^' | '$' | '.' => Ok(character.into()),
            _ => Ok(literal(character.into())),
        }
    }

    /// What follows `\Q` is literal, up to `\E` or the end.
    fn quotation(&mut self) {
        let quoted = match self.take_until(r"\E") {
            Some(quoted) => quoted,
            None => std::mem::take(&mut self.rest),
        };
        for character in quoted.chars() {
            self.write(&literal(character.into()), PLAIN_ATOM);
        }
    }

    fn open_group(&mut self) -> Translated<()> {
        let mut flags = "";
        if self.eat("?P<") || self.eat("?<") {
            if !self.take_until(">").is_some_and(is_group_name) {
                return Err(UNSUPPORTED_GROUP);
            }
        } else if self.eat("?") {
            flags = self.take(self.run_of(b"imsU-")).unwrap_or_default();
            if flags.ends_with('-') || flags.matches('-').count() > 1 {
                return Err(UNSUPPORTED_GROUP);
            }
            if self.eat(")") {
                self.set_flags(flags);
                return Ok(());
            }
            if !self.eat(":") {
                return Err(UNSUPPORTED_GROUP);
            }
        }
        self.groups.push(self.heaviest);
        self.heaviest = 1;
        self.write(&format!("(?{}:", each_once(flags)), LastTerm::Nothing);
        Ok(())
    }

    fn set_flags(&mut self, flags: &str) {
        if !flags.is_empty() {
            self.pending_flags += &format!("(?{})", each_once(flags));
        }
        // Go lets a repetition after this reach back to the atom before it.
        if matches!(self.last, LastTerm::Repetition) {
            self.last = PLAIN_ATOM;
        }
    }

    fn close_group(&mut self) -> Translated<()> {
        let inside = self.heaviest;
        let outside = self.groups.pop().ok_or("a `)` has no `(`")?;
        self.heaviest = inside.max(outside);
        self.write(")", LastTerm::Atom { weight: inside });
        Ok(())
    }

    fn open_brace(&mut self) -> Translated<()> {
        let Some(RepeatCounts { least, most }) = self.counts() else {
            self.write(&literal('{'.into()), PLAIN_ATOM);
            return Ok(());
        };
        match most {
            Some(most) if least > most => Err("a repeat count runs backwards"),
            Some(most) => self.repeat(&format!("{{{least},{most}}}"), most),
            None => self.repeat(&format!("{{{least},}}"), least),
        }
    }

    /// Reads `2}`, `2,}` or `2,5}`. Before anything else the `{` is an ordinary character.
    fn counts(&mut self) -> Option<RepeatCounts> {
        let (inside, rest) = self.rest.split_at(self.run_of(b"0123456789,"));
        let (least, most) = inside.split_once(',').unwrap_or((inside, inside));
        let least = repeat_count(least)?;
        let most = match most {
            "" => None,
            digits => Some(repeat_count(digits)?),
        };
        self.rest = rest.strip_prefix('}')?;
        Some(RepeatCounts { least, most })
    }

    fn repeat(&mut self, operator: &str, times: u32) -> Translated<()> {
        let weight = match self.last {
            LastTerm::Nothing => return Err("a repetition has nothing to repeat"),
            LastTerm::Repetition => return Err("one repetition follows another"),
            LastTerm::Atom { weight } => weight.saturating_mul(times),
        };
        if weight > MOST_REPEATS {
            return Err("it repeats something more than 1000 times");
        }
        self.heaviest = self.heaviest.max(weight);
        let lazy = if self.eat("?") { "?" } else { "" };
        self.write(&format!("{operator}{lazy}"), LastTerm::Repetition);
        Ok(())
    }

    /// What follows a backslash outside brackets.
    fn escape(&mut self) -> Translated<String> {
        let anchor = match self.rest.chars().next() {
            Some('A') => r"\A",
            Some('z') => r"\z",
            Some('b') => r"(?-u:\b)",
            Some('B') => r"(?-u:\B)",
            _ => {
                return match self.named_class()? {
                    Some(class) => Ok(class),
                    None => Ok(literal(self.escaped_character()?)),
                };
            }
        };
        self.next();
        Ok(anchor.into())
    }

    /// `\d` and its kin, which are ASCII only, or `\p{Name}`; the backslash has been read.
    fn named_class(&mut self) -> Translated<Option<String>> {
        let letter = match self.rest.chars().next() {
            Some(letter) if "dDsSwWpP".contains(letter) => letter,
            _ => return Ok(None),
        };
        self.next();
        let mut is_negated = letter.is_ascii_uppercase();
        let members = match letter.to_ascii_lowercase() {
            'd' => "0-9".into(),
            's' => r"\t\n\f\r ".into(),
            'w' => "0-9A-Za-z_".into(),
            _ if self.eat("{") => {
                if self.eat("^") {
                    is_negated = !is_negated;
                }
                unicode_class(self.take_until("}").ok_or(UNKNOWN_UNICODE_CLASS)?)?
            }
            _ => unicode_class(&self.next().ok_or(UNKNOWN_UNICODE_CLASS)?.to_string())?,
        };
        let negation = if is_negated { "^" } else { "" };
        Ok(Some(format!("[{negation}{members}]")))
    }

    fn escaped_character(&mut self) -> Translated<u32> {
        // One digit other than zero would be a backreference.
        let octal_digits = self.run_of(b"01234567").min(3);
        if octal_digits > 1 || self.rest.starts_with('0') {
            return code_point(self.take(octal_digits).ok_or(INVALID_ESCAPE)?, 8);
        }
        if self.eat("x") {
            let digits = if self.eat("{") {
                self.take_until("}")
            } else {
                self.take(2)
            };
            return code_point(digits.ok_or(INVALID_ESCAPE)?, 16);
        }
        let character = match self.next().ok_or("it ends in a backslash")? {
            'a' => '\x07',
            't' => '\t',
            'n' => '\n',
            'v' => '\x0B',
            'f' => '\x0C',
            'r' => '\r',
            other if other.is_ascii() && !other.is_ascii_alphanumeric() => other,
            _ => return Err(INVALID_ESCAPE),
        };
        Ok(character.into())
    }

    /// What follows `[`.
    fn class(&mut self) -> Translated<String> {
        let negation = if self.eat("^") { "^" } else { "" };
        // A `]` that comes first is a member.
        let mut members = self.class_member()?;
        while !self.eat("]") {
            members += &self.class_member()?;
        }
        Ok(format!("[{negation}{members}]"))
    }

    fn class_member(&mut self) -> Translated<String> {
        let start = self.rest;
        if self.eat("[:")
            && let Some(name) = self.take_until(":]")
        {
            if !POSIX_CLASSES.contains(&name.strip_prefix('^').unwrap_or(name)) {
                return Err("it names an unknown character class");
            }
            return Ok(format!("[:{name}:]"));
        }
        self.rest = start;
        if self.eat("\\")
            && let Some(class) = self.named_class()?
        {
            return Ok(class);
        }
        self.rest = start;
        self.class_range()
    }

    /// One character, or two with a `-` between them.
    fn class_range(&mut self) -> Translated<String> {
        let low = self.class_character()?;
        let high = if !self.rest.starts_with("-]") && self.eat("-") {
            self.class_character()?
        } else {
            low
        };
        if low > high {
            return Err("a character range runs backwards");
        }
        Ok(format!("{}-{}", literal(low), literal(high)))
    }

    fn class_character(&mut self) -> Translated<u32> {
        match self.next().ok_or("a `[` is not closed")? {
            '\\' => self.escaped_character(),
            character => Ok(character.into()),
        }
    }
}

fn unicode_class(name: &str) -> Translated<String> {
    // Surrogates are in no text, so the `regex` crate has no name for them.
    if name == "Cs" {
        return Ok(r"\P{Any}".into());
    }
    let class = format!(r"\p{{{name}}}");
    match regex_syntax::parse(&class) {
        Ok(_) => Ok(class),
        Err(_) => Err(UNKNOWN_UNICODE_CLASS),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn flags_may_repeat_and_may_stand_before_a_repetition() {
        for (pattern, matching, other) in [
            ("^(?ii)a$", "A", "b"),
            ("^(?i)(?i-ii:a)$", "a", "A"),
            ("^a(?i)*b$", "aaB", "Ab"),
        ] {
            let regex = regex::Regex::new(&translate(pattern).unwrap()).unwrap();
            assert!(regex.is_match(matching), "{pattern}");
            assert!(!regex.is_match(other), "{pattern}");
        }
    }
}
