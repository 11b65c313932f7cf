//! `select` gives what `--field` gives.

use super::scene::{Scene, column};

const ORDER: &str = "<xs:element name='O'><xs:complexType><xs:sequence>
    <xs:element name='Q' type='xs:int' default='7' maxOccurs='unbounded'/>
    </xs:sequence><xs:attribute name='cur' default='EUR'/></xs:complexType></xs:element>";
const BATCH: &str =
    "<B day='a&amp;&#10;b'><H>h</H><G n='1'><O><Q>1</Q><Q/></O></G><G><O cur='USD'><Q/></O></G></B>";

fn schema(declarations: &str) -> String {
    format!("<xs:schema xmlns:xs='http://www.w3.org/2001/XMLSchema'>{declarations}</xs:schema>")
}

/// `O` is declared locally, so only its place tells its defaults.
fn scene(script: &str) -> Scene {
    let batch = format!(
        "<xs:element name='B'><xs:complexType><xs:sequence><xs:element name='H'/>
        <xs:element name='G' maxOccurs='unbounded'><xs:complexType><xs:sequence>{ORDER}</xs:sequence>
        <xs:attribute name='n' default='0'/></xs:complexType></xs:element>
        </xs:sequence><xs:attribute name='day'/></xs:complexType></xs:element>"
    );
    Scene::new(script).with("b.xsd", schema(&batch)).with("o.xsd", schema(ORDER)).with("b.xml", BATCH)
}

#[test]
fn the_first_value_is_that_of_the_field() {
    let absolute = "/B/G/O/Q /B/*/O/@cur /B/@day /B/G/@n";
    for (how, own) in [
        ("--schema b.xsd --record O", "@cur Q ."),
        ("--schema b.xsd", ". G/O/@cur"),
        ("--well-formed-only --record O", "@cur Q . G/O/@cur /B/G/@none /O/Q /B/G/O/none"),
    ] {
        let paths = format!("{own} {absolute}");
        let fields: String = paths.split(' ').map(|path| format!(" --field {path}={path}")).collect();
        let script = format!("var got = '{paths}'.split(' ').map(path => select(path)[0] ?? null)");
        let line =
            format!("validate b.xml {how}{fields} --script rules.js --outputs got --output passed.jsonl");
        let run = scene(&script).command(&line, 0);
        assert!(!run.passed.is_empty());
        for row in run.passed {
            let fields: serde_json::Value = paths.split(' ').map(|path| row[path].clone()).collect();
            assert_eq!(row["got"], fields, "{how}");
        }
    }
}

#[test]
fn a_record_has_its_defaults_and_its_start_tags_on_a_replay_too() {
    let stages = "--schema b.xsd --script rules.js --output passed.jsonl";
    let scene = scene("throw 0");
    scene.command(&format!("validate b.xml --record O {stages} --rejects rejects.csv"), 1);
    let script = "var got = ['/B/G/@n', '@cur', '/B/G/O/Q'].map(it => select(it)).join('/')";
    let line = format!("replay rejects.csv {stages} --outputs got --if-exists append");
    assert_eq!(column(&scene.with("rules.js", script).command(&line, 0).passed, "got"), "1/EUR/1,7 0/USD/7");
}

#[test]
fn a_schema_for_single_records_gives_its_defaults() {
    let stages = "[[stage]]\nname = 'cut'\ntype = 'validate'\nwell-formed-only = true\nrecord = 'O'\n\
                  [[stage]]\nname = 'check'\ntype = 'validate'\nschema = 'o.xsd'";
    let top = format!("input = 'b.xml'\noutput = 'passed.jsonl'\n{stages}");
    let run = scene("var got = select('/B/G/O/@cur') + select('Q')").job(&top, "outputs = ['got']", 0);
    assert_eq!(column(&run.passed, "got"), "EUR1,7 USD7");
}

#[test]
fn a_path_into_the_rest_of_the_envelope_throws() {
    for path in ["/B/H", "/B/H/@x", "/B", "/B/G", "/B/G/P/Q"] {
        let line = "validate b.xml --schema b.xsd --record O --script rules.js --rejects rejects.jsonl";
        let messages = column(&scene(&format!("select('{path}')")).command(line, 1).rejects, "error_message");
        assert_eq!(messages.matches(&format!("take it with --field NAME={path}")).count(), 2, "{messages}");
    }
}
