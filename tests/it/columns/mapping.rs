//! Which column each construct of a schema gets, and which values fit it.

use serde_json::{Value, json};

use super::{column, schema, site};
use crate::support::Site;

const XSI: &str = "xmlns:xsi='http://www.w3.org/2001/XMLSchema-instance'";

/// A root `r` with these particles and other declarations, and a document with this content.
fn root(particles: &str, others: &str, content: &str) -> Site {
    let root = format!(
        "<xs:element name='r'><xs:complexType><xs:sequence>{particles}</xs:sequence></xs:complexType></xs:element>"
    );
    site(&schema(&(root + others)), &format!("<r {XSI}>{content}</r>"))
}

/// What `schema columns` prints, and the row that a run writes. Parquet must hold the same as JSON Lines.
#[track_caller]
fn loaded(site: &Site, options: &str) -> (String, Value) {
    let printed = site.run(&format!("schema columns s.xsd {options}"), 0).out;
    let run = format!("validate in.xml --schema s.xsd {options} --if-exists overwrite --output");
    site.run(&format!("{run} out.jsonl"), 0);
    let mut row = site.lines("out.jsonl").remove(0);
    #[cfg(all(feature = "parquet", feature = "script"))]
    {
        fn plain(value: &Value) -> Value {
            match value {
                Value::Number(number) => json!(number.as_f64()),
                Value::Array(items) => items.iter().map(plain).collect(),
                Value::Object(members) => {
                    members.iter().map(|(name, it)| (name.clone(), plain(it))).collect()
                }
                other => other.clone(),
            }
        }
        site.run(&format!("{run} out.parquet"), 0);
        assert_eq!(
            plain(&crate::support::json_lines(&super::as_json_lines(site, "out.parquet"))[0]),
            plain(&row)
        );
    }
    row.as_object_mut().unwrap().remove("source");
    (printed.split_whitespace().skip(2).collect::<Vec<_>>().join(" "), row)
}

fn simple(ty: &str, facets: &str, text: &str) -> Site {
    let facet = |it: &str| it.split_once('=').map(|(name, value)| format!("<xs:{name} value='{value}'/>"));
    let facets: String = facets.split(' ').filter_map(facet).collect();
    let element = format!(
        "<xs:element name='v'><xs:simpleType><xs:restriction base='xs:{ty}'>{facets}</xs:restriction></xs:simpleType></xs:element>"
    );
    root(&element, "", &format!("<v>{text}</v>"))
}

#[test]
fn simple_types_are_sized_by_their_facets() {
    for (ty, facets, text, expected, value) in [
        ("string", "", " a  b ", "string", json!(" a  b ")),
        ("token", "", " a  b ", "string", json!("a b")),
        ("boolean", "", " 1 ", "boolean", json!(true)),
        ("short", "", "+007", "int32", json!(7)),
        ("unsignedInt", "", "4294967295", "int", json!(4294967295_u64)),
        ("long", "", "-9223372036854775808", "int", json!(i64::MIN)),
        ("unsignedLong", "", "18446744073709551615", "decimal(20,0)", json!(u64::MAX)),
        ("integer", "", "12", "int", json!(12)),
        ("decimal", "", "-.50", "decimal(38,10)", json!(-0.5)),
        (
            "decimal",
            "totalDigits=18 fractionDigits=5",
            "1234567890.12345",
            "decimal(23,5)",
            json!(1234567890.12345),
        ),
        (
            "decimal",
            "minInclusive=-90 maxInclusive=90",
            "47.644548123456",
            "decimal(22,20)",
            json!(47.644548123456),
        ),
        ("float", "", "0.1", "double", json!(0.1)),
        ("date", "", "2027-01-04-11:00", "date", json!("2027-01-04")),
        ("date", "", "9999-12-31", "date", json!("9999-12-31")),
        ("dateTime", "", "2027-01-04T00:30:00.1230000+02:00", "timestamp", json!("2027-01-03T22:30:00.123Z")),
        ("dateTime", "", "1969-12-31T24:00:00", "timestamp", json!("1970-01-01T00:00:00Z")),
        ("dateTime", "", "9999-12-31T23:59:59", "timestamp", json!("9999-12-31T23:59:59Z")),
        ("time", "", "10:00:00+02:00", "string", json!("10:00:00+02:00")),
        ("NMTOKENS", "", " a  b", "string[]", json!(["a", "b"])),
    ] {
        assert_eq!(
            loaded(&simple(ty, facets, text), "--all-fields"),
            (format!("v {expected}"), json!({"v": value}))
        );
    }
}

