//! The keys that the operator and every workload share.

use serde_json::{Value, json};

use super::{WEB, app, assert_only_error, names_in, pod, render, rendered, titles, web_with};
use crate::support::{dryrig, find};

const NAME: &str = "app.kubernetes.io/name";
const COMPONENT: &str = "app.kubernetes.io/component";

/// A map with the keys of a workload without ports, and these others.
fn part(keys: &str) -> String {
    format!("{{containers: [{{name: main, image: shop}}], {keys}}}")
}

fn selector_of(component: &str) -> Value {
    json!({NAME: "shop", COMPONENT: component})
}

#[test]
fn each_of_several_workloads_has_its_own_name_and_pods() {
    let spec = format!("{WEB}workloads: {{worker: {}}}", part("replicas: 2"));
    let objects = rendered(&spec, &[]);
    assert_eq!(
        titles(&objects),
        ["Service/shop", "Deployment/shop", "Deployment/shop-worker"]
    );
    let worker = &objects[2]["spec"];
    assert_eq!(worker["replicas"], 2);
    assert_eq!(worker["selector"]["matchLabels"], selector_of("worker"));
    assert_eq!(
        worker["template"]["metadata"]["labels"],
        selector_of("worker")
    );

    for key in ["workload", "operator", "Not_A_Name"] {
        let run = render(&format!("{WEB}workloads: {{{key}: {}}}", part("")), &[]);
        assert_only_error(run, "unusable-app-name", key);
    }
}

#[test]
fn a_pod_takes_any_field_and_spreads_by_its_own_selector() {
    let spec = "
workload:
  containers: [{name: web, image: nginx}]
  initContainers: [{name: second, image: a}]
  volumes: [{name: cache, emptyDir: {medium: Memory}}]
  pod:
    labels: {tier: web}
    annotations: {owner: shop}
    nodeSelector: {disk: ssd}
    initContainers: [{name: first, image: a}]
    volumes: [{name: cache, emptyDir: {}}, {name: tmp, emptyDir: {}}]
    topologySpreadConstraints:
      - {maxSkew: 1, topologyKey: zone, whenUnsatisfiable: ScheduleAnyway}
      - {maxSkew: 1, topologyKey: host, whenUnsatisfiable: ScheduleAnyway, labelSelector: {matchLabels: {tier: web}}}
    affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: host}]}}";
    let objects = rendered(spec, &[]);
    let metadata = &objects[0]["spec"]["template"]["metadata"];
    assert_eq!(
        metadata["labels"],
        json!({NAME: "shop", COMPONENT: "workload", "tier": "web"})
    );
    assert_eq!(metadata["annotations"], json!({"owner": "shop"}));
    assert_eq!(
        objects[0]["spec"]["selector"]["matchLabels"],
        selector_of("workload")
    );

    let pod = pod(&objects[0]);
    assert_eq!(pod["nodeSelector"], json!({"disk": "ssd"}));
    assert_eq!(names_in(&pod["initContainers"]), ["first", "second"]);
    assert_eq!(names_in(&pod["volumes"]), ["cache", "tmp"]);
    assert_eq!(pod["volumes"][0]["emptyDir"]["medium"], "Memory");
    let spread = &pod["topologySpreadConstraints"];
    assert_eq!(
        spread[0]["labelSelector"]["matchLabels"],
        selector_of("workload")
    );
    assert_eq!(
        spread[1]["labelSelector"]["matchLabels"],
        json!({"tier": "web"})
    );
    let apart =
        &pod["affinity"]["podAntiAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"];
    assert_eq!(
        apart[0]["labelSelector"]["matchLabels"],
        selector_of("workload")
    );
}

