//! `xmlgate replay`.

use std::fs;

use super::{BAD, BATCH_XSD, GOOD, batch, column, edit, latin1, order, site, three};
use crate::engine::xsd;
use crate::support::{SCHEMA, Site, gzip, utf16};

fn reject_targets() -> impl Iterator<Item = &'static str> {
    let binary = ["bad.parquet", "bad.ds"].into_iter().filter(|_| cfg!(feature = "parquet"));
    ["bad", "bad.csv", "bad.tsv", "bad.jsonl"].into_iter().chain(binary)
}

#[test]
fn original_bytes_survive_every_format_and_nothing_passes_twice() {
    let documents = [
        ("crlf.xml", b"\xEF\xBB\xBF<qty>\r\n10\r</qty>\r\n".to_vec()),
        ("large.xml", format!("<qty>10</qty><!--{}-->", "x".repeat(2 << 20)).into()),
        ("latin.xml", latin1("<qty>10<!-- ø --></qty>")),
        ("sub/wide.xml", utf16("<qty>10</qty>")),
    ];
    for rejects in reject_targets() {
        let site = Site::new("");
        documents.iter().for_each(|(name, bytes)| site.write(&format!("in/{name}"), bytes));
        site.write("in/worse.xml", "<qty>11</qty>");
        site.run(&format!("validate in --schema qty.xsd --rejects {rejects}"), 1);
        fs::remove_dir_all(site.path("in")).unwrap();
        let replay = |output: &str, code| {
            site.run(&format!("replay {rejects} --schema qty.xsd --output {output}"), code)
        };

        replay("none", 1).says("5 read, 0 passed");
        site.write("qty.xsd", SCHEMA.replace("\"9\"", "\"10\""));
        replay("first", 1).says("5 read, 4 passed");
        for (name, bytes) in &documents {
            assert!(fs::read(site.path("first").join(name)).unwrap() == *bytes, "{rejects}: {name}");
        }
        replay("second", 1).says("1 read, 0 passed");
        site.write("qty.xsd", SCHEMA.replace("\"9\"", "\"11\""));
        replay("third", 0).says("1 read, 1 passed");
        replay("fourth", 0).says("0 read");
    }
}

#[test]
fn a_mended_file_leaves_its_reject_folder_and_the_rest_get_fresh_errors() {
    for named in ["bad", "bad/rejects.jsonl"] {
        let site = Site::new("xx");
        site.run("validate in --schema qty.xsd --rejects bad", 1);
        site.write("bad/0000.xml", "<qty>2</qty>");
        site.write("bad/0001.xml", "<qty>two</qty>");
        site.write("bad/notes.txt", "called the sender");
        site.run(&format!("replay {named} --schema qty.xsd --output ok"), 1);
        assert_eq!(site.read("ok/0000.xml"), "<qty>2</qty>");
        assert!(!site.path("bad/0000.xml").exists());
        assert_eq!(site.read("bad/0001.xml"), "<qty>two</qty>");
        assert_eq!(site.read("bad/notes.txt"), "called the sender");
        assert_eq!(column(&site, "bad/rejects.jsonl", "error_codes"), "xsd.datatype");
    }
}

