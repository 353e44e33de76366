//! The manifests that were deployed last: given as they are, or inside dumped Helm release records.

use std::io::Read;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Deserialize;

use super::codes;
use crate::diagnostic::{Diagnostic, Diagnostics, Failed};
use crate::limits;
use crate::object::{self, Object, ValueExt};
use crate::path::FieldPath;
use crate::yaml::Source;

const GZIP_MAGIC: &[u8] = &[0x1F, 0x8B, 0x08];

#[derive(Deserialize)]
struct HelmRelease {
    #[serde(default)]
    namespace: String,
    #[serde(default)]
    manifest: String,
}

/// One revision of a release, as Helm's Secret or ConfigMap driver stores it.
pub fn is_release_record(object: &Object) -> bool {
    object.view().at("type").text() == "helm.sh/release.v1"
        || (object.is("", "ConfigMap") && object.name().starts_with("sh.helm.release.v1."))
}

/// The objects as they are, unless they include release records: then the deployed revision's objects.
pub fn read_previous(
    objects: Vec<Object>,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<Object>, Failed> {
    let records: Vec<&Object> = objects
        .iter()
        .filter(|object| is_release_record(object))
        .collect();
    if records.is_empty() {
        return Ok(objects);
    }
    let record = match deployed_revision(&records) {
        Ok(record) => record,
        Err(problem) => return Err(diagnostics.fail(problem)),
    };
    manifests_of_release(record, diagnostics)
}

/// Of each release among these objects, the revision that Helm would upgrade from.
#[cfg(feature = "cli")]
pub fn current_releases<'o>(objects: &[&'o Object]) -> Vec<&'o Object> {
    let mut revisions: indexmap::IndexMap<_, Vec<&Object>> = indexmap::IndexMap::new();
    for record in objects.iter().filter(|object| is_release_record(object)) {
        revisions
            .entry((record.namespace(), record.label("name")))
            .or_default()
            .push(record);
    }
    let rank = |record: &&Object| {
        (
            record.label("status") == Some("deployed"),
            revision_number(record),
        )
    };
    let current = revisions
        .into_values()
        .filter_map(|records| records.into_iter().max_by_key(rank));
    current
        .filter(|record| record.label("status") != Some("uninstalled"))
        .collect()
}

/// The objects that one revision has deployed, each in its namespace.
pub fn manifests_of_release(
    record: &Object,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<Object>, Failed> {
    let release = match decode(record) {
        Ok(release) => release,
        Err(cause) => {
            let problem = record.error(
                codes::UNREADABLE_HELM_RELEASE,
                &FieldPath::of("data.release"),
                cause,
            );
            return Err(diagnostics.fail(problem));
        }
    };
    let manifest = Source::new(format!("<manifest of {}>", record.name()), release.manifest);
    let mut deployed = object::read(manifest, diagnostics)?;
    for object in &mut deployed {
        if object.namespace().is_none()
            && !release.namespace.is_empty()
            && let Some(metadata) = object.body_mut().map_at("metadata")
        {
            metadata.insert("namespace".into(), release.namespace.as_str().into());
        }
    }
    Ok(deployed)
}

/// `records` is not empty.
fn deployed_revision<'o>(records: &[&'o Object]) -> Result<&'o Object, Diagnostic> {
    let first = records[0];
    let labels = FieldPath::of("metadata.labels");
    for record in records {
        if record.namespace() != first.namespace() || record.label("name") != first.label("name") {
            let message = format!("this is another Helm release than `{}`", first.name());
            let problem = record.error(codes::AMBIGUOUS_HELM_RELEASE, &labels, message);
            return Err(problem.with_help(
                "dump one release: kubectl get secret -l owner=helm,name=RELEASE -o yaml",
            ));
        }
    }
    // A lone record was picked by the user, whatever its status.
    if records.len() == 1 {
        return Ok(first);
    }
    let deployed = records
        .iter()
        .copied()
        .filter(|record| record.label("status") == Some("deployed"));
    match deployed.max_by_key(|record| revision_number(record)) {
        Some(latest) => Ok(latest),
        None => {
            let message = "no revision of this Helm release is `deployed`";
            let problem = first.error(codes::AMBIGUOUS_HELM_RELEASE, &labels, message);
            Err(problem.with_help("give the one revision to compare with"))
        }
    }
}

fn revision_number(record: &Object) -> Option<u64> {
    record.label("version")?.parse().ok()
}

fn decode(record: &Object) -> Result<HelmRelease, String> {
    let mut bytes = from_base64(record.body().at("data.release").text().as_bytes())?;
    // Helm encodes the release, and a Secret encodes that again.
    if record.kind() == "Secret" {
        bytes = from_base64(&bytes)?;
    }
    if bytes.starts_with(GZIP_MAGIC) {
        bytes = decompress(&bytes)?;
    }
    // The parser's own message could quote the release's values.
    serde_json::from_slice(&bytes).map_err(|_| "this does not decode to a Helm release".to_owned())
}

fn from_base64(text: &[u8]) -> Result<Vec<u8>, String> {
    BASE64_STANDARD
        .decode(text)
        .map_err(|_| "the Helm release is not valid base64".to_owned())
}

fn decompress(packed: &[u8]) -> Result<Vec<u8>, String> {
    let mut reader = flate2::read::GzDecoder::new(packed).take(limits::RELEASE_BYTES as u64 + 1);
    let mut plain = Vec::new();
    if let Err(error) = reader.read_to_end(&mut plain) {
        return Err(format!("the Helm release does not decompress: {error}"));
    }
    if plain.len() > limits::RELEASE_BYTES {
        let limit = limits::in_mib(limits::RELEASE_BYTES);
        return Err(format!(
            "the Helm release decompresses to more than the limit of {limit}"
        ));
    }
    Ok(plain)
}
