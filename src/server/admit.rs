//! A write to the cluster, in the order of the server's stages.

use serde_json::Value;

use super::admission_codes::{REFUSED_PODS, UNDECIDED_POLICY};
use super::carried;
use super::cluster::Cluster;
use super::codes::DROPPED_FIELD;
use super::live_index::Allocation;
use super::node::inspect;
use super::object::{Checker, Reading, dropped_field};
use super::offspring::{self, Offspring};
use super::plugins::{self, AdmissionView, Request};
use super::served::{self, Served};
use super::write::{Admission, Charge, Filled, Previous, Write};
use super::{custom, rules, warnings};
use crate::diagnostic::{Diagnostic, Severity};
use crate::object::Object;
use crate::path::FieldPath;
use crate::schema::codes::UNKNOWN_FIELD;
use crate::schema::{dropping, lifecycle};

/// A label's value has at most 63 characters, and the controller adds a dash and a hash of up to ten to the name.
const LONGEST_STATEFUL_SET_NAME: usize = 52;

impl Cluster<'_> {
    /// Judges one write by itself, less what the user has allowed. A [`Ledger`](super::Ledger) then adds up several.
    pub fn admit(&self, write: Write<'_>) -> Admission {
        let old = self.stored_before(write.previous);
        let (mut admission, accepted) = self.run_stages(write, old.as_ref());
        if let Some(body) = accepted {
            self.add_warnings(write.new, &body, &mut admission);
            self.admit_offspring(write, &body, &mut admission);
            self.give_credit(write, old.as_ref(), &mut admission);
            if write.new.is("", "Service") {
                record_allocations(&body, write.previous.stored(), &mut admission);
            }
        }
        let problems = std::mem::take(&mut admission.problems).into_iter();
        let located =
            problems.map(|problem| write.new.locate(with_filler(problem, &admission.filled)));
        admission.problems = self.policy().judge_findings(located.collect());
        admission
    }

    /// The answer with no locations yet, and the body that would be stored if the write is accepted.
    fn run_stages(&self, write: Write<'_>, old: Option<&Object>) -> (Admission, Option<Value>) {
        let checker = Checker::new(self.catalog());
        let mut admission = Admission::default();
        let Some(mut reading) = checker.read(write.new, &mut admission) else {
            return (admission, None);
        };
        if let Some(old) = old {
            carried::carry_over(&mut reading.body, old);
            if let Previous::Manifest(earlier) = write.previous {
                carried::keep_string_data(&mut reading.body, earlier, old);
            }
        }
        let request = Request::of(write, old.map(Object::body), self);
        plugins::mutate(&request, &mut reading.body, &mut admission);

        let dropped = checker.drop_gated(write.new, &mut reading, old);
        admission.problems.extend(dropped);

        let found = self.validate(write, &reading, old, &checker, &mut admission.gaps);
        let is_invalid = self.refuses_any(&found);
        admission.problems.extend(found);
        if let Some(resource) = reading
            .resource
            .filter(|resource| resource.custom.is_some())
        {
            let pruned =
                custom::pruned_fields(write.new.body(), resource.shape, &admission.problems);
            admission.problems.extend(pruned);
        }
        let view = AdmissionView::of(&request, &reading.body);
        if !is_invalid {
            plugins::validate(&view, &mut admission);
        }
        plugins::name_those_not_run(&view, &mut admission);
        admission.gaps.extend(plugins::unlisted(&request));
        let is_accepted = !self.refuses_any(&admission.problems);
        (admission, is_accepted.then_some(reading.body))
    }

    fn refuses_any(&self, problems: &[Diagnostic]) -> bool {
        problems
            .iter()
            .any(|problem| problem.severity() == Severity::Error && !self.policy().allows(problem))
    }

    /// The kind's own validation, of a new object or of an update.
    fn validate(
        &self,
        write: Write<'_>,
        reading: &Reading<'_>,
        old: Option<&Object>,
        checker: &Checker<'_>,
        gaps: &mut Vec<Diagnostic>,
    ) -> Vec<Diagnostic> {
        let Some(resource) = reading.resource else {
            return Vec::new();
        };
        if let Some(version) = resource.custom {
            let subject = custom::Subject {
                write,
                body: &reading.body,
                old: old.map(Object::body),
                version,
                has_status: resource.has_status,
            };
            return subject.validate(checker.versions(), gaps);
        }
        let mut problems = checker.validate_builtin(write.new, reading);
        if let Some(stored) = write.previous.stored().filter(|_| !problems.is_empty()) {
            let standing = checker.problems_of_builtin(stored);
            problems.retain(|problem| !is_ratcheted(problem, &standing, &reading.body, stored));
        }
        if let Some(old) = old {
            problems.retain(|problem| !rules::is_for_creation_only(write.new, problem));
            problems.extend(self.refused_changes(&reading.body, old));
        }
        problems
    }

    fn add_warnings(&self, object: &Object, body: &Value, admission: &mut Admission) {
        let checker = Checker::new(self.catalog());
        if self
            .release()
            .served(object.api_version(), object.kind())
            .is_some()
        {
            admission
                .problems
                .extend(inspect(body, checker.versions(), |root| {
                    warnings::of_builtin(object, root)
                }));
        } else if let Some(kind) = self.catalog().custom_kind(object.group(), object.kind()) {
            admission.problems.extend(custom::deprecation(kind, object));
        }
        if object.is("apps", "StatefulSet") && object.name().len() > LONGEST_STATEFUL_SET_NAME {
            let message = format!(
                "its pods would be refused: a name of more than {LONGEST_STATEFUL_SET_NAME} characters makes their label `controller-revision-hash` too long"
            );
            admission.problems.push(
                Diagnostic::warning(REFUSED_PODS, message).on_field(FieldPath::of("metadata.name")),
            );
        }
    }

    /// Puts what a workload's controller will make through the same stages. The most that this gives is warnings.
    fn admit_offspring(&self, write: Write<'_>, body: &Value, admission: &mut Admission) {
        for mut made in offspring::of(write.new, body) {
            let inherited = write.unknowns.iter().filter_map(|(path, unknown)| {
                Some((
                    FieldPath::root().join(path.below(&made.template)?),
                    *unknown,
                ))
            });
            made.unknowns.extend(inherited.collect::<Vec<_>>());
            let (own, _) = self.run_stages(write_of(&made), None);
            for problem in own.problems {
                // The workload's own check has reported it, or a CRD has let it through to be dropped.
                if problem.is(UNKNOWN_FIELD) || self.policy().allows(&problem) {
                    continue;
                }
                let moved = as_of_offspring(with_filler(problem, &own.filled), &made);
                let is_same = |other: &Diagnostic| {
                    other.path() == moved.path() && moved.message().ends_with(other.message())
                };
                if !admission.problems.iter().any(is_same) {
                    admission.problems.push(moved);
                }
            }
            let noun = noun_of(&made);
            let gaps = own.gaps.into_iter();
            admission.gaps.extend(gaps.map(|gap| {
                let message = format!("for its {noun}, {}", gap.message());
                gap.with_message(message)
            }));
            admission.charges.extend(
                own.charges
                    .into_iter()
                    .map(|charge| times(charge, made.count)),
            );
        }
    }

    /// Takes off the charges what a quota has already counted: the pods of the old revision, and an object that is replaced.
    fn give_credit(&self, write: Write<'_>, old: Option<&Object>, admission: &mut Admission) {
        let earlier = match write.previous {
            _ if admission.charges.is_empty() => return,
            Previous::Replaced(replaced) => {
                admission.charges.extend(plugins::charges(
                    &Request::of(write, None, self),
                    &replaced.view().value(),
                    -1,
                ));
                Some(replaced)
            }
            _ => old,
        };
        for made in earlier
            .map(|earlier| offspring::of(write.new, &earlier.view().value()))
            .unwrap_or_default()
        {
            let (own, _) = self.run_stages(write_of(&made), None);
            admission.charges.extend(
                own.charges
                    .into_iter()
                    .map(|charge| times(charge, -made.count)),
            );
        }
    }

    /// A warning for each field of a manifest that the target would drop.
    pub fn dropped_fields(&self, manifest: &Object, old: Option<&Object>) -> Vec<Diagnostic> {
        let Some(resource) = self
            .release()
            .served(manifest.api_version(), manifest.kind())
        else {
            return Vec::new();
        };
        let dropped =
            dropping::to_be_dropped(manifest.body(), resource.shape, old.map(Object::body));
        let warning = |field| manifest.locate(dropped_field(field, self.release().features()));
        dropped.into_iter().map(warning).collect()
    }

    /// Why the target release does not serve this object's built-in API, if it does not.
    pub fn unserved_api(&self, object: &Object) -> Option<Diagnostic> {
        let api = lifecycle::find(object.api_version(), object.kind())?;
        if api.is_served_by(self.version()) {
            return None;
        }
        match served::lookup(object, self.catalog()) {
            Served::No(problem) => Some(object.locate(problem)),
            _ => None,
        }
    }
}

