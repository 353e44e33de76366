//! The seeded sample of a property that `cargo test` runs.

use proptest::prelude::*;

use crate::testing::{count_successes, mix_of};

pub const CASES: u32 = 600;
/// Some cases are meant not to parse, but at least this many must.
pub const LEAST_PARSED: u32 = CASES / 3;

/// Two in three cases follow the grammar, and the others are its tokens in any order.
#[track_caller]
pub fn holds(
    property: fn(&str) -> bool,
    grammatical: impl Strategy<Value = String>,
    tokens: &'static [&'static str],
) {
    let texts = prop_oneof![2 => grammatical, 1 => mix_of(tokens, 0..7)];
    let parsed = count_successes(CASES, texts, |text| property(&text));
    assert!(parsed >= LEAST_PARSED, "only {parsed} cases parse");
}
