//! What a step provides, so that the engine can run it on a whole stream or on one batch after another.

use std::collections::BTreeSet;

use super::target_search::TargetSearch;
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::object::Object;
use crate::server::Cluster;

/// How much of a stream a step must see at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// What it does to an object depends on no other, except those that it [consults](TransformStep::consults).
    OneObject,
    AllObjects,
}

pub trait TransformStep: Sync {
    fn reach(&self) -> Reach;

    /// Whether this object changes what a one-object step does to the others, as a CRD does for a patch. A stream
    /// that holds such an object is taken whole.
    fn consults(&self, _object: &Object) -> bool {
        false
    }

    /// Changes the objects, and gives its messages about them in their order.
    fn apply(&self, batch: &mut Batch<'_>, tally: &mut Tally, diagnostics: &mut Diagnostics);

    /// Reports what only the whole stream shows, such as a rule that matched nothing.
    fn conclude(&self, _tally: Tally, _cluster: &Cluster<'_>, _diagnostics: &mut Diagnostics) {}
}

/// The objects that pass through the steps together, which may be all of them.
pub struct Batch<'b> {
    pub objects: &'b mut Vec<Object>,
    pub cluster: &'b Cluster<'b>,
    /// The input's objects whose places added ones have taken, until the last step compares the two.
    pub displaced: Vec<Object>,
}

/// What one step remembers of the objects that it has seen, for its conclusion.
#[derive(Default)]
pub struct Tally {
    pub search: TargetSearch,
    /// The images of containers, as they were before the step.
    pub images: BTreeSet<String>,
    /// A fault in the step itself, which every batch finds and which is reported once.
    pub fault: Option<Diagnostic>,
}

impl Tally {
    /// Adds the same step's tally of a later batch.
    pub fn absorb(&mut self, later: Self) {
        self.search.absorb(later.search);
        self.images.extend(later.images);
        if self.fault.is_none() {
            self.fault = later.fault;
        }
    }
}
