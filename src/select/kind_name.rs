//! `KIND` or `KIND/NAME`, as every flag that picks objects takes it. Each part is a glob or a regular expression.

use super::target::Matcher;
use super::text::{LetterCase, Spelling, TextPattern};

pub struct KindName {
    kind: TextPattern,
    name: TextPattern,
}

impl KindName {
    /// Where globs are usual, a kind may be written in any letter case, as for kubectl.
    pub fn parse(text: &str, usual: Spelling) -> Result<Self, String> {
        let (kind, name) = text.split_once('/').unwrap_or((text, "*"));
        let kind_case = match usual {
            Spelling::Glob => LetterCase::Any,
            Spelling::Regex => LetterCase::Exact,
        };
        Ok(Self {
            kind: TextPattern::glob_or_regex(kind, usual, kind_case)?,
            name: TextPattern::glob_or_regex(name, usual, LetterCase::Exact)?,
        })
    }

    pub fn into_matcher(self) -> Matcher {
        Matcher {
            kind: self.kind,
            name: self.name,
            ..Matcher::default()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn picks(text: &str, usual: Spelling) -> bool {
        let web = &crate::object::parse(
            "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web-1}}",
        )[0];
        KindName::parse(text, usual)
            .unwrap()
            .into_matcher()
            .matches(web, None)
    }

    #[test]
    fn globs_and_regular_expressions_work_in_every_flag() {
        for usual in [Spelling::Glob, Spelling::Regex] {
            for text in [
                "Deployment",
                "*",
                "*/web-*",
                "Dep*/*-1",
                ".*/web-.*",
                "Service|Deployment",
                "Deployment/web-[0-9]+",
            ] {
                assert!(picks(text, usual), "{text}");
            }
            for text in [
                "Deploy",
                "Deployment/web",
                "Deployment/WEB-1",
                "*/api-*",
                "Service|Job",
                "Deployment/web-[a-z]",
            ] {
                assert!(!picks(text, usual), "{text}");
            }
        }
    }

    #[test]
    fn text_that_reads_both_ways_goes_by_the_flags_usual_spelling() {
        assert!(picks("deployment", Spelling::Glob));
        assert!(!picks("deployment", Spelling::Regex));
        assert!(picks("Deployment/web.1", Spelling::Regex));
        assert!(!picks("Deployment/web.1", Spelling::Glob));
    }
}
