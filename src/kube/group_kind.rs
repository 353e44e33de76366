//! A kind together with its API group, which is how every table here is keyed.

use crate::object::{Identity, Object};

/// Two groups may each have a kind of one name, so a kind alone identifies nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct GroupKind<'a> {
    /// Empty for the core group.
    pub group: &'a str,
    pub kind: &'a str,
}

impl<'a> GroupKind<'a> {
    pub const fn new(group: &'a str, kind: &'a str) -> Self {
        Self { group, kind }
    }

    /// A kind of the core group, such as `Secret`.
    pub const fn core(kind: &'a str) -> Self {
        Self::new("", kind)
    }

    /// The kind that a CRD defines. It is `None` for any other object.
    pub fn defined_by(object: &'a Object) -> Option<Self> {
        let spec = object.is_crd().then(|| object.view().at("spec"))?;
        Some(Self::new(
            spec.at("group").text(),
            spec.at("names.kind").text(),
        ))
    }

    /// The group and kind as the object spells them.
    pub fn of(object: &'a Object) -> Self {
        Self::new(object.group(), object.kind())
    }

    /// The group and kind by which a cluster knows an object, even one written for a former group.
    pub fn of_identity(identity: &'a Identity) -> Self {
        Self::new(&identity.group, &identity.kind)
    }
}
