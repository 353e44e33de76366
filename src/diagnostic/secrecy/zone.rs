//! The rule, as a walk down a document: each value stands in a zone, which says what of it may be shown.

use super::words;
use super::written::{ValueForm, Written};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Zone {
    /// The top of an object of an ordinary kind.
    Ordinary {
        /// Whether its kind has no `data`, so that any must be a Secret's.
        hides_data: bool,
    },
    /// The top of a `List`.
    List,
    /// Inside an ordinary object, where all is shown.
    Open,
    /// A list of documents, each of which is judged by itself.
    Documents,
    /// The top of a Secret.
    Secret,
    /// The top of a document with no kind, which may be a piece of a Secret or an App.
    Fragment,
    /// An App or another config, in which the known settings are shown.
    Settings,
    /// A map from names of the user's choice to settings, such as `workloads`.
    NamedSettings,
    /// An App's `configMaps`, whose names and keys are shown, but no content.
    ConfigMaps,
    /// A list of an App's secrets or logins. Its items are maps, so any other value in it is a slip.
    Entries,
    /// The `metadata` of a guarded object.
    Metadata,
    /// Labels and the like.
    Labels,
    /// A guarded object's own annotations, under which the keys of a Secret easily slip.
    Annotations,
    /// The value of a label with no prefix, which is shown unless it has several lines or a login.
    BareLabel,
    /// The value of an annotation with no prefix, which is shown only if it is plainly harmless.
    BareAnnotation,
    /// A value that is shown if it is one word, or a list of such.
    Word,
    /// The name of a key, file or variable, where a secret itself is easily put by mistake.
    Reference,
    /// A text that is shown whatever it holds, or a list of such.
    Phrase,
    /// A secret, or a map that says where to find it.
    Content,
    /// A `password` in an ordinary object: the secret itself, or a map that names the Secret which holds it.
    Password,
    /// A map from names to secrets.
    Data,
    /// Below a key that is not known, where other keys are shown but no value is.
    Unknown,
    /// A secret value, of which not even the keys are shown.
    Hidden,
}

impl Zone {
    /// The zone at the top of a document or an object.
    pub fn of_document(document: &impl Written) -> Self {
        match document.form() {
            ValueForm::Map => Self::of_map(document),
            ValueForm::List => Self::Documents,
            _ => Self::Hidden,
        }
    }

    fn of_map(map: &impl Written) -> Self {
        if map.texts_at("apiVersion").any(is_dryrig_version) {
            return Self::Settings;
        }
        // A missing `---` gives a map two kinds, either of which may guard it.
        let is_custom = map.texts_at("apiVersion").count() == 1
            && map.texts_at("kind").count() <= 1
            && map.texts_at("apiVersion").all(is_custom_version);
        let is_secret = map.texts_at("kind").any(is_secret_kind);
        if is_secret && !is_custom {
            return Self::Secret;
        }
        if map.texts_at("kind").any(is_app_kind) && !is_custom {
            return Self::Settings;
        }
        match map.texts_at("kind").last() {
            Some("List") => Self::List,
            Some("ConfigMap" | "ControllerRevision") => Self::Ordinary { hides_data: false },
            Some(kind) if !kind.is_empty() && words::is_one_word(kind) => Self::Ordinary {
                hides_data: !is_custom || kind == "Secret",
            },
            _ if map.fields().any(|(key, _)| words::CONFIG_SECTIONS.has(key)) => Self::Settings,
            _ => Self::Fragment,
        }
    }

    /// Whether a map, as it is written, is a Secret or an App with a second kind or version, which may disguise it.
    pub fn is_disguised(map: &impl Written) -> bool {
        let is_ambiguous =
            has_conflicting_values(map, "kind") || has_conflicting_values(map, "apiVersion");
        is_ambiguous && matches!(Self::of_map(map), Self::Secret | Self::Settings)
    }

    /// Whether only what is known to be safe is shown here.
    pub fn is_guarded(self) -> bool {
        !matches!(self, Self::Ordinary { .. } | Self::List | Self::Open)
    }

    /// Whether nothing below this point has a value that is shown, so that a list can be hidden whole.
    pub fn hides_all_values(self) -> bool {
        matches!(self, Self::Data | Self::Unknown | Self::Hidden)
    }

    /// Whether a value here that is neither a map nor a list is shown.
    pub fn shows(self, scalar: &impl Written) -> bool {
        match (self, scalar.form()) {
            _ if !self.is_guarded() => true,
            _ if self.hides_all_values() => false,
            (_, ValueForm::Null) | (Self::Phrase, _) => true,
            (Self::Settings | Self::Word, ValueForm::Text(text)) => words::is_one_word(text),
            (Self::Settings | Self::Word, ValueForm::NumberOrBoolean | ValueForm::Alias) => true,
            (Self::Reference, ValueForm::Text(text)) => words::reads_as_name(text),
            (Self::BareLabel, ValueForm::Text(text)) => {
                !text.contains('\n') && !words::has_url_with_login(text)
            }
            (Self::BareAnnotation, ValueForm::Text(text)) => words::is_plainly_harmless(text),
            (Self::BareLabel | Self::BareAnnotation, ValueForm::NumberOrBoolean) => true,
            (Self::BareLabel, ValueForm::Alias) => true,
            _ => false,
        }
    }

