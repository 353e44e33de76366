//! What the property tests share.

use std::cell::Cell;
use std::ops::Range;

use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};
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

/// Runs a property on seeded cases, and counts those for which it returns `true`.
///
/// A property says nothing about an input that does not parse, so a test must check that enough of them did.
#[track_caller]
pub fn count_successes<S: Strategy>(
    cases: u32,
    inputs: S,
    property: impl Fn(S::Value) -> bool,
) -> u32 {
    let successes = Cell::new(0);
    let outcome = TestRunner::new(seeded(cases)).run(&inputs, |input| {
        if property(input) {
            successes.set(successes.get() + 1);
        }
        Ok(())
    });
    if let Err(failure) = outcome {
        panic!("{failure}");
    }
    successes.get()
}

/// Some of these tokens, in any order.
pub fn mix_of(
    tokens: &'static [&'static str],
    count: Range<usize>,
) -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(tokens), count).prop_map(|tokens| tokens.concat())
}

/// One token from each of these sets, in their order.
pub fn sequence_of(sets: &'static [&'static [&'static str]]) -> impl Strategy<Value = String> {
    let choices: Vec<_> = sets.iter().map(|set| prop::sample::select(*set)).collect();
    choices.prop_map(|tokens| tokens.concat())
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
    let repeats = prop_oneof![30 => Just(1), 1 => Just(400)];
    (mix_of(PARTS, 0..5), repeats).prop_map(|(text, times)| text.repeat(times))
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
