//! What the estimate knows of one node.

use crate::cel::declared::Declared;

/// The size of a value of which nothing is known.
pub const UNBOUNDED: u64 = u64::MAX;

#[derive(Clone, Copy, Default)]
pub struct Bound<'d> {
    /// That of the node together with all below it.
    pub cost: u64,
    /// The most characters, items or entries of its value.
    pub size: Option<u64>,
    /// Known only for a list or a map that the expression builds.
    pub entries: Option<EntrySizes>,
    pub place: Place<'d>,
}

#[derive(Clone, Copy)]
pub struct EntrySizes {
    pub key: u64,
    pub value: u64,
}

/// Where in the schema a value comes from.
#[derive(Clone, Copy, Default)]
pub enum Place<'d> {
    /// It is computed.
    #[default]
    Nowhere,
    At(&'d Declared),
    /// A key of a map, which the server takes to be empty.
    Key,
    /// Below a computed value, or where the schema does not reach.
    Lost,
}

impl<'d> Place<'d> {
    /// One step down. The server skips the first step of every path, taking it for `self`. So whatever is read from a
    /// computed value counts as the root.
    pub fn below(
        self,
        root: &'d Declared,
        step: impl FnOnce(&'d Declared) -> Option<Self>,
    ) -> Self {
        match self {
            Self::Nowhere => Self::At(root),
            Self::At(declared) => step(declared).unwrap_or(Self::Lost),
            Self::Key | Self::Lost => Self::Lost,
        }
    }

    /// An item of a list, or a value of a map.
    pub fn element(self, root: &'d Declared) -> Self {
        self.below(root, |declared| declared.element().map(Self::At))
    }

    pub fn size(self) -> Option<u64> {
        match self {
            Self::At(declared) => Some(declared.most),
            Self::Key => Some(0),
            Self::Nowhere | Self::Lost => None,
        }
    }
}

impl Bound<'_> {
    pub fn costing(cost: u64) -> Self {
        Self {
            cost,
            ..Self::default()
        }
    }

    pub fn sized(cost: u64, size: u64) -> Self {
        Self {
            cost,
            size: Some(size),
            ..Self::default()
        }
    }

    pub fn most(&self) -> u64 {
        self.size.unwrap_or(UNBOUNDED)
    }

    #[must_use]
    pub fn plus(self, cost: u64) -> Self {
        Self {
            cost: self.cost.saturating_add(cost),
            ..self
        }
    }

    /// The sizes of the entries of a value that is one of two, or is made of both.
    pub fn entries_with(&self, other: &Self) -> Option<EntrySizes> {
        let (own, others) = self.entries.zip(other.entries)?;
        Some(EntrySizes {
            key: own.key.max(others.key),
            value: own.value.max(others.value),
        })
    }
}
