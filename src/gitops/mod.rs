//! Follows Flux and Argo CD objects to what their controllers would apply. `docs/gitops.md` is the manual.

mod argo;
mod charts;
pub mod codes;
mod context;
mod edit;
mod expand;
mod field_types;
mod flux;
mod follow;
mod glob;
mod known;
mod memory_tree;
mod pointer;
mod source_tree;
mod task;
mod values;

pub use context::{Context, FollowSettings};
pub use expand::FollowedUnit;
pub use follow::{Followed, Start, follow};
pub use pointer::{PointerKind, deploys_folders, is_flux_source, outlives_deletion};
#[cfg(any(test, fuzzing))]
pub use {
    argo::Syntax as TemplateSyntax,
    flux::{Variable, substitute},
    values::assignments,
};
