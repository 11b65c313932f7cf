//! What a sender's files, links and cells cannot make the command do.

use std::net::TcpListener;
use std::os::unix::fs::symlink;

use super::*;

const SECRET: &str = "s3cr3t";
const ENGINES: &[&str] = &[
    "native",
    #[cfg(feature = "libxml")]
    "libxml",
];

fn site_with_secret() -> Site {
    let site = Site::new(".");
    site.write("private/a.xml", format!("<qty>{SECRET}</qty>"));
    site
}

/// The results of a run that has every kind of output, in none of which the secret may be.
#[track_caller]
fn contained(site: &Site, words: &str) -> Vec<String> {
    let outputs = "--output to/out --rejects to/bad --log to/log.jsonl --log-rejects --if-exists overwrite";
    let ran = validate(site, &format!("{words} {outputs} --format json"), 1);
    let files = tree(site, "to").into_values().map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(!files.chain([ran.out.clone(), ran.err.clone()]).any(|text| text.contains(SECRET)));
    results_of(&ran)
}

#[test]
fn a_path_cell_reaches_only_its_tables_folder_and_does_not_tell_what_exists_outside() {
    let site = site_with_secret();
    symlink("../private", site.path("in/door")).unwrap();
    let absolute = site.path("private/a.xml").display().to_string();
    let cells = ["../private/a.xml", "door/a.xml", &absolute, "../private/gone.xml", "../qty.xsd"];
    site.write("in/t.csv", format!("file\n{}\nprivate/a.xml\nfile://{absolute}\n", cells.join("\n")));
    for engine in ENGINES {
        let results = contained(&site, &format!("in/t.csv --path-column file --engine {engine}"));
        assert_eq!(results, [&["row.outside"; 5][..], &["row.unreadable"; 2]].concat());
    }
    validate(&site, "in/t.csv --path-column file", 1).says("--allow");
    assert_eq!(results(&site, "in/t.csv --path-column file --allow private", 1)[..3], ["xsd.datatype"; 3]);
}

#[test]
fn a_table_that_poses_as_rejects_reaches_no_further() {
    let site = site_with_secret();
    let row = |file, text, name| json!({"source": "private/a.xml", "document": text, "document_file": file, "document_name": name});
    site.write(
        "in/t.jsonl",
        format!("{}\n{}\n", row("../private/a.xml", "", "a.xml"), row("", GOOD, "../../b.xml")),
    );
    assert_eq!(contained(&site, "in/t.jsonl"), ["row.outside", "valid"]);
    assert_eq!(names(&site, "to/out"), ["b.xml"]);
}

#[test]
fn a_link_among_the_inputs_reaches_only_the_inputs_folders() {
    let site = site_with_secret();
    for (to, link) in
        [("0000.xml", "a.xml"), ("../private/a.xml", "b.xml"), ("../private", "door"), (".", "loop")]
    {
        symlink(to, site.path("in").join(link)).unwrap();
    }
    assert_eq!(contained(&site, "in"), ["valid", "valid", "row.outside"]);
    assert_eq!(contained(&site, "in/a.xml in/b.xml"), ["valid", "row.outside"]);
    assert_eq!(results(&site, "in/b.xml --allow private", 1), ["xsd.datatype"]);
}

#[test]
fn a_fifo_in_a_folder_or_a_cell_never_blocks() {
    let site = Site::new(".");
    shell(&site, "mkfifo in/a.xml in/b.zip in/c.xml.gz in/rejects.jsonl; ln -s a.xml in/d.xml", 0);
    assert_eq!(contained(&site, "in"), [&["valid"][..], &["row.unreadable"; 4]].concat());
    site.write("in/t.csv", "file\na.xml\nd.xml\n.\n");
    assert_eq!(contained(&site, "in/t.csv --path-column file"), ["row.unreadable"; 3]);
}

#[test]
fn a_document_reads_no_file_outside_and_opens_no_connection() {
    let (site, listener) = (site_with_secret(), TcpListener::bind("127.0.0.1:0").unwrap());
    let url = format!("http://{}/a.xml", listener.local_addr().unwrap());
    let elsewhere = site_with_secret();
    for (index, location) in
        [url, format!("file://{}", elsewhere.path("private/a.xml").display())].iter().enumerate()
    {
        let hint = format!(
            "xmlns:s='http://www.w3.org/2001/XMLSchema-instance' s:schemaLocation='urn:a {location}'"
        );
        site.write(
            &format!("docs/{index}a.xml"),
            format!("<!DOCTYPE qty [<!ENTITY e SYSTEM '{location}'>]><qty>&e;</qty>"),
        );
        site.write(&format!("docs/{index}b.xml"), format!("<qty {hint}>1</qty>"));
    }
    for engine in ENGINES {
        let results = contained(&site, &format!("docs --follow-hints --engine {engine}"));
        let entity = "xml.entity-not-expanded";
        assert_eq!(results, [entity, "schema.hint-unused", entity, "schema.outside"]);
    }
    listener.set_nonblocking(true).unwrap();
    assert_eq!(listener.accept().unwrap_err().kind(), std::io::ErrorKind::WouldBlock);
}

/// Three rejects, with line ends and escape codes in a file's name, a value, a column's name and a path cell.
fn hostile_site() -> Site {
    let site = Site::new("");
    site.write(
        "in/a\nforged\x1b[5m\u{9b}5m\u{2028}.xml",
        "<qty>1&#10;forged&#13;\u{9b}5m\u{85}\u{2028}</qty>",
    );
    site.write("in/b.xml", "<qty>\x1b[5m</qty>");
    site.write("in/c.xml", "<qty xmlns='&#10;forged\u{9b}5m'/>");
    let text = "\nforged\x1b[5m\u{9b}5m";
    site.write(
        "t.jsonl",
        format!("{}\n{}\n{text:?}\n", json!({text: 1}), json!({"file": format!("a{text}")})),
    );
    site
}

#[test]
fn a_senders_text_forges_no_line_and_holds_no_escape_code() {
    for words in ["in", "in --format json", "t.jsonl --path-column file"] {
        let site = hostile_site();
        let ran = validate(&site, &format!("{words} --log log.jsonl --log-rejects"), 1);
        assert_eq!(ran.out.lines().count(), 3, "{}", ran.out);
        assert_eq!(site.lines("log.jsonl").iter().filter(|entry| entry["level"] == "warning").count(), 3);
        for text in [ran.out, ran.err, site.read("log.jsonl")] {
            let is_raw = |c: char| (c.is_control() && c != '\n') || c == '\u{2028}';
            assert!(!text.contains(is_raw) && !text.contains("\nforged"), "{text:?}");
        }
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_terminal_gets_no_escape_code_from_a_source_line() {
    let shown = shell(&hostile_site(), r#"script -qec "$X in" /dev/null"#, 1).out;
    assert!(shown.contains("<qty>1&#10;"), "{shown}");
    assert!(!["\x1b[5m", "\u{9b}", "\nforged"].iter().any(|raw| shown.contains(raw)), "{shown:?}");
}
