//! dryrig's verdicts against a real server's.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};

use serde_json::{Value, json};

use super::cases::{Case, errors_of, set, table, valid_objects};
use super::text;
use crate::support::cluster::Cluster;

/// Fields whose verdict needs a CEL compiler or the cluster's state.
const BEYOND_REACH: [&str; 4] = [
    "/expression",
    "/valueExpression",
    "/metadata/namespace",
    "/nodePort",
];

/// Plain HTTP to the test's own cluster through `kubectl proxy`, since a kubectl run for each case would take minutes.
struct Api {
    proxy: Child,
    address: String,
    discovered: HashMap<String, Value>,
}

impl Api {
    fn of(cluster: &Cluster) -> Self {
        let mut command = cluster.command("kubectl");
        command
            .args(["proxy", "--address=127.0.0.1", "--port=0"])
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let mut api = Self {
            proxy: command.spawn().unwrap(),
            address: String::new(),
            discovered: HashMap::new(),
        };
        let greeting = BufReader::new(api.proxy.stdout.as_mut().unwrap())
            .lines()
            .next()
            .unwrap()
            .unwrap();
        api.address = greeting.rsplit(' ').next().unwrap().to_owned();
        api
    }

    fn request(&self, method: &str, path: &str, body: &str) -> (u16, Value) {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        let headers = format!(
            "Host: {}\r\nContent-Type: application/json\r\nContent-Length: {}",
            self.address,
            body.len()
        );
        stream
            .write_all(format!("{method} {path} HTTP/1.0\r\n{headers}\r\n\r\n{body}").as_bytes())
            .unwrap();
        let mut reply = String::new();
        stream.read_to_string(&mut reply).unwrap();
        let (head, body) = reply.split_once("\r\n\r\n").unwrap();
        (
            head.split(' ').nth(1).unwrap().parse().unwrap(),
            serde_json::from_str(body).unwrap_or_default(),
        )
    }

    /// Why the server would not create an object, if it would not.
    fn refusal(&mut self, object: &Value) -> Option<String> {
        let api_version = text(&object["apiVersion"]);
        let base = format!(
            "/{}/{api_version}",
            if api_version.contains('/') {
                "apis"
            } else {
                "api"
            }
        );
        if !self.discovered.contains_key(&base) {
            self.discovered
                .insert(base.clone(), self.request("GET", &base, "").1);
        }
        let mut resources = self.discovered[&base]["resources"]
            .as_array()
            .into_iter()
            .flatten();
        let Some(resource) =
            resources.find(|it| it["kind"] == object["kind"] && !text(&it["name"]).contains('/'))
        else {
            return Some("not served".into());
        };
        let scope = if resource["namespaced"] == true {
            "/namespaces/default"
        } else {
            ""
        };
        let path = format!(
            "{base}{scope}/{}?dryRun=All&fieldValidation=Strict",
            text(&resource["name"])
        );
        let (status, reply) = self.request("POST", &path, &object.to_string());
        // 409 is an installed CRD's answer, and comes only after validation.
        (!matches!(status, 201 | 409)).then(|| format!("{status} {}", reply["message"]))
    }
}

impl Drop for Api {
    fn drop(&mut self) {
        let _ = self.proxy.kill().and_then(|()| self.proxy.wait());
    }
}

fn cluster_with_crds() -> Cluster {
    let cluster = Cluster::start();
    let crds = valid_objects()
        .into_iter()
        .filter(|object| object["kind"] == "CustomResourceDefinition");
    // kubectl checks a List itself, and stumbles over the null in an enum that the server accepts.
    cluster.apply(
        &crds.map(|crd| format!("---\n{crd}\n")).collect::<String>(),
        &["--validate=false"],
    );
    cluster
}

/// Every pointer below a value, with what is there.
fn places<'v>(value: &'v Value, pointer: &str, found: &mut Vec<(String, &'v Value)>) {
    let entries = value
        .as_object()
        .into_iter()
        .flatten()
        .map(|(key, child)| (key.replace('/', "~1"), child));
    let items = value
        .as_array()
        .into_iter()
        .flatten()
        .enumerate()
        .map(|(index, item)| (index.to_string(), item));
    for (step, child) in entries.chain(items) {
        found.push((format!("{pointer}/{step}"), child));
        places(child, &format!("{pointer}/{step}"), found);
    }
}

fn replacements(value: &Value) -> Vec<Value> {
    match value {
        Value::Bool(truth) => vec![json!(!truth)],
        Value::Number(_) => vec![json!(0), json!(-1), json!(70000), json!("1")],
        Value::String(text) => vec![
            json!(""),
            json!("Some text!"),
            json!(format!("{text}x")),
            json!("../a"),
        ],
        Value::Array(items) => vec![
            json!([]),
            items.iter().chain(items.first()).cloned().collect(),
        ],
        _ => vec![json!({})],
    }
}

/// Each valid object as it is, and with each of its fields in turn removed or given other values.
fn single_edits() -> Vec<Case> {
    let mut cases = Vec::new();
    for valid in valid_objects() {
        let (subject, mut fields) = (
            format!(
                "{}/{}",
                text(&valid["kind"]),
                text(&valid["metadata"]["name"])
            ),
            Vec::new(),
        );
        places(&valid, "", &mut fields);
        fields.retain(|(pointer, _)| pointer != "/apiVersion" && pointer != "/kind");
        fields.retain(|(pointer, _)| !BEYOND_REACH.iter().any(|ending| pointer.ends_with(ending)));
        for (pointer, value) in fields {
            for replacement in replacements(value).into_iter().chain([Value::Null]) {
                let mut object = valid.clone();
                set(&mut object, &pointer, &replacement);
                cases.push(Case {
                    title: format!("{subject} {pointer} = {replacement}"),
                    object,
                });
            }
        }
        let mut object = valid.clone();
        object["metadata"]["finalizers"] = json!(["no-domain"]);
        cases.push(Case {
            title: format!("{subject} with a bare finalizer"),
            object,
        });
        cases.push(Case {
            title: subject,
            object: valid,
        });
    }
    cases
}

#[test]
#[ignore = "starts an API server"]
fn the_server_gives_the_same_verdicts() {
    let cluster = cluster_with_crds();
    let (mut api, mut disagreements) = (Api::of(&cluster), Vec::new());
    for verdict in ["accepted", "refused"] {
        for case in table(verdict) {
            let refusal = api.refusal(&case.object);
            if refusal.is_some() != (verdict == "refused") {
                disagreements.push(format!(
                    "{} is listed as {verdict}; server: {refusal:?}",
                    case.title
                ));
            }
        }
    }
    let (cases, mut refused) = (single_edits(), 0);
    for (case, errors) in cases.iter().zip(errors_of(&cases)) {
        let refusal = api.refusal(&case.object);
        refused += usize::from(refusal.is_some());
        if refusal.is_some() == errors.is_empty() {
            disagreements.push(format!(
                "{}; server: {refusal:?}; dryrig: {errors:?}",
                case.title
            ));
        }
    }
    println!("{} single edits, {refused} of them refused", cases.len());
    assert!(disagreements.is_empty(), "{}", disagreements.join("\n"));
}
