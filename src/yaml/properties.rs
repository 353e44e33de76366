//! What must hold for any text. The fuzz target and the seeded tests both run it.

use std::sync::Arc;

use serde_json::Value;

use super::document::Document;
use super::emit::to_yaml;
use super::list::ListLayout;
use super::load::{self, Copied, Loaded};
use super::source::{Source, Text};
use super::split::Syntax;
use super::stream::read;
use super::{json, list, quick};
use crate::data::{Data, Form, View};
use crate::diagnostic::Diagnostics;
use crate::path::FieldPath;

/// Panics unless both readers agree, and whatever is read can be located, packed, written and read back. Returns
/// whether the bytes could be read.
pub fn check(bytes: &[u8]) -> bool {
    if let Ok(text) = std::str::from_utf8(bytes) {
        readers_agree(text);
        list_readers_agree(text);
    }
    let mut diagnostics = Diagnostics::default();
    let documents = read(Source::new("input", bytes), &mut diagnostics);
    for message in diagnostics.as_slice() {
        assert!(!message.styled().is_empty());
    }
    let Ok(documents) = documents else {
        return false;
    };
    for parsed in documents {
        assert!(parsed.document.locate(&FieldPath::of("a.b")).line.is_some());
        assert_same_when_packed(&parsed.value);
        let written = to_yaml(&parsed.value);
        let expected = Loaded {
            value: parsed.value,
            warnings: Vec::new(),
        };
        assert_eq!(
            load::load(&written, &Copied::default()),
            Ok(expected),
            "{written:?}"
        );
    }
    true
}

/// Panics if the quick reader takes the text and the full one reads it differently. Returns whether it took it.
fn readers_agree(text: &str) -> bool {
    let as_tree: Option<Value> = quick::load(text);
    let as_packed = quick::load_as(text, Form::Packed).map(Data::into_tree);
    assert_eq!(
        as_tree.as_ref().map(in_order),
        as_packed.as_ref().map(in_order),
        "{text:?}"
    );
    let Some(quickly) = as_tree else {
        return false;
    };
    let fully = load::load(text, &Copied::default());
    let agrees = fully.as_ref().is_ok_and(|loaded| {
        loaded.warnings.is_empty() && in_order(&loaded.value) == in_order(&quickly)
    });
    assert!(
        agrees,
        "the readers differ on {text:?}: {quickly} and {fully:?}"
    );
    true
}

/// Panics if the text can be read as a List item by item, and reading it whole gives something else. Returns whether
/// it could be read so.
fn list_readers_agree(text: &str) -> bool {
    let mut was_read = false;
    for syntax in [Syntax::Yaml, Syntax::Json] {
        let Some((layout, items)) = list::load(text, syntax, Form::Packed, &Copied::default())
        else {
            continue;
        };
        let mut by_items = layout.envelope.clone();
        by_items["items"] = items.into_iter().map(Data::into_tree).collect();
        let whole = match syntax {
            Syntax::Yaml => load::load(text, &Copied::default()),
            Syntax::Json => json::load(text),
        };
        let agrees = whole.as_ref().is_ok_and(|loaded| {
            loaded.warnings.is_empty() && in_order(&loaded.value) == in_order(&by_items)
        });
        assert!(
            agrees,
            "the readers differ on {text:?}: {by_items} and {whole:?}"
        );
        // JSON that is not YAML has no places as a whole, although some of its items may.
        if load::load(text, &Copied::default()).is_ok() {
            assert_same_places(text, syntax, layout, &by_items["items"]);
        }
        was_read = true;
    }
    was_read
}

/// A message about an item, or about one of its keys, points at the same place however the List was read.
fn assert_same_places(text: &str, syntax: Syntax, layout: ListLayout, items: &Value) {
    let input = Arc::new(Text::verbatim("input".into(), text.into()));
    let document = || {
        let all = 0..text.len();
        Document::new(Arc::clone(&input), all.clone(), all, syntax, Arc::default())
    };
    let whole = document();
    let mut by_items = document();
    by_items.list_layout = Some(Box::new(layout));
    for (index, item) in View::of(items).items().enumerate() {
        let item_path = FieldPath::of("items").index(index);
        let keys = item.entries().map(|(key, _)| item_path.key(key));
        for path in keys.chain([item_path.clone()]) {
            let place = |document: &Document| {
                let location = document.locate(&path);
                (location.line, location.column)
            };
            assert_eq!(place(&by_items), place(&whole), "{path:?} in {text:?}");
        }
    }
}

/// Packed data unpacks to the same value, and gives the same answers while it is packed.
fn assert_same_when_packed(value: &Value) {
    let packed = Data::packed(value);
    assert_same_answers(packed.view(), View::of(value));
    assert_eq!(in_order(&packed.into_tree()), in_order(value));
}

