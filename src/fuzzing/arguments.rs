//! The small syntaxes of dryrig's own flags, and the record of a dump.

use std::path::Path;

use crate::kube::KubeVersion;
use crate::kube::gates::GateSettings;
use crate::path::clean;
use crate::pipeline::dump_record;
use crate::select::text::TextPattern;
use crate::yaml::Source;

/// The text is the lines after a record's first. No record leads to a file outside its dump's folder.
pub fn dump_record(text: &str) -> bool {
    let record = Source::new("record", format!("dryrigDump 1\n{text}"));
    let listing = dump_record::read(&record, &mut |file| {
        let folder = Path::new("/dump");
        assert!(clean(&folder.join(file)).starts_with(folder), "{file:?}");
        Ok(true)
    });
    match listing {
        Ok(listing) => {
            assert!(listing.refused_kinds().len() <= listing.lists.len());
            true
        }
        Err(problem) => {
            assert_eq!(problem.code(), "unreadable-dump-record");
            assert!(problem.line().is_some_and(|line| line > 1));
            false
        }
    }
}

/// A release and a list of feature gates are read back from their own spelling, and a glob matches its own text.
pub fn flag_value(text: &str) -> bool {
    assert!(TextPattern::glob(text).matches(text), "{text:?}");
    let version = text.parse::<KubeVersion>();
    if let Ok(version) = version {
        assert_eq!(version.to_string().parse(), Ok(version));
    }
    let Ok(gates) = text.parse::<GateSettings>() else {
        return version.is_ok();
    };
    let written: String = gates
        .iter()
        .map(|(name, is_on)| format!("{name}={is_on},"))
        .collect();
    let read_back: GateSettings = written.parse().expect("these are valid settings");
    assert!(read_back.iter().eq(gates.iter()), "{text:?}");
    true
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use crate::fuzzing::sample::holds;
    use crate::testing::sequence_of;

    #[test]
    fn dump_record() {
        let grammatical = sequence_of(&[
            &[
                "",
                "namespace a\n",
                "serves - Pod\r\nserves-no-others\n",
                "failed apps Deployment -\n",
            ],
            &["listed - Pod a ", "fetched "],
            &["a.json", "a/b.json", "a//b", "a/./b", "a..b", "a/../../b"],
        ]);
        let tokens = &["listed ", "fetched ", "- ", "a", "/", "..", "\n"];
        holds(super::dump_record, grammatical, tokens);
    }

    #[test]
    fn flag_value() {
        let version = sequence_of(&[
            &["1.", "v1."],
            &["0", "34", "65535"],
            &["", ".1", "-eks", "+"],
        ]);
        let gates = sequence_of(&[
            &["A", " B1 "],
            &["=true", "= False"],
            &["", ",", ",A=false"],
        ]);
        let tokens = &["1", ".", "v", "A", "=", "true", ",", "*"];
        holds(super::flag_value, prop_oneof![version, gates], tokens);
    }
}
