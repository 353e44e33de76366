//! One App, from its layers to a config that has none.

use std::sync::LazyLock;

use serde_json::Value;

use super::flatten::Sources;
use super::merge::merge;
use super::node::Node;
use super::route::{ENVIRONMENTS, Route};
use super::{near_misses, partial, parts};
use crate::config::app::App;
use crate::config::check::{self, Nulls};
use crate::config::{codes, schema};
use crate::diagnostic::{Code, Diagnostic, Diagnostics, Severity};
use crate::object::{Object, ValueExt};
use crate::path::FieldPath;

const DEFAULTS: &str = "spec.defaults";

static LAYER_SCHEMA: LazyLock<Value> = LazyLock::new(partial::of_layers);

pub fn has_layers(app: &Object) -> bool {
    let spec = app.body().at("spec");
    spec.get("environments").is_some() || spec.get("defaults").is_some()
}

/// The App with this environment and then its defaults merged in.
///
/// Each layer is checked as it is written, so a fault is reported once, and also in an environment that is not chosen.
/// What is faulty is mended, so that the later stages can report their problems in the same run.
pub fn resolve(app: &Object, environment: Option<&str>, diagnostics: &mut Diagnostics) -> Object {
    let mut body = app.body().clone();
    let mut faults = Vec::new();
    for problem in check::mend(&mut body, &LAYER_SCHEMA, Nulls::Keep) {
        faults.push(problem.located(app.origin()));
    }

    let mut merged = with_environment(body, environment);
    if let Some(spec) = merged.get_mut("spec")
        && let Some(defaults) = spec.take("defaults")
        && !defaults.is_removal()
        && !parts::apply_defaults(&defaults, spec)
    {
        diagnostics.push(unused_defaults(app));
    }
    let mut sources = Sources::default();
    let mut body = sources.flatten(merged, &FieldPath::root(), &Route::root());
    report_idle_removals(&sources, app, diagnostics);
    report_blank_removals(&sources, app, diagnostics);
    if let Some(name) = environment {
        diagnostics.extend(near_misses::in_environment(app, name));
    }
    let origin = app.origin().clone().merged(sources.moved, app.namespace());

    if !faults.is_empty() {
        // A faulty value is gone by now, and must not be reported again as a missing one.
        for problem in check::mend(&mut body, &schema::of::<App>(), Nulls::Drop) {
            let fault = problem.located(&origin);
            let is_its_cause = |earlier: &Diagnostic| fault.path().below(earlier.path()).is_some();
            if !faults.iter().any(is_its_cause) {
                faults.push(fault);
            }
        }
    }
    diagnostics.extend(faults);
    Object::new(body, origin)
}

fn with_environment(mut body: Value, environment: Option<&str>) -> Node {
    let mut environments = body.take_at(ENVIRONMENTS).unwrap_or_default();
    let base = Node::read(body, FieldPath::root(), &Route::root());
    let Some(name) = environment else {
        return base;
    };
    let Some(Value::Object(mut changes)) = environments.get_mut(name).map(Value::take) else {
        return base;
    };
    // No App can do without `metadata` or `spec`, so an empty one is a heading with no changes below it.
    changes.retain(|_, section| !section.is_null());
    let written = FieldPath::of(ENVIRONMENTS).key(name);
    let layer = Node::read(Value::Object(changes), written, &Route::root());
    merge(base, layer, &Route::root())
}

fn unused_defaults(app: &Object) -> Diagnostic {
    let message = "this App has no operator or workload that takes defaults";
    warning(
        app,
        codes::UNUSED_DEFAULTS,
        &FieldPath::of(DEFAULTS),
        message,
    )
}

/// Outside an environment, a key with nothing after it is as good as left out, so only a deletion can be a mistake.
fn report_idle_removals(sources: &Sources, app: &Object, diagnostics: &mut Diagnostics) {
    let environments = FieldPath::of(ENVIRONMENTS);
    let nulls = sources
        .idle_nulls
        .iter()
        .filter(|path| path.below(&environments).is_some());
    for path in nulls.chain(&sources.idle_deletions) {
        let problem = warning(app, codes::NOTHING_REMOVED, path, "this removes nothing");
        diagnostics.push(problem.with_help("check its spelling, or leave it out"));
    }
}

/// A key goes blank when its last line is commented out, and that must not take a workload or its limits away.
fn report_blank_removals(sources: &Sources, app: &Object, diagnostics: &mut Diagnostics) {
    for path in &sources.removals {
        if app.origin().is_blank(path) {
            let message = "this key has nothing after it, which would remove what it inherits";
            let problem = app.origin().error(codes::BLANK_REMOVAL, path, message);
            let help = "delete the key to change nothing, or write `null` to remove it";
            diagnostics.push(problem.with_help(help));
        }
    }
}

fn warning(app: &Object, code: Code, written: &FieldPath, message: &str) -> Diagnostic {
    app.origin()
        .diagnostic(code, Severity::Warning, written, message)
}
