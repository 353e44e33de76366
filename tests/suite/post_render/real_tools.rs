//! Real Helm 3, Helm 4 and kustomize, driving dryrig and reading what it wrote.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use serde_json::Value;

use super::hosts::{argo, path_with_dryrig};
use super::{each, fixture, kinds, pod_of, post_render, with_file};
use crate::support::cluster::{Cluster, assets};
use crate::support::{Run, Scratch, find, repository};

const CHART: &str = "fixtures/charts/shop";

/// One of the pinned programs, with no cluster and a home of its own.
fn tool(program: &str, home: &Scratch, args: &[&str]) -> Run {
    let mut command = Command::new(assets().join(program));
    command.args(args).current_dir(repository("")).env_clear();
    command
        .env("PATH", path_with_dryrig(&assets().to_string_lossy()))
        .env("HOME", home.path(""));
    Run::of(command, "")
}

/// The chart's release, in a namespace that is named after the Helm that installs it.
struct HelmRelease<'c> {
    cluster: &'c Cluster,
    helm: &'static str,
    home: Scratch,
    /// These are the post-renderer's arguments in every upgrade.
    arguments: Vec<String>,
}

impl HelmRelease<'_> {
    fn helm(&self) -> Command {
        let mut command = self.cluster.command(self.helm);
        command
            .current_dir(repository(""))
            .env("PATH", path_with_dryrig(&assets().to_string_lossy()))
            .env("HELM_DATA_HOME", self.home.path("data"))
            .env("DRYRIG_REPORT", self.home.path("report"));
        command
    }

    fn upgrade(&self, value: &str, flag: &str) -> Run {
        let mut command = self.helm();
        command.args(["upgrade", "--install", "shop", CHART, "-n", self.helm]);
        command.args(["--set", value, "--post-renderer", "dryrig"]);
        for argument in self.arguments.iter().map(String::as_str).chain([flag]) {
            command.arg(format!("--post-renderer-args={argument}"));
        }
        Run::of(command, "")
    }

    fn live(&self) -> Vec<Value> {
        let kinds = "deploy,sts,ing,netpol,secret,cm";
        let arguments = ["get", kinds, "-n", self.helm, "-o", "json"];
        let list = self.cluster.kubectl(&arguments, "").exits(0).json();
        list["items"].as_array().unwrap().clone()
    }
}

fn web_pod(objects: &[Value]) -> &Value {
    pod_of(find(objects, "Deployment", "shop-web"))
}

fn checksum(pod: &Value) -> &str {
    let annotations = &pod["metadata"]["annotations"];
    annotations["dryrig/config-checksum"].as_str().unwrap()
}

fn install_and_upgrade(cluster: &Cluster, helm: &'static str) {
    cluster.create_namespace(helm);
    let create_owner = ["create", "configmap", "owner", "-n", helm, "-o", "json"];
    let owner = cluster.kubectl(&create_owner, "").exits(0);
    let home = Scratch::new();
    let arguments = vec![
        format!("--namespace={helm}"),
        "--config=fixtures/post-render/transforms.yaml".to_owned(),
        format!("--owner={}", home.write("owner.json", &owner.stdout)),
    ];
    let mut release = HelmRelease {
        cluster,
        helm,
        home,
        arguments,
    };
    if helm == "helm3" {
        release.arguments.insert(0, "post-render".to_owned());
    } else {
        let mut install = release.helm();
        install.args(["plugin", "install", "integrations/helm"]);
        Run::of(install, "").exits(0);
    }

    release
        .upgrade("greeting=hello", "--label=team=red")
        .exits(0);
    let first = release.live();
    release
        .upgrade("greeting=goodbye", "--label=team=blue")
        .exits(0);
    let objects = release.live();
    assert_ne!(checksum(web_pod(&objects)), checksum(web_pod(&first)));
    assert_eq!(
        each(&web_pod(&objects)["spec"]["containers"], "image")[0],
        "mirror.example.com/library/nginx:1.29"
    );
    assert_eq!(
        pod_of(find(&objects, "StatefulSet", "shop-db"))["metadata"]["labels"]["team"],
        "blue"
    );
    for (kind, name) in [("Ingress", "shop-web"), ("NetworkPolicy", "same-namespace")] {
        assert_eq!(
            find(&objects, kind, name)["metadata"]["ownerReferences"][0]["uid"],
            owner.json()["metadata"]["uid"]
        );
    }
    for (kind, name) in [("Secret", "shop-db"), ("ConfigMap", "shop-notice")] {
        assert_eq!(
            find(&objects, kind, name)["metadata"].get("ownerReferences"),
            None
        );
    }

    release
        .upgrade("greeting=lost", "--drop=Deploymnet")
        .exits(1);
    let report = release.home.read("report");
    assert!(report.contains("`Deployment`"), "{report}");
    assert_eq!(release.live(), objects);
}

