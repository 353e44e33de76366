//! kustomize's tree of YAML nodes, and whole builds.

use std::path::PathBuf;

use super::file_tree::{ROOT, TextTree};
use super::output::{assert_printable, assert_usable};
use crate::diagnostic::Diagnostics;
use crate::kustomize::{Forest, Node, Reading, scan, to_value, to_yaml};
use crate::yaml::dialect::{self, Copied};

/// The text is a `kustomization.yaml` and further files, each after a line `== PATH`. Each file holds to the property of
/// the tree. The build ends in usable objects or in a message.
pub fn kustomize(text: &str) -> bool {
    let files = TextTree::parse(text, "kustomization.yaml");
    for content in files.contents() {
        tree(content);
    }
    let roots = [PathBuf::from(ROOT)];
    let built = Forest::read(&roots, &files).build(&roots, &|| ()).remove(0);
    assert_printable(built.warnings.as_slice());
    match built.objects {
        Ok(objects) => {
            objects.iter().for_each(assert_usable);
            true
        }
        Err(problem) => {
            assert_printable(&[problem]);
            false
        }
    }
}

/// The quick reader and the full one give the same nodes, and what is written of them is read back as the same data.
fn tree(text: &str) -> bool {
    let fully = scan(text, &Copied::default()).ok();
    if let Some(quickly) = dialect::read_quickly::<Node>(text) {
        let agrees = fully.as_ref().is_some_and(|fully| is_same(&quickly, fully));
        assert!(agrees, "the readers differ on {text:?}");
    }
    let Some(root) = fully else {
        return false;
    };
    let data = |node: &Node| to_value(node, Reading::ThroughText, &mut Diagnostics::default()).ok();
    if let (Some(written), Some(expected)) = (to_yaml(&root), data(&root)) {
        let read_back = scan(&written, &Copied::default()).ok();
        assert_eq!(
            read_back.as_ref().and_then(data),
            Some(expected),
            "{text:?} is written as {written:?}"
        );
    }
    true
}

/// Of a key's style, only whether it is quoted has an effect.
fn is_same(one: &Node, other: &Node) -> bool {
    let keys = |node: &Node| -> Vec<_> {
        let keys = node.entries().iter().map(|entry| &entry.key);
        keys.map(|key| (key.text.clone(), key.style.is_quoted()))
            .collect()
    };
    let mut pairs = one.children().zip(other.children());
    one.shape() == other.shape()
        && one.style == other.style
        && one.tag() == other.tag()
        && one.text() == other.text()
        && keys(one) == keys(other)
        && one.items().len() == other.items().len()
        && pairs.all(|(one, other)| is_same(one, other))
}

#[cfg(test)]
mod tests {
    use crate::fuzzing::sample::holds;
    use crate::testing::sequence_of;

    const TOKENS: &[&str] = &[
        "resources:",
        "patches:",
        "a: ",
        "\n",
        "\n  ",
        "- ",
        "[",
        "]",
        "{",
        "}",
        "'",
        "|",
        "&k ",
        "*k",
        "<<: ",
        ".",
        "\n== a\n",
    ];

    #[test]
    fn tree() {
        const VALUES: &[&str] = &[
            "x",
            "",
            "~",
            "no",
            "0644",
            "1e3",
            "'1'",
            "\"a\\\\b\"",
            "2001-01-01",
            "[a, 'b,']",
            "{a: , b: c:d}",
            "|\n    x\n    y",
            ">-\n    x\n    y",
            "!!str 1",
            "&k x",
        ];
        let grammatical = sequence_of(&[
            &["a: ", "'1': ", "a:\n- ", "a:\n  b: "],
            VALUES,
            &["\nc: ", "\n# note\nc:\n- d: "],
            VALUES,
            &["\n"],
        ]);
        holds(super::tree, grammatical, TOKENS);
    }

    #[test]
    fn kustomize() {
        const FILES: &str = "== base/kustomization.yaml
resources: [pod.yaml]
configMapGenerator: [{name: settings, envs: [a.env]}]
== base/a.env
A=1
== base/pod.yaml
apiVersion: v1
kind: Pod
metadata: {name: web}
spec:
  containers:
  - {name: web, image: 'web:1', args: [$(A)], envFrom: [{configMapRef: {name: settings}}]}
";
        let grammatical = sequence_of(&[
            &["resources: [base]\n"],
            &[
                "",
                "namePrefix: a-\n",
                "namespace: 'no'\n",
                "images: [{name: web, newTag: '2'}]\n",
            ],
            &[
                "",
                "configMapGenerator: [{name: settings, behavior: merge, literals: ['B=\"2\"']}]\n",
                "secretGenerator: [{name: a, files: [b=kustomization.yaml]}]\n",
            ],
            &[
                "",
                "patches: [{target: {kind: Pod}, patch: '- {op: copy, from: /spec, path: /spec/a}'}]\n",
                "patches: [{target: {name: w.*}, patch: '{kind: Pod, metadata: {name: a}, spec: {$patch: replace}}'}]\n",
                "patches: [{target: {kind: Pod}, patch: '- {op: remove, path: /none}'}]\n",
            ],
            &[
                "",
                "replacements: [{sourceValue: b, targets: [{select: {kind: Pod}, fieldPaths: ['spec.containers.[name=web].a'], options: {create: true}}]}]\n",
                "vars: [{name: A, objref: {apiVersion: v1, kind: Pod, name: web}}]\n",
            ],
            &[FILES],
        ]);
        holds(super::kustomize, grammatical, TOKENS);
    }
}