fn assert_same_answers(packed: View<'_>, tree: View<'_>) {
    assert_eq!(packed.as_str(), tree.as_str());
    assert_eq!(packed.is_null(), tree.is_null());
    assert_eq!(packed.is_true(), tree.is_true());
    assert_eq!(packed.is_map(), tree.is_map());
    assert_eq!(packed.items().count(), tree.items().count());
    assert_eq!(packed.entries().count(), tree.entries().count());
    for (packed_item, item) in packed.items().zip(tree.items()) {
        assert_same_answers(packed_item, item);
    }
    for (key, child) in tree.entries() {
        assert_same_answers(packed.get(key).expect("packing keeps each key"), child);
    }
}

/// Values are compared as text, so that the order of their keys counts.
fn in_order(value: &Value) -> String {
    value.to_string()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;
    use crate::testing::{any_value, count_successes, mix_of, seeded};

    const TOKENS: &[&str] = &[
        "a: ", "b:", "c: ", "\n", "\n", "\n  ", "\n  ", "\n    ", "\n ", "- ", "- ", "-", "x",
        "y z", " ", "0644", "no", "'", "\"", "\\", "\\n", "|", "|-", ">", "|+", "|2", " # c", "#",
        ":", "[", "]", "{", "}", ", ", "?", "? ", "\n  : ", "\t", "é", "&k ", "*k", "<<: ", "...",
        "\r\n", "'q'", "\"q\"", "!", "!!str",
    ];

    /// Tokens in any order, which mostly do not parse.
    fn jumble() -> impl Strategy<Value = String> {
        let opening = prop::sample::select(&["k: ", "k:\n  "][..]);
        (opening, mix_of(TOKENS, 0..10)).prop_map(|(opening, mix)| format!("{opening}{mix}"))
    }

    /// A well-formed document with a few tokens put in somewhere.
    fn edited_document() -> impl Strategy<Value = String> {
        const DOCUMENT: &str = "a: one\n  two\nb:\n- c: 'd e' # f\n  g: [h, {i: \"j k\"}]\n- |\n  l\n\n  m\nn: >-\n  o\n  p\n";
        (0..=DOCUMENT.len(), mix_of(TOKENS, 1..3)).prop_map(|(offset, mix)| {
            let (before, after) = DOCUMENT.split_at(offset);
            format!("{before}{mix}{after}")
        })
    }

    #[test]
    fn whatever_is_read_can_be_located_written_and_read_back() {
        let texts = prop_oneof![jumble(), edited_document()];
        let parsed = count_successes(4000, texts, |text| check(text.as_bytes()));
        assert!(parsed > 1400, "only {parsed} cases parse");
    }

    #[test]
    fn the_readers_agree() {
        let texts = prop_oneof![jumble(), edited_document()];
        let compared = count_successes(8000, texts, |text| readers_agree(&text));
        assert!(
            compared > 2400,
            "the quick reader took only {compared} cases"
        );
    }

    proptest! {
        #![proptest_config(seeded(300))]
        #[test]
        fn what_is_written_reads_the_same_in_yaml_1_1_and_1_2(value in any_value()) {
            let document = json!({"value": value});
            let written = to_yaml(&document);
            prop_assert!(check(written.as_bytes()));
            prop_assert_eq!(&serde_yaml::from_str::<Value>(&written).unwrap(), &document);
            // Helm trims each document.
            let trimmed = load::load(written.trim(), &Copied::default()).unwrap();
            prop_assert_eq!(&trimmed.value, &document);
            check(serde_yaml::to_string(&document).unwrap().as_bytes());
        }
    }

    #[test]
    fn a_list_is_read_the_same_item_by_item() {
        const LINES: &[&str] = &[
            "- a: 1\n",
            "- a: 1\n",
            "- b: |+\n    - text\n",
            "  c: 2\n",
            "  d: !!str 1\n",
            "  - e\n",
            "\n",
            "# note\n",
            "  # note\n",
            "- f: \"open\n",
            "g\"\n",
            "  h: &x [1]\n",
            "  i: *x\n",
            "kind: List\n",
            "items:\n",
            "others:\n",
            "- j: 3\r\n",
            "-\n",
            "- [\n",
            "]\n",
            "  k: \u{85}l: 1\n",
        ];
        let heads = prop::sample::select(vec![
            "items:\n",
            "apiVersion: v1\nitems:\r\n",
            "quoted: '\nitems:\n",
            "items:\n  - a: 0\n",
        ]);
        let texts = (heads, mix_of(LINES, 1..6)).prop_map(|(head, lines)| format!("{head}{lines}"));
        assert!(count_successes(4000, texts, |text| list_readers_agree(&text)) > 100);
        assert!(list_readers_agree(
            r#"{"items": [ {"a": 1.0}, [] ], "kind": "List"}"#
        ));
        assert!(!list_readers_agree(r#"{"items": [{"a": 1, "a": 2}]}"#));
        assert!(!list_readers_agree("[[1]]"));
    }
}
