//! In a Secret or an App, only what is known to be safe is shown, whatever slip the manifest has.

mod cases;
mod misplaced;
mod random;
mod slips;

use crate::support::{Run, Scratch, dryrig};

/// It reads as an ordinary word, so nothing but its place can tell that it is a secret.
const CANARY: &str = "Canary";
/// The objects that the manifests of these tests are compared with.
const LIVE: &str = "\
apiVersion: v1
kind: Secret
metadata: {name: db, namespace: shop, labels: {app: old}}
data: {password: b2xk, gone: b2xk}
";

/// Runs the commands on a manifest, and fails if any of them shows or stores the canary. Returns `validate`'s run.
#[track_caller]
fn assert_stays_secret(manifest: &str) -> Run {
    let scratch = Scratch::new();
    let live = scratch.write("live.yaml", LIVE);
    let snapshot = scratch.path("a.snap");
    let check = |what: &str, text: &str| {
        assert!(
            !text.contains(CANARY) && !text.contains("panicked"),
            "{what} shows:\n{text}\nfor:\n{manifest}"
        );
    };
    let report = |args: &[&str]| {
        let run = dryrig(args, manifest);
        check(args[0], &run.stdout);
        check(args[0], &run.stderr);
        run
    };

    let validated = report(&["validate"]);
    dryrig(&["snapshot", &snapshot, "--update"], LIVE).exits(0);
    if report(&["snapshot", &snapshot, "--update"]).code != Some(0) {
        // No command can read the manifest, so all of them have the same to say.
        return validated;
    }
    check("the snapshot", &scratch.read("a.snap"));
    report(&["snapshot", &snapshot]).exits(0);
    report(&["diff", "-", "--live", &live, "-n", "shop", "-o", "json"]);
    report(&["plan", "-", "--live", &live, "-n", "shop"]);
    // The manifests that this prints are meant to hold the values.
    check(
        "post-render",
        &dryrig(&["post-render", "--label", "a=b"], manifest).stderr,
    );
    validated
}
