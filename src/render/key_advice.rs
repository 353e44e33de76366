//! Says where a key belongs that a config has in the wrong place.

use crate::config;
use crate::diagnostic::Diagnostic;
use crate::schema::Release;

const CONTROLLER_SPECS: [&str; 4] = [
    "apps.v1.DeploymentSpec",
    "apps.v1.StatefulSetSpec",
    "batch.v1.JobSpec",
    "batch.v1.CronJobSpec",
];

/// People expect the fields of a pod or its controller, such as `nodeSelector`, beside `containers`.
pub fn with_key_advice(problem: Diagnostic, release: &Release) -> Diagnostic {
    if !problem.is(config::codes::UNKNOWN_KEY) {
        return problem;
    }
    let segments = problem.path().segments();
    let keys: Vec<&str> = segments
        .iter()
        .map(|segment| segment.as_key().unwrap_or_default())
        .collect();
    let in_app = match &keys[..] {
        ["spec", "environments", _, rest @ ..] => rest,
        all => all,
    };
    let in_part = match in_app {
        ["spec", "checksums"] => return problem.with_help("this key goes under `transforms`"),
        ["spec", "operator" | "workload" | "defaults", rest @ ..]
        | ["spec", "workloads", _, rest @ ..] => rest,
        _ => return problem,
    };
    let has_field = |shape: &str, key: &str| release.shape_named(shape).field(key).is_some();
    let help = match *in_part {
        ["serviceAccountName"] | ["pod", "serviceAccountName" | "serviceAccount"] => {
            "set the part's `serviceAccount.name`"
        }
        ["strategy"] | ["controller", "strategy" | "updateStrategy"] => {
            "set the part's `updateStrategy`"
        }
        ["serviceName"] | ["controller", "serviceName"] => "set the part's `headlessService`",
        ["pod", "containers"]
        | [
            "controller",
            "replicas" | "selector" | "schedule" | "podManagementPolicy",
        ] => "this key goes directly under the part",
        [_, "selector" | "podSelector" | "scaleTargetRef"] | ["services", _, "selector"] => {
            "dryrig fills this in; the part's `selector` and `name` change it"
        }
        [key] if has_field("core.v1.PodSpec", key) => "a pod's other fields go under `pod`",
        [key] if CONTROLLER_SPECS.iter().any(|shape| has_field(shape, key)) => {
            "a controller's other fields go under `controller`"
        }
        _ => return problem,
    };
    problem.with_help(help)
}
