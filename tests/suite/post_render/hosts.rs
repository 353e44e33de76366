//! The files under `integrations/`, run as their hosts document that they run them.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use super::{APP, each, fixture, kinds, pod_of, post_render};
use crate::support::{BINARY, Run, Scratch, find, parse_yaml, repository};

fn definition(path: &str) -> Value {
    parse_yaml(&fs::read_to_string(repository(path)).unwrap()).remove(0)
}

/// A `PATH` on which dryrig comes first, and then the programs in `tools`.
pub fn path_with_dryrig(tools: &str) -> String {
    let dryrig_folder = Path::new(BINARY).parent().unwrap().display();
    let inherited = std::env::var("PATH").unwrap();
    format!("{dryrig_folder}:{tools}:{inherited}")
}

/// The strings of a list, which may be absent.
fn words(list: &Value) -> Vec<&str> {
    let items = list.as_array().into_iter().flatten();
    items.map(|word| word.as_str().unwrap()).collect()
}

fn command_in(folder: &Scratch, words: &[&str]) -> Command {
    let mut command = Command::new(words[0]);
    command
        .args(&words[1..])
        .current_dir(folder.path(""))
        .env_clear();
    command
        .env("PATH", path_with_dryrig(&folder.path("bin")))
        .env("HOME", folder.path(""));
    command
}

/// One phase of an Argo CD plugin: no shell, no input, and the app's folder as the working one.
pub fn argo(plugin: &str, phase: &str, folder: &Scratch, variables: &[(&str, &str)]) -> Run {
    let phase = &definition(&format!("integrations/argocd/{plugin}"))["spec"][phase];
    let line = [words(&phase["command"]), words(&phase["args"])].concat();
    let mut command = command_in(folder, &line);
    command.envs([
        ("ARGOCD_APP_NAME", "team_shop"),
        ("ARGOCD_APP_NAMESPACE", ""),
        ("KUBE_VERSION", ""),
    ]);
    command
        .env("ARGOCD_APP_PARAMETERS", "null")
        .envs(variables.iter().copied());
    Run::of(command, "")
}

#[test]
fn argo_cd_supplies_the_namespace_the_release_and_settings() {
    let folder = Scratch::new();
    let name =
        definition("integrations/argocd/plugin.yaml")["spec"]["discover"]["fileName"].clone();
    folder.write(
        name.as_str().unwrap(),
        format!("{APP}  resources: [report.yaml]\n"),
    );
    folder.write(
        "report.yaml",
        fs::read(repository("integrations/kustomize/report.yaml")).unwrap(),
    );
    for (release, api_version) in [("1.20.4", "batch/v1beta1"), ("1.34.3", "batch/v1")] {
        let variables = [
            ("ARGOCD_APP_NAMESPACE", "shop"),
            ("KUBE_VERSION", release),
            ("ARGOCD_ENV_DRYRIG_LABEL", "a=b, c=d"),
        ];
        let objects = argo("plugin.yaml", "generate", &folder, &variables)
            .exits(0)
            .objects();
        assert_eq!(
            find(&objects, "CronJob", "report")["apiVersion"],
            api_version
        );
        let app = &find(&objects, "Deployment", "cache")["metadata"];
        assert_eq!(
            [&app["namespace"], &app["labels"]["a"], &app["labels"]["c"]],
            ["shop", "b", "d"]
        );
    }
    argo("plugin.yaml", "generate", &folder, &[]).exits(0);
    argo(
        "plugin.yaml",
        "generate",
        &folder,
        &[("ARGOCD_ENV_DRYRIG_IMAGE", "nginx:1")],
    )
    .refuses_with("unmatched-rule", &["`nginx`"]);
}

#[test]
fn under_argo_cd_empty_input_is_an_error() {
    let mut command = command_in(&Scratch::new(), &["dryrig", "post-render"]);
    command
        .current_dir(repository(""))
        .env("ARGOCD_APP_NAME", "shop");
    Run::of(command, "").refuses_with("no-objects", &[]);
}

