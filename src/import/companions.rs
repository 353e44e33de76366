//! Gives a part the objects that belong to its pods: their account and rules, Services, and what stands beside those.

use serde_json::{Value, json};

use super::frame::put;
use super::part::ProposedPart;
use super::pool::Pool;
use super::{controller, naming, prepare};
use crate::kube::RBAC_GROUP;
use crate::object::{Map, Object, ValueExt};

/// A kind whose key is its spec without the field that points at the part.
struct CompanionKind {
    key: &'static str,
    group: &'static str,
    kind: &'static str,
    pointer: &'static str,
    belongs_to: fn(&Object, &ProposedPart<'_, '_>) -> bool,
}

const COMPANIONS: &[CompanionKind] = &[
    CompanionKind {
        key: "autoscaling",
        group: "autoscaling",
        kind: "HorizontalPodAutoscaler",
        pointer: "scaleTargetRef",
        belongs_to: |autoscaler, part| prepare::scales(autoscaler, part.workload),
    },
    CompanionKind {
        key: "disruptionBudget",
        group: "policy",
        kind: "PodDisruptionBudget",
        pointer: "selector",
        belongs_to: |budget, part| {
            is_selector_of(budget.body().at("spec.selector.matchLabels"), part)
        },
    },
    CompanionKind {
        key: "networkPolicy",
        group: "networking.k8s.io",
        kind: "NetworkPolicy",
        pointer: "podSelector",
        belongs_to: |policy, part| {
            is_selector_of(policy.body().at("spec.podSelector.matchLabels"), part)
        },
    },
];

fn is_selector_of(labels: &Value, part: &ProposedPart<'_, '_>) -> bool {
    !labels.is_zero() && labels == part.workload.body().at("spec.selector.matchLabels")
}

/// Adds what fits to the part, and takes all of the part's objects from the pool.
pub fn gather<'o>(part: &mut ProposedPart<'_, 'o>, pool: &mut Pool<'o>) {
    add_account(part, pool);
    add_services(part, pool);
    add_ingress(part, pool);
    add_route(part, pool);
    for companion in COMPANIONS {
        add_companion(companion, part, pool);
    }
    if part.keys["service"].is_zero() || part.keys["service"]["enabled"] == false {
        part.drop_if_needless("service");
    }
    if part.trial.frame.has_standard_labels {
        part.drop_if_needless("labels");
    }
    for object in &part.objects {
        pool.take(object);
    }
}

/// An object's name, its own labels and annotations, and the fields of its spec but the one that the part fills in.
fn keys_of(object: &Object, filled_in: &str, part: &ProposedPart<'_, '_>) -> Value {
    let mut keys = Map::new();
    put(&mut keys, "name", object.name());
    keys.extend(part.trial.frame.own_metadata(object, &part.keys["labels"]));
    for (key, value) in object.body()["spec"].entries() {
        if key != filled_in {
            keys.insert(key.clone(), value.clone());
        }
    }
    keys.into()
}

/// Proposes `keys` for one object at `path`, and then drops those of them that dryrig derives. Says whether it fits.
fn add<'o>(
    object: &'o Object,
    path: &str,
    keys: Value,
    part: &mut ProposedPart<'_, 'o>,
    pool: &mut Pool<'o>,
) -> bool {
    if let Err(reason) = part.propose_at(path, keys, &[object]) {
        pool.note_misfit(object, missing_label(object, part).unwrap_or(reason));
        return false;
    }
    for derived in ["name", "ports", "port"] {
        part.drop_if_needless(&format!("{path}.{derived}"));
    }
    true
}

/// A part gives its labels to all of its objects, which is the usual reason why one does not fit.
fn missing_label(object: &Object, part: &ProposedPart<'_, '_>) -> Option<String> {
    let mut labels = part.keys["labels"].entries();
    let (key, _) = labels.find(|(key, _)| object.label(key).is_none())?;
    Some(format!("it lacks its workload's label {key}"))
}

fn add_companion<'o>(
    companion: &CompanionKind,
    part: &mut ProposedPart<'_, 'o>,
    pool: &mut Pool<'o>,
) {
    for object in pool.free(companion.group, companion.kind) {
        if !(companion.belongs_to)(object, part) {
            continue;
        }
        if !part.keys[companion.key].is_null() {
            let reason = format!("its workload has a `{}` already", companion.key);
            pool.note_misfit(object, reason);
        } else if companion.key == "autoscaling" && !part.keys["replicas"].is_null() {
            let reason = "its workload sets `replicas`, which every apply will restore";
            pool.note_misfit(object, reason.to_owned());
        } else {
            let keys = keys_of(object, companion.pointer, part);
            add(object, companion.key, keys, part, pool);
        }
    }
}

/// The first part that uses an account creates it, and the others only name it.
fn add_account<'o>(part: &mut ProposedPart<'_, 'o>, pool: &mut Pool<'o>) {
    let name = controller::account_of(part.workload);
    let Some(account) = pool.free_named("", "ServiceAccount", name) else {
        return;
    };
    // An account with a name of its own does not get the part's labels.
    let mut named = Map::new();
    put(&mut named, "name", name);
    named.extend(account_keys(account, &Value::Null, part));
    let unnamed = account_keys(account, &part.keys["labels"], part);
    let outcome = part
        .propose_at("serviceAccount", unnamed.into(), &[account])
        .or_else(|_| part.propose_at("serviceAccount", named.into(), &[account]));
    if let Err(reason) = outcome {
        pool.note_misfit(account, reason);
        return;
    }
    add_rules("rules", "Role", part, pool);
    add_rules("clusterRules", "ClusterRole", part, pool);
    if part.keys["serviceAccount"].is_zero() {
        part.drop_if_needless("serviceAccount");
    }
}

