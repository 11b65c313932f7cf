//! Files, folders, archives and standard input.

use super::*;

#[test]
fn a_folder_gives_its_xml_files_in_any_case_and_counts_the_others() {
    let site = Site::new("");
    for name in ["b.xml", "A.XML", "sub/c.Xml", "notes.txt", "sub/d.msg"] {
        site.write(&format!("in/{name}"), GOOD);
    }
    let sources = |flags: &str, others: &str| {
        column(
            &json_lines(&validate(&site, &format!("in --format json {flags}"), 0).says(others).out),
            "source",
        )
    };
    assert_eq!(sources("", "2 other file(s)"), ["in/A.XML", "in/b.xml", "in/sub/c.Xml"]);
    assert_eq!(sources("--pattern *.MSG --pattern n*", "3 other file(s)"), ["in/notes.txt", "in/sub/d.msg"]);
    assert_eq!(sources("--pattern sub/*.xml", "4 other file(s)"), ["in/sub/c.Xml"]);
    assert_eq!(results(&site, "in/notes.txt", 0), ["valid"]);
}

#[test]
fn a_reject_table_in_an_input_folder_hides_none_of_its_documents() {
    let site = Site::new(".x.");
    validate(&site, "in --rejects in/rejects.jsonl", 1);
    assert_eq!(results(&site, "in", 1), ["valid", "xsd.range", "valid"]);
}

#[test]
fn a_folder_of_rejects_gives_its_rows_and_then_the_files_that_were_added() {
    let site = Site::new("x.x");
    validate(&site, "in --rejects bad", 1);
    site.write("bad/0000.xml", GOOD);
    site.write("bad/0001.xml", "<qty>");
    assert_eq!(results(&site, "bad", 1), ["valid", "xsd.range", "xml.truncated"]);
}

#[test]
fn standard_input_is_a_document_or_a_table() {
    let site = Site::new("");
    let piped = |content: &str, words: &str, code| {
        site.write("piped", content);
        Ran::of(site.command(&validating(words)).stdin(fs::File::open(site.path("piped")).unwrap()), code)
    };
    let large = padded(GOOD, 3 << 20);
    piped(&large, "- --output out", 0);
    assert!(site.read("out/stdin.xml") == large);
    piped(BAD, "- --rejects r.jsonl", 1);
    assert_eq!(site.lines("r.jsonl")[0]["document"], BAD);
    let table = format!("xml\n{GOOD}\n{BAD}\n");
    piped(&table, "- --column xml", 2).says("--input-format");
    piped(&table, "- --column xml --input-format csv", 1).says("-[row 2]:1:1");
}

#[test]
fn a_gz_file_counts_as_what_it_holds() {
    let site = Site::new("");
    site.write("in/a.xml.gz", [gzip("<qty>"), gzip("1</qty>")].concat());
    site.write("in/b.XML.GZ", gzip(BAD));
    site.write("in/c.csv.gz", gzip(format!("xml\n{GOOD}\n")));
    assert_eq!(results(&site, "in --output out --rejects bad", 1), ["valid", "xsd.range"]);
    assert_eq!([site.read("out/a.xml"), site.read("bad/b.XML")], [GOOD, BAD]);
    assert_eq!(results(&site, "in --column xml", 0), ["valid"]);
}

#[test]
fn a_zip_file_counts_as_a_folder() {
    let site = Site::new("");
    let table = format!("xml\n{BAD}\n");
    let entries =
        [("a.xml", GOOD), ("sub\\b.xml", GOOD), ("c.xml", BAD), ("__MACOSX/._a.xml", ""), ("t.csv", &table)];
    site.write("in/batch.zip", zip(&entries));
    validate(&site, "in/batch.zip --output named", 1).says("in/batch.zip/c.xml:1:1").says("2 other file(s)");
    assert_eq!(names(&site, "named"), ["a.xml", "sub/b.xml"]);
    validate(&site, "in --output found", 1);
    assert_eq!(names(&site, "found"), ["batch/a.xml", "batch/sub/b.xml"]);
    assert_eq!(results(&site, "in --column xml", 1), ["xsd.range"]);
}

#[test]
fn a_damaged_archive_is_a_reject_and_the_run_goes_on() {
    let site = Site::new("");
    let (packed, archive) = (gzip(GOOD), zip(&[("a.xml", GOOD)]));
    let mut wrong_sum = archive.clone();
    let directory = memchr::memmem::find(&archive, b"PK\x01\x02").unwrap();
    wrong_sum[directory + 16] ^= 1;
    site.write("in/1.xml.gz", &packed[..packed.len() - 4]);
    site.write("in/2.xml.gz", [&packed[..12], b"damage", &packed[12..]].concat());
    site.write("in/3.zip", &archive[..archive.len() / 2]);
    site.write("in/4.zip", wrong_sum);
    site.write("in/5.zip", zip(&[("inner.zip", ""), ("a.xml", GOOD)]));
    let expected = [&["row.unreadable"; 5][..], &["valid"]].concat();
    for targets in ["", "--rejects r.csv", "--output out --rejects bad"] {
        assert_eq!(results(&site, &format!("in {targets}"), 1), expected, "{targets}");
    }
    site.run("replay bad --schema qty.xsd --output none", 1).says("5 rejected");
    assert!(site.path("bad/4/a.xml.zip").is_file());
    for name in ["1.xml.gz", "2.xml.gz", "3.zip"] {
        assert_eq!(
            fs::read(site.path("bad").join(name)).unwrap(),
            fs::read(site.path("in").join(name)).unwrap()
        );
    }
}

#[test]
fn a_table_without_rows_is_a_warning() {
    let site = Site::new("");
    for (name, content) in [("in.jsonl", ""), ("in.csv", "xml\n")] {
        site.write(name, content);
        site.run(&format!("validate {name} --column xml --schema qty.xsd"), 0).says("run.no-rows");
    }
}
