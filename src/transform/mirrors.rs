//! Moves images from one registry to another.

use std::collections::{BTreeMap, BTreeSet};

use super::codes;
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::kube::image::{self, Image};
use crate::object::Origin;
use crate::path::FieldPath;

const REGISTRY_HELP: &str =
    "write a host with a dot or a port, then any path: `docker.io`, `mirror:5000/hub`";

/// Each key is the start of an image's full name, and its value takes its place.
#[derive(Default)]
pub struct Mirrors(BTreeMap<String, String>);

impl Mirrors {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// `written` is where `transforms` stands.
    pub fn include(
        &mut self,
        registries: &BTreeMap<String, String>,
        written: &Origin,
        diagnostics: &mut Diagnostics,
    ) {
        for (from, to) in registries {
            let path = FieldPath::of("registries").key(from);
            let from = registry_prefix(from, written, &path);
            let to = registry_prefix(to, written, &path);
            match (from, to) {
                (Ok(from), Ok(to)) => {
                    self.0.insert(from, to);
                }
                (Err(problem), _) | (_, Err(problem)) => diagnostics.push(problem),
            }
        }
    }

    /// The registries that have a mirror.
    pub fn registries(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// Whether the image with this full name is on one of the mirrors.
    pub fn hold(&self, name: &str) -> bool {
        self.0.values().any(|to| is_under(name, to))
    }

    /// Follows one mirror to the next, each at most once, taking the longest prefix first.
    pub fn followed(&self, image: Image<'_>) -> String {
        let mut name = image.full_name();
        let mut used = BTreeSet::new();
        while let Some((from, to)) = self.0.iter().rfind(|(from, _)| is_under(&name, from)) {
            let is_there_already = is_under(&name, to) && to.len() >= from.len();
            if is_there_already || used.contains(from) {
                break;
            }
            used.insert(from);
            name = format!("{to}{}", &name[from.len()..]);
        }
        let name = if used.is_empty() { image.name } else { &name };
        Image { name, ..image }.to_string()
    }
}

fn registry_prefix(text: &str, written: &Origin, path: &FieldPath) -> Result<String, Diagnostic> {
    image::full_prefix(text.trim_end_matches('/')).ok_or_else(|| {
        let message = format!("`{text}` is not a registry");
        written
            .error(codes::INVALID_IMAGE_RULE, path, message)
            .with_help(REGISTRY_HELP)
    })
}

fn is_under(name: &str, prefix: &str) -> bool {
    name.strip_prefix(prefix)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}
