//! `--allow` and `--deny` on what is found in an object.

use serde_json::json;

use crate::support::{Run, Scratch, fixture, items_of, parse_yaml};

/// The server would refuse the port, which is an `out-of-range` error.
const BAD_PORT: &str =
    "{apiVersion: v1, kind: Service, metadata: {name: a}, spec: {ports: [{port: 99999}]}}";

/// The Secret is nowhere to be seen, which is a `missing-reference` warning.
const DANGLING: &str = "\
apiVersion: v1
kind: Pod
metadata: {name: a}
spec: {containers: [{name: a, image: a, envFrom: [{secretRef: {name: absent}}]}]}
";

fn run(line: &str, variables: &[(&str, &str)], input: &str) -> Run {
    let scratch = Scratch::new();
    scratch.write("live.yaml", "# nothing");
    scratch.dryrig_with_variables(line, variables, input)
}

fn app_of(resources: &str) -> String {
    let spec = json!({"resources": parse_yaml(resources)});
    let app =
        json!({"apiVersion": "dryrig/v1", "kind": "App", "metadata": {"name": "a"}, "spec": spec});
    app.to_string()
}

/// Each problem of `validate`'s JSON report, as `SEVERITY CODE`.
fn problems(flags: &str, variables: &[(&str, &str)]) -> Vec<String> {
    let input = format!("{BAD_PORT}\n---\n{DANGLING}");
    let report = run(&format!("validate -o json {flags}"), variables, &input).json();
    let mut found = Vec::new();
    for problem in items_of(&report["problems"]) {
        let severity = problem["severity"].as_str().unwrap();
        let code = problem["code"].as_str().unwrap();
        found.push(format!("{severity} {code}"));
    }
    found
}

#[test]
fn the_json_report_follows_flags_and_variables() {
    assert_eq!(
        problems("", &[]),
        ["error out-of-range", "warning missing-reference"]
    );
    let switched = ["error missing-reference"];
    assert_eq!(
        problems("--allow out-of-range --deny missing-reference", &[]),
        switched
    );
    for prefix in ["", "ARGOCD_ENV_"] {
        let allow = format!("{prefix}DRYRIG_ALLOW");
        let deny = format!("{prefix}DRYRIG_DENY");
        assert_eq!(
            problems(
                "",
                &[(&allow, "out-of-range"), (&deny, "missing-reference")]
            ),
            switched
        );
    }
}

#[test]
fn several_codes_may_be_listed_or_repeated() {
    assert!(problems("--allow out-of-range,missing-reference", &[]).is_empty());
    assert!(problems("--allow out-of-range --allow missing-reference", &[]).is_empty());
    assert!(problems("", &[("DRYRIG_ALLOW", "out-of-range, missing-reference")]).is_empty());
    assert!(
        problems(
            "--allow out-of-range",
            &[("DRYRIG_ALLOW", "missing-reference")]
        )
        .is_empty()
    );
}

#[test]
fn a_flag_wins_over_a_variable() {
    let denied = problems(
        "--deny missing-reference",
        &[("DRYRIG_ALLOW", "missing-reference")],
    );
    assert_eq!(denied, ["error out-of-range", "error missing-reference"]);
    let allowed = problems(
        "--allow missing-reference",
        &[("DRYRIG_DENY", "missing-reference")],
    );
    assert_eq!(allowed, ["error out-of-range"]);
}

#[test]
fn the_text_and_github_reports_follow_too() {
    for (format, start) in [("text", ""), ("github", "::")] {
        let line = format!("validate -o {format}");
        let plain = run(&line, &[], DANGLING)
            .exits(0)
            .stdout_has(&["[missing-reference]"]);
        assert!(
            plain.stdout.starts_with(&format!("{start}warning")),
            "{plain:?}"
        );

        let denied = run(&format!("{line} --deny missing-reference"), &[], DANGLING).exits(1);
        assert!(
            denied.stdout.starts_with(&format!("{start}error")),
            "{denied:?}"
        );

        let allowed = run(&format!("{line} --allow out-of-range"), &[], BAD_PORT).exits(0);
        assert_eq!(
            allowed.stdout,
            "Checked 1 object: no errors. It was checked in full.\n"
        );
    }
}

#[test]
fn an_allowed_error_no_longer_stops_render() {
    let app = app_of(BAD_PORT);
    run("render -", &[], &app).refuses_with("out-of-range", &[]);
    run("render - --allow out-of-range", &[], &app)
        .exits(0)
        .stdout_has(&["99999"]);
}

#[test]
fn an_allowed_error_no_longer_blocks_a_step() {
    run("plan --live live.yaml", &[], BAD_PORT).exits(1);
    run("plan --live live.yaml --allow out-of-range", &[], BAD_PORT).exits(0);
}

#[test]
fn a_denied_warning_stops_render() {
    let app = app_of(DANGLING);
    run("render -", &[], &app).exits(0);
    run("render - --deny missing-reference", &[], &app)
        .refuses_with("missing-reference", &["absent"]);
}

#[test]
fn a_denied_warning_blocks_a_step() {
    let misspelt = fixture("plan/after.yaml").replace("keep: 7", "kepe: 7");
    run("plan --live live.yaml", &[], &misspelt).exits(0);
    run("plan --live live.yaml --deny pruned-field", &[], &misspelt)
        .exits(1)
        .stdout_has(&["[pruned-field]"]);
}

#[test]
fn an_error_that_leaves_no_result_stays() {
    run("validate --allow invalid-syntax", &[], "kind: [")
        .refuses_with("invalid-syntax", &["<stdin>:1"]);
}

#[test]
fn a_misspelt_or_contradicted_code_is_refused() {
    run("validate --deny out-of-rang", &[], DANGLING)
        .refuses_with("unknown-code", &["`out-of-range`"]);
    run("validate", &[("DRYRIG_ALLOW", "out-of-rang")], DANGLING)
        .refuses_with("unknown-code", &["`out-of-rang`"]);
    run(
        "validate --allow out-of-range --deny out-of-range",
        &[],
        DANGLING,
    )
    .refuses_with("invalid-option", &["`out-of-range`"]);
}
