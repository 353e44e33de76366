//! Ends a Job's name in a hash of its spec. The result is a compatibility promise: another name runs the Job again.
//!
//! A Job's template cannot change, so a changed Job can be deployed only under a new name.

use super::names::{self, shorten};
use super::part::Part;
use crate::object::Object;

/// The names, before their hash, of the Jobs that get one.
#[derive(Default)]
pub struct JobNames {
    stems: Vec<String>,
}

impl JobNames {
    pub fn of(parts: &[Part<'_>]) -> Self {
        let jobs = parts
            .iter()
            .filter(|part| part.controller_kind() == "Job" && !part.is_named);
        Self {
            stems: jobs.map(Part::controller_name).collect(),
        }
    }

    /// This comes after all steps, since any of them may change an image.
    pub fn add_hashes(&self, objects: &mut [Object]) {
        for object in objects {
            if object.is("batch", "Job") && self.stems.iter().any(|stem| stem == object.name()) {
                let name = hashed_name(object);
                object.body_mut()["metadata"]["name"] = name.into();
            }
        }
    }
}

fn hashed_name(job: &Object) -> String {
    // The order in which keys were written makes no difference to the Job.
    let mut spec = job.body()["spec"].clone();
    spec.sort_all_objects();
    let hash = names::hash(&spec.to_string(), names::HASH_DIGITS);
    // The pods carry the Job's name as a label.
    let stem = shorten(job.name(), names::LABEL - "-".len() - hash.len());
    format!("{stem}-{hash}")
}
