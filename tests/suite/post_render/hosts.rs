//! The files under `integrations/`, run as their hosts document that they run them.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use super::{APP, fixture, kinds, post_render};
use crate::support::{BINARY, Run, Scratch, find, parse_yaml, repository};

fn definition(path: &str) -> Value {
    parse_yaml(&std::fs::read_to_string(repository(path)).unwrap()).remove(0)
}

/// A `PATH` on which dryrig comes first, and then the programs in `tools`.
pub fn path_with_dryrig(tools: &str) -> String {
    format!(
        "{}:{tools}:{}",
        Path::new(BINARY).parent().unwrap().display(),
        std::env::var("PATH").unwrap()
    )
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
    let words = ["command", "args"]
        .iter()
        .flat_map(|key| phase[key].as_array())
        .flatten();
    let mut command = command_in(
        folder,
        &words.map(|word| word.as_str().unwrap()).collect::<Vec<_>>(),
    );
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
        std::fs::read(repository("integrations/kustomize/report.yaml")).unwrap(),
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
    .refuses(&["`nginx`"]);
}

#[test]
fn under_argo_cd_empty_input_is_an_error() {
    let mut command = command_in(&Scratch::new(), &["dryrig", "post-render"]);
    command
        .current_dir(repository(""))
        .env("ARGOCD_APP_NAME", "shop");
    Run::of(command, "").refuses(&["no objects"]);
}

#[test]
fn the_sidecar_patch_keeps_the_repo_server() {
    let server = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: argocd-repo-server},
        spec: {template: {spec: {containers: [{name: argocd-repo-server}]}}}}";
    let run = post_render(
        &["--patch", "integrations/argocd/repo-server-patch.yaml"],
        server,
    )
    .exits(0);
    assert_eq!(run.stderr, "");
    assert_eq!(
        run.objects()[0]["spec"]["template"]["spec"]["containers"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
}

#[test]
fn the_workflow_and_the_hooks_fail_on_a_stale_folder() {
    let workflow = definition("integrations/github/manifests.yml");
    let steps = workflow["jobs"]["check"]["steps"]
        .as_array()
        .unwrap()
        .iter()
        .filter_map(|step| step["run"].as_str());
    let mut lines: Vec<String> = steps
        .filter(|line| line.starts_with("dryrig"))
        .map(str::to_owned)
        .collect();
    for hook in definition(".pre-commit-hooks.yaml").as_array().unwrap() {
        let args = hook.get("args").cloned().unwrap_or(json!(["manifests"]));
        let words = [&hook["entry"]].into_iter().chain(args.as_array().unwrap());
        lines.push(
            words
                .map(|word| word.as_str().unwrap())
                .collect::<Vec<_>>()
                .join(" "),
        );
    }
    let folder = Scratch::new();
    let run = |line: &str| {
        Run::of(command_in(&folder, &["sh", "-c", line]), "")
            .code
            .unwrap()
    };
    folder.write("dryrig.yaml", APP);
    assert_eq!(run("dryrig render --out-dir manifests"), 0);
    assert_eq!(
        lines.iter().map(|line| run(line)).collect::<Vec<_>>(),
        [0; 5]
    );
    folder.write("dryrig.yaml", APP.replace("redis:8", "redis:9"));
    folder.write(
        "manifests/old.yaml",
        "{apiVersion: rbac.authorization.k8s.io/v1beta1, kind: Role, metadata: {name: a}}",
    );
    assert_eq!(
        lines.iter().map(|line| run(line)).collect::<Vec<_>>(),
        [1; 5]
    );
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
    assert_eq!(
        (&reply["kind"], kinds(items)),
        (
            &json!("ResourceList"),
            vec!["ConfigMap", "Service", "Deployment"]
        )
    );
    assert!(
        items
            .iter()
            .all(|item| item["metadata"]["labels"]["team"] == "red")
    );

    post_render(&["--drop", ".*"], &input).refuses(&["no objects"]);
    let misspelt = resource_list(json!({"kind": "PostRender", "spec": {"transform": {}}}));
    post_render(&[], &misspelt).refuses(&["did you mean `transforms`?"]);
}

#[test]
fn an_app_as_the_function_config_is_rendered() {
    let mut app = parse_yaml(APP).remove(0);
    app["metadata"]["annotations"] = json!({"config.kubernetes.io/local-config": "true"});
    let reply = post_render(&["-o", "json"], &resource_list(app))
        .exits(0)
        .json();
    let items = reply["items"].as_array().unwrap();
    assert_eq!(
        kinds(items)
            .iter()
            .filter(|kind| **kind == "Deployment")
            .count(),
        2
    );
}
