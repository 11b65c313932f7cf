//! CSV, TSV and JSON Lines as inputs.

use super::*;

#[test]
fn a_table_as_people_save_it_gives_the_same_rows_as_a_clean_one() {
    let site = Site::new("");
    let clean = format!("id,city,xml\n1,Genève,{GOOD}\n2,Cork,{BAD}\n");
    let semicolons = clean.replace(',', ";");
    let latin = encoding_rs::WINDOWS_1252.encode(&clean).0.into_owned();
    let forms: [(&str, Vec<u8>, &str); 15] = [
        ("t.csv", clean.clone().into(), ""),
        ("t.TSV", clean.replace(',', "\t").into(), ""),
        ("t.csv", format!("\u{feff}{}", clean.replace('\n', "\r\n")).into(), ""),
        ("t.csv", clean.replace('\n', "\r").into(), ""),
        ("t.csv", clean.trim_end().into(), ""),
        ("t.csv", semicolons.clone().into(), ""),
        ("t.csv", format!("sep=;\n{semicolons}").into(), ""),
        ("t.csv", clean.replace('\n', "\n\n,,\n").into(), ""),
        ("t.csv", clean.replace('\n', ",,\n").into(), ""),
        ("t.csv", format!("Orders, March\nExported,today,\n\n{clean}").into(), ""),
        ("t.csv", format!("Export,format,XML\n\n{clean}").into(), ""),
        ("t.csv", utf16(&clean.replace(',', "\t")), ""),
        ("t.csv", latin, "--encoding windows-1252"),
        ("t.csv", clean.replace(',', "^").into(), "--delimiter ^"),
        ("t.txt", clean.replace("xml", " xml ").into(), "--input-format csv"),
    ];
    for (name, content, flags) in forms {
        site.write(name, &content);
        let words = format!("{name} --column XML {flags} --output o.jsonl --if-exists overwrite");
        let case = String::from_utf8_lossy(&content);
        assert_eq!(results(&site, &words, 1), ["valid", "xsd.range"], "{case}");
        assert_eq!(site.lines("o.jsonl"), [json!({"id": "1", "city": "Genève", "xml": GOOD})], "{case}");
    }
}

#[test]
fn a_csv_row_that_cannot_be_parsed_is_a_numbered_reject_that_keeps_its_text() {
    let site = Site::new("");
    let rows: [&[u8]; 7] = [
        b"id,xml",
        b"1, ",
        b"2",
        b"3,<qty>1,5</qty>",
        b"G\xe8ve,<qty>1</qty>",
        b"5,<qty>1</qty>",
        b"6,\"<qty>\n7",
    ];
    site.write("t.csv", rows.join(&b'\n'));
    let expected = ["row.empty", "row.malformed", "row.malformed", "row.encoding", "valid", "row.malformed"];
    assert_eq!(results(&site, "t.csv --column xml --rejects r.csv", 1), expected);
    let rejects = csv_rows(&site, "r.csv");
    for (message, number) in column(&rejects, "error_message").iter().zip([1, 2, 3, 4, 6]) {
        assert!(message.starts_with(&format!("row {number}: ")), "{message}");
    }
    assert_eq!(rejects[2]["xml"], "<qty>1,5</qty>");
    assert!(column(&rejects, "xml")[4].starts_with("<qty>\n7"));
}

