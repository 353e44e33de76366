//! Times dryrig beside kustomize, yq and kubectl on generated input. `docs/speed.md` has the figures and the method.
//!
//! With `--smoke` it runs each measurement once on tiny input, which only shows that the benchmark works.

mod input;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../tests/suite/support/mod.rs"]
mod support;

use std::process::{Command, Stdio};
use std::time::Instant;
use std::{env, process};

use serde_json::{Value, json};
use support::cluster::Cluster;
use support::{BINARY, Run, Scratch, repository};
use wait4::Wait4;

/// Makes this program the launcher of another.
const RUN_ONE: &str = "--run-one";

struct Cost {
    milliseconds: f64,
    peak_mib: u64,
}

struct Bench {
    cluster: Cluster,
    scratch: Scratch,
    is_smoke: bool,
}

impl Bench {
    fn size(&self, full: usize) -> usize {
        if self.is_smoke {
            full.div_ceil(100)
        } else {
            full
        }
    }

    /// The median run of a whole process, with its output discarded.
    fn measure(&self, runs: usize, program: &str, args: &[&str], exit: i32) -> Cost {
        let run = |_| {
            let mut command = self
                .cluster
                .command(env::current_exe().unwrap().to_str().unwrap());
            command.args([RUN_ONE, program]).args(args);
            let printed = Run::of(command, "").exits(exit).stdout;
            let (milliseconds, peak_mib) = printed.trim().split_once(' ').unwrap();
            Cost {
                milliseconds: milliseconds.parse().unwrap(),
                peak_mib: peak_mib.parse().unwrap(),
            }
        };
        let mut costs: Vec<Cost> = (0..self.size(runs)).map(run).collect();
        costs.sort_by(|a, b| a.milliseconds.total_cmp(&b.milliseconds));
        costs.swap_remove(costs.len() / 2)
    }

    fn dryrig(&self, args: &[&str], exit: i32) -> Cost {
        self.measure(11, BINARY, args, exit)
    }

    fn start_up(&self) {
        let ours = self.measure(
            51,
            BINARY,
            &[
                "render",
                repository("fixtures/apps/guestbook").to_str().unwrap(),
            ],
            0,
        );
        row(
            "Render a small app",
            &ours,
            "kubectl version --client",
            &self.measure(21, "kubectl", &["version", "--client"], 0),
        );
    }

    fn labelling(&self, apps: &[Value]) {
        let crds: Vec<Value> = (0..self.size(25)).map(input::crd).collect();
        let text = input::stream(apps.iter().chain(&crds));
        let job = format!(
            "Label {} objects ({:.1} MB)",
            apps.len() + crds.len(),
            text.len() as f64 / 1e6
        );
        let stream = self.scratch.write("stream.yaml", text);
        self.scratch.write(
            "kustomization.yaml",
            "resources: [stream.yaml]\nlabels: [{pairs: {team: red}, includeTemplates: true}]\n",
        );
        let ours = self.dryrig(&["post-render", "--label", "team=red", &stream], 0);
        row(
            &job,
            &ours,
            "kustomize build",
            &self.measure(3, "kustomize", &["build", &self.scratch.path("")], 0),
        );
        row(
            &job,
            &ours,
            "yq",
            &self.measure(3, "yq", &[r#".metadata.labels.team = "red""#, &stream], 0),
        );
    }

    /// Returns the dump.
    fn diffing(&self, apps: &[Value]) -> Value {
        let manifests = input::stream(apps);
        self.cluster.create_namespace("demo");
        self.cluster.apply(&manifests, &["--server-side"]);
        let live = self.cluster.dump(&manifests, &[]);
        let (desired, dump) = (
            self.scratch.write("desired.yaml", manifests),
            self.scratch.write("live.yaml", input::stream([&live])),
        );
        let theirs = self.measure(3, "kubectl", &["diff", "--server-side", "-f", &desired], 0);
        row(
            &format!("Diff {} objects", apps.len()),
            &self.dryrig(&["diff", &desired, "--live", &dump], 0),
            "kubectl diff",
            &theirs,
        );
        live
    }

    /// `make` gives the manifests and the dump at a size.
    fn growth(
        &self,
        job: &str,
        largest: usize,
        exit: i32,
        make: impl Fn(usize) -> (String, String),
    ) {
        let [small, large] = [self.size(largest) / 10, self.size(largest)].map(|size| {
            let (desired, live) = make(size);
            let (desired, live) = (
                self.scratch.write("desired.yaml", desired),
                self.scratch.write("live.yaml", live),
            );
            self.measure(5, BINARY, &["diff", &desired, "--live", &live], exit)
        });
        row(&format!("Diff {job}"), &large, "a tenth of that", &small);
    }
}

fn row(job: &str, ours: &Cost, peer: &str, theirs: &Cost) {
    let cell = |cost: &Cost| format!("{:.1} ms, {} MiB", cost.milliseconds, cost.peak_mib);
    let (ratio, verdict) = match theirs.milliseconds / ours.milliseconds {
        ratio if ratio >= 1.0 => (ratio, "as fast"),
        ratio => (1.0 / ratio, "as long"),
    };
    println!(
        "| {job} | {} | {peer} | {} | {ratio:.1}x {verdict} |",
        cell(ours),
        cell(theirs)
    );
}

/// A child starts with its parent's peak memory, so each is measured from a fresh, small parent.
fn run_one(program: &str, args: &[String]) -> ! {
    let start = Instant::now();
    let ended = Command::new(program)
        .args(args)
        .stdout(Stdio::null())
        .spawn()
        .unwrap()
        .wait4()
        .unwrap();
    println!(
        "{} {}",
        start.elapsed().as_secs_f64() * 1e3,
        ended.rusage.maxrss >> 20
    );
    process::exit(ended.status.code().unwrap_or(-1))
}

fn main() {
    let args: Vec<String> = env::args().collect();
    if let [_, flag, program, args @ ..] = &args[..]
        && flag == RUN_ONE
    {
        run_one(program, args);
    }
    let bench = Bench {
        cluster: Cluster::start(),
        scratch: Scratch::new(),
        is_smoke: args.iter().any(|arg| arg == "--smoke"),
    };
    println!("| Job | dryrig | Beside | Which takes | Ratio |\n|---|---|---|---|---|");
    bench.start_up();
    let apps: Vec<Value> = (0..bench.size(180))
        .flat_map(|number| input::app(&format!("app-{number}")))
        .collect();
    bench.labelling(&apps);
    let live = bench.diffing(&apps);

    let first_app = |objects: &[Value]| objects[..input::APP_SIZE].to_vec();
    let (desired, items) = (
        input::stream(&first_app(&apps)),
        serde_yaml::to_string(&first_app(live["items"].as_array().unwrap())).unwrap(),
    );
    let copies = |text: &str, size: usize| {
        (0..size / input::APP_SIZE)
            .map(|copy| text.replace("app-0", &format!("app-{copy}")))
            .collect::<String>()
    };
    bench.growth("50,000 objects", 50_000, 0, |size| {
        (
            copies(&desired, size),
            format!(
                "apiVersion: v1\nkind: List\nitems:\n{}",
                copies(&items, size)
            ),
        )
    });
    bench.growth("a reversed 10,000-item list", 10_000, 1, |size| {
        let reversed: Value = input::env(size)
            .as_array()
            .unwrap()
            .iter()
            .rev()
            .map(|item| json!({"name": item["name"], "value": "old"}))
            .collect();
        (
            input::stream([&input::deployment("big", input::env(size))]),
            input::stream([&input::deployment("big", reversed)]),
        )
    });
}
