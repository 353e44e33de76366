//! Random bases, components and overlays, built by dryrig and by the real kustomize.
//!
//! Names, keys and values come from small sets, so that steps meet one another's results. `DRYRIG_TEST_SEEDS=FROM..TO`
//! tries other seeds.

use std::ops::Range;

use super::real::{Agreement, compare};
use crate::support::Scratch;
use crate::support::dice::Dice;

const SEEDS: Range<u64> = 0..400;

const TEXTS: &[&str] = &[
    "a", "b", "'1'", "\"true\"", "yes", "x y", "$(NAME)", "a$$b", "''", "é<&>", "1:30",
];
const ODD_VALUES: &[&str] = &[
    "1",
    "1.0",
    "1e3",
    "0644",
    "true",
    "null",
    "~",
    "",
    "2001-01-01",
    "2001-01-01T10:00:00.50Z",
    "9007199254740993",
    "1234567",
    "!!str 5",
    "{}",
    "[]",
    "{a: , b: 1}",
    "[a, 1]",
    "{a: {b: null}}",
    "\"a\\nb \\n\"",
    "\"\\n\\tz\"",
];
const KEYS: &[&str] = &["app", "tier"];
const NAMES: &[&str] = &["web", "default"];
const NAMESPACES: &[&str] = &["shop", "default", "other"];
const DIRECTIVES: &[&str] = &["delete", "replace", "merge"];

struct Author(Dice);

