//! Tells manifests from the other YAML in a repository: Go templates, chart values, CI settings.

use super::codes;
use super::file::{File, Foreign};
use super::finding::Finding;
use super::outdated::Outdated;
use crate::diagnostic::{Diagnostic, Diagnostics, Failed, Location, Severity, Subject};
use crate::kube::KubeVersion;
use crate::object::{Object, ValueExt};
use crate::path::FieldPath;
use crate::schema::lifecycle;
use crate::yaml::Source;
use crate::yaml::codes::{INVALID_SYNTAX, UNSUPPORTED_YAML_VALUE};

pub enum Reading {
    Manifests(File),
    /// A Go template, with the removed APIs that it names outright.
    Template(Vec<Finding>),
    OtherYaml,
}

/// Reads a file that need not be a manifest. One that is skipped leaves a message.
/// A manifest that is merely broken is still an error.
pub fn read_or_skip(
    source: Source,
    is_in_templates: bool,
    target: KubeVersion,
    diagnostics: &mut Diagnostics,
) -> Result<Reading, Failed> {
    let name = source.name().to_owned();
    // Without its zero bytes, UTF-16 can be searched for ASCII too.
    let text = String::from_utf8_lossy(source.bytes()).replace('\0', "");
    let mut messages = Diagnostics::default();
    let read = File::read(source, Foreign::Keep, &mut messages);

    if text.contains("{{") && (is_in_templates || reads_as_template(&read, &text, &messages)) {
        diagnostics.push(skipped_template(&text, target).in_file(&name));
        return Ok(Reading::Template(removed_in_template(&name, &text, target)));
    }
    let is_manifest = match &read {
        Ok(file) => file.objects().next().is_some() || file.foreign_documents().next().is_none(),
        Err(Failed) => text.contains("apiVersion"),
    };
    if !is_manifest {
        diagnostics.push(skipped_other_yaml().in_file(name));
        return Ok(Reading::OtherYaml);
    }
    diagnostics.extend(messages);
    let file = read?;
    for document in file.foreign_documents() {
        diagnostics.push(skipped_other_yaml().at(document.locate(&FieldPath::root())));
    }
    Ok(Reading::Manifests(file))
}

fn reads_as_template(read: &Result<File, Failed>, text: &str, messages: &Diagnostics) -> bool {
    match read {
        Ok(file) => file.objects().any(has_action_in_name),
        // A template action, not a slip, is then the likely reason why the text is not YAML.
        Err(Failed) => text.lines().any(has_bare_action) || fails_at_action(text, messages),
    }
}

/// Whether an action stands unquoted as a line, a list item or a value.
fn has_bare_action(line: &str) -> bool {
    line.trim_start_matches([' ', '-']).starts_with("{{") || line.contains(": {{")
}

/// Whether the text stops being YAML on a line that holds an action.
fn fails_at_action(text: &str, messages: &Diagnostics) -> bool {
    let errors = messages
        .as_slice()
        .iter()
        .filter(|message| is_syntax_error(message));
    let mut lines = errors.filter_map(|error| text.lines().nth(error.line()?.checked_sub(1)?));
    lines.any(|line| line.contains("{{"))
}

/// Bare braces are either no YAML at all, or a map whose key is a map.
fn is_syntax_error(message: &Diagnostic) -> bool {
    message.is(INVALID_SYNTAX) || message.is(UNSUPPORTED_YAML_VALUE)
}

/// Alerting rules and the like hold `{{` as data, but no real name or label does.
fn has_action_in_name(object: &Object) -> bool {
    let labels = object.body().at("metadata.labels").entries();
    let label_values = labels.map(|(_, value)| value.text());
    let names = [
        object.api_version(),
        object.name(),
        object.namespace().unwrap_or_default(),
    ];
    label_values.chain(names).any(|text| text.contains("{{"))
}

fn skipped_other_yaml() -> Diagnostic {
    Diagnostic::new(
        codes::OTHER_YAML_SKIPPED,
        Severity::Note,
        "skipped: this is not a Kubernetes object",
    )
}

fn skipped_template(text: &str, target: KubeVersion) -> Diagnostic {
    let mut removed_apis = lifecycle::APIS
        .iter()
        .filter(|api| api.is_removed_by(target));
    let Some(api) = removed_apis.find(|api| names_api(text, api)) else {
        return Diagnostic::new(
            codes::TEMPLATE_SKIPPED,
            Severity::Note,
            "skipped: this is a Go template",
        );
    };
    let message = format!(
        "skipped: this is a Go template, and it names the removed {}",
        api.api_version
    );
    let help = format!(
        "edit it, or let `dryrig post-render --kube-version {target}` convert what it renders"
    );
    Diagnostic::warning(codes::TEMPLATE_NAMES_REMOVED_API, message).with_help(help)
}

/// The objects of a template whose `apiVersion` and `kind` are plain text. One that asks for the release may be right.
pub fn removed_in_template(file: &str, text: &str, target: KubeVersion) -> Vec<Finding> {
    let lines: Vec<(usize, &str)> = text.lines().enumerate().collect();
    let documents = lines.split(|(_, line)| line.starts_with("---"));
    let asks_for_release = ["Capabilities", "capabilities.", "semverCompare"]
        .iter()
        .any(|word| text.contains(word));
    let find = |document: &[(usize, &str)]| {
        let [(number, api_version)] = values_of("apiVersion:", document)[..] else {
            return None;
        };
        let (_, kind) = *values_of("kind:", document).first()?;
        Some(Finding {
            api_version: api_version.into(),
            subject: Subject {
                kind: kind.into(),
                namespace: None,
                name: String::new(),
            },
            location: Some(Location::at_line(file, number + 1)),
            outdated: Outdated::find(api_version, kind, target, || FieldPath::of("apiVersion"))?,
            found_in: Some("a template".into()),
        })
    };
    documents
        .filter(|_| !asks_for_release)
        .filter_map(find)
        .collect()
}

/// The values of a key at the top level, each with the index of its line.
fn values_of<'t>(key: &str, document: &[(usize, &'t str)]) -> Vec<(usize, &'t str)> {
    let value = |line: &'t str| {
        Some(
            line.strip_prefix(key)?
                .split_whitespace()
                .next()?
                .trim_matches(['"', '\'']),
        )
    };
    document
        .iter()
        .filter_map(|(number, line)| Some((*number, value(line)?)))
        .collect()
}

/// Whether the text holds the API's version, not as the end of a longer word, and one of its kinds.
fn names_api(text: &str, api: &lifecycle::Api) -> bool {
    let mut mentions = text.match_indices(api.api_version);
    let names_version = mentions.any(|(at, _)| !text[..at].ends_with(char::is_alphanumeric));
    names_version && api.kinds.iter().any(|kind| text.contains(kind))
}