fn write_of(made: &Offspring) -> Write<'_> {
    Write {
        new: &made.object,
        previous: Previous::None,
        unknowns: &made.unknowns,
    }
}

fn noun_of(made: &Offspring) -> &'static str {
    match made.object.kind() {
        "Pod" => "pods",
        "Job" => "Jobs",
        _ => "claims",
    }
}

fn times(charge: Charge, count: i128) -> Charge {
    Charge {
        amount: charge.amount.saturating_mul(count),
        is_for_offspring: true,
        ..charge
    }
}

/// Moves a problem of a pod or a claim to its template.
fn as_of_offspring(problem: Diagnostic, made: &Offspring) -> Diagnostic {
    let noun = noun_of(made);
    let path = made.template.join(problem.path().segments());
    let moved = if problem.severity() == Severity::Error {
        let message = format!(
            "its {noun} would be refused: {} ({})",
            problem.message(),
            problem.code()
        );
        let warning = Diagnostic::warning(REFUSED_PODS, message);
        problem
            .help()
            .into_iter()
            .fold(warning, Diagnostic::with_help)
    } else if problem.is(UNDECIDED_POLICY) || problem.is(DROPPED_FIELD) {
        let message = format!("for its {noun}, {}", problem.message());
        problem.with_message(message)
    } else {
        problem
    };
    moved.on_field(path)
}

