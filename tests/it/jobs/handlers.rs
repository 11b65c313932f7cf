//! Message handlers, in a run and through `xmlgate handler`.

use serde_json::json;

use super::{Ran, Site, TOO_LARGE, json_lines, utf16};

fn rule(kind: u8, action: u8) -> String {
    format!("{TOO_LARGE}\t{kind}\t{action}\texample\n")
}

/// The levels at which the bad documents' messages are logged in a run of `a` with `flags`.
fn levels(site: &Site, flags: &str) -> Vec<serde_json::Value> {
    site.run(&format!("run a.toml {flags}"), 0);
    site.logged("a", TOO_LARGE).iter().map(|entry| entry["level"].clone()).collect()
}

#[test]
fn rules_suppress_promote_and_demote_and_the_end_counts_them() {
    for (level, rule, action, expected) in [
        ("warning", rule(2, 1), "suppress", vec![]),
        ("info", rule(1, 2), "promote", vec!["warning"; 2]),
        ("warning", rule(2, 3), "demote", vec!["info"; 2]),
    ] {
        let site = Site::new("x.x");
        site.write("a.msh", rule);
        site.job("a", "handler = 'a.msh'", &format!("on-error = '{level}'"));
        assert_eq!(levels(&site, ""), expected);
        let handled = json!([{"handler": "a.msh", "id": TOO_LARGE, "action": action, "messages": 2}]);
        assert_eq!(site.end("a")["handled"], handled);
    }
}

#[test]
fn the_first_rule_wins_the_job_before_the_project_and_each_can_be_turned_off() {
    let site = Site::new(".x");
    site.write("a.msh", rule(2, 3) + &rule(2, 1));
    site.write("xmlgate.toml", "handler = 'project.msh'");
    site.write("project.msh", rule(2, 1));
    site.job("a", "handler = 'a.msh'", "on-error = 'warning'");
    assert_eq!(levels(&site, ""), ["info"]);
    assert!(levels(&site, "--disable-job-handler").is_empty());
    assert!(levels(&site, "-disablejobhandler").is_empty());
    assert_eq!(levels(&site, "--disable-job-handler --disable-project-handler"), ["warning"]);
    assert_eq!(levels(&site, "-disablejobhandler -disableprjhandler"), ["warning"]);
    site.write("other-case.msh", rule(2, 1).to_uppercase());
    assert_eq!(levels(&site, "--handler other-case.msh --disable-project-handler"), ["warning"]);
}

#[test]
fn validate_finds_the_project_above_the_working_folder() {
    let site = Site::new("x");
    site.write("xmlgate.toml", "handler = 'project.msh'");
    site.write("project.msh", rule(2, 3));
    let words = "validate 0000.xml --schema ../qty.xsd --log-rejects --log ../logs/validate.jsonl";
    Ran::of(site.command(words).current_dir(site.path("in")), 1);
    assert_eq!(site.logged("validate", TOO_LARGE)[0]["level"], "info");
}

#[test]
fn a_handler_changes_neither_a_rows_way_nor_a_fatal_message() {
    let site = Site::new(".x");
    site.write("a.msh", rule(2, 1));
    site.job("a", "handler = 'a.msh'", "rejects = 'r.jsonl'");
    assert!(levels(&site, "--log-rejects").is_empty());
    assert_eq!(site.lines("r.jsonl").len(), 1);
    site.job("a", "handler = 'a.msh'", "on-error = 'fatal'");
    site.run("run a.toml", 3);
    assert_eq!(site.logged("a", TOO_LARGE)[0]["level"], "fatal");
}

#[test]
fn files_from_datastage_load_as_they_are() {
    let site = Site::new("");
    let tabbed = "TFSC 000043\t2\t3\tAttempt 1 2 failed\nIIS-DSEE-TUTL-00031\t1\t1\t\n";
    let expected = json!([
        {"id": "TFSC 000043", "type": "warning", "action": "demote", "example": "Attempt 1 2 failed"},
        {"id": "IIS-DSEE-TUTL-00031", "type": "info", "action": "suppress", "example": ""},
    ]);
    let windows = format!("\u{feff}\r\n{}", tabbed.replace('\n', "\r\n"));
    for saved in [tabbed.into(), windows.into(), tabbed.replace('\t', "   ").into(), utf16(tabbed)] {
        site.write("a.msh", saved);
        assert_eq!(json!(json_lines(&site.run("handler show a.msh --format json", 0).out)), expected);
    }
}

#[test]
fn a_bad_line_is_an_error_with_its_number() {
    let site = Site::new(".");
    site.job("a", "handler = 'a.msh'", "");
    for (line, fault) in [
        ("just text", "expected a message ID"),
        ("a\t3\t1\t", "the type is `3`"),
        ("a 2 4", "the action is `4`"),
        ("a\t2\t2\t", "cannot promote"),
    ] {
        site.write("a.msh", format!("{}\n{line}\n", rule(2, 1)));
        site.run("run a.toml", 2).says(&format!("a.msh:3: {fault}"));
    }
}

