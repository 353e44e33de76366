//! The overloads of all libraries, by the name of their function.

use std::sync::LazyLock;

use foldhash::HashMap;

use super::overload::{Overload, Table};
use super::{
    authorizer, conversions, lists, named_formats, network, operators, optionals, quantities,
    strings, time, urls, versions,
};

const LIBRARIES: [fn(&mut Table); 12] = [
    operators::declare,
    conversions::declare,
    strings::declare,
    lists::declare,
    time::declare,
    optionals::declare,
    urls::declare,
    quantities::declare,
    network::declare,
    named_formats::declare,
    versions::declare,
    authorizer::declare,
];

static FUNCTIONS: LazyLock<HashMap<String, Vec<Overload>>> = LazyLock::new(|| {
    let mut functions: HashMap<String, Vec<Overload>> = HashMap::default();
    for declare in LIBRARIES {
        let mut table = Table::default();
        declare(&mut table);
        for overload in table.overloads {
            functions
                .entry(overload.signature.name.clone())
                .or_default()
                .push(overload);
        }
    }
    functions
});

/// Empty if there is no such function.
pub fn overloads_of(name: &str) -> &'static [Overload] {
    FUNCTIONS.get(name).map_or(&[], Vec::as_slice)
}

pub fn function_names() -> impl Iterator<Item = &'static str> {
    FUNCTIONS.keys().map(String::as_str)
}
