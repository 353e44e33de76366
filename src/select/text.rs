//! Patterns for one piece of text, such as a kind or a name. Each must match the whole of it.

use std::fmt;

use regex::{Regex, RegexBuilder};

use super::clue::Clue;

#[derive(Clone, Debug, Default)]
pub enum TextPattern {
    #[default]
    Any,
    Exactly(String),
    /// `*` stands for any text, and all else for itself.
    Glob(String),
    /// A glob in lower case, for the text in lower case.
    GlobInAnyCase(String),
    Regex(Regex),
    Either(Box<[TextPattern; 2]>),
}

/// How a flag reads text that is both a glob and a regular expression, such as `a.b`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Spelling {
    /// A lone dot is a dot.
    Glob,
    /// A lone dot is any character.
    Regex,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LetterCase {
    Exact,
    Any,
}

impl TextPattern {
    pub fn glob(glob: &str) -> Self {
        Self::Glob(glob.to_owned())
    }

    pub fn glob_in_any_case(glob: &str) -> Self {
        Self::GlobInAnyCase(glob.to_lowercase())
    }

    /// An empty one matches anything.
    pub fn regex(text: &str) -> Result<Self, String> {
        if text.is_empty() {
            Ok(Self::Any)
        } else if is_plain(text) {
            Ok(Self::Exactly(text.into()))
        } else {
            compile(text, LetterCase::Exact).map(Self::Regex)
        }
    }

    /// Matches what the text matches as a glob, and also as a regular expression if it can be meant as one.
    pub fn glob_or_regex(text: &str, usual: Spelling, case: LetterCase) -> Result<Self, String> {
        let glob = match case {
            LetterCase::Exact => Self::glob(text),
            LetterCase::Any => Self::glob_in_any_case(text),
        };
        let is_surely_regex =
            text.contains(['|', '(', ')', '[', ']', '{', '}', '+', '?', '^', '$', '\\']);
        let may_be_regex = is_surely_regex || text.contains(".*") || usual == Spelling::Regex;
        if is_plain(text) || !may_be_regex {
            return Ok(glob);
        }
        match compile(text, case) {
            Ok(regex) => Ok(Self::Either(Box::new([glob, Self::Regex(regex)]))),
            Err(cause) if is_surely_regex && usual == Spelling::Regex => Err(cause),
            // A role's name may hold any of these characters.
            Err(_) => Ok(glob),
        }
    }

    pub fn matches(&self, text: &str) -> bool {
        match self {
            Self::Any => true,
            Self::Exactly(expected) => expected == text,
            Self::Glob(glob) => matches_glob(glob, text),
            Self::GlobInAnyCase(glob) => matches_glob(glob, &text.to_lowercase()),
            Self::Regex(regex) => regex.is_match(text),
            Self::Either(patterns) => patterns.iter().any(|pattern| pattern.matches(text)),
        }
    }

    /// What every text that it matches must hold, in some letter case.
    pub fn clues(&self) -> Vec<Clue> {
        match self {
            Self::Any => Vec::new(),
            Self::Exactly(text) => vec![Clue::any_of([text.clone()])],
            Self::Glob(glob) | Self::GlobInAnyCase(glob) => Clue::all_between('*', glob),
            Self::Regex(regex) => Clue::all_of_regex(regex.as_str()),
            Self::Either(patterns) => Clue::of_either(patterns.iter().map(Self::clues)),
        }
    }
}

fn is_plain(text: &str) -> bool {
    text.bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || b"-_:".contains(&byte))
}

fn compile(text: &str, case: LetterCase) -> Result<Regex, String> {
    // It is checked alone first, since `a)|(b` would pass inside the brackets.
    if let Err(cause) = regex_syntax::parse(text) {
        return Err(not_a_regex(text, &cause));
    }
    let mut builder = RegexBuilder::new(&format!("^(?:{text})$"));
    builder.case_insensitive(case == LetterCase::Any);
    builder.build().map_err(|cause| not_a_regex(text, &cause))
}

fn not_a_regex(text: &str, cause: &dyn fmt::Display) -> String {
    let explanation = cause.to_string();
    let cause = explanation
        .lines()
        .last()
        .unwrap_or_default()
        .trim_start_matches("error: ");
    let hint = if text.starts_with('*') {
        "; write `.*` for any text"
    } else {
        ""
    };
    format!("`{text}` is not a regular expression: {cause}{hint}")
}

fn matches_glob(glob: &str, text: &str) -> bool {
    let Some((start, after_start)) = glob.split_once('*') else {
        return glob == text;
    };
    let (middle, end) = after_start.rsplit_once('*').unwrap_or(("", after_start));
    let Some(mut rest) = text
        .strip_prefix(start)
        .and_then(|rest| rest.strip_suffix(end))
    else {
        return false;
    };
    for part in middle.split('*') {
        match rest.split_once(part) {
            Some((_, after_part)) => rest = after_part,
            None => return false,
        }
    }
    true
}
