//! Prints objects as JSON.

use serde::{Serialize, Serializer};

use super::manifest::Object;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct List<'o> {
    api_version: &'static str,
    kind: &'static str,
    #[serde(serialize_with = "one_at_a_time")]
    items: &'o [Object],
}

fn one_at_a_time<S: Serializer>(objects: &[Object], out: S) -> Result<S::Ok, S::Error> {
    out.collect_seq(objects.iter().map(|object| object.view().value()))
}

/// The objects as one JSON `List`.
pub fn to_json_list(objects: &[Object]) -> String {
    let list = List {
        api_version: "v1",
        kind: "List",
        items: objects,
    };
    serde_json::to_string_pretty(&list).expect("JSON values always serialise") + "\n"
}
