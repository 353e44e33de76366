//! The list of what an upgrade converts, for people and for CI.

use serde::Serialize;
use serde_json::{Value, json};

use super::json::json_text;
use crate::diagnostic::{Location, Subject, escape};
use crate::pipeline::upgrade_files::Survey;
use crate::upgrade::{Finding, Outdated, Unserved};

/// Whether a list says what has to be done, or what was.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tense {
    ToDo,
    Done,
}

fn line(finding: &Finding, tense: Tense) -> String {
    let Outdated {
        path,
        api_version,
        removed_in,
        successor,
    } = &finding.outdated;
    // The object's own `apiVersion` needs no naming.
    let field = match &finding.found_in {
        Some(source) => format!("in {source}, "),
        None if path.segments().len() > 1 => format!("{path}: "),
        None => String::new(),
    };
    let verdict = match (tense, successor) {
        (Tense::ToDo, Some(successor)) => {
            format!("{api_version} was removed in {removed_in}; use {successor}")
        }
        (Tense::ToDo, None) => {
            format!("{api_version} was removed in {removed_in}, with no successor")
        }
        (Tense::Done, Some(successor)) => format!("{api_version} is now {successor}"),
        (Tense::Done, None) => "dropped".to_owned(),
    };
    placed(
        finding.location.as_ref(),
        &finding.subject,
        &format!("{field}{verdict}"),
    )
}

fn unserved_line(unserved: &Unserved) -> String {
    let advice = match unserved.served.as_slice() {
        [] => "it serves no version".to_owned(),
        versions => format!("it serves {}", versions.join(", ")),
    };
    let verdict = format!("its CRD does not serve {}; {advice}", unserved.api_version);
    placed(unserved.location.as_ref(), &unserved.subject, &verdict)
}

fn placed(location: Option<&Location>, subject: &Subject, verdict: &str) -> String {
    let place = location
        .map(|location| format!("{location}: "))
        .unwrap_or_default();
    format!(
        "{}\n",
        escape::line(&format!("{place}{subject}: {verdict}"))
    )
}

pub fn text(survey: &Survey, tense: Tense) -> String {
    if survey.findings.is_empty() && survey.unserved.is_empty() {
        return format!(
            "Nothing needs converting for Kubernetes {}.\n",
            survey.target
        );
    }
    let removed = survey.findings.iter().map(|finding| line(finding, tense));
    removed
        .chain(survey.unserved.iter().map(unserved_line))
        .collect()
}

pub fn json(survey: &Survey) -> String {
    json_text(&UpgradeJson {
        version: 1,
        kube_version: survey.target.to_string(),
        objects: survey.findings.iter().map(FindingJson::of).collect(),
        unserved_versions: survey.unserved.iter().map(unserved_json).collect(),
    })
}

fn unserved_json(unserved: &Unserved) -> Value {
    let location = unserved.location.as_ref();
    json!({
        "apiVersion": unserved.api_version,
        "kind": unserved.subject.kind,
        "namespace": unserved.subject.namespace,
        "name": unserved.subject.name,
        "file": location.map(|location| &location.file),
        "line": location.and_then(|location| location.line),
        "served": unserved.served,
    })
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct UpgradeJson<'f> {
    version: u8,
    kube_version: String,
    objects: Vec<FindingJson<'f>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    unserved_versions: Vec<Value>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct FindingJson<'f> {
    api_version: &'f str,
    kind: &'f str,
    namespace: Option<&'f str>,
    name: &'f str,
    file: Option<&'f str>,
    line: Option<usize>,
    path: String,
    from: &'f str,
    to: Option<&'f str>,
    removed_in: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    found_in: Option<&'f str>,
}

impl<'f> FindingJson<'f> {
    fn of(finding: &'f Finding) -> Self {
        let Finding {
            api_version,
            subject,
            location,
            outdated,
            found_in,
        } = finding;
        Self {
            api_version,
            kind: &subject.kind,
            namespace: subject.namespace.as_deref(),
            name: &subject.name,
            file: location.as_ref().map(|location| location.file.as_str()),
            line: location.as_ref().and_then(|location| location.line),
            path: outdated.path.to_string(),
            from: outdated.api_version,
            to: outdated.successor,
            removed_in: outdated.removed_in.to_string(),
            found_in: found_in.as_deref(),
        }
    }
}
