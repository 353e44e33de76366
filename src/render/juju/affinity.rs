//! The affinities that Juju makes of the constraints `tags` and `zones`.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::{
    Affinity, NodeAffinity, NodeSelector, NodeSelectorRequirement, NodeSelectorTerm, PodAffinity,
    PodAffinityTerm, PodAntiAffinity,
};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{LabelSelector, LabelSelectorRequirement};

use super::codes::{JUJU_INVALID_TAG, JUJU_MISREAD_TAG};
use crate::config::juju::Constraints;
use crate::config::{self, ConfigPlace};
use crate::kube::syntax;
use crate::render::build::Build;
use crate::render::codes;

/// Kubernetes has deprecated this label, but it is the one that Juju asks for.
const ZONE_LABEL: &str = "failure-domain.beta.kubernetes.io/zone";
const TOPOLOGY_KEY: &str = "topology-key";

/// What a tag selects.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Subject {
    Node,
    Pod,
    AntiPod,
}

struct Tag<'t, 'o> {
    subject: Subject,
    key: &'t str,
    is_negated: bool,
    values: Vec<String>,
    place: ConfigPlace<'o>,
}

/// The tags of one subject, in Juju's order: by key, with a `^` before each negated one.
type Tags<'t, 'o> = BTreeMap<String, Tag<'t, 'o>>;

impl Subject {
    fn prefix(self) -> &'static str {
        match self {
            Self::Node => "node.",
            Self::Pod => "pod.",
            Self::AntiPod => "anti-pod.",
        }
    }
}

impl<'t, 'o> Tag<'t, 'o> {
    fn parse(text: &'t str, place: ConfigPlace<'o>) -> Result<Self, String> {
        let parts: Vec<&str> = text.split('=').collect();
        let [key, values] = parts[..] else {
            return Err("must be KEY=VALUE, with exactly one `=`".into());
        };
        let mut tag = Self {
            subject: Subject::Node,
            key: key.trim_matches(' '),
            is_negated: false,
            values: values
                .split('|')
                .map(|value| value.trim_matches(' ').to_owned())
                .collect(),
            place,
        };
        tag.take_negation();
        let is_about_pods = tag.take_prefix(Subject::Pod) || tag.take_prefix(Subject::AntiPod);
        // Juju does not see `node.` behind a `^`.
        if !is_about_pods && !tag.is_negated {
            tag.take_prefix(Subject::Node);
        }
        tag.take_negation();
        tag.check()?;
        Ok(tag)
    }

    /// Takes one `^` at most, so that a second one makes the key invalid.
    fn take_negation(&mut self) {
        if !self.is_negated
            && let Some(rest) = self.key.strip_prefix('^')
        {
            self.key = rest;
            self.is_negated = true;
        }
    }

    fn take_prefix(&mut self, subject: Subject) -> bool {
        let Some(rest) = self.key.strip_prefix(subject.prefix()) else {
            return false;
        };
        self.key = rest;
        self.subject = subject;
        true
    }

    fn check(&self) -> Result<(), String> {
        if self.subject != Subject::Node && self.key == TOPOLOGY_KEY {
            let (false, [label]) = (self.is_negated, &self.values[..]) else {
                return Err("a topology key names one label, and cannot be negated".into());
            };
            return syntax::qualified_name(label).map_err(|rule| format!("its value {rule}"));
        }
        syntax::qualified_name(self.key).map_err(|rule| format!("its key {rule}"))?;
        for value in &self.values {
            syntax::label_value(value).map_err(|rule| format!("each of its values {rule}"))?;
        }
        Ok(())
    }

    /// The node label that its writer seems to mean, where Juju reads another.
    fn likely_meaning(&self) -> Option<String> {
        if self.subject != Subject::Node {
            return None;
        }
        if self.key == "kubernetes.io/instance-type" {
            return Some(format!("node.{}", self.key));
        }
        let label = self.key.strip_prefix(Subject::Node.prefix())?;
        (self.is_negated && !label.contains('/')).then(|| label.to_owned())
    }

    fn sort_key(&self) -> String {
        let negation = if self.is_negated { "^" } else { "" };
        format!("{negation}{}", self.key)
    }

    fn operator(&self) -> String {
        let operator = if self.is_negated { "NotIn" } else { "In" };
        operator.to_owned()
    }
}

