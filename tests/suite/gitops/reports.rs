//! The formats of a review and of `validate`.

use super::review::compare;
use super::{config_map, deployment, object, with_files};

/// Maps whose values differ from each other's, so that no change repeats.
fn maps(count: usize, edition: &str) -> String {
    let lines = |number: usize| {
        (0..30)
            .map(|line| format!("{edition} {number} {line}\\n"))
            .collect::<String>()
    };
    (0..count)
        .map(|number| {
            config_map(
                &format!("shop/map-{number}"),
                &format!("text: \"{}\"", lines(number)),
            )
        })
        .collect()
}

#[test]
fn a_change_that_repeats_is_shown_once_with_its_count() {
    let labelled = |version: &str| {
        (0..43)
            .map(|number| config_map(&format!("map-{number}"), &format!("version: {version}")))
            .collect::<String>()
    };
    let text = compare(&labelled("a"), &labelled("b"), "-o markdown")
        .exits(1)
        .stdout_has(&["In 43 objects", "`ConfigMap map-42`"])
        .stdout;
    assert_eq!(text.matches("a -> b").count(), 1);
}

#[test]
fn an_added_object_shows_its_content_and_a_crd_one_line() {
    let crd = crate::folders::WIDGET_CRD;
    let text = compare(
        "",
        &format!("{crd}{}", config_map("web", "colour: grey")),
        "",
    )
    .exits(1)
    .stdout_has(&["widgets.example.com: added", "colour: grey"])
    .stdout;
    assert!(!text.contains("openAPIV3Schema"), "{text}");
}

#[test]
fn edits_far_apart_in_a_long_text_are_small_hunks() {
    let middle: String = (0..9000).map(|line| format!("line {line}\\n")).collect();
    let text = |edition: u32| {
        config_map(
            "web",
            &format!(
                "text: \"first {edition}\\n{middle}last {edition}\\n\", line: '{0}{edition}{0}'",
                "x".repeat(5000)
            ),
        )
    };
    let report = compare(&text(1), &text(2), "")
        .exits(1)
        .stdout_has(&["+ first 2", "+ last 2", "x2x"])
        .stdout;
    assert!(report.len() < 1000, "{report}");
}

#[test]
fn markdown_always_fits_says_that_it_was_cut_and_names_all_that_it_can() {
    let scratch = with_files(&[
        ("old.yaml", &maps(150, "old")),
        ("new.yaml", &maps(150, "new")),
    ]);
    for command in [
        "diff new.yaml --base old.yaml",
        "diff new.yaml --live old.yaml",
        "plan new.yaml --live old.yaml",
    ] {
        for size in [64_000, 9_000, 2_000] {
            let text = scratch
                .dryrig(&format!("{command} -o markdown --max-size {size}"), "")
                .stdout_has(&["was cut"])
                .stdout;
            assert!(text.len() <= size, "{command}: {} of {size}", text.len());
            assert_eq!(text.matches("```").count() % 2, 0);
            let named = (0..150)
                .filter(|number| text.contains(&format!("shop/map-{number}`")))
                .count();
            assert!(
                named == 150 || text.contains(&format!("names of {} further", 150 - named)),
                "{text}"
            );
            assert_eq!(named == 150, size > 2_000);
        }
    }
}

#[test]
fn users_text_stays_text_in_markdown_and_html() {
    let hostile = object(
        "v1",
        "ConfigMap",
        "a`<img src=x>@team",
        "data: {key: \"```\\n<script>alert(1)</script>\\n\"}",
    );
    let html = compare("", &hostile, "-o html")
        .exits(1)
        .stdout_has(&["&lt;script&gt;", "prefers-color-scheme"])
        .stdout;
    assert!(
        !html.contains("<script") && !html.contains("<img"),
        "{html}"
    );
    compare("", &hostile, "-o markdown")
        .stdout_has(&["`` ConfigMap a`<img src=x>@team ``", "````diff\n"]);
}

#[test]
fn sarif_and_junit_have_each_problem_with_its_place() {
    let scratch = with_files(&[("my app.yaml", &deployment("a<b", "web", "replicas: -1"))]);
    let log = scratch.dryrig("validate . -o sarif", "").exits(1).json();
    let run = &log["runs"][0];
    let place = &run["results"][0]["locations"][0]["physicalLocation"];
    assert_eq!(place["artifactLocation"]["uri"], "my%20app.yaml");
    assert_eq!(place["region"]["startLine"], 2);
    assert_eq!(
        run["results"][1]["ruleId"],
        run["tool"]["driver"]["rules"][1]["id"]
    );
    let cases = [
        "tests=\"3\" failures=\"2\"",
        "file=\"my app.yaml\" line=\"2\"",
        "Deployment a&lt;b: spec.replicas",
    ];
    scratch
        .dryrig("validate . -o junit", "")
        .exits(1)
        .stdout_has(&cases);
}
