//! A hash of several texts, which stands for them where it matters only whether they are the same.

use sha2::{Digest, Sha256};

pub type Fingerprint = [u8; 32];

#[derive(Default)]
pub struct Fingerprinter(Sha256);

impl Fingerprinter {
    /// The length goes in too, so that no part can run into the next.
    pub fn add(&mut self, part: impl AsRef<[u8]>) {
        let bytes = part.as_ref();
        self.0.update(bytes.len().to_le_bytes());
        self.0.update(bytes);
    }

    pub fn finish(self) -> Fingerprint {
        self.0.finalize().into()
    }
}
