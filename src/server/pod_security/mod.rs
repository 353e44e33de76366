//! The Pod Security Standards, as the server's admission plugin applies them to a pod.
//!
//! It follows the package `policy` of `k8s.io/pod-security-admission`. `checks` says which check holds at which level and
//! version, `baseline` and `restricted` hold the checks, and `pod` is the view of a pod that they share.

mod baseline;
mod checks;
mod pod;
mod profile;
mod restricted;
#[cfg(test)]
mod tests;

pub use checks::{Level, violations};
pub use pod::Violation;
pub use profile::Profile;
