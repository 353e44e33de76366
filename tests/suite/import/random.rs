//! Random charts come back as they were, by a comparison that shares no code with the import's own.

use serde_json::{Value, json};

use super::helpers::Import;
use crate::support::dice::Dice;

const SEEDS: u64 = 16;
const TEXTS: [&str; 12] = [
    "plain",
    "",
    "on",
    "0755",
    "1e3",
    "250m",
    "a: b, [c]",
    "# no comment",
    " indented\nlines \n\n",
    "one\r\ntwo",
    "---\n\ttab",
    "é\u{2028}",
];

struct Chart {
    dice: Dice,
    objects: Vec<Value>,
}

impl Chart {
    fn add(&mut self, api_version: &str, kind: &str, name: &str, mut object: Value) {
        object["apiVersion"] = api_version.into();
        object["kind"] = kind.into();
        object["metadata"] =
            json!({"name": name, "namespace": "demo", "labels": {"chart": "shop"}});
        if self.dice.one_in(3) {
            object["metadata"]["labels"]["tier"] = self.dice.pick(&["web", "true"]).into();
        }
        if self.dice.one_in(5) {
            object["metadata"]["annotations"] = json!({"example.com/note": self.dice.pick(&TEXTS)});
        }
        self.objects.push(object);
    }

    /// Some of a map's entries.
    fn some_of(&mut self, mut entries: Value) -> Value {
        entries
            .as_object_mut()
            .unwrap()
            .retain(|_, _| !self.dice.one_in(3));
        entries
    }

    fn container(&mut self, name: &str) -> Value {
        let mut variables = vec![json!({"name": "FIRST", "value": "1"})];
        for name in self.dice.some_of(&["A", "B"]) {
            variables.push(json!({"name": name, "value": format!("{}.", self.dice.pick(&TEXTS))}));
        }
        let optional = json!({
            "args": [self.dice.pick(&TEXTS)],
            "ports": [{"containerPort": 8000 + name.len()}],
            "resources": {"requests": {"cpu": self.dice.pick(&["1", "250m"])}},
            "securityContext": {"runAsUser": self.dice.below(2), "readOnlyRootFilesystem": true},
            "envFrom": [{"configMapRef": {"name": "settings"}}],
        });
        let mut container = self.some_of(optional);
        container["name"] = name.into();
        container["image"] = self.dice.pick(&["shop:1", "shop:1", "other:2"]).into();
        container["env"] = variables.into();
        container
    }

    fn template(&mut self, labels: &Value) -> Value {
        let optional = json!({
            "initContainers": [self.container("prepare")],
            "serviceAccountName": self.dice.pick(&["shop", "shop", "other"]),
            "nodeSelector": {"disk": self.dice.pick(&["ssd", "no"]), "kubernetes.io/os": "linux"},
            "automountServiceAccountToken": self.dice.one_in(2),
            "topologySpreadConstraints": [{"maxSkew": 1, "topologyKey": "zone", "whenUnsatisfiable": "DoNotSchedule", "labelSelector": {"matchLabels": labels}}],
        });
        let mut spec = self.some_of(optional);
        spec["containers"] = json!([self.container("main")]);
        let mut labels = labels.clone();
        labels["chart"] = "shop".into();
        json!({"metadata": {"labels": labels}, "spec": spec})
    }

    fn add_workload(&mut self, name: &str) {
        let labels = json!({"app": name});
        let mut spec = json!({"template": self.template(&labels)});
        let kind = self
            .dice
            .pick(&["Deployment", "StatefulSet", "DaemonSet", "Job", "CronJob"]);
        if kind.ends_with("Job") {
            spec["template"]["spec"]["restartPolicy"] = "Never".into();
            if kind == "CronJob" {
                spec = json!({"schedule": "0 3 * * *", "jobTemplate": {"spec": spec}});
            }
            self.add("batch/v1", kind, name, json!({"spec": spec}));
            return;
        }
        spec["selector"] = json!({"matchLabels": labels});
        if kind == "StatefulSet" {
            spec["serviceName"] = format!("{name}-hl").into();
            spec["replicas"] = self.dice.below(3).into();
        }
        self.add("apps/v1", kind, name, json!({"spec": spec}));
        self.add_companions(name, &labels);
    }

