//! The JSON Schema files that kubeconform's converter makes of CRDs. Each stands in for one version of a missing CRD.

mod file;
mod restore;
mod set;

pub use file::SchemaFile;
#[cfg(feature = "cli")]
pub use file::has_schema_file_name;
pub use set::JsonSchemas;
