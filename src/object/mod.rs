//! An untyped Kubernetes object, with where it came from beside it.

pub mod codes;
#[cfg(feature = "cli")]
pub mod file_name;
mod identity;
#[cfg(feature = "cli")]
mod json_list;
mod loader;
mod manifest;
mod origin;
mod read;
mod value;
mod write;

pub use crate::data::{FEW_KEYS, lookup};
pub use identity::{Identity, find_duplicates};
pub use loader::{Loader, NoFiles};
pub use manifest::{Object, split_api_version};
pub use origin::Origin;
#[cfg(test)]
pub use read::parse;
#[cfg(feature = "cli")]
pub use read::read_all_as;
pub use read::{from_parsed, read, read_all, read_all_lean};
pub use value::{Map, ValueExt, remove_keys, same, type_name};
pub use write::to_yaml_stream;
#[cfg(feature = "cli")]
pub use {json_list::to_json_list, write::to_yaml_parts};
