//! Structs in which one field, the discriminator, says which one of the others is set.

use crate::server::node::Node;

/// A value of the discriminator, and the field that it selects.
#[derive(Clone, Copy)]
pub struct UnionMember {
    pub value: &'static str,
    pub field: &'static str,
}

impl UnionMember {
    /// This member's field must be set if the discriminator selects it, and must not be otherwise.
    pub fn check(self, union: &Node<'_>, discriminator: &str) {
        let is_selected = union.text_at(discriminator) == self.value;
        let when = format!("with `{discriminator}: {}`", self.value);
        union.at(self.field).exactly_if(is_selected, &when);
    }
}