#[test]
fn a_faulty_key_of_a_part_is_reported_once_under_its_own_name() {
    for (keys, code, key) in [
        (
            "pod: {nodeSelectr: {}}",
            "unknown-config-key",
            "pod.nodeSelectr",
        ),
        (
            "pod: {securityContext: {fsGrop: 1}}",
            "unknown-config-key",
            "securityContext.fsGrop",
        ),
        (
            "pod: {labels: {app.kubernetes.io/name: other}}",
            "duplicate-app-entry",
            "pod.labels",
        ),
        (
            "controller: {backoffLimit: 1}",
            "inapplicable-app-key",
            "controller.backoffLimit",
        ),
        (
            "controller: {minReadySeconds: soon}",
            "invalid-config-value",
            "minReadySeconds",
        ),
        (
            "service: {clusterIp: None}",
            "unknown-config-key",
            "service.clusterIp",
        ),
        (
            "serviceAccount: []",
            "invalid-config-value",
            "serviceAccount",
        ),
        (
            "serviceAccount: {create: false}",
            "missing-config-key",
            "serviceAccount.name",
        ),
        (
            "autoscaling: {maxReplicas: 2}, replicas: 1",
            "inapplicable-app-key",
            "replicas",
        ),
        (
            "autoscaling: {maxReplicas: 2}, type: daemon",
            "inapplicable-app-key",
            "autoscaling",
        ),
        (
            "schedule: '@daily', type: stateless",
            "inapplicable-app-key",
            "schedule",
        ),
        ("type: job, replicas: 2", "inapplicable-app-key", "replicas"),
        (
            "headlessService: peers",
            "inapplicable-app-key",
            "headlessService",
        ),
        ("selector: {}", "empty-app-value", "selector"),
        (
            "labels: {team: not valid}",
            "invalid-config-value",
            "labels.team",
        ),
        ("name: Not_A_Name", "unusable-app-name", "workload.name"),
        (
            "route: {parentRefs: [{name: a}], port: 81}",
            "ingress-without-backend",
            "route.port",
        ),
        (
            "route: {parentRefs: [{name: a}], service: b}",
            "ingress-without-backend",
            "route.service",
        ),
        (
            "route: {parentRefs: [{name: a}], hostnames: [A_B]}",
            "invalid-config-value",
            "hostnames[0]",
        ),
        (
            "monitor: {endpoints: [{port: metrics}]}",
            "ingress-without-backend",
            "endpoints[0].port",
        ),
        (
            "monitor: {endpoints: [{intervall: 1s}]}",
            "unknown-config-key",
            "intervall",
        ),
    ] {
        assert_only_error(render(&web_with(keys), &[]), code, key);
    }
}

#[test]
fn what_the_server_would_refuse_points_at_the_key_that_wrote_it() {
    let spec = "
workload:
  containers: [{name: web, image: nginx, ports: [{containerPort: 80}]}]
  pod:
    dnsPolicy: Sometimes
  controller:
    minReadySeconds: -1
  autoscaling:
    minReplicas: 3
    maxReplicas: 2
  services:
    admin:
      sessionAffinity: Sticky
workloads:
  report:
    schedule: at noon
    controller:
      backoffLimit: -1
      concurrencyPolicy: Sometimes
    containers:
      - name: Not_A_Name
        image: a";
    let lines = [8, 10, 13, 16, 19, 21, 22, 24].map(|line| format!("<stdin>:{line}:"));
    render(spec, &[]).refuses(&lines.each_ref().map(String::as_str));
}

#[test]
fn parts_that_name_one_account_share_it() {
    let rules = "rules: [{apiGroups: [''], resources: [pods], verbs: [get]}]";
    let bind = "bind: [{kind: ClusterRole, name: view, scope: namespace}]";
    let first = part(&format!(
        "serviceAccount: {{name: all, annotations: {{a: b}}, {bind}}}"
    ));
    let second = part(&format!(
        "serviceAccount: {{name: all, labels: {{c: d}}, {bind}}}, {rules}"
    ));
    let objects = rendered(&format!("workloads: {{one: {first}, two: {second}}}"), &[]);
    assert_eq!(
        titles(&objects[..4]),
        [
            "ServiceAccount/all",
            "Role/shop-two",
            "RoleBinding/all:clusterrole:view",
            "RoleBinding/shop-two"
        ]
    );
    assert_eq!(objects[0]["metadata"]["annotations"], json!({"a": "b"}));
    assert_eq!(objects[0]["metadata"]["labels"]["c"], "d");
    assert_eq!(objects[0]["metadata"]["labels"][COMPONENT], Value::Null);
    assert_eq!(objects[3]["subjects"][0]["name"], "all");
    for workload in &objects[4..] {
        assert_eq!(pod(workload)["serviceAccountName"], "all");
    }

    let other = part("serviceAccount: {name: all, annotations: {a: other}}");
    let run = render(&format!("workloads: {{one: {first}, two: {other}}}"), &[]);
    assert_only_error(
        run,
        "duplicate-app-entry",
        "two.serviceAccount.annotations.a",
    );
}