/// Says where a value comes from, if admission has filled it in beside the field at fault.
fn with_filler(mut problem: Diagnostic, filled: &[Filled]) -> Diagnostic {
    let own = problem.path().segments();
    // A container's request and its limit of one resource differ only in their last step but one.
    let is_related = |filled: &&Filled| {
        let other = filled.path.segments();
        let holder = own.len().saturating_sub(2);
        own.len() == other.len() && own.last() == other.last() && own[..holder] == other[..holder]
    };
    if let Some(filled) = filled.iter().find(is_related) {
        let help = format!(
            "{} sets `{}` to {}",
            filled.source, filled.path, filled.value
        );
        problem.add_help(&help);
    }
    problem
}

fn record_allocations(service: &Value, stored: Option<&Object>, admission: &mut Admission) {
    admission.allocations = Allocation::of_service(service);
    for (held, _) in stored
        .map(|stored| Allocation::of_service(stored.body()))
        .unwrap_or_default()
    {
        if admission
            .allocations
            .iter()
            .all(|(wanted, _)| *wanted != held)
        {
            admission.released.push(held);
        }
    }
}

/// Whether the stored object has this very problem. The server has accepted it, and so lets an update keep it.
fn is_ratcheted(problem: &Diagnostic, standing: &[Diagnostic], new: &Value, old: &Object) -> bool {
    let path = problem.path();
    let value = path.get(new);
    let is_container = value.is_some_and(|value| value.is_object() || value.is_array());
    let is_unchanged = is_container || value == path.get(old.body());
    is_unchanged
        && standing
            .iter()
            .any(|other| other.code() == problem.code() && other.path() == path)
}
