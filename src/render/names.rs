//! Shortens derived names that Kubernetes would refuse. The result is a compatibility promise: it names live objects.

use sha2::{Digest, Sha256};

use crate::hex;

/// The longest name for label values, Services and volumes.
pub const LABEL: usize = 63;
/// A StatefulSet's pods carry its name plus 11 characters as a label, and cannot be created if that is too long.
pub const STATEFUL_SET: usize = 52;
/// A CronJob's Jobs carry its name plus 11 characters, and their pods have that as a label.
pub const CRON_JOB: usize = 52;
/// The longest name for most objects, and for the keys of ConfigMaps.
pub const OBJECT: usize = 253;
/// The limit for a name that must never be shortened.
pub const UNLIMITED: usize = usize::MAX;

pub const HASH_DIGITS: usize = 10;

/// The name itself if it fits; otherwise its start and a hash of all of it, so that different names stay different.
pub fn shorten(name: &str, limit: usize) -> String {
    if name.len() <= limit {
        return name.to_owned();
    }
    let room = limit - HASH_DIGITS - "-".len();
    let start = name[..name.floor_char_boundary(room)].trim_end_matches(['-', '.']);
    format!("{start}-{}", hash(name, HASH_DIGITS))
}

/// The first hexadecimal digits of a text's SHA-256.
pub fn hash(text: &str, digits: usize) -> String {
    hex::encode(&Sha256::digest(text)[..digits / 2])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kube::syntax;

    #[test]
    fn names_that_fit_are_kept_and_the_others_stay_distinct_and_valid() {
        assert_eq!(shorten(&"a".repeat(63), LABEL), "a".repeat(63));
        let stem = format!("{}---{}", "a".repeat(50), "b".repeat(20));
        let operator = shorten(&format!("{stem}-operator"), LABEL);
        let endpoints = shorten(&format!("{stem}-endpoints"), LABEL);
        assert_ne!(operator, endpoints);
        assert_eq!(syntax::dns_label(&operator), Ok(()));
        assert_eq!(syntax::dns_label(&endpoints), Ok(()));
    }

    #[test]
    fn the_hash_is_sha_256() {
        assert_eq!(hash("abc", HASH_DIGITS), "ba7816bf8f");
    }
}