    /// Whether a key of a map here is shown.
    pub fn shows_key(self, key: &str, value: &impl Written) -> bool {
        if !self.is_guarded() {
            return true;
        }
        if self == Self::Hidden {
            return false;
        }
        if words::is_known(key) {
            return true;
        }
        // An environment removes a workload or a ConfigMap by giving its name no value.
        if matches!(self, Self::NamedSettings | Self::ConfigMaps) && words::is_plainly_harmless(key)
        {
            return true;
        }
        // A pasted token, `{password:hunter2}` and `{password: hun,ter2}` each make a key with no value.
        if value.form() == ValueForm::Null {
            return words::reads_as_name(key) && words::is_usual_key(key);
        }
        match self {
            // The user chooses these keys, and has to see which one the server refuses.
            Self::Labels | Self::Annotations => {
                !key.contains([':', '=']) && !words::looks_random(key)
            }
            Self::Data => key.split(' ').all(words::reads_as_name),
            _ => words::reads_as_name(key),
        }
    }

    /// The zone of an item of a list here.
    pub fn of_item(self, item: &impl Written) -> Self {
        match self {
            Self::Documents => Self::of_document(item),
            Self::Metadata
            | Self::Labels
            | Self::Annotations
            | Self::Content
            | Self::NamedSettings
            | Self::ConfigMaps => Self::Unknown,
            _ => self.settled(item),
        }
    }

    /// Whether the value of this key can be [`Self::Data`] in an ordinary object.
    pub fn may_name_data(key: &str) -> bool {
        words::is_data_key(key) || words::is_string_data_key(key)
    }

    /// The zone of the value of a key of a map here.
    pub fn of_field(self, key: &str, value: &impl Written) -> Self {
        if !self.shows_key(key, value) {
            return Self::Hidden;
        }
        let zone = match self {
            Self::Open => Self::Open,
            Self::Data | Self::Hidden => Self::Hidden,
            Self::Ordinary { hides_data: true } if words::is_data_key(key) => Self::Data,
            Self::Ordinary { .. } if words::is_string_data_key(key) => Self::Data,
            Self::Ordinary { .. } => Self::Open,
            Self::List if matches!(key, "apiVersion" | "kind" | "metadata") => Self::Open,
            Self::List => Self::Documents,
            Self::Labels => Self::of_label(key, Self::BareLabel),
            Self::Annotations => Self::of_label(key, Self::BareAnnotation),
            _ if words::is_data_key(key) => Self::Data,
            Self::Secret => Self::of_secret_field(key),
            Self::Fragment => Self::of_fragment_field(key),
            Self::Metadata => Self::of_metadata_field(key),
            Self::Settings | Self::Entries => Self::of_setting(key, value),
            Self::NamedSettings => Self::of_named_settings(key, value),
            Self::ConfigMaps => Self::Data,
            Self::Content if matches!(key, "file" | "env") => Self::Reference,
            Self::Content => Self::Hidden,
            Self::Password => Self::of_password_field(key),
            Self::BareLabel
            | Self::BareAnnotation
            | Self::Documents
            | Self::Word
            | Self::Reference
            | Self::Phrase
            | Self::Unknown => Self::Unknown,
        };
        zone.settled(value)
    }

    fn of_secret_field(key: &str) -> Self {
        match key {
            "apiVersion" | "kind" | "type" | "immutable" => Self::Word,
            "metadata" => Self::Metadata,
            // The items of a SecretList name no kind.
            "items" => Self::Secret,
            _ => Self::Unknown,
        }
    }

    fn of_fragment_field(key: &str) -> Self {
        match key {
            "apiVersion" => Self::Word,
            "metadata" => Self::Metadata,
            "spec" => Self::Settings,
            "items" => Self::Documents,
            _ => Self::Unknown,
        }
    }

    fn of_metadata_field(key: &str) -> Self {
        match key {
            "labels" => Self::Labels,
            "annotations" => Self::Annotations,
            "ownerReferences" | "managedFields" => Self::Settings,
            _ if words::METADATA.has(key) => Self::Word,
            _ => Self::Unknown,
        }
    }

    /// `bare` is the zone for a key with no prefix. Only such a key can be a Secret's, since those have no `/`.
    fn of_label(key: &str, bare: Self) -> Self {
        if words::COPIES.any_inside(key) {
            Self::Hidden
        } else if key.contains('/') {
            Self::Phrase
        } else if key == "value" || words::CREDENTIALS.any_inside(&key.to_lowercase()) {
            Self::Hidden
        } else {
            bare
        }
    }

    fn of_password_field(key: &str) -> Self {
        match key {
            "secretName" | "secretKey" => Self::Reference,
            "secretRef" | "secretKeyRef" => Self::Settings,
            _ => Self::Password,
        }
    }

