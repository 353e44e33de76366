//! Kubernetes' own value types, which need no schema.

pub mod duration;
pub mod formats;

pub mod gates;
pub mod go_json;
mod go_regexp;
mod group_kind;
pub mod image;
pub mod pattern;
pub mod quantity;
pub mod selector;
pub mod syntax;
pub mod url;
mod version;

#[cfg(all(feature = "cli", any(test, fuzzing)))]
pub use go_regexp::translate as translate_regexp;
pub use group_kind::GroupKind;
pub use version::KubeVersion;

pub const RBAC_GROUP: &str = "rbac.authorization.k8s.io";
