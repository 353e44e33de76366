//! Seeded slips in manifests that hold the canary wherever a secret can stand.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{RngSeed, TestRunner};

use super::assert_stays_secret;
use super::slips::SLIPS;

const SECRET: &str = "\
apiVersion: v1
kind: Secret
metadata:
  name: db
  labels:
    app: shop
type: Opaque
data:
  password: Canary00
stringData:
  API_TOKEN: Canary
  app.yaml: |
    host: Canary
    login: {user: Canary}
";

const LIST: &str = "\
apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: Secret
  metadata:
    name: db
  data: {password: &shared Canary00, again: *shared}
- apiVersion: v1
  kind: Secret
  metadata:
    name: other
    annotations:
      note: plain
  stringData:
    url: postgres://shop:Canary@db
";

const APP: &str = "\
apiVersion: dryrig/v1
kind: App
metadata:
  name: shop
spec:
  workload:
    containers:
    - name: web
      image: web:1
    registryCredentials:
    - registry: registry.example
      username: ci
      password: Canary
  secrets:
  - name: db
    key: password
    value: Canary
  - {name: db, key: token, value: Canary}
  resources:
  - apiVersion: v1
    kind: Secret
    metadata:
      name: other
    stringData:
      login: Canary
  transforms:
    patches:
    - target: {kind: Secret}
      patch:
        stringData: {added: Canary}
    - target: {name: db}
      patch: |
        - op: add
          path: /data/more
          value: Canary00
";

/// Fails unless at least this share of the manifests still gets past the parser, and has a problem reported.
const LEAST_REPORTED_PERCENT: usize = 20;

fn slips_reveal_nothing(manifest: &str, cases: u32) {
    let config = ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..ProptestConfig::default()
    };
    let reported = std::cell::Cell::new(0);
    let slips = prop::collection::vec((select(SLIPS), any::<Index>()), 1..=2);
    let outcome = TestRunner::new(config).run(&slips, |slips| {
        let mut lines: Vec<String> = manifest.lines().map(str::to_owned).collect();
        for (slip, place) in slips {
            let at = place.index(lines.len());
            slip.apply(&mut lines, at);
        }
        let run = assert_stays_secret(&(lines.join("\n") + "\n"));
        let has_excerpt = format!("{}{}", run.stdout, run.stderr).contains('^');
        reported.set(reported.get() + usize::from(has_excerpt));
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
    assert!(
        100 * reported.get() >= LEAST_REPORTED_PERCENT * cases as usize,
        "only {} of {cases} cases had an excerpt",
        reported.get()
    );
}

#[test]
fn in_a_secret() {
    slips_reveal_nothing(SECRET, 80);
}

#[test]
fn in_a_list_of_secrets() {
    slips_reveal_nothing(LIST, 60);
}

#[test]
fn in_an_app() {
    slips_reveal_nothing(APP, 80);
}
