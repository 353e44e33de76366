//! Admission of an object that SOPS has encrypted.
//!
//! Each encrypted value gets a stand-in that decodes, so that the rules run. What they then say is kept only if it
//! would hold whatever the real values are.

use foldhash::HashSet;
use serde_json::Value;

use super::codes;
use crate::cel::Unknown;
use crate::diagnostic::{Code, Diagnostic, Severity};
use crate::ecosystem::sops::{self, Plaintext};
use crate::object::{Object, ValueExt};
use crate::path::{FieldPath, Segment, Trail};
use crate::schema::codes::{
    DUPLICATE_ITEM, MISSING_FIELD, OUT_OF_RANGE, UNMET_SCHEMA_CHOICE, UNSUPPORTED_VALUE,
    WRONG_FORMAT, WRONG_LENGTH,
};
use crate::schema::{Scalar, Shape};
use crate::server::admission_codes::{
    CLASS_CONFLICT, MISSING_CLASS, OUTSIDE_LIMIT_RANGE, POD_SECURITY_VIOLATION,
    POD_SECURITY_WARNING, REFUSED_PODS, SERVER_WARNING,
};
use crate::server::rule_codes::{
    FORBIDDEN_FIELD, INVALID_VALUE, SELECTOR_MISMATCH, UNDECLARED_NAME, UNUSUAL_NODE_PORT,
};
use crate::server::{Admission, Cluster, Write};

/// Problems of the one value that they point at.
const OF_A_VALUE: [Code; 6] = [
    INVALID_VALUE,
    OUT_OF_RANGE,
    UNSUPPORTED_VALUE,
    UNUSUAL_NODE_PORT,
    WRONG_FORMAT,
    WRONG_LENGTH,
];
/// Problems that a built-in rule may find because of the value of some other field.
const BETWEEN_FIELDS: [Code; 6] = [
    DUPLICATE_ITEM,
    FORBIDDEN_FIELD,
    INVALID_VALUE,
    MISSING_FIELD,
    SELECTOR_MISMATCH,
    UNDECLARED_NAME,
];
/// Problems that admission finds by reading a setting, which may be an encrypted one.
const OF_SETTINGS: [Code; 7] = [
    CLASS_CONFLICT,
    MISSING_CLASS,
    OUTSIDE_LIMIT_RANGE,
    POD_SECURITY_VIOLATION,
    POD_SECURITY_WARNING,
    REFUSED_PODS,
    SERVER_WARNING,
];
/// Eight digits are at once a name, a label and base64.
const FIRST_STAND_IN: usize = 10_000_000;

/// The answer to a write that is made of an encrypted manifest, with the warning that marks it as checked by its keys alone.
pub fn admit(object: &Object, write: Write<'_>, cluster: &Cluster<'_>) -> Admission {
    if let Some(field) = sops::encrypted_identity(object) {
        return Admission::with_problems(vec![unidentified(object, &field)]);
    }
    let resource = cluster.resource_or_schemaless(object.api_version(), object.kind());
    let (readable, stand_ins) = StandIns::put_into(write.new, resource.shape, Amounts::Large);
    let unknowns: Vec<(FieldPath, Unknown)> = stand_ins
        .fields
        .iter()
        .map(|field| (field.clone(), Unknown::Encrypted))
        .collect();
    let admit = |new: &Object| {
        cluster.admit(Write {
            new,
            previous: write.previous,
            unknowns: &unknowns,
        })
    };
    let mut admission = admit(&readable);
    let problems = &mut admission.problems;
    problems.retain(|problem| !stand_ins.may_cause(problem));

    // A CRD's schema never judges one field by another, except in a choice.
    if resource.custom.is_none() && hides_settings(object) {
        problems.retain(|problem| !may_rest_on_another_field(problem, &readable));
        // One amount may be the limit of another. What is out of range at both extremes is so between them.
        let (with_zeros, _) = StandIns::put_into(write.new, resource.shape, Amounts::Zero);
        let others = admit(&with_zeros).problems;
        problems.retain(|problem| !problem.is(OUT_OF_RANGE) || others.contains(problem));
        problems.retain(|problem| !is_among(problem, &OF_SETTINGS));
        admission.forget_demands();
    }
    let message = "SOPS has encrypted it, so only its keys and clear-text values were checked";
    let block = FieldPath::of(sops::BLOCK);
    let mark = object.warning(codes::UNCHECKED_ENCRYPTED_VALUES, &block, message);
    admission.problems.push(mark);
    admission
}

/// It has no subject, which would only be ciphertext.
fn unidentified(object: &Object, field: &FieldPath) -> Diagnostic {
    let message = "SOPS has encrypted even this field, so the object was not checked";
    object
        .origin()
        .diagnostic(
            codes::UNCHECKED_ENCRYPTED_OBJECT,
            Severity::Warning,
            field,
            message,
        )
        .with_help(sops::IDENTITY_HELP)
}

