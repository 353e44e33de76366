//! dryrig's own files, and the objects that SOPS has encrypted.

use super::output::{assert_printable, assert_usable};
use crate::api::{self, Options};
use crate::config::overlay::{ENVIRONMENTS, EnvironmentChoice, Overlays, WithoutApps};
use crate::config::{RepositorySettings, is_app};
use crate::diagnostic::Diagnostics;
use crate::ecosystem::sops;
use crate::object::{self, NoFiles, Object, ValueExt};
use crate::yaml::Source;

/// Gives the text to the readers of `.dryrig.yaml`, of Apps and of encrypted objects. Returns whether any took it.
pub fn config(text: &str) -> bool {
    let verdicts = [repository_settings(text), app(text), encrypted(text)];
    verdicts.contains(&true)
}

fn source(text: &str) -> Source {
    Source::new("input.yaml", text)
}

fn objects(text: &str) -> Vec<Object> {
    object::read(source(text), &mut Diagnostics::default()).unwrap_or_default()
}

/// Settings are never refused without an error that says why.
fn repository_settings(text: &str) -> bool {
    let mut messages = Diagnostics::default();
    match RepositorySettings::read(source(text), &mut messages) {
        Ok((settings, origin)) => drop(settings.drift.rules(&origin, &mut messages)),
        Err(_) => assert!(messages.has_errors()),
    }
    assert_printable(messages.as_slice());
    !messages.has_errors()
}

/// In each of its environments an App merges to one with no layers left. If that gives no error, it renders or says why not.
fn app(text: &str) -> bool {
    let Some(app) = objects(text).into_iter().find(is_app) else {
        return false;
    };
    let environments = app.body().at(ENVIRONMENTS).entries();
    let mut options = Options::default();
    let mut is_sound = merges(&app, None);
    for (name, _) in environments {
        is_sound &= merges(&app, Some(name));
        options = options.environment(name);
    }
    if is_sound {
        match api::render(vec![source(text)], &options, &NoFiles) {
            Ok(rendered) => assert_printable(rendered.messages()),
            Err(error) => assert_refusal(&error),
        }
    }
    is_sound
}

fn merges(app: &Object, environment: Option<&str>) -> bool {
    let choice = environment.map(|name| EnvironmentChoice {
        name: name.to_owned(),
        without_apps: WithoutApps::Note,
    });
    let mut messages = Diagnostics::default();
    let merged = Overlays::new(choice).resolve(app.clone(), &mut messages);
    let merged = merged.expect("the App has this environment");
    assert_printable(messages.as_slice());
    if messages.has_errors() {
        return false;
    }
    assert!(merged.body().at(ENVIRONMENTS).is_null());
    assert!(merged.body().at("spec.defaults").is_null());
    assert_usable(&merged);
    true
}

/// Taking SOPS's own data out of an object leaves none of it, and the object can be validated.
fn encrypted(text: &str) -> bool {
    let Some(object) = objects(text).into_iter().find(sops::is_encrypted) else {
        return false;
    };
    let bare = sops::without_bookkeeping(&object);
    assert!(!sops::is_encrypted(&bare));
    assert_eq!(sops::without_bookkeeping(&bare).body(), bare.body());
    match api::validate(vec![source(text)], &Options::default()) {
        Ok(report) => assert_printable(report.problems()),
        Err(error) => assert_refusal(&error),
    }
    true
}

fn assert_refusal(error: &api::Error) {
    assert!(!error.messages().is_empty());
    assert_printable(error.messages());
}

#[cfg(test)]
mod tests {
    use crate::fuzzing::sample::holds;
    use crate::testing::sequence_of;

    const TOKENS: &[&str] = &[
        "spec:", "drift:", "sops:", "kind: ", "App", "\n", "\n  ", "- ", "{", "}", "~", "1.30",
        "---\n",
    ];

    #[test]
    fn repository_settings() {
        let grammatical = sequence_of(&[
            &[
                "",
                "kubeVersion: '1.30'\n",
                "kubeVersion: v1.34.1\n",
                "podSecurity: baseline\n",
            ],
            &[
                "",
                "exclude: [a/*]\n",
                "featureGates: {A: yes}\n",
                "exclude: a\n",
            ],
            &[
                "",
                "helm: {a: {set: [b=c]}}\n",
                "drift: {ignoreDifferences: [{kind: Pod, jsonPointers: [/spec]}]}\n",
            ],
        ]);
        holds(super::repository_settings, grammatical, TOKENS);
    }

    #[test]
    fn app() {
        let grammatical = sequence_of(&[
            &["apiVersion: dryrig/v1\nkind: App\nmetadata: {name: shop}\nspec:\n"],
            &["  workloads:\n    web: {containers: [{name: web, image: 'web:1', args: [a]}]}\n"],
            &["", "  defaults: {replicas: 2}\n", "  defaults: null\n"],
            &["  environments:\n    live: "],
            &[
                "{}",
                "{metadata: {namespace: live}}",
                "{spec: {workloads: {web: null}}}",
                "{spec: {workloads: {web: {replicas: 3}}}}",
                "{spec: {workloads: {web: {containers: [{name: web, args: null}]}}}}",
                "{spec: {workloads: [web]}}",
            ],
        ]);
        holds(super::app, grammatical, TOKENS);
    }

    #[test]
    fn encrypted() {
        const VALUES: &[&str] = &[
            "a",
            "'ENC[AES256_GCM,data:YQ==,iv:YQ==,tag:YQ==,type:str]'",
            "'ENC[AES256_GCM,data:YQ==,type:int]'",
            "['ENC[AES256_GCM,type:comment]', a]",
            "'ENC[AES256_GCM,'",
        ];
        let grammatical = sequence_of(&[
            &["apiVersion: v1\nmetadata: {name: a}\n"],
            &[
                "kind: Secret\nstringData: {a: ",
                "kind: Service\nspec: {externalIPs: ",
            ],
            VALUES,
            &["}\nsops:\n  mac: "],
            VALUES,
            &[
                "",
                "\n  encrypted_regex: ^(data|stringData)$",
                "\n  unencrypted_regex: '('",
            ],
        ]);
        holds(super::encrypted, grammatical, TOKENS);
    }
}
