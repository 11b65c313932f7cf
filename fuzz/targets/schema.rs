//! Any bytes as a schema, and after a NUL a document for it.
#![no_main]

use xmlgate::xsd::schema::Level;
use xmlgate_fuzz::{assert_same_both_ways, file, grammar, halves};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let (schema, document) = halves(input);
    // The schema must not lead the loader to other files of the machine.
    if schema.windows("chemaLocation".len()).any(|word| word == b"chemaLocation") {
        return;
    }
    let schema = file("fuzz.xsd", schema);
    let strict = grammar(schema.clone(), Level::Strict);
    match grammar(schema, Level::Default) {
        Some(grammar) => assert_same_both_ways(&grammar, document),
        None => assert!(strict.is_none(), "Strict loads what Default does not"),
    }
});
