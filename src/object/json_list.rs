//! Prints objects as JSON.

use serde::Serialize;
use serde_json::Value;

use super::manifest::Object;

/// The objects as one JSON `List`.
pub fn to_json_list(objects: &[Object]) -> String {
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct List<'o> {
        api_version: &'static str,
        kind: &'static str,
        items: Vec<&'o Value>,
    }
    let list = List {
        api_version: "v1",
        kind: "List",
        items: objects.iter().map(Object::body).collect(),
    };
    serde_json::to_string_pretty(&list).expect("JSON values always serialise") + "\n"
}