fn may_rest_on_another_field(problem: &Diagnostic, object: &Object) -> bool {
    // A default may be a copy, as a Service's `targetPort` is of its `port`.
    let is_default = problem.path().get(object.body()).is_none();
    is_among(problem, &BETWEEN_FIELDS) || (is_default && is_among(problem, &OF_A_VALUE))
}

fn is_among(problem: &Diagnostic, codes: &[Code]) -> bool {
    codes.iter().any(|code| problem.is(*code))
}

/// Whether an encrypted value is more than a payload, so that the server or another object may depend on it.
pub fn hides_settings(object: &Object) -> bool {
    // Their one setting is a Secret's type, and a type that is unknown needs no keys.
    if object.is("", "Secret") || object.is("", "ConfigMap") {
        return false;
    }
    let mut fields = object.body().entries();
    fields.any(|(key, value)| {
        key != sops::BLOCK && holds_encrypted_setting(value, &Trail::Root.key(key))
    })
}

fn holds_encrypted_setting(value: &Value, trail: &Trail<'_>) -> bool {
    match value {
        _ if is_payload(trail) => false,
        Value::Object(map) => map
            .iter()
            .any(|(key, child)| holds_encrypted_setting(child, &trail.key(key))),
        Value::Array(items) => items
            .iter()
            .enumerate()
            .any(|(index, item)| holds_encrypted_setting(item, &trail.index(index))),
        _ => sops::plaintext_of(value).is_some_and(|plaintext| plaintext != Plaintext::Comment),
    }
}

/// Whether no rule about another field reads what stands here.
fn is_payload(trail: &Trail<'_>) -> bool {
    matches!(
        trail,
        Trail::Key(_, "args" | "command" | "image" | "replicas")
            | Trail::Key(Trail::Index(Trail::Key(_, "env"), _), "value")
    )
}

/// What stands in for an encrypted number or quantity.
#[derive(Clone, Copy)]
enum Amounts {
    Large,
    Zero,
}

struct StandIns {
    amounts: Amounts,
    /// The fields that hold one.
    fields: HashSet<FieldPath>,
}

impl StandIns {
    /// The object as the server would get it, with a stand-in for each encrypted value.
    fn put_into(object: &Object, shape: &Shape, amounts: Amounts) -> (Object, Self) {
        let mut readable = sops::without_bookkeeping(object);
        let mut stand_ins = Self {
            amounts,
            fields: HashSet::default(),
        };
        stand_ins.fill(readable.body_mut(), shape, &Trail::Root);
        (readable, stand_ins)
    }

    fn fill(&mut self, value: &mut Value, shape: &Shape, trail: &Trail<'_>) {
        match value {
            Value::Object(map) => {
                for (key, child) in map {
                    self.fill(child, shape.child(key), &trail.key(key));
                }
            }
            Value::Array(items) => {
                for (index, item) in items.iter_mut().enumerate() {
                    self.fill(item, shape.item(), &trail.index(index));
                }
            }
            _ => {
                if let Some(plaintext) = sops::plaintext_of(value) {
                    *value = self.next_of(scalar_for(plaintext, shape));
                    self.fields.insert(trail.path());
                }
            }
        }
    }

    fn next_of(&self, scalar: Scalar) -> Value {
        // No two are equal, so that none seems to repeat another.
        let number = FIRST_STAND_IN + self.fields.len();
        match (scalar, self.amounts) {
            (Scalar::String | Scalar::Bytes, _) => number.to_string().into(),
            (Scalar::Boolean, _) => true.into(),
            (Scalar::Time | Scalar::MicroTime, _) => "2000-01-01T00:00:00.000000Z".into(),
            (Scalar::Quantity, Amounts::Large) => format!("{number}G").into(),
            (_, Amounts::Large) => number.into(),
            (_, Amounts::Zero) => 0.into(),
        }
    }

    /// Whether the problem may be gone once the real values are in place.
    fn may_cause(&self, problem: &Diagnostic) -> bool {
        let path = problem.path();
        // An operator that decrypts its own resources may require the block.
        if path.segments().first().and_then(Segment::as_key) == Some(sops::BLOCK) {
            return true;
        }
        if problem.is(UNMET_SCHEMA_CHOICE) {
            return self.fields.iter().any(|field| field.below(path).is_some());
        }
        self.fields.contains(path) && is_among(problem, &OF_A_VALUE) && !problem.is_about_key()
    }
}

/// Where a map or a list belongs it is still a single value, since SOPS encrypts nothing larger.
fn scalar_for(plaintext: Plaintext, shape: &Shape) -> Scalar {
    match (shape, plaintext) {
        (Shape::Scalar(scalar), _) => *scalar,
        (_, Plaintext::Number) => Scalar::Int64,
        (_, Plaintext::Boolean) => Scalar::Boolean,
        (_, Plaintext::Text | Plaintext::Comment) => Scalar::String,
    }
}