#[test]
fn the_sidecar_patch_keeps_the_repo_server_as_the_default_container() {
    let server = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: argocd-repo-server},
        spec: {template: {spec: {containers: [{name: argocd-repo-server}]}}}}";
    let run = post_render(
        &["--patch", "integrations/argocd/repo-server-patch.yaml"],
        server,
    )
    .exits(0);
    assert_eq!(run.stderr, "");
    let objects = run.objects();
    let pod = pod_of(&objects[0]);
    assert_eq!(
        each(&pod["spec"]["containers"], "name"),
        ["argocd-repo-server", "dryrig"]
    );
    assert_eq!(
        pod["metadata"]["annotations"]["kubectl.kubernetes.io/default-container"],
        "argocd-repo-server"
    );
}

/// A chart beside a stand-in for Helm, which logs its arguments and lists one dependency with the status `$STATUS`.
fn chart_with_logging_helm() -> Scratch {
    let folder = Scratch::new();
    folder.write("Chart.yaml", "{apiVersion: v2, name: shop, version: 0.1.0}");
    folder.write("helm.log", "");
    let helm = r#"#!/bin/sh
printf '%s\n' "$@" >> helm.log
case "$1 $2" in
  'dependency list') printf 'NAME\tSTATUS\nmissing\t%s  \n\n' "$STATUS" ;;
  template*) echo '{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}' ;;
esac
"#;
    let path = folder.write("bin/helm", helm);
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    folder
}

#[test]
fn the_helm_plugin_builds_dependencies_only_if_one_is_missing() {
    let builds = |status: &str| {
        let folder = chart_with_logging_helm();
        argo("plugin-helm.yaml", "init", &folder, &[("STATUS", status)]).exits(0);
        folder.read("helm.log").contains("build")
    };
    assert!(builds("missing"));
    assert!(builds("wrong version"));
    assert!(!builds("ok"));
    assert!(!builds("unpacked"));
}

#[test]
fn the_helm_plugin_gives_helm_nothing_outside_the_repository() {
    let outside = Scratch::new();
    let secret = outside.write("values.yaml", "token: canary");
    let folder = chart_with_logging_helm();
    folder.write("own.yaml", "");
    folder.write("my values.yaml", "");
    let generate = |variable: &str, value: &str| {
        argo(
            "plugin-helm.yaml",
            "generate",
            &folder,
            &[(variable, value)],
        )
    };
    let with_values = |values: &str| generate("ARGOCD_ENV_HELM_VALUES", values);

    let outside_name = Path::new(&secret).parent().unwrap().file_name().unwrap();
    let relative = format!("../{}/values.yaml", outside_name.display());
    for values in [&secret, &relative, &format!("own.yaml,{secret}")] {
        with_values(values).refuses_with("path-not-allowed", &[]);
    }
    for values in [&format!("file://{secret}"), "-"] {
        with_values(values).refuses_with("cannot-read", &[]);
    }
    for values in [format!("\"{secret}\""), format!("own.yaml\n{secret}")] {
        with_values(&values).refuses(&["HELM_VALUES"]);
    }
    generate("ARGOCD_ENV_HELM_RELEASE", &format!("--values={secret}")).refuses(&["HELM_RELEASE"]);
    symlink(&secret, folder.path("link")).unwrap();
    for phase in ["init", "generate"] {
        argo("plugin-helm.yaml", phase, &folder, &[]).refuses_with("path-not-allowed", &[]);
    }
    assert_eq!(folder.read("helm.log"), "");

    fs::remove_file(folder.path("link")).unwrap();
    with_values("own.yaml,my values.yaml").exits(0);
    let expected = "--values=./own.yaml\n--values=./my values.yaml\n--\nshop\n.\n";
    assert!(folder.read("helm.log").ends_with(expected));
}

