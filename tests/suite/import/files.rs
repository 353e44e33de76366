//! The files that an import writes, and those that it must leave alone.

use std::fs;
use std::path::Path;

use serde_json::json;

use super::helpers::{Import, config_map, deployment, secret};
use crate::support::{Scratch, files_below, find, list};

const PASSWORD: &str = "example-only-password";
const ENCODED_PASSWORD: &str = "ZXhhbXBsZS1vbmx5LXBhc3N3b3Jk";

#[test]
fn secret_values_stand_only_in_private_files() {
    let mut annotated = secret("annotated", json!({"password": PASSWORD}));
    annotated["metadata"]["annotations"] =
        json!({"example.com/copy": format!("was {ENCODED_PASSWORD}")});
    let mut immutable = secret("immutable", json!({"password": PASSWORD}));
    immutable["immutable"] = true.into();
    let objects = [
        secret("plain", json!({"password": PASSWORD})),
        secret("partly-empty", json!({"password": PASSWORD, "unset": ""})),
        annotated,
        immutable,
    ];
    let import = Import::of(&objects, "");
    import.keeps_private(PASSWORD);
    import.keeps_private(ENCODED_PASSWORD);
    assert_eq!(import.scratch.read("out/secrets/plain/password"), PASSWORD);
    assert!(
        import
            .scratch
            .read("out/.gitignore")
            .ends_with("\n/secrets/\n")
    );
    assert_eq!(import.render().objects().len(), objects.len());

    #[cfg(unix)]
    for file in files_below(Path::new(&import.scratch.path("out/secrets"))) {
        use std::os::unix::fs::PermissionsExt;
        let mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
        assert_eq!(mode(&file), 0o600, "{file:?}");
        assert_eq!(mode(file.parent().unwrap()), 0o700, "{file:?}");
    }
}

#[test]
fn a_password_that_another_object_repeats_is_warned_of_and_not_shown() {
    let objects = [
        secret(
            "db",
            json!({"password": PASSWORD, "host": "db.example.com"}),
        ),
        config_map(
            "url",
            json!({"URL": format!("sql://shop:{PASSWORD}@db.example.com")}),
        ),
    ];
    let run = Import::of(&objects, "").run;
    assert_eq!(run.count_of("secret-value-copied"), 1);
    assert!(!run.stderr.contains(PASSWORD));
}

#[test]
fn a_copy_is_found_by_the_values_form_as_well_as_by_its_key() {
    let warnings = |key: &str, value: &str, copy: &str| {
        let objects = [
            secret("db", json!({key: value})),
            config_map("open", json!({"A": copy})),
        ];
        Import::of(&objects, "").run.count_of("secret-value-copied")
    };
    let url = "postgres://shop:correct-horse@db/shop";
    let random = "Zq8fK2mX9pL4vB7nQ1w5";
    assert_eq!(warnings("DATABASE_URL", url, url), 1);
    assert_eq!(warnings("DATABASE_URL", url, "--login=correct-horse"), 1);
    assert_eq!(warnings("seed", random, random), 1);
    assert_eq!(warnings("pwd", "hunter2", "hunter2"), 1);
    assert_eq!(warnings("pwd", "hunter2", "aHVudGVyMg=="), 1);
    assert_eq!(warnings("pwd", "hunter2", "deer-hunter2000"), 0);
    assert_eq!(warnings("host", "db.example.com", "db.example.com"), 0);
}

#[test]
fn a_secret_inside_another_object_is_warned_of() {
    let template = json!({
        "apiVersion": "template.openshift.io/v1", "kind": "Template", "metadata": {"name": "all"},
        "objects": [secret("db", json!({"password": PASSWORD}))],
    });
    let run = Import::of(&[template], "").run;
    assert_eq!(run.count_of("secret-value-copied"), 1);
    assert!(!run.stderr.contains(PASSWORD));
}

#[test]
fn keys_that_are_unsafe_as_file_names_get_other_names() {
    let texts = json!({"a.txt": "1\n", "A.txt": "2\n", ".gitignore": "3\n", "nul": "4\n"});
    let mut object = config_map("odd", texts);
    object["binaryData"] = json!({"logo.png": "/wA="});
    let import = Import::of(std::slice::from_ref(&object), "");

    let files = files_below(Path::new(&import.scratch.path("out/files")));
    let names: Vec<_> = files.iter().map(|file| file.file_name().unwrap()).collect();
    assert_eq!(names, ["A-2.txt", "_nul", "a.txt", "gitignore", "logo.png"]);
    assert_eq!(
        *find(&import.render().objects(), "ConfigMap", "odd"),
        object
    );
}

fn manifests() -> String {
    list(&[
        deployment("web"),
        secret("db", json!({"password": PASSWORD})),
        config_map("settings", json!({"web.ini": "a\nb\n"})),
    ])
}

#[test]
fn any_file_in_the_way_stops_the_whole_import() {
    let obstacles = [
        ("out/dryrig.yaml", "file-in-the-way"),
        ("out/files/settings/web.ini", "file-in-the-way"),
        ("out/secrets/other", "file-in-the-way"),
        ("out/files", "cannot-write"),
    ];
    for (obstacle, code) in obstacles {
        let scratch = Scratch::new();
        let path = scratch.write(obstacle, "mine");
        scratch
            .dryrig("import --out-dir out", &manifests())
            .refuses_with(code, &[]);
        assert_eq!(
            files_below(Path::new(&scratch.path("out"))),
            [Path::new(&path)]
        );
        assert_eq!(scratch.read(obstacle), "mine");
    }
}

#[cfg(unix)]
#[test]
fn a_link_that_leads_nowhere_is_in_the_way_too() {
    let scratch = Scratch::new();
    std::os::unix::fs::symlink("elsewhere.yaml", scratch.path("dryrig.yaml")).unwrap();
    scratch
        .dryrig("import --out-dir .", &manifests())
        .refuses_with("file-in-the-way", &[]);
    assert_eq!(fs::read_dir(scratch.path("")).unwrap().count(), 1);
}

#[test]
fn an_existing_gitignore_stays_and_the_private_folder_has_its_own() {
    let scratch = Scratch::new();
    scratch.write(".gitignore", "target\n");
    scratch.dryrig("import --out-dir .", &manifests()).exits(0);
    assert_eq!(scratch.read(".gitignore"), "target\n");
    assert!(scratch.read("secrets/.gitignore").ends_with("\n*\n"));
    scratch.dryrig("render", "").exits(0);
}

#[test]
fn a_confined_import_writes_nothing_outside() {
    let scratch = Scratch::new();
    scratch.write("inside/manifests.json", manifests());
    let line = "import inside/manifests.json --confine inside --out-dir outside";
    scratch
        .dryrig(line, "")
        .refuses_with("path-not-allowed", &[]);
    assert!(!Path::new(&scratch.path("outside")).exists());
}
