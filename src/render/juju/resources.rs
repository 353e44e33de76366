//! What Juju does to the objects that a charm brings along.

use serde_json::json;

use super::{Model, scheme};
use crate::diagnostic::Code;
use crate::kube::KubeVersion;
use crate::object::{Object, ValueExt};
use crate::path::FieldPath;
use crate::render::build::Build;
use crate::render::names::{self, shorten};
use crate::render::resources::{self, Winner};
use crate::schema::{Catalog, Scope};
use crate::upgrade::{self, Removed};

const ADMISSION: &str = "admissionregistration.k8s.io";
const WEBHOOKS_V1: KubeVersion = KubeVersion::v1(16);
const BETAS_GONE: KubeVersion = KubeVersion::v1(22);

const EARLY_UPGRADES: [(&str, KubeVersion); 3] = [
    ("MutatingWebhookConfiguration", WEBHOOKS_V1),
    ("ValidatingWebhookConfiguration", WEBHOOKS_V1),
    ("Ingress", KubeVersion::v1(19)),
];

impl Model<'_> {
    pub fn adopt(
        &self,
        object: &mut Object,
        scope: Scope,
        catalog: &Catalog<'_>,
        build: &mut Build<'_>,
    ) {
        let mut stamp = if scope == Scope::Cluster {
            self.scheme.global_stamp()
        } else {
            self.stamp()
        };
        if catalog.custom_kind(object.group(), object.kind()).is_some() {
            stamp.labels.extend(scheme::managed());
            if object
                .namespace()
                .is_some_and(|namespace| namespace != self.namespace)
            {
                let message = format!(
                    "Juju puts custom resources in the model's namespace, {}",
                    self.namespace
                );
                build.report(object.error(
                    Code::UNSORTED,
                    &FieldPath::of("metadata.namespace"),
                    message,
                ));
            }
        } else {
            if object.group() == ADMISSION && object.kind().ends_with("WebhookConfiguration") {
                self.adopt_webhooks(object, build.kube_version);
            }
            upgrade_early(object, build);
        }
        let keeps_own_annotations = object.is("", "Service") || object.is("", "Secret");
        resources::stamp(
            object,
            &stamp,
            Winner::Stamp,
            if keeps_own_annotations {
                Winner::Object
            } else {
                Winner::Stamp
            },
        );
    }

    fn adopt_webhooks(&self, object: &mut Object, release: KubeVersion) {
        if object.annotation(self.scheme.spell(scheme::NO_PREFIX)) != Some("true")
            && !object.name().is_empty()
        {
            let name = shorten(
                &format!("{}-{}", self.namespace, object.name()),
                names::OBJECT,
            );
            object.body_mut()["metadata"]["name"] = name.into();
        }
        if release < WEBHOOKS_V1 {
            return;
        }
        let is_mutating = object.kind().starts_with("Mutating");
        let webhooks = object
            .body_mut()
            .at_mut("webhooks")
            .map_or(&mut [][..], ValueExt::items_mut);
        for webhook in webhooks.iter_mut().filter(|webhook| webhook.is_object()) {
            if webhook["admissionReviewVersions"].is_zero() {
                webhook["admissionReviewVersions"] = json!(["v1beta1"]);
            }
            if is_mutating && webhook["sideEffects"].is_zero() {
                webhook["sideEffects"] = "NoneOnDryRun".into();
            }
        }
    }
}

/// Juju moves to these kinds' v1 as soon as a release serves it, not only when their beta is gone.
fn upgrade_early(object: &mut Object, build: &mut Build<'_>) {
    if EARLY_UPGRADES
        .iter()
        .any(|(kind, since)| *kind == object.kind() && *since <= build.kube_version)
    {
        let mut converted = vec![object.clone()];
        upgrade::upgrade(
            &mut converted,
            build.kube_version.max(BETAS_GONE),
            Removed::Drop,
            &mut build.diagnostics,
        );
        converted
            .into_iter()
            .for_each(|converted| *object = converted);
    }
}
