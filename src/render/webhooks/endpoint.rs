//! One webhook Service, its certificate, and how the API server is told to reach and trust it.

use serde_json::{Value, json};

use super::authority::Authority;
use crate::ecosystem::certificates::{CERT_MANAGER_INJECTS, OPENSHIFT_INJECTS, OPENSHIFT_ISSUES};
use crate::object::ValueExt;

/// Where controller-runtime looks for `tls.crt` and `tls.key`.
pub const CERTIFICATE_FOLDER: &str = "/tmp/k8s-webhook-server/serving-certs";
pub const CERTIFICATE_VOLUME: &str = "webhook-cert";

const CERT_MANAGER_API: &str = "cert-manager.io/v1";

/// A certificate lasts 730 days and is renewed one day early, as under OLM.
const LIFETIME: &str = "17520h0m0s";
const RENEW_BEFORE: &str = "24h0m0s";
/// X.509 allows no longer common name, and cert-manager refuses one.
const LONGEST_COMMON_NAME: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum WebhookType {
    Validating,
    Mutating,
}

/// The objects that it makes have no labels, and only the annotations that the certificate needs.
#[derive(Clone)]
pub struct Endpoint {
    pub service: String,
    pub namespace: String,
    /// The name of the Certificate, and of the Secret that is issued.
    pub certificate: String,
    /// The name of the self-signed Issuer.
    pub issuer: String,
    pub authority: Authority,
}

impl Endpoint {
    /// The Secret that the pods mount.
    pub fn secret(&self) -> &str {
        match &self.authority {
            Authority::Existing { secret, .. } => secret,
            Authority::CertManager { .. } | Authority::OpenShift => &self.certificate,
        }
    }

    pub fn service_body(&self, selector: &Value, ports: &[Value]) -> Value {
        let mut metadata = self.metadata(&self.service);
        if matches!(self.authority, Authority::OpenShift) {
            metadata["annotations"] = json!({OPENSHIFT_ISSUES: self.certificate});
        }
        json!({
            "apiVersion": "v1",
            "kind": "Service",
            "metadata": metadata,
            "spec": {"ports": ports, "selector": selector},
        })
    }

    /// The objects that ask cert-manager for the certificate, if it is the one to issue it.
    pub fn certificate_bodies(&self) -> Vec<Value> {
        match &self.authority {
            Authority::CertManager { issuer: None } => {
                let issuer = json!({
                    "apiVersion": CERT_MANAGER_API,
                    "kind": "Issuer",
                    "metadata": self.metadata(&self.issuer),
                    "spec": {"selfSigned": {}},
                });
                let reference = json!({"kind": "Issuer", "name": self.issuer});
                vec![issuer, self.certificate_body(&reference)]
            }
            Authority::CertManager {
                issuer: Some(reference),
            } => vec![self.certificate_body(&json!(reference))],
            Authority::OpenShift | Authority::Existing { .. } => Vec::new(),
        }
    }

    fn certificate_body(&self, issuer: &Value) -> Value {
        let host = format!("{}.{}", self.service, self.namespace);
        // Clients go by the DNS names, so any common name that fits will do.
        let common_name = if host.len() <= LONGEST_COMMON_NAME {
            &host
        } else {
            &self.service
        };
        json!({
            "apiVersion": CERT_MANAGER_API,
            "kind": "Certificate",
            "metadata": self.metadata(&self.certificate),
            "spec": {
                "commonName": common_name,
                "dnsNames": [host, format!("{host}.svc"), format!("{host}.svc.cluster.local")],
                "duration": LIFETIME,
                "issuerRef": issuer,
                "renewBefore": RENEW_BEFORE,
                "secretName": self.certificate,
                "usages": ["server auth"],
            },
        })
    }

    pub fn client_config(&self, path: Option<&str>, port: i32) -> Value {
        let mut service = self.metadata(&self.service);
        if let Some(path) = path {
            service["path"] = path.into();
        }
        service["port"] = port.into();
        let mut config = json!({"service": service});
        if let Authority::Existing { ca_bundle, .. } = &self.authority {
            config["caBundle"] = ca_bundle.as_str().into();
        }
        config
    }

    pub fn configuration_body(
        &self,
        webhook_type: WebhookType,
        name: &str,
        webhooks: &[Value],
    ) -> Value {
        let kind = match webhook_type {
            WebhookType::Validating => "ValidatingWebhookConfiguration",
            WebhookType::Mutating => "MutatingWebhookConfiguration",
        };
        let mut body = json!({
            "apiVersion": "admissionregistration.k8s.io/v1",
            "kind": kind,
            "metadata": {"name": name},
            "webhooks": webhooks,
        });
        self.ask_for_ca_bundle(&mut body);
        body
    }

    /// Annotates a configuration or a CRD, so that the certificate's issuer fills in its `caBundle`.
    pub fn ask_for_ca_bundle(&self, body: &mut Value) {
        // A generated CRD often comes with such a request, and two injectors would overwrite one another.
        if let Some(Value::Object(annotations)) = body.at_mut("metadata.annotations") {
            annotations.shift_remove(CERT_MANAGER_INJECTS);
            annotations.shift_remove(OPENSHIFT_INJECTS);
        }
        let (key, value) = match self.authority {
            Authority::CertManager { .. } => {
                let certificate = format!("{}/{}", self.namespace, self.certificate);
                (CERT_MANAGER_INJECTS, certificate)
            }
            Authority::OpenShift => (OPENSHIFT_INJECTS, "true".to_owned()),
            Authority::Existing { .. } => return,
        };
        if let Some(annotations) = body.map_at("metadata.annotations") {
            annotations.insert(key.into(), value.into());
        }
    }

    fn metadata(&self, name: &str) -> Value {
        json!({"name": name, "namespace": self.namespace})
    }
}
