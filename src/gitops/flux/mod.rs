//! What Flux's controllers apply. It follows kustomize-controller 1.9, helm-controller 1.6 and source-watcher.

mod artifact;
mod common;
mod envsubst;
mod kustomization;
mod release;
mod release_values;
mod repository;
mod source;
mod substitute;

#[cfg(any(test, fuzzing))]
pub use envsubst::{Variable, substitute};
pub use kustomization::kustomization;
pub use release::release;
