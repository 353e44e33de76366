//! One row of a library: a signature, a price, the release that brought it, and what it does.

use super::arguments::Arguments;
use super::price::Price;
use super::signature::Signature;
use crate::cel::value::Outcome;
use crate::kube::KubeVersion;

pub type Implementation = for<'a> fn(&Arguments<'_, 'a>) -> Outcome<'a>;

#[derive(Debug)]
pub struct Overload {
    pub signature: Signature,
    pub price: Price,
    pub feature: Feature,
    pub run: Implementation,
}

/// A part of the language, and the release that brought it. The releases are those of `pkg/cel/environment/base.go`.
#[derive(Clone, Copy, Debug)]
pub struct Feature {
    /// As it stands in a sentence.
    pub name: &'static str,
    pub since: KubeVersion,
}

impl Feature {
    pub const CORE: Self = Self::new("CEL", 0);
    pub const OPTIONALS: Self = Self::new("optional values", 28);
    pub const LIST_EXTENSIONS: Self = Self::new("the extended functions of lists", 34);

    pub const fn new(name: &'static str, minor: u16) -> Self {
        Self {
            name,
            since: KubeVersion::v1(minor),
        }
    }
}

/// The rows of one library, while it declares them.
pub struct Table {
    pub overloads: Vec<Overload>,
    feature: Feature,
}

impl Default for Table {
    fn default() -> Self {
        Self {
            overloads: Vec::new(),
            feature: Feature::CORE,
        }
    }
}

impl Table {
    /// The rows after this belong to a feature.
    pub fn begin(&mut self, feature: Feature) {
        self.feature = feature;
    }

    /// Adds a row that costs 1.
    pub fn add(&mut self, signature: &str, run: Implementation) {
        self.add_priced(signature, Price::Fixed(1), run);
    }

    pub fn add_priced(&mut self, signature: &str, price: Price, run: Implementation) {
        let signature = Signature::of(signature);
        self.overloads.push(Overload {
            signature,
            price,
            feature: self.feature,
            run,
        });
    }
}
