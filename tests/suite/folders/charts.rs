//! Charts through the real Helm, and kustomizations through the real kustomize.

use super::{WIDGET, WIDGET_CRD, repository};
use crate::support::cluster::program;
use crate::support::{Run, Scratch, find};

const TEMPLATE: &str = "{{- /* The chart's settings. */ -}}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-{{ .Values.name | default .Chart.Name }}
  namespace: {{ .Release.Namespace }}
data:
  release: {{ .Capabilities.KubeVersion.Minor | quote }}
  size: {{ required \"size is needed\" .Values.size }}
";

fn with_chart() -> Scratch {
    let scratch = repository();
    scratch.write(
        "web/Chart.yaml",
        "apiVersion: v2\nname: shop\nversion: 1.0.0\n",
    );
    scratch.write("web/values.yaml", "size: small\n");
    scratch.write("web/templates/map.yaml", TEMPLATE);
    scratch.write("web/crds/widget.yaml", WIDGET_CRD);
    scratch
}

#[test]
fn a_missing_program_is_a_clear_error() {
    let scratch = with_chart();
    let without = |line: &str| scratch.dryrig_with_variables(line, &[("PATH", "/nonexistent")], "");
    without("build web").refuses(&["cannot run `helm`", "[missing-program]"]);
    without("build staging --use-kustomize").refuses(&["cannot run `kustomize`"]);
    without("validate .").refuses(&["cannot run `helm`", "Built 2 kustomizations."]);
    without("build staging --set a=b").refuses(&["the input has none"]);
}

fn with_each_helm(check: impl Fn(&Scratch, &dyn Fn(&str) -> Run)) {
    for helm in ["helm3", "helm4"] {
        let scratch = with_chart();
        let path = program(helm);
        check(&scratch, &|line| {
            scratch.dryrig_with_variables(line, &[("DRYRIG_HELM", path.to_str().unwrap())], "")
        });
    }
}

#[test]
#[ignore = "needs Helm"]
fn a_chart_gets_its_values_release_namespace_and_version() {
    with_each_helm(|scratch, dryrig| {
        scratch.write("a,b.yaml", "size: large\nname: file\n");
        let objects = dryrig(
            "build web --values a,b.yaml --set name=flag --release one -n shop --kube-version 1.31",
        )
        .exits(0)
        .objects();
        let map = find(&objects, "ConfigMap", "one-flag");
        assert_eq!(map["metadata"]["namespace"], "shop");
        assert_eq!(
            map["data"],
            serde_json::json!({"release": "31", "size": "large"})
        );
        find(&objects, "CustomResourceDefinition", "widgets.example.com");

        scratch.write(
            ".dryrig.yaml",
            "helm:\n  web: {release: two, values: ['a,b.yaml']}\n",
        );
        find(
            &dryrig("build web").exits(0).objects(),
            "ConfigMap",
            "two-file",
        );
    });
}

#[test]
#[ignore = "needs Helm"]
fn problems_point_at_the_template_and_its_crds_count_for_other_units() {
    with_each_helm(|scratch, dryrig| {
        dryrig("validate web --set size=1 -o github")
            .exits(1)
            .stdout_has(&["::error file=web/templates/map.yaml,line=9,"]);
        dryrig("build web --set size=null").refuses(&[
            "size is needed",
            "web/templates/map.yaml:9",
            "[chart-fails]",
        ]);
        scratch.write("base/map.yaml", WIDGET);
        dryrig("validate .")
            .exits(1)
            .stdout_has(&["spec.size", "Built 2 kustomizations and 1 chart."]);
    });
}

#[test]
#[ignore = "needs Helm and kustomize"]
fn the_real_kustomize_builds_what_dryrig_refuses() {
    let scratch = with_chart();
    scratch.write("kustomization.yaml", "helmGlobals: {chartHome: .}\nhelmCharts: [{name: web, releaseName: one}]\nnamePrefix: a-\n");
    scratch.dryrig("build", "").refuses(&["--use-kustomize"]);
    let [helm, kustomize] = ["helm3", "kustomize"].map(program);
    let programs = [
        ("DRYRIG_HELM", helm.to_str().unwrap()),
        ("DRYRIG_KUSTOMIZE", kustomize.to_str().unwrap()),
    ];
    let objects = scratch
        .dryrig_with_variables("build --use-kustomize", &programs, "")
        .exits(0)
        .objects();
    find(&objects, "ConfigMap", "a-one-shop");

    scratch.write("kustomization.yaml", "resources: [gone.yaml]\n");
    scratch
        .dryrig_with_variables("build --use-kustomize", &programs, "")
        .refuses(&["kustomize says:", "gone.yaml"]);
}

#[test]
#[ignore = "needs Helm"]
fn changed_values_that_no_build_reads_are_named_in_a_review() {
    with_each_helm(|scratch, dryrig| {
        for side in ["old", "new"] {
            scratch.write(&format!("{side}/.git/HEAD"), "");
            for file in [
                "web/Chart.yaml",
                "web/values.yaml",
                "web/templates/map.yaml",
            ] {
                scratch.write(&format!("{side}/{file}"), scratch.read(file));
            }
            scratch.write(&format!("{side}/web/values-dev.yaml"), "size: same\n");
            scratch.write(
                &format!("{side}/web/values-prod.yaml"),
                format!("size: {side}\n"),
            );
        }
        let unread = dryrig("diff new --base old").exits(1);
        assert!(!unread.stdout.contains("values-dev.yaml"));
        unread.stdout_has(&["new/web/values-prod.yaml", "--values"]);

        let read = dryrig("diff new --base old --values new/web/values-prod.yaml").exits(1);
        assert!(!read.stdout.contains("could not be compared"));
        read.stdout_has(&["old -> new"]);
    });
}

#[test]
fn a_config_that_would_hide_a_repository_gets_a_warning() {
    let scratch = with_chart();
    let apart = scratch
        .dryrig("init --image web:1 --out-dir api", "")
        .exits(0);
    assert_eq!(apart.stderr, "");
    let warning = ["stands for its whole folder", "[unlisted-manifest]"];
    for line in ["init --image web:1", "validate ."] {
        scratch.dryrig(line, "").exits(0).stderr_has(&warning);
    }
    let beside_chart = scratch.dryrig("init --image web:1 --out-dir web", "");
    beside_chart.exits(0).stderr_has(&["web/Chart.yaml"]);
}
