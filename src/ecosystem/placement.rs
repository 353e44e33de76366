//! Where Flux or Argo CD puts a unit, and how much of it is known offline.

use serde_json::Value;

use crate::object::{Object, Origin, ValueExt};

#[derive(Clone, Default)]
#[cfg_attr(
    not(feature = "cli"),
    allow(dead_code, reason = "only the command line follows")
)]
pub struct Placement {
    /// The unit that holds the object which points at this one.
    pub parent: Option<String>,
    /// The folder from which following has led here.
    pub root: String,
    /// The cluster that the deployer sends it to, unless that is the deployer's own.
    pub destination: Option<String>,
    /// What people call its cluster. It is `None` for the only one of a run.
    pub cluster: Option<String>,
    /// The namespace of its objects that name none.
    pub namespace: Option<String>,
    /// Whether the deployer creates that namespace if it is missing.
    pub creates_namespace: bool,
    /// Whether the deployer applies as kubectl does without `--server-side`.
    pub applies_client_side: bool,
    pub chart: Option<ChartVersion>,
    /// Whether the deployer leaves behind the objects that it no longer wants.
    pub keeps_objects: bool,
    /// Whether it leaves all of them behind once the object that points at them is deleted.
    pub outlives_pointer: bool,
    /// Whether it is in a folder that a search has found, and that no deployer leads to.
    pub is_undeployed: bool,
    /// The tags, branches and ranges that it asks for, and which the files at hand stand for.
    pub revisions: Vec<String>,
    /// Its ignore rules in the form of `spec.drift`, and where they are written.
    pub ignored: Option<(Value, Origin)>,
    /// Whether some or all of its objects could not be made.
    pub lacks_objects: bool,
    /// The first thing that was not at hand.
    pub shortfall: Option<Shortfall>,
    /// If it lacks objects, a hash of all that is known to go into them.
    pub inputs: Option<[u8; 32]>,
    pub placeholders: Placeholders,
    /// The values of Secrets that have gone into its objects.
    pub secret_texts: Vec<String>,
}

#[derive(Clone)]
#[cfg_attr(
    not(feature = "cli"),
    allow(dead_code, reason = "only the command line follows")
)]
pub struct Shortfall {
    pub cause: String,
    pub remedy: String,
}

#[derive(Clone, PartialEq, Eq)]
pub struct ChartVersion {
    pub name: String,
    pub version: String,
}

/// What has become of the variables that are not known.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(
    not(feature = "cli"),
    allow(dead_code, reason = "only the command line follows")
)]
pub enum Placeholders {
    #[default]
    None,
    /// Each still stands as `${NAME}`.
    InText,
    /// A chart has had them as values, or a stand-in has supplied some, so no object is sure.
    Anywhere,
}

impl Placement {
    /// A revision that it asks for, other than the usual main branch.
    #[cfg(feature = "cli")]
    pub fn pinned_revision(&self) -> Option<&str> {
        self.revisions
            .iter()
            .map(String::as_str)
            .rfind(|revision| !matches!(*revision, "main" | "master"))
    }

    /// Whether the deployer would apply exactly this object.
    pub fn is_sure_of(&self, object: &Object) -> bool {
        match self.placeholders {
            Placeholders::None => true,
            Placeholders::InText => !holds_placeholder(object.body()),
            Placeholders::Anywhere => false,
        }
    }
}

pub fn holds_placeholder(value: &Value) -> bool {
    value.text().contains("${")
        || value.entries().any(|(key, _)| key.contains("${"))
        || value.children().any(holds_placeholder)
}
