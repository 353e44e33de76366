//! `upgrade --check` and `--in-place`: a repository's files one by one, of which not all are manifests.

use super::codes;
use super::request::Request;
use super::target::ClusterInputs;
use super::upgrade::{removed_kinds, unknown_removals};
use super::upgrade_findings;
use crate::diagnostic::{Diagnostic, Diagnostics, Failed};
use crate::ecosystem::system;
use crate::kube::KubeVersion;
use crate::object::Object;
use crate::upgrade::codes::TEMPLATE_NAMES_REMOVED_API;
use crate::upgrade::{self, File, FileChange, Finding, Foreign, Reading, Unserved};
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
    /// A template of a chart that Helm has rendered, and so of interest only where the values leave it out.
    RenderedChart,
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
    pub unserved: Vec<Unserved>,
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
    let mut in_templates = Vec::new();
    let mut unrendered = Vec::new();
    for candidate in candidates {
        if candidate.provenance == Provenance::RenderedChart {
            let text = String::from_utf8_lossy(candidate.source.bytes());
            unrendered.extend(upgrade::removed_in_template(
                candidate.source.name(),
                &text,
                cluster.version(),
            ));
            continue;
        }
        files.push(match read(candidate, cluster.version(), diagnostics) {
            Ok(Reading::Manifests(file)) => Some(file),
            Ok(Reading::Template(mut found)) => {
                in_templates.append(&mut found);
                None
            }
            Ok(Reading::OtherYaml) | Err(Failed) => None,
        });
    }
    // A server converts its own objects as it is upgraded.
    let is_servers_own = |object: &Object| object.is_stored() && system::is_kubernetes_own(object);
    let all_objects = files.iter().flatten().flat_map(File::objects);
    let objects: Vec<&Object> = all_objects
        .filter(|object| purpose == Purpose::Rewrite || !is_servers_own(object))
        .collect();
    let with_crds = cluster.with_crds_of(objects.iter().copied());
    let mut findings = upgrade_findings::written(&objects, &with_crds);
    let mut unserved = Vec::new();
    if purpose == Purpose::Check {
        diagnostics.extend(
            unrendered
                .iter()
                .filter_map(|finding| switched_off(finding, &findings)),
        );
        diagnostics.extend(
            objects
                .iter()
                .filter_map(|object| upgrade_findings::deprecation(object, &with_crds)),
        );
        findings.append(&mut in_templates);
        findings.extend(upgrade_findings::deployed(
            &objects,
            &with_crds,
            diagnostics,
        ));
        unserved = upgrade_findings::unserved(&objects, &with_crds);
    }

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
        unserved,
        rewrites,
    })
}

fn read(
    candidate: Candidate,
    target: KubeVersion,
    diagnostics: &mut Diagnostics,
) -> Result<Reading, Failed> {
    if candidate.provenance == Provenance::Piped {
        return File::read(candidate.source, Foreign::Refuse, diagnostics).map(Reading::Manifests);
    }
    let is_in_templates = candidate.provenance == Provenance::ChartTemplates;
    upgrade::read_or_skip(candidate.source, is_in_templates, target, diagnostics)
}

/// The warning for a removed API in a template, unless the chart as it was rendered has shown it.
fn switched_off(in_template: &Finding, rendered: &[Finding]) -> Option<Diagnostic> {
    let (api_version, kind) = (&in_template.api_version, &in_template.subject.kind);
    if rendered
        .iter()
        .any(|finding| finding.api_version == *api_version && finding.subject.kind == *kind)
    {
        return None;
    }
    let message = format!(
        "other values would render {api_version} {kind}, which was removed in {}",
        in_template.outdated.removed_in
    );
    Some(
        Diagnostic::warning(TEMPLATE_NAMES_REMOVED_API, message)
            .at(in_template.location.clone()?),
    )
}

fn lossy() -> Diagnostic {
    let message = "rewriting this file would lose the bytes that were not read as manifests";
    Diagnostic::error(codes::LOSSY_REWRITE, message).with_help("save the manifests alone, as UTF-8")
}
