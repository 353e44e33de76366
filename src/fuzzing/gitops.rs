//! Flux and Argo CD objects, followed through a tree of files.

use std::collections::BTreeMap;
use std::path::Path;

use super::file_tree::{ROOT, TextTree};
use super::output::{assert_printable, assert_usable};
use crate::diagnostic::Diagnostics;
use crate::gitops::{Context, FollowSettings, Start, follow};
use crate::kube::KubeVersion;
use crate::kustomize::Files;
use crate::object;
use crate::sources::{HelmCall, Printed, Programs, Reuse};

const START: &str = "start.yaml";

/// The text is the objects to start from, and further files, each after a line `== PATH`. Following ends in usable
/// objects or in messages. Returns whether it gave any object.
pub fn gitops(text: &str) -> bool {
    let files = TextTree::parse(text, START);
    let source = files.read(&Path::new(ROOT).join(START));
    let source = source.expect("the tree has its first file");
    let Ok(objects) = object::read(source, &mut Diagnostics::default()) else {
        return false;
    };
    let start = Start {
        name: START,
        root: START,
        objects: &objects,
    };
    let settings = settings();
    let reuse = Reuse::default();
    let context = Context::new(&settings, &files, &StandIns, &reuse);
    let followed = follow(&[start], &[], &context);
    assert_printable(followed.messages.as_slice());
    for unit in &followed.units {
        assert_printable(unit.messages.as_slice());
        assert!(!unit.has_failed || unit.messages.has_errors());
        unit.objects.iter().for_each(assert_usable);
    }
    followed.units.iter().any(|unit| !unit.objects.is_empty())
}

fn settings() -> FollowSettings {
    FollowSettings {
        root: ROOT.into(),
        origin: Some("https://example.com/acme/fleet".into()),
        sources: vec![("flux-system".into(), ROOT.into())],
        charts: vec![Path::new(ROOT).join("charts")],
        variables: BTreeMap::from([("given".into(), "a.b".into())]),
        stand_ins: Vec::new(),
        namespace: "default".into(),
        kube_version: KubeVersion::v1(34),
        api_versions: Vec::new(),
        uses_kustomize: false,
    }
}

/// Every chart renders to one ConfigMap, and kustomize always fails.
struct StandIns;

impl Programs for StandIns {
    fn helm_template(&self, _call: &HelmCall) -> Printed {
        Ok(Ok(
            "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: chart\n".into(),
        ))
    }

    fn kustomize_build(&self, _folder: &Path) -> Printed {
        Ok(Err("there is no kustomize here".into()))
    }

    fn expect_units(&self, _count: usize) {}

    fn unit_built(&self) {}
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use crate::fuzzing::sample::holds;
    use crate::testing::sequence_of;

    const KUSTOMIZATION: &str = "apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: fleet}
spec: {url: 'https://example.com/acme/fleet'}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: web}
spec:
  sourceRef: {kind: GitRepository, name: fleet}
  path: apps/web
";
    const APPLICATION_SET: &str = "apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: all}
spec:
  generators:
  - git: {repoURL: 'https://example.com/acme/fleet', directories: [{path: apps/*}]}
  template:
    spec:
      source: {repoURL: 'https://example.com/acme/fleet', path: apps/web}
      destination: {server: 'https://kubernetes.default.svc', namespace: shop}
    metadata:
";
    const FILE: &str = "== apps/web/settings.yaml
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data:
  a: ";

    #[test]
    fn gitops() {
        const VALUES: &[&str] = &["x", "${a}", "${a:=1}", "${none}", "'${given%.*}'", "${"];
        let flux = sequence_of(&[
            &[KUSTOMIZATION],
            &["", "  targetNamespace: shop\n", "  namePrefix: a-\n"],
            &[
                "",
                "  postBuild: {substitute: {a: b}}\n",
                "  postBuild: {substitute: {a: '[b'}}\n",
            ],
            &[FILE],
            VALUES,
        ]);
        let argo = sequence_of(&[
            &[APPLICATION_SET],
            &[
                "      name: '{{path.basename}}'\n",
                "      name: '{{ .path.basename | upper }}'\n  goTemplate: true\n",
                "      name: '{{ index .path.segments 1 }}'\n  goTemplate: true\n",
            ],
            &["", "  templatePatch: 'metadata: {labels: {a: b}}'\n"],
            &[FILE],
            VALUES,
        ]);
        let tokens = &[KUSTOMIZATION, APPLICATION_SET, FILE, "---\n", "{{", "${"];
        holds(super::gitops, prop_oneof![flux, argo], tokens);
    }

    #[test]
    fn a_folder_among_the_charts_need_not_be_one() {
        super::gitops(&format!("{KUSTOMIZATION}== charts/notes/a.md\n"));
    }
}
