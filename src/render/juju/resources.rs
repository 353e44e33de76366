//! What Juju does to the objects that a charm brings along.

use serde_json::json;

use super::model::Model;
use super::scheme;
use crate::kube::{GroupKind, KubeVersion};
use crate::object::{Object, ValueExt};
use crate::path::FieldPath;
use crate::render::build::Build;
use crate::render::codes;
use crate::render::names::{self, shorten};
use crate::render::stamp::Winner;
use crate::schema::{Catalog, Release, Scope};
use crate::upgrade::{self, Removed};

const ADMISSION: &str = "admissionregistration.k8s.io";
const MUTATING_WEBHOOKS: GroupKind<'_> = GroupKind::new(ADMISSION, "MutatingWebhookConfiguration");
const VALIDATING_WEBHOOKS: GroupKind<'_> =
    GroupKind::new(ADMISSION, "ValidatingWebhookConfiguration");

const WEBHOOKS_V1: KubeVersion = KubeVersion::v1(16);
const INGRESS_V1: KubeVersion = KubeVersion::v1(19);
const BETAS_GONE: KubeVersion = KubeVersion::v1(22);

/// A kind that Juju moves to v1 as soon as a release serves that, and not only when its beta is gone.
struct EarlyUpgrade {
    kind: GroupKind<'static>,
    since: KubeVersion,
}

const EARLY_UPGRADES: &[EarlyUpgrade] = &[
    EarlyUpgrade {
        kind: MUTATING_WEBHOOKS,
        since: WEBHOOKS_V1,
    },
    EarlyUpgrade {
        kind: VALIDATING_WEBHOOKS,
        since: WEBHOOKS_V1,
    },
    EarlyUpgrade {
        kind: GroupKind::new("networking.k8s.io", "Ingress"),
        since: INGRESS_V1,
    },
    EarlyUpgrade {
        kind: GroupKind::new("extensions", "Ingress"),
        since: INGRESS_V1,
    },
];

impl Model<'_> {
    /// Gives one of the config's own manifests the name, version and metadata that Juju would.
    pub fn adopt(
        &self,
        object: &mut Object,
        scope: Scope,
        catalog: &Catalog<'_>,
        build: &mut Build<'_>,
    ) {
        let mut stamp = match scope {
            Scope::Cluster => self.scheme.global_stamp(),
            Scope::Namespaced => self.stamp(),
        };
        let is_custom = catalog.custom_kind(object.group(), object.kind()).is_some();
        if is_custom {
            stamp.labels.extend(scheme::managed());
            self.refuse_other_namespace(object, build);
        } else {
            if [MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS].contains(&GroupKind::of(object)) {
                self.prefix_name(object);
                fill_webhook_defaults(object, build.kube_version);
            }
            upgrade_early(object, catalog.release(), build);
        }

        stamp.add_labels_to(object, Winner::Stamp);
        if object.is("", "Service") || object.is("", "Secret") {
            stamp.add_annotations_to(object, Winner::Object);
        } else {
            stamp.add_annotations_to(object, Winner::Stamp);
        }
    }

    fn refuse_other_namespace(&self, object: &Object, build: &mut Build<'_>) {
        let own = self.namespace;
        if object.namespace().is_some_and(|namespace| namespace != own) {
            let field = FieldPath::of("metadata.namespace");
            let message = format!("Juju puts custom resources in the model's namespace, {own}");
            build.report(object.error(codes::JUJU_FIXED_KEY, &field, message));
        }
    }

    fn prefix_name(&self, object: &mut Object) {
        let opts_out = object.annotation(self.scheme.spell(scheme::NO_PREFIX)) == Some("true");
        if opts_out || object.name().is_empty() {
            return;
        }
        let name = format!("{}-{}", self.namespace, object.name());
        object.body_mut()["metadata"]["name"] = shorten(&name, names::OBJECT).into();
    }
}

/// Fills in the fields that v1 requires and v1beta1 did not.
fn fill_webhook_defaults(object: &mut Object, release: KubeVersion) {
    if release < WEBHOOKS_V1 {
        return;
    }
    let is_mutating = GroupKind::of(object) == MUTATING_WEBHOOKS;
    let Some(webhooks) = object.body_mut().at_mut("webhooks") else {
        return;
    };
    for webhook in webhooks.items_mut() {
        if !webhook.is_object() {
            continue;
        }
        if webhook["admissionReviewVersions"].is_zero() {
            webhook["admissionReviewVersions"] = json!(["v1beta1"]);
        }
        if is_mutating && webhook["sideEffects"].is_zero() {
            webhook["sideEffects"] = "NoneOnDryRun".into();
        }
    }
}

fn upgrade_early(object: &mut Object, release: &Release, build: &mut Build<'_>) {
    let kind = GroupKind::of(object);
    let is_due = EARLY_UPGRADES
        .iter()
        .any(|row| row.kind == kind && row.since <= build.kube_version);
    if !is_due {
        return;
    }
    let target = release.with_version(build.kube_version.max(BETAS_GONE));
    let mut objects = vec![object.clone()];
    upgrade::upgrade(&mut objects, &target, Removed::Drop, &mut build.diagnostics);
    if let Some(upgraded) = objects.pop() {
        *object = upgraded;
    }
}
