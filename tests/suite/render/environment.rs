//! The steps that environment variables add.

use super::{WEB, app};
use crate::support::{Run, Scratch, dryrig, dryrig_command};

fn with_steps(args: &[&str], stdin: &str) -> Run {
    let mut command = dryrig_command();
    command
        .args(args)
        .env("DRYRIG_LABEL", "team=red")
        .env("DRYRIG_IMAGE", "nginx:1.29")
        .env("DRYRIG_REGISTRY", "docker.io=mirror.example.com");
    Run::of(command, stdin)
}

#[test]
fn an_app_is_compared_as_render_prints_it() {
    let folder = Scratch::new();
    let config = app(WEB);
    let printed = with_steps(&["render", "-"], &config).exits(0).stdout;
    assert!(
        printed.contains("mirror.example.com/library/nginx:1.29") && printed.contains("team: red"),
        "{printed}"
    );
    let live = folder.write("live.yaml", printed);
    with_steps(&["diff", "--live", &live], &config).exits(0);
    let plan = with_steps(&["plan", "--live", &live], &config).exits(0);
    assert!(plan.stdout.contains("nothing to do"), "{}", plan.stdout);
    dryrig(&["diff", "--live", &live], &config).exits(1);
    with_steps(&["validate"], &config.replace("nginx", "redis"))
        .refuses_with("unmatched-rule", &["`nginx`"]);
}

#[test]
fn an_added_app_need_not_use_the_image_itself() {
    let folder = Scratch::new();
    let cache = folder.write(
        "cache.yaml",
        app(WEB).replace("nginx", "redis").replace("shop", "cache"),
    );
    let printed = with_steps(&["render", "-", "--add", &cache], &app(WEB))
        .exits(0)
        .stdout;
    assert!(
        printed.contains("mirror.example.com/library/redis"),
        "{printed}"
    );
}
