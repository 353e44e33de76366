//! The objects of a review, by unit. What repeats is shown once.

use foldhash::HashMap;
use indexmap::IndexMap;

use crate::diagnostic::secrecy::HIDDEN;
use crate::merge::Change;
use crate::path::Segment;
use crate::report::counted;
use crate::report::lines::{ChangeLine, FEWEST_REPEATS, Mark, lines_of};
use crate::report::outline::{Item, Section, Span, code, words};
use crate::review::{ObjectChange, ObjectState, Review};
use crate::yaml;

/// Each change that repeats, with the positions of the objects that have it.
type Repeats<'r> = IndexMap<String, (&'r Change, Vec<usize>)>;

pub fn sections(review: &Review) -> Vec<Section> {
    let repeats = repeats_of(review);
    let mut by_unit: IndexMap<(Option<&str>, &str), Vec<Item>> = IndexMap::new();
    // The unit in which a content or a list of changes has been shown.
    let mut shown: HashMap<String, &ObjectChange> = HashMap::default();
    for object in &review.objects {
        let own: Vec<&Change> = object
            .changes
            .iter()
            .filter(|change| !repeats.contains_key(&key_of(change)))
            .collect();
        if own.is_empty()
            && !object.changes.is_empty()
            && object.former_name.is_none()
            && object.former_unit.is_none()
        {
            continue;
        }
        let mut item = item_of(object, &own);
        let texts: Vec<String> = item
            .lines
            .iter()
            .map(|line| format!("{}{}", line.mark.sign(), line.text))
            .collect();
        let first = *shown
            .entry(format!(
                "{} {} {texts:?}",
                object.identity.kind, object.identity.name
            ))
            .or_insert(object);
        if !std::ptr::eq(first, object)
            && item.lines.len() > 1
            && !texts.iter().any(|text| text.contains(HIDDEN))
        {
            item.lines.clear();
            item.title.push(words(", as in "));
            item.title
                .extend(unit_title(first.cluster.as_deref(), &first.unit));
        }
        by_unit
            .entry((object.cluster.as_deref(), &object.unit))
            .or_default()
            .push(item);
    }
    let mut sections = vec![repeated_section(review, repeats)];
    sections.extend(by_unit.into_iter().map(|((cluster, unit), items)| Section {
        title: unit_title(cluster, unit),
        is_urgent: false,
        items,
    }));
    sections.push(uncompared_section(review));
    sections
}

fn unit_title(cluster: Option<&str>, unit: &str) -> Vec<Span> {
    let mut title = vec![if unit == "." {
        words("This folder")
    } else {
        code(unit)
    }];
    title.extend(
        cluster
            .filter(|cluster| *cluster != unit)
            .into_iter()
            .flat_map(|cluster| [words(" in "), code(cluster)]),
    );
    title
}

fn key_of(change: &Change) -> String {
    format!("{} {:?} {:?}", change.path, change.live, change.desired)
}

fn repeats_of(review: &Review) -> Repeats<'_> {
    let mut repeats = Repeats::new();
    for (position, object) in review.objects.iter().enumerate() {
        for change in object
            .changes
            .iter()
            .filter(|change| !is_prose_of_crd(object, change))
        {
            repeats
                .entry(key_of(change))
                .or_insert((change, Vec::new()))
                .1
                .push(position);
        }
    }
    // Two masks that look alike need not stand for the same values.
    repeats.retain(|key, (_, objects)| objects.len() >= FEWEST_REPEATS && !key.contains(HIDDEN));
    repeats
}

/// Changes that the very same objects share make one item.
fn repeated_section(review: &Review, repeats: Repeats<'_>) -> Section {
    let mut by_objects: IndexMap<Vec<usize>, Vec<ChangeLine>> = IndexMap::new();
    for (change, objects) in repeats.into_values() {
        by_objects
            .entry(objects)
            .or_default()
            .extend(lines_of(change));
    }
    by_objects.sort_by(|one, _, other, _| other.len().cmp(&one.len()));
    let item = |(objects, lines): (Vec<usize>, Vec<ChangeLine>)| Item {
        lines,
        names: objects
            .iter()
            .map(|position| full_name(review, &review.objects[*position]))
            .collect(),
        lists_names: true,
        ..Item::new(
            Mark::Changed,
            vec![words(format!("In {}", counted(objects.len(), "object")))],
        )
    };
    Section {
        title: vec![words("Changes that repeat")],
        is_urgent: false,
        items: by_objects.into_iter().map(item).collect(),
    }
}