#[test]
fn a_tables_columns_come_back_as_they_were_before_the_formula_escape() {
    let site = Site::new("");
    site.write("in.csv", "note,xml\n=1+1,<qty>10</qty>\n'=2,<qty>10</qty>\n-5,<qty>11</qty>\n");
    site.run("validate in.csv --column xml --schema qty.xsd --rejects bad.csv --message-column why", 1);
    edit(&site, "bad.csv", "<qty>10", "<qty>1");
    site.run("replay bad.csv --schema qty.xsd --output ok.jsonl", 1);
    assert!(site.read("bad.csv").contains("note,xml,error_count,why,"));
    assert_eq!(site.read("ok.jsonl").lines().next(), Some(r#"{"note":"=1+1","xml":"<qty>1</qty>"}"#));
    assert_eq!(column(&site, "ok.jsonl", "note"), "=1+1 '=2");
    assert!(site.read("bad.csv").contains("\n-5,<qty>11</qty>,1,"));
}

#[test]
fn a_record_is_judged_by_its_local_declaration_and_keeps_its_fields() {
    for rejects in ["bad.csv", "bad.jsonl"] {
        let site = site(BATCH_XSD, batch(&three()));
        let options = "--schema s.xsd --record Order --field total=Total --field from=/Orders/Sender";
        site.run(&format!("validate in.xml {options} --rejects {rejects}"), 1);
        edit(&site, rejects, ">1,5<", ">x<");
        site.run(&format!("replay {rejects} {options} --output none.jsonl"), 1).says("'x' is not");
        edit(&site, rejects, ">x<", ">1.5<");
        site.run(&format!("replay {rejects} {options} --output ok.jsonl"), 0);
        assert_eq!(
            ["record", "total", "from"].map(|name| column(&site, "ok.jsonl", name)),
            ["2", "1.5", "Bodø"]
        );
    }
}

#[test]
fn a_record_that_was_rejected_for_a_key_stays_rejected() {
    let site = site(BATCH_XSD, batch(&[order("id='a'", GOOD), order("id='a'", GOOD)]));
    site.run("validate in.xml --schema s.xsd --record Order --rejects bad.jsonl", 1);
    for output in ["first", "second"] {
        let ran = site.run(&format!("replay bad.jsonl --schema s.xsd --output {output}"), 1);
        ran.says("0 passed").says("mend the whole file").says("xsd.duplicate-key");
    }
}

#[test]
fn a_file_that_was_rejected_whole_is_split_once_its_envelope_is_mended() {
    let site = site(BATCH_XSD, batch(&three()).replace("</Orders>", "<Count>x</Count></Orders>"));
    site.run("validate in.xml --schema s.xsd --record Order --rejects bad.csv", 1);
    edit(&site, "bad.csv", ">x<", ">3<");
    site.run("replay bad.csv --schema s.xsd --output ok", 1).says("3 read, 2 passed");
    assert!(!site.read("ok/in.xml").contains(BAD));
    edit(&site, "bad.csv", ">1,5<", ">1.5<");
    site.run("replay bad.csv --schema s.xsd --output last", 0).says("1 read, 1 passed");
}

#[test]
fn whatever_would_lose_a_row_is_refused_and_the_rejects_stay() {
    let site = Site::new(".x");
    site.run("validate in --schema qty.xsd --output ok --rejects bad.csv", 1);
    site.run("validate in --schema qty.xsd --rejects bare.csv --reject-columns source", 1);
    site.run("validate in --schema qty.xsd --rejects bare.jsonl --reject-columns source", 1);
    site.write("qty.xsd", SCHEMA.replace("\"9\"", "\"10\""));
    let stored = || ["bad.csv", "bare.csv", "bare.jsonl", "in/0001.xml"].map(|name| site.read(name));
    let before = stored();
    for (words, reason) in [
        ("bad.csv --output ok", "not empty"),
        ("bad.csv --output ok --if-exists overwrite", "never overwrites"),
        ("bad.csv --output bad.csv", "overlap"),
        ("bad.csv --output new --max-rows 1", "--max-rows"),
        ("bad.csv", "--output"),
        ("bare.csv --output new", "without their document"),
        ("bare.jsonl --output new", "without their document"),
        ("in --output new", "no reject folder"),
    ] {
        site.run(&format!("replay {words} --schema qty.xsd"), 2).says(reason);
    }
    assert_eq!(stored(), before);
    site.run("replay bad.csv --schema qty.xsd --output ok --if-exists append", 0);
    assert!(site.path("ok/0000.xml").exists() && site.path("ok/0001.xml").exists());
}

#[test]
fn a_replay_that_fails_leaves_the_rejects_as_they_were() {
    let site = Site::new("xx");
    site.run("validate in --schema qty.xsd --rejects bad.jsonl", 1);
    site.write("bad.jsonl", site.read("bad.jsonl").replacen("<qty>10", "<qty>1", 1));
    let before = site.read("bad.jsonl");
    site.run("replay bad.jsonl --schema qty.xsd --output ok --on-error fatal", 3);
    assert_eq!(site.read("bad.jsonl"), before);
    assert!(!site.path("ok").exists());
}

#[test]
fn a_reject_without_any_record_does_not_vanish() {
    let site = Site::new("x");
    site.run("validate in --schema qty.xsd --rejects bad.csv", 1);
    for _ in 0..2 {
        site.run("replay bad.csv --well-formed-only --record Typo --output ok.csv --if-exists append", 1)
            .says("[record.none]");
    }
    site.run("replay bad.csv --well-formed-only --record Typo --output ok", 0);
    assert!(site.path("ok/0000.xml").exists());
}

#[test]
fn a_table_that_was_saved_in_another_encoding_keeps_the_files_of_its_rejects() {
    let site = Site::new("");
    site.write("in/ø.xml", utf16("<qty>10</qty>"));
    site.write("in/z.xml", utf16("<qty>11</qty>"));
    site.run("validate in --schema qty.xsd --rejects bad.csv", 1);
    site.write("bad.csv", &utf16(&site.read("bad.csv"))[2..]);
    site.write("bad.csv.files/z.xml", "<qty>1</qty>");
    site.run("replay bad.csv --encoding utf-16le --schema qty.xsd --output ok", 1).says("2 read, 1 passed");
    assert!(site.path("bad.csv.files/ø.xml").exists() && !site.path("bad.csv.files/z.xml").exists());
}

#[test]
fn replays_and_appends_at_the_same_time_lose_and_repeat_nothing() {
    let site = Site::new(&"x".repeat(200));
    let reject = "validate in --schema qty.xsd --rejects bad.jsonl --if-exists append";
    let replay = "replay bad.jsonl --well-formed-only --output ok.jsonl --if-exists append";
    site.run(reject, 1);
    std::thread::scope(|scope| {
        for (words, code) in [(replay, 0), (reject, 1), (replay, 0), (reject, 1), (replay, 0)] {
            let site = &site;
            scope.spawn(move || site.run(words, code));
        }
    });
    site.run(replay, 0);
    assert_eq!(site.lines("ok.jsonl").len(), 600);
}

#[test]
fn a_reject_table_that_was_saved_badly_is_left_as_it_is() {
    let site = site(BATCH_XSD, batch(&[order("id='Ä'", BAD), order("id='b'", BAD)]));
    site.run("validate in.xml --schema s.xsd --record Order --rejects bad.csv", 1);
    let mended = site.read("bad.csv").replace(">1,5<", ">1.5<");
    let western: Vec<u8> = mended.chars().map(|c| u8::try_from(c).unwrap_or(b'?')).collect();
    let shifted = mended.replacen("in.xml,2,", "in.xml,2,,,", 1).into_bytes();
    for (saved, cause) in [(shifted, "row 2 cannot be read: it has"), (western, "--encoding")] {
        site.write("bad.csv", &saved);
        site.run("replay bad.csv --schema s.xsd --output ok", 2).says(cause);
        assert_eq!(fs::read(site.path("bad.csv")).unwrap(), saved);
    }
    site.run("replay bad.csv --schema s.xsd --output ok --encoding windows-1252", 0).says("2 passed");
}

#[test]
fn a_row_that_could_not_be_parsed_passes_only_once_someone_has_seen_to_it() {
    let site = Site::new("");
    site.write("in.csv", b"xml,name,sum\n<a/>,M\xFCller,1\n<a/>,Smith, John,2\n");
    let options = "--column xml --well-formed-only";
    site.run(&format!("validate in.csv {options} --rejects bad.csv"), 1);
    let replay =
        |code| site.run(&format!("replay bad.csv {options} --output ok.csv --if-exists append"), code);
    replay(1).says("0 passed").says("`name` is still not UTF-8").says("write yes in `cells_checked`");
    replay(1).says("2 rejected");
    assert_eq!(site.read("bad.csv").matches("where the header has 3").count(), 2);
    edit(&site, "bad.csv", "data:;base64,TfxsbGVy", "Müller");
    edit(&site, "bad.csv", "Smith,\" John,2\"", "\"Smith, John\",2");
    edit(&site, "bad.csv", ",row.malformed,", ",,");
    replay(1).says("1 passed");
    edit(&site, "bad.csv", "}\",\n", "}\",yes\n");
    replay(0);
    assert_eq!(site.read("ok.csv"), "xml,name,sum\n<a/>,Müller,1\n<a/>,\"Smith, John\",2\n");
}

#[test]
fn fields_follow_the_mended_document_without_being_named_again() {
    let site = site(BATCH_XSD, batch(&three()));
    site.run(
        "validate in.xml --schema s.xsd --record Order --field id=@id --field sum=Total --rejects bad.csv",
        1,
    );
    site.run("replay bad.csv --schema s.xsd --output none", 1);
    edit(&site, "bad.csv", ">1,5<", ">1.5<");
    site.run("replay bad.csv --schema s.xsd --output ok.jsonl", 0);
    assert_eq!(
        ["id", "sum", "document_fields"].map(|it| column(&site, "ok.jsonl", it)),
        ["b", "1.5", "null"]
    );
}

#[test]
fn rejects_can_be_appended_to_after_a_spreadsheet_has_saved_them() {
    let site = Site::new("x");
    let reject = "validate in --schema qty.xsd --rejects bad.csv --if-exists append --reject-columns source";
    site.write(
        "bad.csv",
        utf16("source;error_count;error_message;error_fields;error_codes\r\nø;1;a,b;;c\r\n"),
    );
    site.run(reject, 1);
    assert!(site.read("bad.csv").contains("error_codes,error_details\nø,1,\"a,b\",,c,\nin/0000.xml,1,"));
}

#[cfg(feature = "parquet")]
#[test]
fn mended_rows_join_the_typed_output_of_their_run() {
    for output in ["ok.parquet", "ok.ds"] {
        let site = site(BATCH_XSD, batch(&three()));
        site.run(
            &format!("validate in.xml --schema s.xsd --record Order --output {output} --rejects bad.csv"),
            1,
        );
        let replay = format!("replay bad.csv --schema s.xsd --output {output} --if-exists append");
        edit(&site, "bad.csv", ">1,5<", ">1.5<");
        edit(&site, "bad.csv", "in.xml,2,", "in.xml,2.5x,");
        site.run(&replay, 0).says("[row.field-edited]");
        site.run(&format!("validate {output} --well-formed-only --output all.jsonl"), 0);
        let numbers: Vec<_> = site.lines("all.jsonl").iter().map(|row| row["record"].as_u64()).collect();
        assert_eq!(numbers, [1, 3, 2].map(Some));
    }
}

#[cfg(feature = "script")]
#[test]
fn what_a_script_rejected_needs_a_script_that_reads_to_the_end() {
    let site = Site::new("");
    site.write("in.csv", "sum\n-1\n-2\n3\n");
    site.write(
        "rule.js",
        "if (sum < 0) _step_.putError(getInputRowMeta(), row, 1, 'negative', 'sum', 'R-1');",
    );
    site.write("stop/rule.js", "trans_Status = ABORT_TRANSFORMATION;");
    let stage = "[[stage]]\nname = 'rule'\ntype = 'script'\nscript = 'rule.js'\nrejects = 'bad.csv'";
    site.write("job.toml", format!("name = 'sums'\ninput = ['in.csv']\n{stage}"));
    site.run("run job.toml", 0);
    edit(&site, "bad.csv", "-2,", "2,");
    let before = site.read("bad.csv");
    site.run("replay bad.csv --output ok.csv", 2).says("give that again with --script rule.js");
    site.run("replay bad.csv --output ok.csv --script stop/rule.js", 3).says("run.not-replayed");
    site.run("replay bad.csv --output ok.csv --script rule.js --schema qty.xsd", 2).says("--column");
    assert_eq!(site.read("bad.csv"), before);
    site.run("replay bad.csv --output ok.csv --script rule.js", 1).says("2 read, 1 passed");
    assert_eq!(site.read("ok.csv"), "sum\n2\n");
}

#[test]
fn text_keeps_its_characters_whatever_encoding_the_first_run_had() {
    let site = Site::new("");
    site.write("in.csv", b"name,xml\nM\xFC,<qty>10</qty>\n");
    let options = "--column xml --schema qty.xsd --encoding windows-1252";
    site.run(&format!("validate in.csv {options} --rejects cells.csv"), 1);
    edit(&site, "cells.csv", ">10<", ">1<");
    site.run(&format!("replay cells.csv {options} --output cells.jsonl"), 0);
    assert_eq!(column(&site, "cells.jsonl", "name"), "Mü");

    // The second is UTF-8 by chance, and must not be taken for something typed.
    site.write("in/a.xml", latin1("<!--u--><qty>10</qty>"));
    site.write("in/b.xml", latin1("<!--Ã¼--><qty>10</qty>"));
    site.run("validate in --schema qty.xsd --rejects files.csv", 1);
    edit(&site, "files.csv", "<!--u-->", "<!--ü-->");
    site.run("replay files.csv --well-formed-only --output files.jsonl", 0);
    let documents = column(&site, "files.jsonl", "document");
    assert!(documents.contains("<!--ü-->") && documents.contains("<!--Ã¼-->"), "{documents}");
}

#[test]
fn somebodys_own_copy_in_a_reject_folder_is_not_deleted() {
    let site = Site::new("x");
    site.run("validate in --schema qty.xsd --rejects bad", 1);
    site.write("bad/0000-mine.xml", "<qty>1</qty>");
    edit(&site, "bad/rejects.jsonl", r#"file":"0000.xml"#, r#"file":"0000-mine.xml"#);
    site.run("replay bad --schema qty.xsd --output ok", 0).says("1 passed");
    assert!(site.path("bad/0000-mine.xml").exists());
}

#[test]
fn a_record_that_was_one_too_many_stays_rejected() {
    let orders = ["a", "b", "c"].map(|id| order(&format!("id='{id}'"), GOOD));
    let site = site(&BATCH_XSD.replacen("\"unbounded\"", "\"2\"", 1), batch(&orders));
    site.run("validate in.xml --schema s.xsd --record Order --rejects bad.csv", 1).says("2 passed");
    site.run("replay bad.csv --schema s.xsd --output ok.csv", 1).says("record.needs-file");
}

#[test]
fn a_path_whose_file_was_missing_is_read_again() {
    let site = Site::new("");
    site.write("in.csv", "path\nlate.xml\n");
    site.run("validate in.csv --path-column path --schema qty.xsd --rejects bad.csv", 1);
    site.run("replay bad.csv --schema qty.xsd --output none.csv", 1).says("[row.unreadable]");
    site.write("late.xml", "<qty>1</qty>");
    site.run("replay bad.csv --path-column path --schema qty.xsd --output ok.csv", 0);
    assert_eq!(site.read("ok.csv"), "path\nlate.xml\n");
}

#[test]
fn a_late_file_is_looked_for_from_the_table_that_named_it() {
    for rejects in reject_targets() {
        let site = Site::new("");
        site.write("batch/in.csv", "path\ndocs/late.xml\ncut.xml.gz\n");
        site.write("batch/cut.xml.gz", &gzip("<qty>1</qty>")[..20]);
        site.run(
            &format!("validate batch/in.csv --path-column path --schema qty.xsd --rejects {rejects}"),
            1,
        );
        let replay = format!("replay {rejects} --path-column path --schema qty.xsd --allow batch --output");
        site.run(&format!("{replay} none.csv"), 1).says("batch/docs/late.xml");
        site.write("batch/docs/late.xml", "<qty>1</qty>");
        site.write("batch/cut.xml.gz", gzip("<qty>1</qty>"));
        site.run(&format!("{replay} ok"), 0).says("2 passed");
        assert_eq!(site.read("ok/docs/late.xml"), "<qty>1</qty>");
    }
}

#[test]
fn a_retyped_record_gets_its_namespace_back_and_needs_its_key_fields() {
    let keyed = BATCH_XSD.replace(r#"type="xs:token" use="required""#, r#"type="xs:token""#);
    let replay = |record: &str, code| {
        let site = site(&keyed, batch(&three()));
        site.run("validate in.xml --schema s.xsd --record Order --rejects bad", 1);
        site.write("bad/in-2.xml", record);
        (site.run("replay bad --schema s.xsd --output ok", code), site)
    };
    let (_, site) = replay(&order("id='b' replaces='a'", GOOD), 0);
    assert_eq!(site.read("ok/in-2.xml"), order(r#"xmlns="urn:example:batch" id='b' replaces='a'"#, GOOD));
    replay(&order("", GOOD), 1).0.says("xsd.key-field");
}

#[test]
fn lines_that_had_no_usable_document_keep_their_reasons_and_hold_up_no_other() {
    let site = Site::new("");
    site.write("in.jsonl", b"{\"id\": 1}\n{\"xml\": \"<qty>10</qty>\"}\n{\"xml\": \"\xe8\"}\n");
    site.run("validate in.jsonl --column xml --schema qty.xsd --rejects bad.jsonl", 1);
    site.write("qty.xsd", SCHEMA.replace("\"9\"", "\"10\""));
    site.run("replay bad.jsonl --schema qty.xsd --output ok.jsonl", 1).says("3 read, 1 passed");
    assert_eq!(column(&site, "bad.jsonl", "error_codes"), "row.no-document row.encoding");
    edit(&site, "bad.jsonl", r#""id":1,"#, r#""id":1,"xml":"<qty>1</qty>","#);
    site.run("replay bad.jsonl --column xml --schema qty.xsd --output more.jsonl", 1)
        .says("2 read, 1 passed");
}

#[cfg(feature = "parquet")]
#[test]
fn rejects_whose_document_columns_differ_in_case_are_replayed_together() {
    let site = Site::new("");
    for name in ["xml", "XML"] {
        site.write("in.csv", format!("{name}\n<qty>10</qty>\n"));
        site.run("validate in.csv --column xml --schema qty.xsd --rejects bad.parquet --if-exists append", 1);
    }
    site.write("qty.xsd", SCHEMA.replace("\"9\"", "\"10\""));
    site.run("replay bad.parquet --column xml --schema qty.xsd --output ok", 0).says("2 passed");
}

#[test]
fn a_record_whose_declaration_hangs_on_its_place_is_not_judged_alone() {
    let children =
        "<xs:element name='R' type='xs:int'/><xs:element name='R' type='xs:int' fixed='1' minOccurs='0'/>";
    let root = format!(
        "<xs:element name='P'><xs:complexType><xs:sequence>{children}</xs:sequence></xs:complexType></xs:element>"
    );
    let site = site(&xsd("urn:p", &root), "<P xmlns='urn:p'><R>5</R><R>2</R></P>");
    site.run("validate in.xml --schema s.xsd --record R --rejects bad.csv", 1).says("xsd.fixed");
    site.run("replay bad.csv --schema s.xsd --output ok.csv", 1).says("record.needs-file");
}

#[test]
fn a_record_in_the_wrong_namespace_is_told_so_again() {
    let site = site(BATCH_XSD, batch(&[order("id='a'", GOOD), order("xmlns='' id='b'", GOOD)]));
    site.run("validate in.xml --schema s.xsd --record Order --rejects bad.csv", 1).says("[xsd.namespace]");
    site.run("replay bad.csv --schema s.xsd --output ok.csv", 1).says("[xsd.namespace]");
}

#[test]
fn a_reject_that_stays_keeps_the_name_of_its_file() {
    let site = Site::new("x");
    site.run("validate in --schema qty.xsd --rejects bad", 1);
    site.run("validate in --schema qty.xsd --rejects bad --if-exists append", 1);
    site.write("bad/0000.xml", "<qty>2</qty>");
    site.run("replay bad --schema qty.xsd --output ok", 1);
    assert_eq!(column(&site, "bad/rejects.jsonl", "document_file"), "0000~2.xml");
    assert!(!site.path("bad/0000.xml").exists());

    fs::remove_file(site.path("bad/0000~2.xml")).unwrap();
    for output in ["none", "still-none"] {
        site.run(&format!("replay bad --schema qty.xsd --output {output}"), 1).says("[xsd.range]");
    }
}

#[test]
fn nothing_is_appended_to_rejects_that_were_saved_in_another_encoding() {
    for rejects in ["bad.csv", "bad.jsonl"] {
        let site = Site::new("");
        site.write("in.csv", "city,xml\nBodø,<qty>10</qty>\n");
        let run =
            format!("validate in.csv --column xml --schema qty.xsd --rejects {rejects} --if-exists append");
        site.run(&run, 1);
        let saved = encoding_rs::WINDOWS_1252.encode(&site.read(rejects)).0.into_owned();
        site.write(rejects, &saved);
        site.run(&run, 4).says("no longer UTF-8");
        assert_eq!(fs::read(site.path(rejects)).unwrap(), saved);
    }
}

#[test]
fn an_edited_field_is_never_taken_and_gives_a_warning_that_says_what_to_edit() {
    let site = site(BATCH_XSD, batch(&three()).replace("Bodø", "0012"));
    site.run("validate in.xml --schema s.xsd --record Order --field from=/Orders/Sender --field sum=Total --rejects bad.csv", 1);
    edit(&site, "bad.csv", ",\"1,5\",", ",1.5,");
    let replay = "replay bad.csv --schema s.xsd --output ok.jsonl --if-exists append";
    site.run(replay, 1).says("`sum` was changed from '1,5' to '1.5'").says("in the column `document`");
    edit(&site, "bad.csv", ",0012,", ",12,");
    edit(&site, "bad.csv", ">1,5<", ">2.5<");
    site.run(replay, 0).says("`from` was changed");
    assert_eq!(["from", "sum"].map(|name| column(&site, "ok.jsonl", name)), ["0012", "2.5"]);
}

#[test]
fn the_four_error_columns_mean_nothing_to_a_replay() {
    let site = site(BATCH_XSD, batch(&[order("id='a'", GOOD), order("id='a'", GOOD), order("id='b'", BAD)]));
    site.run("validate in.xml --schema s.xsd --record Order --rejects bad.jsonl", 1);
    let mut rejects = site.lines("bad.jsonl");
    rejects[0]
        .as_object_mut()
        .unwrap()
        .retain(|name, _| !name.starts_with("error_") || name == "error_details");
    rejects[1]["error_codes"] = "xsd.duplicate-key,R-1".into();
    site.write("bad.jsonl", format!("{}\n{}\n", rejects[0], rejects[1]).replace(">1,5<", ">1<"));
    site.run("replay bad.jsonl --schema s.xsd --output ok.jsonl", 1).says("[record.needs-file]");
    assert_eq!(column(&site, "ok.jsonl", "record"), "3");
}

#[test]
fn a_record_is_judged_as_the_element_that_it_was() {
    let site = site(BATCH_XSD, batch(&three()));
    site.run("validate in.xml --schema s.xsd --record Order --rejects bad", 1);
    site.write("bad/in-2.xml", "<Sender xmlns='urn:example:batch'>fine</Sender>");
    for output in ["first", "second"] {
        site.run(&format!("replay bad --schema s.xsd --output {output}"), 1).says("[record.other-element]");
    }
}

#[test]
fn the_details_of_a_csv_reject_fit_in_a_spreadsheets_cell() {
    let site = Site::new("");
    site.write(
        "in/a.xml",
        format!("<qty {}>1</qty>", (0..500).map(|n| format!("a{n}='' ")).collect::<String>()),
    );
    site.run("validate in --schema qty.xsd --max-messages 500 --rejects bad.csv", 1);
    let row = csv::Reader::from_path(site.path("bad.csv")).unwrap().into_records().next().unwrap().unwrap();
    let details: serde_json::Value = serde_json::from_str(&row[5]).unwrap();
    assert!(row[5].len() <= 32_000 && details["count"] == 500 && details["messages"][20].is_object());
}

#[cfg(feature = "parquet")]
#[test]
fn a_cell_that_no_longer_fits_its_type_keeps_its_row_rejected() {
    let site = Site::new("");
    site.write("in.jsonl", "{\"n\":77,\"xml\":\"<qty>10</qty>\"}");
    site.run("validate in.jsonl --column xml --well-formed-only --output in.parquet", 0);
    site.run("validate in.parquet --column xml --schema qty.xsd --rejects bad.csv", 1);
    edit(&site, "bad.csv", "77,<qty>10", "7.5,<qty>1");
    for _ in 0..2 {
        site.run("replay bad.csv --schema qty.xsd --output ok.jsonl", 1)
            .says("the type Int64, and '7.5' is not");
    }
    edit(&site, "bad.csv", "7.5,<", "8,<");
    site.run("replay bad.csv --schema qty.xsd --output ok.jsonl", 0);
    assert_eq!(site.lines("ok.jsonl")[0]["n"], 8);
}

#[test]
fn a_header_in_another_case_gives_the_columns_their_own_names_back() {
    let site = Site::new("x");
    site.run("validate in --schema qty.xsd --rejects bad.csv", 1);
    let saved = site.read("bad.csv").replace("<qty>10", "<qty>1");
    let (header, rows) = saved.split_once('\n').unwrap();
    site.write("bad.csv", format!("{}\n{rows}", header.to_uppercase()));
    site.run("replay bad.csv --schema qty.xsd --output ok.csv", 0);
    assert_eq!(
        site.read("ok.csv"),
        "source,document,document_file,document_name\nin/0000.xml,<qty>1</qty>,,0000.xml\n"
    );
}
