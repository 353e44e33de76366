//! `dryrig init`.

use std::path::Path;

use serde_json::json;

use super::{pod, titles};
use crate::support::{Scratch, dryrig, find};

#[test]
fn the_first_config_renders_a_restricted_app_and_names_its_schema() {
    let folder = Scratch::new();
    folder
        .dryrig(
            "init --image example.com/team/my_shop:1.0 --port 8080 -n demo",
            "",
        )
        .exits(0)
        .stdout_has(&["dryrig render | kubectl apply"]);
    let config = folder.read("dryrig.yaml");
    assert!(config.starts_with("# yaml-language-server: $schema=dryrig.schema.json\n"));
    assert!(config.contains("\n  podSecurity: restricted\n"), "{config}");
    assert_eq!(
        folder.read("dryrig.schema.json"),
        dryrig(&["schema"], "").stdout
    );

    let run = folder.dryrig("render", "").exits(0);
    assert_eq!(run.stderr, "");
    let objects = run.objects();
    assert_eq!(titles(&objects), ["Service/my-shop", "Deployment/my-shop"]);
    assert_eq!(objects[0]["metadata"]["namespace"], "demo");
    assert_eq!(objects[0]["spec"]["ports"][0]["port"], 8080);
    let container = &pod(&objects[1])["containers"][0];
    assert_eq!(container["image"], "example.com/team/my_shop:1.0");
}

#[test]
fn the_lines_that_are_commented_out_work() {
    let folder = Scratch::new();
    folder.dryrig("init --image worker", "").exits(0);
    let mut config = folder.read("dryrig.yaml");
    for key in ["namespace:", "pod:", "environments:"] {
        config = config.replace(&format!("# {key}"), key);
    }
    let objects = dryrig(&["render", "-", "--env", "prod"], config)
        .exits(0)
        .objects();
    assert_eq!(titles(&objects), ["Deployment/worker"]);
    assert_eq!(objects[0]["metadata"]["namespace"], "worker");
    assert_eq!(objects[0]["spec"]["replicas"], 3);
    assert_eq!(pod(&objects[0])["securityContext"]["runAsUser"], 1000);
}

#[test]
fn text_that_yaml_would_misread_stays_text() {
    let folder = Scratch::new();
    folder
        .dryrig("init --image 1e3 --name no -n 0755 --out-dir it's/new", "")
        .exits(0)
        .stdout_has(&[r"dryrig render 'it'\''s/new/dryrig.yaml'"]);
    let objects = folder.dryrig("render it's/new", "").exits(0).objects();
    let deployment = find(&objects, "Deployment", "no");
    assert_eq!(deployment["metadata"]["namespace"], json!("0755"));
    assert_eq!(pod(deployment)["containers"][0]["image"], json!("1e3"));
}

#[test]
fn no_file_is_overwritten() {
    let folder = Scratch::new();
    folder.write("one/dryrig.yaml", "mine");
    folder
        .dryrig("init --image shop --out-dir one", "")
        .refuses_with("file-in-the-way", &["one/dryrig.yaml"]);
    assert_eq!(folder.read("one/dryrig.yaml"), "mine");
    assert!(!Path::new(&folder.path("one/dryrig.schema.json")).exists());

    folder.write("two/dryrig.schema.json", "mine");
    folder
        .dryrig("init --image shop --out-dir two", "")
        .exits(0);
    assert_eq!(folder.read("two/dryrig.schema.json"), "mine");
}

#[test]
fn unusable_options_write_nothing() {
    let folder = Scratch::new();
    let out_dir = folder.path("app");
    let init = |flags: &[&str]| dryrig(&[&["init", "--out-dir", &out_dir], flags].concat(), "");
    init(&["--image", "shop\nkind: Secret"]).refuses_with("invalid-option", &["--image"]);
    init(&["--image", "example.com/2048"]).refuses_with("invalid-option", &["--name"]);
    init(&["--image", "shop", "--name", "My Shop"]).refuses_with("invalid-option", &["--name"]);
    init(&["--image", "shop", "--port", "0"]).refuses(&["--port"]);
    init(&[]).refuses(&["--image"]);
    assert!(!Path::new(&out_dir).exists());
}
