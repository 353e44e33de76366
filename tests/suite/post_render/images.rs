//! `--image` and `--registry`.

use serde_json::json;

use super::{each, fixture, pod_of, post_render, settled};

fn pod(image: &str) -> String {
    json!({"apiVersion": "v1", "kind": "Pod", "spec": {"containers": [{"name": "a", "image": image}]}}).to_string()
}

#[test]
fn images_are_replaced_and_then_mirrored() {
    struct Rewrite<'a> {
        flags: &'a str,
        image: &'a str,
        expected: &'a str,
    }
    let cases = [
        Rewrite {
            flags: "--registry=docker.io=m.io",
            image: "nginx",
            expected: "m.io/library/nginx",
        },
        Rewrite {
            flags: "--registry=index.docker.io=m.io/hub/",
            image: "docker.io/bitnami/redis:7@DIGEST",
            expected: "m.io/hub/bitnami/redis:7@DIGEST",
        },
        Rewrite {
            flags: "--registry=docker.io=m.io",
            image: "localhost:5000/a",
            expected: "localhost:5000/a",
        },
        Rewrite {
            flags: "--registry=docker.io=m.io",
            image: "auto",
            expected: "auto",
        },
        Rewrite {
            flags: "--registry=quay.io=m.io",
            image: "quay.io.example.com/a",
            expected: "quay.io.example.com/a",
        },
        Rewrite {
            flags: "--registry=quay.io=quay.io/mirror",
            image: "quay.io/a/b",
            expected: "quay.io/mirror/a/b",
        },
        Rewrite {
            flags: "--registry=quay.io/mirror=quay.io",
            image: "quay.io/mirror/a",
            expected: "quay.io/a",
        },
        Rewrite {
            flags: "--registry=quay.io=m.io --registry=quay.io/a=n.io",
            image: "quay.io/a/b",
            expected: "n.io/b",
        },
        Rewrite {
            flags: "--registry=quay.io=m.io --registry=quay.io/a=n.io",
            image: "quay.io/ab/c",
            expected: "m.io/ab/c",
        },
        Rewrite {
            flags: "--registry=docker.io/a=docker.io/b --registry=docker.io=m.io",
            image: "a/c",
            expected: "m.io/b/c",
        },
        Rewrite {
            flags: "--image=nginx=m.io/web",
            image: "docker.io/library/nginx:1@DIGEST",
            expected: "m.io/web:1@DIGEST",
        },
        Rewrite {
            flags: "--image=nginx:2",
            image: "nginx:1@DIGEST",
            expected: "nginx:2",
        },
        Rewrite {
            flags: "--image=nginx=*:2",
            image: "nginx",
            expected: "nginx:2",
        },
        Rewrite {
            flags: "--image=nginx@DIGEST",
            image: "nginx:1",
            expected: "nginx@DIGEST",
        },
        Rewrite {
            flags: "--image=nginx:1=nginx:2",
            image: "nginx:1",
            expected: "nginx:2",
        },
        Rewrite {
            flags: "--image=nginx:1=nginx:2 --optional",
            image: "nginx:3",
            expected: "nginx:3",
        },
        Rewrite {
            flags: "--image=r:5000/a=r:5000/b:2",
            image: "r:5000/a:1",
            expected: "r:5000/b:2",
        },
        Rewrite {
            flags: "--image=nginx=a/web:2 --registry=docker.io=m.io",
            image: "nginx:1",
            expected: "m.io/a/web:2",
        },
    ];
    for Rewrite {
        flags,
        image,
        expected,
    } in cases
    {
        let spelt = |text: &str| text.replace("DIGEST", &format!("sha256:{}", "0a".repeat(32)));
        let spelt_flags = spelt(flags);
        let arguments: Vec<&str> = spelt_flags.split(' ').collect();
        let objects = settled(&arguments, &pod(&spelt(image))).objects();
        assert_eq!(
            objects[0]["spec"]["containers"][0]["image"],
            spelt(expected),
            "{flags} on {image}"
        );
    }
}

#[test]
fn a_mirror_reaches_every_container_of_every_workload() {
    let objects = settled(
        &["--registry", "docker.io=m.io"],
        &fixture("post-render/workloads.yaml"),
    )
    .objects();
    for object in &objects {
        assert_eq!(
            pod_of(object)["spec"]["containers"][0]["image"],
            "m.io/library/nginx",
            "{object}"
        );
    }
    let spec = &pod_of(&objects[0])["spec"];
    assert_eq!(
        each(&spec["initContainers"], "image"),
        ["m.io/library/busybox"]
    );
    assert_eq!(spec["containers"][1]["image"], "quay.io/example/ant:1");
}