#[test]
#[ignore = "needs kube-apiserver and Helm"]
fn helm_3_and_4_install_and_upgrade_through_dryrig() {
    let cluster = Cluster::start();
    install_and_upgrade(&cluster, "helm3");
    install_and_upgrade(&cluster, "helm4");

    let flags = [
        "--label=a=b",
        "--pod-annotation=c=d",
        "--registry=docker.io=m.io",
        "--sidecar",
    ];
    let sidecar = "{name: proxy, image: envoyproxy/envoy, restartPolicy: Always}";
    let transformed = with_file(sidecar, |path| {
        post_render(
            &[&flags[..], &[path]].concat(),
            &fixture("post-render/workloads.yaml"),
        )
    });
    cluster.apply(&transformed.exits(0).stdout, &["--validate=strict"]);
}

#[test]
#[ignore = "needs Helm"]
fn helm_4_finds_its_markers_and_accepts_an_empty_chart() {
    let home = Scratch::new();
    tool("helm4", &home, &["plugin", "install", "integrations/helm"]).exits(0);
    let template = |args: &[&str]| {
        let fixed = [
            "template",
            "shop",
            "--post-renderer",
            "dryrig",
            "--post-renderer-args=--kube-version=1.34",
        ];
        tool("helm4", &home, &[&fixed, args].concat())
            .exits(0)
            .objects()
    };
    let web = template(&[CHART, "--show-only", "templates/web.yaml"]);
    assert_eq!(
        find(&web, "Ingress", "shop-web")["apiVersion"],
        "networking.k8s.io/v1"
    );
    home.write(
        "empty/Chart.yaml",
        "{apiVersion: v2, name: empty, version: 0.1.0}",
    );
    assert_eq!(template(&[&home.path("empty")]).len(), 0);
}

#[test]
#[ignore = "needs Helm"]
fn the_argo_cd_helm_plugin_post_renders_a_chart() {
    for major in ["helm3", "helm4"] {
        let folder = chart_beside(major);
        folder.write("transforms.yaml", "transforms: {labels: {team: red}}");
        folder.write("my values.yaml", "replicas: 5");
        let variables = [
            ("ARGOCD_APP_NAMESPACE", "shop"),
            ("KUBE_VERSION", "1.34.3"),
            ("KUBE_API_VERSIONS", "apps/v1,apps/v1/Deployment,v1"),
            ("ARGOCD_ENV_HELM_VALUES", "my values.yaml"),
        ];
        argo("plugin-helm.yaml", "init", &folder, &variables).exits(0);
        let objects = argo("plugin-helm.yaml", "generate", &folder, &variables)
            .exits(0)
            .objects();
        assert_eq!(
            find(&objects, "Ingress", "shop-web")["apiVersion"],
            "networking.k8s.io/v1"
        );
        let web = find(&objects, "Deployment", "shop-web");
        assert_eq!(web["spec"]["replicas"], 5);
        assert_eq!(web["metadata"]["labels"]["team"], "red");
        argo("plugin-helm.yaml", "generate", &folder, &[]).exits(0);
        argo(
            "plugin-helm.yaml",
            "generate",
            &folder,
            &[("ARGOCD_ENV_HELM_VALUES", "absent.yaml")],
        )
        .refuses(&["absent"]);
    }
}

