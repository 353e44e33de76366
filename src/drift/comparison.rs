//! What to compare with a cluster's live objects, and how.

use super::deployer::Deployer;
use super::ignore::{IgnoreRule, IgnoreRules};
use crate::kube::selector::Selector;
use crate::object::{Identity, Object};

#[derive(Clone, Copy, Default)]
pub struct Comparison<'o> {
    pub desired: &'o [Object],
    /// The manifests that were deployed last.
    pub previous: Option<&'o [Object]>,
    pub deployer: Deployer<'o>,
    /// Live objects that it selects belong to this app, whether or not they are still wanted.
    pub selector: Option<&'o Selector>,
    pub ignored: &'o IgnoreRules,
    /// Whether to list the live objects that nothing in the input accounts for.
    pub finds_unmanaged: bool,
}

impl Comparison<'_> {
    /// Whether there is a way to tell which live objects belong to the app.
    pub fn finds_extras(&self) -> bool {
        self.previous.is_some() || self.selector.is_some()
    }

    /// Whether an ignore rule exempts all of this object.
    pub fn ignores_whole(&self, identity: &Identity, object: &Object) -> bool {
        let mut rules = self.ignored.applying_to(identity, object);
        rules.any(IgnoreRule::ignores_whole)
    }
}
