//! LimitRanges give a new pod's containers their default resources, and bound those of containers, pods and claims.

use serde_json::Value;

use super::pod_amounts::{self, Amounts, SIZED_CONTAINERS, amount, amounts};
use super::request::{CLAIM, POD, Request};
use crate::diagnostic::Diagnostic;
use crate::kube::quantity::Quantity;
use crate::object::ValueExt;
use crate::path::FieldPath;
use crate::server::admission_codes::OUTSIDE_LIMIT_RANGE;
use crate::server::surroundings::LIMIT_RANGE;
use crate::server::write::{Admission, Filled};

/// Each side of a container's resources, with the field of a LimitRange that has its defaults.
const DEFAULTS: [(&str, &str); 2] = [("limits", "default"), ("requests", "defaultRequest")];

fn container_paths(pod: &Value) -> Vec<FieldPath> {
    let mut paths = Vec::new();
    for list in SIZED_CONTAINERS {
        let count = pod["spec"][list].items().len();
        paths.extend((0..count).map(|index| FieldPath::of("spec").key(list).index(index)));
    }
    paths
}

pub fn fill_defaults(request: &Request<'_>, pod: &mut Value, admission: &mut Admission) {
    if !request.creates(POD) {
        return;
    }
    for range in request.neighbours(LIMIT_RANGE) {
        // Within one LimitRange, the last item wins.
        let items = range.body.at("spec.limits").items().iter().rev();
        for item in items.filter(|item| item["type"] == "Container") {
            for container in container_paths(pod) {
                fill_container(pod, &container, item, range.name(), admission);
            }
        }
    }
}

fn fill_container(
    pod: &mut Value,
    container: &FieldPath,
    item: &Value,
    range_name: &str,
    admission: &mut Admission,
) {
    for (side, defaults) in DEFAULTS {
        for (name, default) in item[defaults].entries() {
            let resources = container
                .get_mut(pod)
                .and_then(|container| container.map_at(&format!("resources.{side}")));
            if let Some(stated) = resources.filter(|stated| !stated.contains_key(name)) {
                stated.insert(name.clone(), default.clone());
                admission.filled.push(Filled {
                    path: container.key("resources").key(side).key(name),
                    value: default.text().into(),
                    source: format!("LimitRange {range_name}"),
                });
            }
        }
    }
}

/// Something that an item of a LimitRange bounds.
struct Bounded {
    /// As it stands after "for".
    noun: &'static str,
    /// Its `resources`.
    path: FieldPath,
    requests: Amounts,
    /// A claim has none, and its request is bounded in their place.
    limits: Option<Amounts>,
}

pub fn enforce(request: &Request<'_>, body: &Value, admission: &mut Admission) {
    if !request.creates(POD) && request.kind != CLAIM {
        return;
    }
    for range in request.neighbours(LIMIT_RANGE) {
        for item in range.body.at("spec.limits").items() {
            for bounded in bounded_by(item["type"].text(), request, body) {
                for (path, rule) in bounded.breaches(item) {
                    let message = format!("LimitRange {} {rule}", range.name());
                    admission
                        .problems
                        .push(Diagnostic::error(OUTSIDE_LIMIT_RANGE, message).on_field(path));
                }
            }
        }
    }
}

fn bounded_by(item_type: &str, request: &Request<'_>, body: &Value) -> Vec<Bounded> {
    let stated =
        |path: &FieldPath, side: &str| path.key(side).get(body).map(amounts).unwrap_or_default();
    let own = FieldPath::of("spec.resources");
    match (item_type, request.kind == POD) {
        ("Container", true) => {
            let of_container = |container: FieldPath| {
                let path = container.key("resources");
                Bounded {
                    noun: "a container",
                    requests: stated(&path, "requests"),
                    limits: Some(stated(&path, "limits")),
                    path,
                }
            };
            container_paths(body)
                .into_iter()
                .map(of_container)
                .collect()
        }
        ("Pod", true) => vec![Bounded {
            noun: "a whole pod",
            path: own,
            requests: pod_amounts::total(&body["spec"], "requests"),
            limits: Some(pod_amounts::total(&body["spec"], "limits")),
        }],
        ("PersistentVolumeClaim", false) => vec![Bounded {
            noun: "a claim",
            requests: stated(&own, "requests"),
            limits: None,
            path: own,
        }],
        _ => Vec::new(),
    }
}

impl Bounded {
    /// Each field at fault, with what the item asks as the rest of a sentence.
    fn breaches(&self, item: &Value) -> Vec<(FieldPath, String)> {
        let mut found = Vec::new();
        let needs_for_most = if self.limits.is_some() {
            "limits"
        } else {
            "requests"
        };
        for (name, least) in item["min"].entries() {
            found.extend(self.breach_of_bound(name, least, "at least", "requests"));
        }
        for (name, most) in item["max"].entries() {
            found.extend(self.breach_of_bound(name, most, "at most", needs_for_most));
        }
        if self.limits.is_some() {
            for (name, ratio) in item["maxLimitRequestRatio"].entries() {
                found.extend(self.breach_of_ratio(name, ratio));
            }
        }
        found
    }

    fn stated(&self, side: &str, name: &str) -> Option<i128> {
        let amounts = if side == "limits" {
            self.limits.as_ref()?
        } else {
            &self.requests
        };
        amounts.get(name).copied()
    }

    fn breach_of_bound(
        &self,
        name: &str,
        bound: &Value,
        direction: &str,
        needed_side: &str,
    ) -> Option<(FieldPath, String)> {
        let rule = format!(
            "allows {direction} {} of {name} for {}",
            bound.text(),
            self.noun
        );
        if self.stated(needed_side, name).is_none() {
            return Some((
                self.path.key(needed_side).key(name),
                format!("{rule}, so this must be set"),
            ));
        }
        let edge = amount(bound)?;
        for side in ["requests", "limits"] {
            let is_beyond = |stated: &i128| {
                if direction == "at most" {
                    *stated > edge
                } else {
                    *stated < edge
                }
            };
            if let Some(stated) = self.stated(side, name).filter(is_beyond) {
                return Some((
                    self.path.key(side).key(name),
                    format!(
                        "{rule}, and this is {}",
                        Quantity::spelt_like(stated, bound)
                    ),
                ));
            }
        }
        None
    }

    fn breach_of_ratio(&self, name: &str, ratio: &Value) -> Option<(FieldPath, String)> {
        let most = amount(ratio)? as f64 / 1e9;
        let rule = format!(
            "allows the {name} limit of {} to be at most {most} times its request",
            self.noun
        );
        let positive = |side: &str| self.stated(side, name).filter(|amount| *amount > 0);
        let field = |side: &str| self.path.key(side).key(name);
        match (positive("requests"), positive("limits")) {
            (None, _) => Some((
                field("requests"),
                format!("{rule}, so this must be above 0"),
            )),
            (_, None) => Some((field("limits"), format!("{rule}, so this must be above 0"))),
            (Some(request), Some(limit)) => {
                let actual = limit as f64 / request as f64;
                (actual > most).then(|| {
                    (
                        field("limits"),
                        format!("{rule}, and this is {actual:.2} times"),
                    )
                })
            }
        }
    }
}
