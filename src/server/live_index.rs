//! Finds things in a dump: an object by its name, and the Service that holds a port or an address.

use std::fmt;

use foldhash::{HashMap, HashSet};
use serde_json::Value;
use smallvec::SmallVec;

use crate::object::{Object, ValueExt};
use crate::path::FieldPath;

/// Something that only one Service of a cluster can have.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Allocation {
    NodePort(i64),
    ClusterIp(String),
}

impl Allocation {
    /// What a Service holds or asks for, each once, with the field that says so.
    pub fn of_service(service: &Value) -> Vec<(Self, FieldPath)> {
        let mut fields = vec![
            FieldPath::of("spec.clusterIP"),
            FieldPath::of("spec.healthCheckNodePort"),
        ];
        for index in 0..service.at("spec.clusterIPs").items().len() {
            fields.push(FieldPath::of("spec.clusterIPs").index(index));
        }
        for index in 0..service.at("spec.ports").items().len() {
            fields.push(FieldPath::of("spec.ports").index(index).key("nodePort"));
        }
        let mut seen = HashSet::default();
        let mut found = Vec::new();
        for field in fields {
            let allocation = match field.get(service) {
                Some(Value::String(address)) if !matches!(address.as_str(), "" | "None") => {
                    Self::ClusterIp(address.clone())
                }
                Some(Value::Number(port)) => Self::NodePort(port.as_i64().unwrap_or_default()),
                _ => continue,
            };
            if seen.insert(allocation.clone()) {
                found.push((allocation, field));
            }
        }
        found
    }
}

impl fmt::Display for Allocation {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NodePort(port) => write!(out, "the node port {port}"),
            Self::ClusterIp(address) => write!(out, "the cluster IP {address}"),
        }
    }
}

/// It knows objects by their places in the dump.
#[derive(Debug, Default)]
pub struct LiveIndex {
    /// By namespace, which is `""` for none, and then by name.
    places: HashMap<String, HashMap<String, SmallVec<[usize; 1]>>>,
    holders: HashMap<Allocation, usize>,
}

impl LiveIndex {
    pub fn of(live: &[Object]) -> Self {
        let mut index = Self::default();
        for (place, object) in live.iter().enumerate() {
            let by_name = index
                .places
                .entry(object.namespace().unwrap_or_default().into())
                .or_default();
            by_name.entry(object.name().into()).or_default().push(place);
            if object.is("", "Service") {
                let allocations = Allocation::of_service(&object.view().value()).into_iter();
                index
                    .holders
                    .extend(allocations.map(|(allocation, _)| (allocation, place)));
            }
        }
        index
    }

    /// The objects of any kind that have this name.
    pub fn named(&self, namespace: &str, name: &str) -> &[usize] {
        let places = self
            .places
            .get(namespace)
            .and_then(|by_name| by_name.get(name));
        places.map_or(&[], SmallVec::as_slice)
    }

    /// Those that hold an object of the dump.
    pub fn namespaces(&self) -> impl Iterator<Item = &str> {
        self.places
            .keys()
            .map(String::as_str)
            .filter(|name| !name.is_empty())
    }

    pub fn has_objects_in(&self, namespace: &str) -> bool {
        self.places.contains_key(namespace)
    }

    pub fn holder_of(&self, allocation: &Allocation) -> Option<usize> {
        self.holders.get(allocation).copied()
    }
}
