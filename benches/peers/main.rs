//! Times dryrig beside kustomize, yq and kubectl on generated input. `docs/speed.md` has the figures and the method.
//!
//! With `--resources FOLDER` it times only the validation of that folder's CRDs and custom resources.
//! With `--smoke` it runs each measurement once on tiny input, which only shows that the benchmark works.

mod input;
mod repository;
mod rules;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../tests/suite/support/mod.rs"]
mod support;

use std::collections::BTreeSet;
use std::process::{Command, Stdio};
use std::time::Instant;
use std::{env, process};

use serde_json::Value;
use support::cluster::Cluster;
use support::{BINARY, Run, Scratch};
use wait4::Wait4;

/// Makes this program the launcher of another.
const RUN_ONE: &str = "--run-one";

struct Cost {
    milliseconds: f64,
    peak_mib: u64,
}

/// The two sides of a diff, as text.
struct DiffInput {
    desired: String,
    live: String,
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

    /// The cost of one run of a whole process, with its output discarded.
    fn measure_once(&self, program: &str, args: &[&str], exit: i32) -> Cost {
        let launcher = env::current_exe().unwrap();
        let mut command = self.cluster.command(launcher.to_str().unwrap());
        command.args([RUN_ONE, program]).args(args);
        let printed = Run::of(command, "").exits(exit).stdout;
        let (milliseconds, peak_mib) = printed.trim().split_once(' ').unwrap();
        Cost {
            milliseconds: milliseconds.parse().unwrap(),
            peak_mib: peak_mib.parse().unwrap(),
        }
    }

    /// The cost of the median run.
    fn measure(&self, runs: usize, program: &str, args: &[&str], exit: i32) -> Cost {
        let mut costs = Vec::new();
        for _ in 0..self.size(runs) {
            costs.push(self.measure_once(program, args, exit));
        }
        costs.sort_by(|left, right| left.milliseconds.total_cmp(&right.milliseconds));
        costs.swap_remove(costs.len() / 2)
    }

    fn dryrig(&self, args: &[&str]) -> Cost {
        self.measure(11, BINARY, args, 0)
    }

    fn start_up(&self) {
        let app = support::repository("fixtures/apps/guestbook");
        let ours = self.measure(51, BINARY, &["render", app.to_str().unwrap()], 0);
        let kubectl = self.measure(21, "kubectl", &["version", "--client"], 0);
        print_row(
            "Render a small app",
            &ours,
            "kubectl version --client",
            &kubectl,
        );
    }

