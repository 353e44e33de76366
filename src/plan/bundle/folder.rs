//! Lays out the folder, and writes the lines of the two scripts.

use foldhash::HashMap;

use super::heirs::Succession;
use super::step_files::{ScriptCall, StepFiles};
use crate::diagnostic::{Diagnostics, Failed};
use crate::drift::{Comparison, Entry};
use crate::kube::GroupKind;
use crate::object::file_name::file_stem;
use crate::object::{Object, ValueExt};
use crate::path::FieldPath;
use crate::plan::codes;
use crate::plan::schema_change::SchemaChange;
use crate::plan::steps::{Action, OperatorStorage, Plan, PodFilter};

const COMMON_FUNCTIONS: &str = include_str!("../scripts/common.sh");
const APPLY_FUNCTIONS: &str = include_str!("../scripts/apply.sh");
const UNDO_FUNCTIONS: &str = include_str!("../scripts/undo.sh");

pub struct BundleFile {
    /// Relative, with `/` between its parts.
    pub path: String,
    pub content: String,
    pub is_script: bool,
}

impl BundleFile {
    fn data(path: impl Into<String>, content: impl Into<String>) -> Self {
        Self {
            path: path.into(),
            content: content.into(),
            is_script: false,
        }
    }

    fn script(path: &str, digest: &str, functions: &str, calls: &str) -> Self {
        Self {
            path: path.into(),
            content: format!(
                "#!/bin/sh\n# Plan {digest}\n{COMMON_FUNCTIONS}\n{functions}\n{calls}"
            ),
            is_script: true,
        }
    }
}

/// Take it before Secrets are masked, and only of a plan that is not blocked.
pub fn bundle(
    plan: &Plan<'_>,
    comparison: Comparison<'_>,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<BundleFile>, Failed> {
    require_stamps(plan, diagnostics)?;
    let mut files = vec![
        BundleFile::data("lib/json.awk", include_str!("../scripts/json.awk")),
        BundleFile::data("lib/values.awk", include_str!("../scripts/values.awk")),
        BundleFile::data("lib/owners.awk", include_str!("../scripts/owners.awk")),
        BundleFile::data("lib/main.awk", include_str!("../scripts/main.awk")),
    ];
    let new_apis = new_apis(plan);
    let succession = Succession::of(&plan.drift, comparison);
    let narrowed_kinds = narrowed_kinds(plan);
    let total = plan.steps().count();
    let width = total.to_string().len();
    let mut checks = String::new();
    let mut actions = String::new();
    let mut reversals = Vec::new();
    let mut repeats = String::new();
    for (number, (step, entry)) in (1..).zip(plan.steps()) {
        let folder = format!("{number:0width$}-{}", file_stem(&entry.identity));
        let object = entry.identity.to_string();
        let new_api = new_apis.get(&(entry.api_version.clone(), entry.identity.kind.as_str()));
        let heirs = succession.heirs_of(entry, &plan.drift);
        let written = StepFiles::of(step, entry, &plan.drift, &heirs);

        // kubectl cannot ask for a resource whose API is not served yet.
        if new_api.is_none() {
            checks += &line("expect", &[&folder, &object, resource_version(entry)]);
        }
        if let Some(OperatorStorage::Claim(ending_pods)) = &step.operator_storage {
            let mut words = vec![folder.clone(), object.clone(), entry.identity.name.clone()];
            words.extend(ending_pods.iter().map(kubectl_flag));
            checks += &line("expect_unused", &words);
        }
        let progress = format!("[{number}/{total}] {} {object}", step.action.word());
        actions += "\n";
        actions += &line("start", &[&folder, &progress]);
        for call in &written.apply {
            actions += &line(call.function, call.arguments.as_slice());
        }
        reversals.push(undo_line(&written.undo, &folder, &object, new_api));
        if step.action == Action::Patch
            && narrowed_kinds.contains(&GroupKind::of_identity(&entry.identity))
        {
            repeats += &line("again", &[&folder, &object, "unpatch"]);
        }
        for (name, content) in written.files {
            files.push(BundleFile::data(format!("steps/{folder}/{name}"), content));
        }
    }
    reversals.reverse();
    let apply = format!("{checks}begin\n{actions}");
    let undo = format!("begin\n{}{repeats}finish\n", reversals.concat());
    files.push(BundleFile::script(
        "apply.sh",
        &plan.digest,
        APPLY_FUNCTIONS,
        &apply,
    ));
    files.push(BundleFile::script(
        "undo.sh",
        &plan.digest,
        UNDO_FUNCTIONS,
        &undo,
    ));
    Ok(files)
}