#[test]
fn a_value_that_does_not_fit_rejects_its_row_and_the_advice_mends_that() {
    for (ty, text, advice) in [
        ("decimal", "0.12345678901", "v:decimal(38,15)"),
        ("integer", "9223372036854775808", "v:decimal(38,0)"),
        ("decimal", "1234567890123456789012345678901234567890", "v:string"),
        ("dateTime", "2027-01-04T00:00:00.1234567", "v:string"),
        ("date", "12027-01-04", "v:string"),
        ("double", "1e999", "v:string"),
    ] {
        let site = simple(ty, "", text);
        let run = "validate in.xml --schema s.xsd --output out.csv --if-exists overwrite";
        site.run(&format!("{run} --all-fields"), 1)
            .says(&format!("--column-type {advice} "))
            .says("column.misfit");
        site.run(&format!("{run} --typed --field v=v --rejects bad.jsonl"), 1)
            .says(&format!("--field {advice}=PATH"));
        assert_eq!(column(&site, "bad.jsonl", "v"), json!([text]));
        site.run(&format!("{run} --all-fields --column-type {advice}"), 0);
        assert_eq!(site.read("out.csv"), format!("source,v\nin.xml,{text}\n"));
    }
}

#[test]
fn times_without_a_zone_are_in_the_one_that_is_given() {
    for (zone, utc) in [("Europe/Helsinki", "09:00"), ("-03:30", "15:30")] {
        let row = loaded(
            &simple("dateTime", "", "2027-07-01T12:00:00"),
            &format!("--all-fields --time-zone {zone}"),
        )
        .1;
        assert_eq!(row["v"], format!("2027-07-01T{utc}:00Z"));
    }
    simple("date", "", "").run("schema columns s.xsd --time-zone Mars", 2).says("no time zone");
}

#[test]
fn choices_repeats_nil_defaults_and_unions() {
    let particles = "<xs:choice><xs:element name='a' type='xs:int'/><xs:element name='b' type='xs:date'/></xs:choice>
        <xs:sequence maxOccurs='2'><xs:element name='c' type='xs:int' nillable='true' default='5'/><xs:element name='d'><xs:complexType/></xs:element></xs:sequence>
        <xs:element name='n'><xs:simpleType><xs:union memberTypes='xs:int xs:decimal'/></xs:simpleType></xs:element>
        <xs:element name='u'><xs:simpleType><xs:union memberTypes='xs:int xs:date'/></xs:simpleType></xs:element>
        <xs:element name='l' minOccurs='0' maxOccurs='2'><xs:simpleType><xs:list itemType='xs:int'/></xs:simpleType></xs:element>";
    let site =
        root(particles, "", "<a>1</a><c xsi:nil='true'/><d/><c/><d/><n>1.5</n><u>07</u><l>1 2</l><l/>");
    let (types, row) = loaded(&site, "--all-fields");
    assert_eq!(types, "a int32 b date c int32[] d boolean[] n decimal(38,10) u string l int32[][]");
    assert_eq!(
        row,
        json!({"a": 1, "b": null, "c": [null, 5], "d": [true, true], "n": 1.5, "u": "07", "l": [[1, 2], []]})
    );
}

#[test]
fn xsi_type_and_substitution_groups_add_members() {
    let others = "<xs:complexType name='Shape'><xs:attribute name='id' type='xs:int'/></xs:complexType>
        <xs:complexType name='Circle'><xs:complexContent><xs:extension base='Shape'><xs:sequence><xs:element name='Id' type='xs:double'/></xs:sequence></xs:extension></xs:complexContent></xs:complexType>
        <xs:element name='head' abstract='true'/><xs:element name='day' type='xs:date' substitutionGroup='head'/>
        <xs:element name='source' type='xs:int' substitutionGroup='head'/>";
    let particles = "<xs:element name='s' type='Shape' maxOccurs='2'/><xs:element ref='head'/>";
    let (types, row) = loaded(
        &root(particles, others, "<s id='1'/><s xsi:type='Circle'><Id>2.5</Id></s><source>3</source>"),
        "--all-fields",
    );
    assert_eq!(types, "s struct[] s.xsi_type string s._id int32 s.Id double day date _source int32");
    let shapes =
        json!([{"xsi_type": null, "_id": 1, "Id": null}, {"xsi_type": "Circle", "_id": null, "Id": 2.5}]);
    assert_eq!(row, json!({"s": shapes, "day": null, "_source": 3}));
}