#[test]
fn an_image_in_an_argument_is_reported_and_left() {
    let input = "\
apiVersion: example.com/v1
kind: Database
spec:
  image: quay.io/a/db:1
  pod:
    volumes: [{name: model, image: {reference: quay.io/a/model}}]
    containers: [{image: quay.io/a/b, args: [--helper=quay.io/a/helper:1, --site=quay.io/a]}]
";
    let run = settled(&["--registry", "quay.io=m.io"], input);
    assert_eq!(run.stdout.matches("m.io").count(), 3, "{}", run.stdout);
    assert_eq!(run.count_of("image-not-rewritten"), 1, "{}", run.stderr);
    run.stderr_has(&["m.io/a/helper:1"]);
}

fn resource(spec: &str) -> String {
    format!("apiVersion: example.com/v1\nkind: Pool\nmetadata: {{name: a}}\nspec: {spec}\n")
}

#[test]
fn a_custom_resources_own_image_is_rewritten() {
    for (flag, image, expected) in [
        ("--image=r.io/runner:2", "r.io/runner:1", "r.io/runner:2"),
        ("--image=nginx:2", "nginx", "nginx:2"),
        ("--image=nginx=web", "nginx", "web"),
        (
            "--registry=docker.io=m.io",
            "redis:8",
            "m.io/library/redis:8",
        ),
        ("--registry=quay.io=m.io", "quay.io/a/db", "m.io/a/db"),
    ] {
        let input = resource(&format!("{{steps: [{{image: '{image}'}}]}}"));
        let run = settled(&[flag], &input);
        assert_eq!(run.objects()[0]["spec"]["steps"][0]["image"], expected);
        assert_eq!(run.stderr, "", "{flag} on {image}");
    }
}

#[test]
fn a_field_that_may_not_be_a_whole_image_is_reported_and_left() {
    for spec in [
        "{image: ubuntu-22.04}",
        "{image: projects/debian-cloud/global/images/debian-12}",
        "{image: docker.io/a/db, version: '1'}",
        "{image: 'driver:1', repository: nvcr.io/nvidia}",
        "{selector: {matchLabels: {image: 'redis:8'}}}",
        "{schema: {openAPIV3Schema: {default: {image: 'redis:8'}}}}",
    ] {
        let input = resource(spec);
        let run = settled(&["--registry=docker.io=m.io"], &input);
        assert_eq!(run.stdout, input);
        assert_eq!(run.count_of("image-not-rewritten"), 1, "{spec}");
    }
    let split = resource("{image: redis, tag: '7'}");
    post_render(&["--image=redis:8"], &split).refuses_with("unmatched-rule", &[]);
}

#[test]
fn a_crds_schema_is_never_rewritten() {
    let crd = "\
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: pools.example.com}
spec:
  versions:
    - schema:
        openAPIV3Schema:
          default: {image: 'redis:7'}
          properties: {image: {type: string, default: 'redis:7'}}
";
    let flags = ["--image=redis:8", "--optional", "--registry=docker.io=m.io"];
    let run = settled(&flags, crd);
    assert_eq!(run.stdout, crd);
    assert_eq!(run.stderr, "");
}

#[test]
fn mirroring_nothing_gets_a_warning() {
    let misspelt = settled(&["--registry=dokcer.io=m.io"], &pod("nginx"));
    assert_eq!(misspelt.count_of("unused-mirrors"), 1);
    assert!(misspelt.stderr.contains("dokcer.io"), "{}", misspelt.stderr);
    let one_used = settled(
        &["--registry=quay.io=m.io", "--registry=docker.io=n.io"],
        &pod("nginx"),
    );
    assert_eq!(one_used.stderr, "");
}

#[test]
fn rules_that_cannot_be_meant_are_refused() {
    struct BadRule<'a> {
        flags: &'a str,
        code: &'a str,
        named: &'a [&'a str],
    }
    let cases = [
        BadRule {
            flags: "--registry=docker.io=mirror",
            code: "invalid-image-rule",
            named: &["`mirror`"],
        },
        BadRule {
            flags: "--registry=docker.io=https://m.io",
            code: "invalid-image-rule",
            named: &["`https://m.io`"],
        },
        BadRule {
            flags: "--image=a/nginx=b --image=b=c",
            code: "chained-image-rules",
            named: &[],
        },
        BadRule {
            flags: "--image=nginx:2",
            code: "unmatched-rule",
            named: &["`a/nginx:1`"],
        },
        BadRule {
            flags: "--image=a/nginx",
            code: "invalid-image-rule",
            named: &["`a/nginx`"],
        },
        BadRule {
            flags: "--image=a/nginx@sha256:0",
            code: "invalid-image-rule",
            named: &["`sha256:0`"],
        },
        BadRule {
            flags: "--image=a/nginx=B",
            code: "invalid-image-rule",
            named: &["`B`"],
        },
    ];
    for BadRule { flags, code, named } in cases {
        let arguments: Vec<&str> = flags.split(' ').collect();
        post_render(&arguments, &pod("a/nginx:1")).refuses_with(code, named);
    }
}
