//! The names that OLM's operator-controller derives. They name live objects, so they never change.

use serde_json::Value;
use sha2::{Digest, Sha224};

use crate::kube::go_json;
use crate::render::names::LABEL;

/// The name of a role and its binding. `entry` is the permission as Go would write it.
pub fn of_role(csv: &str, account: &str, entry: &Value) -> String {
    let digest = Sha224::digest(go_json::encode(entry) + "\n");
    suffixed(&format!("{csv}-{account}"), &base_36(&digest))
}

pub fn of_service(deployment: &str) -> String {
    let base = deployment.replace('.', "-");
    let name = suffixed(&base, "service");
    // OLM forgets the dash when it asks whether a name fits, and no Service can have the 64 characters that result.
    if name.len() > LABEL {
        cut_to_fit(&base, "service")
    } else {
        name
    }
}

pub fn suffixed(base: &str, suffix: &str) -> String {
    if base.len() + suffix.len() > LABEL {
        cut_to_fit(base, suffix)
    } else {
        format!("{base}-{suffix}")
    }
}

fn cut_to_fit(base: &str, suffix: &str) -> String {
    let room = LABEL - suffix.len() - "-".len();
    format!("{}-{suffix}", &base[..base.floor_char_boundary(room)])
}

/// A big-endian number in base 36, found by long division.
fn base_36(number: &[u8]) -> String {
    let mut quotient = number.to_vec();
    let mut digits = Vec::new();
    while quotient.iter().any(|byte| *byte != 0) {
        let mut remainder = 0;
        for byte in &mut quotient {
            let dividend = remainder * 256 + u32::from(*byte);
            *byte = (dividend / 36) as u8;
            remainder = dividend % 36;
        }
        digits.extend(char::from_digit(remainder, 36));
    }
    digits.iter().rev().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn base_36_agrees_with_the_standard_parser() {
        for number in [1, 35, 36, 256, 46_655, u128::MAX] {
            let text = base_36(&number.to_be_bytes());
            assert_eq!(u128::from_str_radix(&text, 36), Ok(number));
            assert!(!text.starts_with('0'));
        }
    }

    #[test]
    fn a_service_name_always_fits() {
        assert_eq!(of_service("a.b"), "a-b-service");
        for length in 55..=58 {
            assert_eq!(of_service(&"a".repeat(length)).len(), LABEL);
        }
    }
}
