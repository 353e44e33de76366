//! Takes back the warnings about what is missing between objects, where an encrypted value may supply it.

use foldhash::HashSet;

use super::codes::{
    MISSING_PORT, MISSING_REFERENCE, MISSING_REFERENCED_KEY, MISSING_SCALE_TARGET, MISSING_SERVICE,
    UNMATCHED_SELECTOR,
};
use super::encrypted::hides_settings;
use super::whereabouts::Whereabouts;
use crate::diagnostic::{Code, Diagnostic};
use crate::ecosystem::{operators, sops};
use crate::object::Object;
use crate::schema::pods;
use crate::server::Cluster;

/// What a workload's or a Service's labels and ports could settle.
const OF_PODS: [Code; 2] = [UNMATCHED_SELECTOR, MISSING_PORT];
/// What the name of a Secret or ConfigMap that an operator writes could settle.
const OF_PROVIDERS: [Code; 2] = [MISSING_REFERENCE, MISSING_REFERENCED_KEY];
const OF_NAMES: [Code; 2] = [MISSING_SERVICE, MISSING_SCALE_TARGET];

/// The warnings that cannot be trusted, each with the namespace in which that is so.
pub struct HiddenLinks<'o> {
    doubtful: HashSet<(&'static str, Whereabouts<'o>)>,
    cluster: &'o Cluster<'o>,
}

impl<'o> HiddenLinks<'o> {
    pub fn among(input: &[&'o Object], cluster: &'o Cluster<'o>) -> Self {
        let mut links = Self {
            doubtful: HashSet::default(),
            cluster,
        };
        for object in input
            .iter()
            .copied()
            .filter(|object| sops::is_encrypted(object))
        {
            links.add(object);
        }
        links
    }

    fn add(&mut self, object: &'o Object) {
        if sops::encrypted_identity(object).is_some() {
            // It may be any object, in any namespace.
            for codes in [OF_PODS, OF_PROVIDERS, OF_NAMES] {
                self.doubt(codes, Whereabouts::Unstated);
            }
            return;
        }
        let home = Whereabouts::of(object, self.cluster);
        let is_selectable = pods::workload(object).is_some() || object.is("", "Service");
        if is_selectable && hides_settings(object) {
            self.doubt(OF_PODS, home);
        }
        for destination in operators::destinations(object) {
            if sops::is_ciphertext(&destination.name)
                || destination.key.is_some_and(sops::is_ciphertext)
            {
                self.doubt(OF_PROVIDERS, home);
            }
        }
    }

    fn doubt(&mut self, codes: [Code; 2], home: Whereabouts<'o>) {
        for code in codes {
            self.doubtful.insert((code.name, home));
            self.doubtful.insert((code.name, Whereabouts::Anywhere));
        }
    }

    /// Whether an encrypted value of some object may make this problem of `object` untrue.
    pub fn may_settle(&self, problem: &Diagnostic, object: &'o Object) -> bool {
        let mut places = Whereabouts::of(object, self.cluster).reach();
        places.any(|place| self.doubtful.contains(&(problem.code(), place)))
    }
}
