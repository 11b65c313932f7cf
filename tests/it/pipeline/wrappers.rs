//! Documents in envelopes, in base64, in a row, signed, or attached to a PDF.

use base64::prelude::{BASE64_STANDARD, Engine};

#[cfg(any(feature = "p7m", feature = "pdf"))]
use super::packing::{fixture, zip_of};
use super::*;

/// Each row as its source, and the line and column of its first message.
fn places(ran: &Ran) -> Vec<String> {
    let place = |row: &Value| match &row["messages"][0] {
        Value::Null => row["source"].as_str().unwrap().to_owned(),
        first => format!("{} {}:{}", row["source"].as_str().unwrap(), first["line"], first["column"]),
    };
    json_lines(&ran.out).iter().map(place).collect()
}

#[test]
fn payloads_are_judged_in_the_place_of_their_envelope() {
    let site = Site::new("");
    let envelope = |body: &str| {
        format!("<s:Envelope xmlns:s='urn:s' xmlns:t='urn:t'>\n<s:Body>{body}</s:Body></s:Envelope>")
    };
    site.write("in/1.xml", envelope("<all t:n='1'><qty>1</qty></all>"));
    site.write("in/2.xml", utf16(&envelope("<all><qty>1</qty></all>\n <all><qty>x</qty></all>")));
    site.write("in/3.xml", "<all><qty>1</qty></all>");
    site.write("in/4.xml", envelope("<all><qty>1</qty></all>").replace("</s:Envelope>", ""));
    site.write("in/5.xml", envelope("<all> &lt;qty>1&lt;/qty></all><all><![CDATA[<qty>10</qty>]]></all>"));
    site.write("qty.xsd", SCHEMA.replace("</xs:schema>", "<xs:element name='all'/></xs:schema>"));
    for path in ["all", "Body/*", "/Envelope/Body/all"] {
        let ran = validate(
            &site,
            &format!("in --payload {path} --format json --output out --if-exists overwrite"),
            1,
        );
        let expected = ["1.xml", "2.xml#1", "2.xml#2 3:7", "3.xml", "4.xml 2:41", "5.xml#1", "5.xml#2 1:1"];
        assert_eq!(places(&ran), expected.map(|it| format!("in/{it}")));
    }
    assert_eq!(names(&site, "out"), ["1.xml", "2-1.xml", "3.xml", "5-1.xml"]);
    assert_eq!(site.read("out/1.xml"), "<all xmlns:t=\"urn:t\" t:n='1'><qty>1</qty></all>");
}

#[test]
fn a_replay_unwraps_what_was_rejected_wrapped_and_nothing_twice() {
    let site = Site::new("");
    site.write("qty.xsd", SCHEMA.replace("</xs:schema>", "<xs:element name='all'/></xs:schema>"));
    let inner = "<all><data>x</data><qty>10</qty></all>";
    site.write("in/1.xml", format!("<m><data>{}</data></n>", BASE64_STANDARD.encode(GOOD)));
    site.write("in/2.xml", format!("<m><data>{}</data></m>", BASE64_STANDARD.encode(inner)));
    let ran = validate(&site, "in --payload data --base64 --rejects bad --format json", 1);
    assert_eq!(column(&json_lines(&ran.out), "verdict"), ["malformed", "invalid"]);
    site.write("bad/1.xml", site.read("bad/1.xml").replace("</n>", "</m>"));
    site.write("bad/2-1.xml", inner.replace("10", "1"));
    site.run("replay bad --schema qty.xsd --output out", 0);
    assert_eq!([site.read("out/1-1.xml"), site.read("out/2-1.xml")], [GOOD.into(), inner.replace("10", "1")]);
}

#[test]
fn base64_is_decoded_in_cells_files_and_payloads() {
    let site = Site::new("");
    let encoded = |bytes: &[u8]| BASE64_STANDARD.encode(bytes);
    let cells = [
        encoded(GOOD.as_bytes()),
        encoded(&gzip(BAD)),
        GOOD.into(),
        "no!".into(),
        encoded(&zip(&[("a.xml", GOOD), ("b.xml", GOOD)])),
    ];
    site.write(
        "t.csv",
        (1..).zip(&cells).fold("id,xml\n".to_owned(), |table, (id, cell)| format!("{table}{id},{cell}\n")),
    );
    let found = results(&site, "t.csv --column xml --base64 --output out.csv --rejects bad.csv", 1);
    assert_eq!(found, ["valid", "xsd.range", "valid", "row.not-base64", "valid", "valid"]);
    assert_eq!(site.read("out.csv"), format!("id,xml\n1,{GOOD}\n3,{GOOD}\n5,{GOOD}\n5,{GOOD}\n"));
    assert_eq!(column(&csv_rows(&site, "bad.csv"), "xml"), [BAD, "no!"]);

    let in_lines = format!("{}\r\n{}", &cells[1][..8], cells[1][8..].trim_end_matches('='));
    site.write("a.txt", &in_lines);
    site.write("b.xml", format!("<m><data>{in_lines}</data></m>"));
    assert_eq!(results(&site, "a.txt --base64", 1), ["xsd.range"]);
    assert_eq!(results(&site, "b.xml --payload data --base64", 1), ["xsd.range"]);
    validate(&site, "a.txt", 1).says("pass --base64");
}