impl Author {
    fn text(&mut self) -> &'static str {
        self.0.pick(TEXTS)
    }

    fn value(&mut self) -> &'static str {
        if self.0.one_in(2) {
            self.0.pick(ODD_VALUES)
        } else {
            self.text()
        }
    }

    /// `text` one time in `times`, and otherwise nothing.
    fn rarely(&mut self, times: usize, text: String) -> String {
        if self.0.one_in(times) {
            text
        } else {
            String::new()
        }
    }

    fn directive(&mut self) -> String {
        let directive = self.0.pick(DIRECTIVES);
        self.rarely(7, format!(", $patch: {directive}"))
    }

    fn listed(&mut self, most: usize, mut item: impl FnMut(&mut Self) -> String) -> String {
        let items: Vec<String> = (0..self.0.below(most + 1)).map(|_| item(self)).collect();
        format!("[{}]", items.join(", "))
    }

    fn containers(&mut self, is_patch: bool) -> String {
        let directive = |author: &mut Self| {
            if is_patch {
                author.directive()
            } else {
                String::new()
            }
        };
        let mut containers = Vec::new();
        for name in self.0.some_of(&["web", "web-side"]) {
            let env = self.listed(3, |author| match author.0.below(14) {
                0 => "{value: nameless}".to_owned(),
                1 if is_patch => "{$patch: replace}".to_owned(),
                _ => format!(
                    "{{name: {}, value: {}{}}}",
                    author.0.pick(&["A", "B", "C"]),
                    author.text(),
                    directive(author)
                ),
            });
            let ports = self.listed(2, |author| {
                let protocol = author.0.pick(&["", ", protocol: TCP", ", protocol: UDP"]);
                format!(
                    "{{containerPort: {}{protocol}, name: {}{}}}",
                    author.0.pick(&[80, 81]),
                    author.text(),
                    directive(author)
                )
            });
            let image = self
                .0
                .pick(&["web", "web:1", "r.io:5000/web:1@sha256:ab", "web-side:1"]);
            let rest = format!(
                "args: [{}], envFrom: [{{configMapRef: {{name: web}}}}]",
                self.text()
            );
            containers.push(format!(
                "{{name: {name}, image: \"{image}\", env: {env}, ports: {ports}, {rest}{}}}",
                directive(self)
            ));
        }
        format!("[{}]", containers.join(", "))
    }

    fn metadata(&mut self, name: &str, namespace: &str) -> String {
        let mut metadata = format!("metadata:\n  name: {name}\n{namespace}");
        for field in self.0.some_of(&["labels", "annotations"]) {
            let value = if self.0.one_in(5) {
                self.value()
            } else {
                self.text()
            };
            let entry = format!("    {}: {value}\n", self.0.pick(KEYS));
            metadata += &format!("  {field}:\n{}", if self.0.one_in(8) { "" } else { &entry });
        }
        let finalizers = self.listed(3, |author| author.0.pick(&["a", "b", "c"]).to_owned());
        metadata + &self.rarely(3, format!("  finalizers: {finalizers}\n"))
    }

    fn block(&mut self) -> String {
        let lines: Vec<&str> = (0..4)
            .map(|_| {
                self.0.pick(&[
                    "    one\n",
                    "      two\n",
                    "\n",
                    "    three \n",
                    "    \u{1F600}\n",
                ])
            })
            .collect();
        format!(
            "{}2{}\n{}",
            self.0.pick(&["|", ">", ">"]),
            self.0.pick(&["", "-", "+"]),
            lines.concat()
        )
    }

    fn deployment(&mut self, namespace: &str, is_patch: bool) -> String {
        let metadata = self.metadata("web", namespace);
        let replicas = self.0.pick(&["1", "2", "'3'", ""]);
        let containers = self.containers(is_patch);
        let absent = self.rarely(4, "      initContainers:\n".to_owned());
        let pod = format!(
            "    spec:\n      serviceAccountName: web\n{absent}      containers: {containers}\n"
        );
        format!(
            "apiVersion: apps/v1\nkind: Deployment\n{metadata}spec:\n  replicas: {replicas}\n  template:\n{pod}"
        )
    }

    fn widget(&mut self, namespace: &str) -> String {
        let metadata = self.metadata("web", namespace);
        let mut spec = String::new();
        for key in self.0.some_of(&["one", "two"]) {
            let value = if self.0.one_in(3) {
                self.value()
            } else {
                self.0.pick(&["1", "'1'", "a", "2001-01-01", "true", ""])
            };
            spec += &format!("  {key}: {value}\n");
        }
        format!(
            "apiVersion: example.com/v1\nkind: Widget\n{metadata}spec:\n  secret: web\n{spec}  block: {}",
            self.block()
        )
    }

    fn resources(&mut self, namespace: &str) -> String {
        let mut objects = vec![self.deployment(namespace, false), self.widget(namespace)];
        let subjects = self.listed(2, |author| {
            let namespace = format!(", namespace: {}", author.0.pick(NAMESPACES));
            format!(
                "{{kind: ServiceAccount, name: {}{}}}",
                author.0.pick(NAMES),
                author.rarely(2, namespace)
            )
        });
        let role = "roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: web}";
        let rbac = "rbac.authorization.k8s.io/v1";
        let binding = format!("subjects: {subjects}\n{role}\n");
        let others = [
            ("v1", "ServiceAccount", ""),
            ("v1", "Service", "spec:\n  ports: [{port: 80}]\n"),
            ("v1", "Namespace", ""),
            (rbac, "ClusterRole", ""),
            (rbac, "RoleBinding", &binding),
            (rbac, "ClusterRoleBinding", &binding),
        ];
        for (api_version, kind, rest) in self.0.some_of(&others) {
            objects.push(format!(
                "apiVersion: {api_version}\nkind: {kind}\n{}{rest}",
                self.metadata("web", namespace)
            ));
        }
        let stream = objects.join("---\n");
        if self.0.one_in(4) {
            stream.trim_end_matches('\n').to_owned()
        } else {
            stream
        }
    }

    fn patch(&mut self, namespace: &str) -> String {
        let (kind, body) = match self.0.below(4) {
            0 => ("Widget", self.widget(namespace)),
            1 => ("Widget|Deployment", self.operations()),
            _ => ("Deployment", self.deployment(namespace, true)),
        };
        let target = if body.starts_with('-') || self.0.one_in(2) {
            format!("  target: {{kind: {kind}, name: web}}\n")
        } else {
            String::new()
        };
        let options = self.rarely(6, "  options: {allowNameChange: true}\n".to_owned());
        format!(
            "- patch: |\n    {}\n{target}{options}",
            body.trim_end().replace('\n', "\n    ")
        )
    }

    fn operations(&mut self) -> String {
        let mut operations = String::new();
        for _ in 0..=self.0.below(2) {
            let path = self.0.pick(&[
                "/spec/one",
                "/spec/two",
                "/spec/replicas",
                "/metadata/annotations/app",
                "/metadata/labels",
            ]);
            let value = if path.ends_with("labels") {
                "{app: c}"
            } else {
                self.value()
            };
            let operation = self.0.pick(&["add", "add", "replace", "copy"]);
            operations += &format!(
                "- op: {operation}\n  path: {path}\n  from: /metadata/name\n  value: {value}\n"
            );
        }
        operations
    }

    fn replacement(&mut self) -> String {
        let source = self.0.pick(&[
            "source: {kind: Deployment}",
            "source: {kind: Widget, fieldPath: spec.block, options: {delimiter: e, index: 0}}",
            "source: {kind: Deployment, fieldPath: spec.template.spec.containers}",
            "sourceValue: '7'",
            "sourceValue: 'on'",
        ]);
        let (kind, path) = self.0.pick(&[
            ("Widget", "spec.one"),
            ("Widget", "spec.new.0.deep"),
            ("Deployment", "metadata.labels.app"),
            (
                "Deployment",
                "spec.template.spec.containers.[name=web].env.[name=A].value",
            ),
            ("Deployment", "spec.template.spec.containers.*.image"),
        ]);
        let options = self.0.pick(&[
            "",
            "",
            ", delimiter: ':', index: 1",
            ", delimiter: '-', index: -1",
        ]);
        format!(
            "- {source}\n  targets: [{{select: {{kind: {kind}}}, fieldPaths: ['{path}'], options: {{create: true{options}}}}}]\n"
        )
    }

    /// The fields that change objects. `namespace` is the line with which a patch names its object's first namespace.
    fn steps(&mut self, namespace: &str) -> String {
        let pair = |author: &mut Self| {
            format!(
                "{{{}: {}}}",
                author.0.pick(KEYS),
                author.0.pick(&["c", "'2'", "'yes'", "$(NAME)"])
            )
        };
        let reach = self
            .0
            .pick(&["", ", includeSelectors: true", ", includeTemplates: true"]);
        let image = self.0.pick(&[
            "newTag: '2'",
            "newName: other",
            "digest: 'sha256:cd'",
            "tagSuffix: -x",
        ]);
        let fields = [
            (3, format!("namespace: {}\n", self.0.pick(NAMESPACES))),
            (3, format!("namePrefix: {}\n", self.0.pick(&["a-", "b-"]))),
            (4, format!("nameSuffix: {}\n", self.0.pick(&["-y", "-z"]))),
            (3, format!("commonLabels: {}\n", pair(self))),
            (3, format!("labels: [{{pairs: {}{reach}}}]\n", pair(self))),
            (3, format!("commonAnnotations: {}\n", pair(self))),
            (
                3,
                format!(
                    "images: [{{name: '{}', {image}}}]\n",
                    self.0.pick(&["web", "r.io:5000/web", "web.*"])
                ),
            ),
            (5, "replicas: [{name: web, count: 4}]\n".to_owned()),
            (
                2,
                format!(
                    "patches:\n{}{}",
                    self.patch(namespace),
                    self.patch(namespace)
                ),
            ),
            (4, format!("replacements:\n{}", self.replacement())),
        ];
        fields
            .into_iter()
            .map(|(times, field)| self.rarely(times, field))
            .collect()
    }

    fn write_tree(&mut self, scratch: &Scratch) {
        let home = self.0.pick(&["", "", "shop"]);
        let namespace = if home.is_empty() {
            String::new()
        } else {
            format!("  namespace: {home}\n")
        };
        let generator = |author: &mut Self, field: &str, behavior: &str| {
            let literal = author.0.pick(&["a=1", "b=<x>", "a='q'", "c="]);
            let options = author.0.pick(&[
                "",
                "disableNameSuffixHash: true",
                "immutable: true",
                "labels: {app: g}",
            ]);
            format!(
                "{field}: [{{name: web, namespace: '{home}', behavior: {behavior}, literals: [\"{literal}\"], options: {{{options}}}}}]\n"
            )
        };
        scratch.write("base/objects.yaml", self.resources(&namespace));
        scratch.write(
            "base/fields.yaml",
            "nameReference: [{kind: Secret, fieldSpecs: [{kind: Widget, path: spec/secret}]}]\n",
        );
        let generators = generator(self, "configMapGenerator", "create")
            + &generator(self, "secretGenerator", "create");
        scratch.write(
            "base/kustomization.yaml",
            format!(
                "resources: [objects.yaml]\nconfigurations: [fields.yaml]\n{generators}{}",
                self.steps(&namespace)
            ),
        );
        scratch.write(
            "part/kustomization.yaml",
            format!("kind: Component\nresources: []\n{}", self.steps(&namespace)),
        );

        let behavior = self.0.pick(&["merge", "replace"]);
        let extras = [
            (2, "components: [../part]\n".to_owned()),
            (2, generator(self, "configMapGenerator", behavior)),
            (4, "vars: [{name: NAME, objref: {apiVersion: apps/v1, kind: Deployment, name: web}}]\n".to_owned()),
            (8, "buildMetadata: [originAnnotations, transformerAnnotations, managedByLabel]\n".to_owned()),
            (8, "sortOptions: {order: fifo}\n".to_owned()),
        ];
        let extras: String = extras
            .into_iter()
            .map(|(times, field)| self.rarely(times, field))
            .collect();
        scratch.write(
            "one/kustomization.yaml",
            format!("resources: [../base]\n{extras}{}", self.steps(&namespace)),
        );
        scratch.write(
            "two/kustomization.yaml",
            "resources: [../base]\nnamePrefix: two-\n",
        );
        scratch.write(
            "both/kustomization.yaml",
            "resources: [../one, ../two]\nnameSuffix: -all\n",
        );
    }
}

fn seeds() -> Range<u64> {
    let Ok(range) = std::env::var("DRYRIG_TEST_SEEDS") else {
        return SEEDS;
    };
    let (from, to) = range.split_once("..").expect("FROM..TO");
    from.parse().unwrap()..to.parse().unwrap()
}

#[test]
#[ignore = "needs kustomize"]
fn generated_kustomizations_build_as_the_real_program_builds_them() {
    let mut differences = Vec::new();
    let mut built = 0;
    for seed in seeds() {
        let scratch = Scratch::new();
        Author(Dice::seeded(seed)).write_tree(&scratch);
        let folder = ["base", "one", "one", "both"][seed as usize % 4];
        match compare(&scratch, folder) {
            Ok(agreement) => built += usize::from(agreement == Agreement::SameObjects),
            Err(difference) => differences.push(format!(
                "seed {seed}, kept in {}/{folder}:\n{difference}",
                scratch.keep()
            )),
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
    println!("{built} builds were compared");
    assert!(
        built * 2 > seeds().count(),
        "only {built} kustomizations build"
    );
}
