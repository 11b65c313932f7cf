//! What a reject target holds.

use super::*;

#[test]
fn a_json_reject_has_its_document_its_source_its_stage_and_its_messages() {
    let site = Site::new(".");
    let document = "<qty a='' b=''>\n10</qty>";
    site.write("in/sub/bad.xml", document);
    validate(&site, "in --rejects r.jsonl", 1);
    let [reject] = &site.lines("r.jsonl")[..] else { panic!("not one reject") };
    let errors = "error_count,error_message,error_fields,error_codes,error_details";
    assert_eq!(keys(reject), format!("source,{errors},document,document_file,document_name"));
    assert_eq!([&reject["source"], &reject["document"]], ["in/sub/bad.xml", document]);
    assert_eq!(reject["error_count"], 3);
    assert_eq!(reject["error_message"].as_str().unwrap().lines().count(), 3);
    assert_eq!(reject["error_fields"], "/qty,/qty/@a,/qty/@b");
    assert_eq!(reject["error_codes"], "xsd.range,xsd.unexpected-attribute");
    let details = &reject["error_details"];
    assert_eq!([&details["stage"], &details["verdict"]], ["validate", "invalid"]);
    assert_eq!(details["messages"].as_array().unwrap().len(), 3);
}

#[test]
fn a_folder_gets_the_original_files_and_an_index_that_none_can_replace() {
    let site = Site::new("");
    site.write("in/sub/a.xml", utf16(BAD));
    site.write("t.zip", zip(&[("rejects.jsonl", BAD)]));
    validate(&site, "in t.zip --pattern * --input-format xml --rejects bad", 1);
    assert_eq!(tree(&site, "bad")["sub/a.xml"], utf16(BAD));
    assert_eq!(column(&site.lines("bad/rejects.jsonl"), "document_file"), ["sub/a.xml", "_rejects.jsonl"]);
    assert_eq!(results(&site, "bad", 1), ["xsd.range"; 2]);
}

#[test]
fn columns_can_be_picked_and_renamed_but_not_made_to_clash() {
    let site = Site::new("");
    site.write("t.csv", format!("id,error_count,xml\n1,0,{GOOD}\n2,0,{BAD}\n"));
    let run = |flags: &str, code| {
        validate(&site, &format!("t.csv --column xml --rejects r.csv --if-exists overwrite {flags}"), code)
    };
    run("", 2).says("--count-column");
    run("--count-column n --codes-column id", 2).says("--codes-column");
    run("--count-column n --fields-column n", 2).says("--fields-column");
    run("--reject-columns ID", 2).says("no column `ID`");
    assert!(!site.path("r.csv").exists());
    run("--count-column n --message-column why --fields-column at --codes-column ids", 1);
    assert_eq!(keys(&csv_rows(&site, "r.csv")[0]), "id,error_count,xml,n,why,at,ids,error_details");
    run("--reject-columns id", 1);
    assert_eq!(
        keys(&csv_rows(&site, "r.csv")[0]),
        "id,error_count,error_message,error_fields,error_codes,error_details"
    );
}

#[test]
fn no_cell_of_a_reject_csv_runs_as_a_formula_and_reading_it_undoes_that() {
    let site = Site::new("");
    let escaped = ["=1+1", "+A1", "-1+A1", "@SUM(A1)", "\t=1", "\r=1", " =1", "'=1", "-inf"];
    let plain = ["-12.5", "+7", "-1e3", "-1,5", "'quoted", "a=b"];
    let rows: Vec<_> = escaped.iter().chain(&plain).map(|note| json!({"=note": note, "xml": BAD})).collect();
    site.write("t.jsonl", rows.iter().map(|row| format!("{row}\n")).collect::<String>());
    let expected = [&escaped.map(|note| format!("'{note}"))[..], &plain.map(String::from)].concat();
    for table in ["r.csv", "r.tsv"] {
        validate(&site, &format!("t.jsonl --column xml --rejects {table}"), 1);
        assert_eq!(column(&csv_rows(&site, table), "'=note"), expected);
        site.run(&format!("validate {table} --column xml --well-formed-only --output {table}.jsonl"), 0);
        assert_eq!(site.lines(&format!("{table}.jsonl")), rows);
    }
}

#[test]
fn a_file_that_is_large_or_not_utf8_is_kept_beside_the_table() {
    let site = Site::new("x");
    site.write("in/large.xml", padded(BAD, 2 << 20));
    site.write("in/wide.xml", utf16(BAD));
    for table in ["r.csv", "r.jsonl"] {
        validate(&site, &format!("in --rejects out/{table}"), 1);
        let path = format!("out/{table}");
        let rows = if table == "r.csv" { csv_rows(&site, &path) } else { site.lines(&path) };
        let files = ["large.xml", "wide.xml"].map(|name| format!("{table}.files/{name}"));
        assert_eq!(column(&rows, "document_file")[1..], files);
        site.run(&format!("validate {path} --well-formed-only --output back-{}", table.len()), 0);
        assert!(tree(&site, &format!("back-{}", table.len())) == tree(&site, "in"));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_file_whose_name_is_not_unicode_can_be_found_from_its_reject() {
    use std::os::unix::ffi::OsStrExt;
    let site = Site::new(".");
    fs::write(site.path("in").join(std::ffi::OsStr::from_bytes(b"caf\xe9.xml")), utf16(BAD)).unwrap();
    for target in ["bad", "r.csv"] {
        validate(&site, &format!("in --rejects {target}"), 1);
        assert_eq!(results(&site, target, 1), ["xsd.range"]);
    }
}

#[test]
fn stored_reject_targets_of_format_1_open() {
    let stored = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/rejects/version-1");
    let site = Site::new("");
    let forms = ["folder", "rejects.jsonl", "rejects.csv", "rejects.parquet"];
    for (index, form) in forms.iter().enumerate().take(if cfg!(feature = "parquet") { 4 } else { 3 }) {
        let ran = Ran::of(site.command(&validating("--format json")).arg(stored.join(form)), 1);
        assert_eq!(results_of(&ran), ["xsd.range", "xsd.range", "xml.truncated"], "{form}");
        let words = format!("validate --well-formed-only --on-fatal info --output {index}");
        Ran::of(site.command(&words).arg(stored.join(form)), 0);
        let documents: Vec<_> = tree(&site, &index.to_string()).into_values().collect();
        assert_eq!(documents, [BAD.into(), utf16(BAD), "<qty>".into()], "{form}");
    }
}

#[test]
fn a_reject_csv_has_one_byte_order_mark_for_excel_and_the_output_has_none() {
    let site = Site::new("");
    site.write("t.csv", format!("name,xml\nM\u{fc}ller,{BAD}\nMeier,{GOOD}\n"));
    for _ in 0..2 {
        validate(&site, "t.csv --column xml --output o.csv --rejects r.csv --if-exists append", 1);
        let rejects = site.read("r.csv");
        assert!(rejects.starts_with("\u{feff}name,") && rejects.matches('\u{feff}').count() == 1);
        assert!(rejects.contains("M\u{fc}ller") && site.read("o.csv").starts_with("name,"));
    }
}
