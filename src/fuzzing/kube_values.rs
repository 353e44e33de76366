//! Quantities, images and label selectors.

use serde_json::json;

use crate::kube::image::Image;
use crate::kube::quantity::Quantity;
use crate::kube::selector::Selector;

/// A stored spelling is the same amount, and is stored as it is.
pub fn quantity(text: &str) -> bool {
    let Ok(amount) = Quantity::from_value(&text.into()) else {
        return false;
    };
    let Some(stored) = Quantity::stored(&text.into()) else {
        return false;
    };
    assert_eq!(
        stored.parse::<Quantity>().map(Quantity::nanos),
        Ok(amount.nanos()),
        "{text:?} is stored as {stored:?}"
    );
    assert_eq!(
        Quantity::stored(&stored.as_str().into()).as_ref(),
        Some(&stored),
        "{text:?}"
    );
    assert!(amount.rounded_up_to_milli().nanos().abs() >= amount.nanos().abs());
    true
}

/// An image is written back as it was read, and completing its name is idempotent.
pub fn image(text: &str) -> bool {
    assert_eq!(Image::split(text).to_string(), text);
    let Some(image) = Image::parse(text) else {
        return false;
    };
    let full = image.full_name();
    assert_eq!(
        Image::split(&format!("{full}:tag")).full_name(),
        full,
        "{text:?}"
    );
    true
}

/// A comma means "and".
pub fn selector(text: &str) -> bool {
    let parsed = match text.parse::<Selector>() {
        Ok(parsed) if !parsed.is_empty() => parsed,
        _ => return false,
    };
    let labels = json!({"a": "b", "c": ""});
    let matches_with = |more: &str| {
        let both = format!("{text},{more}").parse::<Selector>();
        both.map(|both| both.matches(&labels))
    };
    assert_eq!(matches_with("a=b"), Ok(parsed.matches(&labels)), "{text:?}");
    assert_eq!(matches_with("a!=b"), Ok(false), "{text:?}");
    true
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use crate::fuzzing::sample::holds;
    use crate::testing::sequence_of;

    #[test]
    fn quantity() {
        let grammatical = sequence_of(&[
            &["", "", "-", "+"],
            &["0", "1", "007", "999", "1024", "123456789012"],
            &["", "", ".", ".5", ".0001", ".0000000001"],
            &[
                "", "n", "u", "m", "k", "M", "E", "Ki", "Gi", "Ei", "e3", "E-2",
            ],
        ]);
        let tokens = &[
            "0",
            "1",
            "999",
            "1024",
            "123456789012",
            ".",
            "-",
            "+",
            "e",
            "E",
            "Ki",
            "Ei",
            "m",
            "n",
            " ",
        ];
        holds(super::quantity, grammatical, tokens);
    }

    #[test]
    fn image() {
        let grammatical = sequence_of(&[
            &[
                "",
                "docker.io/",
                "index.docker.io/",
                "localhost/",
                "a.b:5000/",
                "B/",
            ],
            &["", "library/", "a/b-c/"],
            &["a", "a.b", "a__b", "5000"],
            &["", ":1", ":B-c.d"],
            &[
                "",
                "",
                "@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef",
            ],
        ]);
        let tokens = &[
            "a",
            "docker.io",
            "B",
            "/",
            ":",
            "5000",
            "@",
            "sha256:00",
            ".",
            "-",
            "localhost",
        ];
        holds(super::image, grammatical, tokens);
    }

    #[test]
    fn selector() {
        let requirement = sequence_of(&[
            &["a", "b", " c", "d.e/f"],
            &[
                "",
                "=b",
                "==b",
                " != b",
                "=",
                " in (b)",
                " in (b, c)",
                " notin (b)",
            ],
        ]);
        let requirement = prop_oneof![4 => requirement, 1 => sequence_of(&[&["!"], &["a", "b"]])];
        let grammatical = prop::collection::vec(requirement, 1..4).prop_map(|all| all.join(","));
        let tokens = &[
            "a", "b", "c", "=", "!", "!=", ",", " in ", " notin ", "(", ")", " ",
        ];
        holds(super::selector, grammatical, tokens);
    }
}
