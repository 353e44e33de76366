//! Patches and sidecars.

use serde_json::{Value, json};

use super::{each, fixture, kinds, pod_of, post_render, settled, with_file};
use crate::support::{Run, Scratch, find, parse_yaml};

#[track_caller]
fn patched(patch: &str, input: &str) -> Run {
    with_file(patch, |path| settled(&["--patch", path], input))
}

/// Runs a flag that takes a file on the shop's manifests.
fn on_shop(flag: &str, content: &str) -> Run {
    let input = fixture("post-render/shop.yaml");
    with_file(content, |path| post_render(&[flag, path], &input))
}

#[test]
fn a_strategic_patch_merges_lists_and_a_merge_patch_replaces_them() {
    let patch =
        "{spec: {template: {spec: {containers: [{name: ant, tty: true}], initContainers: null}}}}";
    struct Merging<'a> {
        patch_type: &'a str,
        names: &'a [&'a str],
    }
    let cases = [
        Merging {
            patch_type: "strategic",
            names: &["zebra", "ant"],
        },
        Merging {
            patch_type: "merge",
            names: &["ant"],
        },
    ];
    for Merging { patch_type, names } in cases {
        let rule = format!("target: {{kind: Deployment}}\ntype: {patch_type}\npatch: {patch}");
        let objects = patched(&rule, &fixture("post-render/workloads.yaml")).objects();
        let spec = &pod_of(&objects[0])["spec"];
        assert_eq!(each(&spec["containers"], "name"), names);
        assert_eq!(spec.get("initContainers"), None);
        assert_eq!(spec["containers"][names.len() - 1]["tty"], true);
    }
}

#[test]
fn a_partial_object_finds_its_own_target_in_any_version() {
    let input = fixture("post-render/workloads.yaml").replacen("apps/v1", "extensions/v1beta1", 1);
    let patch = "apiVersion: extensions/v1beta1\nkind: Deployment\nmetadata: {name: app}
spec: {template: {spec: {containers: [{name: zebra, $patch: delete}]}}}";
    for flags in [&[][..], &["--kube-version", "1.34"]] {
        let objects = with_file(patch, |path| {
            settled(&[&["--patch", path], flags].concat(), &input)
        })
        .objects();
        assert_eq!(
            each(&pod_of(&objects[0])["spec"]["containers"], "name"),
            ["ant"]
        );
        assert_eq!(
            pod_of(&objects[1])["spec"]["containers"][0]["name"],
            "zebra"
        );
    }
    let delete = "optional: true\npatch: {$patch: delete, apiVersion: v1, kind: Pod, metadata: {name: web-test}}";
    assert_eq!(
        kinds(&patched(delete, &fixture("post-render/shop.yaml")).objects()),
        ["ConfigMap", "Service", "Deployment"]
    );
}

#[test]
fn kustomize_patches_work_as_text_and_as_files() {
    let folder = Scratch::new();
    folder.write(
        "config/replicas.yaml",
        "{apiVersion: apps/v1, kind: Deployment, metadata: {name: any}, spec: {replicas: 3}}",
    );
    let config = "\
transforms:
  patches:
    - {target: {group: apps, name: w.b}, path: replicas.yaml}
    - target: {kind: Deployment}
      patch: |-
        - {op: add, path: /spec/template/spec/containers/0/args/-, value: sh}
        - {op: add, path: /spec/template/spec/containers/0/args/-, value: -x}
";
    let objects = settled(
        &["-c", &folder.write("config/c.yaml", config)],
        &fixture("post-render/shop.yaml"),
    )
    .objects();
    let web = find(&objects, "Deployment", "web");
    assert_eq!(web["spec"]["replicas"], 3);
    assert_eq!(
        pod_of(web)["spec"]["containers"][0]["args"],
        json!(["sh", "/config/start.sh", "sh", "-x"])
    );
}

#[test]
fn an_optional_json_patch_skips_objects_that_fail_its_test() {
    let rule = "target: {kind: Deployment|StatefulSet}\noptional: true\npatch:
  - {op: add, path: /spec/paused, value: true}
  - {op: test, path: /spec/template/spec/containers/1/name, value: ant}
  - {op: remove, path: /spec/template/spec/containers/1}";
    let input = fixture("post-render/workloads.yaml");
    let objects = patched(rule, &input).objects();
    assert_eq!(
        each(&pod_of(&objects[0])["spec"]["containers"], "name"),
        ["zebra"]
    );
    assert_eq!(objects[1], parse_yaml(&input)[1]);
}

