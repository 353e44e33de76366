//! Places that still name the config's own namespace, after the App was sent to another.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use foldhash::HashSet;
use serde_json::Value;

use super::codes;
use super::mentions::{Mention, Setting, mentions};
use crate::config::overlay::ENVIRONMENTS;
use crate::diagnostic::Diagnostic;
use crate::object::{Object, ValueExt};
use crate::path::{FieldPath, Trail};

/// Every cluster has these, and an App may well mean something of the cluster's own when it names one.
const SHARED_NAMESPACES: [&str; 3] = ["default", "kube-public", "kube-system"];

/// An App's namespace at each stage.
pub struct Namespaces<'n> {
    /// As the config has it outside its environments, if it has any.
    pub base: Option<&'n str>,
    /// With the chosen environment merged in.
    pub configured: Option<&'n str>,
    /// Where the objects go, which `-n` decides if it is given.
    pub effective: &'n str,
}

/// A warning for each value among an App's objects that names a namespace which the App has left.
pub fn namespace_left_behind(namespaces: &Namespaces<'_>, objects: &[Object]) -> Vec<Diagnostic> {
    let effective = namespaces.effective;
    let mut warnings = Vec::new();
    if let Some(configured) = namespaces.configured
        && configured != effective
    {
        warnings.extend(search(configured, effective, None, objects));
    }
    if let Some(base) = namespaces.base
        && base != effective
        && Some(base) != namespaces.configured
    {
        // An environment that moves the App, and names the old namespace itself, means that one.
        let environments = FieldPath::of(ENVIRONMENTS);
        warnings.extend(search(base, effective, Some(environments), objects));
    }
    warnings
}

fn search(
    written: &str,
    effective: &str,
    exempt_key: Option<FieldPath>,
    objects: &[Object],
) -> Vec<Diagnostic> {
    let mut search = Search {
        written,
        effective,
        exempt_key,
        moved: HashSet::default(),
        moved_services: HashSet::default(),
        warnings: Vec::new(),
    };
    for object in objects {
        if object.namespace() == Some(effective) {
            search.moved.insert(object.name());
            if object.is("", "Service") {
                search.moved_services.insert(object.name());
            }
        }
    }
    for object in objects {
        search.visit_object(object);
    }
    search.warnings
}

struct Search<'o> {
    written: &'o str,
    effective: &'o str,
    /// What was written below this key of the config gets no warning.
    exempt_key: Option<FieldPath>,
    /// The names of the objects that went along with the App.
    moved: HashSet<&'o str>,
    moved_services: HashSet<&'o str>,
    warnings: Vec<Diagnostic>,
}

impl Search<'_> {
    fn visit_object(&mut self, object: &Object) {
        let body = object.body();
        let root = Trail::Root;
        let metadata = root.key("metadata");
        let is_shared = SHARED_NAMESPACES.contains(&self.written);
        if !is_shared && object.namespace() == Some(self.written) {
            let help = "leave out `namespace`, and the object goes wherever the App does";
            self.warn(object, &metadata.key("namespace"), help);
        }
        if !is_shared && object.is("", "Namespace") && object.name() == self.written {
            let help = format!("nothing here creates {:?}", self.effective);
            self.warn(object, &metadata.key("name"), &help);
        }
        self.visit_map(
            object,
            body.at("metadata.annotations"),
            &metadata.key("annotations"),
        );

        if object.is_crd() {
            // The rest is a schema, whose descriptions and examples point at nothing.
            self.visit_map(
                object,
                body.at("spec.conversion"),
                &root.key("spec").key("conversion"),
            );
            return;
        }
        for (key, value) in body.entries() {
            let trail = root.key(key);
            if key == "data" && object.is("", "Secret") {
                self.visit_encoded(object, value, &trail);
            } else if key != "metadata" {
                self.visit(object, value, Setting::named(key), &trail);
            }
        }
    }

    fn visit_encoded(&mut self, secret: &Object, data: &Value, trail: &Trail<'_>) {
        for (key, encoded) in data.entries() {
            if let Ok(bytes) = STANDARD.decode(encoded.text()) {
                let text = String::from_utf8_lossy(&bytes);
                self.visit_text(secret, &text, Setting::named(key), &trail.key(key));
            }
        }
    }

    fn visit(&mut self, object: &Object, value: &Value, setting: Setting<'_>, trail: &Trail<'_>) {
        match value {
            Value::String(text) => self.visit_text(object, text, setting, trail),
            Value::Object(_) => self.visit_map(object, value, trail),
            Value::Array(items) => {
                let mut previous = "";
                for (index, item) in items.iter().enumerate() {
                    // A flag's value may be the next argument.
                    let is_after_flag = previous.starts_with('-');
                    let setting = if is_after_flag {
                        Setting::named(previous)
                    } else {
                        setting
                    };
                    self.visit(object, item, setting, &trail.index(index));
                    previous = item.text();
                }
            }
            _ => {}
        }
    }

    fn visit_map(&mut self, object: &Object, map: &Value, trail: &Trail<'_>) {
        for (key, value) in map.entries() {
            self.visit(object, value, Setting::in_map(map, key), &trail.key(key));
        }
    }

    fn visit_text(&mut self, object: &Object, text: &str, setting: Setting<'_>, trail: &Trail<'_>) {
        let found = mentions(self.written, text, setting);
        if found.iter().any(|mention| self.is_left_behind(mention)) {
            let help = "dryrig does not rewrite namespaces that the config spells out; \
                        leave it out if the field allows that, or set it for each environment";
            self.warn(object, trail, help);
        }
    }

    fn is_left_behind(&self, mention: &Mention<'_>) -> bool {
        let has_moved = |name: &str| self.moved.contains(name);
        match *mention {
            Mention::Certain { of } => {
                !SHARED_NAMESPACES.contains(&self.written) || of.is_some_and(has_moved)
            }
            Mention::ShortHost { service } => self.moved_services.contains(service),
            Mention::Slashed { name } => has_moved(name),
        }
    }

    /// The message never quotes the value, which may be a Secret's.
    fn warn(&mut self, object: &Object, trail: &Trail<'_>, help: &str) {
        let path = trail.path();
        if let Some(key) = &self.exempt_key
            && object.origin().is_written_below(&path, key)
        {
            return;
        }
        let message = format!(
            "this still names the namespace {:?}, but the App goes to {:?}",
            self.written, self.effective
        );
        let warning = object.warning(codes::NAMESPACE_LEFT_BEHIND, &path, message);
        self.warnings.push(warning.with_help(help));
    }
}
