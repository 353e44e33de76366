//! The list of what an upgrade converts, for people and for CI.

use serde::Serialize;

use super::json::json_text;
use crate::diagnostic::escape;
use crate::kube::KubeVersion;
use crate::upgrade::{Finding, Outdated};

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
    let place = match &finding.location {
        Some(location) => format!("{location}: "),
        None => String::new(),
    };
    // The object's own `apiVersion` needs no naming.
    let field = if path.segments().len() > 1 {
        format!("{path}: ")
    } else {
        String::new()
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
    let line = format!("{place}{}: {field}{verdict}", finding.subject);
    format!("{}\n", escape::line(&line))
}

pub fn text(findings: &[Finding], target: KubeVersion, tense: Tense) -> String {
    if findings.is_empty() {
        return format!("Nothing needs converting for Kubernetes {target}.\n");
    }
    findings
        .iter()
        .map(|finding| line(finding, tense))
        .collect()
}

pub fn json(findings: &[Finding], target: KubeVersion) -> String {
    let objects = findings.iter().map(FindingJson::of).collect();
    let report = UpgradeJson {
        version: 1,
        kube_version: target.to_string(),
        objects,
    };
    json_text(&report)
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct UpgradeJson<'f> {
    version: u8,
    kube_version: String,
    objects: Vec<FindingJson<'f>>,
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
}

impl<'f> FindingJson<'f> {
    fn of(finding: &'f Finding) -> Self {
        let Finding {
            api_version,
            subject,
            location,
            outdated,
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
        }
    }
}
