use serde_json::{Value, json};

use super::{EmptyInput, TransformedStream, transform};
use crate::diagnostic::{Diagnostic, Diagnostics, Failed};
use crate::kube::KubeVersion;
use crate::object::{self, Loader, NoFiles, Origin};
use crate::server::Cluster;
use crate::transform::{Steps, Transforms, batches, codes};
use crate::yaml::{self, Source};

const PODS: usize = 2200;

/// Gives the same ConfigMap for every path, to be added or to be the owner.
struct OneConfigMap;

impl Loader for OneConfigMap {
    fn load(&self, _: &str, path: &str) -> Result<Vec<Source>, String> {
        let namespace = if path == "homeless" { "" } else { "shop" };
        let metadata = json!({"name": "boss", "namespace": namespace, "uid": "1"});
        let body = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata});
        Ok(vec![Source::new(path, body.to_string())])
    }

    fn variable(&self, name: &str) -> Option<String> {
        NoFiles.variable(name)
    }
}

fn cluster() -> Cluster<'static> {
    Cluster::unknown().at_version(Some(KubeVersion::CATALOG))
}

/// A stream that is long enough for batches, with empty documents between its objects as Helm leaves them.
fn long_stream(ending: &str) -> Source {
    let mut text = String::from("# A licence.\n");
    for number in 0..PODS {
        let team = if number.is_multiple_of(3) {
            "red"
        } else {
            "blue"
        };
        text += &format!(
            "--- # {number}\n# Nothing.\n---\n# Source: a\napiVersion: v1\nkind: Pod\n\
             metadata: {{name: pod{number}, labels: {{team: {team}}}}}\n\
             spec:\n  containers:\n  - {{name: main, image: 'nginx:1.{}', args: [--listen, everywhere]}}\n",
            number % 5
        );
    }
    Source::new("stream.yaml", text + ending)
}

/// The config has the stream's name, so that a place in it cannot be told from one in the stream by name.
fn steps_of(config: &str) -> Steps {
    let mut diagnostics = Diagnostics::default();
    let source = Source::new("stream.yaml", config);
    let parsed = yaml::read(source, &mut diagnostics).unwrap().remove(0);
    let transforms: Transforms = serde_json::from_value(parsed.value).unwrap();
    let mut steps = Steps::new(cluster().release());
    steps.include(
        &transforms,
        &Origin::new(parsed.document),
        &OneConfigMap,
        &mut diagnostics,
    );
    assert_eq!(diagnostics.as_slice(), []);
    steps
}

/// Checks that batches are taken, and that they give what the whole stream gives. Returns the messages' codes.
fn codes_either_way(config: &str, ending: &str) -> Vec<&'static str> {
    let source = long_stream(ending);
    let steps = steps_of(config);
    assert!(batches::suits(&source));

    let mut from_batches = Diagnostics::default();
    let parts = batches::run(&source, &steps.engine(&cluster()), &mut from_batches).unwrap();

    let mut from_whole = Diagnostics::default();
    let mut objects = object::read(source, &mut from_whole).unwrap();
    let outcome = steps.run(&mut objects, &cluster(), &mut from_whole);

    assert_eq!(from_batches.as_slice(), from_whole.as_slice());
    assert_eq!(from_batches.check(), outcome);
    assert!(
        parts.concat() == object::to_yaml_stream(&objects),
        "{config}"
    );
    from_whole.as_slice().iter().map(Diagnostic::code).collect()
}

fn transformed(
    source: Source,
    config: &str,
    empty_input: EmptyInput,
) -> Result<TransformedStream, Failed> {
    transform(
        vec![source],
        &steps_of(config),
        &cluster(),
        empty_input,
        &mut Diagnostics::default(),
    )
}

