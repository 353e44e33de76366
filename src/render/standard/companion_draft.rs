//! An object that one key of a part makes, whose keys are spelt as the fields of its `metadata` and `spec` are.

use serde_json::{Value, json};

use crate::config::{ConfigPlace, StringMap};
use crate::render::build::Build;
use crate::render::links::FieldLinks;
use crate::render::names::{self, shorten};
use crate::render::part::Part;

pub struct CompanionDraft<'d> {
    /// `None` stands for the part's name.
    pub name: Option<&'d str>,
    pub labels: &'d StringMap,
    pub annotations: &'d StringMap,
    pub spec: Value,
    pub place: ConfigPlace<'d>,
}

impl CompanionDraft<'_> {
    pub fn render(self, api_version: &str, kind: &str, part: &Part<'_>, build: &mut Build<'_>) {
        let derived_name = shorten(&part.name, names::OBJECT);
        let name = self.name.unwrap_or(&derived_name);
        let stamp = part.stamp.labelled(self.labels).annotated(self.annotations);
        let body = json!({
            "apiVersion": api_version,
            "kind": kind,
            "metadata": build.metadata(&stamp, name, names::UNLIMITED),
            "spec": self.spec,
        });
        let mut links = FieldLinks::default();
        links.add("metadata", &self.place);
        links.add("spec", &self.place);
        build.add(&body, links.into_origin(&self.place));
    }
}
