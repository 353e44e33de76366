//! `docs/report.svg`, the README's picture of a report in a terminal.

use std::process::Command;

use anstyle::RgbColor;
use anstyle_svg::{Palette, Term};

use super::assert_is_current;
use crate::support::{Run, Scratch, words};

const COMMAND: &str = "diff . --base main";

const DEPLOYMENT: &str = "\
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: web
          image: example.com/web:1.4
          resources: {requests: {cpu: 500m}}
";

const CLAIM: &str = "\
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: uploads, namespace: shop}
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 10Gi}}
";

/// The eight colours of a terminal, light enough to read on a dark ground. They also serve as the bright ones.
const COLOURS: [RgbColor; 8] = [
    RgbColor(0x16, 0x1b, 0x22),
    RgbColor(0xff, 0x7b, 0x72),
    RgbColor(0x56, 0xd3, 0x64),
    RgbColor(0xe3, 0xb3, 0x41),
    RgbColor(0x79, 0xc0, 0xff),
    RgbColor(0xd2, 0xa8, 0xff),
    RgbColor(0x56, 0xd4, 0xdd),
    RgbColor(0xe6, 0xed, 0xf3),
];

fn git(scratch: &Scratch, line: &str) {
    let mut git = Command::new("git");
    git.current_dir(scratch.path(""));
    git.env("GIT_CONFIG_GLOBAL", "/dev/null");
    git.args(["-c", "user.name=test", "-c", "user.email=test@example.com"]);
    git.args(words(line));
    Run::of(git, "").exits(0);
}

/// The report on a change that raises an image's version, scales up and deletes a claim.
fn coloured_report() -> String {
    let scratch = Scratch::new();
    scratch.write("shop/web.yaml", DEPLOYMENT);
    scratch.write("shop/uploads.yaml", CLAIM);
    git(&scratch, "init -q -b main");
    git(&scratch, "add .");
    git(&scratch, "commit -q -m start");

    git(&scratch, "rm -q shop/uploads.yaml");
    let changed = DEPLOYMENT
        .replace("web:1.4", "web:1.5")
        .replace("replicas: 2", "replicas: 3");
    scratch.write("shop/web.yaml", changed);
    let run = scratch.dryrig_with_variables(COMMAND, &[("CLICOLOR_FORCE", "1")], "");
    run.exits(1).stdout_has(&["\x1b["]).stdout
}

#[test]
fn the_picture_of_a_report_is_current() {
    let screen = format!("$ dryrig {COMMAND}\n\n{}", coloured_report());
    let palette = Palette(std::array::from_fn(|index| COLOURS[index % COLOURS.len()]));
    let picture = Term::new().palette(palette).render_svg(&screen);
    assert_is_current("docs/report.svg", &picture);
}
