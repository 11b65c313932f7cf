//! Each limit as a flag: the row is refused with the flag's name, and the run goes on.

use super::*;

#[test]
fn a_document_past_a_limit_is_refused_and_the_next_is_judged() {
    let site = Site::new(".");
    let entity = format!("<!DOCTYPE a [<!ENTITY e '{}'>]><a>{}</a>", "x".repeat(1000), "&e;".repeat(100));
    let hints = "<a xmlns:s='http://www.w3.org/2001/XMLSchema-instance' s:schemaLocation='a b c d'/>";
    for (limit, value, document) in [
        ("depth", 10, "<a>".repeat(11)),
        ("name-size", 20, format!("<{}/>", "a".repeat(21))),
        ("tag-size", 99, format!("<a b='{}'/>", "x".repeat(99))),
        ("value-size", 20, format!("<qty>{}</qty>", "0".repeat(21))),
        ("attributes", 2, "<a b='' c='' d=''/>".into()),
        ("entity-expansion", 100, entity),
        ("hints", 1, hints.into()),
    ] {
        site.write("a.xml", document);
        let ran = validate(&site, &format!("a.xml in --follow-hints --max-{limit} {value} --format json"), 1);
        ran.says(&format!("limit.{limit}")).says(&format!("{value}; raise it with --max-{limit}"));
        assert_eq!(column(&json_lines(&ran.out), "verdict"), ["refused", "valid"]);
    }
}

#[test]
fn an_archive_may_expand_only_so_far() {
    let site = Site::new("");
    let document = padded(GOOD, 200_000);
    site.write("in/a.xml.gz", gzip(&document));
    site.write("in/b.zip", zip(&[("large.xml", &document), ("small.xml", GOOD)]));
    site.write("t.csv.gz", gzip(format!("xml\n{document}\n")));
    assert_eq!(results(&site, "in", 0), ["valid"; 3]);
    for targets in ["", "--output out --rejects bad"] {
        let expected = ["limit.archive-expansion", "limit.archive-expansion", "valid"];
        assert_eq!(results(&site, &format!("in --max-archive-expansion 50 {targets}"), 1), expected);
    }
    validate(&site, "t.csv.gz --column xml --max-archive-expansion 50", 4).says("--max-archive-expansion");
}

#[test]
fn a_row_of_a_table_may_be_only_so_large() {
    let site = Site::new("");
    let large = padded(GOOD, 300_000);
    site.write("t.csv", format!("id,xml\n1,\"{large}\n\"\n2,{GOOD}\n"));
    site.write("t.jsonl", format!("{}\n{}\n", json!({"xml": large}), json!({"xml": GOOD})));
    for table in ["t.csv", "t.jsonl"] {
        let words = format!("{table} --column xml --max-record-size 1000");
        assert_eq!(results(&site, &words, 1), ["limit.record-size", "valid"]);
    }
}

#[test]
fn a_schema_past_a_limit_does_not_load() {
    let site = Site::new("");
    let with_pattern =
        |pattern: &str| SCHEMA.replace("maxInclusive value=\"9", &format!("pattern value=\"{pattern}"));
    site.write("s.xsd", with_pattern("((12?){1,99}3){1,99}"));
    site.run("schema check s.xsd --max-pattern-size 1000", 2).says("--max-pattern-size");
    site.run("schema check qty.xsd --max-schema-depth 2", 2).says("--max-schema-depth");
    for (depth, code) in [(100, 0), (101, 2)] {
        site.write("s.xsd", with_pattern(&format!("{}1{}", "(".repeat(depth), ")".repeat(depth))));
        site.run("schema check s.xsd", code);
    }
}

#[test]
fn parameter_entities_nest_64_deep() {
    let site = Site::new("");
    for (depth, result, code) in [(64, "valid", 0), (65, "limit.entity-expansion", 1)] {
        let chain: String = (1..depth).map(|n| format!("<!ENTITY % e{n} '&#37;e{};'>", n + 1)).collect();
        site.write("a.xml", format!("<!DOCTYPE qty [{chain}<!ENTITY % e{depth} ''>%e1;]>{GOOD}"));
        assert_eq!(results(&site, "a.xml", code), [result]);
    }
}

#[test]
fn the_manual_gives_each_limit_with_its_default() {
    let manual = include_str!("../../../docs/limits.md").replace(',', "");
    for (key, default) in json!(xmlgate::limits::Limits::default()).as_object().unwrap() {
        let default = default.as_u64().unwrap();
        let shown =
            if default % (1 << 20) == 0 { format!("{} MiB", default >> 20) } else { default.to_string() };
        assert!(manual.contains(&format!("| `--{key}` | {shown} |")), "{key}");
    }
}
