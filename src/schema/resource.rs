//! What is known of one kind at one API version.

use super::custom::CompiledVersion;
use super::shape::Shape;

#[derive(Clone, Copy, Debug)]
pub struct Resource<'c> {
    pub shape: &'c Shape,
    /// Whether `status` is a subresource, so that writes to the object leave it alone.
    pub has_status: bool,
    /// Set for a custom resource.
    pub custom: Option<&'c CompiledVersion>,
}

impl Resource<'_> {
    pub fn is_builtin(&self) -> bool {
        self.shape.object().is_some_and(|shape| shape.is_builtin())
    }
}
