//! Counts the objects that were not checked in full, and says each reason once.

use indexmap::IndexMap;

use super::codes::{UNCHECKED_ENCRYPTED_OBJECT, UNCHECKED_ENCRYPTED_VALUES};
use crate::diagnostic::{Code, Diagnostic};
use crate::object::Object;
use crate::path::FieldPath;
use crate::server::Admission;
use crate::server::admission_codes::{
    UNCHECKED_MUTATION, UNCHECKED_WEBHOOK, UNCHECKED_WITHOUT_OBJECT, UNDECIDED_POLICY,
};
use crate::server::codes::{
    MISSING_SCHEMA, UNCHECKED_CEL_EXPRESSIONS, UNCHECKED_CEL_RULES, UNCHECKED_NEW_KIND,
    UNCHECKED_SCHEMA_KEYWORD,
};

/// How many objects lack each part of a full check. One object may lack several.
#[derive(Clone, Copy, Default)]
pub struct Shortfalls {
    /// Those that lack any.
    pub objects: usize,
    pub without_schema: usize,
    pub encrypted: usize,
    pub undecided: usize,
    pub seen_by_webhooks: usize,
    pub lacking_facts: usize,
}

impl Shortfalls {
    fn of(admission: &Admission) -> Self {
        let has = |codes: &[Code]| {
            let mut all = admission.gaps.iter().chain(&admission.problems);
            usize::from(all.any(|said| codes.iter().any(|code| said.is(*code))))
        };
        let mut own = Self {
            objects: 0,
            without_schema: has(&MISSING_SCHEMA).max(has(&[UNCHECKED_SCHEMA_KEYWORD])),
            encrypted: has(&[UNCHECKED_ENCRYPTED_OBJECT, UNCHECKED_ENCRYPTED_VALUES]),
            undecided: has(&[
                UNDECIDED_POLICY,
                UNCHECKED_CEL_EXPRESSIONS,
                UNCHECKED_CEL_RULES,
                UNCHECKED_NEW_KIND,
            ]),
            seen_by_webhooks: has(&[UNCHECKED_MUTATION, UNCHECKED_WEBHOOK]),
            lacking_facts: has(&[UNCHECKED_WITHOUT_OBJECT]),
        };
        own.objects = usize::from(
            own.without_schema
                + own.encrypted
                + own.undecided
                + own.seen_by_webhooks
                + own.lacking_facts
                > 0,
        );
        own
    }

    pub fn add(&mut self, other: Self) {
        self.objects += other.objects;
        self.without_schema += other.without_schema;
        self.encrypted += other.encrypted;
        self.undecided += other.undecided;
        self.seen_by_webhooks += other.seen_by_webhooks;
        self.lacking_facts += other.lacking_facts;
    }
}

/// The objects for which one thing was left out.
struct SharedGap<'a> {
    first: &'a Object,
    gap: Diagnostic,
    count: usize,
}

/// A gap's message, with the API version and the kind if it is about a schema.
type GapKey<'a> = (String, Option<(&'a str, &'a str)>);

fn is_about_schema(gap: &Diagnostic) -> bool {
    ![
        UNCHECKED_MUTATION,
        UNCHECKED_WEBHOOK,
        UNCHECKED_WITHOUT_OBJECT,
    ]
    .iter()
    .any(|code| gap.is(*code))
}

impl SharedGap<'_> {
    /// A warning about the first object as a whole, which points at its `kind`.
    fn warning(&self) -> Diagnostic {
        let mut message = self.gap.message().to_owned();
        if self.count > 1 {
            let others = if is_about_schema(&self.gap) {
                " of this kind"
            } else {
                ""
            };
            message += &format!(" (here and in {} more{others})", self.count - 1);
        }
        let warning = self
            .gap
            .clone()
            .with_message(message)
            .about(self.first.subject());
        match self.first.origin().locate(&FieldPath::of("kind")) {
            Some(location) => warning.at(location),
            None => warning,
        }
    }
}

/// What was left out for the objects of one unit.
#[derive(Default)]
pub struct Gaps<'a> {
    shared: IndexMap<GapKey<'a>, SharedGap<'a>>,
    pub shortfalls: Shortfalls,
}

impl<'a> Gaps<'a> {
    pub fn add(&mut self, object: &'a Object, admission: &Admission) {
        self.shortfalls.add(Shortfalls::of(admission));
        for gap in &admission.gaps {
            let kind = is_about_schema(gap).then(|| (object.api_version(), object.kind()));
            let entry = self.shared.entry((gap.message().to_owned(), kind));
            entry
                .or_insert_with(|| SharedGap {
                    first: object,
                    gap: gap.clone(),
                    count: 0,
                })
                .count += 1;
        }
    }

    /// For each unit, a warning about each gap that it is the first to have. That counts the objects of all units.
    pub fn warnings_of_all(units: Vec<Self>) -> Vec<Vec<Diagnostic>> {
        let mut warnings = vec![Vec::new(); units.len()];
        let mut firsts: IndexMap<GapKey<'_>, (usize, SharedGap<'_>)> = IndexMap::new();
        for (unit, gaps) in units.into_iter().enumerate() {
            for (key, shared) in gaps.shared {
                if let Some((_, earlier)) = firsts.get_mut(&key) {
                    earlier.count += shared.count;
                } else {
                    firsts.insert(key, (unit, shared));
                }
            }
        }
        for (unit, shared) in firsts.values() {
            warnings[*unit].push(shared.warning());
        }
        warnings
    }
}
