//! `upgrade --check` and `--in-place`: a repository's files one by one, of which not all are manifests.

use super::codes;
use super::request::Request;
use super::target::ClusterInputs;
use super::upgrade::{removed_kinds, unknown_removals};
use crate::diagnostic::{Diagnostic, Diagnostics, Failed};
use crate::kube::KubeVersion;
use crate::server::Cluster;
use crate::upgrade::{self, File, FileChange, Finding, Foreign};
use crate::yaml::Source;

pub struct Candidate {
    pub source: Source,
    pub provenance: Provenance,
}

/// Where a candidate was found, which tells what it may be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Provenance {
    /// What is piped in is meant to be manifests, so anything else there must not pass a check.
    Piped,
    ChartTemplates,
    Elsewhere,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Check,
    Rewrite,
}

pub struct Survey {
    pub target: KubeVersion,
    pub findings: Vec<Finding>,
    /// For each candidate, its new content if it is to be rewritten.
    pub rewrites: Vec<Option<Vec<u8>>>,
}

/// It takes `candidates` in place of the request's inputs.
pub fn survey(
    request: Request,
    candidates: Vec<Candidate>,
    purpose: Purpose,
    diagnostics: &mut Diagnostics,
) -> Result<Survey, Failed> {
    let removed = removed_kinds(&request);
    let target = ClusterInputs::read(request.target, request.policy, diagnostics)?;
    let cluster = target.cluster();
    diagnostics.extend(unknown_removals(cluster.release()));
    let mut files = Vec::new();
    for candidate in candidates {
        files.push(read(candidate, cluster.version(), diagnostics));
    }
    let findings = findings(&files, &cluster);

    let mut rewrites = Vec::new();
    for file in files {
        let mut content = None;
        if let (Purpose::Rewrite, Some(file)) = (purpose, file) {
            let name = file.name().to_owned();
            let upgraded = file.upgrade(cluster.release(), removed, diagnostics);
            match upgraded.map(|upgraded| upgraded.change) {
                Ok(FileChange::Bytes(bytes)) => content = Some(bytes),
                Ok(FileChange::Lossy) => diagnostics.push(lossy().in_file(name)),
                Ok(FileChange::None) | Err(Failed) => {}
            }
        }
        rewrites.push(content);
    }
    diagnostics.check()?;
    Ok(Survey {
        target: cluster.version(),
        findings,
        rewrites,
    })
}

/// `None` if it is skipped or cannot be read, either of which leaves a message.
fn read(candidate: Candidate, target: KubeVersion, diagnostics: &mut Diagnostics) -> Option<File> {
    if candidate.provenance == Provenance::Piped {
        return File::read(candidate.source, Foreign::Refuse, diagnostics).ok();
    }
    let is_in_templates = candidate.provenance == Provenance::ChartTemplates;
    upgrade::read_or_skip(candidate.source, is_in_templates, target, diagnostics).ok()?
}

fn findings(files: &[Option<File>], cluster: &Cluster<'_>) -> Vec<Finding> {
    let objects = || files.iter().flatten().flat_map(File::objects);
    let cluster = cluster.with_crds_of(objects());
    let mut findings = Vec::new();
    for object in objects() {
        for outdated in upgrade::outdated(object, cluster.version()) {
            findings.push(Finding::new(
                object,
                cluster.identity(object).namespace,
                outdated,
            ));
        }
    }
    findings
}

fn lossy() -> Diagnostic {
    let message = "rewriting this file would lose the bytes that were not read as manifests";
    Diagnostic::error(codes::LOSSY_REWRITE, message).with_help("save the manifests alone, as UTF-8")
}
