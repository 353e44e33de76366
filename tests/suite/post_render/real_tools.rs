//! Real Helm 3, Helm 4 and kustomize, driving dryrig and reading what it wrote.

use std::os::unix::fs::symlink;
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

fn install_and_upgrade(cluster: &Cluster, major: &str, first_args: &[&str]) {
    let folder = Scratch::new();
    let helm = |args: &[&str]| {
        let mut command = cluster.command(major);
        command
            .args(args)
            .current_dir(repository(""))
            .env("PATH", path_with_dryrig(&assets().to_string_lossy()));
        command
            .env("HELM_DATA_HOME", folder.path("data"))
            .env("DRYRIG_REPORT", folder.path("report"));
        Run::of(command, "")
    };
    if first_args.is_empty() {
        helm(&["plugin", "install", "integrations/helm"]).exits(0);
    }
    cluster.create_namespace(major);
    let owner = cluster
        .kubectl(
            &["create", "configmap", "owner", "-n", major, "-o", "json"],
            "",
        )
        .exits(0);
    let shared = [
        "-n",
        major,
        "-c",
        "fixtures/post-render/transforms.yaml",
        "--owner",
        &folder.write("o.json", &owner.stdout),
    ];
    let upgrade = |value: &str, flag: &str| {
        let args: Vec<_> = [first_args, &shared, &[flag]]
            .concat()
            .iter()
            .map(|it| format!("--post-renderer-args={it}"))
            .collect();
        let fixed = [
            "upgrade",
            "--install",
            "shop",
            CHART,
            "-n",
            major,
            "--set",
            value,
            "--post-renderer",
            "dryrig",
        ];
        helm(
            &fixed
                .into_iter()
                .chain(args.iter().map(String::as_str))
                .collect::<Vec<_>>(),
        )
    };
    let live = || {
        let list = cluster.kubectl(
            &[
                "get",
                "deploy,sts,ing,netpol,secret,cm",
                "-n",
                major,
                "-o",
                "json",
            ],
            "",
        );
        list.exits(0).json()["items"].as_array().unwrap().clone()
    };
    let web = |objects: &[Value]| pod_of(find(objects, "Deployment", "shop-web")).clone();

    upgrade("greeting=hello", "--label=team=red").exits(0);
    let first = web(&live());
    upgrade("greeting=goodbye", "--label=team=blue").exits(0);
    let objects = live();
    let checksum = |pod: &Value| {
        pod["metadata"]["annotations"]["dryrig/config-checksum"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    assert_ne!(checksum(&web(&objects)), checksum(&first));
    assert_eq!(
        each(&web(&objects)["spec"]["containers"], "image")[0],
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

    upgrade("greeting=lost", "--drop=Deploymnet").exits(1);
    assert!(
        folder.read("report").contains("did you mean `Deployment`?"),
        "{}",
        folder.read("report")
    );
    assert_eq!(live(), objects);
}

#[test]
#[ignore = "needs kube-apiserver and Helm"]
fn helm_3_and_4_install_and_upgrade_through_dryrig() {
    let cluster = Cluster::start();
    install_and_upgrade(&cluster, "helm3", &["post-render"]);
    install_and_upgrade(&cluster, "helm4", &[]);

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
        let folder = Scratch::new();
        Run::of(copy(CHART, &folder), "").exits(0);
        folder.write("bin/.keep", "");
        symlink(assets().join(major), folder.path("bin/helm")).unwrap();
        folder.write(".helmignore", "bin/\n.cache/\n.config/\n");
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
        assert_eq!(
            (&web["spec"]["replicas"], &web["metadata"]["labels"]["team"]),
            (&5.into(), &"red".into())
        );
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

fn copy(from: &str, folder: &Scratch) -> Command {
    let mut command = Command::new("cp");
    command
        .arg("-R")
        .arg(repository(from).join("."))
        .arg(folder.path(""));
    command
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
    let folder = Scratch::new();
    Run::of(copy("integrations/kustomize", &folder), "").exits(0);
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
    assert_eq!(
        (kinds(&objects), &objects[1]["apiVersion"]),
        (vec!["ConfigMap", "CronJob"], &"batch/v1".into())
    );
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
    assert!(build().exits(1).stderr.contains("no object matches"));

    let app = function
        .split("spec:")
        .next()
        .unwrap()
        .replace("PostRender", "App");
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
