//! What a dump has listed in full, so that an object which it lacks is known not to exist.

use crate::kube::GroupKind;

/// `dryrig script dump` keeps this record. A dump that was taken by hand has none.
#[derive(Clone, Debug, Default)]
pub struct Listing {
    pub lists: Vec<List>,
    /// The groups that the server has, each with its kinds. `None` if it could not say for all of them.
    pub served: Option<Vec<(String, String)>>,
    /// Where the objects of the input that name no namespace were looked for.
    pub namespace: Option<String>,
    /// Whether every kind that the server has was asked for.
    pub is_of_all_kinds: bool,
}

/// One request for all the objects of a kind.
#[derive(Clone, Debug)]
pub struct List {
    pub group: String,
    pub kind: String,
    /// `None` for the whole cluster.
    pub namespace: Option<String>,
    pub has_succeeded: bool,
}

impl List {
    fn covers(&self, kind: GroupKind<'_>, namespace: Option<&str>) -> bool {
        GroupKind::new(&self.group, &self.kind) == kind
            && (self.namespace.is_none() || self.namespace.as_deref() == namespace)
    }
}

impl Listing {
    /// Whether the dump holds every object of a kind in one namespace or, with `None`, in the cluster.
    pub fn covers(&self, kind: GroupKind<'_>, namespace: Option<&str>) -> bool {
        let is_served = |served: &Vec<(String, String)>| {
            served
                .iter()
                .any(|(group, name)| GroupKind::new(group, name) == kind)
        };
        self.lists
            .iter()
            .any(|list| list.has_succeeded && list.covers(kind, namespace))
            || self
                .served
                .as_ref()
                .is_some_and(|served| !is_served(served))
    }

    /// The kinds that were asked for and refused, each once.
    pub fn refused_kinds(&self) -> Vec<&str> {
        let is_gap = |list: &&List| {
            !self.covers(
                GroupKind::new(&list.group, &list.kind),
                list.namespace.as_deref(),
            )
        };
        let mut kinds: Vec<&str> = self
            .lists
            .iter()
            .filter(is_gap)
            .map(|list| list.kind.as_str())
            .collect();
        kinds.sort_unstable();
        kinds.dedup();
        kinds
    }
}
