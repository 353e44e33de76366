//! Charts, through the real `helm template`. Messages about their objects point at the templates.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use regex::Regex;
use serde_json::Value;

use super::codes::CHART_FAILS;
use super::reuse::Reuse;
use super::surroundings::{HelmCall, Programs, has_file};
use crate::diagnostic::{Diagnostic, Diagnostics, Failed, Location};
use crate::fingerprint::Fingerprinter;
use crate::kube::KubeVersion;
use crate::kustomize::{Files, Found};
use crate::object::{self, Object, Origin, ValueExt};
use crate::path::{FieldPath, clean};
use crate::yaml::{self, Provenance, Source};

/// What the user says about a chart.
#[derive(Clone, Default)]
pub struct ChartSettings {
    pub release: Option<String>,
    pub values: Vec<PathBuf>,
    /// Each is `KEY=VALUE`, as for Helm's `--set`.
    pub set: Vec<String>,
    pub api_versions: Vec<String>,
    /// Where its dependencies may be, for a revision that has been taken from git without them.
    pub dependency_folders: Vec<PathBuf>,
}

/// What Helm has printed.
#[derive(Default)]
pub struct ChartOutput {
    /// The objects of `crds/`, which Helm does not treat as templates.
    pub from_crds: Vec<Object>,
    pub templated: Vec<Object>,
}

impl ChartOutput {
    pub fn into_objects(mut self) -> Vec<Object> {
        self.from_crds.append(&mut self.templated);
        self.from_crds
    }
}

impl HelmCall {
    /// Each value is joined to its flag, so that none can be taken for another flag.
    pub fn new(chart: &Path, release: &str, namespace: &str, kube_version: KubeVersion) -> Self {
        Self {
            chart: chart.to_owned(),
            content: None,
            release: release.to_owned(),
            values: Vec::new(),
            inline_values: None,
            arguments: vec![
                format!("--namespace={namespace}"),
                format!("--kube-version={kube_version}.0"),
                "--skip-tests".to_owned(),
            ],
        }
    }

    /// For a chart that the user has named, or that a search has found.
    pub fn of_settings(
        chart: &Path,
        settings: &ChartSettings,
        namespace: Option<&str>,
        kube_version: KubeVersion,
    ) -> Self {
        let release = settings.release.as_deref().unwrap_or("release-name");
        let mut call = Self::new(chart, release, namespace.unwrap_or("default"), kube_version);
        call.values = settings.values.clone();
        call.arguments.push("--include-crds".to_owned());
        call.arguments.extend(
            settings
                .api_versions
                .iter()
                .map(|api| format!("--api-versions={api}")),
        );
        call.arguments
            .extend(settings.set.iter().map(|pair| format!("--set={pair}")));
        call
    }

    pub fn render(
        &self,
        files: &dyn Files,
        programs: &dyn Programs,
        reuse: Option<&Reuse>,
        messages: &mut Diagnostics,
    ) -> Result<ChartOutput, Failed> {
        let printed = match reuse.and_then(|reuse| Some((reuse, self.inputs(files)?))) {
            Some((reuse, inputs)) => reuse.helm_template(self, inputs, programs),
            None => programs.helm_template(self),
        };
        match printed {
            Ok(Ok(printed)) => objects_of(printed, &self.chart, files, messages),
            Ok(Err(complaint)) => Err(messages.fail(failure(&complaint, &self.chart, files))),
            Err(problem) => Err(messages.fail(problem)),
        }
    }

    /// `None` if the chart is a folder that has not been read.
    fn inputs(&self, files: &dyn Files) -> Option<Fingerprinter> {
        let mut inputs = Fingerprinter::default();
        match &self.content {
            Some(content) => {
                for (path, bytes) in content {
                    inputs.add(path.as_os_str().as_encoded_bytes());
                    inputs.add(bytes);
                }
            }
            None => inputs.add(files.read(&self.chart).ok()?.bytes()),
        }
        for file in &self.values {
            inputs.add(files.read(file).ok()?.bytes());
        }
        Some(inputs)
    }
}

/// What a chart's `Chart.yaml` holds. It is null if that cannot be read, and Helm then says why.
pub fn description(chart: &Path, files: &dyn Files) -> Value {
    if !has_file(chart, "Chart.yaml", files) {
        return Value::Null;
    }
    let source = files.read(&chart.join("Chart.yaml")).ok();
    let documents = source.and_then(|source| yaml::read(source, &mut Diagnostics::default()).ok());
    let first = documents.and_then(|documents| documents.into_iter().next());
    first.map(|parsed| parsed.value).unwrap_or_default()
}

/// The folders of the charts that one takes from beside it.
pub fn local_dependencies(chart: &Path, description: &Value) -> Vec<PathBuf> {
    let dependencies = description["dependencies"].items().iter();
    let paths = dependencies
        .filter_map(|dependency| dependency["repository"].text().strip_prefix("file://"));
    paths.map(|path| clean(&chart.join(path))).collect()
}

