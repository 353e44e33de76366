//! Upgrades objects as data.

use serde_json::Value;

use super::notes::Notes;
use super::outdated::Outdated;
use super::version_change::VersionChange;
use super::{codes, kinds, references};
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::kube::KubeVersion;
use crate::object::Object;
use crate::path::FieldPath;
use crate::schema::Release;

/// What to do with a kind that has no successor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Removed {
    /// `way_out` tells the user how this command leaves the object out.
    Refuse {
        way_out: &'static str,
    },
    Drop,
}

fn own_api(object: &Object, target: KubeVersion) -> Option<Outdated> {
    let path = || FieldPath::of("apiVersion");
    Outdated::find(object.api_version(), object.kind(), target, path)
}

/// Everything in an object that [`upgrade`] would change or refuse.
#[cfg(feature = "cli")]
pub fn outdated(object: &Object, target: KubeVersion) -> Vec<Outdated> {
    let mut found = references::outdated(object, target);
    if let Some(own) = own_api(object, target) {
        found.insert(0, own);
    }
    found
}

/// Converts, in place, whatever `target` no longer serves, and leaves the other objects untouched.
pub fn upgrade(
    objects: &mut Vec<Object>,
    target: &Release,
    removed: Removed,
    diagnostics: &mut Diagnostics,
) {
    objects.retain_mut(|object| {
        object.edit(|object| upgrade_one(object, target, removed, diagnostics))
    });
}

/// Says whether the object stays.
fn upgrade_one(
    object: &mut Object,
    target: &Release,
    removed: Removed,
    diagnostics: &mut Diagnostics,
) -> bool {
    if let Some(outdated) = own_api(object, target.version()) {
        let Some(successor) = outdated.successor else {
            diagnostics.push(no_successor(object, &outdated, removed));
            return removed != Removed::Drop;
        };
        let change = VersionChange {
            from: outdated.api_version,
            to: successor,
            target,
        };
        let mut notes = Notes::default();
        let body = converted(object.body(), change, &mut notes);
        notes.report(object, diagnostics);
        if let Some(body) = body {
            *object.body_mut() = body;
        }
    }
    references::follow(object, target.version());
    true
}

fn no_successor(object: &Object, outdated: &Outdated, removed: Removed) -> Diagnostic {
    let alternative = kinds::alternative(object);
    let gone = format!(
        "Kubernetes {} removed {} {}",
        outdated.removed_in,
        outdated.api_version,
        object.kind()
    );
    match removed {
        Removed::Drop => {
            let message = format!("dropped: {gone}");
            object
                .warning(codes::REMOVED_KIND_DROPPED, &outdated.path, message)
                .with_help(alternative)
        }
        Removed::Refuse { way_out } => {
            let message = format!("{gone}, and there is nothing to convert it to");
            let problem = object.error(codes::NO_SUCCESSOR, &outdated.path, message);
            problem.with_help(format!("{alternative}; {way_out}"))
        }
    }
}

/// `None` if the conversion is refused, for reasons that are in `notes`.
fn converted(body: &Value, change: VersionChange<'_>, notes: &mut Notes) -> Option<Value> {
    let mut map = body.as_object()?.clone();
    kinds::convert(&mut map, change, notes);
    if notes.has_errors() {
        return None;
    }
    map.insert("apiVersion".into(), change.to.into());
    Some(map.into())
}

/// A copy of a built-in object in a newer API version of its kind; `None` if dryrig has no such conversion.
pub fn convert(object: &Object, api_version: &str, release: &Release) -> Option<Object> {
    let change = VersionChange {
        from: object.api_version(),
        to: api_version,
        target: &release.with_version(KubeVersion::CATALOG),
    };
    if !kinds::can_convert(object.kind(), change) {
        return None;
    }
    let body = converted(object.body(), change, &mut Notes::default())?;
    Some(Object::new(body, object.origin().clone()))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::object::parse;

    fn convert(object: &Object, api_version: &str) -> Option<Object> {
        super::convert(object, api_version, &Release::default())
    }

    #[test]
    fn an_autoscaler_converts_from_v1_with_the_metrics_in_its_annotation() {
        let old = &parse(
            r#"
apiVersion: autoscaling/v1
kind: HorizontalPodAutoscaler
metadata:
  annotations:
    autoscaling.alpha.kubernetes.io/metrics: '[{"type":"Pods","pods":{"metricName":"qps","targetAverageValue":"1k"}}]'
spec: {maxReplicas: 3, targetCPUUtilizationPercentage: 60}
"#,
        )[0];
        let metrics = json!([
            {"type": "Pods", "pods": {"metric": {"name": "qps"}, "target": {"type": "AverageValue", "averageValue": "1k"}}},
            {"type": "Resource", "resource": {"name": "cpu", "target": {"type": "Utilization", "averageUtilization": 60}}},
        ]);
        let new = convert(old, "autoscaling/v2").unwrap();
        assert_eq!(
            new.body()["spec"],
            json!({"maxReplicas": 3, "metrics": metrics})
        );
        assert_eq!(new.api_version(), "autoscaling/v2");
        assert_eq!(new.body()["metadata"], json!({}));
        assert!(convert(&new, "autoscaling/v1").is_none());
    }

    #[test]
    fn conversions_lead_forward_only_and_stay_within_a_kind() {
        let ingress = |version| parse(&format!("apiVersion: {version}\nkind: Ingress\n")).remove(0);
        assert!(convert(&ingress("extensions/v1beta1"), "networking.k8s.io/v1").is_some());
        assert!(convert(&ingress("networking.k8s.io/v1"), "extensions/v1beta1").is_none());
        assert!(convert(&ingress("extensions/v1beta1"), "apps/v1").is_none());
        assert!(convert(&ingress("example.com/v1beta1"), "networking.k8s.io/v1").is_none());
    }
}
