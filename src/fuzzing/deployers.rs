//! The small syntaxes of Flux, Argo CD and Helm: variables, templates, `--set` and ranges of versions.

use serde_json::{Value, json};

use crate::gitops::{TemplateSyntax, Variable, assignments, substitute};
use crate::sources::{VersionRange, parse_version};

fn variable(name: &str) -> Variable<'static> {
    match name {
        "a" => Variable::Is("logs/é.tar.gz"),
        "b" => Variable::Is(""),
        "c" => Variable::Unknown,
        _ => Variable::Unset,
    }
}

/// Doubling each `$` keeps any text as it is, and a variable with no value stays in the text.
pub fn envsubst(text: &str) -> bool {
    let escaped = substitute(&text.replace('$', "$$"), &variable);
    assert_eq!(escaped.map(|result| result.text).as_deref(), Ok(text));
    let Ok(result) = substitute(text, &variable) else {
        return false;
    };
    for name in &result.unresolved {
        assert!(result.text.contains(name), "{text:?}");
    }
    true
}

/// The older syntax never fails. In Go's, any template comes to an end, and one with no action is its own text.
pub fn argo_template(text: &str) -> bool {
    let row = json!({"a": "x-y", "n": 3, "l": ["p", 1.5], "m": {"k": null, "t": true}});
    let row = row.as_object().expect("this is a map");
    let render = |is_go: bool| TemplateSyntax::of(&json!({"goTemplate": is_go})).execute(text, row);
    assert!(render(false).is_ok());
    let Ok(rendered) = render(true) else {
        return false;
    };
    assert!(text.contains("{{") || rendered == text);
    true
}

/// `--set` and `--set-string` take the same texts, and the last value stands at its path afterwards.
pub fn helm_set(text: &str) -> bool {
    let typed = assignments(text, false);
    assert_eq!(typed.is_ok(), assignments(text, true).is_ok());
    let Ok(typed) = typed else {
        return false;
    };
    let mut values = json!({"a": {"b": [1]}});
    for assignment in &typed {
        assignment.apply(&mut values);
    }
    if let Some(last) = typed.last() {
        let mut found: &Value = &values;
        for segment in &last.path {
            found = match segment.as_index() {
                Some(index) => &found[index],
                None => &found[segment.as_key().unwrap_or_default()],
            };
        }
        assert_eq!(found, &last.value, "{text:?}");
    }
    true
}

/// A version is written as it is read and is in its own range, and `||` means "or".
pub fn version_range(text: &str) -> bool {
    if let Some(version) = parse_version(text) {
        let written = version.to_string();
        assert_eq!(parse_version(&written).as_ref(), Some(&version));
        assert!(VersionRange::parse(&written).is_some_and(|range| range.holds(&version)));
    }
    let Some(range) = VersionRange::parse(text) else {
        return false;
    };
    let Some(wider) = VersionRange::parse(&format!("{text}||1.2.3")) else {
        return true;
    };
    for probe in ["0.0.0", "0.2.3", "1.2.3", "1.2.4-rc.1", "2.0.0"] {
        let version = parse_version(probe).expect("this is a version");
        let expected = range.holds(&version) || probe == "1.2.3";
        assert_eq!(wider.holds(&version), expected, "{text:?} and {probe}");
    }
    true
}

#[cfg(test)]
mod tests {
    use crate::fuzzing::sample::holds;
    use crate::testing::sequence_of;

    #[test]
    fn envsubst() {
        let grammatical = sequence_of(&[
            &["", "$$", "x "],
            &["${a", "${b", "${c", "${d"],
            &[":=", ":", ":1:", "#", "%%", "/./", "///", "/#l/"],
            &["", "-3", "6", "*.", "[", "${a^^}", "${#d}"],
            &["}"],
        ]);
        let tokens = &["$", "${", "a", "}", ":", "/", "\\", "#", "*", "é"];
        holds(super::envsubst, grammatical, tokens);
    }

    #[test]
    fn argo_template() {
        let grammatical = sequence_of(&[
            &["{{ ", "x {{- "],
            &[
                ".a",
                "toJson .m",
                "join \",\" .l",
                "printf \"%5d\" .n",
                "toYaml .",
            ],
            &[
                "",
                " | upper",
                " | trunc -2",
                " | repeat 3",
                " | splitList \"-\"",
                " | fromJson",
            ],
            &["", " | quote", " | default 1", " | len"],
            &[" }}", " }}{{ range .l }}{{ . }}{{ end }}"],
        ]);
        let tokens = &[
            "{{", "}}", "a", ".", "if ", "end", "(", ")", "\"", "|", "$", " ",
        ];
        holds(super::argo_template, grammatical, tokens);
    }

    #[test]
    fn helm_set() {
        const KEYS: &[&str] = &["a=", "a.b=", "a.b[2]=", "a[0][1].c=", r"a\.b="];
        const VALUES: &[&str] = &["", "1", "007", "null", "{x,True}", r"p\,q"];
        let grammatical = sequence_of(&[KEYS, VALUES, &[","], KEYS, VALUES]);
        let tokens = &["a", "=", ".", ",", "[", "1", "]", "{", "}", "\\"];
        holds(super::helm_set, grammatical, tokens);
    }

    #[test]
    fn version_range() {
        const VERSIONS: &[&str] = &["1", "v1.2", "0.2.x", "1.2.3", "1.2.4-0", "2.0.0+a", "*"];
        const OPERATORS: &[&str] = &["", "=", "!=", ">", "<= ", "~", "^"];
        let grammatical = sequence_of(&[
            OPERATORS,
            VERSIONS,
            &[", ", " ", " || "],
            OPERATORS,
            VERSIONS,
        ]);
        let tokens = &["1", ".", "x", "-", " - ", "+", "||", ">", "^", " ", "v"];
        holds(super::version_range, grammatical, tokens);
    }
}
