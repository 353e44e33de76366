//! The steps that change objects. A kustomization's fields and the configs of built-in plugins both turn into these.

mod affix;
mod embedded;
mod images;
mod name_references;
mod namespace;
mod of_fields;
mod of_plugins;
mod pairs;
mod replacement_targets;
mod replacements;
mod replicas;
mod step;
mod value_add;
mod vars;

pub use name_references::fix_references;
pub use of_fields::steps_of_fields;
pub use of_plugins::{generator_of_plugin, steps_of_plugin};
pub use pairs::AddPairs;
pub use step::{Context, join_runs};
pub use vars::{DeclaredVar, declare_var, expand_vars, join_vars};
