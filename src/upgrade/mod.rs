//! Converts objects whose API a release no longer serves.

mod autoscaler;
mod crd;
mod edit;
mod file;
mod kinds;
mod network;
mod notes;
mod references;
mod simple;
mod skip;
mod webhooks;
mod workloads;

use serde_json::Value;

use crate::diagnostic::{Code, Diagnostics, Severity};
use crate::kube::KubeVersion;
use crate::object::{Object, split_api_version};
use crate::path::FieldPath;
use crate::schema::lifecycle;
pub use file::{Change, File, Foreign, Upgraded};
use kinds::Step;
use notes::Notes;
pub use skip::read_or_skip;

/// What to do with a kind that has no successor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Removed {
    /// `way_out` tells the user how this command leaves the object out.
    Refuse {
        way_out: &'static str,
    },
    Drop,
}

/// A field that names an API version which the target no longer serves.
#[derive(Clone, Debug)]
pub struct Outdated {
    /// The object's own `apiVersion`, or that of a reference in it.
    pub path: FieldPath,
    pub api_version: &'static str,
    /// The first release that does not serve it.
    pub removed_in: KubeVersion,
    /// `None` if dryrig cannot convert the kind, usually because it is gone for good.
    pub successor: Option<&'static str>,
}

impl Outdated {
    fn find(
        api_version: &str,
        kind: &str,
        target: KubeVersion,
        path: impl FnOnce() -> FieldPath,
    ) -> Option<Self> {
        let api = lifecycle::find(api_version, kind).filter(|api| api.is_removed_by(target))?;
        let successor = lifecycle::newest_served(split_api_version(api_version).0, kind, target);
        let successor = successor
            .map(|api| api.api_version)
            .filter(|_| !kinds::is_redesigned(api_version));
        Some(Self {
            path: path(),
            api_version: api.api_version,
            removed_in: api.removed?,
            successor,
        })
    }
}

fn own_api(object: &Object, target: KubeVersion) -> Option<Outdated> {
    Outdated::find(object.api_version(), object.kind(), target, || {
        FieldPath::of("apiVersion")
    })
}

/// Everything in an object that [`upgrade`] would change or refuse.
pub fn outdated(object: &Object, target: KubeVersion) -> Vec<Outdated> {
    own_api(object, target)
        .into_iter()
        .chain(references::outdated(object, target))
        .collect()
}

/// Converts, in place, whatever `target` no longer serves, and leaves the other objects untouched.
pub fn upgrade(
    objects: &mut Vec<Object>,
    target: KubeVersion,
    removed: Removed,
    diagnostics: &mut Diagnostics,
) {
    objects.retain_mut(|object| upgrade_one(object, target, removed, diagnostics));
}

/// Says whether the object stays.
fn upgrade_one(
    object: &mut Object,
    target: KubeVersion,
    removed: Removed,
    diagnostics: &mut Diagnostics,
) -> bool {
    match own_api(object, target) {
        None => {}
        Some(Outdated {
            api_version,
            successor: Some(successor),
            ..
        }) => {
            let mut notes = Notes::default();
            let body = converted(
                object.body(),
                Step {
                    from: api_version,
                    to: successor,
                    target,
                },
                &mut notes,
            );
            diagnostics.extend(notes.about(object));
            body.into_iter().for_each(|body| *object.body_mut() = body);
        }
        Some(Outdated {
            path,
            api_version,
            removed_in,
            successor: None,
        }) => {
            let alternative = kinds::alternative(object.kind());
            let gone = format!(
                "Kubernetes {removed_in} removed {api_version} {}",
                object.kind()
            );
            let (severity, message, help) = match removed {
                Removed::Drop => (
                    Severity::Warning,
                    format!("dropped: {gone}"),
                    alternative.to_owned(),
                ),
                Removed::Refuse { way_out } => (
                    Severity::Error,
                    format!("{gone}, and there is nothing to convert it to"),
                    format!("{alternative}; {way_out}"),
                ),
            };
            diagnostics.push(
                object
                    .diagnostic(Code::UNSORTED, severity, &path, message)
                    .with_help(help),
            );
            return removed != Removed::Drop;
        }
    }
    references::follow(object, target);
    true
}

fn converted(body: &Value, step: Step<'_>, notes: &mut Notes) -> Option<Value> {
    let mut map = body.as_object()?.clone();
    kinds::convert(&mut map, step, notes);
    map.insert("apiVersion".into(), step.to.into());
    (!notes.has_errors()).then(|| map.into())
}

/// A copy of a built-in object in a newer API version of its kind; `None` if dryrig has no such conversion.
pub fn convert(object: &Object, api_version: &str) -> Option<Object> {
    let step = Step {
        from: object.api_version(),
        to: api_version,
        target: KubeVersion::CATALOG,
    };
    let body = kinds::leads(object.kind(), step)
        .then(|| converted(object.body(), step, &mut Notes::default()))??;
    Some(Object::new(body, object.origin().clone()))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::object::parse;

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
        assert_eq!(
            (new.api_version(), &new.body()["metadata"]),
            ("autoscaling/v2", &json!({}))
        );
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
