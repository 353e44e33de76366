//! A plan as files: the objects and patches, and the two scripts that hand them to kubectl.

mod folder;
mod heirs;
mod rules;
mod step_files;

pub use folder::{BundleFile, bundle};
