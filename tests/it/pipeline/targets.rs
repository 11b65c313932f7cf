//! Where the passed rows go.

use super::*;

#[test]
fn a_folder_gets_the_passed_files_byte_for_byte_under_their_relative_names() {
    let site = Site::new("");
    site.write("in/a.xml", "\u{feff}<qty\r\n>1</qty>\r\n");
    site.write("in/deep/er/b.xml", utf16(GOOD));
    site.write("in/large.xml", padded(GOOD, 3 << 20));
    let passing = tree(&site, "in");
    site.write("in/deep/bad.xml", BAD);
    validate(&site, "in --output new/out", 1);
    assert!(tree(&site, "new/out") == passing);
    assert_eq!(leftovers(&site), 0);
}

#[test]
fn files_of_one_name_and_entries_that_climb_overwrite_nothing() {
    let site = Site::new("");
    site.write("a/x.xml", "<qty>1</qty>");
    site.write("b/x.xml", "<qty>2</qty>");
    site.write("x.xml", "mine");
    let absolute = site.path("x.xml").display().to_string();
    let entries = ["../x.xml", "..\\..\\x.xml", "x.xml/y.xml", &absolute].map(|name| (name, "<qty>3</qty>"));
    site.write("c.zip", zip(&entries));
    validate(&site, "a b c.zip --output out", 0);
    assert_eq!(names(&site, "out").len(), 6);
    let firsts = ["x.xml", "out/x.xml", "out/x~2.xml", "out/x~3.xml"].map(|name| site.read(name));
    assert_eq!(firsts, ["mine", "<qty>1</qty>", "<qty>2</qty>", "<qty>3</qty>"]);
}

#[test]
fn a_table_gets_a_file_as_utf8_text_with_its_source_and_name() {
    let site = Site::new("");
    site.write("in/a.xml", b"<?xml version='1.0' encoding='ISO-8859-1'?><!--\xe9--><qty>1</qty>");
    let document = format!("<?xml version='1.0' encoding='UTF-8'?><!--é-->{GOOD}");
    for table in ["o.csv", "o.tsv", "o.jsonl"] {
        validate(&site, &format!("in --output {table}"), 0);
        let row = if table == "o.jsonl" { site.lines(table) } else { csv_rows(&site, table) }.remove(0);
        assert_eq!(keys(&row), "source,document,document_file,document_name");
        assert_eq!(
            [&row["source"], &row["document"], &row["document_name"]],
            ["in/a.xml", &document, "a.xml"]
        );
        assert_eq!(results(&site, table, 0), ["valid"]);
    }
}

#[test]
fn other_columns_come_out_as_they_went_in() {
    let site = Site::new("");
    let line =
        r#"{"n":12345678901234567890.10,"b":true,"z":null,"o":{"a":[1]},"s":"007","xml":"<qty>1</qty>"}"#;
    site.write("t.jsonl", line);
    validate(&site, "t.jsonl --column xml --output o.jsonl", 0);
    assert_eq!(site.read("o.jsonl").trim_end(), line);
    let table = format!("id,note,xml\n007,\"=a, \"\"b\"\"\r\nc \",{GOOD}\n");
    site.write("t.csv", &table);
    validate(&site, "t.csv --column xml --output o.csv", 0);
    assert_eq!(site.read("o.csv"), table);
}

#[test]
fn a_table_gets_the_columns_of_all_its_rows_and_a_header_without_any() {
    let site = Site::new("");
    site.write("t.jsonl", format!("{}\n{}\n", json!({"a": 1, "xml": GOOD}), json!({"xml": GOOD, "b": 2})));
    validate(&site, "t.jsonl --column xml --output o.csv --rejects r.csv", 0);
    assert_eq!(site.read("o.csv"), format!("a,xml,b\n1,{GOOD},\n,{GOOD},2\n"));
    assert_eq!(
        site.read("r.csv"),
        "\u{feff}a,xml,error_count,error_message,error_fields,error_codes,error_details\n"
    );
}

#[test]
fn nothing_is_written_over_an_input_or_over_another_target() {
    let site = Site::new(".");
    site.write("tables/t.jsonl", json!({"xml": GOOD}).to_string());
    let before = tree(&site, "");
    for words in [
        "in --output in",
        "in --output in/passed",
        "in/0000.xml --rejects ./in/../in",
        "in --output out --rejects out/bad",
        "in --output o.csv --rejects o.csv",
        "in --rejects r.jsonl --log r.jsonl",
        "tables/t.jsonl --column xml --output tables/t.jsonl",
        "tables/t.jsonl --column xml --log tables/t.jsonl",
        "tables --column xml --rejects tables/r.csv",
        "tables --column xml --log tables/log.jsonl",
    ] {
        validate(&site, &format!("{words} --if-exists overwrite"), 2).says("overlap");
    }
    validate(&site, "in --output out --log out/log.jsonl", 2).says("overlap");
    validate(&site, "in --output o.xlsx", 2).says("cannot be a target");
    validate(&site, "in --output qty.xsd", 2).says("is a file");
    assert_eq!(tree(&site, ""), before);
}
