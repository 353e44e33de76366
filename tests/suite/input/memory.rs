//! Objects stay packed while a command goes through them. One pass that unpacks them all would double the memory.

use std::fs;
use std::io::Read;
use std::process::Stdio;

use crate::support::{Scratch, dryrig_command, words};

/// These objects are dense, and each is in the report. With a tree of each, a byte takes about 12.
const MOST_BYTES_PER_INPUT_BYTE: usize = 8;
/// Even the smaller input is large enough to be packed.
const OBJECT_COUNTS: [usize; 2] = [330, 660];

/// Each gets a warning, since its ConfigMap is missing.
fn deployments(count: usize, replicas: usize) -> String {
    let variable = |number| format!("        - {{name: SETTING_{number}, value: some-value}}\n");
    let env: String = (0..60).map(variable).collect();
    let deployment = |number: usize| {
        format!(
            "---
apiVersion: apps/v1
kind: Deployment
metadata: {{name: a-name-that-makes-every-report-long-{number:0>150}, namespace: shop}}
spec:
  replicas: {replicas}
  selector: {{matchLabels: {{app: web}}}}
  template:
    metadata: {{labels: {{app: web}}}}
    spec:
      containers:
      - name: web
        image: example.com/web:1
        envFrom: [{{configMapRef: {{name: absent}}}}]
        env:
{env}"
        )
    };
    (0..count).map(deployment).collect()
}

/// The command must print more than a pipe holds, so that it is still there to be asked once it has begun to print.
fn peak_bytes(scratch: &Scratch, line: &str) -> usize {
    let mut command = dryrig_command();
    command.current_dir(scratch.path("")).args(words(line));
    // Huge pages and further threads add amounts that vary from run to run.
    command.envs([("MIMALLOC_ALLOW_THP", "0"), ("RAYON_NUM_THREADS", "1")]);
    let mut child = command
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    let status = fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
    child.kill().unwrap();
    child.wait().unwrap();
    let (_, from_peak) = status.split_once("VmHWM:").unwrap();
    let kibibytes: usize = words(from_peak)[0].parse().unwrap();
    kibibytes * 1024
}

#[test]
fn more_input_takes_little_more_memory() {
    let [small, large] = OBJECT_COUNTS.map(|count| {
        let scratch = Scratch::new();
        scratch.write("new.yaml", deployments(count, 1));
        scratch.write("old.yaml", deployments(count, 2));
        scratch
    });
    let added_per_file = large.read("new.yaml").len() - small.read("new.yaml").len();
    for line in [
        "post-render new.yaml --label team=red --checksums",
        "validate new.yaml",
        "diff new.yaml --live old.yaml",
        "diff new.yaml --base old.yaml",
        "plan new.yaml --live old.yaml",
    ] {
        let added_input = added_per_file * line.matches(".yaml").count();
        let added_memory = peak_bytes(&large, line).saturating_sub(peak_bytes(&small, line));

        assert!(
            added_memory < MOST_BYTES_PER_INPUT_BYTE * added_input,
            "{line}: {added_input} more bytes of input take {added_memory} more"
        );
    }
}
