//! Any text as an XPath expression, and after a NUL a document to run it on.
#![no_main]

use xmlgate::Limits;
use xmlgate::xml::Input;
use xmlgate::xml::dom::Dom;
use xmlgate::xpath::{Compiler, Evaluator, Settings, StaticContext};
use xmlgate_fuzz::halves;

const DOCUMENT: &[u8] =
    b"<?p q?><r xmlns:n='urn:n' a='1'>t<a n='2'><b/>3<!--c--></a><n:b>2027-01-04</n:b>u</r>";

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let (text, document) = halves(input);
    let Ok(text) = str::from_utf8(text) else { return };
    for is_1_0 in [false, true] {
        let (mut compiler, context) =
            (Compiler::default(), StaticContext { is_1_0, is_xslt: true, ..Default::default() });
        let (Ok(value), Ok(test)) = (compiler.compile(text, &context), compiler.compile_test(text, &context))
        else {
            continue;
        };
        let (program, limits) = (compiler.finish(), Limits { max_rule_steps: 200_000, ..Limits::default() });
        let parse =
            |mut bytes: &[u8]| Dom::parse(program.vocabulary().clone(), Input::Bytes(&mut bytes), &limits);
        let dom = parse(document).or_else(|_| parse(DOCUMENT)).unwrap();
        let settings = Settings { limits, ..Settings::default() };
        let (evaluator, root) =
            (Evaluator::new(&program, Some(&dom), &settings), dom.root().child_elements().next());
        let truth = evaluator.evaluate(value, root.map(Into::into)).and_then(|value| value.truth());
        if let (Ok(whole), Ok(short)) = (truth, evaluator.holds(test, root.map(Into::into))) {
            assert_eq!(whole, short, "a test disagrees with the value of its expression");
            evaluator.mismatch(test, root.map(Into::into), !short);
        }
    }
});