    /// Anything but a map has slipped to here, and so may a key that holds secrets, such as `files`.
    fn of_named_settings(name: &str, value: &impl Written) -> Self {
        match Self::of_setting(name, value) {
            _ if value.form() != ValueForm::Map => Self::Unknown,
            Self::Unknown => Self::Settings,
            as_setting => as_setting,
        }
    }

    fn of_setting(key: &str, value: &impl Written) -> Self {
        match key {
            "metadata" => Self::Metadata,
            "value" => Self::Hidden,
            "files" => Self::Data,
            "configMaps" => Self::ConfigMaps,
            "selector" if is_map_of_labels(value) => Self::Labels,
            "fieldsV1" => Self::Open,
            "env" if value.form() == ValueForm::List => Self::Settings,
            "key" | "file" | "env" => Self::Reference,
            "patch" if matches!(value.form(), ValueForm::Text(_)) => Self::Hidden,
            "secrets" | "registryCredentials" => Self::Entries,
            _ if words::CONTENTS.has(key) => Self::Content,
            _ if words::LABEL_MAPS.has(key) => Self::Labels,
            _ if words::PHRASES.has(key) => Self::Phrase,
            _ if words::NAMED_SETTINGS.has(key) => Self::NamedSettings,
            _ if words::SETTINGS.has(key) => Self::Settings,
            _ => Self::Unknown,
        }
    }

    /// This zone, unless the value that stands in it turns out to be something that needs more care.
    fn settled(self, value: &impl Written) -> Self {
        match (self, value.form()) {
            (Self::Open | Self::Settings, ValueForm::Map) if is_embedded_secret(value) => {
                Self::Secret
            }
            (Self::Settings, ValueForm::Map) if holds_only_rules(value) => Self::Open,
            (Self::Open, ValueForm::Map) if is_embedded_config(value) => Self::Settings,
            // Data that has slipped under the labels may have brought its entries along.
            (Self::Labels | Self::Annotations, ValueForm::Map)
                if value.fields().any(is_empty_data_key) =>
            {
                Self::Unknown
            }
            _ => self,
        }
    }
}

/// Whether a map in an App is a CRD or a policy, whose messages and expressions must be shown to be of use.
fn holds_only_rules(map: &impl Written) -> bool {
    let is_such = |kind: &str| {
        matches!(
            kind,
            "CustomResourceDefinition" | "ValidatingAdmissionPolicy"
        )
    };
    map.texts_at("kind").count() == 1
        && map.texts_at("kind").all(is_such)
        && map.texts_at("apiVersion").count() == 1
}

/// A part's or a Service's selector is one, unlike a controller's, which has `matchLabels` or `matchExpressions`.
fn is_map_of_labels(selector: &impl Written) -> bool {
    selector.form() == ValueForm::Map && !selector.fields().any(|(key, _)| key.starts_with("match"))
}

fn has_conflicting_values(map: &impl Written, wanted: &str) -> bool {
    let mut values = map.fields().filter(|(key, _)| *key == wanted);
    let Some((_, first)) = values.next() else {
        return false;
    };
    values.any(|(_, later)| later.form() != first.form())
}

fn is_empty_data_key((key, value): (&str, &impl Written)) -> bool {
    // The server stores a label with no value as an empty one.
    matches!(value.form(), ValueForm::Null | ValueForm::Text("")) && words::is_data_key(key)
}

fn is_dryrig_version(api_version: &str) -> bool {
    let first_word = api_version.split(['/', '.']).next().unwrap_or_default();
    words::is_near(first_word, "dryrig", 1)
}

/// Other projects have kinds named `Secret` and `App`, and their groups are domain names.
fn is_custom_version(api_version: &str) -> bool {
    let Some((group, _)) = api_version.split_once('/') else {
        return false;
    };
    let is_built_in = group.ends_with(".k8s.io") && !group.starts_with("gateway.");
    group.contains('.') && !is_built_in && words::is_one_word(api_version)
}

fn is_secret_kind(kind: &str) -> bool {
    words::is_near(kind, "secret", 2) || kind.to_lowercase().contains("secret")
}

fn is_app_kind(kind: &str) -> bool {
    words::is_near(kind, "app", 1)
}

/// A mere reference to a Secret has its kind too, but neither metadata nor data.
fn is_embedded_secret(map: &impl Written) -> bool {
    map.texts_at("kind").any(is_secret_kind)
        && map
            .fields()
            .any(|(key, _)| key == "metadata" || words::is_data_key(key))
        && Zone::of_map(map) == Zone::Secret
}

/// Whether a map is an App, a patch that is aimed at Secrets, or a JSON Patch operation on a Secret's values.
fn is_embedded_config(map: &impl Written) -> bool {
    map.fields().any(|(key, value)| match (key, value.form()) {
        ("apiVersion", ValueForm::Text(version)) => is_dryrig_version(version),
        ("target", ValueForm::Map) => {
            let mut kinds = value.texts_at("kind").flat_map(|kinds| kinds.split('|'));
            map.has_field("patch") && kinds.any(|kind| kind == "Secret")
        }
        ("path", ValueForm::Text(pointer)) => {
            map.has_field("op") && matches!(pointer.split('/').nth(1), Some("data" | "stringData"))
        }
        _ => false,
    })
}
