//! What Argo CD 3 applies. It follows `reposerver/repository` and `applicationset` of that project.

mod application;
mod directory;
mod functions;
mod generators;
mod git_generator;
mod go_values;
mod growth;
mod helm;
mod kustomize;
mod set;
mod source;
mod template;

pub use application::application;
pub use set::application_set;
#[cfg(any(test, fuzzing))]
pub use template::Syntax;