/// Helm names a template by the chart's name and the path in the chart.
fn template_path(chart: &Path, helm_name: &str) -> PathBuf {
    let (_, inside) = helm_name.split_once('/').unwrap_or(("", helm_name));
    clean(&chart.join(inside))
}

fn failure(complaint: &str, chart: &Path, files: &dyn Files) -> Diagnostic {
    static TEMPLATE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"([^\s():"]+/templates/[^\s():"]+)(?::(\d+))?"#).expect("the pattern is valid")
    });
    let from_error = complaint
        .find("Error: ")
        .map_or(complaint, |at| &complaint[at + "Error: ".len()..]);
    let lines = from_error
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty() && !line.starts_with("Use --debug"));
    let cause = lines.collect::<Vec<_>>().join(" ");
    let mut problem = Diagnostic::error(CHART_FAILS, format!("Helm says: {cause}"));
    if cause.contains("missing in charts/ directory") {
        problem =
            problem.with_help("dryrig does not use the network; run `helm dependency build` first");
    }
    let Some(named) = TEMPLATE.captures(&cause) else {
        return problem.in_file(files.name(chart));
    };
    problem.at(Location {
        file: files.name(&template_path(chart, &named[1])),
        line: named.get(2).and_then(|line| line.as_str().parse().ok()),
        column: 1,
        excerpt: None,
        withheld: None,
    })
}

fn objects_of(
    printed: Vec<u8>,
    chart: &Path,
    files: &dyn Files,
    messages: &mut Diagnostics,
) -> Result<ChartOutput, Failed> {
    let source = Source::new(format!("{} (rendered)", files.name(chart)), printed);
    let mut output = ChartOutput::default();
    let mut is_in_crds = false;
    let mut template: Option<Arc<Template>> = None;
    let mut outcome = Ok(());
    for parsed in yaml::read(source, messages)? {
        // Only the first document of a file in `crds/` has a heading.
        let above = [parsed.document.filler_before(), parsed.document.heading()];
        let mut headings = above
            .iter()
            .flat_map(|text| text.lines())
            .filter_map(|line| line.strip_prefix("# Source: "));
        if let Some(name) = headings.next_back() {
            is_in_crds = name.contains("/crds/") && !name.contains("/templates/");
            template = Some(Arc::new(Template::read(
                &template_path(chart, name.trim()),
                chart,
                files,
            )));
        }
        let traced = |rendered: Origin| match &template {
            Some(template) => Origin::traced(InTemplate {
                rendered,
                template: Arc::clone(template),
            }),
            None => rendered,
        };
        let objects = if is_in_crds {
            &mut output.from_crds
        } else {
            &mut output.templated
        };
        let whole = Origin::new(Arc::clone(&parsed.document));
        match object::from_parsed(parsed) {
            Ok(found) => objects.extend(found.into_iter().map(|object| {
                let origin = traced(object.origin().clone());
                Object::new(object.into_body(), origin)
            })),
            Err(problem) => {
                let location = traced(whole).locate(problem.path());
                outcome = Err(messages.fail(match location {
                    Some(location) => problem.at(location),
                    None => problem,
                }));
            }
        }
    }
    outcome.map(|()| output)
}

struct Template {
    name: String,
    /// It is empty for a template inside an archive.
    text: String,
}

impl Template {
    fn read(path: &Path, chart: &Path, files: &dyn Files) -> Self {
        let source = match files.find(path, chart) {
            Ok(Found::File(file)) => files.read(&file).ok(),
            _ => None,
        };
        Self {
            name: files.name(path),
            text: source
                .map(|source| String::from_utf8_lossy(source.bytes()).into_owned())
                .unwrap_or_default(),
        }
    }

    /// The one line that can have printed this one: the same text, or else the same key.
    fn line_that_gave(&self, printed: &str) -> Option<usize> {
        let only = |fits: &dyn Fn(&str) -> bool| {
            let mut fitting = self
                .text
                .lines()
                .enumerate()
                .filter(|(_, line)| fits(line.trim()));
            let (index, _) = fitting.next()?;
            fitting.next().is_none().then_some(index + 1)
        };
        let printed = printed.trim();
        let key = printed.split_inclusive(':').next()?;
        only(&|line| line == printed)
            .or_else(|| only(&|line| line.starts_with(key) && line.contains("{{")))
    }
}

struct InTemplate {
    rendered: Origin,
    template: Arc<Template>,
}

impl std::fmt::Debug for InTemplate {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct("InTemplate")
            .field("template", &self.template.name)
            .finish_non_exhaustive()
    }
}

impl Provenance for InTemplate {
    /// The excerpt is what the template printed, since that is what is wrong.
    fn locate(&self, path: &FieldPath) -> Option<Location> {
        let rendered = self.rendered.locate(path)?;
        let line = rendered
            .excerpt
            .as_ref()
            .and_then(|excerpt| self.template.line_that_gave(&excerpt.text));
        Some(Location {
            file: self.template.name.clone(),
            line,
            ..rendered
        })
    }
}
