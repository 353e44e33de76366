//! The settings that users write: a kustomization, and the configs of built-in generators and transformers.

mod decode;
mod kustomization;
mod parts;

pub use decode::{Strictness, decode, read_config};
pub use kustomization::{Kustomization, Labels, SortOptions};
pub use parts::{
    FieldOptions, FieldSpecConfig, GeneratorConfig, GeneratorOptions, Image, Pairs, PatchConfig,
    Replacement, ReplacementSource, ReplacementTarget, Replicas, Selector, Var,
};

use super::tree::Place;

/// A setting, and where it is written.
#[derive(Clone)]
pub struct Placed<T> {
    pub value: T,
    pub place: Place,
}

/// The items of a list that is written under `key` of `holder`.
pub fn placed<'i, T>(items: &'i [T], holder: &Place, key: &str) -> Vec<Placed<&'i T>> {
    let mut found = Vec::with_capacity(items.len());
    for (index, value) in items.iter().enumerate() {
        let place = holder.key(key).index(index);
        found.push(Placed { value, place });
    }
    found
}