#[test]
fn an_account_needs_no_rules_and_may_exist_already() {
    let objects = rendered(&format!("workload: {}", part("serviceAccount: {}")), &[]);
    assert_eq!(titles(&objects), ["ServiceAccount/shop", "Deployment/shop"]);

    let existing = part("serviceAccount: {name: old, create: false}");
    let run = render(&format!("workload: {existing}"), &[]).exits(0);
    assert_eq!(run.stderr, "");
    let objects = run.objects();
    assert_eq!(titles(&objects), ["Deployment/shop"]);
    assert_eq!(pod(&objects[0])["serviceAccountName"], "old");
}

#[test]
fn a_binding_outside_the_namespace_has_that_namespace_in_its_name() {
    let bind =
        "[{kind: ClusterRole, name: view}, {kind: Role, name: reader, namespace: kube-system}]";
    let spec = format!(
        "workload: {}",
        part(&format!("serviceAccount: {{bind: {bind}}}"))
    );
    let objects = rendered(&spec, &["-n", "prod"]);
    let everywhere = find(&objects, "ClusterRoleBinding", "prod:shop:clusterrole:view");
    let elsewhere = find(&objects, "RoleBinding", "prod:shop:role:reader");
    assert_eq!(elsewhere["metadata"]["namespace"], "kube-system");
    let subjects = json!([{"kind": "ServiceAccount", "name": "shop", "namespace": "prod"}]);
    assert_eq!(everywhere["subjects"], subjects);
    assert_eq!(elsewhere["subjects"], subjects);

    let role_everywhere = part("serviceAccount: {bind: [{kind: Role, name: a, scope: cluster}]}");
    let run = render(&format!("workload: {role_everywhere}"), &[]);
    assert_only_error(run, "inapplicable-app-key", "bind[0].scope");
}

fn job_name(keys: &str, flags: &[&str]) -> String {
    let objects = rendered(&format!("workloads: {{migrate: {}}}", part(keys)), flags);
    objects[0]["metadata"]["name"].as_str().unwrap().to_owned()
}

#[test]
fn a_jobs_name_changes_exactly_when_its_spec_does() {
    let keys = "type: job, controller: {backoffLimit: 1, parallelism: 2}";
    let name = job_name(keys, &[]);
    // Another name would run every user's migration again.
    assert_eq!(name, "shop-migrate-09d25780ca");
    let reordered = "type: job, controller: {parallelism: 2, backoffLimit: 1}, annotations: {a: b}";
    assert_eq!(job_name(reordered, &[]), name);
    assert_ne!(job_name(keys, &["--image", "shop=shop:2"]), name);
    assert_ne!(job_name("type: job", &[]), name);
    assert_eq!(job_name("type: job, name: exact", &[]), "exact");

    let long = app(&format!("workload: {}", part("type: job")))
        .replace("name: shop", &format!("name: {}", "a".repeat(80)));
    let objects = dryrig(&["render", "-"], long).exits(0).objects();
    assert_eq!(objects[0]["metadata"]["name"].as_str().unwrap().len(), 63);
}

#[test]
fn a_cron_jobs_fields_go_to_the_spec_that_has_them() {
    let controller =
        "{suspend: true, timeZone: UTC, backoffLimit: 1, jobMetadata: {labels: {a: b}}}";
    let keys = format!("schedule: '0 3 * * *', controller: {controller}");
    let objects = rendered(&web_with(&keys), &[]);
    assert_eq!(titles(&objects), ["CronJob/shop"]);
    let spec = &objects[0]["spec"];
    assert_eq!(spec["suspend"], true);
    assert_eq!(spec["timeZone"], "UTC");
    let job = &spec["jobTemplate"];
    assert_eq!(job["metadata"], json!({"labels": {"a": "b"}}));
    assert_eq!(job["spec"]["backoffLimit"], 1);
    assert_eq!(job["spec"]["suspend"], Value::Null);
    assert_eq!(pod(job)["restartPolicy"], "Never");
}

