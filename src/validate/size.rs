//! Objects that are too large for kubectl's client-side apply, or for any request.

use super::codes::{TOO_LARGE, TOO_LARGE_FOR_CLIENT_SIDE_APPLY};
use crate::cel::REQUEST_BYTES;
use crate::diagnostic::Diagnostic;
use crate::ecosystem::kubectl::{ANNOTATION_BYTES, LAST_APPLIED};
use crate::ecosystem::protections;
use crate::kube::go_json;
use crate::object::{Object, ValueExt};
use crate::path::FieldPath;

/// `may_be_applied_client_side` is false where the deployer is known to be Helm or Flux, which keep no such record.
pub fn problem(object: &Object, may_be_applied_client_side: bool) -> Option<Diagnostic> {
    let bytes = go_json::length(object.body());
    let name = FieldPath::of("metadata.name");
    let size = bytes.div_ceil(1024);
    if bytes as u64 > REQUEST_BYTES {
        return Some(object.error(
            TOO_LARGE,
            &name,
            format!("it has {size} KiB as JSON, and the server takes at most 3 MiB"),
        ));
    }
    let annotations = object.body().at("metadata.annotations").entries();
    let own_bytes: usize = annotations
        .map(|(key, value)| key.len() + value.text().len())
        .sum();
    let fits = own_bytes + LAST_APPLIED.len() + bytes < ANNOTATION_BYTES;
    // A dumped object has its record already, and kubectl leaves that out of the next one.
    if fits
        || !may_be_applied_client_side
        || protections::asks_for_server_side_apply(object)
        || object.annotation(LAST_APPLIED).is_some()
    {
        return None;
    }
    let message = format!(
        "it has {size} KiB as JSON, so a client-side apply fails: that copies it into an annotation of at most 256 KiB"
    );
    let warning = object.warning(TOO_LARGE_FOR_CLIENT_SIDE_APPLY, &name, message);
    Some(warning.with_help(
        "use `kubectl apply --server-side`, or Argo CD's sync option `ServerSideApply=true`",
    ))
}
