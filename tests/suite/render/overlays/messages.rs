//! A message points at the line that wrote the value, and does so once.

use super::{PROD, with_prod};
use crate::render::{WEB, app, assert_only_error, assert_reports, render};
use crate::support::{dryrig, items_of, list, parse_yaml};

/// All layers write into the same lists, whose items therefore move.
const LAYERS: &str = "
defaults:
  container:
    image: shop
    ports:
      - {name: shared, containerPort: 1}
operator: {}
workload:
  containers:
    - {name: gone}
    - name: web
      ports:
        - {name: own, containerPort: 2}
        - {name: changed, containerPort: 9}
workloads:
  report: {schedule: '0 3 * * *', containers: [{name: report}]}
environments:
  prod:
    spec:
      defaults:
        container:
          ports:
            - {name: added, containerPort: 3}
      workload:
        containers:
          - {name: gone, $patch: delete}
          - name: web
            ports:
              - name: changed
                containerPort: 4
";

/// The config with one port's number replaced, and the line of that.
fn with_port(number: u8, replacement: &str) -> (String, usize) {
    let written = format!("containerPort: {number}");
    let config = app(LAYERS);
    let index = config.lines().position(|line| line.contains(&written));
    (config.replace(&written, replacement), index.unwrap() + 1)
}

#[test]
fn each_layers_fault_is_reported_once_at_its_own_line() {
    for number in 1..=4 {
        for (replacement, code) in [
            ("containerPort: many", "invalid-config-value"),
            ("containerPrt: 7", "unknown-config-key"),
            ("containerPort: null", "missing-config-key"),
            ("containerPort: 7, hostPort: 99999", "out-of-range"),
        ] {
            // The last port is no flow map, so it has room for one key only.
            let replacement = match (number, code) {
                (4, "out-of-range") => "containerPort: 99999",
                _ => replacement,
            };
            let (config, line) = with_port(number, replacement);
            let run = dryrig(&["render", "-", "--env", "prod"], config);
            assert_only_error(run, code, "").stderr_has(&[&format!("<stdin>:{line}:")]);
        }
    }
}

#[test]
fn validate_reports_a_default_once_too() {
    let (config, line) = with_port(3, "containerPort: 7, hostPort: 99999");
    let run = dryrig(&["validate", "--env", "prod", "-o", "json"], config).exits(1);
    let report = run.json();
    let problems = items_of(&report["problems"]);
    assert_eq!(problems.len(), 1, "{report}");
    assert_eq!(problems[0]["line"], line);
}

#[test]
fn an_environment_that_is_not_chosen_is_checked_all_the_same() {
    let prod = "spec.environments.prod.spec";
    for (changes, code, key) in [
        (
            "workload: {replcias: 2}",
            "unknown-config-key",
            "workload.replcias",
        ),
        (
            "workload: {replicas: many}",
            "invalid-config-value",
            "workload.replicas",
        ),
        (
            "workload: {$patch: drop}",
            "invalid-config-value",
            "workload.$patch",
        ),
        ("environments: {}", "unknown-config-key", "environments"),
        (
            "defaults: {container: {name: a}}",
            "unknown-config-key",
            "defaults.container.name",
        ),
    ] {
        let run = render(&with_prod(WEB, changes), &[]);
        assert_only_error(run, code, &format!("{prod}.{key}:"));
    }
    let run = render(&with_prod(WEB, "workload: {replcias: null}"), &[]);
    assert_only_error(run, "unknown-config-key", prod).stderr_has(&["`replicas`"]);
    let run = render(
        &format!("{WEB}environments: {{prod: {{workload: {{}}}}}}"),
        &[],
    );
    assert_only_error(run, "unknown-config-key", "spec.environments.prod.workload");
}

#[test]
fn a_misplaced_key_gets_the_same_advice_in_an_environment() {
    render(&with_prod(WEB, "workload: {nodeSelector: {a: b}}"), &PROD)
        .refuses_with("unknown-config-key", &["`pod`"]);
}

#[test]
fn a_value_that_no_layer_gives_is_missing_from_the_part() {
    let run = render("defaults: {container: {args: [a]}}\noperator: {}", &[]);
    assert_only_error(run, "missing-config-key", "spec.operator.image").stderr_has(&["<stdin>:6:"]);
}

#[test]
fn a_removal_that_finds_nothing_gets_a_warning() {
    for changes in [
        "workloads: {wroker: null}",
        "workload: {containers: [{name: wbe, $patch: delete}]}",
    ] {
        render(&with_prod(WEB, changes), &PROD)
            .exits(0)
            .reports("nothing-removed", &["<stdin>:6:"]);
    }
}

#[test]
fn an_app_in_a_list_keeps_its_places() {
    let (config, _) = with_port(3, "containerPort: 7, hostPort: 99999");
    let wrapped = parse_yaml(&list(&parse_yaml(&config))).remove(0);
    let text = format!("{wrapped:#}");
    let line = text
        .lines()
        .position(|line| line.contains("99999"))
        .unwrap()
        + 1;
    let run = dryrig(&["render", "-", "--env", "prod"], text);
    assert_only_error(run, "out-of-range", "").stderr_has(&[&format!("<stdin>:{line}:")]);
}

#[test]
fn a_blank_key_never_removes_anything() {
    let emptied =
        format!("{WEB}environments:\n  prod:\n    spec:\n      workload:\n        # replicas: 3");
    assert_only_error(
        render(&emptied, &PROD),
        "blank-removal",
        "prod.spec.workload",
    );

    let limits = |value: &str| {
        format!(
            "defaults: {{container: {{resources: {{limits: {{memory: 1Gi}}}}}}}}
workload:
  containers:
  - name: web
    image: a
    resources: {value}
    args:"
        )
    };
    assert_only_error(render(&limits(""), &[]), "blank-removal", "resources");
    for meant in ["null", "~"] {
        let run = render(&limits(meant), &[]).exits(0);
        assert!(!run.stdout.contains("1Gi"), "{}", run.stdout);
    }
}

#[test]
fn a_new_name_that_is_nearly_an_old_one_gets_a_warning() {
    let base = "defaults: {container: {image: a}}
configMaps: {settings: {A: a}}
workloads: {worker: {containers: [{name: main}]}}";
    for (changes, key) in [
        ("configMaps: {setings: {A: b}}", "configMaps.setings"),
        (
            "workloads: {wroker: {containers: [{name: main}]}}",
            "workloads.wroker",
        ),
        (
            "workloads: {worker: {containers: [{name: mian}]}}",
            "containers[0].name",
        ),
    ] {
        let run = render(&with_prod(base, changes), &PROD).exits(0);
        assert_reports(&run, "near-miss-name", key);
    }
    for changes in [
        "configMaps: {settings: {}, setings: {A: b}}",
        "configMaps: {settings-2: {A: b}, other: {A: b}}",
        "workloads: {worker-b: {containers: [{name: main}]}}",
    ] {
        assert_eq!(render(&with_prod(base, changes), &PROD).exits(0).stderr, "");
    }
}