fn account_keys(account: &Object, part_labels: &Value, part: &ProposedPart<'_, '_>) -> Map {
    let mut keys = part.trial.frame.own_metadata(account, part_labels);
    for key in ["automountServiceAccountToken", "imagePullSecrets"] {
        put(&mut keys, key, account.body()[key].clone());
    }
    keys
}

/// A role fits only if it and its binding have the very names and labels that dryrig would give them.
fn add_rules<'o>(key: &str, role_kind: &str, part: &mut ProposedPart<'_, 'o>, pool: &Pool<'o>) {
    let account = controller::account_of(part.workload);
    for binding in pool.free(RBAC_GROUP, &format!("{role_kind}Binding")) {
        if binding.body()["subjects"][0]["name"] == account
            && let Some(role) = pool.free_named(RBAC_GROUP, role_kind, binding.name())
            && part
                .propose_at(key, role.body()["rules"].clone(), &[role, binding])
                .is_ok()
        {
            return;
        }
    }
}

fn add_services<'o>(part: &mut ProposedPart<'_, 'o>, pool: &mut Pool<'o>) {
    let mut services = pool.free("", "Service");
    services.retain(|service| is_selector_of(service.body().at("spec.selector"), part));
    // The main Service is the one with the workload's name, or else the one with the shortest.
    let stem = part.workload.name();
    services.sort_by_key(|service| (service.name() != stem, service.name().len()));

    for service in services {
        if add_headless(service, part, pool) {
            continue;
        }
        let keys = keys_of(service, "selector", part);
        if part.keys["service"]["enabled"] == false {
            add(service, "service", keys, part, pool);
        } else {
            let is_taken = |key: &str| !part.keys["services"][key].is_null();
            let entry = naming::entry_key(service.name(), stem, is_taken);
            add(service, &format!("services.{entry}"), keys, part, pool);
        }
    }
}

/// Says whether the Service has become the part's headless one.
fn add_headless<'o>(
    service: &'o Object,
    part: &mut ProposedPart<'_, 'o>,
    pool: &mut Pool<'o>,
) -> bool {
    let is_named = part.workload.body().at("spec.serviceName") == service.name();
    if !is_named || service.body().at("spec.clusterIP") != "None" {
        return false;
    }
    let mut keys = keys_of(service, "selector", part);
    keys.take_at("clusterIP");
    if keys.take_at("publishNotReadyAddresses").is_none() {
        keys["publishNotReadyAddresses"] = false.into();
    }
    if !add(service, "headlessService", keys, part, pool) {
        return false;
    }
    let keys = &part.keys["headlessService"];
    if keys.is_zero() {
        part.drop_if_needless("headlessService");
    } else if *keys == json!({"name": service.name()}) {
        part.propose_at("headlessService", service.name().into(), &[])
            .ok();
    }
    true
}

/// The key `ingress` has one host and one path, and the workload's name.
fn add_ingress<'o>(part: &mut ProposedPart<'_, 'o>, pool: &Pool<'o>) {
    let Some(ingress) = pool.free_named("networking.k8s.io", "Ingress", part.workload.name())
    else {
        return;
    };
    let spec = &ingress.body()["spec"];
    let rule = &spec["rules"][0];
    let path = &rule["http"]["paths"][0];
    let mut keys = Map::new();
    put(&mut keys, "host", rule["host"].clone());
    if path["path"] != "/" {
        put(&mut keys, "path", path["path"].clone());
    }
    put(
        &mut keys,
        "port",
        path.at("backend.service.port.number").clone(),
    );
    put(&mut keys, "class", spec["ingressClassName"].clone());
    put(&mut keys, "tlsSecret", spec["tls"][0]["secretName"].clone());
    let mut metadata = part.trial.frame.own_metadata(ingress, &part.keys["labels"]);
    put(
        &mut keys,
        "annotations",
        metadata.shift_remove("annotations"),
    );
    if part.propose_at("ingress", keys.into(), &[ingress]).is_ok() {
        part.drop_if_needless("ingress.port");
    }
}

/// The first HTTPRoute that leads to the part's main Service.
fn add_route<'o>(part: &mut ProposedPart<'_, 'o>, pool: &mut Pool<'o>) {
    let service = part.keys["service"]["name"].as_str();
    let service = service.unwrap_or(part.workload.name()).to_owned();
    for route in pool.free("gateway.networking.k8s.io", "HTTPRoute") {
        let backend = &route.body()["spec"]["rules"][0]["backendRefs"][0];
        if backend["name"] != service {
            continue;
        }
        // A rule without backends gets the Service.
        let implied = json!([{"name": service, "port": backend["port"]}]);
        let mut keys = keys_of(route, "", part);
        keys["port"] = backend["port"].clone();
        for rule in keys["rules"].items_mut() {
            if rule["backendRefs"] == implied {
                rule.take_at("backendRefs");
            }
        }
        if add(route, "route", keys, part, pool) {
            part.drop_if_needless("route.rules");
            return;
        }
    }
}
