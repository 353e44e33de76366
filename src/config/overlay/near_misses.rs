//! Names that an environment adds, and that look like slips for ones which it was meant to change.

use serde_json::Value;

use super::node::asks_for_removal;
use super::route::ENVIRONMENTS;
use crate::config::codes;
use crate::diagnostic::{Diagnostic, Severity, closest};
use crate::object::{Object, ValueExt};
use crate::path::FieldPath;

/// A name, and where it is written.
struct Named<'a> {
    name: &'a str,
    path: FieldPath,
}

/// The same place in the App itself and in the environment.
struct Layers<'a> {
    base: &'a Value,
    changes: &'a Value,
    /// Where `changes` is written.
    path: FieldPath,
}

impl<'a> Layers<'a> {
    fn key(&self, key: &str) -> Self {
        Self {
            base: &self.base[key],
            changes: &self.changes[key],
            path: self.path.key(key),
        }
    }

    fn slips_in_map(&self, app: &Object) -> Vec<Diagnostic> {
        let known: Vec<&str> = self.base.entries().map(|(key, _)| key.as_str()).collect();
        let mut written = Vec::new();
        for (name, value) in self.changes.entries() {
            if !asks_for_removal(value) {
                let path = self.path.key(name);
                written.push(Named { name, path });
            }
        }
        slips(&written, &known, app)
    }

    fn slips_in_list(&self, app: &Object) -> Vec<Diagnostic> {
        let name_of = |item: &'a Value| item["name"].text();
        let known: Vec<&str> = self.base.items().iter().map(name_of).collect();
        let mut written = Vec::new();
        for (index, item) in self.changes.items().iter().enumerate() {
            if !asks_for_removal(item) {
                let path = self.path.index(index).key("name");
                let name = name_of(item);
                written.push(Named { name, path });
            }
        }
        slips(&written, &known, app)
    }
}

/// Warnings about the workloads, containers and ConfigMaps that the environment `name` of this App adds.
///
/// A removal that misses has a warning of its own.
pub fn in_environment(app: &Object, name: &str) -> Vec<Diagnostic> {
    let layers = Layers {
        base: app.body(),
        changes: &app.body().at(ENVIRONMENTS)[name],
        path: FieldPath::of(ENVIRONMENTS).key(name),
    };
    let spec = layers.key("spec");
    let workloads = spec.key("workloads");
    let mut warnings = spec.key("configMaps").slips_in_map(app);
    warnings.extend(workloads.slips_in_map(app));

    let mut parts = vec![spec.key("operator"), spec.key("workload")];
    for (key, _) in workloads.changes.entries() {
        parts.push(workloads.key(key));
    }
    for part in parts {
        warnings.extend(part.key("containers").slips_in_list(app));
        warnings.extend(part.key("initContainers").slips_in_list(app));
    }
    warnings
}

fn slips(written: &[Named<'_>], known: &[&str], app: &Object) -> Vec<Diagnostic> {
    // Whoever names both knows that they are two.
    let is_untouched = |name: &&str| written.iter().all(|entry| entry.name != *name);
    let untouched: Vec<&str> = known.iter().copied().filter(is_untouched).collect();
    let mut warnings = Vec::new();
    for Named { name, path } in written {
        if known.contains(name) {
            continue;
        }
        let Some(meant) = closest(name, untouched.iter().copied()) else {
            continue;
        };
        if are_siblings(name, meant) {
            continue;
        }
        let message = format!("this adds `{name}`, and leaves `{meant}` as it is");
        let warning = app
            .origin()
            .diagnostic(codes::NEAR_MISS, Severity::Warning, path, message);
        warnings.push(warning.with_help(format!("did you mean `{meant}`?")));
    }
    warnings
}

/// Whether two names are numbered or suffixed forms of one, as `worker-2` and `worker-eu` are of `worker`.
fn are_siblings(one: &str, other: &str) -> bool {
    stem(one) == stem(other)
}

fn stem(name: &str) -> &str {
    const LONGEST_SUFFIX: usize = 2;
    let name = name.trim_end_matches(|letter: char| letter.is_ascii_digit());
    match name.rsplit_once('-') {
        Some((start, suffix)) if suffix.len() <= LONGEST_SUFFIX => start,
        _ => name,
    }
}