/// `place` is that of `constraints`.
pub fn of(
    constraints: &Constraints,
    place: &ConfigPlace<'_>,
    build: &mut Build<'_>,
) -> Option<Affinity> {
    let mut node_tags = Tags::new();
    let mut pod_tags = Tags::new();
    let mut anti_pod_tags = Tags::new();
    for (text, place) in place.at("tags").each(&constraints.tags) {
        match Tag::parse(text, place.clone()) {
            Ok(tag) if tag.subject == Subject::Pod => add(tag, &mut pod_tags, build),
            Ok(tag) if tag.subject == Subject::AntiPod => add(tag, &mut anti_pod_tags, build),
            Ok(tag) => add(tag, &mut node_tags, build),
            Err(rule) => build.report(place.error(JUJU_INVALID_TAG, rule)),
        }
    }
    let mut zones = Vec::new();
    for (zone, place) in place.at("zones").each(&constraints.zones) {
        match syntax::label_value(zone) {
            Ok(()) => zones.push(zone.clone()),
            Err(rule) => build.report(place.error(config::codes::INVALID_VALUE, rule)),
        }
    }
    let affinity = Affinity {
        node_affinity: node_affinity(&node_tags, &zones),
        pod_affinity: pod_term(pod_tags, build).map(|term| PodAffinity {
            required_during_scheduling_ignored_during_execution: Some(vec![term]),
            ..PodAffinity::default()
        }),
        pod_anti_affinity: pod_term(anti_pod_tags, build).map(|term| PodAntiAffinity {
            required_during_scheduling_ignored_during_execution: Some(vec![term]),
            ..PodAntiAffinity::default()
        }),
    };
    (affinity != Affinity::default()).then_some(affinity)
}

fn add<'t, 'o>(tag: Tag<'t, 'o>, tags: &mut Tags<'t, 'o>, build: &mut Build<'_>) {
    if let Some(meant) = tag.likely_meaning() {
        let message = format!("as in Juju, this is about the label `{}`", tag.key);
        let negation = if tag.is_negated { "^" } else { "" };
        let help = format!("for the label `{meant}`, write `node.{negation}{meant}`");
        build.report(tag.place.warning(JUJU_MISREAD_TAG, message).with_help(help));
    }
    if let Some(earlier) = tags.get(&tag.sort_key()) {
        let message = format!("{} has the same key", earlier.place.path());
        let problem = tag.place.error(codes::DUPLICATE_ENTRY, message);
        build.report(problem.with_help("give one tag several values, with `|` between them"));
        return;
    }
    tags.insert(tag.sort_key(), tag);
}

fn node_affinity(tags: &Tags<'_, '_>, zones: &[String]) -> Option<NodeAffinity> {
    let mut requirements = Vec::new();
    for tag in tags.values() {
        requirements.push(NodeSelectorRequirement {
            key: tag.key.to_owned(),
            operator: tag.operator(),
            values: Some(tag.values.clone()),
        });
    }
    if !zones.is_empty() {
        requirements.push(NodeSelectorRequirement {
            key: ZONE_LABEL.into(),
            operator: "In".into(),
            values: Some(zones.to_vec()),
        });
    }
    if requirements.is_empty() {
        return None;
    }
    let term = NodeSelectorTerm {
        match_expressions: Some(requirements),
        match_fields: None,
    };
    Some(NodeAffinity {
        required_during_scheduling_ignored_during_execution: Some(NodeSelector {
            node_selector_terms: vec![term],
        }),
        ..NodeAffinity::default()
    })
}

fn pod_term(mut tags: Tags<'_, '_>, build: &mut Build<'_>) -> Option<PodAffinityTerm> {
    let topology = tags.remove(TOPOLOGY_KEY);
    let Some(first) = tags.values().next() else {
        let message = "no other tag has this prefix, so there are no pods to select";
        return build.refuse(topology?.place.error(JUJU_INVALID_TAG, message));
    };
    let Some(topology) = topology else {
        let prefix = first.subject.prefix();
        let message = "the server refuses an affinity to pods that has no topology key";
        let help = format!("add a tag such as `{prefix}{TOPOLOGY_KEY}=kubernetes.io/hostname`");
        return build.refuse(first.place.error(JUJU_INVALID_TAG, message).with_help(help));
    };
    let requirements = tags.values().map(|tag| LabelSelectorRequirement {
        key: tag.key.to_owned(),
        operator: tag.operator(),
        values: Some(tag.values.clone()),
    });
    let selector = LabelSelector {
        match_expressions: Some(requirements.collect()),
        match_labels: None,
    };
    Some(PodAffinityTerm {
        label_selector: Some(selector),
        topology_key: topology.values.concat(),
        ..PodAffinityTerm::default()
    })
}
