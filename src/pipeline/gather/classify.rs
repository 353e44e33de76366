//! Tells manifests from a repository's other YAML and JSON: values, CI settings, and other tools' configs.

use memchr::memmem;
use serde_json::Value;

use crate::diagnostic::Diagnostics;
use crate::object::{ValueExt, split_api_version};
use crate::yaml::{self, Source};

/// The API groups of tools whose configs look like objects, although no cluster serves them.
const TOOL_GROUPS: [&str; 12] = [
    "backstage.io",
    "builtin",
    "chainsaw.kyverno.io",
    "cli.kyverno.io",
    "config.kubernetes.io",
    "eksctl.io",
    "k3d.io",
    "kind.x-k8s.io",
    "kpt.dev",
    "kustomize.config.k8s.io",
    "kuttl.dev",
    "skaffold",
];
const LOCAL_CONFIG: &str = "config.kubernetes.io/local-config";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FileKind {
    /// It may well be broken: a manifest must never be passed over because of a slip in it.
    Manifest,
    /// A manifest that is not YAML until its `{{ }}` are filled in.
    Template,
    Other,
}

pub fn classify(source: &Source) -> FileKind {
    let bytes = source.bytes();
    let holds = |word: &str| memmem::find(bytes, word.as_bytes()).is_some();
    let is_utf16 = matches!(
        bytes,
        [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] | [0, ..] | [_, 0, ..]
    );
    if !is_utf16 && !holds("apiVersion") && !holds("metadata") {
        return FileKind::Other;
    }
    let starts_line = |key: &str| bytes.starts_with(key.as_bytes()) || holds(&format!("\n{key}"));
    let has_actions = holds("{{") || holds("{%");
    let is_plain_manifest = ["apiVersion:", "kind:", "metadata:"]
        .into_iter()
        .all(starts_line);
    if is_plain_manifest
        && !has_actions
        && !holds(LOCAL_CONFIG)
        && !TOOL_GROUPS.into_iter().any(holds)
    {
        return FileKind::Manifest;
    }
    match yaml::read(source.clone(), &mut Diagnostics::default()) {
        Ok(documents)
            if documents
                .iter()
                .any(|parsed| is_named_by_action(&parsed.value)) =>
        {
            FileKind::Template
        }
        Ok(documents) if documents.iter().any(|parsed| is_object(&parsed.value)) => {
            FileKind::Manifest
        }
        Ok(_) => FileKind::Other,
        Err(_) if !is_utf16 && !holds("kind") => FileKind::Other,
        Err(_) if has_bare_action(&String::from_utf8_lossy(bytes)) => FileKind::Template,
        Err(_) => FileKind::Manifest,
    }
}

/// Two of the three keys are enough, so that a misspelt third is reported.
fn is_object(value: &Value) -> bool {
    let has = |wanted: &str| {
        value
            .entries()
            .any(|(key, _)| key.eq_ignore_ascii_case(wanted))
    };
    let api_version = value["apiVersion"].text();
    let (group, _) = split_api_version(api_version);
    let is_local = value.at("metadata.annotations")[LOCAL_CONFIG]
        .as_str()
        .is_some_and(|flag| flag != "false");
    if is_local || TOOL_GROUPS.contains(&group) || TOOL_GROUPS.contains(&api_version) {
        return false;
    }
    let has_content = ["metadata", "items", "spec", "data"].into_iter().any(has);
    (has("apiVersion") && has("kind") && has_content)
        || (has("metadata") && (has("apiVersion") || has("kind")))
}

/// Alerting rules and the like hold `{{` as data, but no real name does.
fn is_named_by_action(value: &Value) -> bool {
    let names = ["apiVersion", "kind", "metadata.name", "metadata.namespace"];
    is_object(value)
        && names
            .iter()
            .any(|path| value.at(path).text().contains("{{"))
}

/// Whether an action stands unquoted as a line, a list item or a value.
fn has_bare_action(text: &str) -> bool {
    let opens = |line: &str| {
        ["{{", "{%"]
            .iter()
            .any(|sign| line.trim_start_matches([' ', '-', '#']).starts_with(sign))
    };
    text.lines()
        .any(|line| opens(line) || line.contains(": {{"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slip_never_makes_a_manifest_other_yaml() {
        for (text, expected) in [
            (
                "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\n",
                FileKind::Manifest,
            ),
            (
                "apiversion: v1\nkind: Pod\nmetadata: {name: a}\n",
                FileKind::Manifest,
            ),
            (
                "apiVersion: v1\nkind: Pod\nmetdata: {name: a}\nspec: {}\n",
                FileKind::Manifest,
            ),
            (
                "{apiVersion: v1, kind: Pod, metadata: {name: a}\n",
                FileKind::Manifest,
            ),
            (
                "apiVersion: v1\nkind: Pod\nmetadata:\n  name: {{ name }}\n",
                FileKind::Template,
            ),
            (
                "apiVersion: v1\nkind: Pod\nmetadata:\n  name: '{{ name }}'\n",
                FileKind::Template,
            ),
            (
                "apiversion: v1\nKind: Pod\nmetadata: {name: a}\n",
                FileKind::Manifest,
            ),
            ("kind: DaemonSet\nimage: {tag: a}\n", FileKind::Other),
            ("apiVersion: v2\nname: chart\n", FileKind::Other),
            (
                "apiVersion: skaffold/v4\nkind: Config\nmetadata: {name: a}\n",
                FileKind::Other,
            ),
        ] {
            assert!(classify(&Source::new("a.yaml", text)) == expected, "{text}");
        }
    }
}
