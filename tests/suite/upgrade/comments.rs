//! Converted documents keep their comments, key order, quoting and indentation.

use super::upgrade;
use crate::support::{dryrig, parse_yaml, repository};

#[track_caller]
fn assert_rewrites(before: &str, after: &str) {
    assert_eq!(upgrade(before).exits(0).stdout, after);
    assert_eq!(
        upgrade(before.replace('\n', "\r\n")).exits(0).stdout,
        after.replace('\n', "\r\n")
    );
}

#[test]
fn only_the_lines_that_must_change_do() {
    let before = "\
# Licence

kind:   Ingress
apiVersion: 'extensions/v1beta1'   # old
metadata:
    name: a
    annotations:
        script: |  # not data
            # data

spec:
    # Whatever no rule takes.
    backend: {serviceName: a, servicePort: 80}  # fallback
    rules:
    -   http:
            paths:
            # The only path.
            - backend:
                  # By number.
                  servicePort: 8080
                  serviceName: \"b#c\"  # odd
# The end.
";
    let after = "\
# Licence

kind:   Ingress
apiVersion: networking.k8s.io/v1   # old
metadata:
    name: a
    annotations:
        script: |  # not data
            # data

spec:
    # Whatever no rule takes.
    defaultBackend:  # fallback
        service:
            name: a
            port:
                number: 80
    rules:
    -   http:
            paths:
            # The only path.
            - pathType: ImplementationSpecific
              backend:
                  service:
                      name: \"b#c\"  # odd
                      port:
                          # By number.
                          number: 8080
# The end.
";
    assert_rewrites(before, after);
}

#[test]
fn a_removed_field_leaves_its_comments_behind() {
    let document = |version, rollback| {
        format!(
            "apiVersion: apps/{version}\nkind: Deployment\nspec:\n  paused: true\n{rollback}  selector: {{}}\n"
        )
    };
    assert_rewrites(
        &document(
            "v1beta2",
            "  # Why.\n  rollbackTo:\n    revision: 1 # Which.\n",
        ),
        &document("v1", "  # Why.\n  # Which.\n"),
    );
}

#[test]
fn anchors_stay_unless_what_they_name_changes() {
    let deployment = |version| {
        format!(
            "apiVersion: apps/{version}\nkind: Deployment\nspec:\n  selector: &s {{a: b}}\n  also: *s\n"
        )
    };
    assert_rewrites(&deployment("v1beta2"), &deployment("v1"));

    let ingress = "apiVersion: extensions/v1beta1\nkind: Ingress\nspec:\n  backend: &b # shared\n    serviceName: a\n  other: *b # copy\n";
    let run = upgrade(ingress).exits(0);
    assert_eq!(
        run.objects()[0]["spec"],
        super::yaml("{defaultBackend: {service: {name: a}}, other: {serviceName: a}}")
    );
    assert!(
        run.stdout.contains("# shared") && run.stdout.contains("# copy"),
        "{}",
        run.stdout
    );
}

#[test]
fn a_list_stays_a_list_and_loses_only_what_is_dropped() {
    let role = |version| {
        format!(
            "# Reads.\n- apiVersion: rbac.authorization.k8s.io/{version}\n  kind: Role # here\n"
        )
    };
    let list = |items: String| format!("apiVersion: v1\nkind: List\nitems:\n{items}");
    let before = list(
        "- {apiVersion: policy/v1beta1, kind: PodSecurityPolicy}\n".to_owned() + &role("v1beta1"),
    );
    assert_eq!(
        dryrig(&["upgrade", "--drop-removed"], before)
            .exits(0)
            .stdout,
        list(role("v1"))
    );
}

/// Puts a numbered comment above or beside every line, at several indents, in block and in flow style.
#[test]
fn no_comment_is_lost_wherever_it_stands() {
    for name in [
        "chart/crds/widgets.yaml",
        "shop.yaml",
        "served-by-1.21.yaml",
    ] {
        let plain = std::fs::read_to_string(repository("fixtures/upgrade").join(name)).unwrap();
        let expected = upgrade(&plain).objects();
        for indent in [0, 3, 30] {
            let margin = " ".repeat(indent);
            let mut commented = String::new();
            for (number, line) in plain.lines().enumerate() {
                commented += &format!("{margin}# above {number}.\n{line} # beside {number}.\n");
            }
            let output = upgrade(commented).exits(0).stdout;
            assert_eq!(parse_yaml(&output), expected);
            for number in 0..plain.lines().count() {
                for comment in [format!("# above {number}."), format!("# beside {number}.")] {
                    assert_eq!(
                        output.matches(&comment).count(),
                        1,
                        "{comment} in:\n{output}"
                    );
                }
            }
        }
    }
}

#[test]
fn unusual_yaml_is_rewritten_with_its_comments() {
    let head = "apiVersion: extensions/v1beta1\nkind: Ingress\n";
    for document in [
        "--- # a\n{apiVersion: extensions/v1beta1, kind: Ingress, # b\n spec: {backend: {serviceName: s}}}".to_owned(),
        format!("{head}? spec # a\n: backend: # b\n    serviceName: s\n"),
        format!("{head}base: &base # a\n  backend:\n    serviceName: s\nspec:\n  <<: *base # b\n"),
        format!("{head}spec: !!map # a\n  backend:\n    serviceName: >-\n      s\n  # b\n..."),
        format!("{head}spec:\n  backend: # a\n    serviceName: t\n  backend:\n    serviceName:\n      # b\n      s\n"),
    ] {
        let run = upgrade(&document).exits(0);
        assert_eq!(run.objects()[0]["spec"], super::yaml("defaultBackend: {service: {name: s}}"), "{document}");
        assert!(run.stdout.contains("# a") && run.stdout.contains("# b"), "{}", run.stdout);
    }
}
