//! `dryrig explain`.

use std::fs;

use crate::support::{dryrig, files_below, repository};

fn listed_codes() -> Vec<String> {
    let listing = dryrig(&["explain"], "").exits(0).stdout;
    let mut codes = Vec::new();
    for line in listing.lines() {
        let (code, summary) = line.split_once("  ").unwrap();
        assert!(summary.ends_with('.'), "{line}");
        codes.push(code.to_owned());
    }
    assert!(codes.len() > 100, "{listing}");
    codes
}

/// The names in every file of the source that declares codes, sorted.
fn declared_codes() -> Vec<String> {
    let mut codes = Vec::new();
    for path in files_below(&repository("src")) {
        let text = fs::read_to_string(&path).unwrap_or_default();
        let Some((_, declarations)) = text.split_once("declare_codes! {\n") else {
            assert!(
                !path.ends_with("codes.rs"),
                "{} declares no codes",
                path.display()
            );
            continue;
        };
        for line in declarations.lines() {
            let declaration = line
                .strip_suffix("\";")
                .and_then(|start| start.split_once(" = \""));
            if let Some((_, name)) = declaration {
                codes.push(name.to_owned());
            }
        }
    }
    codes.sort();
    codes
}

#[test]
fn the_list_is_every_declared_code_in_order() {
    assert_eq!(listed_codes(), declared_codes());
}

#[test]
fn names_are_unique_lower_case_words_with_hyphens() {
    let codes = listed_codes();
    for (index, code) in codes.iter().enumerate() {
        assert!(!codes[..index].contains(code), "{code} is declared twice");
        for word in code.split('-') {
            assert!(!word.is_empty(), "{code}");
            assert!(
                word.bytes().all(|letter| letter.is_ascii_lowercase()),
                "{code}"
            );
        }
    }
}

#[test]
fn every_code_says_what_is_wrong_and_what_to_do() {
    for code in listed_codes() {
        let page = dryrig(&["explain", &code], "").exits(0).stdout;
        let paragraphs: Vec<&str> = page.trim_end().split("\n\n").collect();
        let [title, explanation @ .., switches] = paragraphs.as_slice() else {
            panic!("{page}");
        };
        assert_eq!(*title, code);
        assert!(explanation.len() >= 2, "{page}");
        assert!(switches.contains("--allow"), "{page}");
    }
}

#[test]
fn a_code_may_be_pasted_with_its_brackets() {
    let run = dryrig(&["explain", "[unknown-field]"], "").exits(0);
    assert!(run.stdout.starts_with("unknown-field\n"), "{}", run.stdout);
}

#[test]
fn a_misspelt_code_gets_a_suggestion() {
    dryrig(&["explain", "unknown-feild"], "")
        .refuses_with("unknown-code", &["`unknown-feild`", "`unknown-field`"]);
}
