//! Both deployers write their settings into a folder's own kustomization, and then build it.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::task::{Step, Stop, Task};
use crate::diagnostic::Diagnostic;
use crate::kustomize::codes::{KUSTOMIZE_FAILS, NEEDS_KUSTOMIZE};
use crate::kustomize::{self, FILE_NAMES, Files, Forest, Found, KustomizationFile};
use crate::object::{self, Object, Origin, ValueExt};
use crate::path::FieldPath;
use crate::sources::has_file;
use crate::yaml::Source;

pub struct Edit<'e> {
    files: &'e dyn Files,
    folder: PathBuf,
    file: KustomizationFile,
    /// Whether the real kustomize would find this very file in the folder.
    is_as_on_disk: bool,
}

pub fn has_kustomization(folder: &Path, files: &dyn Files) -> bool {
    FILE_NAMES.iter().any(|name| has_file(folder, name, files))
}

impl<'e> Edit<'e> {
    pub fn of_own_file(folder: &Path, files: &'e dyn Files) -> Step<Self> {
        let mut file = kustomize::read_kustomization(folder, files)?;
        if file.value.is_null() {
            file.value = json!({});
        }
        Ok(Self {
            files,
            folder: folder.to_owned(),
            file,
            is_as_on_disk: true,
        })
    }

    /// `written` is what has asked for these resources.
    pub fn of_new_file(
        folder: &Path,
        files: &'e dyn Files,
        resources: Vec<String>,
        written: &Origin,
    ) -> Self {
        let origin = Origin::default()
            .borrowing(FieldPath::root(), Origin::traced(OnePlace(written.clone())));
        let file = KustomizationFile {
            value: json!({"resources": resources}),
            origin,
        };
        Self {
            files,
            folder: folder.to_owned(),
            file,
            is_as_on_disk: false,
        }
    }

    pub fn get(&self, key: &str) -> &Value {
        &self.file.value[key]
    }

    /// `field` is a top-level key, or an entry or item of one. A file of the wrong form is left for the build to refuse.
    fn put(&mut self, field: FieldPath, value: Value, written: Origin) {
        let Some(slot) = field.get_mut(&mut self.file.value) else {
            return;
        };
        *slot = value;
        self.file.origin = std::mem::take(&mut self.file.origin).borrowing(field, written);
        self.is_as_on_disk = false;
    }

    fn slot(&mut self, key: &str, empty: Value) -> Option<&mut Value> {
        let slot = self
            .file
            .value
            .as_object_mut()?
            .entry(key)
            .or_insert(Value::Null);
        if slot.is_null() {
            *slot = empty;
        }
        Some(slot)
    }

    pub fn set(&mut self, key: &str, value: Value, written: Origin) {
        self.slot(key, Value::Null);
        self.put(FieldPath::root().key(key), value, written);
    }

    pub fn set_entry(&mut self, key: &str, name: &str, value: Value, written: Origin) {
        if let Some(Value::Object(map)) = self.slot(key, json!({})) {
            map.insert(name.to_owned(), Value::Null);
        }
        self.put(FieldPath::root().key(key).key(name), value, written);
    }

    pub fn append(&mut self, key: &str, item: Value, written: Origin) {
        if let Some(Value::Array(items)) = self.slot(key, json!([])) {
            items.push(Value::Null);
            let field = FieldPath::root().key(key).index(items.len() - 1);
            self.put(field, item, written);
        }
    }

    /// The item of a list that has this name.
    pub fn named(&self, key: &str, name: &Value) -> Option<&Value> {
        self.get(key)
            .items()
            .iter()
            .find(|item| item["name"] == *name)
    }

    /// Replaces the item that has the same name, or else appends.
    pub fn set_named(&mut self, key: &str, item: Value, written: Origin) {
        match self
            .get(key)
            .items()
            .iter()
            .position(|other| other["name"] == item["name"])
        {
            Some(index) => self.put(FieldPath::root().key(key).index(index), item, written),
            None => self.append(key, item, written),
        }
    }