#[test]
fn every_one_object_step_prints_the_same_in_batches() {
    let config = "
drop: [{target: {name: 'pod.*[0-4]'}}, {target: {name: pod2195}}]
patches:
- {target: {name: pod7}, patch: {spec: {hostname: seven}}}
- {target: {name: 'pod.*9'}, patch: {$patch: delete}}
sidecars: [{target: {name: pod1007}, containers: [{name: logs, image: logs}]}]
images: [{name: logs, newTag: '2'}]
registries: {docker.io: mirror.example.com}
labels: {team: red}
annotations: {a: b}
podAnnotations: {c: d}
owner: boss
";
    assert!(codes_either_way(config, "---\n# The end.").is_empty());
}

#[test]
fn batches_that_are_untouched_or_emptied_still_join() {
    for names in ["pod2199", "pod.{1,3}", "pod1...", "pod.*"] {
        let config = format!("drop: [{{target: {{name: '{names}'}}}}]");
        assert!(codes_either_way(&config, "---\n# The end.").is_empty());
    }
}

#[test]
fn messages_have_the_same_order_and_places_in_batches() {
    let config = "
drop: [{target: {kind: Pdo}}]
patches:
- {target: {name: 'pod(5|2100)'}, patch: [{op: remove, path: /nothing}]}
- {target: {name: pud1500}, patch: {spec: {}}}
- {target: {name: 'pod(6|2000)'}, patch: {spec: {restartPolicy: Never}}}
sidecars: [{target: {name: 'pod(6|2000)'}, containers: [{name: logs, image: logs}]}]
images: [{name: ngimx, newTag: '2'}]
registries: {quay.io: mirror.example.com}
owner: homeless
";
    let removed = "---\napiVersion: policy/v1beta1\nkind: PodSecurityPolicy\nmetadata: {name: a}\n";
    let expected = [
        codes::UNMATCHED_RULE,
        codes::PATCH_FAILED,
        codes::PATCH_FAILED,
        codes::UNMATCHED_RULE,
        codes::SIDECAR_BLOCKS_COMPLETION,
        codes::SIDECAR_BLOCKS_COMPLETION,
        codes::UNMATCHED_RULE,
        codes::UNUSED_MIRRORS,
        codes::INVALID_OWNER,
    ];
    // The upgrade's refusal of the last object comes before all of these.
    assert_eq!(
        codes_either_way(config, removed)[1..],
        expected.map(|code| code.name)
    );
}

#[test]
fn a_long_stream_is_taken_in_batches_unless_a_step_or_an_object_needs_it_whole() {
    let labelling = "labels: {team: red}";
    let patching = "patches: [{target: {name: pod1}, patch: {spec: {hostname: one}}}]";
    let service = "---\n{apiVersion: v1, kind: Service, metadata: {name: a}, spec: {selector: {team: blue}}}\n";
    let crd = "---\n{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: a}}\n";
    let repeated_key = "---\n{apiVersion: v1, kind: Pod, kind: Pod}\n";
    let aliases = format!(
        "---\n{{apiVersion: v1, kind: Pod, a: &a {}, b: [{}]}}\n",
        Value::from("x".repeat(10_000)),
        "*a, ".repeat(200)
    );
    let is_batched = |config: &str, ending: &str| {
        let stream = transformed(long_stream(ending), config, EmptyInput::RunSteps).unwrap();
        assert!(stream.yaml_parts().concat().contains("pod2199"));
        matches!(stream, TransformedStream::Batches(_))
    };
    assert!(is_batched(labelling, crd));
    assert!(is_batched(patching, service));
    assert!(!is_batched(labelling, service));
    assert!(!is_batched(patching, crd));
    assert!(!is_batched(labelling, repeated_key));
    assert!(!is_batched(patching, &aliases));
    assert!(!is_batched("checksums: true", ""));
    assert!(!is_batched("add: [boss]", ""));
}

#[test]
fn an_empty_input_fails_a_rule_only_if_the_steps_run() {
    let config = "drop: [{target: {kind: Pod}}]";
    let empty = || Source::new("empty.yaml", "# Nothing.\n");
    let skipped = transformed(empty(), config, EmptyInput::SkipSteps);
    assert!(matches!(skipped, Ok(TransformedStream::Skipped)));
    assert!(transformed(empty(), config, EmptyInput::RunSteps).is_err());
}