    fn labelling(&self, apps: &[Value]) {
        let crds: Vec<Value> = (0..self.size(25)).map(input::crd).collect();
        let text = input::stream(apps.iter().chain(&crds));
        let count = apps.len() + crds.len();
        let megabytes = text.len() as f64 / 1e6;
        let job = format!("Label {count} objects ({megabytes:.1} MB)");
        let stream = self.scratch.write("stream.yaml", text);
        self.scratch.write(
            "kustomization.yaml",
            "resources: [stream.yaml]\nlabels: [{pairs: {team: red}, includeTemplates: true}]\n",
        );

        let ours = self.dryrig(&["post-render", "--label", "team=red", &stream]);
        let kustomize = self.measure(3, "kustomize", &["build", &self.scratch.path("")], 0);
        print_row(&job, &ours, "kustomize build", &kustomize);
        let yq = self.measure(3, "yq", &[r#".metadata.labels.team = "red""#, &stream], 0);
        print_row(&job, &ours, "yq", &yq);
    }

    fn overlays(&self) {
        let apps = self.size(600 / repository::APP_KUSTOMIZATIONS);
        let folders = repository::write(&self.scratch, "fleet", apps);
        let overlay = folders.last().unwrap();
        let ours = self.measure(51, BINARY, &["build", overlay], 0);
        let kustomize = self.measure(21, "kustomize", &["build", overlay], 0);
        print_row("Build one overlay", &ours, "kustomize build", &kustomize);

        let ours = self.dryrig(&["validate", &self.scratch.path("fleet")]);
        let job = format!("Validate {} kustomizations", folders.len());
        print_row(
            &job,
            &ours,
            "kustomize build on each",
            &self.build_each(&folders),
        );
    }

    fn review(&self) {
        let apps = self.size(300 / repository::APP_KUSTOMIZATIONS);
        let mut overlays = Vec::new();
        for side in ["before", "after"] {
            overlays.extend(repository::write(&self.scratch, side, apps));
        }
        overlays.retain(|folder| !folder.ends_with("/base"));
        let edited = "after/app-0/staging/patch.yaml";
        self.scratch
            .write(edited, self.scratch.read(edited).replace("2Gi", "3Gi"));
        let [before, after] = ["before", "after"].map(|side| self.scratch.path(side));
        let ours = self.measure(5, BINARY, &["diff", &after, "--base", &before], 1);
        let job = format!("Review one line among {} overlays", overlays.len() / 2);
        print_row(
            &job,
            &ours,
            "kustomize build on both sides",
            &self.build_each(&overlays),
        );
    }

    fn generated_rules(&self) {
        let crds: Vec<Value> = (0..self.size(40)).map(rules::crd).collect();
        let resources: Vec<Value> = (0..self.size(400))
            .map(|number| rules::resource(number, crds.len()))
            .collect();
        self.scratch.write(
            "rules/all.yaml",
            input::stream(crds.iter().chain(&resources)),
        );
        self.rules(&self.scratch.path("rules"));
    }

    /// Both sides check the CRDs themselves, and then the resources against them.
    fn rules(&self, folder: &str) {
        let mut objects = Vec::new();
        for file in support::files_below(folder.as_ref()) {
            objects.extend(support::parse_yaml(&std::fs::read_to_string(file).unwrap()));
        }
        let namespaces: BTreeSet<&str> = objects
            .iter()
            .filter_map(|object| object["metadata"]["namespace"].as_str())
            .collect();
        for namespace in namespaces {
            self.cluster
                .kubectl(&["create", "namespace", namespace], "");
        }
        let crds: Vec<Value> = objects
            .iter()
            .filter(|object| support::is_crd(object))
            .cloned()
            .collect();
        self.cluster
            .apply(&support::list(&crds), &["--server-side"]);

        let dry_run = ["apply", "--server-side", "--dry-run=server", "-f", folder];
        // Real examples may hold an invalid one, which both sides must then refuse.
        let exit = i32::from(!self.cluster.kubectl(&dry_run, "").succeeded());
        let kubectl = self.measure(3, "kubectl", &dry_run, exit);
        let ours = self.measure(
            11,
            BINARY,
            &["validate", folder, "--allow", "duplicate-object"],
            exit,
        );
        let job = format!(
            "Validate {} CRDs with CEL rules and {} resources",
            crds.len(),
            objects.len() - crds.len()
        );
        print_row(&job, &ours, "kubectl apply --dry-run=server", &kubectl);
    }

    fn build_each(&self, folders: &[String]) -> Cost {
        let each: Vec<Cost> = folders
            .iter()
            .map(|folder| self.measure_once("kustomize", &["build", folder], 0))
            .collect();
        Cost {
            milliseconds: each.iter().map(|cost| cost.milliseconds).sum(),
            peak_mib: each.iter().map(|cost| cost.peak_mib).max().unwrap(),
        }
    }

    /// Installs the apps, times their diff, and returns the dump.
    fn diffing(&self, apps: &[Value]) -> Value {
        let manifests = input::stream(apps);
        self.cluster.create_namespace("demo");
        self.cluster.apply(&manifests, &["--server-side"]);
        let dump = self.cluster.dump(&manifests, &[]);
        let desired = self.scratch.write("desired.yaml", manifests);
        let live = self.scratch.write("live.yaml", input::stream([&dump]));

        let kubectl = self.measure(3, "kubectl", &["diff", "--server-side", "-f", &desired], 0);
        let ours = self.dryrig(&["diff", &desired, "--live", &live]);
        let job = format!("Diff {} objects", apps.len());
        print_row(&job, &ours, "kubectl diff", &kubectl);
        dump
    }

    fn many_objects(&self, apps: &[Value], dump: &Value) {
        self.growth("50,000 objects", 50_000, 0, |size| {
            fleet_of(apps, dump, size)
        });
    }

    /// Prints a table of its own, with each command's peak memory beside the size of its input.
    fn memory(&self, apps: &[Value], dump: &Value) {
        let input = fleet_of(apps, dump, self.size(50_000));
        let one_app = input::stream(&apps[..input::APP_SIZE]);
        let sizes = [&input.desired, &input.live].map(String::len);
        let desired = self.scratch.write("desired.yaml", input.desired);
        let live = self.scratch.write("live.yaml", input.live);
        let one_app = self.scratch.write("one.yaml", one_app);

        println!("\n| Job | Input | Peak memory | Ratio |\n|---|---|---|---|");
        let print = |job: &str, bytes: usize, args: &[&str]| {
            let peak_mib = self.measure(3, BINARY, args, 0).peak_mib;
            let input_mib = bytes as f64 / f64::from(1 << 20);
            let ratio = peak_mib as f64 / input_mib;
            println!("| {job} | {input_mib:.0} MiB | {peak_mib} MiB | {ratio:.1}x |");
        };
        let [desired_bytes, live_bytes] = sizes;
        let both_bytes = desired_bytes + live_bytes;
        print(
            "post-render",
            desired_bytes,
            &["post-render", "--label", "team=red", &desired],
        );
        print("validate", desired_bytes, &["validate", &desired]);
        print("diff", both_bytes, &["diff", &desired, "--live", &live]);
        print("plan", both_bytes, &["plan", &desired, "--live", &live]);
        print(
            "diff of one app",
            live_bytes,
            &["diff", &one_app, "--live", &live],
        );
    }

    fn long_list(&self) {
        self.growth("a reversed 10,000-item list", 10_000, 1, |size| DiffInput {
            desired: input::stream([&input::deployment("big", input::env(size))]),
            live: input::stream([&input::deployment("big", input::reversed_env(size))]),
        });
    }

    /// Compares a diff at its largest size with one at a tenth of that. `make` gives the input at a size.
    fn growth(&self, job: &str, largest: usize, exit: i32, make: impl Fn(usize) -> DiffInput) {
        let size = self.size(largest);
        let small = self.measure_diff(make(size / 10), exit);
        let large = self.measure_diff(make(size), exit);
        print_row(&format!("Diff {job}"), &large, "a tenth of that", &small);
    }

    fn measure_diff(&self, input: DiffInput, exit: i32) -> Cost {
        let desired = self.scratch.write("desired.yaml", input.desired);
        let live = self.scratch.write("live.yaml", input.live);
        self.measure(5, BINARY, &["diff", &desired, "--live", &live], exit)
    }
}

/// Copies of the first app, and of its objects in the dump, up to this many objects.
fn fleet_of(apps: &[Value], dump: &Value, size: usize) -> DiffInput {
    let first_app = input::stream(&apps[..input::APP_SIZE]);
    let live_objects = dump["items"].as_array().unwrap();
    let first_live_app = serde_yaml::to_string(&live_objects[..input::APP_SIZE]).unwrap();
    let items = input::copies(&first_live_app, size);
    DiffInput {
        desired: input::copies(&first_app, size),
        live: format!("apiVersion: v1\nkind: List\nitems:\n{items}"),
    }
}

fn print_row(job: &str, ours: &Cost, peer: &str, theirs: &Cost) {
    let speed_up = theirs.milliseconds / ours.milliseconds;
    let ratio = if speed_up >= 1.0 {
        format!("{speed_up:.1}x as fast")
    } else {
        format!("{:.1}x as long", 1.0 / speed_up)
    };
    println!(
        "| {job} | {} | {peer} | {} | {ratio} |",
        cell(ours),
        cell(theirs)
    );
}

fn cell(cost: &Cost) -> String {
    format!("{:.1} ms, {} MiB", cost.milliseconds, cost.peak_mib)
}

/// A child starts with its parent's peak memory, so each is measured from a fresh, small parent.
fn run_one(program: &str, args: &[String]) -> ! {
    let start = Instant::now();
    let mut command = Command::new(program);
    command.args(args).stdout(Stdio::null());
    let ended = command.spawn().unwrap().wait4().unwrap();
    let milliseconds = start.elapsed().as_secs_f64() * 1e3;
    let peak_mib = ended.rusage.maxrss >> 20;
    println!("{milliseconds} {peak_mib}");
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
    if let Some([_, folder]) = args.windows(2).find(|pair| pair[0] == "--resources") {
        return bench.rules(folder);
    }
    bench.start_up();
    let apps: Vec<Value> = (0..bench.size(180))
        .flat_map(|number| input::app(&format!("app-{number}")))
        .collect();
    bench.labelling(&apps);
    bench.overlays();
    bench.review();
    bench.generated_rules();
    let dump = bench.diffing(&apps);
    bench.many_objects(&apps, &dump);
    bench.long_list();
    bench.memory(&apps, &dump);
}
