//! The `helm template` that Argo CD runs. It follows `util/helm/cmd.go`.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::source::{ArgoSource, Repository};
use crate::gitops::charts::{self, Chart};
use crate::gitops::glob::{self, Star};
use crate::gitops::task::{Step, Task, filled};
use crate::gitops::values;
use crate::kustomize::{Files, Found};
use crate::object::{Object, ValueExt};
use crate::path::{FieldPath, clean};
use crate::sources::files_below;
use crate::yaml;

/// The repository and the folder of a chart that is not a pulled one.
type Home<'h> = Option<(&'h Repository<'h>, &'h Path)>;

pub fn render(
    mut chart: Step<Chart>,
    home: Home<'_>,
    source: &ArgoSource,
    task: &mut Task<'_>,
) -> Step<Vec<Object>> {
    let helm = &source.spec["helm"];
    let mut reader = FileReader {
        chart: chart.as_mut().ok(),
        home,
        source,
        task,
    };
    let values = reader.values()?;
    let mut arguments = parameters(source, reader.task);
    for (index, parameter) in helm["fileParameters"].items().iter().enumerate() {
        let field = source.field.keys("helm.fileParameters").index(index);
        let Some(content) = reader.read(parameter["path"].text(), &field)?.pop() else {
            return Err(task.fails(&field, "this file does not exist"));
        };
        arguments.push(format!(
            "--set-literal={}={}",
            parameter["name"].text(),
            String::from_utf8_lossy(&content)
        ));
    }
    let release = filled(&helm["releaseName"]).unwrap_or(task.object.name());
    let namespace = filled(&helm["namespace"]).or(filled(task.spec().at("destination.namespace")));
    let mut call = chart?.into_call(release, namespace.unwrap_or("default"), task);
    call.inline_values = Some(yaml::to_yaml(&values));
    call.arguments.extend(arguments);
    Ok(charts::render(&call, task)?.into_objects())
}

fn parameters(source: &ArgoSource, task: &Task<'_>) -> Vec<String> {
    let helm = &source.spec["helm"];
    let mut arguments = Vec::new();
    arguments.extend((helm["skipCrds"] != true).then(|| "--include-crds".to_owned()));
    arguments.extend(
        (helm["skipSchemaValidation"] == true).then(|| "--skip-schema-validation".to_owned()),
    );
    arguments
        .extend(filled(&helm["kubeVersion"]).map(|version| format!("--kube-version={version}")));
    arguments.extend(
        helm["apiVersions"]
            .items()
            .iter()
            .map(|api| format!("--api-versions={}", api.text())),
    );
    for parameter in helm["parameters"].items() {
        let mut value = source.with_variables(parameter["value"].text(), task);
        if !(value.starts_with('{') && value.ends_with('}')) {
            value = value.replace("\\,", ",").replace(',', "\\,");
        }
        let flag = if parameter["forceString"] == true {
            "--set-string"
        } else {
            "--set"
        };
        arguments.push(format!("{flag}={}={value}", parameter["name"].text()));
    }
    arguments
}

struct FileReader<'r, 't> {
    /// It is `None` if it is not at hand. The other files are read all the same, so that a change to them is noticed.
    chart: Option<&'r mut Chart>,
    home: Home<'r>,
    source: &'r ArgoSource,
    task: &'r Task<'t>,
}

impl FileReader<'_, '_> {
    /// The files of values and then the inline ones, merged as Helm would merge them.
    fn values(&mut self) -> Step<Value> {
        let helm = &self.source.spec["helm"];
        let mut merged = json!({});
        let mut add = |text: Vec<u8>, field: &FieldPath, task: &Task<'_>| {
            let more = values::parse_map(text).map_err(|cause| {
                task.fails(field, format!("these values cannot be read: {cause}"))
            })?;
            values::merge(&mut merged, &more);
            Step::Ok(())
        };
        for (index, path) in helm["valueFiles"].items().iter().enumerate() {
            let field = self.source.field.keys("helm.valueFiles").index(index);
            let files = self.read(path.text(), &field)?;
            if files.is_empty() && helm["ignoreMissingValueFiles"] != true {
                return Err(self
                    .task
                    .fails(&field, "this file of values does not exist"));
            }
            for file in files {
                add(file, &field, self.task)?;
            }
        }
        match &helm["valuesObject"] {
            object @ Value::Object(_) => values::merge(&mut merged, object),
            _ => add(
                helm["values"].text().into(),
                &self.source.field.keys("helm.values"),
                self.task,
            )?,
        }
        Ok(merged)
    }

    /// The content of each file that a path or a glob names.
    fn read(&mut self, written: &str, field: &FieldPath) -> Step<Vec<Vec<u8>>> {
        let task = self.task;
        if written.contains("://") {
            return Err(task.gap(
                field,
                "one of its files is remote",
                "copy the file into the repository",
            ));
        }
        let (first, rest) = written.split_once('/').unwrap_or((written, ""));
        let is_named = |other: &ArgoSource| {
            filled(&other.spec["ref"]).is_some_and(|name| first.strip_prefix('$') == Some(name))
        };
        if let Some(other) = ArgoSource::all_of(task.spec()).into_iter().find(is_named) {
            let repository = Repository::at(other.url(), task, &other.field)?;
            let path = repository.path(&repository.root, &self.source.with_variables(rest, task));
            return read_matches(&path, &repository, task, field);
        }
        let written = self.source.with_variables(written, task);
        if let Some((repository, folder)) = self.home {
            return read_matches(&repository.path(folder, &written), repository, task, field);
        }
        let inside = clean(Path::new(written.trim_start_matches('/')));
        match &mut self.chart {
            Some(chart) => Ok(Vec::from_iter(chart.content(task)?.get(&inside).cloned())),
            None => Ok(vec![Vec::new()]),
        }
    }
}

pub fn read_matches(
    path: &Path,
    repository: &Repository<'_>,
    task: &Task<'_>,
    field: &FieldPath,
) -> Step<Vec<Vec<u8>>> {
    let inside = path.strip_prefix(&repository.root).unwrap_or(path);
    let is_plain = |part: &&std::ffi::OsStr| !part.to_string_lossy().contains(['*', '?', '[']);
    let start = repository
        .root
        .join(inside.iter().take_while(is_plain).collect::<PathBuf>());
    let files = match (
        repository.find(&start, task, field)?,
        path.strip_prefix(&start),
    ) {
        (Found::File(file), _) => vec![file],
        (Found::Folder(folder), Ok(pattern)) if start != path => {
            let glob = glob::compile(&pattern.to_string_lossy(), Star::StopsAtSlashes)
                .map_err(|cause| task.fails(field, cause))?;
            let below = files_below(&folder, &repository.tree, &|_| true)?.into_iter();
            below
                .filter(|(inside, _)| glob.is_match(inside))
                .map(|(_, real)| real)
                .collect()
        }
        _ => Vec::new(),
    };
    let mut contents = Vec::new();
    for file in files {
        contents.push(repository.tree.read(&file)?.into_bytes());
    }
    Ok(contents)
}
