//! Asks a real server whether it would create an object.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};

use serde_json::Value;

use super::cluster::Cluster;
use super::report::text;

/// Plain HTTP to the test's own cluster through `kubectl proxy`, since a kubectl run for each case would take minutes.
pub struct Api {
    proxy: Child,
    address: String,
    /// The discovery document of each API version that has been asked for.
    discovered: HashMap<String, Value>,
}

struct Reply {
    status: u16,
    body: Value,
}

impl Api {
    pub fn of(cluster: &Cluster) -> Self {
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
        let mut output = BufReader::new(api.proxy.stdout.as_mut().unwrap()).lines();
        let greeting = output.next().unwrap().unwrap();
        api.address = greeting.rsplit(' ').next().unwrap().to_owned();
        api
    }

    fn request(&self, method: &str, path: &str, body: &str) -> Reply {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        let headers = format!(
            "Host: {}\r\nContent-Type: application/json\r\nContent-Length: {}",
            self.address,
            body.len()
        );
        let request = format!("{method} {path} HTTP/1.0\r\n{headers}\r\n\r\n{body}");
        stream.write_all(request.as_bytes()).unwrap();

        let mut reply = String::new();
        stream.read_to_string(&mut reply).unwrap();
        let (head, body) = reply.split_once("\r\n\r\n").unwrap();
        Reply {
            status: head.split(' ').nth(1).unwrap().parse().unwrap(),
            body: serde_json::from_str(body).unwrap_or_default(),
        }
    }

    /// The path at which an object is created, if the server has one.
    fn collection_of(&mut self, object: &Value, namespace: &str) -> Option<String> {
        let api_version = text(&object["apiVersion"]);
        let root = if api_version.contains('/') {
            "apis"
        } else {
            "api"
        };
        let base = format!("/{root}/{api_version}");
        if !self.discovered.contains_key(&base) {
            let document = self.request("GET", &base, "").body;
            self.discovered.insert(base.clone(), document);
        }

        for resource in self.discovered[&base]["resources"].as_array()? {
            let plural = text(&resource["name"]);
            let is_subresource = plural.contains('/');
            if resource["kind"] == object["kind"] && !is_subresource {
                let scope = if resource["namespaced"] == true {
                    format!("/namespaces/{namespace}")
                } else {
                    String::new()
                };
                return Some(format!("{base}{scope}/{plural}"));
            }
        }
        None
    }

    /// Why the server would not create an object, if it would not.
    pub fn refusal(&mut self, object: &Value, namespace: &str) -> Option<String> {
        let Some(collection) = self.collection_of(object, namespace) else {
            return Some("not served".into());
        };
        let path = format!("{collection}?dryRun=All&fieldValidation=Strict");
        let reply = self.request("POST", &path, &object.to_string());
        match reply.status {
            // 409 is an installed CRD's answer, and comes only after validation.
            201 | 409 => None,
            status => Some(format!("{status} {}", reply.body["message"])),
        }
    }
}

impl Drop for Api {
    fn drop(&mut self) {
        if self.proxy.kill().is_ok() {
            self.proxy.wait().ok();
        }
    }
}