#[test]
fn companions_point_at_their_part() {
    let keys = "type: stateful, autoscaling: {maxReplicas: 3}, networkPolicy: {}, \
                disruptionBudget: {name: keep, minAvailable: 1}";
    let spec = format!("{WEB}workloads: {{db: {}}}", part(keys));
    let objects = rendered(&spec, &[]);
    let scaler = find(&objects, "HorizontalPodAutoscaler", "shop-db");
    assert_eq!(
        scaler["spec"]["scaleTargetRef"],
        json!({"apiVersion": "apps/v1", "kind": "StatefulSet", "name": "shop-db"})
    );
    assert_eq!(
        find(&objects, "StatefulSet", "shop-db")["spec"]["replicas"],
        Value::Null
    );
    let own_pods = json!({"matchLabels": selector_of("db")});
    assert_eq!(
        find(&objects, "PodDisruptionBudget", "keep")["spec"]["selector"],
        own_pods
    );
    assert_eq!(
        find(&objects, "NetworkPolicy", "shop-db")["spec"],
        json!({"podSelector": own_pods})
    );

    let old = rendered(&spec, &["--kube-version", "1.22"]);
    assert_eq!(
        find(&old, "HorizontalPodAutoscaler", "shop-db")["apiVersion"],
        "autoscaling/v2beta2"
    );
}

const TWO_SERVICES: &str = "
workload:
  type: stateful
  containers: [{name: web, image: nginx, ports: [{name: http, containerPort: 80}, {name: metrics, containerPort: 90}]}]
  services:
    admin: {ports: [{name: admin, port: 8000, targetPort: http}], sessionAffinity: ClientIP}
";

#[test]
fn a_route_sends_each_rule_that_needs_it_to_the_chosen_service() {
    let rules = "[{matches: [{path: {value: /a}}]}, {filters: [{type: RequestRedirect}]}]";
    let route =
        format!("  route: {{parentRefs: [{{name: public}}], service: admin, rules: {rules}}}");
    let run = render(&format!("{TWO_SERVICES}{route}"), &[]).exits(0);
    assert_eq!(run.stderr, "");
    let objects = run.objects();
    assert_eq!(
        find(&objects, "Service", "shop-admin")["spec"]["sessionAffinity"],
        "ClientIP"
    );
    let rules = &find(&objects, "HTTPRoute", "shop")["spec"]["rules"];
    assert_eq!(
        rules[0]["backendRefs"],
        json!([{"name": "shop-admin", "port": 8000}])
    );
    assert_eq!(rules[1], json!({"filters": [{"type": "RequestRedirect"}]}));
}

#[test]
fn a_monitor_selects_one_service_so_that_no_pod_is_scraped_twice() {
    let objects = rendered(
        &format!("{TWO_SERVICES}  monitor: {{endpoints: [{{port: metrics}}]}}"),
        &[],
    );
    let monitor = &find(&objects, "ServiceMonitor", "shop")["spec"];
    assert_eq!(monitor["endpoints"], json!([{"port": "metrics"}]));
    let wanted = monitor["selector"]["matchLabels"].as_object().unwrap();
    let mut selected = objects.clone();
    selected.retain(|object| {
        wanted
            .iter()
            .all(|(key, value)| object["metadata"]["labels"][key] == *value)
    });
    assert_eq!(titles(&selected), ["Service/shop"]);
}

