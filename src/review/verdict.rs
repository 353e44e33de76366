//! The result of a review, from which each of its reports derives.

use foldhash::HashSet;
use serde_json::Value;

use crate::diagnostic::Diagnostic;
use crate::merge::Change;
use crate::object::Identity;

#[derive(Default)]
pub struct Review {
    /// Those that differ or have moved, by unit.
    pub objects: Vec<ObjectChange>,
    /// The identities that several of them have, in different units.
    pub shared_identities: HashSet<Identity>,
    pub unchanged: usize,
    pub concerns: Vec<Concern>,
    pub images: Vec<VersionMove>,
    pub charts: Vec<VersionMove>,
    /// What `validate` finds now, and did not find before.
    pub new_problems: Vec<Diagnostic>,
    pub mended_problems: usize,
    pub uncompared: Vec<Uncompared>,
}

pub struct ObjectChange {
    pub identity: Identity,
    pub api_version: String,
    pub unit: String,
    pub cluster: Option<String>,
    pub state: ObjectState,
    /// Their `live` side is the older one.
    pub changes: Vec<Change>,
    /// What an added object holds beside its name. A CRD's is left out.
    pub content: Option<Value>,
    /// For a generated object whose hash has moved, the name that it had. To a cluster, it is a new object.
    pub former_name: Option<String>,
    /// The unit that it was in, if that was another.
    pub former_unit: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ObjectState {
    Added,
    Removed,
    Changed,
    /// It is the same, but another unit deploys it.
    Moved,
}

/// Something about one object that a reviewer must not miss.
pub struct Concern {
    pub kind: ConcernKind,
    /// A position in [`Review::objects`].
    pub object: usize,
    pub cause: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ConcernKind {
    DataLoss,
    Replace,
    Restart,
    /// Its template changes, and its pods do not follow by themselves.
    NoRestart,
}

/// An image or a chart that goes from one version to another.
pub struct VersionMove {
    pub name: String,
    pub before: String,
    pub after: String,
    /// The objects or units that have it.
    pub users: Vec<String>,
}

/// A unit whose objects are not known in one revision or in both.
pub struct Uncompared {
    pub unit: String,
    pub cluster: Option<String>,
    pub cause: String,
    pub remedy: Option<String>,
    /// Whether something shows that its objects may differ.
    pub may_differ: bool,
}

impl Uncompared {
    /// For a file or a folder that differs.
    pub fn of_path(path: &str, cause: &str) -> Self {
        Self {
            unit: path.to_owned(),
            cluster: None,
            cause: cause.to_owned(),
            remedy: None,
            may_differ: true,
        }
    }
}

impl Review {
    pub fn count(&self, state: ObjectState) -> usize {
        self.objects
            .iter()
            .filter(|object| object.state == state)
            .count()
    }

    pub fn differs(&self) -> bool {
        self.objects.len() > self.count(ObjectState::Moved)
    }

    /// Whether a unit that could not be compared has inputs that differ.
    pub fn may_differ(&self) -> bool {
        self.uncompared.iter().any(|unit| unit.may_differ)
    }
}

impl ObjectState {
    pub fn word(self) -> &'static str {
        match self {
            Self::Added => "added",
            Self::Removed => "removed",
            Self::Changed => "changed",
            Self::Moved => "moved",
        }
    }
}
