//! HelmReleases and Helm sources, through the real Helm, and the script that pulls their charts.

use std::process::Command;

use serde_json::{Value, json};

use super::workflows::write_program;
use super::{application, config_map, helm_release, names, object, of_kind, with_files};
use crate::support::cluster::program;
use crate::support::{Run, Scratch};

const TEMPLATE: &str = "apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  version: {{ .Chart.Version | quote }}
  values: {{ omit .Values \"global\" | toJson | quote }}
";
const OWN_CHART: &str = "chart: {spec: {chart: ./echo, sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}}}";

fn write_chart(scratch: &Scratch, folder: &str, version: &str) {
    scratch.write(
        &format!("{folder}/Chart.yaml"),
        format!("{{apiVersion: v2, name: echo, version: {version}}}"),
    );
    scratch.write(&format!("{folder}/values.yaml"), "usual: 1");
    scratch.write(&format!("{folder}/templates/map.yaml"), TEMPLATE);
}

fn package(scratch: &Scratch, version: &str) {
    write_chart(scratch, ".source", version);
    let mut helm = Command::new(program("helm4"));
    helm.args([
        "package",
        &scratch.path(".source"),
        "--destination",
        &scratch.path("pulled"),
    ]);
    Run::of(helm, "").exits(0);
}

/// Both Helms must give the same objects.
fn build(scratch: &Scratch, flags: &str) -> Run {
    let [older, newer] = ["helm3", "helm4"].map(|helm| {
        let path = program(helm);
        scratch
            .dryrig_with_variables(
                &format!("build cluster --follow {flags}"),
                &[("DRYRIG_HELM", path.to_str().unwrap())],
                "",
            )
            .exits(0)
    });
    assert_eq!(older.objects(), newer.objects());
    newer
}

fn values_of(run: &Run, release: &str) -> Value {
    let maps = of_kind(run, "ConfigMap");
    let map = maps
        .iter()
        .find(|map| map["metadata"]["name"] == release)
        .unwrap();
    serde_json::from_str(map["data"]["values"].as_str().unwrap()).unwrap()
}

fn pulled(name: &str, version: &str, further: &str) -> String {
    helm_release(
        name,
        &format!(
            "chart: {{spec: {{chart: echo, version: '{version}', sourceRef: {{kind: HelmRepository, name: acme}}}}}}, {further}"
        ),
    )
}

#[test]
#[ignore = "needs Helm"]
fn a_release_takes_the_highest_version_in_its_range_and_never_the_nearest() {
    let releases =
        pulled("shop/ranged", "1.x", "targetNamespace: edge") + &pulled("shop/absent", "1.5.0", "");
    let scratch = with_files(&[("cluster/releases.yaml", &releases)]);
    for version in ["1.9.0", "1.10.0", "1.11.0-rc.1", "2.0.0"] {
        package(&scratch, version);
    }
    let run = build(&scratch, "--charts pulled").reports("not-expanded", &["shop/absent"]);
    let maps = of_kind(&run, "ConfigMap");
    assert_eq!(maps.len(), 1);
    assert_eq!(
        maps[0]["metadata"],
        json!({"name": "edge-ranged", "namespace": "edge"})
    );
    assert_eq!(maps[0]["data"]["version"], "1.10.0");
}

#[test]
#[ignore = "needs Helm"]
fn values_merge_in_fluxs_order_and_post_renderers_follow() {
    let spec = "values: {c: inline}, valuesFrom: [{kind: ConfigMap, name: more}, {kind: ConfigMap, name: more, valuesKey: port, targetPath: db.port}], \
                postRenderers: [{kustomize: {patches: [{target: {kind: ConfigMap}, patch: '- {op: add, path: /immutable, value: true}'}]}}]";
    let chart = OWN_CHART.replace("./echo,", "./echo, valuesFiles: [echo/own.yaml],");
    let scratch = with_files(&[
        (
            "cluster/all.yaml",
            &(helm_release("shop/web", &format!("{chart}, {spec}"))
                + &config_map("shop/more", "values.yaml: '{b: map, c: map}', port: '5432'")),
        ),
        ("echo/own.yaml", "{a: file, b: file}"),
        (
            "echo/templates/test.yaml",
            "{apiVersion: v1, kind: Pod, metadata: {name: test, annotations: {helm.sh/hook: test}}}",
        ),
    ]);
    write_chart(&scratch, "echo", "1.0.0");
    let run = build(&scratch, "--require-all");
    assert_eq!(
        values_of(&run, "web"),
        json!({"a": "file", "b": "map", "c": "inline", "db": {"port": 5432}})
    );
    assert_eq!(of_kind(&run, "ConfigMap")[1]["immutable"], true);
    assert_eq!(names(&run, "Pod"), [""; 0]);
}

#[test]
#[ignore = "needs Helm"]
fn an_applications_chart_gets_its_files_parameters_and_pulled_dependencies() {
    let helm = "path: outer, helm: {valueFiles: [/env/*.yaml], values: 'echo: {hidden: 1}', valuesObject: {echo: {b: object}}, \
                parameters: [{name: echo.hosts, value: 'a,b'}, {name: echo.pin, value: '7', forceString: true}]}";
    let scratch = with_files(&[
        (
            "cluster/app.yaml",
            &application("web", helm, "namespace: shop"),
        ),
        (
            "outer/Chart.yaml",
            "{apiVersion: v2, name: outer, version: 1.0.0, dependencies: [{name: echo, version: ^1, repository: 'https://example.com'}]}",
        ),
        ("env/eu.yaml", "echo: {a: file, b: file}"),
    ]);
    build(&scratch, "--source fleet=.").reports("not-expanded", &["`echo ^1`"]);
    package(&scratch, "1.2.0");
    let run = build(&scratch, "--source fleet=. --charts pulled");
    assert_eq!(
        values_of(&run, "web"),
        json!({"usual": 1, "a": "file", "b": "object", "hosts": "a,b", "pin": "7"})
    );
}

#[test]
#[ignore = "needs Helm"]
fn helm_runs_once_for_a_release_that_both_revisions_share() {
    let scratch = Scratch::new();
    for (side, size) in [("old", 1), ("new", 2)] {
        write_chart(&scratch, &format!("{side}/echo"), "1.0.0");
        let changed = helm_release(
            "shop/changed",
            &format!("{OWN_CHART}, values: {{size: {size}}}"),
        );
        scratch.write(
            &format!("{side}/cluster/all.yaml"),
            helm_release("shop/same", OWN_CHART) + &changed,
        );
        scratch.write(&format!("{side}/.git/HEAD"), "");
    }
    let helm = write_program(
        &scratch,
        "helm",
        &format!(
            "echo run >> '{}'\nexec '{}' \"$@\"",
            scratch.path("runs"),
            program("helm4").display()
        ),
    );
    let run = scratch.dryrig_with_variables(
        "diff new/cluster --base old/cluster --follow",
        &[("DRYRIG_HELM", &helm)],
        "",
    );
    run.exits(1)
        .stdout_has(&["ConfigMap shop/changed: changed", "2 changed, 2 unchanged"]);
    assert_eq!(scratch.read("runs").lines().count(), 3);
}

#[test]
fn the_script_pulls_the_charts_of_both_revisions_and_keeps_text_as_text() {
    let repository = object(
        "source.toolkit.fluxcd.io/v1",
        "HelmRepository",
        "shop/acme",
        "spec: {url: \"https://example.com/it's$(x)\"}",
    );
    let registry = object(
        "source.toolkit.fluxcd.io/v1",
        "OCIRepository",
        "shop/db",
        "spec: {url: 'oci://example.com/charts/db', ref: {tag: 3.0.0}}",
    );
    let shared = repository
        + &registry
        + &helm_release("shop/db", "chartRef: {kind: OCIRepository, name: db}");
    let scratch = with_files(&[
        (
            "old.yaml",
            &(shared.clone() + &pulled("shop/web", "1.0.0", "")),
        ),
        ("new.yaml", &(shared + &pulled("shop/web", ">=2 <3", ""))),
    ]);
    let script = scratch
        .dryrig("script charts new.yaml --base old.yaml --charts pulled", "")
        .exits(0)
        .stdout;
    write_program(&scratch, "helm", "echo \"$*\"");
    let mut shell = Command::new("sh");
    shell
        .current_dir(scratch.path(""))
        .env("PATH", format!("{}:/usr/bin:/bin", scratch.path(".bin")));
    assert_eq!(
        Run::of(shell, script).exits(0).stdout,
        "pull --destination=pulled --version=3.0.0 -- oci://example.com/charts/db\n\
         pull --destination=pulled --version=1.0.0 --repo=https://example.com/it's$(x) -- echo\n\
         pull --destination=pulled --version=>=2 <3 --repo=https://example.com/it's$(x) -- echo\n"
    );
}

#[test]
#[ignore = "needs Helm"]
fn values_from_a_secret_stay_masked_when_a_chart_embeds_them() {
    let scratch = Scratch::new();
    for (side, pin) in [("old", 111_111), ("new", 222_222)] {
        write_chart(&scratch, &format!("{side}/echo"), "1.0.0");
        let template = "{apiVersion: v1, kind: ConfigMap, metadata: {name: web}, data: {all: {{ toYaml .Values | quote }} }}";
        scratch.write(&format!("{side}/echo/templates/map.yaml"), template);
        let values = json!({"pin": pin, "key": format!("first-{side}-line\nit's-{side}\n")});
        let secret = object(
            "v1",
            "Secret",
            "shop/more",
            &format!("stringData: {}", json!({"values.yaml": values.to_string()})),
        );
        let release = helm_release(
            "shop/web",
            &format!("{OWN_CHART}, valuesFrom: [{{kind: Secret, name: more}}]"),
        );
        scratch.write(&format!("{side}/cluster/all.yaml"), secret + &release);
        scratch.write(&format!("{side}/.git/HEAD"), "");
    }
    let helm = program("helm4");
    let run = scratch.dryrig_with_variables(
        "diff new/cluster --base old/cluster --follow",
        &[("DRYRIG_HELM", helm.to_str().unwrap())],
        "",
    );
    let report = run
        .exits(1)
        .stdout_has(&["ConfigMap shop/web: changed"])
        .stdout;
    assert!(
        ["-line", "s-new", "222222"]
            .iter()
            .all(|text| !report.contains(text)),
        "{report}"
    );
}
