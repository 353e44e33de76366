//! The names that an expression may use.

use indexmap::IndexMap;

use crate::cel::types::Type;
use crate::kube::pattern::Patterns;

/// Each variable is known to a program by the place at which it was declared.
#[derive(Clone, Default)]
pub struct Environment {
    /// A name may have dots in it, as `variables.replicas` has. A variable with no type is not available.
    pub(super) variables: IndexMap<String, Option<Type>, foldhash::fast::FixedState>,
    pub(super) patterns: Patterns,
}

impl Environment {
    pub fn sharing(patterns: &Patterns) -> Self {
        Self {
            variables: IndexMap::default(),
            patterns: patterns.clone(),
        }
    }

    /// Declares a variable, or with `None` only keeps its place. A name that is declared again keeps the place that it had.
    pub fn declare(&mut self, name: &str, static_type: Option<Type>) -> usize {
        self.variables.insert_full(name.into(), static_type).0
    }
}
