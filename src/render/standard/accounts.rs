//! The ServiceAccounts of an App's parts.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::ServiceAccount;

use super::bindings::Bindings;
use super::rights;
use crate::config::{self, AccountSettings, ConfigPlace, StringMap};
use crate::kube::syntax;
use crate::path::FieldPath;
use crate::render::build::{Build, unless_empty};
use crate::render::links::FieldLinks;
use crate::render::names::{self, shorten};
use crate::render::part::Part;
use crate::render::pod::PodDraft;
use crate::render::rbac::Account;
use crate::render::stamp::MetadataStamp;
use crate::render::{codes, labels};

pub struct Accounts<'a> {
    /// By name, those that are still to be rendered. Each is rendered with the first part that uses it.
    pending: BTreeMap<String, AccountDraft>,
    bindings: Bindings<'a>,
}

/// One account, as all the parts that use it describe it.
#[derive(Default)]
struct AccountDraft {
    /// The labels that come from the app or the part.
    inherited: MetadataStamp,
    own: MetadataStamp,
    account: ServiceAccount,
    links: FieldLinks,
}

impl<'a> Accounts<'a> {
    pub fn of(parts: &[Part<'_>], app_stamp: &'a MetadataStamp, build: &mut Build<'_>) -> Self {
        let mut pending: BTreeMap<String, AccountDraft> = BTreeMap::new();
        for part in parts.iter().filter(|part| has_account(part)) {
            let no_settings = AccountSettings::default();
            let settings = part.keys.service_account.as_ref().unwrap_or(&no_settings);
            let place = part.place.at("serviceAccount");
            check_name(settings, &place, build);
            if settings.create == Some(false) {
                refuse_settings(settings, &place, build);
                continue;
            }
            // An account with a name of its own may be shared, so it has no single part's labels.
            let inherited = match settings.name {
                Some(_) => app_stamp,
                None => &part.stamp,
            };
            let draft = pending
                .entry(account_name(part))
                .or_insert_with(|| AccountDraft {
                    inherited: inherited.clone(),
                    ..AccountDraft::default()
                });
            draft.include(settings, &place, build);
        }
        Self {
            pending,
            bindings: Bindings::new(app_stamp),
        }
    }

    /// Renders the part's account and roles, and makes its pod use that account.
    pub fn render_for(&mut self, part: &Part<'_>, pod: &mut PodDraft, build: &mut Build<'_>) {
        if !has_account(part) {
            return;
        }
        let name = account_name(part);
        if let Some(draft) = self.pending.remove(&name) {
            draft.render(&name, &part.place, build);
        }
        pod.spec.service_account_name = Some(name.clone());
        let account = Account {
            name,
            ..Account::new(&part.name, &part.stamp, &part.place)
        };
        rights::render(part, &account, pod, build);

        let Some(settings) = &part.keys.service_account else {
            return;
        };
        let place = part.place.at("serviceAccount");
        pod.links
            .add("spec.template.spec.serviceAccountName", &place.at("name"));
        for (role, place) in place.at("bind").each(&settings.bind) {
            self.bindings.render(role, &account, &place, build);
        }
    }
}

impl AccountDraft {
    fn include(
        &mut self,
        settings: &AccountSettings,
        place: &ConfigPlace<'_>,
        build: &mut Build<'_>,
    ) {
        let own_labels = labels::checked(&settings.labels, &place.at("labels"), build);
        add_agreeing(
            &mut self.own.labels,
            &own_labels,
            &place.at("labels"),
            build,
        );

        let annotations = place.at("annotations");
        add_agreeing(
            &mut self.own.annotations,
            &settings.annotations,
            &annotations,
            build,
        );
        for key in settings.annotations.keys() {
            let field = FieldPath::of("metadata.annotations").key(key);
            self.links.add_path(field, &annotations.key(key));
        }

        if let Some(wanted) = settings.automount_service_account_token {
            let chosen = self
                .account
                .automount_service_account_token
                .get_or_insert(wanted);
            if *chosen != wanted {
                report_disagreement(&place.at("automountServiceAccountToken"), build);
            }
        }

        let mut secrets = self.account.image_pull_secrets.take().unwrap_or_default();
        for (secret, place) in place
            .at("imagePullSecrets")
            .each(&settings.image_pull_secrets)
        {
            if !secrets.contains(&**secret) {
                let field = FieldPath::of("imagePullSecrets").index(secrets.len());
                self.links.add_path(field, &place);
                secrets.push((**secret).clone());
            }
        }
        self.account.image_pull_secrets = unless_empty(secrets);
    }

    fn render(mut self, name: &str, part: &ConfigPlace<'_>, build: &mut Build<'_>) {
        let stamp = self
            .inherited
            .labelled(&self.own.labels)
            .annotated(&self.own.annotations);
        self.account.metadata = build.metadata(&stamp, name, names::OBJECT);
        build.add(&self.account, self.links.into_origin(part));
    }
}

fn add_agreeing(
    all: &mut StringMap,
    more: &StringMap,
    place: &ConfigPlace<'_>,
    build: &mut Build<'_>,
) {
    for (key, value) in more {
        let chosen = all.entry(key.clone()).or_insert_with(|| value.clone());
        if chosen != value {
            report_disagreement(&place.key(key), build);
        }
    }
}

fn report_disagreement(key: &ConfigPlace<'_>, build: &mut Build<'_>) {
    let message = "another part shares this account, and gives this key another value";
    let problem = key.error(codes::DUPLICATE_ENTRY, message);
    build.report(problem.with_help("give one of the two accounts another `name`"));
}

/// An account that is not rendered cannot be given anything.
fn refuse_settings(settings: &AccountSettings, place: &ConfigPlace<'_>, build: &mut Build<'_>) {
    for (key, is_set) in [
        ("labels", !settings.labels.is_empty()),
        ("annotations", !settings.annotations.is_empty()),
        (
            "automountServiceAccountToken",
            settings.automount_service_account_token.is_some(),
        ),
        ("imagePullSecrets", !settings.image_pull_secrets.is_empty()),
    ] {
        if is_set {
            let message = "with `create: false` the account is not rendered, so this has no effect";
            build.report(place.at(key).error(codes::INAPPLICABLE_KEY, message));
        }
    }
}

fn has_account(part: &Part<'_>) -> bool {
    rights::has_role(part) || !part.cluster_rules.is_empty() || part.keys.service_account.is_some()
}

/// A faulty name, which has been reported, gives way to the part's.
fn account_name(part: &Part<'_>) -> String {
    let settings = part.keys.service_account.as_ref();
    match settings.and_then(|settings| settings.name.as_deref()) {
        Some(name) if syntax::dns_subdomain(name).is_ok() => name.to_owned(),
        _ => shorten(&part.name, names::OBJECT),
    }
}

fn check_name(settings: &AccountSettings, place: &ConfigPlace<'_>, build: &mut Build<'_>) {
    let key = place.at("name");
    if let Some(name) = &settings.name {
        if let Err(rule) = syntax::dns_subdomain(name) {
            build.report(key.error(codes::UNUSABLE_NAME, rule));
        }
    } else if settings.create == Some(false) {
        let message = "with `create: false`, this key must name the account to use";
        build.report(key.error(config::codes::MISSING_KEY, message));
    }
}
