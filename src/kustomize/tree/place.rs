//! Where a node was written. It costs one shared pointer until a message asks for the line.

use std::panic::RefUnwindSafe;
use std::sync::Arc;

use crate::diagnostic::{Code, Diagnostic, Location, Severity};
use crate::kustomize::codes::{KUSTOMIZE_FAILS, KUSTOMIZE_QUIRK, NEEDS_KUSTOMIZE};
use crate::object::Origin;
use crate::path::{FieldPath, Segment};
use crate::yaml::Provenance;

/// kustomize stops at its first error, and so does a build here.
pub type Outcome<T> = Result<T, Diagnostic>;

const USE_KUSTOMIZE: &str = "--use-kustomize runs the real program instead";

type PathOfNumber = Box<dyn Fn(u32) -> FieldPath + Send + Sync + RefUnwindSafe>;

/// The default is nowhere.
#[derive(Clone, Default)]
pub struct Place {
    written: Option<Arc<Written>>,
    /// The node's position among those of its document.
    number: u32,
}

struct Written {
    origin: Origin,
    /// Without this, the place is the origin itself.
    path_of: Option<PathOfNumber>,
}

impl Place {
    pub fn at(origin: Origin) -> Self {
        Self::new(origin, None)
    }

    /// The root of a document, whose other nodes get their places from [`Self::numbered`].
    pub fn of_document(origin: Origin, path_of: PathOfNumber) -> Self {
        Self::new(origin, Some(path_of))
    }

    fn new(origin: Origin, path_of: Option<PathOfNumber>) -> Self {
        Self {
            written: Some(Arc::new(Written { origin, path_of })),
            number: 0,
        }
    }

    #[must_use]
    pub fn numbered(&self, number: u32) -> Self {
        Self {
            written: self.written.clone(),
            number,
        }
    }

    pub fn origin(&self) -> Origin {
        let Some(written) = &self.written else {
            return Origin::default();
        };
        match &written.path_of {
            Some(path_of) => written.origin.inside(&path_of(self.number)),
            None => written.origin.clone(),
        }
    }

    /// The place of what is written under `key` here.
    #[must_use]
    pub fn key(&self, key: &str) -> Self {
        self.below(&FieldPath::root().key(key))
    }

    #[must_use]
    pub fn index(&self, index: usize) -> Self {
        self.below(&FieldPath::root().index(index))
    }

    #[must_use]
    pub fn below(&self, path: &FieldPath) -> Self {
        Self::at(self.origin().inside(path))
    }

    pub fn locate(&self, rest: &[Segment]) -> Option<Location> {
        self.origin().locate(&FieldPath::root().join(rest))
    }

    /// `FILE:LINE`, for a message about two places.
    pub fn described(&self) -> String {
        match self.locate(&[]) {
            Some(Location {
                file,
                line: Some(line),
                ..
            }) => format!("{file}:{line}"),
            _ => "another place".to_owned(),
        }
    }

    fn diagnostic(&self, code: Code, severity: Severity, message: String) -> Diagnostic {
        let origin = self.origin();
        let diagnostic = Diagnostic::new(code, severity, message).on_field(origin.base().clone());
        match origin.locate(&FieldPath::root()) {
            Some(location) => diagnostic.at(location),
            None => diagnostic,
        }
    }

    pub fn error(&self, code: Code, message: impl Into<String>) -> Diagnostic {
        self.diagnostic(code, Severity::Error, message.into())
    }

    /// An error that kustomize would stop with too.
    pub fn fails(&self, message: impl Into<String>) -> Diagnostic {
        self.error(KUSTOMIZE_FAILS, message)
    }

    /// An error for something that kustomize may well build.
    pub fn needs_kustomize(&self, message: impl Into<String>) -> Diagnostic {
        self.error(NEEDS_KUSTOMIZE, message)
            .with_help(USE_KUSTOMIZE)
    }

    /// A warning of something that kustomize does in silence.
    pub fn quirk(&self, message: impl Into<String>, help: impl Into<String>) -> Diagnostic {
        self.diagnostic(KUSTOMIZE_QUIRK, Severity::Warning, message.into())
            .with_help(help)
    }
}

/// The same place, for lines that hold Secret values although their document is no Secret.
pub fn without_excerpts(place: &Place) -> Place {
    Place::at(Origin::traced(Unquoted(place.origin())))
}

#[derive(Debug)]
struct Unquoted(Origin);

impl Provenance for Unquoted {
    fn locate(&self, path: &FieldPath) -> Option<Location> {
        Some(Location {
            excerpt: None,
            ..self.0.locate(path)?
        })
    }
}
