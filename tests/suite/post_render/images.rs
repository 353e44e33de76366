//! `--image` and `--registry`.

use serde_json::json;

use super::{each, fixture, pod_of, post_render, settled};

fn pod(image: &str) -> String {
    json!({"apiVersion": "v1", "kind": "Pod", "spec": {"containers": [{"name": "a", "image": image}]}}).to_string()
}

#[test]
fn images_are_replaced_and_then_mirrored() {
    for (flags, image, expected) in [
        ("--registry=docker.io=m.io", "nginx", "m.io/library/nginx"),
        (
            "--registry=index.docker.io=m.io/hub/",
            "docker.io/bitnami/redis:7@DIGEST",
            "m.io/hub/bitnami/redis:7@DIGEST",
        ),
        (
            "--registry=docker.io=m.io",
            "localhost:5000/a",
            "localhost:5000/a",
        ),
        ("--registry=docker.io=m.io", "auto", "auto"),
        (
            "--registry=quay.io=m.io",
            "quay.io.example.com/a",
            "quay.io.example.com/a",
        ),
        (
            "--registry=quay.io=quay.io/mirror",
            "quay.io/a/b",
            "quay.io/mirror/a/b",
        ),
        (
            "--registry=quay.io/mirror=quay.io",
            "quay.io/mirror/a",
            "quay.io/a",
        ),
        (
            "--registry=quay.io=m.io --registry=quay.io/a=n.io",
            "quay.io/a/b",
            "n.io/b",
        ),
        (
            "--registry=quay.io=m.io --registry=quay.io/a=n.io",
            "quay.io/ab/c",
            "m.io/ab/c",
        ),
        (
            "--registry=docker.io/a=docker.io/b --registry=docker.io=m.io",
            "a/c",
            "m.io/b/c",
        ),
        (
            "--image=nginx=m.io/web",
            "docker.io/library/nginx:1@DIGEST",
            "m.io/web:1@DIGEST",
        ),
        ("--image=nginx:2", "nginx:1@DIGEST", "nginx:2"),
        ("--image=nginx=*:2", "nginx", "nginx:2"),
        ("--image=nginx@DIGEST", "nginx:1", "nginx@DIGEST"),
        ("--image=nginx:1=nginx:2", "nginx:1", "nginx:2"),
        ("--image=nginx:1=nginx:2 --optional", "nginx:3", "nginx:3"),
        ("--image=r:5000/a=r:5000/b:2", "r:5000/a:1", "r:5000/b:2"),
        (
            "--image=nginx=a/web:2 --registry=docker.io=m.io",
            "nginx:1",
            "m.io/a/web:2",
        ),
    ] {
        let spelt = |text: &str| text.replace("DIGEST", &format!("sha256:{}", "0a".repeat(32)));
        let objects = settled(
            &spelt(flags).split(' ').collect::<Vec<_>>(),
            &pod(&spelt(image)),
        )
        .objects();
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
fn an_image_outside_a_container_is_reported_and_left() {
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
    assert_eq!(run.stdout.matches("m.io").count(), 2, "{}", run.stdout);
    assert_eq!(run.stderr.matches("warning:").count(), 2, "{}", run.stderr);
    assert!(
        run.stderr.contains("m.io/a/db:1") && run.stderr.contains("m.io/a/helper:1"),
        "{}",
        run.stderr
    );
}

#[test]
fn mirroring_nothing_gets_a_warning() {
    assert!(
        settled(&["--registry=dokcer.io=m.io"], &pod("nginx"))
            .stderr
            .contains("no image is from dokcer.io")
    );
    assert_eq!(
        settled(
            &["--registry=quay.io=m.io", "--registry=docker.io=n.io"],
            &pod("nginx")
        )
        .stderr,
        ""
    );
}

#[test]
fn rules_that_cannot_be_meant_are_refused() {
    for (flags, phrase) in [
        ("--registry=docker.io=mirror", "`mirror` is not a registry"),
        ("--registry=docker.io=https://m.io", "is not a registry"),
        ("--image=a/nginx=b --image=b=c", "change again"),
        ("--image=nginx:2", "the nearest is `a/nginx:1`"),
        ("--image=a/nginx", "needs a new name, tag or digest"),
        ("--image=a/nginx@sha256:0", "is not a digest"),
        ("--image=a/nginx=B", "is not an image's name"),
    ] {
        post_render(&flags.split(' ').collect::<Vec<_>>(), &pod("a/nginx:1")).refuses(&[phrase]);
    }
}
