//! What the property tests share.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::Value;

/// The same cases on every run.
pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

/// Text that YAML readers are prone to misread.
fn awkward_text() -> impl Strategy<Value = String> {
    const PARTS: &[&str] = &[
        "a",
        "word",
        " ",
        "\n",
        "\n",
        "no",
        "On",
        "null",
        "~",
        "0644",
        "1e3",
        "1_0",
        ": ",
        " #",
        "-",
        "--x",
        "<<",
        "'",
        "\"",
        "\\",
        "\t",
        "\r",
        "é",
        "\u{85}",
        "\u{A0}",
        "\u{2028}",
        "\u{FEFF}",
        "\0",
        "---",
        "{",
        "*",
        "2001-01-01",
    ];
    (
        prop::collection::vec(prop::sample::select(PARTS), 0..5),
        prop_oneof![30 => Just(1), 1 => Just(400)],
    )
        .prop_map(|(parts, times)| parts.concat().repeat(times))
}

pub fn any_value() -> impl Strategy<Value = Value> {
    let fraction = prop::sample::select(&[0.5, -1.25e-7, 1e21, 1.5e300][..]).prop_map(Value::from);
    let scalar = prop_oneof![
        1 => Just(Value::Null),
        1 => any::<bool>().prop_map(Value::from),
        1 => any::<i64>().prop_map(Value::from),
        1 => fraction,
        6 => awkward_text().prop_map(Value::from),
    ];
    scalar.prop_recursive(4, 24, 4, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            prop::collection::vec((awkward_text(), inner), 0..4).prop_map(Value::from_iter),
        ]
    })
}