/// With its cluster or unit, if its own name does not tell it from the others.
fn full_name(review: &Review, object: &ObjectChange) -> String {
    match &object.cluster {
        Some(cluster) => format!("{} in {cluster}", object.identity),
        None if review.shared_identities.contains(&object.identity) => {
            format!("{} in {}", object.identity, object.unit)
        }
        None => object.identity.to_string(),
    }
}

fn is_prose_of_crd(object: &ObjectChange, change: &Change) -> bool {
    let is_text = change
        .live
        .iter()
        .chain(&change.desired)
        .all(serde_json::Value::is_string);
    object.identity.kind == "CustomResourceDefinition"
        && is_text
        && change.path.segments().last().and_then(Segment::as_key) == Some("description")
}

fn item_of(object: &ObjectChange, own: &[&Change]) -> Item {
    let mark = match object.state {
        ObjectState::Added => Mark::Added,
        ObjectState::Removed => Mark::Removed,
        ObjectState::Changed => Mark::Changed,
        ObjectState::Moved => Mark::Context,
    };
    let mut item = Item::about(
        mark,
        &object.identity,
        [words(format!(": {}", object.state.word()))],
    );
    if object.changes.iter().any(|change| change.immutable) {
        item.title.push(words(", and needs a replace"));
    }
    item.title.extend(
        object
            .former_name
            .iter()
            .flat_map(|name| [words(", and was named "), code(name)]),
    );
    let opening = if object.state == ObjectState::Moved {
        " from "
    } else {
        ", and moved from "
    };
    item.title.extend(
        object
            .former_unit
            .iter()
            .flat_map(|unit| [words(opening), code(unit)]),
    );
    let (prose, others): (Vec<&Change>, Vec<&Change>) = own
        .iter()
        .partition(|change| is_prose_of_crd(object, change));
    item.lines = others.into_iter().flat_map(lines_of).collect();
    if !prose.is_empty() {
        item.lines.push(ChangeLine::note(&format!(
            "{} in its schema",
            counted(prose.len(), "changed description")
        )));
    }
    if let Some(content) = &object.content {
        let line = |text: &str| ChangeLine {
            mark: Mark::Added,
            nested: false,
            text: text.to_owned(),
        };
        item.lines.extend(yaml::to_yaml(content).lines().map(line));
    }
    item
}

/// The units that nothing shows to differ, by what would supply them.
fn uncompared_section(review: &Review) -> Section {
    let mut by_remedy: IndexMap<Option<&str>, Vec<ChangeLine>> = IndexMap::new();
    for unit in review.uncompared.iter().filter(|unit| !unit.may_differ) {
        let cluster = unit
            .cluster
            .as_ref()
            .map(|cluster| format!(" in {cluster}"))
            .unwrap_or_default();
        let line = ChangeLine::note(&format!("{}{cluster}: {}", unit.unit, unit.cause));
        by_remedy
            .entry(unit.remedy.as_deref())
            .or_default()
            .push(line);
    }
    let item = |(remedy, lines): (Option<&str>, Vec<ChangeLine>)| {
        let mut title = vec![words(counted(lines.len(), "unit"))];
        title.extend(
            remedy
                .into_iter()
                .flat_map(|remedy| [words(": "), code(remedy.replace('`', ""))]),
        );
        Item {
            lines,
            is_aside: true,
            ..Item::new(Mark::Doubtful, title)
        }
    };
    Section {
        title: vec![words("Not compared in full")],
        is_urgent: false,
        items: by_remedy.into_iter().map(item).collect(),
    }
}