    /// Appends each item of the list at `field` of the task's object.
    pub fn append_all(&mut self, key: &str, task: &Task<'_>, field: &FieldPath) {
        let items = field.get(task.object.body()).map_or(&[][..], Value::items);
        for (index, item) in items.iter().enumerate() {
            self.append(key, item.clone(), task.origin_of(&field.index(index)));
        }
    }

    /// Appends the components of a Flux or Argo CD spec, which have the same two fields.
    pub fn append_components(&mut self, spec: &Value, written: &Origin) {
        for (index, component) in spec["components"].items().iter().enumerate() {
            let path = crate::path::clean(&self.folder.join(component.text()));
            let is_absent = matches!(self.files.find(&path, &self.folder), Ok(Found::Nothing));
            let is_listed = self.get("components").items().contains(component);
            let is_skipped = is_absent && spec["ignoreMissingComponents"] == true;
            if !is_listed && !is_skipped {
                self.append(
                    "components",
                    component.clone(),
                    written.inside(&FieldPath::of("components").index(index)),
                );
            }
        }
    }

    /// `field` is the part of the task's object that has led here.
    pub fn build(&self, task: &mut Task<'_>, field: &FieldPath) -> Step<Vec<Object>> {
        let roots = [self.folder.clone()];
        let name = format!("{} {field}", task.object.subject());
        let forest = Forest::read(&roots, self);
        let built = task
            .context
            .reuse
            .build(&forest, &roots, &|_| name.clone(), &|| {})
            .remove(0);
        match built.objects {
            Ok(objects) => {
                task.findings.messages.extend(built.warnings);
                Ok(objects)
            }
            Err(problem) if problem.is(NEEDS_KUSTOMIZE) => {
                self.build_with_program(task, field, &problem)
            }
            Err(problem) => Err(Stop::Fails(problem)),
        }
    }

    fn build_with_program(
        &self,
        task: &mut Task<'_>,
        field: &FieldPath,
        refusal: &Diagnostic,
    ) -> Step<Vec<Object>> {
        let is_on_disk = self.is_as_on_disk && has_kustomization(&self.folder, task.context.tree);
        if !is_on_disk || !task.context.settings.uses_kustomize {
            let place = refusal
                .location()
                .map(|place| format!("at {place}, "))
                .unwrap_or_default();
            let help = match is_on_disk {
                true => "--use-kustomize runs the real program",
                false => {
                    "copy what it needs into the repository; the real kustomize would not see the deployer's settings"
                }
            };
            return Err(task.gap(field, &format!("{place}{}", refusal.message()), help));
        }
        let name = self.files.name(&self.folder);
        match task.context.programs.kustomize_build(&self.folder)? {
            Ok(printed) => task.passed(|messages| {
                object::read_all([Source::new(format!("{name} (built)"), printed)], messages)
            }),
            Err(complaint) => {
                let message = format!("kustomize says: {}", complaint.trim());
                Err(Diagnostic::error(KUSTOMIZE_FAILS, message)
                    .in_file(name)
                    .into())
            }
        }
    }
}

impl Files for Edit<'_> {
    fn find(&self, path: &Path, known: &Path) -> Result<Found, Diagnostic> {
        self.files.find(path, known)
    }

    fn read(&self, file: &Path) -> Result<Source, Diagnostic> {
        self.files.read(file)
    }

    fn name(&self, path: &Path) -> String {
        self.files.name(path)
    }

    fn restricts_loads(&self) -> bool {
        self.files.restricts_loads()
    }

    fn edited_kustomization(&self, folder: &Path) -> Option<&KustomizationFile> {
        (folder == self.folder).then_some(&self.file)
    }
}

/// Gives one place for all parts of a value.
#[derive(Debug)]
struct OnePlace(Origin);

impl crate::yaml::Provenance for OnePlace {
    fn locate(&self, _path: &FieldPath) -> Option<crate::diagnostic::Location> {
        self.0.locate(&FieldPath::root())
    }
}
