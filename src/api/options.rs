//! What the pipelines may be told beside their inputs.

use std::fmt;
use std::panic::RefUnwindSafe;
use std::sync::Arc;

use crate::config::overlay::{EnvironmentChoice, WithoutApps};
use crate::diagnostic::Diagnostic;
use crate::drift::{IgnoreRule, Mode};
use crate::kube::selector::Selector;
use crate::kube::syntax;
use crate::object::{Loader, NoFiles};
use crate::pipeline::codes::INVALID_OPTION;
use crate::pipeline::{CodeBook, CompareRequest, PlanRequest, Request, TargetRequest};
use crate::plan::Permissions;
use crate::schema::json_schema::SchemaFile;
use crate::yaml::Source;

/// Settings that match the command line's flags. A value is checked by the function that is given it, and a function
/// takes no notice of the settings that do not concern it.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Options {
    namespace: Option<String>,
    kube_version: Option<String>,
    feature_gates: String,
    pod_security: Option<String>,
    environment: Option<String>,
    crds: Vec<Source>,
    live: Vec<Source>,
    loader: Option<SharedLoader>,
    allowed: Vec<String>,
    denied: Vec<String>,
    drops_removed_kinds: bool,
    mode: Mode,
    field_manager: Option<String>,
    previous: Vec<Source>,
    selector: Option<String>,
    ignored_pointers: Vec<String>,
    ignored_managers: Vec<String>,
    ignore_rules: Vec<Source>,
    shows_secrets: bool,
    permissions: Permissions,
}

/// Its bounds keep `Options` as free to send and share as it is without one.
#[derive(Clone)]
struct SharedLoader(Arc<dyn Loader + Send + Sync + RefUnwindSafe>);

impl fmt::Debug for SharedLoader {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("Loader")
    }
}

impl Options {
    /// The namespace of objects that name none.
    pub fn namespace(mut self, namespace: impl Into<String>) -> Self {
        self.namespace = Some(namespace.into());
        self
    }

    /// The target release, such as `1.34` or `v1.29.4-eks-1a2b`.
    pub fn kube_version(mut self, release: impl Into<String>) -> Self {
        self.kube_version = Some(release.into());
        self
    }

    /// The feature gates that the cluster has set, such as `HPAScaleToZero=true,ImageVolume=true`.
    pub fn feature_gates(mut self, gates: impl Into<String>) -> Self {
        self.feature_gates = gates.into();
        self
    }

    /// The Pod Security level of namespaces that have no label of their own, such as `baseline` or `restricted:v1.31`.
    pub fn pod_security(mut self, level: impl Into<String>) -> Self {
        self.pod_security = Some(level.into());
        self
    }

    /// The entry of `spec.environments` to merge into each App. It is an error if an App has others but not this one, or
    /// if there are Apps and none has it.
    pub fn environment(mut self, name: impl Into<String>) -> Self {
        self.environment = Some(name.into());
        self
    }

    /// Adds CRDs that are not among the inputs. They win over live ones.
    ///
    /// A source whose name ends in `GROUP/KIND_VERSION.json` is a JSON schema, which counts if its kind has no CRD.
    pub fn crds(mut self, crds: Source) -> Self {
        self.crds.push(crds);
        self
    }

    /// Adds a dump of existing objects, for the functions that take none themselves.
    pub fn live(mut self, dump: Source) -> Self {
        self.live.push(dump);
        self
    }

    /// Supplies the files and variables of an App among the inputs of `validate`, `diff` or `plan`. By default it has none.
    pub fn loader(mut self, loader: impl Loader + Send + Sync + RefUnwindSafe + 'static) -> Self {
        self.loader = Some(SharedLoader(Arc::new(loader)));
        self
    }

    /// Leaves out the problems with this code, unless one is an error that leaves no result.
    pub fn allow(mut self, code: impl Into<String>) -> Self {
        self.allowed.push(code.into());
        self
    }

    /// Makes the problems with this code errors.
    pub fn deny(mut self, code: impl Into<String>) -> Self {
        self.denied.push(code.into());
        self
    }

    /// Has `upgrade` leave out kinds that have no successor, instead of failing.
    pub fn drop_removed(mut self) -> Self {
        self.drops_removed_kinds = true;
        self
    }

    /// What `diff` and `plan` count as a change.
    pub fn mode(mut self, mode: Mode) -> Self {
        self.mode = mode;
        self
    }

    /// The field manager that deploys the objects. With none, the usual deployers are recognised.
    pub fn field_manager(mut self, manager: impl Into<String>) -> Self {
        self.field_manager = Some(manager.into());
        self
    }