fn require_stamps(plan: &Plan<'_>, diagnostics: &mut Diagnostics) -> Result<(), Failed> {
    for live in plan.steps().filter_map(|(_, entry)| entry.live) {
        let metadata = &live.body()["metadata"];
        if metadata["resourceVersion"].text().is_empty() || metadata["uid"].text().is_empty() {
            let message = "the dump lacks this object's resourceVersion or uid";
            let problem = live.error(codes::DUMP_STRIPPED, &FieldPath::of("metadata"), message);
            diagnostics.push(problem.with_help(
                "the scripts need them to notice later changes; use kubectl's output as it is",
            ));
        }
    }
    diagnostics.check()
}

fn kubectl_flag(filter: &PodFilter) -> String {
    match filter {
        PodFilter::Named(name) => format!("--field-selector=metadata.name={name}"),
        PodFilter::Labelled(selector) => format!("--selector={selector}"),
    }
}

/// Empty if the object is missing.
fn resource_version<'e>(entry: &'e Entry<'_>) -> &'e str {
    entry.resource_version().unwrap_or_default()
}

/// The kinds whose CRDs lose fields in this plan.
fn narrowed_kinds<'p>(plan: &Plan<'p>) -> Vec<GroupKind<'p>> {
    let changes = plan
        .steps()
        .filter_map(|(_, entry)| SchemaChange::of(entry, &plan.drift));
    changes
        .filter(|change| !change.dropped.is_empty())
        .map(|change| change.kind)
        .collect()
}

/// A version of a CRD that is served only once the plan has run.
struct NewApi<'p> {
    crd: &'p str,
    version: &'p str,
}

/// The APIs that the plan adds, by `apiVersion` and kind.
fn new_apis<'p>(plan: &'p Plan<'_>) -> HashMap<(String, &'p str), NewApi<'p>> {
    let mut apis = HashMap::default();
    for (_, entry) in plan.steps() {
        let Some(crd) = entry.desired.filter(|object| object.is_crd()) else {
            continue;
        };
        let spec = &crd.body()["spec"];
        let served_before = entry.live.map(served_versions).unwrap_or_default();
        for version in served_versions(crd) {
            if !served_before.contains(&version) {
                let api_version = format!("{}/{version}", spec["group"].text());
                apis.insert(
                    (api_version, spec.at("names.kind").text()),
                    NewApi {
                        crd: crd.name(),
                        version,
                    },
                );
            }
        }
    }
    apis
}

fn served_versions(crd: &Object) -> Vec<&str> {
    let versions = crd.body().at("spec.versions").items().iter();
    versions
        .filter(|version| version["served"] == true)
        .map(|version| version["name"].text())
        .collect()
}

fn undo_line(
    call: &ScriptCall,
    folder: &str,
    object: &str,
    new_api: Option<&NewApi<'_>>,
) -> String {
    let mut words = vec![folder, object, call.function];
    words.extend(call.arguments.iter().map(String::as_str));
    if let (Some(api), "uncreate") = (new_api, call.function) {
        words.extend([api.crd, api.version]);
    }
    line("attempt", &words)
}

/// One call of a shell function.
fn line(function: &str, arguments: &[impl AsRef<str>]) -> String {
    let mut line = function.to_owned();
    for argument in arguments {
        line.push(' ');
        line += &quoted(argument.as_ref());
    }
    line + "\n"
}

/// One shell word that is this text, whatever it holds.
fn quoted(text: &str) -> String {
    let on_one_line = text.replace(char::is_control, " ");
    format!("'{}'", on_one_line.replace('\'', r"'\''"))
}
