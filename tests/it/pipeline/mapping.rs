//! Each condition at each level: where the row goes, what is logged, and the exit code.

use super::*;

/// The levels at which the log holds the message `id`.
fn logged(site: &Site, id: &str) -> Vec<String> {
    let entries: Vec<_> = site.lines("log.jsonl").into_iter().filter(|entry| entry["id"] == id).collect();
    column(&entries, "level")
}

#[test]
fn each_condition_maps_to_each_level() {
    let hinted = r#"<qty xmlns:s="http://www.w3.org/2001/XMLSchema-instance" s:schemaLocation="urn:a gone.xsd">1</qty>"#;
    let conditions = [
        ("fatal", "<qty>1", "xml.truncated", "malformed"),
        ("error", BAD, "xsd.range", "invalid"),
        ("warning", hinted, "schema.hint-unused", "valid"),
    ];
    let levels: [(&str, &str, i32, &[&str]); 7] = [
        ("reject", "", 1, &[]),
        ("reject", "--log-rejects", 1, &["warning"]),
        ("fatal", "", 3, &["fatal"]),
        ("warning", "", 0, &["warning"]),
        ("info", "", 0, &["info"]),
        ("trace", "", 0, &[]),
        ("trace", "--trace", 0, &["trace"]),
    ];
    for (condition, document, id, verdict) in conditions {
        for (level, flag, code, in_log) in levels {
            let site = Site::new("..");
            site.write("in/0000.xml", document);
            let hints = if condition == "warning" { "--follow-hints" } else { "" };
            let targets = "--output out --rejects r.jsonl --log log.jsonl --format json";
            let ran = validate(&site, &format!("in --on-{condition} {level} {flag} {hints} {targets}"), code);
            let (rows, case) = (json_lines(&ran.out), format!("{condition} as {level} {flag}"));
            let message = &rows[0]["messages"][0];
            assert_eq!([&message["id"], &message["condition"], &message["level"]], [id, condition, level]);
            assert_eq!(rows[0]["verdict"], verdict, "{case}");
            assert_eq!(rows[0]["route"], if code == 0 { "passed" } else { "rejected" }, "{case}");
            assert_eq!(logged(&site, id), in_log, "{case}");
            assert_eq!(site.lines("r.jsonl").len(), usize::from(code != 0), "{case}");
            match code {
                0 => assert_eq!(names(&site, "out"), ["0000.xml", "0001.xml"], "{case}"),
                1 => assert_eq!(names(&site, "out"), ["0001.xml"], "{case}"),
                _ => assert!(rows.len() == 1 && !site.path("out").exists(), "{case}"),
            }
        }
    }
}

#[test]
fn the_most_severe_level_decides_and_a_reject_carries_all_its_messages() {
    let site = Site::new("");
    site.write("in/a.xml", "<qty>10</qty><more/>");
    validate(&site, "in --on-error info --rejects r.jsonl", 1);
    let reject = &site.lines("r.jsonl")[0];
    assert_eq!(column(reject["error_details"]["messages"].as_array().unwrap(), "level"), ["info", "reject"]);
    assert_eq!((&reject["error_count"], &reject["error_codes"]), (&json!(1), &json!("xml.after-root")));
}

#[test]
fn a_refused_row_never_passes() {
    let site = Site::new(".");
    site.write("in/deep.xml", "<a><a><a/></a></a>");
    for level in ["warning", "info", "trace"] {
        let words = format!("validate in --max-depth 2 --on-error {level} --on-fatal {level} --format json");
        let ran = site.run(&words, 1);
        assert_eq!(results_of(&ran), ["schema.none", "limit.depth"]);
        assert_eq!(column(&json_lines(&ran.out), "route"), ["rejected"; 2]);
    }
}

#[test]
fn a_schemas_warning_goes_with_every_row_and_is_logged_once() {
    for cache in [0, 32] {
        let site = Site::new("...");
        site.write("qty.xsd", SCHEMA.replacen('>', "><xs:include schemaLocation='gone.xsd'/>", 1));
        let words = format!("in --log log.jsonl --grammar-cache {cache}");
        assert_eq!(results(&site, &words, 0), ["schema.part-not-found"; 3]);
        assert_eq!(logged(&site, "schema.part-not-found"), ["warning"]);
        validate(&site, "in --on-warning reject", 1).says("0 passed, 3 rejected");
        validate(&site, "in --on-warning fatal", 3);
    }
}

#[test]
fn a_logged_message_names_its_run_its_stage_and_its_place() {
    let site = Site::new(".x");
    for _ in 0..2 {
        validate(&site, "in --log logs/log.jsonl --log-rejects", 1);
    }
    let entries: Vec<_> =
        site.lines("logs/log.jsonl").into_iter().filter(|it| it["id"] == "xsd.range").collect();
    assert_eq!(column(&entries, "source"), ["in/0001.xml"; 2]);
    assert_eq!([&entries[0]["stage"], &entries[0]["path"]], ["validate", "/qty"]);
    assert_ne!(entries[0]["run"], entries[1]["run"]);
}