#[test]
fn a_patch_cannot_lose_the_hosts_markers() {
    let marker = "postrenderer.helm.sh/postrender-filename";
    let input = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"annotations": {marker: "a.yaml", "b": "c"}}});
    let rule = "target: {}\npatch: [{op: add, path: /metadata/annotations, value: {d: e}}]";
    let objects = patched(rule, &input.to_string()).objects();
    assert_eq!(
        objects[0]["metadata"]["annotations"],
        json!({marker: "a.yaml", "d": "e"})
    );
}

#[test]
fn doubtful_patches_get_a_warning() {
    let misspelt = patched(
        "target: {kind: Deployment}\npatch: {spec: {replica: 2}}",
        &fixture("post-render/shop.yaml"),
    );
    assert!(
        misspelt.stderr.contains("`replicas`"),
        "{}",
        misspelt.stderr
    );
    let custom = "{apiVersion: example.com/v1, kind: A, metadata: {name: a}, spec: {users: [{name: a}, {name: b}]}}";
    let replaced = patched(
        "target: {}\npatch: {spec: {users: [{name: a, admin: true}]}}",
        custom,
    );
    assert_eq!(
        replaced.count_of("patch-replaces-list"),
        1,
        "{}",
        replaced.stderr
    );
}

#[test]
fn a_patch_that_cannot_apply_says_where() {
    struct BadPatch<'a> {
        patch: &'a str,
        code: &'a str,
        named: &'a [&'a str],
    }
    let cases = [
        BadPatch {
            patch: "target: {name: webb}\npatch: {}",
            code: "unmatched-rule",
            named: &["file.yaml:1", "`web`"],
        },
        BadPatch {
            patch: "target: {kind: Service}\npatch:\n- {op: remove, path: /spec/x}",
            code: "patch-failed",
            named: &["file.yaml:3", "Service web", "`/spec/x`"],
        },
        BadPatch {
            patch: "target: {}\npatch:\n- {op: put, path: /x}",
            code: "invalid-patch",
            named: &["file.yaml:3"],
        },
        BadPatch {
            patch: "target: {kind: Pod}\npatch: [{op: remove, path: /kind}]",
            code: "patch-removes-identity",
            named: &[],
        },
        BadPatch {
            patch: "target: {kind: Pod}\npatch: {spec: {containers: [{tty: true}]}}",
            code: "patch-failed",
            named: &["`name`"],
        },
        BadPatch {
            patch: "target: {}\ntype: json\npatch: {}",
            code: "invalid-patch",
            named: &["`json`"],
        },
        BadPatch {
            patch: "target: {}",
            code: "invalid-patch",
            named: &["`path`"],
        },
        BadPatch {
            patch: "- {op: remove, path: /x}",
            code: "invalid-patch",
            named: &["`target`"],
        },
    ];
    for BadPatch { patch, code, named } in cases {
        on_shop("--patch", patch).refuses_with(code, named);
    }
    on_shop("--patch", "").refuses_with("unusable-step-file", &["file.yaml"]);
}

#[test]
fn a_patch_cannot_grow_an_object_without_bound() {
    let wide = (0..40).map(|at| json!({"op": "copy", "from": "", "path": format!("/copy{at}")}));
    let deep = (0..10).map(|at| json!({"op": "copy", "from": "", "path": "/a".repeat(1 << at)}));
    let run = |operations: Vec<Value>| {
        let rule = json!({"target": {"kind": "Service"}, "patch": operations});
        on_shop("--patch", &rule.to_string())
    };
    run(wide.collect()).refuses_with("patch-failed", &["4 MiB"]);
    run(deep.collect()).refuses_with("patch-failed", &["200 levels"]);
}

#[test]
fn sidecars_follow_the_containers_of_every_workload() {
    let sidecars = "\
containers: [{name: mouse, image: busybox, volumeMounts: [{name: logs, mountPath: /logs}]}]
volumes: [{name: logs, emptyDir: {}}]
---
{name: proxy, image: envoyproxy/envoy, restartPolicy: Always}";
    let input = fixture("post-render/workloads.yaml");
    let run = with_file(sidecars, |path| {
        settled(&["--sidecar", path, "--registry", "docker.io=m.io"], &input)
    });
    for (after, before) in run.objects().iter().zip(parse_yaml(&input)) {
        let after = &pod_of(after)["spec"];
        let before = &pod_of(&before)["spec"];
        let assert_appended = |list: &str, name| {
            let mut expected = each(&before[list], "name");
            expected.push(name);
            assert_eq!(each(&after[list], "name"), expected);
        };
        assert_appended("containers", "mouse");
        assert_appended("initContainers", "proxy");
        assert_appended("volumes", "logs");
        assert_eq!(
            each(&after["containers"], "image").last(),
            Some(&"m.io/library/busybox")
        );
    }
    assert_eq!(
        run.count_of("sidecar-blocks-completion"),
        2,
        "{}",
        run.stderr
    );
}

