//! Whose point of view a comparison takes.

/// What counts as a change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mode {
    /// What a person wants to know: edits by hand count, and what controllers own does not.
    #[default]
    Drift,
    /// Exactly what a forced server-side apply would change.
    Apply,
}

/// Who deploys the objects, and how exactly that is to be followed.
#[derive(Clone, Copy, Default)]
pub struct Deployer<'o> {
    /// With none, the usual deployers are recognised.
    pub field_manager: Option<&'o str>,
    pub mode: Mode,
}