#[test]
fn wildcards_mixed_content_and_recursion_keep_their_xml() {
    let others = "<xs:complexType name='T'><xs:sequence><xs:element name='t' type='T' minOccurs='0'/></xs:sequence><xs:attribute name='n'/></xs:complexType>";
    let particles = "<xs:element name='t' type='T'/><xs:element name='p'><xs:complexType mixed='true'><xs:sequence><xs:element name='i'/></xs:sequence></xs:complexType></xs:element>
        <xs:element name='w'><xs:complexType><xs:sequence><xs:element name='k' type='xs:int'/><xs:any namespace='##other' processContents='skip'/></xs:sequence><xs:anyAttribute processContents='skip'/></xs:complexType></xs:element>";
    let site = root(particles, others, "");
    site.write("in.xml", "<r><t n='1'><t n='&lt;'><t/></t></t><p>a <i>&amp;</i> b</p><w z='1' xmlns:o='urn:o'><k>1</k><o:k>x</o:k></w></r>");
    let expected = json!({
        "t": {"n": "1", "t": "<t n=\"&lt;\"><t></t></t>"},
        "p": "<p>a <i>&amp;</i> b</p>",
        "w": {"k": 1, "any": ["<o:k xmlns:o=\"urn:o\">x</o:k>"], "any_attribute": ["z=\"1\""]},
    });
    assert_eq!(loaded(&site, "--all-fields").1, expected);
    // From a tree, the values are the same as from the stream.
    assert_eq!(loaded(&site, "--typed --field t=t[1] --field p=p[i] --field w=w[k]").1, expected);
}

#[test]
fn what_an_invalid_document_has_beyond_its_columns_is_not_dropped() {
    for (content, why) in [
        ("<v>1</v><v>2</v>", "there are several"),
        ("<v>1</v><x/>", "the element x"),
        ("<v a='1'>1</v>", "the attribute a"),
    ] {
        let site = root("<xs:element name='v' type='xs:int'/>", "", content);
        site.run("validate in.xml --schema s.xsd --all-fields --on-error warning", 1).says(why);
        assert!(!site.run("validate in.xml --schema s.xsd --all-fields", 1).err.contains("column.misfit"));
    }
}

#[test]
fn several_schemas_are_merged_by_name_and_a_conflict_is_named() {
    let version = |namespace: &str, particles: &str| {
        schema(&format!("<xs:element name='r'><xs:complexType><xs:sequence>{particles}</xs:sequence></xs:complexType></xs:element>"))
            .replacen('>', &format!(" targetNamespace='{namespace}' elementFormDefault='qualified'>"), 1)
    };
    let site =
        site(&version("urn:1", "<xs:element name='a' type='xs:int'/>"), "<r xmlns='urn:1'><a>1</a></r>");
    site.write(
        "2.xsd",
        version(
            "urn:2",
            "<xs:element name='a' type='xs:long' maxOccurs='2'/><xs:element name='b' type='xs:date'/>",
        ),
    );
    site.write("3.xsd", version("urn:3", "<xs:element name='a' type='xs:date'/>"));
    assert_eq!(
        loaded(&site, "--schema 2.xsd --all-fields"),
        ("a int[] b date".into(), json!({"a": [1], "b": null}))
    );
    site.run("schema columns s.xsd 3.xsd", 2)
        .says("the column `a` is int32 by one schema, and date by another");
    assert_eq!(loaded(&site, "--schema 3.xsd --all-fields --column-type a:string").1, json!({"a": "1"}));
    assert_eq!(loaded(&site, "--schema 3.xsd --all-fields --field a:string=a").1, json!({"a": "1"}));
}

#[test]
fn a_wide_column_keeps_its_deepest_levels_as_xml_and_too_many_are_refused() {
    let children = |ty: &str| {
        (0..10).map(|at| format!("<xs:element name='e{at}' type='{ty}' minOccurs='0'/>")).collect::<String>()
    };
    let level = |at: usize| {
        let inner = if at == 9 { "xs:int".into() } else { format!("L{}", at + 1) };
        format!(
            "<xs:complexType name='L{at}'><xs:sequence>{}</xs:sequence></xs:complexType>",
            children(&inner)
        )
    };
    let site = root(&children("L0"), &(0..10).map(level).collect::<String>(), "");
    site.write("in.xml", "<r><e0><e1><e2><e3><e4/></e3></e2></e1></e0></r>");
    assert_eq!(loaded(&site, "--typed --field f=e0").1["f"]["e1"]["e2"]["e3"], "<e3><e4></e4></e3>");
    site.run("validate in.xml --schema s.xsd --all-fields --max-columns 9999", 2)
        .says("limit.columns")
        .says("e0 (1000)");
}

#[test]
fn types_by_hand_need_no_schema() {
    let site = site("", "<r t='10:00:00.5'><n>1</n><n>2</n><e/></r>");
    let run = "validate in.xml --well-formed-only --typed --output out.jsonl";
    site.run(&format!("{run} --field t=@t"), 2).says("name that with --schema");
    site.run(&format!("{run} --field t:tiem=@t"), 2).says("'tiem' is no type");
    site.run(&format!("{run} --field n:int=n"), 1).says("--field n:int[]=PATH");
    site.run(&format!("{run} --if-exists overwrite --field t:time=@t --field n:INT[]=n --field e:decimal(4,2)=e --field x:xml=e"), 0);
    assert_eq!(
        site.lines("out.jsonl"),
        [json!({"source": "in.xml", "t": "10:00:00.5", "n": [1, 2], "e": null, "x": "<e></e>"})]
    );
}
