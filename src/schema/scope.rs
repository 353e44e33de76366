//! Whether a kind's objects live in namespaces.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Namespaced,
    Cluster,
}

impl Scope {
    /// From the word that a CRD's `spec.scope` holds.
    pub(super) fn named(word: &str) -> Self {
        if word == "Cluster" {
            Self::Cluster
        } else {
            Self::Namespaced
        }
    }
}
