//! Strategic merge patches and JSON patches, with kustomize's results where those differ from Kubernetes'.

mod apply;
mod json;
mod keyed_list;
mod read;
mod strategic;

pub use apply::apply_patches;
pub use read::Patch;
