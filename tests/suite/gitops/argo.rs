//! Argo CD Applications that need no Helm.

use serde_json::json;

use super::{application, config_map, deployment, names, object, of_kind, with_files};
use crate::support::find;

const BUILD: &str = "build cluster --follow --source fleet=.";

#[test]
fn a_directory_gives_the_manifests_that_its_globs_select_in_the_destinations_namespace() {
    let source = "path: deploy, directory: {recurse: true, exclude: '{test/*,*.dev.yaml}'}";
    let role = object(
        "rbac.authorization.k8s.io/v1",
        "ClusterRole",
        "wrong/reader",
        "",
    );
    let scratch = with_files(&[
        (
            "cluster/app.yaml",
            &application("web", source, "namespace: shop"),
        ),
        (
            "deploy/deep/a.yaml",
            &(config_map("filled", "") + &config_map("own/kept", "") + &role),
        ),
        ("deploy/deep/b.dev.yaml", &config_map("excluded", "")),
        ("deploy/test/more/c.yaml", &config_map("tested", "")),
        (
            "deploy/skipped.yaml",
            &format!(
                "# +argocd:skip-file-rendering\n{}",
                config_map("skipped", "")
            ),
        ),
        ("deploy/settings.yaml", "colour: grey"),
    ]);
    let run = scratch.dryrig(BUILD, "").exits(0);
    assert_eq!(names(&run, "ConfigMap"), ["filled", "kept"]);
    let objects = run.objects();
    let namespace = |kind, name| find(&objects, kind, name)["metadata"]["namespace"].clone();
    let namespaces = [
        namespace("ConfigMap", "filled"),
        namespace("ConfigMap", "kept"),
        namespace("ClusterRole", "reader"),
    ];
    assert_eq!(namespaces, [json!("shop"), json!("own"), json!(null)]);
}

#[test]
fn kustomize_settings_edit_the_folders_file_and_its_overrides_win() {
    let source = "path: web, kustomize: {namePrefix: eu-, images: ['web=mirror/web:*'], replicas: [{name: web, count: '4'}], commonLabels: {app.name: $ARGOCD_APP_NAME}}";
    let scratch = with_files(&[
        ("cluster/app.yaml", &application("shop", source, "")),
        (
            "web/kustomization.yaml",
            "resources: [web.yaml]\nnamePrefix: own-\nimages: [{name: web, newTag: v2}]",
        ),
        (
            "web/.argocd-source-shop.yaml",
            "kustomize: {nameSuffix: -a}",
        ),
        ("web/web.yaml", &deployment("web", "web:v1", "")),
    ]);
    let web = of_kind(&scratch.dryrig(BUILD, "").exits(0), "Deployment").remove(0);
    assert_eq!(web["metadata"]["name"], "eu-web-a");
    assert_eq!(web["spec"]["replicas"], 4);
    assert_eq!(web["spec"]["selector"]["matchLabels"]["app.name"], "shop");
    assert_eq!(
        web["spec"]["template"]["spec"]["containers"][0]["image"],
        "mirror/web:v2"
    );
}

#[test]
fn what_cannot_be_expanded_is_named_and_a_path_stays_in_its_repository() {
    let scratch = with_files(&[
        ("deploy/main.jsonnet", "{}"),
        (
            "remote/kustomization.yaml",
            "resources: ['https://example.com/a.yaml']",
        ),
    ]);
    for (source, cause) in [
        ("path: deploy", "Jsonnet"),
        ("path: deploy, plugin: {}", "plugin"),
        ("path: remote", "--use-kustomize"),
        ("chart: web, targetRevision: 1.x", "`web 1.x` was not found"),
    ] {
        scratch.write("cluster/app.yaml", application("web", source, ""));
        scratch
            .dryrig(BUILD, "")
            .exits(0)
            .reports("not-expanded", &["Application argocd/web", cause]);
    }
    scratch.write(
        "cluster/app.yaml",
        application("web", "path: ../elsewhere", ""),
    );
    scratch
        .dryrig(BUILD, "")
        .refuses(&["outside its repository", "cluster/app.yaml:2:"]);
    scratch
        .dryrig("build cluster --follow", "")
        .exits(0)
        .reports(
            "not-expanded",
            &["--source https://example.com/acme/fleet=DIR"],
        );
}

#[test]
fn one_object_for_two_clusters_is_two_objects() {
    let apps = ["east", "west"].map(|name| {
        application(
            name,
            "path: deploy",
            &format!("name: {name}, namespace: shop"),
        )
    });
    let scratch = with_files(&[
        ("cluster/apps.yaml", &apps.concat()),
        ("deploy/map.yaml", &config_map("web", "")),
    ]);
    assert_eq!(
        names(&scratch.dryrig(BUILD, "").exits(0), "ConfigMap"),
        ["web", "web"]
    );
    assert_eq!(
        scratch
            .dryrig(&format!("{BUILD} --cluster west"), "")
            .exits(0)
            .objects()
            .len(),
        1
    );
}
