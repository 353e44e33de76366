//! A write that is put to the cluster, and the cluster's answer.

use std::sync::Arc;

use super::live_index::Allocation;
use super::surroundings::Consulted;
use crate::cel::Unknown;
use crate::diagnostic::{Diagnostic, Severity};
use crate::object::Object;
use crate::path::FieldPath;

#[derive(Clone, Copy)]
pub struct Write<'w> {
    /// For an update, this is all that the object is to hold, so after any merge.
    pub new: &'w Object,
    pub previous: Previous<'w>,
    /// The fields of `new` whose real values are not known.
    pub unknowns: &'w [(FieldPath, Unknown)],
}

/// What a write takes the place of. It must be in the write's API version.
#[derive(Clone, Copy)]
pub enum Previous<'w> {
    None,
    /// An object of the cluster, with its status.
    Stored(&'w Object),
    /// The same, where `new` is what a server-side apply has merged. The server does not prune the nulls of that.
    AppliedTo(&'w Object),
    /// An object of the cluster that is deleted first, so that the write is a creation. It may be in any version.
    Replaced(&'w Object),
    /// An earlier manifest, which is taken to have been deployed. Its faults excuse nothing.
    Manifest(&'w Object),
}

impl<'w> Write<'w> {
    pub fn of(new: &'w Object, previous: Previous<'w>) -> Self {
        Self {
            new,
            previous,
            unknowns: &[],
        }
    }
}

impl<'w> Previous<'w> {
    /// The object that is updated, if the cluster is known to hold it.
    pub fn stored(self) -> Option<&'w Object> {
        match self {
            Self::Stored(object) | Self::AppliedTo(object) => Some(object),
            Self::None | Self::Replaced(_) | Self::Manifest(_) => None,
        }
    }
}

/// The server's answer to a write.
#[derive(Default)]
pub struct Admission {
    /// An error among them means that the write is refused.
    pub problems: Vec<Diagnostic>,
    /// Warnings that say what could not be checked, and why. They name no object, since many share each.
    pub gaps: Vec<Diagnostic>,
    /// What admission has filled in, beyond the defaults of the kind.
    pub filled: Vec<Filled>,
    pub(super) charges: Vec<Charge>,
    /// What it newly asks for, and where.
    pub(super) allocations: Vec<(Allocation, FieldPath)>,
    pub(super) released: Vec<Allocation>,
}

pub struct Filled {
    pub path: FieldPath,
    /// The value, as a message shows it.
    pub value: String,
    /// What it comes from, such as "LimitRange defaults".
    pub source: String,
}

/// What a write adds to one resource of one quota.
pub struct Charge {
    pub quota: Arc<Consulted>,
    pub resource: String,
    /// In billionths.
    pub amount: i128,
    /// Whether it is for what a controller will make, and not for the object itself.
    pub is_for_offspring: bool,
}

impl Admission {
    pub fn is_refused(&self) -> bool {
        self.problems
            .iter()
            .any(|problem| problem.severity() == Severity::Error)
    }

    /// Keeps a [`Ledger`](super::Ledger) from counting it, for an object whose amounts and ports are not the real ones.
    pub fn forget_demands(&mut self) {
        self.charges.clear();
        self.allocations.clear();
    }

    pub fn with_problems(problems: Vec<Diagnostic>) -> Self {
        Self {
            problems,
            ..Self::default()
        }
    }
}
