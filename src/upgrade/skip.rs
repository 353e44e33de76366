//! Tells manifests from the other YAML in a repository: Go templates, chart values, CI settings.

use super::file::{File, Foreign};
use crate::diagnostic::{Code, Diagnostic, Diagnostics, Failed, Severity};
use crate::kube::KubeVersion;
use crate::object::{Object, ValueExt};
use crate::path::FieldPath;
use crate::schema::lifecycle;
use crate::yaml::Source;

const NOT_KUBERNETES: &str = "skipped: this is not a Kubernetes object";

/// Reads a file that need not be a manifest. `None`, with a message, if it is skipped.
/// A manifest that is merely broken is still an error.
pub fn read_or_skip(
    source: Source,
    is_in_templates: bool,
    target: KubeVersion,
    diagnostics: &mut Diagnostics,
) -> Result<Option<File>, Failed> {
    // Without its zero bytes, UTF-16 can be searched for ASCII too.
    let (name, text) = (
        source.name().to_owned(),
        String::from_utf8_lossy(source.bytes()).replace('\0', ""),
    );
    let mut messages = Diagnostics::default();
    let read = File::read(source, Foreign::Keep, &mut messages);
    let is_template = text.contains("{{")
        && (is_in_templates
            || read.as_ref().map_or_else(
                |_| has_bare_action(&text, &messages),
                |file| file.objects().any(has_action_in_name),
            ));
    let is_manifest = read.as_ref().map_or(text.contains("apiVersion"), |file| {
        file.objects().next().is_some() || file.foreign_documents().next().is_none()
    });
    if is_template || !is_manifest {
        let reason = if is_template {
            skipped_template(&text, target)
        } else {
            Diagnostic::new(Code::UNSORTED, Severity::Note, NOT_KUBERNETES)
        };
        diagnostics.push(reason.in_file(name));
        return Ok(None);
    }
    diagnostics.extend(messages);
    let file = read?;
    let places = file
        .foreign_documents()
        .map(|document| document.locate(&FieldPath::root()));
    diagnostics
        .extend(places.map(|place| {
            Diagnostic::new(Code::UNSORTED, Severity::Note, NOT_KUBERNETES).at(place)
        }));
    Ok(Some(file))
}

/// Whether a template action, not a slip, is the likely reason why the text is not YAML.
fn has_bare_action(text: &str, problems: &Diagnostics) -> bool {
    let is_bare =
        |line: &str| line.trim_start_matches([' ', '-']).starts_with("{{") || line.contains(": {{");
    text.lines().any(is_bare)
        || problems
            .as_slice()
            .iter()
            .filter_map(Diagnostic::help)
            .any(|help| help.contains("Go template"))
}

/// Alerting rules and the like hold `{{` as data, but no real name or label does.
fn has_action_in_name(object: &Object) -> bool {
    let labels = object
        .body()
        .at("metadata.labels")
        .entries()
        .map(|(_, value)| value.text());
    let names = [
        object.api_version(),
        object.name(),
        object.namespace().unwrap_or_default(),
    ];
    labels.chain(names).any(|text| text.contains("{{"))
}

fn skipped_template(text: &str, target: KubeVersion) -> Diagnostic {
    let is_named = |api: &&lifecycle::Api| {
        let is_whole = |(at, _): (usize, &str)| !text[..at].ends_with(char::is_alphanumeric);
        text.match_indices(api.api_version).any(is_whole)
            && api.kinds.iter().any(|kind| text.contains(kind))
    };
    match lifecycle::APIS
        .iter()
        .filter(|api| api.is_removed_by(target))
        .find(is_named)
    {
        Some(api) => Diagnostic::warning(
            Code::UNSORTED,
            format!(
                "skipped: this is a Go template, and it names the removed {}",
                api.api_version
            ),
        )
        .with_help(format!(
            "edit it, or let `dryrig post-render --kube-version {target}` convert what it renders"
        )),
        None => Diagnostic::new(
            Code::UNSORTED,
            Severity::Note,
            "skipped: this is a Go template",
        ),
    }
}
