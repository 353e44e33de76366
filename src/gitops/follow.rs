//! Goes from some objects through all that they point at, for one cluster's controllers.

use foldhash::HashSet;
use rayon::prelude::*;

use super::context::Context;
use super::expand::{FollowedUnit, Pending, expand};
use super::known::{Answer, Key, Known, Store};
use super::pointer::PointerKind;
use crate::diagnostic::codes::LIMIT_EXCEEDED;
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::ecosystem::placement::{Placeholders, Placement};
use crate::limits;
use crate::object::{Object, ValueExt};
use crate::path::FieldPath;
use crate::schema::{Catalog, Release, Scope};

/// A chain of objects that are each made by the reader of the last needs a pass for each link.
const MOST_PASSES: usize = 10;

/// A unit that following starts from.
pub struct Start<'s> {
    pub name: &'s str,
    pub root: &'s str,
    pub objects: &'s [Object],
}

#[derive(Default)]
pub struct Followed {
    /// Each comes after its parent.
    pub units: Vec<FollowedUnit>,
    pub messages: Diagnostics,
}

/// `elsewhere` are sources that stand outside the starts, and count only where those define none.
pub fn follow(starts: &[Start<'_>], elsewhere: &[&Object], context: &Context<'_>) -> Followed {
    let mut start = Store::default();
    for object in starts
        .iter()
        .flat_map(|start| start.objects)
        .chain(elsewhere.iter().copied())
    {
        start.add(
            Key::of(object, None, &context.settings.namespace),
            object,
            Placeholders::None,
        );
    }
    let mut stand_ins = Store::default();
    for object in &context.settings.stand_ins {
        stand_ins.add(
            Key::of(object, None, &context.settings.namespace),
            object,
            Placeholders::Anywhere,
        );
    }
    let mut last_pass = Store::default();
    for _ in 0..MOST_PASSES {
        let mut pass = Pass {
            context,
            known: Known {
                stand_ins: &stand_ins,
                deployed: Store::default(),
                last_pass,
                start: &start,
            },
            met: HashSet::default(),
            pending: Vec::new(),
            answers: Vec::new(),
            followed: Followed::default(),
        };
        for start in starts {
            let placement = Placement {
                root: start.root.to_owned(),
                ..Placement::default()
            };
            pass.meet(start.objects, start.name, &placement, 1);
        }
        if pass.run() {
            drop_namespaces_of_cluster_kinds(&mut pass.followed.units, starts);
            return pass.followed;
        }
        last_pass = pass.known.deployed;
    }
    let mut followed = Followed::default();
    let message =
        format!("the objects that Flux reads still change one another after {MOST_PASSES} passes");
    followed
        .messages
        .push(Diagnostic::error(LIMIT_EXCEEDED, message));
    followed
}

struct Pass<'p> {
    context: &'p Context<'p>,
    known: Known<'p>,
    met: HashSet<Key>,
    pending: Vec<Pending>,
    answers: Vec<Answer>,
    followed: Followed,
}

impl Pass<'_> {
    fn meet(&mut self, objects: &[Object], unit: &str, placement: &Placement, depth: usize) {
        for object in objects {
            let Some(kind) = PointerKind::of(object) else {
                continue;
            };
            let key = Key::of(
                object,
                placement.destination.as_deref(),
                &self.context.settings.namespace,
            );
            if !self.met.insert(key.clone()) {
                continue;
            }
            if depth > limits::FOLLOW_DEPTH || self.met.len() > limits::FOLLOWED_UNITS {
                let message = format!(
                    "following goes past the limit of {} levels or {} units",
                    limits::FOLLOW_DEPTH,
                    limits::FOLLOWED_UNITS
                );
                self.followed.messages.push(object.error(
                    LIMIT_EXCEEDED,
                    &FieldPath::of("metadata.name"),
                    message,
                ));
                return;
            }
            self.pending.push(Pending {
                key,
                kind,
                parent: unit.to_owned(),
                root: placement.root.clone(),
                depth,
            });
        }
    }

    /// Returns whether each lookup has had its final answer.
    fn run(&mut self) -> bool {
        let mut has_run_helm = false;
        while !self.pending.is_empty() && !self.followed.messages.has_errors() {
            // Helm is slow, so releases wait until the objects that they read have been found.
            let mut round: Vec<Pending> = self
                .pending
                .extract_if(.., |next| next.kind != PointerKind::HelmRelease)
                .collect();
            if round.is_empty() {
                if !has_run_helm && !self.is_settled(false) {
                    return false;
                }
                has_run_helm = true;
                round = std::mem::take(&mut self.pending);
            }
            self.context.programs.expect_units(round.len());
            let results: Vec<_> = round
                .par_iter()
                .map(|next| expand(next, &self.known, self.context))
                .collect();
            for (next, (unit, answers)) in round.into_iter().zip(results) {
                self.answers.extend(answers);
                self.add(unit, next.depth);
            }
        }
        self.followed.messages.has_errors() || self.is_settled(true)
    }

    fn is_settled(&self, has_ended: bool) -> bool {
        self.answers
            .iter()
            .all(|answer| self.known.still_gives(answer, has_ended))
    }

    fn add(&mut self, unit: FollowedUnit, depth: usize) {
        let placement = &unit.placement;
        for object in &unit.objects {
            let key = Key::of(
                object,
                placement.destination.as_deref(),
                &self.context.settings.namespace,
            );
            let placeholders = if placement.is_sure_of(object) {
                Placeholders::None
            } else {
                placement.placeholders
            };
            self.known.deployed.add(key, object, placeholders);
        }
        self.meet(&unit.objects, &unit.name, placement, depth + 1);
        self.followed.units.push(unit);
    }
}

/// It comes last, since any unit may hold the CRD that gives a kind its scope.
fn drop_namespaces_of_cluster_kinds(units: &mut [FollowedUnit], starts: &[Start<'_>]) {
    let started = starts.iter().flat_map(|start| start.objects);
    let catalog = Catalog::of(
        &Release::default(),
        units.iter().flat_map(|unit| &unit.objects).chain(started),
    );
    let is_cluster_wide =
        |object: &Object| catalog.scope(object.group(), object.kind()) == Some(Scope::Cluster);
    let verdicts: Vec<Vec<bool>> = units
        .iter()
        .map(|unit| unit.objects.iter().map(is_cluster_wide).collect())
        .collect();
    for (unit, verdicts) in units.iter_mut().zip(verdicts) {
        for (object, is_cluster_wide) in unit.objects.iter_mut().zip(verdicts) {
            if is_cluster_wide && unit.placement.namespace.is_some() {
                object.body_mut().take_at("metadata.namespace");
            }
        }
    }
}