    fn add_companions(&mut self, name: &str, labels: &Value) {
        for suffix in self.dice.some_of(&["", "-hl", "-metrics"]) {
            let port = json!({"port": self.dice.pick(&[80, 8004]), "targetPort": 8004});
            let mut spec = json!({"type": "ClusterIP", "selector": labels, "ports": [port]});
            if suffix == "-hl" {
                spec["clusterIP"] = "None".into();
            }
            self.add(
                "v1",
                "Service",
                &format!("{name}{suffix}"),
                json!({"spec": spec}),
            );
        }
        for suffix in self.dice.some_of(&["", "-second"]) {
            let spec = json!({"maxUnavailable": 1, "selector": {"matchLabels": labels}});
            self.add(
                "policy/v1",
                "PodDisruptionBudget",
                &format!("{name}{suffix}"),
                json!({"spec": spec}),
            );
        }
    }
}

/// Objects that any server accepts.
pub fn random_chart(seed: u64) -> Vec<Value> {
    let mut chart = Chart {
        dice: Dice::seeded(seed),
        objects: Vec::new(),
    };
    let data = json!({"first": chart.dice.pick(&TEXTS), "FIRST": chart.dice.pick(&TEXTS)});
    chart.add("v1", "ConfigMap", "settings", json!({"data": data}));
    let data = json!({"token": "c2VjcmV0", "other": chart.dice.pick(&["", "/wA="])});
    chart.add(
        "v1",
        "Secret",
        "login",
        json!({"type": "Opaque", "data": data}),
    );
    chart.add("v1", "ServiceAccount", "shop", json!({}));
    for name in chart
        .dice
        .some_of(&["shop", "shop-api", "shop-workload", "cache"])
    {
        chart.add_workload(name);
    }
    chart.objects
}

/// The objects in one order, with the few defaults spelt out that these charts write or that dryrig does.
fn comparable(mut objects: Vec<Value>) -> Vec<Value> {
    for object in &mut objects {
        if object["kind"] == "Secret" {
            fill(object, "type", "Opaque".into());
        }
        if object["kind"] == "Service" {
            let spec = &mut object["spec"];
            fill(spec, "type", "ClusterIP".into());
            fill(spec, "publishNotReadyAddresses", false.into());
            let port = spec["ports"][0]["port"].clone();
            fill(&mut spec["ports"][0], "targetPort", port);
        }
    }
    objects.sort_by_key(|object| format!("{} {}", object["kind"], object["metadata"]["name"]));
    objects
}

fn fill(map: &mut Value, key: &str, default: Value) {
    map.as_object_mut().unwrap().entry(key).or_insert(default);
}

#[test]
fn random_charts_render_back_with_every_workload_in_keys() {
    for seed in 0..SEEDS {
        let chart = random_chart(seed);
        let import = Import::of(&chart, "");
        let rendered = import
            .scratch
            .dryrig("render out -o json", "")
            .exits(0)
            .json();
        let rendered = rendered["items"].as_array().unwrap().clone();
        assert_eq!(
            comparable(rendered),
            comparable(chart.clone()),
            "seed {seed}"
        );
        import.keeps_private("c2VjcmV0");

        let spec = import.spec();
        let further_parts = spec["workloads"].as_object().map_or(0, |parts| parts.len());
        let parts = further_parts + usize::from(spec["workload"].is_object());
        let is_workload = |object: &&Value| {
            ["apps/v1", "batch/v1"]
                .iter()
                .any(|api| object["apiVersion"] == *api)
        };
        assert_eq!(
            parts,
            chart.iter().filter(is_workload).count(),
            "seed {seed}"
        );
    }
}