    /// Adds the manifests that were deployed last, or the dumped Helm release Secret that holds them.
    pub fn previous(mut self, manifests: Source) -> Self {
        self.previous.push(manifests);
        self
    }

    /// The labels of the app's live objects, as for `kubectl -l`. Those that are no longer wanted are extra.
    pub fn selector(mut self, selector: impl Into<String>) -> Self {
        self.selector = Some(selector.into());
        self
    }

    /// Leaves a field as it is live. The rule is `[KIND[/NAME]:]POINTER`, such as `Deployment/web:/spec/replicas`.
    pub fn ignore(mut self, rule: impl Into<String>) -> Self {
        self.ignored_pointers.push(rule.into());
        self
    }

    /// Leaves a field manager's fields as they are live. The rule is `[KIND[/NAME]:]MANAGER`.
    pub fn ignore_manager(mut self, rule: impl Into<String>) -> Self {
        self.ignored_managers.push(rule.into());
        self
    }

    /// Adds the ignore rules of an App, an Argo CD Application, a Flux object, or a file of just the rules.
    pub fn ignore_rules(mut self, rules: Source) -> Self {
        self.ignore_rules.push(rules);
        self
    }

    /// Leaves the values of Secrets in reports, which a patch for a Secret needs.
    pub fn show_secrets(mut self) -> Self {
        self.shows_secrets = true;
        self
    }

    /// Has `plan` delete the objects that [`previous`](Self::previous) or [`selector`](Self::selector) shows to be extra.
    pub fn prune(mut self) -> Self {
        self.permissions.prune = true;
        self
    }

    /// Lets `plan` have steps that can destroy data, such as replacing a claim.
    pub fn allow_data_loss(mut self) -> Self {
        self.permissions.data_loss = true;
        self
    }

    pub(super) fn files(&self) -> &dyn Loader {
        match &self.loader {
            Some(SharedLoader(loader)) => loader.as_ref(),
            None => &NoFiles,
        }
    }

    pub(super) fn request(&self, inputs: Vec<Source>) -> Result<Request, Diagnostic> {
        let invalid = |cause: String| Diagnostic::error(INVALID_OPTION, cause);
        Ok(Request {
            folders: Default::default(),
            inputs,
            environment: self.environment_choice(),
            target: self.target_request().map_err(invalid)?,
            compare: self.compare_request().map_err(invalid)?,
            drops_removed_kinds: self.drops_removed_kinds,
            policy: CodeBook::with(&[]).policy(&self.allowed, &self.denied)?,
            ..Request::default()
        })
    }

    pub(super) fn plan_request(&self) -> PlanRequest {
        PlanRequest {
            permissions: self.permissions,
            ..PlanRequest::default()
        }
    }

    /// One set of options often serves both to render Apps and to compare the manifests that come of it.
    fn environment_choice(&self) -> Option<EnvironmentChoice> {
        Some(EnvironmentChoice {
            name: self.environment.clone()?,
            without_apps: WithoutApps::Note,
        })
    }

    fn target_request(&self) -> Result<TargetRequest, String> {
        let mut crds = Vec::new();
        let mut json_schemas = Vec::new();
        for source in &self.crds {
            match SchemaFile::of_source(source) {
                Some(schema) => json_schemas.push(schema),
                None => crds.push(source.clone()),
            }
        }
        Ok(TargetRequest {
            usual_version: None,
            namespace: self
                .namespace
                .as_deref()
                .map(syntax::parse_namespace)
                .transpose()?,
            kube_version: self.kube_version.as_deref().map(str::parse).transpose()?,
            pod_security: self.pod_security.as_deref().map(str::parse).transpose()?,
            crds,
            json_schemas,
            live: self.live.clone(),
            listing: None,
            published: Default::default(),
            feature_gates: self.feature_gates.parse()?,
        })
    }

    fn compare_request(&self) -> Result<CompareRequest, String> {
        if self.field_manager.as_deref() == Some("") {
            return Err("the field manager's name is empty".into());
        }
        let mut ignored = Vec::new();
        for rule in &self.ignored_pointers {
            ignored.push(IgnoreRule::for_pointer(rule)?);
        }
        for rule in &self.ignored_managers {
            ignored.push(IgnoreRule::for_manager(rule)?);
        }
        Ok(CompareRequest {
            usual_settings: None,
            mode: self.mode,
            field_manager: self.field_manager.clone(),
            previous: self.previous.clone(),
            selector: self
                .selector
                .as_deref()
                .map(Selector::parse_narrowing)
                .transpose()?,
            ignored,
            settings: self.ignore_rules.clone(),
            shows_secrets: self.shows_secrets,
            finds_unmanaged: false,
            lists_left_fields: false,
        })
    }
}
