//! Ends a Job's name in a hash of its spec and its own files. The result is a compatibility promise: another name runs the
//! Job again.
//!
//! A Job's template cannot change, so a changed Job can be deployed only under a new name.

use serde_json::{Value, json};

use super::names::{self, shorten};
use super::part::Part;
use crate::object::Object;

/// The Jobs that get a hash.
#[derive(Default)]
pub struct JobNames {
    jobs: Vec<HashedJob>,
}

struct HashedJob {
    /// Its name before the hash.
    stem: String,
    /// The ConfigMaps that its `config` key has made.
    config_maps: Vec<String>,
}

impl JobNames {
    /// `objects` are those that the parts have made, before any step.
    pub fn of(parts: &[Part<'_>], objects: &[Object]) -> Self {
        let mut jobs = Vec::new();
        for part in parts {
            if part.controller_kind() == "Job" && !part.is_named {
                let config_maps = part.place.at("config").made_among(objects);
                jobs.push(HashedJob {
                    stem: part.controller_name(),
                    config_maps: config_maps.map(|made| made.name().to_owned()).collect(),
                });
            }
        }
        Self { jobs }
    }

    /// This comes after all steps, since any of them may change an image.
    pub fn add_hashes(&self, objects: &mut [Object]) {
        for job in &self.jobs {
            let files = job.files_among(objects);
            for object in objects.iter_mut() {
                if object.is("batch", "Job") && object.name() == job.stem {
                    let name = hashed_name(object, &files);
                    object.body_mut()["metadata"]["name"] = name.into();
                }
            }
        }
    }
}

impl HashedJob {
    fn files_among(&self, objects: &[Object]) -> Vec<Value> {
        let mut files = Vec::new();
        for name in &self.config_maps {
            let mut config_maps = objects.iter().filter(|object| object.is("", "ConfigMap"));
            if let Some(found) = config_maps.find(|object| object.name() == name) {
                files.push(json!([found.body()["data"], found.body()["binaryData"]]));
            }
        }
        files
    }
}

fn hashed_name(job: &Object, files: &[Value]) -> String {
    let mut text = canonical(&job.body()["spec"]);
    text.extend(files.iter().map(canonical));
    let hash = names::hash(&text, names::HASH_DIGITS);
    // The pods carry the Job's name as a label.
    let stem = shorten(job.name(), names::LABEL - "-".len() - hash.len());
    format!("{stem}-{hash}")
}

/// The order in which keys were written makes no difference to the Job.
fn canonical(value: &Value) -> String {
    let mut sorted = value.clone();
    sorted.sort_all_objects();
    sorted.to_string()
}
