//! CustomResourceDefinition, from v1beta1 to v1.
//!
//! Two rules decide every repair. Safe: a resource that was valid stays valid and is stored whole.
//! Tight: as much validation is kept as that allows.

mod approval;
mod definition;
mod extensions;
mod junctors;
mod keywords;
mod repair;
mod schema;
mod unread;

pub use definition::convert;
