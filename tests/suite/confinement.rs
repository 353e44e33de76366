//! Under Argo CD and with `--confine`, no path or variable leads out of the repository.

use std::fs;
use std::os::unix::fs::symlink;

use crate::support::{Run, Scratch, dryrig_command, files_below, repository};

const CONFIG_MAP: &str = "{apiVersion: v1, kind: ConfigMap, metadata: {name: inside}}\n";
const OUTSIDE: &str = "{apiVersion: v1, kind: ConfigMap, metadata: {name: canary}}\n";
const PATH_NOT_ALLOWED: &str = "path-not-allowed";
const VARIABLE_NOT_ALLOWED: &str = "variable-not-allowed";

/// A repository with an app in `repo/apps/shop`, beside a folder `outside`.
struct Machine(Scratch);

impl Machine {
    fn new() -> Self {
        let scratch = Scratch::new();
        scratch.write("outside/canary.yaml", OUTSIDE);
        scratch.write("repo/shared/own.yaml", CONFIG_MAP);
        scratch.write("repo/apps/shop/own.yaml", CONFIG_MAP);
        symlink("../../../outside", scratch.path("repo/apps/shop/exit")).unwrap();
        Self(scratch)
    }

    fn write(&self, name: &str, content: &str) {
        self.0.write(&format!("repo/apps/shop/{name}"), content);
    }

    fn link(&self, name: &str, target: &str) {
        symlink(target, self.0.path(&format!("repo/apps/shop/{name}"))).unwrap();
    }

    fn write_app(&self, file_content: &str, resources: &str) {
        let app = format!(
            "apiVersion: dryrig/v1
kind: App
metadata: {{name: shop}}
spec:
  workload:
    containers: [{{name: shop, image: shop}}]
    config: {{mountPath: /etc/shop, files: {{a: {file_content}}}}}
  resources: [{resources}]
"
        );
        self.write("dryrig.yaml", &app);
    }

    /// Runs the words of `line` in the app's folder.
    fn run(&self, line: &str, variables: &[(&str, &str)]) -> Run {
        let mut command = dryrig_command();
        command
            .args(line.split(' '))
            .current_dir(self.0.path("repo/apps/shop"))
            .env("SIDECAR_TOKEN", "canary")
            .envs(variables.iter().copied());
        Run::of(command, CONFIG_MAP)
    }

    fn argo(&self, line: &str, variables: &[(&str, &str)]) -> Run {
        let argo = [
            ("ARGOCD_APP_NAME", "shop"),
            ("ARGOCD_APP_SOURCE_PATH", "apps/shop"),
        ];
        self.run(line, &[&argo, variables].concat())
    }

    /// Asserts that both kinds of confinement refuse a command, and that it has left `outside` alone.
    #[track_caller]
    fn refuses(&self, line: &str, variables: &[(&str, &str)]) {
        let confined = format!("{line} --confine ../..");
        for run in [self.argo(line, variables), self.run(&confined, variables)] {
            let run = run.refuses_with(PATH_NOT_ALLOWED, &[]);
            assert!(!run.stderr.contains("name: canary"), "{}", run.stderr);
        }
        assert_eq!(self.0.read("outside/canary.yaml"), OUTSIDE);
        assert_eq!(fs::read_dir(self.0.path("outside")).unwrap().count(), 1);
    }
}

#[test]
fn no_flag_reads_or_writes_outside() {
    let machine = Machine::new();
    machine.link("link.yaml", "exit/canary.yaml");
    let absolute = machine.0.path("outside/canary.yaml");
    let lines = [
        "render PATH",
        "validate PATH",
        "validate --live PATH",
        "upgrade PATH",
        "upgrade --in-place PATH",
        "snapshot PATH --update",
        "diff --live PATH",
        "diff --live own.yaml --previous PATH",
        "diff --live own.yaml --config PATH",
        "plan --live own.yaml --out-dir PATH",
        "post-render PATH",
        "post-render --crds PATH",
        "post-render --config PATH",
        "post-render --add PATH",
        "post-render --patch PATH",
        "post-render --sidecar PATH",
        "post-render --owner PATH",
        "post-render --report PATH",
        "post-render --out-dir PATH",
        "post-render --check --out-dir PATH",
        "check-chart PATH",
    ];
    for path in [absolute.as_str(), "../../../outside/new", "link.yaml"] {
        for line in lines {
            machine.refuses(&line.replace("PATH", path), &[]);
        }
        machine.refuses("post-render", &[("ARGOCD_ENV_DRYRIG_CONFIG", path)]);
        machine.refuses("post-render", &[("ARGOCD_ENV_DRYRIG_REPORT", path)]);
    }
}

