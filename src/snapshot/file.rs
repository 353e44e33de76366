//! The stored form: a YAML stream whose first document gives the format's version and the masks.
//!
//! Users commit these files, so every later release must read version 1 as this one does.

use serde_json::json;

use super::order::text_of;
use super::take::Snapshot;
use crate::yaml;

/// The first document has this key and no `kind`, so that nothing applies a snapshot, with its markers, to a cluster.
pub const VERSION_KEY: &str = "dryrigSnapshot";
pub const VERSION: u64 = 1;

impl Snapshot {
    pub fn to_text(&self) -> String {
        let mut header = json!({VERSION_KEY: VERSION});
        if !self.masking.masks.is_empty() {
            header["masks"] = self.masking.masks.iter().map(ToString::to_string).collect();
        }
        if self.masking.shows_secrets {
            header["showSecrets"] = true.into();
        }
        let mut text = "# Written by `dryrig snapshot --update`.\n".to_owned();
        yaml::emit(&header, &mut text);
        for object in &self.objects {
            text.push_str("---\n");
            text.push_str(&text_of(object));
        }
        text
    }
}
