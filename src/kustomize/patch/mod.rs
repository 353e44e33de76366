//! Strategic merge patches and JSON patches, with kustomize's results where those differ from Kubernetes'.

mod json;
mod keyed_list;
mod step;
mod strategic;

pub use step::Patches;
