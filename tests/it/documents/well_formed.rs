//! Well-formedness, encodings and the internal DTD subset.

use xmlgate::engine::{Document, Outcome, ValidatorOptions, Verdict};

use super::{Gate, Trickle, well_formedness};

/// The outcome, which must be the same wherever the input is cut.
#[track_caller]
fn judge(document: &[u8]) -> Outcome {
    let validator = well_formedness(ValidatorOptions::default());
    let whole = validator.validate(document);
    for size in [1, 2, 3, 7] {
        let cut = validator.validate(Document::stream(&mut Trickle(document, size)));
        assert_eq!((cut.verdict, &cut.messages), (whole.verdict, &whole.messages), "in pieces of {size}");
    }
    whole
}

#[test]
fn legal_documents_pass() {
    let long = "n".repeat(70);
    for document in [
        "<r/>",
        "<?xml version='1.0' encoding='utf-8' standalone='yes' ?>\r\n<!-- a - b --><?p?><r ></r\n><!---->\n",
        "<?xml-stylesheet href='a'?><r>]] ]> &#x10FFFF;&lt;<![CDATA[<&]]]]><?p ?? >?></r>",
        "<é.1 a\t=\n'>' b=\"'\" xml:lang='x' xmlns:p='u' p:a=''><p:日本/></é.1>",
        "<!DOCTYPE r SYSTEM 'r.dtd'><r/>",
        "<!DOCTYPE r [<!ELEMENT r (a|(b,c)+)*><!ATTLIST r a (x|y) 'x' b ID #IMPLIED><!NOTATION n PUBLIC 'p'>]><r/>",
        "<!DOCTYPE r [<!ENTITY % p '<!ENTITY e \"<a>&#38;#38;amp;</a>\">'>%p;]><r>&e;&e;</r>",
        "<!DOCTYPE p:r [<!ATTLIST p:r xmlns:p CDATA #FIXED 'u'>]><p:r/>",
        &format!("<{long}:{long} xmlns:{long}='u'></{long}:{long}>"),
    ] {
        let outcome = judge(document.as_bytes());
        assert_eq!((outcome.verdict, outcome.messages), (Verdict::WellFormed, vec![]), "{document}");
    }
}

#[test]
fn a_long_name_is_faulted_at_its_first_flaw_wherever_the_input_is_cut() {
    let long = "n".repeat(200);
    for (start, flaw) in [("2", 0), (":", 0), ("a:2", 1), ("a::", 1), ("a:b:", 3)] {
        for head in ["<", "<r "] {
            let outcome = judge(format!("{head}{start}{long}:{long}='1'/>").as_bytes());
            assert_eq!(
                outcome.messages[0].position.unwrap().column,
                (head.len() + flaw + 1) as u64,
                "{start}"
            );
        }
    }
}