#[test]
#[ignore = "needs Helm"]
fn the_argo_cd_helm_plugin_builds_a_dependency_once() {
    for major in ["helm3", "helm4"] {
        let folder = chart_beside(major);
        let dependency =
            "dependencies: [{name: library, version: 1.0.0, repository: 'file://library'}]";
        folder.write("Chart.yaml", folder.read("Chart.yaml") + dependency);
        folder.write(
            "library/Chart.yaml",
            "{apiVersion: v2, name: library, version: 1.0.0}",
        );
        folder.write(
            "library/templates/a.yaml",
            "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: library}\n",
        );
        argo("plugin-helm.yaml", "init", &folder, &[]).exits(0);
        // A second build would fail without the dependency's source.
        std::fs::remove_dir_all(folder.path("library")).unwrap();
        argo("plugin-helm.yaml", "init", &folder, &[]).exits(0);
        let run = argo("plugin-helm.yaml", "generate", &folder, &[]).exits(0);
        find(&run.objects(), "ConfigMap", "library");
    }
}

/// A copy of the chart, with a program that runs this Helm as `bin/helm`.
fn chart_beside(major: &str) -> Scratch {
    let folder = copy_of(CHART);
    // The plugin would refuse a link that leaves the chart.
    let script = format!(
        "#!/bin/sh\nexec '{}' \"$@\"\n",
        assets().join(major).display()
    );
    let helm = folder.write("bin/helm", script);
    std::fs::set_permissions(helm, std::fs::Permissions::from_mode(0o755)).unwrap();
    folder.write(".helmignore", "bin/\n.cache/\n.config/\n");
    folder
}

fn copy_of(from: &str) -> Scratch {
    let folder = Scratch::new();
    let mut command = Command::new("cp");
    command
        .arg("-R")
        .arg(repository(from).join("."))
        .arg(folder.path(""));
    Run::of(command, "").exits(0);
    folder
}

#[test]
#[ignore = "needs kustomize"]
fn kustomize_builds_an_out_dir_to_the_same_objects() {
    let folder = Scratch::new();
    let odd = "apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata: {name: 'system:a', labels: {a: 'on', b: '010'}}";
    let input = format!("{}---\n{odd}\n", fixture("post-render/workloads.yaml"));
    post_render(&["--out-dir", &folder.path("out")], &input).exits(0);
    let built = tool("kustomize", &folder, &["build", &folder.path("out")])
        .exits(0)
        .objects();
    let expected = crate::support::parse_yaml(&input);
    assert_eq!(built.len(), expected.len());
    assert!(
        expected.iter().all(|object| built.contains(object)),
        "{built:#?}"
    );
}

#[test]
#[ignore = "needs kustomize"]
fn kustomize_runs_dryrig_as_a_function() {
    let folder = copy_of("integrations/kustomize");
    let build = || {
        tool(
            "kustomize",
            &folder,
            &[
                "build",
                "--enable-alpha-plugins",
                "--enable-exec",
                &folder.path(""),
            ],
        )
    };
    let objects = build().exits(0).objects();
    assert_eq!(kinds(&objects), ["ConfigMap", "CronJob"]);
    assert_eq!(objects[1]["apiVersion"], "batch/v1");
    let container = &pod_of(&objects[1])["spec"]["containers"][0];
    assert_eq!(
        container["image"],
        "mirror.example.com/library/busybox:1.37"
    );
    assert_eq!(
        container["envFrom"][0]["configMapRef"]["name"],
        objects[0]["metadata"]["name"]
    );
    assert_ne!(
        objects[0]["metadata"]["name"], "report",
        "the generated name lost its hash"
    );

    let function = folder.read("function.yaml");
    folder.write(
        "function.yaml",
        format!("{function}    drop: [{{target: {{kind: Secret}}}}]\n"),
    );
    assert!(build().exits(1).stderr.contains("Secret"));

    let (header, _) = function.split_once("spec:").unwrap();
    let app = header.replace("PostRender", "App");
    folder.write(
        "function.yaml",
        app + "spec: {workload: {type: stateless, containers: [{name: a, image: nginx}]}}",
    );
    folder.write(
        "kustomization.yaml",
        "{namespace: shop, generators: [function.yaml]}",
    );
    let generated = build().exits(0).objects();
    assert_eq!(
        find(&generated, "Deployment", "dryrig")["metadata"]["namespace"],
        "shop"
    );
    assert!(!kinds(&generated).contains(&"App"));
}
