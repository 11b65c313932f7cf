//! What `validate` prints, and its exit codes.

use super::*;

#[test]
fn json_has_one_line_for_each_row_and_the_summary_goes_apart() {
    let site = Site::new(".x");
    let ran = validate(&site, "./in --format json", 1);
    let rows = json_lines(&ran.out);
    assert_eq!(
        rows[0],
        json!({"source": "./in/0000.xml", "verdict": "valid", "route": "passed", "messages": []})
    );
    let expected = json!({
        "id": "xsd.range", "condition": "error", "level": "reject", "line": 1, "column": 1, "path": "/qty",
        "rule": "cvc-maxInclusive-valid",
    });
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(&rows[1]["messages"][0][key], value);
    }
    assert!(rows.len() == 2 && ran.err.contains("2 read, 1 passed, 1 rejected"));
    let unchecked = site.run("validate in --well-formed-only --format json", 0);
    assert_eq!(results_of(&unchecked), ["well-formed"; 2]);
}

#[test]
fn a_pipe_gets_plain_lines_and_a_summary_with_the_commonest_cause_first() {
    let site = Site::new("x.xx");
    site.write("in/0000.xml", "<qty>");
    let ran = validate(&site, "in", 1);
    let lines: Vec<_> = ran.out.lines().collect();
    assert_eq!(lines.len(), 3);
    assert!(lines[1].starts_with("in/0002.xml:1:1: reject: /qty: ") && lines[1].ends_with(" [xsd.range]"));
    let summary: Vec<_> = ran.err.lines().map(str::trim).collect();
    assert!(
        summary[0].starts_with("Finished in ") && summary[0].ends_with(" s: 4 read, 1 passed, 3 rejected")
    );
    assert!(summary[1].starts_with("2  xsd.range") && summary[2].starts_with("1  xml.truncated"));
    assert_eq!(summary.len(), 3);
    validate(&site, "in --trace", 1).says("grammar cache: 4 hits, 1 miss, 0 evictions");
    assert!(!(ran.out + &ran.err).contains(['\x1b', '\r']));
}

#[cfg(target_os = "linux")]
#[test]
fn a_terminal_gets_colour_a_progress_bar_and_the_source_line() {
    let site = Site::new(".x");
    let ran = shell(&site, r#"script -qec "$X in/0000.xml in/0001.xml" /dev/null"#, 1);
    ran.says("\x1b[91m").says("of 2 rows").says(BAD);
    let plain = shell(&site, r#"NO_COLOR=1 script -qec "$X in" /dev/null"#, 1);
    assert!(!plain.says(BAD).out.contains("\x1b[91m"));
}

#[test]
fn messages_past_the_most_are_counted() {
    let site = Site::new("");
    site.write("a.xml", "<qty a='' b='' c=''>1</qty>");
    validate(&site, "a.xml --max-messages 1 --rejects r.jsonl", 1).says("2 more message(s)");
    assert_eq!(site.lines("r.jsonl")[0]["error_count"], 3);
    assert_eq!(json_lines(&validate(&site, "a.xml --max-messages 1 --format json", 1).out)[0]["omitted"], 2);
}

#[test]
fn what_is_wrong_before_the_first_row_is_exit_2_and_writes_nothing() {
    let site = Site::new(".");
    site.write("bad.xsd", "<a/>");
    site.write("none/notes.txt", "");
    for (words, cause) in [
        ("in --on-error ignore", "--on-error"),
        ("in --threads 0", "--threads"),
        ("in --schema bad.xsd", "schema.not-a-schema"),
        ("in --schema gone.xsd", "gone.xsd"),
        ("in gone.xml", "gone.xml"),
        ("none", "--pattern"),
        ("in --pattern [", "--pattern"),
        ("in --delimiter ab", "--delimiter"),
        ("in --encoding klingon", "--encoding"),
        ("in --column a --path-column b", "cannot go together"),
    ] {
        assert_eq!(validate(&site, &format!("{words} --output out --rejects r.csv"), 2).says(cause).out, "");
        assert!(
            !site.path("out").exists() && !site.path("r.csv").exists() && leftovers(&site) == 0,
            "{words}"
        );
    }
}

#[test]
fn a_threshold_is_exit_3_and_keeps_the_rejects_but_not_the_output() {
    let site = Site::new(".x.x.");
    validate(&site, "in --max-rejects 1 --output out --rejects bad", 3).says("Failed in");
    assert_eq!(names(&site, "bad"), ["0001.xml", "0003.xml", "rejects.jsonl"]);
    assert!(!site.path("out").exists());
}