#[test]
fn each_fault_has_its_id_its_place_and_its_cause() {
    type Case = (&'static [u8], &'static str, (u64, u64), &'static str);
    let cases: &[Case] = &[
        (b"", "xml.empty", (1, 1), "no root"),
        (b"<r>\r\n<a>Tom & Co</a></r>", "xml.ampersand", (2, 8), "&amp;"),
        (b"<r a='?x=1&y=2'/>", "xml.ampersand", (1, 11), "&amp;"),
        (b"<r>\r\ra&nbsp;b</r>", "xml.undeclared-entity", (3, 2), "&#160;"),
        (b"<r>&#0;</r>", "xml.character-reference", (1, 4), "does not allow"),
        (b"<r>&#xD83D;</r>", "xml.character-reference", (1, 4), "surrogate"),
        (b"<r>\xc3\xa9\x0b</r>", "xml.character", (1, 5), "U+000B"),
        (b"<r>\xef\xbf\xbf</r>", "xml.character", (1, 4), "U+FFFF"),
        (b"<r>\nM\xfcller</r>", "xml.encoding", (2, 2), "would be '\u{fc}'"),
        (b"<?xml version='1.0' encoding='UTF-16'?><r/>", "xml.encoding", (1, 1), "encoding=\"UTF-8\""),
        (b"<?xml version='1.0' encoding='us-ascii'?><r>\xe9</r>", "xml.encoding", (1, 45), "US-ASCII"),
        (b"<?xml version='1.0' encoding='ANSI'?><r/>", "xml.encoding", (1, 1), "not supported"),
        (b"\n<?xml version='1.0'?><r/>", "xml.declaration", (2, 1), "very first"),
        (b"<?xml encoding='UTF-8'?><r/>", "xml.declaration", (1, 7), "version"),
        (b"OK 200<?xml version='1.0'?><r/>", "xml.prolog", (1, 1), "before the XML declaration"),
        (b"<r/>\n<r/>", "xml.after-root", (2, 1), "one root"),
        (b"<r>\n<a></A></r>", "xml.end-tag", (2, 4), "letter case"),
        (b"<r><a></r>", "xml.end-tag", (1, 7), "</a> first"),
        (b"<r>\n<a>1", "xml.truncated", (2, 5), "<a> of line 2"),
        (b"<r><a b='1", "xml.truncated", (1, 11), "<a>"),
        (b"<r>1 < 2</r>", "xml.tag", (1, 7), "&lt;"),
        (b"<r a=1/>", "xml.tag", (1, 6), "quotes"),
        (b"<r a='1'b='2'/>", "xml.tag", (1, 9), "white space"),
        (b"<r a='<'/>", "xml.tag", (1, 7), "&lt;"),
        (b"<a:b:c/>", "xml.tag", (1, 5), "colon"),
        (b"<r a='1' a='2'/>", "xml.duplicate-attribute", (1, 10), "twice"),
        (b"<r xmlns:p='u' xmlns:q='u' p:a='' q:a=''/>", "xml.duplicate-attribute", (1, 35), "twice"),
        (b"<r><a xmlns:p='u'/><p:a/></r>", "xml.prefix", (1, 21), "xmlns:p"),
        (b"<r xmlns:p=''/>", "xml.namespace", (1, 4), "empty"),
        (b"<r>]]></r>", "xml.cdata", (1, 4), "]]&gt;"),
        (b"<r><!-- a -- b --></r>", "xml.comment", (1, 11), "'--'"),
        (b"<r><?a:b?></r>", "xml.instruction", (1, 7), "colon"),
        (b"<!DOCTYPE r [<!ELEMENT r (a,b|c)>]><r/>", "xml.doctype", (1, 30), "separator"),
        (b"<!DOCTYPE r [<!ENTITY e '&e;'>]><r>&e;</r>", "xml.entity", (1, 36), "itself"),
        (b"<!DOCTYPE r [<!ENTITY e '<a>'>]><r>&e;</a></r>", "xml.entity", (1, 36), "ends inside"),
        (b"<!DOCTYPE r [<!ENTITY e '</r><r>'>]><r>&e;</r>", "xml.entity", (1, 40), "did not start"),
        (b"<!DOCTYPE r [<!ENTITY e '<'>]><r a='&e;'/>", "xml.attribute", (1, 37), "&lt;"),
    ];
    for &(document, id, place, cause) in cases {
        let outcome = judge(document);
        let message = &outcome.messages[0];
        let position = message.position.map(|at| (at.line, at.column));
        let document = String::from_utf8_lossy(document);
        assert_eq!(
            (outcome.verdict, &*message.id, position),
            (Verdict::Malformed, id, Some(place)),
            "{document}"
        );
        assert!(message.text.contains(cause), "{document}: {}", message.text);
    }
}

#[test]
fn a_document_that_needs_xml_1_1_is_told_so() {
    for body in
        ["<r>&#x1B;</r>", "<r a='&#1;'/>", "<r xmlns:p='urn:p'><a xmlns:p=''/></r>", "<r\u{85}a='1'/>"]
    {
        let outcome = judge(format!("<?xml version='1.1'?>{body}").as_bytes());
        assert_eq!((outcome.verdict, &*outcome.messages[0].id), (Verdict::Refused, "xml.version"), "{body}");
        assert_eq!(judge(body.as_bytes()).verdict, Verdict::Malformed);
    }
    assert_eq!(judge(b"<?xml version='1.1'?><r>&#0;</r>").verdict, Verdict::Malformed);
}

fn fixed(value: &str) -> Gate {
    Gate::new(&format!(r#"<xs:element name="r" type="xs:string" fixed="{value}"/>"#))
}

#[test]
fn every_encoding_gives_the_same_characters() {
    let utf16 =
        |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect::<Vec<_>>();
    let declared = |label: &str, text: &[u8]| {
        [format!("<?xml version='1.0' encoding='{label}'?><r>").as_bytes(), text, b"</r>"].concat()
    };
    let utf32 = |text: &str, bytes: fn(u32) -> [u8; 4]| {
        text.chars().map(u32::from).flat_map(bytes).collect::<Vec<_>>()
    };
    // <?xml version='1.0' encoding='IBM…'?>, NL, and <r>…</r>
    let ebcdic = |page: &[u8], text: &[u8]| {
        let version = b"\x4c\x6f\xa7\x94\x93\x40\xa5\x85\x99\xa2\x89\x96\x95\x7e\x7d\xf1\x4b\xf0\x7d";
        let encoding = b"\x40\x85\x95\x83\x96\x84\x89\x95\x87\x7e\x7d\xc9\xc2\xd4";
        [&version[..], encoding, page, b"\x7d\x6f\x6e\x15\x4c\x99\x6e", text, b"\x4c\x61\x99\x6e"].concat()
    };
    for (value, document) in [
        ("é😀", "\u{feff}<r>é😀</r>".as_bytes().to_vec()),
        ("é😀", utf16("\u{feff}<r>é😀</r>", u16::to_le_bytes)),
        ("é😀", utf16("<?xml version='1.0' encoding='UTF-16'?><r>é😀</r>", u16::to_be_bytes)),
        ("é&#x80;", declared("ISO-8859-1", b"\xe9\x80")),
        ("é€", declared("Windows-1252", b"\xe9\x80")),
        ("€", declared("iso-8859-15", b"\xa4")),
        ("é", declared("ISO8859_1", b"\xe9")),
        ("é", declared("latin-1", b"\xe9")),
        ("€", declared("MS1252", b"\x80")),
        ("éø", declared("IBM850", b"\x82\x9b")),
        ("é¢", declared("Cp437", b"\x82\x9b")),
        ("é😀", utf32("\u{feff}<r>é😀</r>", u32::to_le_bytes)),
        ("é😀", utf32("<?xml version='1.0' encoding='UTF-32'?><r>é😀</r>", u32::to_le_bytes)),
        ("é😀", utf32("<?xml version='1.0' encoding='ISO-10646-UCS-4'?><r>é😀</r>", u32::to_be_bytes)),
        ("¢¤", ebcdic(b"\xf0\xf3\xf7", b"\x4a\x9f")),
        ("[¤", ebcdic(b"\xf5\xf0\xf0", b"\x4a\x9f")),
        ("Ä€", ebcdic(b"\xf0\xf1\xf1\xf4\xf1", b"\x4a\x9f")),
        ("日本", declared("Shift_JIS", b"\x93\xfa\x96\x7b")),
    ] {
        let gate = fixed(value);
        for size in [1, 3, 1000] {
            assert_eq!(
                gate.validator.validate(Document::stream(&mut Trickle(&document, size))).messages,
                [],
                "{value}"
            );
        }
    }
}

#[test]
fn text_is_whole_however_it_is_written() {
    let gate = fixed("a&#10;&#10;b&amp;]&#13;");
    gate.accepts("<r>a\r\n\rb&amp;]&#13;</r>");
    gate.accepts("<r><![CDATA[a\r\n]]><!-- -->\n<?p?>b<![CDATA[&]]]>&#xD;</r>");
    gate.accepts("<!DOCTYPE r [<!ENTITY b 'b&amp;'><!ENTITY e '\r\n&b;]&#13;'>]><r>a\n&e;</r>");
    assert_eq!(gate.faults("<r>a\n\nb&amp;]\r</r>"), ["xsd.fixed 1 /r"]);
}

#[test]
fn attributes_are_normalised_and_get_the_defaults_of_the_dtd() {
    let gate = Gate::of_root(r#"<xs:attribute name="a" type="xs:string" fixed="x y&#9;" use="required"/>"#);
    gate.accepts("<r a='x\r\ny&#9;'/>");
    gate.accepts("<!DOCTYPE r [<!ATTLIST r a CDATA 'x y&#9;'>]><r/>");
    gate.accepts("<!DOCTYPE r [<!ATTLIST r a NMTOKENS #IMPLIED>]><r a=' x   y&#9; '/>");
    assert_eq!(gate.faults("<r a='x y\t'/>"), ["xsd.fixed 1 /r/@a"]);
}

#[test]
fn an_external_entity_is_a_warning_alone_but_leaves_validity_unknown() {
    let document = "<!DOCTYPE r [<!ENTITY e SYSTEM 'other.xml'>]>\n<r>x&e;</r>";
    let alone = judge(document.as_bytes());
    assert_eq!((alone.verdict, &*alone.messages[0].id), (Verdict::WellFormed, "xml.entity-not-expanded"));
    let gate = fixed("x");
    assert_eq!(gate.judge(document).verdict, Verdict::Refused);
    assert_eq!(gate.faults(document), ["xml.entity-not-expanded 2 -"]);
}

#[test]
fn places_stay_right_far_into_a_document() {
    let filler = "<a>é</a>".repeat(30_000);
    let document = format!("<r>\n{filler}\r\n{filler}<b>");
    let message = well_formedness(ValidatorOptions::default()).validate(&document).messages.remove(0);
    assert_eq!(message.position.map(|at| (at.line, at.column)), Some((3, 8 * 30_000 + 4)));
}
