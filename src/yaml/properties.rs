//! What must hold for any text. The fuzz target and the seeded tests both run it.

use super::load::{self, Copied};
use super::{Source, quick, read, to_yaml};
use crate::diagnostic::Diagnostics;
use crate::path::FieldPath;

/// Panics unless both readers agree, and whatever is read can be located, written and read back.
pub fn check(bytes: &[u8]) {
    if let Ok(text) = std::str::from_utf8(bytes)
        && let Some(value) = quick::load(text, &Copied::default())
    {
        let full = load::load(text, &Copied::default())
            .map(|loaded| (loaded.value.to_string(), loaded.warnings));
        assert_eq!(
            full,
            Ok((value.to_string(), Vec::new())),
            "the readers differ on {text:?}"
        );
    }
    let mut diagnostics = Diagnostics::default();
    for parsed in read(Source::new("input", bytes), &mut diagnostics).unwrap_or_default() {
        assert!(parsed.document.locate(&FieldPath::of("a.b")).line.is_some());
        let written = to_yaml(&parsed.value);
        assert_eq!(
            load::load(&written, &Copied::default()),
            Ok(load::Loaded {
                value: parsed.value,
                warnings: Vec::new()
            }),
            "{written:?}"
        );
    }
    assert!(
        diagnostics
            .as_slice()
            .iter()
            .all(|message| !message.styled().is_empty())
    );
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::{Value, json};

    use super::*;
    use crate::testing::{any_value, seeded};

    const TOKENS: &[&str] = &[
        "a: ", "b:", "c: ", "\n", "\n", "\n  ", "\n  ", "\n    ", "\n ", "- ", "- ", "-", "x",
        "y z", " ", "0644", "no", "'", "\"", "\\", "\\n", "|", "|-", ">", "|+", "|2", " # c", "#",
        ":", "[", "]", "{", "}", ", ", "?", "? ", "\n  : ", "\t", "é", "&k ", "*k", "<<: ", "...",
        "\r\n", "'q'", "\"q\"",
    ];

    proptest! {
        #![proptest_config(seeded(5000))]
        #[test]
        fn the_readers_agree_on_any_mix_of_tokens(tokens in prop::collection::vec(prop::sample::select(TOKENS), 0..10)) {
            check(format!("k:{}{}", if tokens.len() % 2 == 0 { " " } else { "\n  " }, tokens.concat()).as_bytes());
        }
    }

    proptest! {
        #![proptest_config(seeded(300))]
        #[test]
        fn what_is_written_reads_the_same_in_yaml_1_1_and_1_2(value in any_value()) {
            let document = json!({"value": value});
            let written = to_yaml(&document);
            check(written.as_bytes());
            prop_assert_eq!(&serde_yaml::from_str::<Value>(&written).unwrap(), &document);
            // Helm trims each document.
            prop_assert_eq!(load::load(written.trim(), &Copied::default()).unwrap().value, document.clone());
            check(serde_yaml::to_string(&document).unwrap().as_bytes());
        }
    }

    #[test]
    fn a_long_list_is_read_the_same_in_parallel_with_an_odd_item_among_the_rest() {
        let item = |number: usize| {
            format!(
                "- name: item-{number}\n  text: |\n    - not an item\n  odd: {}\n",
                if number == 7 { "!!str 1" } else { "x" }
            )
        };
        let text = format!(
            "items:\n{}kind: List\n",
            (0..4000).map(item).collect::<String>()
        );
        assert_eq!(
            quick::load(&text, &Copied::default()).unwrap()["items"]
                .as_array()
                .unwrap()
                .len(),
            4000
        );
        check(text.as_bytes());
        check(format!("{}others:\n- 1\n- 2\n", text.replace("!!str ", "")).as_bytes());
    }
}
