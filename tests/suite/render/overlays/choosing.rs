//! `--env` and `DRYRIG_ENV`, on each command and for each place where an App can stand.

use super::{PROD, with_prod};
use crate::render::{WEB, app, render, web_with};
use crate::support::{BINARY, Scratch, find, parse_yaml};

const MANIFEST: &str = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}";
const IN_PROD: [(&str, &str); 1] = [("DRYRIG_ENV", "prod")];

/// A folder whose `dryrig.yaml` has one replica, and three in `prod`.
fn shop() -> Scratch {
    let folder = Scratch::new();
    let changes = "workload: {replicas: 3}, transforms: {labels: {stage: prod}}";
    folder.write(
        "dryrig.yaml",
        app(&with_prod(&web_with("replicas: 1"), changes)),
    );
    folder
}

#[test]
fn an_unknown_name_is_an_error() {
    render(&with_prod(WEB, ""), &["--env", "prd"]).refuses_with("unknown-environment", &["`prod`"]);
    render(WEB, &PROD).refuses_with("unknown-environment", &[]);
    render(&with_prod(WEB, ""), &["--env", ""]).refuses(&["--env"]);
}

#[test]
fn the_flag_beats_the_variable() {
    let folder = shop();
    let in_prod = folder.dryrig("render --env prod", "").exits(0).stdout;
    assert!(in_prod.contains("replicas: 3"), "{in_prod}");
    assert_eq!(
        folder.dryrig_with_variables("render", &IN_PROD, "").stdout,
        in_prod
    );
    let other = [("DRYRIG_ENV", "other")];
    assert_eq!(
        folder
            .dryrig_with_variables("render --env prod", &other, "")
            .stdout,
        in_prod
    );
}

#[test]
fn diff_and_plan_compare_the_chosen_environment() {
    let folder = shop();
    folder.write("live.yaml", folder.dryrig("render --env prod", "").stdout);
    folder
        .dryrig("diff dryrig.yaml --live live.yaml --env prod", "")
        .exits(0);
    folder
        .dryrig("diff dryrig.yaml --live live.yaml", "")
        .exits(1);
    let steps = |flags: &str| {
        let line = format!("plan dryrig.yaml --live live.yaml -o json {flags}");
        folder.dryrig(&line, "").exits(0).json()["steps"]
            .as_array()
            .unwrap()
            .len()
    };
    assert_eq!(steps("--env prod"), 0);
    assert_ne!(steps(""), 0);
}

#[test]
fn ignore_rules_come_from_the_chosen_environment() {
    let folder = shop();
    let desired = folder.dryrig("render", "").stdout;
    folder.write("live.yaml", desired.replace("replicas: 1", "replicas: 7"));
    let rules = "drift: {ignore: [{paths: [/spec/replicas]}]}";
    folder.write("rules.yaml", app(&with_prod(WEB, rules)));
    folder
        .dryrig("diff --live live.yaml -c rules.yaml", &desired)
        .exits(1);
    folder
        .dryrig("diff --live live.yaml -c rules.yaml --env prod", &desired)
        .exits(0);
}

#[test]
fn post_render_merges_its_config_and_what_it_adds() {
    let folder = shop();
    let run = folder.dryrig("post-render -c dryrig.yaml --env prod", MANIFEST);
    assert_eq!(
        run.exits(0).objects()[0]["metadata"]["labels"]["stage"],
        "prod"
    );

    let run = folder.dryrig("post-render --add dryrig.yaml --env prod", MANIFEST);
    assert_eq!(
        find(&run.exits(0).objects(), "Deployment", "shop")["spec"]["replicas"],
        3
    );

    let call = serde_json::json!({
        "apiVersion": "config.kubernetes.io/v1",
        "kind": "ResourceList",
        "items": [],
        "functionConfig": parse_yaml(&folder.read("dryrig.yaml"))[0],
    });
    folder
        .dryrig("post-render --env prod", &call.to_string())
        .exits(0)
        .stdout_has(&["replicas: 3"]);
}

#[test]
fn snapshot_passes_the_name_to_its_command_or_merges_the_app() {
    let folder = shop();
    let line = format!("snapshot rendered.snap --update --env prod -- {BINARY} render");
    folder.dryrig(&line, "").exits(0);
    let in_prod = folder.dryrig("render --env prod", "").stdout;
    folder.dryrig("snapshot rendered.snap", &in_prod).exits(0);

    let config = folder.read("dryrig.yaml");
    folder
        .dryrig("snapshot app.snap --update --env prod", &config)
        .exits(0);
    let stored = folder.read("app.snap");
    assert!(
        stored.contains("replicas: 3") && !stored.contains("environments"),
        "{stored}"
    );
}

#[test]
fn of_several_apps_none_is_silently_left_in_another_environment() {
    let folder = shop();
    let other = |spec: &str| app(spec).replace("shop", "cache");
    folder
        .dryrig("render dryrig.yaml - --env prod", &other(WEB))
        .exits(0)
        .reports("app-without-environments", &["<stdin>"]);
    let misspelt = other(&with_prod(WEB, "")).replace("prod", "production");
    folder
        .dryrig("render dryrig.yaml - --env prod", &misspelt)
        .refuses_with("unknown-environment", &["<stdin>", "`production`"]);
    folder
        .dryrig("render --add - --env prod", &misspelt)
        .refuses_with("unknown-environment", &["<stdin>"]);
}

#[test]
fn without_an_app_the_flag_is_an_error_and_the_variable_gives_a_note() {
    let folder = Scratch::new();
    folder.write("live.yaml", MANIFEST);
    for command in [
        "validate",
        "diff --live live.yaml",
        "plan --live live.yaml",
        "post-render",
        "snapshot a.snap --update",
    ] {
        folder
            .dryrig(&format!("{command} --env prod"), MANIFEST)
            .refuses_with("unused-environment", &[]);
        folder
            .dryrig_with_variables(command, &IN_PROD, MANIFEST)
            .exits(0)
            .reports("unused-environment", &[]);
    }
}

#[test]
fn an_argo_cd_application_gets_its_environment_or_an_error() {
    let folder = shop();
    let application = [
        ("ARGOCD_APP_NAME", "shop"),
        ("ARGOCD_ENV_DRYRIG_ENV", "prod"),
    ];
    folder
        .dryrig_with_variables("render", &application, "")
        .exits(0)
        .stdout_has(&["replicas: 3"]);
    folder
        .dryrig_with_variables("post-render", &application, MANIFEST)
        .refuses_with("unused-environment", &[]);
    let with_sidecars_own = [application[0], application[1], ("DRYRIG_ENV", "dev")];
    folder
        .dryrig_with_variables("render", &with_sidecars_own, "")
        .refuses_with("invalid-option", &["`prod`", "`dev`"]);
}