#[test]
fn no_config_reads_outside() {
    let machine = Machine::new();
    machine.write_app("{file: exit/canary.yaml}", "");
    assert!(
        machine
            .run("render", &[])
            .exits(0)
            .stdout
            .contains("canary")
    );
    machine.refuses("render", &[]);
    machine.refuses("post-render --add dryrig.yaml", &[]);
    machine.write_app("text", "../../../outside");
    machine.refuses("render", &[]);
    for transforms in [
        "add: [exit]",
        "owner: exit/canary.yaml",
        "patches: [{path: exit/canary.yaml}]",
    ] {
        machine.write("steps.yaml", &format!("transforms: {{{transforms}}}"));
        machine.refuses("post-render -c steps.yaml", &[]);
    }
}

#[test]
fn the_whole_repository_can_be_used() {
    let machine = Machine::new();
    machine.link("shared", "../../shared");
    let absolute = machine.0.path("repo/shared/own.yaml");
    for path in [
        "own.yaml",
        "../../shared",
        "shared",
        "shared/../shared",
        &absolute,
    ] {
        let line = format!("post-render {path} --report ../report.log");
        let confined = format!("{line} --confine {}", machine.0.path("repo"));
        assert_eq!(machine.argo(&line, &[]).exits(0).stdout, CONFIG_MAP);
        assert_eq!(machine.run(&confined, &[]).exits(0).stdout, CONFIG_MAP);
    }
    machine
        .argo("post-render --out-dir ../../new/out", &[])
        .exits(0);
}

#[test]
fn the_message_does_not_tell_what_exists_outside() {
    let machine = Machine::new();
    machine.write("folder/a.yaml", CONFIG_MAP);
    machine.link("folder/probe", "../../../../probe");
    let messages = || {
        let paths = [
            "../../../probe",
            "../../../probe/../repo/shared",
            "absent/../../../../probe",
            "folder",
            "folder/probe",
        ];
        paths.map(|path| {
            let run = machine.argo(&format!("validate {path}"), &[]);
            run.refuses_with(PATH_NOT_ALLOWED, &[]).stderr
        })
    };
    let when_absent = messages();
    let probe = machine.0.write("probe", "");
    assert_eq!(messages(), when_absent);
    fs::remove_file(probe).unwrap();
    machine.0.write("probe/dryrig.yaml", "");
    assert_eq!(messages(), when_absent);
}

#[test]
fn gits_folder_and_loops_of_links_are_refused() {
    let machine = Machine::new();
    machine.0.write("repo/.git/config", OUTSIDE);
    machine.refuses("post-render ../../.git/config", &[]);
    machine.link("loop", "loop");
    machine
        .argo("post-render loop", &[])
        .refuses_with("cannot-read", &[]);
}

#[test]
fn a_config_reads_only_the_variables_that_it_may() {
    let machine = Machine::new();
    machine.write_app("{env: SIDECAR_TOKEN}", "");
    let when_set = machine
        .argo("render", &[])
        .refuses_with(VARIABLE_NOT_ALLOWED, &[]);
    assert!(!when_set.stderr.contains("canary"));
    machine
        .argo("render", &[("ARGOCD_ENV_DRYRIG_READABLE_VARIABLES", "*")])
        .refuses_with(VARIABLE_NOT_ALLOWED, &[]);
    machine
        .argo("render", &[("DRYRIG_READABLE_VARIABLES", "SIDECAR")])
        .refuses_with(VARIABLE_NOT_ALLOWED, &[]);
    for allowed in ["OTHER, SIDECAR_TOKEN", "SIDECAR_*"] {
        let run = machine.argo("render", &[("DRYRIG_READABLE_VARIABLES", allowed)]);
        assert!(run.exits(0).stdout.contains("canary"));
    }

    machine.write_app("{env: ARGOCD_ENV_COLOUR}", "");
    let colour = ("ARGOCD_ENV_COLOUR", "crimson");
    assert!(
        machine
            .argo("render", &[colour])
            .exits(0)
            .stdout
            .contains("crimson")
    );
    // In CI such a variable may be Argo CD's own token.
    machine
        .run("render", &[colour, ("DRYRIG_CONFINE", ".")])
        .refuses_with(VARIABLE_NOT_ALLOWED, &[]);
}

