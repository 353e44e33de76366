//! The checks find what they are meant to, however it is spelt, and nothing else.

use super::tree::SourceTree;
use super::{import_circles, layer_faults, purity_faults};

/// As in the real one, a function is exported under the name of a module.
const LIB: &str = "mod api; mod yaml; pub use api::{Options, yaml}; pub use yaml::Source;";

fn faults_of(source: &str) -> Vec<String> {
    let tree = SourceTree::of(&[("lib.rs", LIB), ("yaml/load.rs", source)]);
    layer_faults(&tree)
        .into_iter()
        .chain(purity_faults(&tree))
        .collect()
}

fn circles_of(files: &[(&str, &str)]) -> Vec<String> {
    Vec::from_iter(import_circles(&SourceTree::of(files), "yaml"))
}

#[test]
fn an_import_from_a_later_layer_is_found() {
    for source in [
        "use crate::api::Options;",
        "use crate::{path::{FieldPath, Segment}, api};",
        "use {std::fmt, crate::{object, api as other}};",
        "use super::super::api::Options;",
        "use self::super::super::{api::{self}};",
        "mod tests { use super::super::super::api; }",
        "mod inner {} fn f() { super::super::api::g(); }",
        "fn f(options: &crate :: api :: Options) {}",
        "fn f() { let quote = '\"'; crate::api::g(\"\"); }",
        "fn f<'a>(a: &'a u8) { 0..crate::r#api::N }",
        "use crate::Options;",
        "macro_rules! m { () => { $crate::api::g() } }",
    ] {
        assert_eq!(faults_of(source), ["yaml/load.rs imports api"], "{source}");
    }
    for source in [
        "use crate::*;",
        "use crate as root;",
        "use super::super::*;",
        r#"#[path = "../cli/mod.rs"] mod a;"#,
        r#"include!("../cli/mod.rs");"#,
    ] {
        assert_eq!(faults_of(source).len(), 1, "{source}");
    }
}

#[test]
fn io_is_found() {
    for source in [
        "use std::fs;",
        "use std::{fmt, fs, io};",
        "use std::{collections::{BTreeMap, BTreeSet}, fs::{self, File}};",
        "use ::std::fs as files;",
        "use std as standard; fn f() { standard::fs::read(\"a\"); }",
        "extern crate std as standard; use standard::fs;",
        "fn f() { ::std::fs::read(\"a\"); }",
    ] {
        assert_eq!(faults_of(source), ["yaml/load.rs uses std::fs"], "{source}");
    }
    for source in [
        "use std::*;",
        "use std::io; fn f() { io::stdout(); }",
        "fn f() { println!(); }",
    ] {
        assert!(!faults_of(source).is_empty(), "{source}");
    }
}

#[test]
fn what_is_allowed_or_is_not_code_is_passed_over() {
    let source = r##"
        //! See [`crate::api`].
        use std::io::Read;
        use crate::{Source, yaml::emit, object::Object, testing};
        use super::scalar;
        /* std::fs /* nested */ crate::cli */
        pub(crate) const TEXTS: [&str; 2] = ["\" std::fs", r#"" crate::api "#];
        fn f(api: u8) -> impl Sized + use<> { api.fs }
        mod tests { use super::super::emit; }
    "##;
    assert_eq!(faults_of(source), [""; 0]);
}

#[test]
fn a_module_in_no_layer_is_found() {
    let tree = SourceTree::of(&[("extras/mod.rs", "")]);
    assert_eq!(
        Vec::from_iter(layer_faults(&tree)),
        ["extras is in no layer"]
    );
}

#[test]
fn a_circle_is_found_through_exports_and_inner_folders() {
    let circles = circles_of(&[
        ("yaml/mod.rs", "mod a; mod b; mod c; pub use a::{A, a};"),
        ("yaml/a.rs", "use super::b; pub struct A;"),
        ("yaml/b.rs", "fn f() { crate::yaml::c::inner::g(); }"),
        ("yaml/c/inner.rs", "use super::super::A;"),
    ]);
    assert_eq!(circles, ["a -> b -> c -> a"]);
}

#[test]
fn a_child_may_not_import_from_a_parent_that_uses_it() {
    let child = ("yaml/a.rs", "use super::shared; pub fn f() {}");
    let using = ("yaml/mod.rs", "mod a; fn shared() { a::f(); }");
    assert_eq!(circles_of(&[using, child]), ["a -> mod -> a"]);
    let exporting = ("yaml/mod.rs", "mod a; pub use a::f; fn shared() {}");
    assert_eq!(circles_of(&[exporting, child]), [""; 0]);
}
