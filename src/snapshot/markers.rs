//! What takes a masked value's place in the stored file. These texts are part of its format.

pub const SECRET: &str = "<dryrig:secret>";
pub const MASKED: &str = "<dryrig:masked>";
/// Stands for a whole value, for one line of a text, or for the end of a name.
pub const VARIES: &str = "<dryrig:varies>";

/// Stands for a key that may be a secret. The number tells those of one map apart.
pub fn secret_key(number: usize) -> String {
    format!("<dryrig:secret-{number}>")
}