fn workflow_lines() -> Vec<String> {
    let workflow = definition("integrations/github/manifests.yml");
    let steps = workflow["jobs"]["check"]["steps"].as_array().unwrap();
    let lines = steps.iter().filter_map(|step| step["run"].as_str());
    lines
        .filter(|line| line.starts_with("dryrig"))
        .map(str::to_owned)
        .collect()
}

fn hook_lines() -> Vec<String> {
    let mut lines = Vec::new();
    for hook in definition(".pre-commit-hooks.yaml").as_array().unwrap() {
        let entry = hook["entry"].as_str().unwrap();
        let arguments = match hook.get("args") {
            Some(arguments) => words(arguments).join(" "),
            None => "manifests".to_owned(),
        };
        lines.push(format!("{entry} {arguments}"));
    }
    lines
}

fn shell(folder: &Scratch, line: &str) -> Run {
    Run::of(command_in(folder, &["sh", "-c", line]), "")
}

#[test]
fn the_workflow_and_the_hooks_fail_on_a_stale_folder() {
    let lines = [workflow_lines(), hook_lines()].concat();
    assert_eq!(lines.len(), 5);
    let folder = Scratch::new();
    folder.write("dryrig.yaml", APP);
    shell(&folder, "dryrig render --out-dir manifests").exits(0);
    for line in &lines {
        shell(&folder, line).exits(0);
    }
    folder.write("dryrig.yaml", APP.replace("redis:8", "redis:9"));
    let listed = fs::read_to_string(folder.path("manifests/kustomization.yaml")).unwrap();
    folder.write("manifests/kustomization.yaml", listed + "- old.yaml\n");
    folder.write(
        "manifests/old.yaml",
        "{apiVersion: rbac.authorization.k8s.io/v1beta1, kind: Role, metadata: {name: a}}",
    );
    for line in &lines {
        shell(&folder, line).exits(1);
    }
}

#[test]
fn the_workflow_is_confined_to_the_checkout() {
    let outside = Scratch::new();
    let folder = Scratch::new();
    folder.write("dryrig.yaml", APP);
    symlink(outside.path(""), folder.path("manifests")).unwrap();
    for line in workflow_lines() {
        shell(&folder, &line).refuses_with("path-not-allowed", &[]);
    }
}

fn resource_list(config: Value) -> String {
    let items = parse_yaml(&fixture("post-render/shop.yaml"));
    json!({"apiVersion": "config.kubernetes.io/v1", "kind": "ResourceList", "items": items, "functionConfig": config})
        .to_string()
}

#[test]
fn a_resource_list_is_answered_with_one() {
    let input = resource_list(definition("integrations/kustomize/function.yaml"));
    let reply = post_render(&["--drop", "Pod"], &input)
        .exits(0)
        .objects()
        .remove(0);
    let items = reply["items"].as_array().unwrap();
    assert_eq!(reply["kind"], "ResourceList");
    assert_eq!(kinds(items), ["ConfigMap", "Service", "Deployment"]);
    assert!(
        items
            .iter()
            .all(|item| item["metadata"]["labels"]["team"] == "red")
    );

    post_render(&["--drop", ".*"], &input).refuses_with("no-objects", &[]);
    let misspelt = resource_list(json!({"kind": "PostRender", "spec": {"transform": {}}}));
    post_render(&[], &misspelt).refuses_with("unknown-config-key", &["`transforms`"]);
}

#[test]
fn an_app_as_the_function_config_is_rendered() {
    let mut app = parse_yaml(APP).remove(0);
    app["metadata"]["annotations"] = json!({"config.kubernetes.io/local-config": "true"});
    let reply = post_render(&["-o", "json"], &resource_list(app))
        .exits(0)
        .json();
    let items = reply["items"].as_array().unwrap();
    let deployments = items.iter().filter(|item| item["kind"] == "Deployment");
    assert_eq!(deployments.count(), 2);
}