#[test]
fn rules_are_added_replaced_removed_and_the_file_deleted() {
    let site = Site::new("");
    Ran::of(site.command("handler add rules/a.msh").args(["TFSC 000043", "demote"]), 0);
    site.run("handler add rules/a.msh b promote", 0);
    assert_eq!(site.read("rules/a.msh"), "TFSC 000043\t2\t3\t\nb\t1\t2\t\n");
    site.write("rules/a.msh", "# ours\r\na 2 1 kept\r\nb\t1\t2\t\r\nc\t1\t1\t");
    site.run("handler add rules/a.msh b suppress --type info", 0);
    site.run("handler remove rules/a.msh c", 0);
    assert_eq!(site.read("rules/a.msh"), "# ours\r\na 2 1 kept\r\nb\t1\t1\t\r\n");
    site.run("handler remove rules/a.msh c", 2).says("no rule");
    site.run("handler list", 0).says("a.msh").says("2 rules");
    site.run("handler delete qty.xsd", 2);
    site.run("handler delete rules/a.msh", 0);
    assert!(!site.path("rules/a.msh").exists() && site.path("qty.xsd").exists());
}

#[test]
fn job_and_project_pick_their_handlers_and_the_log_fills_in_the_rule() {
    let site = Site::new(".x");
    site.job("a", "", "on-error = 'info'");
    site.run("run a.toml", 0);
    site.run("handler add --job a.toml x suppress", 2).says("handler = ");
    site.run("handler add --project x suppress", 2).says("xmlgate.toml");
    site.job("a", "handler = '${job}.msh'\noutput = '${NOT_NEEDED_HERE}'", "");
    site.write("xmlgate.toml", "handler = 'all.msh'");
    site.run(&format!("handler add --job a.toml {TOO_LARGE} suppress --from-log logs/a.jsonl"), 0);
    let example = site.logged("a", TOO_LARGE)[0]["text"].as_str().unwrap().to_owned();
    assert_eq!(site.read("a.msh"), format!("{TOO_LARGE}\t1\t1\t{example}\n"));
    site.run("handler add --project x demote", 0);
    site.run("handler show --project", 0).says("demote");
    site.run("handler remove --job a.toml x", 2);
    site.run("handler remove --project x", 0);
    assert_eq!(site.read("all.msh"), "");
}

#[test]
fn an_impossible_rule_is_refused() {
    let site = Site::new(".x");
    site.job("fatal", "", "on-error = 'fatal'");
    site.run("run fatal.toml", 3);
    site.job("warning", "", "on-error = 'warning'");
    site.run("run warning.toml", 0);
    for (words, fault) in [
        (format!("{TOO_LARGE} suppress --from-log logs/fatal.jsonl"), "it is fatal"),
        (format!("{TOO_LARGE} promote --from-log logs/warning.jsonl"), "a warning already"),
        ("other demote --from-log logs/warning.jsonl".into(), "has no message `other`"),
        ("other demote --type info".into(), "an info message already"),
        ("run.max-rejects suppress".into(), "it is fatal"),
        ("run.start suppress".into(), "start and end"),
    ] {
        site.run(&format!("handler add a.msh {words}"), 2).says(fault);
        assert!(!site.path("a.msh").exists());
    }
}

#[test]
fn an_edit_keeps_the_bytes_of_the_other_lines() {
    let site = Site::new("");
    let cases: [(Vec<u8>, Vec<u8>); 3] = [
        (b"a\t2\t1\tcaf\xe9\n# \xe9\r\n".into(), b"b\t2\t3\t\r\n".into()),
        ("\u{feff}a 2 1 café\n".into(), b"b\t2\t3\t\n".into()),
        (utf16("a 2 1 café\n"), utf16("b\t2\t3\t\n").split_off(2)),
    ];
    for (before, added) in cases {
        site.write("a.msh", &before);
        site.run("handler add a.msh b demote", 0);
        assert_eq!(std::fs::read(site.path("a.msh")).unwrap(), [before.clone(), added].concat());
        site.run("handler remove a.msh b", 0);
        assert_eq!(std::fs::read(site.path("a.msh")).unwrap(), before);
    }
    site.write("a.msh", "a 2 1");
    site.run("handler add a.msh b demote", 0);
    assert_eq!(site.read("a.msh"), "a 2 1\nb\t2\t3\t\n");
}

#[test]
fn a_file_that_merely_loads_as_a_handler_is_not_deleted() {
    let site = Site::new("");
    for text in ["# notes", "", "room 1 2 is free"] {
        site.write("notes.txt", text);
        site.run("handler delete notes.txt", 2).says(".msh");
        assert_eq!(site.read("notes.txt"), text);
    }
}

#[test]
fn an_earlier_rule_tells_a_messages_type() {
    let site = Site::new("");
    site.write("a.msh", "w\t2\t1\t\ni\t1\t2\t\n");
    site.run("handler add a.msh w promote", 2).says("a warning already");
    site.run("handler add a.msh i demote", 2).says("an info message already");
    site.run("handler add a.msh i suppress", 0);
    site.run("handler add a.msh w promote --type info", 0);
    assert_eq!(site.read("a.msh"), "w\t1\t2\t\ni\t1\t1\t\n");
}

#[test]
fn a_rule_for_an_id_that_nobody_knows_is_added_with_a_warning() {
    let site = Site::new(".");
    site.run("handler add a.msh xsd.patern demote", 0).says("did you mean `xsd.pattern`");
    assert!(site.read("a.msh").contains("xsd.patern"));
    assert!(!site.run("handler add a.msh xsd.pattern demote", 0).err.contains("warning"));
    site.job("a", "handler = 'a.msh'\nmax-rows = 0", "");
    site.run("run a.toml", 0);
    site.write("logs/a.jsonl", site.read("logs/a.jsonl").replace("run.max-rows", "BR-01"));
    assert!(!site.run("handler add --job a.toml BR-01 demote", 0).err.contains("warning"));
    site.run("handler add --job a.toml BR-02 demote", 0).says("is not in logs/a.jsonl");
}