#[test]
fn only_the_sidecars_own_environment_opens_other_folders() {
    let machine = Machine::new();
    let outside = machine.0.path("outside");
    let read = "post-render exit/canary.yaml";
    let write = "post-render --report exit/report.log";
    for name in ["READABLE_PATHS", "WRITABLE_PATHS", "CONFINE"] {
        machine.refuses(read, &[(&format!("ARGOCD_ENV_DRYRIG_{name}"), &outside)]);
    }
    machine
        .argo(&format!("{read} --confine ../../.."), &[])
        .refuses_with(PATH_NOT_ALLOWED, &[]);
    machine
        .argo("post-render ../../shared --confine .", &[])
        .refuses_with(PATH_NOT_ALLOWED, &[]);

    let readable = [("DRYRIG_READABLE_PATHS", outside.as_str())];
    assert_eq!(machine.argo(read, &readable).exits(0).stdout, OUTSIDE);
    machine.refuses(write, &readable);
    machine
        .argo(write, &[("DRYRIG_WRITABLE_PATHS", &outside)])
        .exits(0);
    assert_eq!(machine.0.read("outside/report.log"), "");
    machine
        .run("post-render --confine absent", &[])
        .refuses_with("invalid-confinement", &[]);
}

#[test]
fn a_charts_links_and_dependencies_stay_inside() {
    let machine = Machine::new();
    let depend_on = |dependency: &str| format!("{{name: a, dependencies: [{{{dependency}}}]}}");
    machine.write("library/Chart.yaml", "name: library");
    let inside = depend_on("name: library, repository: 'file://../library'");
    machine.write("chart/Chart.yaml", &inside);
    machine
        .argo("check-chart chart --values own.yaml", &[])
        .exits(0);
    machine
        .run("check-chart chart", &[])
        .refuses_with("invalid-confinement", &[]);
    machine.refuses("check-chart chart --values exit/canary.yaml", &[]);

    let absolute = format!("repository: 'file://{}'", machine.0.path("outside"));
    for dependency in [
        "repository: 'file://../exit'",
        "Repository: 'file://../../../../outside'",
        r#"repository: "fi\u200Ble://../ex\x01it""#,
        "name: ../../../../../outside",
        &absolute,
    ] {
        for list in ["Chart.lock", "requirements.yaml"] {
            machine.write(&format!("chart/{list}"), &depend_on(dependency));
            machine.refuses("check-chart chart", &[]);
            machine.write(&format!("chart/{list}"), &inside);
        }
    }
    machine.link("library/.hidden", "../exit/canary.yaml");
    machine.refuses("check-chart chart", &[]);
}

/// A new input gets the confinement only if it goes through the files that apply it.
#[test]
fn commands_reach_files_and_variables_only_through_the_gate() {
    let gate = [
        "confine",
        "disk",
        "files",
        "git",
        "identity",
        "input",
        "out_dir",
        "programs",
        "report_file",
        "transaction",
        "tree",
        "workspace",
        "writes",
    ];
    for path in files_below(&repository("src/cli")) {
        if gate.iter().any(|name| path.file_stem().unwrap() == *name) {
            continue;
        }
        let text = fs::read_to_string(&path).unwrap();
        for direct in ["fs::", "env::", ".is_file()", ".is_dir()", "exists()"] {
            assert!(!text.contains(direct), "{} uses {direct}", path.display());
        }
    }
}
