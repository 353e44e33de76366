//! The API server's stages, in its order. [`Cluster`] holds what they need to know, and `admit.rs` runs them.

mod admit;
mod carried;
mod cluster;
pub mod codes;
mod content;
mod custom;
mod decode;
mod doubt;
mod node;
mod object;
pub mod pod_security;
mod resource_metadata;
pub mod rule_codes;
mod rules;
mod served;
mod update_rules;

pub use admit::Admission;
pub use cluster::Cluster;
pub use content::{content_of, is_content_of, keep_only_content};
pub use decode::check_value;
