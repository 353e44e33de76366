//! What the API server knows: a release's built-in kinds and schemas, plus the CRDs at hand.

mod catalog;
pub mod codes;
mod custom;
mod defaults;

pub mod differences;
pub mod dropping;
pub mod gated;
pub mod json_schema;
pub mod lifecycle;
pub mod openapi;
pub mod order;
pub mod pods;

mod published;
mod release;
mod resource;
mod scope;
mod shape;
mod stored;
mod type_table;

pub use catalog::Catalog;
pub use custom::{CompiledVersion, CustomKind};
pub use published::Published;

pub use release::Release;
pub use resource::Resource;
pub use scope::Scope;
pub use shape::{ListKind, ObjectShape, SCHEMA_TYPE, Scalar, Shape};
pub use stored::{Defaulting, stored_form};
