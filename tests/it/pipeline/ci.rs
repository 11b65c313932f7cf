//! `--format github`, `sarif` and `junit`, and `--quiet`.
//!
//! `tests/browser` checks SARIF against its JSON schema, and `python/tests` reads JUnit with a library.

use super::*;

const BROKEN: &str =
    "<xs:schema xmlns:xs='http://www.w3.org/2001/XMLSchema'>\n<xs:element name='a' type='one'/></xs:schema>";

fn sarif(site: &Site, words: &str, code: i32) -> Value {
    let mut log: Value =
        serde_json::from_str(&site.run(&format!("{words} --format sarif"), code).out).unwrap();
    log["runs"][0].take()
}

/// Each result as `level id uri:line:column`.
fn results(run: &Value) -> Vec<String> {
    let describe = |result: &Value| {
        let (place, text) =
            (&result["locations"][0]["physicalLocation"], |it: &Value| it.as_str().unwrap().to_owned());
        let (line, column) = (&place["region"]["startLine"], &place["region"]["startColumn"]);
        let uri = text(&place["artifactLocation"]["uri"]);
        format!("{} {} {uri}:{line}:{column}", text(&result["level"]), text(&result["ruleId"]))
    };
    run["results"].as_array().unwrap().iter().map(describe).collect()
}

#[test]
fn github_gets_one_command_for_each_message_whatever_the_sender_wrote() {
    let site = Site::new(".");
    site.write("in/a,b%.xml", "\n <qty>1%0A\n::error::x</qty>");
    let out = site.run("validate ./in --schema qty.xsd --format github", 1).out;
    let [line] = out.lines().collect::<Vec<_>>()[..] else { panic!("{out}") };
    assert!(
        line.starts_with(
            "::error file=in/a%2Cb%25.xml,line=2,col=2,title=xsd.datatype::in/a,b%25.xml:2:2: /qty: "
        ),
        "{line}"
    );
    assert!(line.contains("1%250A"));
    site.run("validate in --schema qty.xsd --format github --on-error warning", 0).says("::warning file=");
    site.write("s.xsd", BROKEN);
    for command in ["schema check s.xsd", "schema check --each .", "validate in --schema s.xsd"] {
        site.run(&format!("{command} --format github"), 2).says("::error file=s.xsd,line=2,");
    }
}

#[test]
fn sarif_has_each_message_at_its_place_in_the_repository() {
    let site = Site::new(".x");
    site.write("in/ä b.xml", "<qty>\n{0}</qty>");
    let run = sarif(&site, &format!("validate {} --schema qty.xsd", site.path("in").display()), 1);
    assert_eq!(
        results(&run),
        ["error xsd.range in/0001.xml:1:1", "error xsd.datatype in/%C3%A4%20b.xml:1:1"]
    );
    assert!(run["results"][1]["message"]["text"].as_str().unwrap().contains("{{0}}"));
    assert_eq!(run["tool"]["driver"]["rules"], json!([{"id": "xsd.datatype"}, {"id": "xsd.range"}]));
    assert_eq!(run["invocations"][0]["executionSuccessful"], true);

    site.write("t.csv", "xml\n<qty>1</qty>\n\"\n\n\n<qty>10</qty>\"\n");
    let run = sarif(&site, "validate t.csv --column xml --schema qty.xsd", 1);
    assert_eq!(results(&run), ["error xsd.range t.csv:1:1"]);
    assert!(
        run["results"][0]["message"]["text"].as_str().unwrap().starts_with("row 2, line 4, column 1, /qty: ")
    );

    site.write("s.xsd", BROKEN);
    assert_eq!(results(&sarif(&site, "schema check --each .", 2)), ["error schema.undefined s.xsd:2:1"]);
    assert!(results(&sarif(&site, "schema check qty.xsd", 0)).is_empty());
}

#[test]
fn a_run_that_fails_still_gives_a_whole_document_that_says_so() {
    let site = Site::new("xx");
    for (command, code, id) in [
        ("validate gone", 2, "run.no-input"),
        ("validate in --schema qty.xsd --max-rejects 0", 3, "run.max-rejects"),
        ("run gone.toml", 2, "run.job-file"),
        ("schema check in", 2, "run.options"),
    ] {
        let invocation = sarif(&site, command, code)["invocations"][0].take();
        assert_eq!(invocation["executionSuccessful"], false);
        assert_eq!(invocation["toolExecutionNotifications"][0]["descriptor"]["id"], id);
        let junit = site.run(&format!("{command} --format junit"), code).out;
        assert!(
            junit.contains("errors=\"1\"") && junit.contains(&format!("<error type=\"{id}\"")),
            "{junit}"
        );
    }
}

#[test]
fn junit_has_a_test_case_for_each_row_and_is_well_formed() {
    let site = Site::new(".x");
    site.write("in/<&\".xml", "<qty>]]&gt;&#x85;\u{1}</qty>");
    let junit = site.run("validate in --schema qty.xsd --format junit", 1).out;
    assert!(junit.contains(r#"<testsuite name="xmlgate" tests="3" failures="2" errors="0">"#), "{junit}");
    assert!(
        junit.contains(r#"name="in/0000.xml"/>"#)
            && junit.contains(r#"name="in/0001.xml"><failure type="xsd.range""#)
    );
    site.write("junit.xml", junit);
    site.run("validate junit.xml --well-formed-only", 0);
    site.write("s.xsd", BROKEN);
    site.run("schema check --each . --format junit", 2).says(r#"tests="2" failures="1""#);
}

#[test]
fn quiet_prints_only_rejects_and_errors() {
    let site = Site::new(".x");
    site.write("s.xsd", SCHEMA.replace("<xs:element", "<xs:include schemaLocation='gone.xsd'/><xs:element"));
    site.write("a.toml", "input = 'in'\n[[stage]]\nschema = 's.xsd'\non-error = 'warning'");
    for command in [
        "validate in --schema s.xsd --on-error warning",
        "schema check s.xsd",
        "run a.toml",
        "run --check a.toml",
    ] {
        assert!(!site.run(command, 0).err.is_empty());
        let ran = site.run(&format!("{command} --quiet"), 0);
        assert_eq!(ran.out + &ran.err, "", "{command}");
    }
    for format in ["text", "json", "github"] {
        let ran = site.run(&format!("validate in --schema s.xsd -q --format {format}"), 1);
        assert!(
            ran.out.lines().count() == 1 && ran.out.contains("xsd.range") && ran.err.is_empty(),
            "{format}"
        );
    }
    site.run("validate gone --quiet", 2).says("run.no-input");
}