#[test]
fn shared_config_maps_mount_as_folders_or_as_single_files() {
    let spec = "
configMaps: {site.conf: {a.conf: one, b.conf: two}}
workload:
  containers: [{name: web, image: nginx}]
  config:
    - {configMap: site.conf, mountPath: /etc/web/, subPath: true}
    - {configMap: site.conf, mountPath: /first.conf, subPath: a.conf}
    - {mountPath: /own, files: {c: three}}";
    let objects = rendered(spec, &[]);
    assert_eq!(
        find(&objects, "ConfigMap", "site.conf")["data"],
        json!({"a.conf": "one", "b.conf": "two"})
    );
    let pod = pod(find(&objects, "Deployment", "shop"));
    assert_eq!(names_in(&pod["volumes"]), ["site-conf", "shop-config"]);
    assert_eq!(
        pod["containers"][0]["volumeMounts"],
        json!([
            {"name": "site-conf", "mountPath": "/etc/web/a.conf", "subPath": "a.conf"},
            {"name": "site-conf", "mountPath": "/etc/web/b.conf", "subPath": "b.conf"},
            {"name": "site-conf", "mountPath": "/first.conf", "subPath": "a.conf"},
            {"name": "shop-config", "mountPath": "/own"},
        ])
    );

    let run = render(&spec.replace("subPath: a.conf", "subPath: z.conf"), &[]);
    assert_only_error(run, "invalid-config-value", "config[1].subPath");
    let run = render(&spec.replace(", files: {c: three}", ""), &[]);
    assert_only_error(run, "missing-config-key", "config[2].files");
}

#[test]
fn overrides_match_an_installed_objects_names_and_labels() {
    let spec = "
standardLabels: false
labels: {chart: redis}
secrets: [{name: auth, key: a, value: b, annotations: {keep: 'true'}}]
workload:
  name: cache-master
  type: stateful
  selector: {app: cache}
  labels: {role: master}
  annotations: {note: a}
  headlessService: {name: cache-peers, publishNotReadyAddresses: false}
  service: {name: cache, labels: {role: entry}}
  storage: [{size: 1Gi, mountPath: /data}]
  controller:
    volumeClaimTemplates:
      - {metadata: {name: log}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
  containers: [{name: redis, image: redis, ports: [{containerPort: 6379}]}]";
    let run = render(spec, &[]).exits(0);
    assert!(!run.stdout.contains("app.kubernetes.io"), "{}", run.stdout);
    let objects = run.objects();
    assert_eq!(
        titles(&objects),
        [
            "Secret/auth",
            "Service/cache-peers",
            "Service/cache",
            "StatefulSet/cache-master"
        ]
    );
    assert_eq!(objects[0]["metadata"]["labels"], json!({"chart": "redis"}));
    assert_eq!(
        objects[0]["metadata"]["annotations"],
        json!({"keep": "true"})
    );
    assert_eq!(objects[1]["spec"]["clusterIP"], "None");
    assert_eq!(objects[1]["spec"]["publishNotReadyAddresses"], false);
    assert_eq!(
        objects[2]["metadata"]["labels"],
        json!({"chart": "redis", "role": "entry"})
    );
    assert_eq!(objects[2]["spec"]["selector"], json!({"app": "cache"}));

    let set = &objects[3];
    assert_eq!(
        set["metadata"]["labels"],
        json!({"chart": "redis", "role": "master"})
    );
    assert_eq!(set["metadata"]["annotations"], json!({"note": "a"}));
    assert_eq!(set["spec"]["serviceName"], "cache-peers");
    assert_eq!(
        set["spec"]["template"]["metadata"],
        json!({"labels": {"app": "cache"}})
    );
    assert_eq!(
        set["spec"]["volumeClaimTemplates"][1]["metadata"]["name"],
        "log"
    );
}

#[test]
fn an_operator_can_be_a_deployment_that_elects_a_leader() {
    let spec = "operator: {type: stateless, replicas: 2, leaderElection: true, image: a, \
                containers: [{name: proxy, image: b, ports: [{containerPort: 8443}]}]}";
    let objects = rendered(spec, &[]);
    let deployment = find(&objects, "Deployment", "shop-operator");
    assert_eq!(deployment["spec"]["replicas"], 2);
    assert_eq!(
        names_in(&pod(deployment)["containers"]),
        ["operator", "proxy"]
    );
    assert_eq!(
        find(&objects, "Service", "shop-operator")["spec"]["ports"][0]["port"],
        8443
    );
    let rules = &find(&objects, "Role", "shop-operator")["rules"];
    assert_eq!(rules[0]["resources"], json!(["leases"]));
    assert_eq!(rules[1]["resources"], json!(["events"]));

    assert_only_error(
        render("operator: {type: job, image: a}", &[]),
        "inapplicable-app-key",
        "type",
    );
}
