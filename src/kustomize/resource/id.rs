//! How kustomize tells objects apart.

use std::fmt;

use foldhash::{HashMap, HashMapExt};

use crate::kustomize::tree::{Outcome, Place};

/// The namespace in the id of an object that can have none. Users' patterns can match this text.
pub const NO_NAMESPACE: &str = "_non_namespaceable_";

/// In a pattern, an empty part matches anything.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Gvk<'t> {
    pub group: &'t str,
    pub version: &'t str,
    pub kind: &'t str,
}

impl<'t> Gvk<'t> {
    pub fn of(api_version: &'t str, kind: &'t str) -> Self {
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        Self {
            group,
            version,
            kind,
        }
    }

    pub fn fits(self, pattern: Gvk<'_>) -> bool {
        let part_fits = |own: &str, wanted: &str| wanted.is_empty() || own == wanted;
        part_fits(self.kind, pattern.kind)
            && part_fits(self.group, pattern.group)
            && part_fits(self.version, pattern.version)
    }

    /// What kinds of one rank are sorted by. It puts the core group last.
    pub fn sort_text(self) -> String {
        let or = |part: &'t str, absent: &'t str| if part.is_empty() { absent } else { part };
        let parts = [
            or(self.group, "~G"),
            or(self.version, "~V"),
            or(self.kind, "~K"),
        ];
        parts.join("_")
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Id<'t> {
    pub gvk: Gvk<'t>,
    pub name: &'t str,
    /// It is never empty: see [`Id::namespace_for`] and [`NO_NAMESPACE`].
    pub namespace: &'t str,
}

impl Id<'_> {
    /// No namespace is the same as `default`.
    pub fn namespace_for(written: &str) -> &str {
        if written.is_empty() {
            "default"
        } else {
            written
        }
    }

    pub fn is_cluster_scoped(&self) -> bool {
        self.namespace == NO_NAMESPACE
    }
}

impl fmt::Display for Id<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} `{}`", self.gvk.kind, self.name)?;
        if self.is_cluster_scoped() || self.namespace == "default" {
            return Ok(());
        }
        write!(out, " in the namespace `{}`", self.namespace)
    }
}

/// Fails if two objects have one id. `blamed` gives the place to point at for the later of them.
pub fn require_distinct<'r>(
    objects: impl ExactSizeIterator<Item = (Id<'r>, &'r Place)>,
    blamed: impl Fn(usize) -> Place,
) -> Outcome<()> {
    let mut seen = HashMap::with_capacity(objects.len());
    for (position, (id, place)) in objects.enumerate() {
        if let Some(earlier) = seen.insert(id, place) {
            let earlier = earlier.described();
            let later = place.described();
            let places = if earlier == later {
                format!("both are from {earlier}")
            } else {
                format!("one is from {earlier} and one from {later}")
            };
            return Err(
                blamed(position).fails(format!("this gives the build a second {id}; {places}"))
            );
        }
    }
    Ok(())
}
