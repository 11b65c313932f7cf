use crate::datatype::testing::*;

#[track_caller]
fn assert_says(subject: &Type, text: &str, ending: &str) {
    assert!(!subject.accepts(text, &Sample));
    let sentence = subject.explain(text, &Sample).text;
    assert!(sentence.ends_with(ending), "{sentence}");
}

#[test]
fn a_message_has_its_id_rule_value_and_expectation() {
    for (subject, text, id, rule, sentence) in [
        (
            xs("int"),
            "x",
            "xsd.datatype",
            "cvc-datatype-valid.1.2.1",
            "'x' is not a valid xs:int: expected a whole number",
        ),
        (
            xs("byte"),
            "300",
            "xsd.range",
            "cvc-maxInclusive-valid",
            "'300' is out of range for xs:byte: expected at least -128 and at most 127",
        ),
        (
            restrict("string", &["maxLength=2"]),
            "äöü",
            "xsd.length",
            "cvc-maxLength-valid",
            "'äöü' has 3 characters: expected at most 2 characters",
        ),
        (
            restrict("decimal", &["fractionDigits=1"]),
            "1.25",
            "xsd.digits",
            "cvc-fractionDigits-valid",
            "'1.25' has 2 decimal places: expected at most 1 decimal place",
        ),
        (
            restrict("string", &[r"pattern=\d+"]),
            "x",
            "xsd.pattern",
            "cvc-pattern-valid",
            r"'x' does not match the pattern: expected a value that matches '\d+'",
        ),
        (
            restrict("string", &["length=1", "enumeration=A", "enumeration=B"]),
            "CD",
            "xsd.enumeration",
            "cvc-enumeration-valid",
            "'CD' is not an allowed value: expected one of 'A', 'B'",
        ),
        (
            union(&[xs("date"), xs("boolean")]),
            "x",
            "xsd.union",
            "cvc-datatype-valid.1.2.3",
            "'x' fits none of the alternatives: expected a date as YYYY-MM-DD, or true, false, 1 or 0",
        ),
    ] {
        let message = subject.explain(text, &Sample);
        assert_eq!((&*message.id, message.rule.as_deref(), &*message.text), (id, Some(rule), sentence));
        assert_eq!(message.found.as_deref(), Some(text));
        assert!(sentence.ends_with(&message.expected.unwrap()));
    }
}

#[test]
fn numbers() {
    for (text, ending) in [
        ("12,50", "it has a decimal comma: write '12.50'"),
        ("0,125", "it has a decimal comma: write '0.125'"),
        ("1.234,50", "it has a decimal comma and a thousands separator: write '1234.50'"),
        ("1,234.50", "it has a thousands separator: write '1234.50'"),
        ("12 480.50", "it has a thousands separator: write '12480.50'"),
        ("1,234", "it has a decimal comma or a thousands separator: write '1.234' or '1234'"),
        ("12.50-", "the sign comes first: write '-12.50'"),
        ("€12.50", "a unit or a currency does not belong in it: write '12.50'"),
        ("1.5E+11", "it has an exponent; write out all its digits"),
        ("12\u{a0}", "it has an invisible character: write '12'"),
        ("", "leave the element or attribute out if it is optional"),
    ] {
        assert_says(&xs("decimal"), text, ending);
    }
    assert_says(&xs("int"), "3.0", "it must have no decimal point: write '3'");
    assert_says(&xs("int"), "3.5", "expected a whole number");
    assert_says(&xs("int"), "3.000", "write '3' or '3000'");
    assert_says(&xs("double"), "-Infinity", "write '-INF'");
    assert_says(&restrict("decimal", &["maxInclusive=1"]), "2,5", "it has a decimal comma: write '2.5'");
}

#[test]
fn dates_and_times() {
    for (name, text, ending) in [
        ("date", "31.12.2026", "another order than year, month, day: write '2026-12-31'"),
        ("date", "12/31/2026", "another order than year, month, day: write '2026-12-31'"),
        ("date", "03/04/2026", "write '2026-04-03' or '2026-03-04'"),
        ("date", "9-Mar-2026", "write '2026-03-09'"),
        ("date", "20260309", "write '2026-03-09'"),
        ("date", "2026/3/9", "write '2026-03-09'"),
        ("date", "2026-03-09T00:00:00", "only a date belongs: write '2026-03-09'"),
        ("date", "2026-02-30", "there is no such date or time"),
        ("dateTime", "2026-03-09 10:00:00", "a space in place of the T: write '2026-03-09T10:00:00'"),
        ("dateTime", "2026-03-09T10:00+0100", "write '2026-03-09T10:00:00+01:00'"),
        ("dateTime", "2026-03-09", "the time is missing: write '2026-03-09T00:00:00'"),
        ("time", "9:30", "write '09:30:00'"),
    ] {
        assert_says(&xs(name), text, ending);
    }
    let zoned = restrict("date", &["minInclusive=2026-01-01Z"]);
    assert_says(
        &zoned,
        "2026-01-01",
        "only one of the two has a time zone: expected no earlier than 2026-01-01Z",
    );
}

