//! The manifests that were deployed last: given as they are, or inside dumped Helm release records.

use std::io::Read;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Deserialize;

use crate::diagnostic::{Code, Diagnostic, Diagnostics, Failed};
use crate::limits;
use crate::object::{self, Object, ValueExt};
use crate::path::FieldPath;
use crate::yaml::Source;

const GZIP: &[u8] = &[0x1F, 0x8B, 0x08];

#[derive(Deserialize)]
struct Release {
    #[serde(default)]
    namespace: String,
    #[serde(default)]
    manifest: String,
}

/// One revision of a release, as Helm's Secret or ConfigMap driver stores it.
pub fn is_release_record(object: &Object) -> bool {
    object.body()["type"] == "helm.sh/release.v1"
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
    let record = deployed(&records).map_err(|problem| diagnostics.fail(problem))?;
    let release = decode(record).map_err(|cause| {
        diagnostics.fail(record.error(Code::UNSORTED, &FieldPath::of("data.release"), cause))
    })?;
    let mut deployed = object::read(
        Source::new(format!("<manifest of {}>", record.name()), release.manifest),
        diagnostics,
    )?;
    for object in deployed
        .iter_mut()
        .filter(|object| object.namespace().is_none() && !release.namespace.is_empty())
    {
        if let Some(metadata) = object.body_mut().map_at("metadata") {
            metadata.insert("namespace".into(), release.namespace.as_str().into());
        }
    }
    Ok(deployed)
}

fn deployed<'o>(records: &[&'o Object]) -> Result<&'o Object, Diagnostic> {
    let release = |record: &'o Object| (record.namespace(), record.label("name"));
    let labels = FieldPath::of("metadata.labels");
    if let Some(other) = records
        .iter()
        .find(|record| release(record) != release(records[0]))
    {
        let problem = other.error(
            Code::UNSORTED,
            &labels,
            format!("this is another Helm release than `{}`", records[0].name()),
        );
        return Err(problem
            .with_help("dump one release: kubectl get secret -l owner=helm,name=RELEASE -o yaml"));
    }
    let revision = |record: &&&Object| {
        record
            .label("version")
            .and_then(|number| number.parse::<u64>().ok())
    };
    let current = records
        .iter()
        .filter(|record| record.label("status") == Some("deployed"))
        .max_by_key(revision);
    // A lone record was picked by the user, whatever its status.
    current
        .or(records.first().filter(|_| records.len() == 1))
        .copied()
        .ok_or_else(|| {
            records[0]
                .error(
                    Code::UNSORTED,
                    &labels,
                    "no revision of this Helm release is `deployed`",
                )
                .with_help("give the one revision to compare with")
        })
}

fn decode(record: &Object) -> Result<Release, String> {
    let unwrap = |text: &[u8]| {
        BASE64_STANDARD
            .decode(text)
            .map_err(|_| "the Helm release is not valid base64".to_owned())
    };
    let mut bytes = unwrap(record.body().at("data.release").text().as_bytes())?;
    if record.kind() == "Secret" {
        bytes = unwrap(&bytes)?;
    }
    if bytes.starts_with(GZIP) {
        let mut plain = Vec::new();
        let mut reader =
            flate2::read::GzDecoder::new(bytes.as_slice()).take(limits::RELEASE_BYTES as u64 + 1);
        reader
            .read_to_end(&mut plain)
            .map_err(|error| format!("the Helm release does not decompress: {error}"))?;
        if plain.len() > limits::RELEASE_BYTES {
            return Err(format!(
                "the Helm release decompresses to more than the limit of {}",
                limits::in_mib(limits::RELEASE_BYTES)
            ));
        }
        bytes = plain;
    }
    // The parser's own message could quote the release's values.
    serde_json::from_slice(&bytes).map_err(|_| "this does not decode to a Helm release".to_owned())
}
