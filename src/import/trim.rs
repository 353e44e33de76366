//! Shortens a manifest by the fields that the server would fill in the same way, and orders its keys for a reader.

use serde_json::Value;

use crate::kube::quantity::Quantity;
use crate::object::ValueExt;
use crate::path::FieldPath;
use crate::render::lead_with;
use crate::schema::{Resource, SCHEMA_TYPE, Scalar, Shape, stored_form};

/// Fields whose default depends on other fields, or is a whole struct.
const DERIVED: &[&str] = &[
    "allocateLoadBalancerNodePorts",
    "apiVersion",
    "backoffLimit",
    "completionMode",
    "completions",
    "conversion",
    "externalTrafficPolicy",
    "imagePullPolicy",
    "internalTrafficPolicy",
    "kind",
    "listKind",
    "parallelism",
    "persistentVolumeClaimRetentionPolicy",
    "podReplacementPolicy",
    "rollingUpdate",
    "serviceAccount",
    "status",
    "strategy",
    "targetPort",
    "updateStrategy",
];

/// Fields that say something to a reader even at their default.
const TELLING: &[&str] = &["apiGroup", "emptyDir", "podSelector", "replicas"];

const CONTAINER_ORDER: &[&str] = &[
    "name",
    "image",
    "imagePullPolicy",
    "command",
    "args",
    "workingDir",
    "ports",
    "envFrom",
    "env",
    "resources",
    "startupProbe",
    "readinessProbe",
    "livenessProbe",
    "lifecycle",
    "securityContext",
    "volumeMounts",
];
const USUAL_ORDER: &[&str] = &["apiVersion", "kind", "name", "namespace", "metadata"];

/// The server stores the same for the body afterwards as before.
pub fn trim(body: &mut Value, resource: Resource<'_>) {
    let stored = stored(body.clone(), resource);
    let mut candidates = Vec::new();
    if resource.is_builtin() {
        tidy(body, resource.shape, &FieldPath::root(), &mut candidates);
    } else {
        lead_with(body, USUAL_ORDER);
    }
    // One default may hang on another: a Job's `completions` can go only once its `parallelism` has.
    for _ in 0..2 {
        for candidate in &candidates {
            if let Some(shorter) = candidate.removed_from(body)
                && self::stored(shorter.clone(), resource) == stored
            {
                *body = shorter;
            }
        }
        candidates.retain(|candidate| DERIVED.contains(&candidate.key.as_str()));
    }
}

fn stored(mut body: Value, resource: Resource<'_>) -> Value {
    stored_form(&mut body, resource);
    body
}

/// A field that may turn out to be needless.
struct SpareField {
    holder: FieldPath,
    key: String,
}

impl SpareField {
    /// A copy of the body without the field, unless that is gone already or is plainly needed.
    fn removed_from(&self, body: &Value) -> Option<Value> {
        let value = self.holder.get(body)?.get(&self.key)?;
        // A struct is a candidate in case it has lost all of its fields by now.
        if value.is_object() && !value.is_zero() && !DERIVED.contains(&self.key.as_str()) {
            return None;
        }
        let mut shorter = body.clone();
        let fields = self.holder.get_mut(&mut shorter)?.as_object_mut()?;
        fields.shift_remove(&self.key);
        Some(shorter)
    }
}

/// Orders keys, spells amounts as text, and lists the candidates so that a struct comes after its fields.
fn tidy(value: &mut Value, shape: &Shape, path: &FieldPath, candidates: &mut Vec<SpareField>) {
    if value.is_number()
        && matches!(shape, Shape::Scalar(Scalar::Quantity))
        && let Some(text) = Quantity::stored(value)
    {
        *value = text.into();
    }
    for (index, item) in value.items_mut().iter_mut().enumerate() {
        tidy(item, shape.item(), &path.index(index), candidates);
    }
    let Some(object) = shape.object() else {
        return;
    };
    match object.type_name() {
        // A CRD's schema is long, and has no defaults.
        SCHEMA_TYPE => return,
        "core.v1.Container" => lead_with(value, CONTAINER_ORDER),
        "core.v1.PodSpec" => name_account(value),
        "" => {}
        _ => lead_with(value, USUAL_ORDER),
    }
    let Value::Object(fields) = value else {
        return;
    };
    if object.is_builtin() {
        fields.retain(|_, child| !child.is_null());
    }
    for (key, child) in fields {
        let candidate = || SpareField {
            holder: path.clone(),
            key: key.clone(),
        };
        let is_derived = DERIVED.contains(&key.as_str()) && !path.is_root();
        let field = shape
            .field(key)
            .filter(|_| !TELLING.contains(&key.as_str()));
        if field.is_some() && is_derived {
            candidates.push(candidate());
        }
        tidy(child, shape.child(key), &path.key(key), candidates);
        let Some(field) = field else {
            continue;
        };
        // An empty text that the server always stores is a required field, which Kubernetes' types insist on.
        let is_required_text =
            child == "" && !field.drops_zero && field.fill.as_ref() == Some(child);
        let may_be_default =
            child.is_zero() || child.is_object() || field.fill.as_ref() == Some(child);
        if may_be_default && !is_required_text {
            candidates.push(candidate());
        }
    }
}

/// Gives a pod that has only the old spelling of its account the new one too, so that the old one can go.
fn name_account(pod: &mut Value) {
    let old_spelling = pod.at("serviceAccount").clone();
    if pod.at("serviceAccountName").is_zero()
        && !old_spelling.is_zero()
        && let Value::Object(fields) = pod
    {
        fields.insert("serviceAccountName".into(), old_spelling);
    }
}
