//! A missed prediction costs time and never changes a result.

use std::path::Path;

use proptest::prelude::*;
use xmlgate::limits::Limits;
use xmlgate::resolve::Resolver;
use xmlgate::xml::{Input, Reader};
use xmlgate::xsd::grammar::Grammar;
use xmlgate::xsd::schema::{Level, XsdVersion, load};
use xmlgate::xsd::validate::{Findings, Settings, Stop, validate};

use super::{Trickle, seeded};
use crate::workloads::SHAPES;

fn grammar(schema: &Path) -> Grammar {
    let roots = [schema.canonicalize().unwrap()];
    Grammar::new(
        load(&roots, &Resolver::default(), Level::Strict, XsdVersion::Auto, &Limits::default())
            .schema
            .unwrap(),
    )
}

fn findings(grammar: &Grammar, document: &[u8], piece: usize, without_prediction: bool) -> Findings {
    let mut input = Trickle(document, piece);
    let mut reader = Reader::new(Input::Bytes(&mut input), &Limits::default());
    match reader.next() {
        Ok(_) => validate(
            &mut reader,
            grammar,
            Settings { max_messages: 100, without_prediction, ..Default::default() },
        ),
        Err(fatal) => Findings { stop: Some(Stop::Fatal(fatal)), ..Default::default() },
    }
}

#[track_caller]
fn assert_same_both_ways(grammar: &Grammar, document: &[u8]) {
    let plain = findings(grammar, document, usize::MAX, true);
    for piece in [usize::MAX, 1, 37] {
        assert_eq!(findings(grammar, document, piece, false), plain, "{}", String::from_utf8_lossy(document));
    }
}

#[test]
fn every_fixture_gives_the_same_findings_against_every_schema() {
    let with_extension = |extension: &'static str| {
        let entries = ["fixtures", "schemas"].into_iter().flat_map(walkdir::WalkDir::new);
        let paths = entries.map(|entry| entry.unwrap().into_path());
        paths.filter(|path| path.extension().is_some_and(|own| own == extension)).collect::<Vec<_>>()
    };
    let (schemas, documents) = (with_extension("xsd"), with_extension("xml"));
    assert!(schemas.len() > 3 && documents.len() > 10);
    for grammar in schemas.iter().map(|schema| grammar(schema)) {
        documents.iter().for_each(|path| assert_same_both_ways(&grammar, &std::fs::read(path).unwrap()));
    }
}

/// What is put into a document, at a tag or anywhere.
const SPLINTERS: &[&str] = &[
    " ",
    "\r\n",
    "x",
    "é",
    "&amp;",
    "&",
    "]]>",
    "<!-- -->",
    "<?p?>",
    "<![CDATA[ ]]>",
    "<",
    ">",
    "/",
    "<record/>",
    "</record>",
    " xmlns='urn:other'",
    " xmlns='urn:xmlgate:bench'",
    " xsi:nil='true'",
    " xmlns:xsi='urn:other'",
    " a='1'",
    "\u{b}",
];

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn damaged_documents_give_the_same_findings(shape in 0..SHAPES.len(), seed: u64) {
        let (shape, schema) = (&SHAPES[shape], tempfile::NamedTempFile::new().unwrap());
        std::fs::write(&schema, shape.schema()).unwrap();
        let (grammar, mut rng) = (grammar(schema.path()), fastrand::Rng::with_seed(seed));
        let good = shape.document(1_500, seed);
        prop_assert_eq!(findings(&grammar, good.as_bytes(), usize::MAX, false), Findings::default(), "{}", shape.name);
        let tag_ends: Vec<_> = good.match_indices('>').map(|(at, _)| at).collect();
        for _ in 0..if good.len() < 5_000 { 12 } else { 1 } {
            let at = tag_ends[rng.usize(..tag_ends.len())] + 1 - rng.usize(..3);
            let until = good.len().min(at + [0, 0, 1, 40][rng.usize(..4)]);
            let damaged = [&good[..at], SPLINTERS[rng.usize(..SPLINTERS.len())], &good[until..]].concat();
            assert_same_both_ways(&grammar, damaged.as_bytes());
        }
    }
}

#[test]
fn expected_attributes_are_judged_like_any_others() {
    let shape = SHAPES.iter().find(|shape| shape.name == "attributes").unwrap();
    let schema = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&schema, shape.schema()).unwrap();
    let (grammar, good) = (grammar(schema.path()), shape.document(500, 1));
    let spellings = [
        "id='1'",
        "id ='1'",
        "id= \"x\"",
        "id='&#49;'",
        "id=1",
        "xsi:id='1'",
        "idd='1'",
        "i='id='",
        "quality='1'",
    ];
    for (first, second) in spellings.iter().flat_map(|first| spellings.map(|second| (first, second))) {
        let document = good.replace("</file>", &format!("<record {first} {second}/></file>"));
        assert_same_both_ways(&grammar, document.as_bytes());
    }
}

#[test]
fn a_wide_choice_of_names_that_start_alike_is_judged_by_the_whole_name() {
    let names: Vec<_> = (1..70).map(|length| "n".repeat(length)).collect();
    // Every other name takes a number, so that a wrong prediction shows.
    let declare =
        |name: &String| format!("<element name='{name}' type='{}'/>", ["int", "boolean"][name.len() % 2]);
    let schema = tempfile::NamedTempFile::new().unwrap();
    let text = format!(
        "<schema xmlns='http://www.w3.org/2001/XMLSchema' targetNamespace='urn:a' elementFormDefault='qualified'>
         <element name='r'><complexType><choice maxOccurs='unbounded'>{}<any namespace='##other' processContents='lax'/>
         </choice></complexType></element></schema>",
        names.iter().map(declare).collect::<String>()
    );
    std::fs::write(&schema, text).unwrap();
    let (grammar, mut rng) = (grammar(schema.path()), fastrand::Rng::with_seed(1));
    for _ in 0..20 {
        let mut child = |_| {
            let name = &names[rng.usize(..names.len())];
            let rest = ["", "", "", "", "", "", " ", " xmlns='urn:b'"][rng.usize(..8)];
            let value = if rng.u8(..40) == 0 { "x" } else { ["7", "true"][name.len() % 2] };
            format!("<{name}{rest}>{value}</{name}>")
        };
        let document = format!("<r xmlns='urn:a'>{}</r>", (0..400).map(&mut child).collect::<String>());
        assert_same_both_ways(&grammar, document.as_bytes());
    }
}