#[test]
fn a_stray_quote_spoils_only_its_own_row() {
    let site = Site::new("");
    for notes in [
        [r#""Best shop"#, "ok", r#"5" tv"#],
        [r#""Best shop"#, "ok", "ok"],
        [r#""Best shop"#, r#""a ""b"" c""#, r#""two\nlines" "#],
        [r#""Best" shop"#, "ok", "ok"],
    ] {
        let rows = notes.iter().zip([BAD, GOOD, GOOD]).map(|(note, xml)| format!("{note}\t{xml}\r\n"));
        site.write("t.tsv", format!("note\txml\r\n{}", rows.collect::<String>().replace(r"\n", "\n")));
        let results = results(&site, "t.tsv --column xml --rejects r.jsonl --if-exists overwrite", 1);
        assert_eq!(results, ["row.malformed", "valid", "valid"], "{notes:?}");
        let reject = &site.lines("r.jsonl")[0];
        assert_eq!((&reject["note"], &reject["xml"]), (&json!(notes[0]), &json!(BAD)));
        assert!(reject["error_message"].as_str().unwrap().contains("cell 1 starts with a quote"));
    }
}

#[test]
fn rows_that_start_with_their_document_are_not_taken_for_the_rest_of_one() {
    let site = Site::new("");
    for name in ["\"Big\" Ltd", "\"Big"] {
        site.write("t.csv", format!("xml,name\n,{name}\n{GOOD},a\n{GOOD},b\n"));
        assert_eq!(results(&site, "t.csv --column xml", 1), ["row.malformed", "valid", "valid"]);
    }
}

#[test]
fn a_document_whose_cell_is_cut_short_or_badly_quoted_stays_in_one_row() {
    let site = Site::new("");
    let lines = format!("<a>\n<b>Smith, John</b>\nsee,{GOOD}\n<b n=");
    for rest in ["", "\"1\"/></a>\"\n", "\"1\"/>\n  <c>1,2</c>\n</a>\"\n"] {
        site.write("t.csv", format!("id,xml\n1,\"{lines}{rest}"));
        assert_eq!(
            results(&site, "t.csv --column xml --rejects r.jsonl --if-exists overwrite", 1),
            ["row.malformed"]
        );
        assert!(column(&site.lines("r.jsonl"), "xml")[0].contains(&lines));
    }
}

#[test]
fn a_later_row_with_the_columns_name_hides_none_above_it() {
    let site = Site::new("");
    for (rows, count) in [(format!("1,\n2,{GOOD}\nid,xml"), 4), ("a,\nid,xml".into(), 3), ("1,XML".into(), 2)]
    {
        site.write("t.csv", format!("id,xml\n{rows}\n9,{GOOD}\n"));
        assert_eq!(results(&site, "t.csv --column xml", 1).len(), count, "{rows}");
    }
}

#[test]
fn headers_that_differ_in_case_make_the_same_columns() {
    let site = Site::new("");
    site.write("in/a.csv", format!("id,xml\n1,{GOOD}\n"));
    site.write("in/b.csv", format!("ID;XML\n2;{GOOD}\n"));
    validate(&site, "in --column xml --output o.csv", 0);
    validate(&site, "in/b.csv --column xml --output o.csv --if-exists append", 0);
    assert_eq!(site.read("o.csv"), format!("id,xml\n1,{GOOD}\n2,{GOOD}\n2,{GOOD}\n"));
}

#[test]
fn a_json_line_that_cannot_be_used_is_a_reject_and_the_run_goes_on() {
    let site = Site::new("");
    let lines = [
        (r#"{"xml": null}"#, "row.empty"),
        (r#"{"xml": ""}"#, "row.empty"),
        (r#"{"xml": 7}"#, "row.not-text"),
        (r#"{"id": 7}"#, "row.no-document"),
        (r#"{"xml": "<qty>1"#, "row.malformed"),
        (r#"["<qty>1</qty>"]"#, "row.malformed"),
        (r#"{"xml": "<qty>1</qty>", "xml": "<qty>10</qty>"}"#, "row.malformed"),
        (r#"{"xml": "<qty>1</qty>"}"#, "valid"),
    ];
    site.write("t.ndjson", format!("\u{feff}{}", lines.map(|(line, _)| line).join("\r\n\r\n")));
    assert_eq!(results(&site, "t.ndjson --column xml --rejects r.jsonl", 1), lines.map(|(_, id)| id));
    let rejects = site.lines("r.jsonl");
    assert_eq!((&rejects[4]["xml"], &rejects[4]["error_details"]["row"]), (&json!(lines[4].0), &json!(5)));
}

#[test]
fn a_table_without_the_column_or_without_a_header_says_so() {
    let site = Site::new("");
    site.write("t.csv", "id,body\n");
    validate(&site, "t.csv --column xml", 2).says("no column `xml`, only `id`, `body`");
    validate(&site, "t.csv", 2).says("--column");
    validate(&site, "t.csv --column body", 0).says("0 read");
    site.write("t.csv", "");
    assert_eq!(results(&site, "t.csv --column xml", 1), ["row.empty"]);
}

#[test]
fn a_name_that_a_header_repeats_loses_no_cell() {
    let site = Site::new("");
    site.write("t.csv", format!("a,a,a_2,xml\n1,2,3,{GOOD}\n"));
    validate(&site, "t.csv --column xml --output o.csv", 0);
    assert_eq!(site.read("o.csv"), format!("a,a_2,a_2_2,xml\n1,2,3,{GOOD}\n"));
}

#[test]
fn a_cell_is_text_already_and_may_be_large() {
    let site = Site::new("");
    let stale = format!("<?xml version='1.0' encoding='UTF-16'?><!--é-->{GOOD}");
    let large = padded(GOOD, 5 << 20);
    site.write("t.csv", format!("xml\n{stale}\n{large}\n"));
    site.write("t.jsonl", format!("{}\n{}\n", json!({"xml": stale}), json!({"xml": large})));
    for table in ["t.csv", "t.jsonl"] {
        validate(&site, &format!("{table} --column xml --output out --if-exists overwrite"), 0);
        assert_eq!(site.read("out/t-1.xml"), stale.replace("UTF-16", "UTF-8"));
        assert!(site.read("out/t-2.xml") == large);
    }
}

#[test]
fn a_path_cell_starts_from_its_table_or_else_from_the_working_folder() {
    let site = Site::new(".x.");
    site.write("in/sub/a.xml.gz", gzip(GOOD));
    site.write(
        "in/t.csv",
        "id,file\n1,0000.xml\n2,0001.xml\n3,in/0002.xml\n4,sub/a.xml.gz\n5,gone.xml\n6,\n",
    );
    let expected = ["valid", "xsd.range", "valid", "valid", "row.unreadable", "row.empty"];
    assert_eq!(results(&site, "in/t.csv --path-column file --output out --rejects r.csv", 1), expected);
    assert_eq!(names(&site, "out"), ["0000.xml", "0002.xml", "sub/a.xml"]);
    assert_eq!(column(&csv_rows(&site, "r.csv"), "document"), [BAD, "", ""]);
    validate(&site, "in/t.csv --path-column file --output o.csv", 1);
    assert_eq!(site.read("o.csv"), "id,file\n1,0000.xml\n3,in/0002.xml\n4,sub/a.xml.gz\n");
}

#[cfg(feature = "script")]
#[test]
fn without_a_named_column_no_row_is_taken_for_a_title() {
    let site = Site::new("");
    site.write("none.js", "");
    let stage = "[[stage]]\ntype = 'script'\nscript = 'none.js'\nmax-rejects = 9";
    site.write("job.toml", format!("input = 't.csv'\noutput = 'o.csv'\nif-exists = 'overwrite'\n{stage}"));
    for (table, header, rows) in [
        ("mail\na@x\nb@x\nc@x;d@x\n", "mail", 3),
        ("mail\na@x\nb@x;c@x\nd@x\ne@x\n", "mail", 4),
        (",name\n0,Ann\n1,Bob\n", ",name", 2),
        ("id,name\n1,Ann,x\n2,Bob,y\n3,Cy\n", "id,name", 3),
        ("Staff, March\n\nid;name\n1;Ann\n2;Bob\n", "id,name", 2),
        ("Staff,\nid,name\n1,Ann\n", "id,name", 1),
        ("sep=;\nid;name\n1;Ann\n", "id,name", 1),
    ] {
        site.write("t.csv", table);
        site.run("run job.toml", 0).says(&format!(": {rows} read"));
        assert_eq!(site.read("o.csv").lines().next(), Some(header), "{table}");
    }
}

#[test]
fn a_partitioned_folder_gives_its_keys_as_columns_and_its_unfinished_files_are_left_alone() {
    let site = Site::new("");
    for (folder, id) in
        [("day=03-04/shop=a%2Fb", 1), ("day=__HIVE_DEFAULT_PARTITION__/id=9", 2), ("_temporary/0/day=x", 3)]
    {
        site.write(&format!("t/{folder}/part-0.jsonl"), json!({"id": id, "xml": GOOD}).to_string());
    }
    validate(&site, "t --column xml --output o.jsonl", 0).says("left alone");
    let rows = [
        json!({"id": 1, "xml": GOOD, "day": "03-04", "shop": "a/b"}),
        json!({"id": 2, "xml": GOOD, "day": null}),
    ];
    assert_eq!(site.lines("o.jsonl"), rows);
}

#[test]
fn quotes_after_a_backslash_are_read_with_the_option_that_the_message_names() {
    let site = Site::new("");
    site.write(
        "t.csv",
        concat!(
            "path,xml\n",
            r#""a\\,\b\\","<qty xmlns:a=\"a,b\">1</qty>""#,
            "\n",
            r#"c\d,"<qty a=\"\">1</qty>""#
        ),
    );
    assert_eq!(validate(&site, "t.csv --column xml", 1).out.matches(r"--escape '\'").count(), 2);
    validate(&site, r"t.csv --column xml --escape \ --output o.jsonl --rejects r.csv", 1);
    assert_eq!(site.lines("o.jsonl"), [json!({"path": r"a\,\b\", "xml": r#"<qty xmlns:a="a,b">1</qty>"#})]);
    site.run(r"replay r.csv --well-formed-only --escape \ --output mended.jsonl", 0);
    assert_eq!(site.lines("mended.jsonl"), [json!({"path": r"c\d", "xml": r#"<qty a="">1</qty>"#})]);
}