#[test]
fn codes_and_words() {
    let codes = restrict("string", &["enumeration=EUR", "enumeration=CreditNote"]);
    assert_says(&codes, "eur", "letter case matters: write 'EUR'");
    assert_says(&codes, "creditnote", "letter case matters: write 'CreditNote'");
    assert_says(&codes, "CreditNot", "did you mean 'CreditNote'?");
    assert_says(&codes, "EUR ", "white space around it, which counts here: write 'EUR'");
    assert_says(&codes, "EU\u{200b}R", "it has an invisible character: write 'EUR'");
    assert_says(&xs("boolean"), "True", "write 'true'");
    assert_says(&xs("boolean"), "no", "write 'false'");
    assert_says(&xs("language"), "en_GB", "write 'en-GB'");
    assert_says(&xs("QName"), "z:a", "bind it with an xmlns attribute");
    assert_says(&xs("base64Binary"), "QU*D", "its character 3, '*', has no place in it");
    assert_says(
        &list(xs("int")),
        "1 2, 3",
        "(item 2 of the list); the items of a list are separated by spaces only",
    );
}

#[test]
fn a_message_stays_short() {
    let facets: Vec<_> = (0..50_000).map(|number| format!("enumeration=CODE-{number:05}")).collect();
    let codes = restrict("token", &facets.iter().map(String::as_str).collect::<Vec<_>>());
    assert_says(&codes, "CDOE-49999", "and 49988 more; did you mean 'CODE-49999'?");
    for subject in [codes, xs("date"), xs("base64Binary"), xs("NMTOKENS")] {
        assert!(subject.explain(&"é,".repeat(100_000), &Sample).text.len() < 600);
    }
}

#[test]
fn no_text_makes_a_check_or_its_message_panic() {
    let pieces =
        ["2026", "-", "03", "T", ":", "1", ".", ",", " ", "+", "Z", "é", "€", "P", "=", "%", "/", "[", "e"];
    let mut random = fastrand::Rng::with_seed(9);
    use crate::datatype::{SimpleType, Version};
    let types = |version| {
        SimpleType::builtins(version).filter_map(move |(name, _)| SimpleType::builtin_in(name, version))
    };
    for subject in types(Version::V1_0).chain(types(Version::V1_1)) {
        for text in (0..300).map(|_| random_text(&mut random, &pieces, 9)) {
            match subject.accepts(&text, &Sample) {
                true => assert!(!value(&subject, &text).is_empty()),
                false => assert!(subject.explain(&text, &Sample).id.starts_with("xsd.")),
            }
        }
    }
}

#[test]
fn no_advice_loses_a_time() {
    for subject in [xs("dateTime"), union(&[xs("date"), xs("dateTime")])] {
        for text in ["2016-12-31T23:59:60Z", "2016-12-31T25:00:00", "31.12.2016 25:00"] {
            assert!(!subject.explain(text, &Sample).text.contains("write"), "{text}");
        }
        assert_says(&subject, "31.12.2016 10:30", "day: write '2016-12-31T10:30:00'");
        assert_says(&subject, "2020-01-01T10:00:00+01:00Z", "write '2020-01-01T10:00:00+01:00'");
    }
}

#[test]
fn spellings_of_other_formats() {
    for (ty, text, ending) in [
        ("date", "2020–01–01", "write '2020-01-01'"),
        ("duration", "P1H", "write 'PT1H'"),
        ("duration", "P2D3H", "write 'P2DT3H'"),
        ("duration", "01:30:00", "write 'PT01H30M00S'"),
        ("double", "nan", "write 'NaN'"),
        ("base64Binary", "data:image/png;base64,AAAA", "up to the comma"),
        ("base64Binary", "ab-_", "write + for - and / for _"),
    ] {
        assert_says(&xs(ty), text, ending);
    }
    assert_says(&restrict("string", &["enumeration=110111"]), "110110", "expected '110111'");
}
