//! ApplicationSets.

use serde_json::{Value, json};

use super::{REPOSITORY, object, of_kind, with_files};
use crate::support::{Run, Scratch};

/// Builds a set whose Applications have this name, and no source to follow.
fn build(scratch: &Scratch, spec: &str, name: &str) -> Run {
    let template = json!({"metadata": {"name": name}, "spec": {"project": "own", "source": {"repoURL": REPOSITORY}}});
    let spec = format!(
        "spec: {{template: {template}, {}}}",
        spec.replace("REPOSITORY", &format!("repoURL: '{REPOSITORY}'"))
    );
    scratch.write(
        "set.yaml",
        object(
            "argoproj.io/v1alpha1",
            "ApplicationSet",
            "argocd/all",
            &spec,
        ),
    );
    scratch.dryrig("build set.yaml --follow --source fleet=.", "")
}

fn names_from(scratch: &Scratch, spec: &str, name: &str) -> Vec<Value> {
    let applications = of_kind(&build(scratch, spec, name).exits(0), "Application");
    applications
        .iter()
        .map(|application| application["metadata"]["name"].clone())
        .collect()
}

fn teams() -> Scratch {
    with_files(&[
        ("apps/free/Web_Shop/a", ""),
        ("apps/paid/db/deeper/a", ""),
        ("apps/paid/old/a", ""),
        ("apps/paid/.draft/a", ""),
        ("teams/eu/red.yaml", "{plan: {tier: free, seats: 2}}"),
        ("teams/blue.yaml", "[{plan: {tier: paid, seats: 30}}]"),
    ])
}

#[test]
fn the_older_syntax_has_flat_parameters_and_leaves_unknown_tags() {
    let folders = "generators: [{git: {REPOSITORY, directories: [{path: apps/paid/old, exclude: true}, {path: 'apps/*/*'}]}}]";
    assert_eq!(
        names_from(
            &teams(),
            folders,
            "{{path[1]}}-{{ path.basenameNormalized }}{{x}}"
        ),
        ["free-web-shop{{x}}", "paid-db{{x}}"]
    );
    let files = "generators: [{git: {REPOSITORY, files: [{path: 'teams/*.yaml'}], values: {own: '{{plan.seats}}'}}}]";
    assert_eq!(
        names_from(&teams(), files, "{{path.basename}}-{{values.own}}"),
        ["teams-30", "eu-2"]
    );
}

#[test]
fn a_matrix_renders_its_second_generator_with_each_row_of_the_first() {
    let spec = "goTemplate: true, generators: [{matrix: {generators: [{git: {REPOSITORY, files: [{path: 'teams/*.yaml'}]}}, \
                {git: {REPOSITORY, pathParamPrefix: app, directories: [{path: 'apps/{{.plan.tier}}/*'}]}}]}}]";
    let name = r#"{{.path.filename | trimSuffix ".yaml"}}-{{.app.path.basenameNormalized}}"#;
    assert_eq!(
        names_from(&teams(), spec, name),
        ["blue-db", "blue-old", "red-web-shop"]
    );
}

#[test]
fn a_merge_keeps_the_first_generators_rows_and_a_patch_cannot_change_the_project() {
    let spec = "goTemplate: true, templatePatch: 'spec: {project: other, info: [{{.size}}]}', generators: [{selector: {matchLabels: {live: 'yes'}}, \
                merge: {mergeKeys: [name], generators: [{list: {elements: [{name: a, size: 1, live: 'yes'}, {name: b, live: 'no'}]}}, \
                {list: {elementsYaml: '[{name: a, size: 5}, {name: z, live: \"yes\"}]'}}]}}]";
    let applications = of_kind(
        &build(&Scratch::new(), spec, "{{.name}}").exits(0),
        "Application",
    );
    assert_eq!(applications.len(), 1);
    assert_eq!(
        [
            &applications[0]["spec"]["project"],
            &applications[0]["spec"]["info"]
        ],
        [&json!("own"), &json!([5])]
    );
}

#[test]
fn sprigs_functions_give_what_they_give_in_argo_cd() {
    let spec = "goTemplate: true, generators: [{list: {elements: [{branch: Feature/Add_Big-Thing, map: {a: {b: 1}}, list: [p, q]}]}}]";
    for (template, expected) in [
        (
            "{{.branch | normalize}} {{.branch | slugify 12}} {{.branch | trunc -5}}",
            "feature-add-big-thing feature-add Thing",
        ),
        (
            r#"{{dig "a" "b" 0 .map}} {{dig "x" "none" .map}} {{.missing | default "d"}} {{.missing}}"#,
            "1 none d <no value>",
        ),
        (
            r#"{{join "+" .list}} {{toJson .map}} {{has "q" .list}} {{(split "/" .branch)._0 | lower | quote}}"#,
            r#"p+q {"a":{"b":1}} true "feature""#,
        ),
        (
            r#"{{regexReplaceAll "[^a-z]+" .branch "."}} {{add 1 .map.a.b}} {{ternary "y" "n" (empty .list)}}"#,
            ".eature.dd.ig.hing 2 n",
        ),
    ] {
        assert_eq!(names_from(&Scratch::new(), spec, template), [expected]);
    }
}

#[test]
fn a_faulty_set_is_an_error_and_one_that_needs_more_is_a_warning() {
    let scratch = Scratch::new();
    let rows = "goTemplate: true, goTemplateOptions: [missingkey=error], generators: [{list: {elements: [{a: x}, {a: z}]}}]";
    build(&scratch, rows, "same").refuses(&["two Applications get the name `same`"]);
    build(&scratch, rows, "{{.b}}").refuses(&["[deployer-fails]", "set.yaml:2:"]);
    build(&scratch, rows, "{{uuidv4}}")
        .exits(0)
        .reports("not-expanded", &["uuidv4"]);
    let run = build(
        &scratch,
        "generators: [{clusters: {}}, {list: {elements: [{a: x}]}}]",
        "{{a}}",
    )
    .exits(0);
    assert_eq!(of_kind(&run, "Application").len(), 1);
    run.reports("not-expanded", &["`clusters` generator"]);
}
