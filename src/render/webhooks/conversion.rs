//! Points a CRD at its conversion webhook.

use serde_json::{Value, json};

use super::codes;
use super::endpoint::Endpoint;
use crate::diagnostic::Diagnostic;
use crate::kube::KubeVersion;
use crate::object::{Object, Origin, ValueExt};
use crate::path::FieldPath;
use crate::schema::lifecycle;

pub struct Conversion<'c> {
    pub endpoint: &'c Endpoint,
    pub path: &'c str,
    pub port: i32,
    pub review_versions: &'c [String],
    pub path_written: Origin,
    pub versions_written: Origin,
}

impl Conversion<'_> {
    /// Replaces the CRD's `conversion`, in the form of its own API version.
    pub fn write_into(&self, crd: &mut Object, target: KubeVersion) -> Result<(), Diagnostic> {
        if preserves_unknown_fields(crd, target) {
            let field = FieldPath::of("spec.preserveUnknownFields");
            let message = "must be false in a CRD that has a conversion webhook";
            return Err(crd.error(codes::CONVERSION_WITHOUT_PRUNING, &field, message));
        }
        let conversion = self.in_form_of(crd);
        // A `spec` of the wrong type is left for validation to report.
        if let Some(spec) = crd.body_mut().map_at("spec") {
            spec.insert("conversion".into(), conversion);
        }
        self.endpoint.ask_for_ca_bundle(crd.body_mut());
        self.link_fields(crd);
        Ok(())
    }

    /// Validation sees the CRD as it is written or else upgraded, so the fields of both forms are linked.
    fn link_fields(&self, crd: &mut Object) {
        let conversion = FieldPath::of("spec.conversion");
        for field in [
            "webhook.clientConfig.service.path",
            "webhookClientConfig.service.path",
        ] {
            crd.borrow_field(conversion.keys(field), self.path_written.clone());
        }
        for field in [
            "webhook.conversionReviewVersions",
            "conversionReviewVersions",
        ] {
            crd.borrow_field(conversion.keys(field), self.versions_written.clone());
        }
    }

    fn in_form_of(&self, crd: &Object) -> Value {
        let client_config = self.endpoint.client_config(Some(self.path), self.port);
        if crd.version() == "v1beta1" {
            return json!({
                "strategy": "Webhook",
                "webhookClientConfig": client_config,
                "conversionReviewVersions": self.review_versions,
            });
        }
        json!({
            "strategy": "Webhook",
            "webhook": {
                "clientConfig": client_config,
                "conversionReviewVersions": self.review_versions,
            },
        })
    }
}

/// v1beta1 preserves them by default, but the upgrade moves that default into the schema, where it does no harm.
fn preserves_unknown_fields(crd: &Object, target: KubeVersion) -> bool {
    let api = lifecycle::find(crd.api_version(), crd.kind());
    let stays_v1beta1 =
        crd.version() == "v1beta1" && api.is_some_and(|api| api.is_served_by(target));
    let written = crd.body().at("spec.preserveUnknownFields").as_bool();
    written.unwrap_or(stays_v1beta1)
}