#[test]
fn a_sidecar_that_does_not_fit_is_refused() {
    struct BadSidecar<'a> {
        sidecar: &'a str,
        code: &'a str,
        named: &'a [&'a str],
    }
    let cases = [
        BadSidecar {
            sidecar: "{name: web, image: busybox}",
            code: "sidecar-name-taken",
            named: &["Deployment web"],
        },
        BadSidecar {
            sidecar: "{containers: [{name: a, image: a}], volumes: [{name: config, emptyDir: {}}]}",
            code: "sidecar-name-taken",
            named: &["`config`"],
        },
        BadSidecar {
            sidecar: "{name: a, image: a, volumeMounts: [{name: config, mountPath: /c}]}",
            code: "sidecar-volume-missing",
            named: &["Pod web-test", "`config`"],
        },
        BadSidecar {
            sidecar: "{name: a}",
            code: "invalid-sidecar",
            named: &["image"],
        },
        BadSidecar {
            sidecar: "{target: {kind: Service}, containers: [{name: a, image: a}]}",
            code: "unmatched-rule",
            named: &["Service"],
        },
    ];
    for BadSidecar {
        sidecar,
        code,
        named,
    } in cases
    {
        on_shop("--sidecar", sidecar).refuses_with(code, named);
    }
    on_shop("--sidecar", "name: a\nimage: a\narg: [x]")
        .refuses_with("unknown-field", &["file.yaml:3", "`args`"]);
}

#[test]
fn an_error_in_a_patch_for_a_secret_quotes_none_of_its_values() {
    let secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: db}\n";
    let folder = Scratch::new();
    folder.write(
        "operations.yaml",
        "- {op: replace, value: aHVudGVyMg==, path: /data/token}",
    );
    folder.write("partial.yaml", "data: {token: aHVudGVyMg==, $patch: swap}");
    for rule in [
        "target: {name: db}\npath: operations.yaml",
        "target: {name: db}\npath: partial.yaml",
        "patch: {data: {token: aHVudGVyMg==}, $patch: swap}\ntarget: {kind: Secret}",
        "target: {kind: Secret}\npach: {data: {token: aHVudGVyMg==}}",
    ] {
        let run =
            post_render(&["--patch", &folder.write("rule.yaml", rule)], secret).refuses(&["***"]);
        assert!(!run.stderr.contains("aHVudGVyMg"), "{}", run.stderr);
    }
}

#[test]
fn a_patch_cannot_take_an_objects_name_away() {
    let account = "apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: web}\n";
    let patch = "kind: ServiceAccount\nmetadata: {name: web, $patch: replace, labels: {a: b}}";
    with_file(patch, |path| post_render(&["--patch", path], account))
        .refuses_with("patch-removes-identity", &["ServiceAccount web"]);
}

#[test]
fn each_of_many_patches_sees_what_the_earlier_ones_have_done() {
    let config_map = |number: usize| {
        format!("---\n{{apiVersion: v1, kind: ConfigMap, metadata: {{name: map-{number}}}}}\n")
    };
    let rule = |target: &str, patch: &str| {
        format!("---\n{{target: {target}, optional: true, patch: {patch}}}\n")
    };
    let mut rules = rule("{labelSelector: team=red}", "{data: {too-early: x}}");
    for number in 0..20 {
        let patch = format!("{{data: {{own: '{number}'}}}}");
        rules += &rule(&format!("{{name: map-{number}}}"), &patch);
    }
    rules += &rule("{name: map-1.}", "{metadata: {labels: {team: red}}}");
    rules += &rule("{labelSelector: team=red}", "{data: {by-label: x}}");

    let input: String = (0..20).map(config_map).collect();
    let run = with_file(&rules, |path| post_render(&["--patch", path], &input));
    let objects = run.exits(0).objects();
    assert_eq!(objects[1]["data"], json!({"own": "1"}));
    assert_eq!(objects[12]["data"], json!({"own": "12", "by-label": "x"}));
}
