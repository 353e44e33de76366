//! Checks an App's name and namespace, which reach every object.

use super::codes;
use super::names;
use crate::config::{App, ConfigPlace};
use crate::diagnostic::Diagnostics;
use crate::kube::syntax;

/// Reports a faulty name or namespace and puts a stand-in in its place, or every object would repeat the error.
pub fn mend(app: &mut App, root: &ConfigPlace<'_>, diagnostics: &mut Diagnostics) {
    // Only the app's name may be long, since it is shortened wherever it is used.
    mend_name(
        &mut app.metadata.name,
        "name",
        names::LABEL,
        root,
        diagnostics,
    );
    if let Some(namespace) = &mut app.metadata.namespace {
        mend_name(namespace, "namespace", names::UNLIMITED, root, diagnostics);
    }
}

fn mend_name(
    name: &mut String,
    key: &str,
    shortened_to: usize,
    root: &ConfigPlace<'_>,
    diagnostics: &mut Diagnostics,
) {
    // All of a name must be fit for one, not just the part that is kept. A lone `-` breaks the rule on characters.
    let verdict = if has_fit_characters(name) {
        syntax::dns_label(&names::shorten(name, shortened_to))
    } else {
        syntax::dns_label("-")
    };
    if let Err(rule) = verdict {
        let place = root.at("metadata").key(key);
        diagnostics.push(place.error(codes::UNUSABLE_NAME, rule));
        *name = key.to_owned();
    }
}

fn has_fit_characters(name: &str) -> bool {
    let is_allowed = |byte: u8| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-');
    name.bytes().all(is_allowed) && !name.ends_with('-')
}