#[test]
fn joined_documents_are_rows_and_a_broken_one_spoils_no_other() {
    let site = Site::new("");
    let start = "<?xml version='1.0'?>";
    let text = format!(
        "{start}\n{GOOD}\n{start}<qty>1</q\n\u{feff}{start}<!DOCTYPE qty [<!ENTITY e '<!-- > -->1'>]><qty>&e;</qty>\n\
         {BAD} <qty><!-- {start} -->2</qty><qty/>\n"
    );
    site.write("a.xml", &text);
    site.write("b.xml.gz", gzip(&text));
    for name in ["a.xml", "b.xml.gz"] {
        let ran = validate(&site, &format!("{name} --joined --format json"), 1);
        let expected = ["#1", "#2 4:1", "#3", "#4 5:1", "#5", "#6 5:57"];
        assert_eq!(places(&ran), expected.map(|it| format!("{name}{it}")));
    }
    site.write("one.xml", GOOD);
    site.write("none.xml", "");
    assert_eq!(
        places(&validate(&site, "one.xml none.xml --joined --format json", 1)),
        ["one.xml", "none.xml 1:1"]
    );
    validate(&site, "a.xml", 1).says("--joined");
    site.write("stray.xml", b"\xa7");
    assert_eq!(results(&site, "stray.xml --joined --rejects bad", 1), ["xml.encoding"]);
}

#[test]
fn joined_documents_come_out_whole_wherever_a_buffer_ends() {
    let site = Site::new("");
    let document = |n: usize| {
        format!("<?xml version='1.0'?><qty a='>'><![CDATA[</qty>]]>{}<b/></qty>\n", "x".repeat(n % 50))
    };
    let documents: Vec<_> = (0..8000).map(document).collect();
    site.write("a.xml", documents.concat());
    site.run("validate a.xml --joined --well-formed-only --output out.jsonl", 0);
    assert!(column(&site.lines("out.jsonl"), "document") == documents);
}

#[cfg(feature = "p7m")]
#[test]
fn a_signed_file_is_judged_by_its_content_and_kept_as_it_came() {
    let site = Site::new("");
    let der = fixture("der.xml.p7m");
    let at = memchr::memmem::find(&der, GOOD.as_bytes()).unwrap();
    let (mut bad, text) = (der.clone(), BASE64_STANDARD.encode(&der));
    bad[at + "<qty>".len()] = b'x';
    site.write("in/1.xml.p7m", &der);
    site.write("in/2.xml.P7M", fixture("ber.xml.p7m"));
    site.write("in/3.xml", &text);
    site.write("in/4.p7m", format!("-----BEGIN PKCS7-----\r\n{text}\r\n-----END PKCS7-----\r\n"));
    site.write("in/5.xml.p7m", &bad);
    site.write("in/6.xml.p7m", &der[..der.len() - 9]);
    site.write("in/7.xml.p7m", fixture("detached.xml.p7m"));
    let expected = ["valid", "valid", "valid", "valid", "xsd.datatype", "row.unreadable", "row.not-xml"];
    assert_eq!(results(&site, "in --output out --rejects bad.csv", 1), expected);
    let mut kept = tree(&site, "out");
    kept.extend(tree(&site, "bad.csv.files"));
    assert_eq!(kept, tree(&site, "in"));

    site.write("bad.csv.files/5.xml.p7m", &der);
    site.run("replay bad.csv --schema qty.xsd --output mended", 1).says("1 passed");
    assert_eq!(tree(&site, "mended"), [("5.xml.p7m".to_owned(), der.clone())].into());
    site.write("a.zip", zip_of(&[("a.xml.p7m", &der)]));
    validate(&site, "a.zip --output out.csv", 0);
    assert_eq!(site.read("out.csv").lines().nth(1).unwrap(), format!("a.zip/a.xml.p7m,{GOOD},,a.xml"));
}

#[cfg(feature = "pdf")]
#[test]
fn the_invoice_in_a_pdf_is_judged_if_the_pdf_is_asked_for() {
    let site = Site::new(".");
    let pdf = fixture("factur-x.pdf");
    site.write("in/a.pdf", &pdf);
    site.write("in/b.pdf", fixture("plain.pdf"));
    site.write("in/c.pdf", &pdf[..100]);
    validate(&site, "in", 0).says("3 other file(s)");
    assert_eq!(
        results(&site, "in --pattern *.pdf --output out", 1),
        ["valid", "row.not-xml", "row.unreadable"]
    );
    assert_eq!(tree(&site, "out"), [("a.pdf".to_owned(), pdf)].into());
    validate(&site, "in/b.pdf", 1).says("a PDF without an XML attachment");
    site.write("carried.pdf", fixture("carried.pdf"));
    validate(&site, "carried.pdf", 1).says("not marked as an associated file");
}

#[test]
fn what_is_no_xml_is_called_what_it_is() {
    let site = Site::new("");
    let cases: [(&[u8], &str); 5] = [
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "image/png"),
        (b"7z\xbc\xaf\x27\x1c\0\x04", ".7z file"),
        (b"UNA:+.? 'UNB+UNOC:3", "EDIFACT"),
        (b"BMW,3\nVW,4\n", "this is not XML"),
        (b"{\"qty\": 1}", "JSON"),
    ];
    for (bytes, name) in cases {
        site.write("a.xml", bytes);
        assert!(!validate(&site, "a.xml", 1).says(name).out.contains("remove it"));
    }
}
