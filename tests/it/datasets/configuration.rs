//! DataStage's configuration file.

use super::*;
use crate::support::utf16;

/// The disk of each file of `a.ds`, after an append under this configuration.
fn disks(site: &Cluster, configuration: impl AsRef<[u8]>) -> String {
    site.write("c.apt", configuration);
    site.store(&table(0..4), "--output a.ds --config c.apt --if-exists append", 0);
    site.listed("a.ds").iter().map(|path| name(path.parent().unwrap())).collect::<Vec<_>>().join(" ")
}

#[test]
fn it_is_read_however_it_was_typed_or_saved() {
    let commented = format!("/* é \"\n*/ // {{\n{}", TWO_NODES.replace("}\n", "} // it's \"\n"));
    for text in [
        "{node n0{fastname h pool \"\" resource disk d0{}}NODE n1{Resource Disk d1}}".into(),
        "{ node n0/* a */{ fastname h// b\n resource disk ././/d0/* c */{} } node n1 { resource disk d1 {} } }"
            .into(),
        TWO_NODES.replace(" \"", " “").replace('"', "”").into_bytes(),
        TWO_NODES.replace('"', "'").replace(' ', "\u{a0}").into_bytes(),
        format!("\u{feff}{commented}").replace('\n', "\r\n").into_bytes(),
        commented.replace('\n', "\r").into_bytes(),
        utf16(&commented),
    ] {
        assert_eq!(disks(&Cluster::new(), &text), "d0 d1", "{}", String::from_utf8_lossy(&text));
    }
}

#[test]
fn only_the_default_pool_counts_and_a_nodes_disks_take_turns() {
    let site = Cluster::new();
    fs::create_dir(site.path("o’ d2")).unwrap();
    let text = r#"{ node db { pools "db" resource disk elsewhere {} resource oracle "x" {pools ""} }
        node n { pools "sort" "" resource disk d0 {pools "export"} resource disk d1 {} resource disk "o’ d2" {} } }"#;
    assert_eq!(disks(&site, text), "d1");
    assert_eq!(disks(&site, text), "d1 o’ d2");
    let without_keyword = r#"{ node n { resource disk d0 {"export"} resource disk d1 {"sort" ""} } }"#;
    assert_eq!(disks(&Cluster::new(), without_keyword), "d1");
}

#[test]
fn an_error_names_its_line_before_a_row_is_read() {
    let site = Cluster::new();
    for (node, said) in [
        ("node b { resource disk \"d1 {} }", "a quote is not closed"),
        ("node b { resorce disk d1 {} }", "found 'resorce'"),
        ("node b { resource disk gone {} }", "the disk"),
        ("node b { resource disk \"\" {} }", "a disk's path is empty"),
        ("node b { resource scratchdisk d1 {} }", "node b has no resource disk"),
        ("node a { resource disk d1 {} }", "there is a node a already"),
        ("/* node b", "this comment has no */"),
    ] {
        for end in ["\n", "\r\n", "\r"] {
            site.write("c.apt", ["{ /* one", "two */ node a { resource disk d0 {} }", node, "}"].join(end));
            site.run("dataset check --config c.apt", 2).says(&format!("c.apt:3: {said}"));
        }
        site.store(&table(0..1), "--output a.ds --config c.apt", 2).says(&format!("c.apt:3: {said}"));
    }
    site.write("c.apt", "{ node a { pools \"x\" resource disk d0 {} } }");
    site.run("dataset check c.apt", 2).says("no node is in the default pool");
    assert!(site.files().is_empty() && !site.path("gone").exists());
}
