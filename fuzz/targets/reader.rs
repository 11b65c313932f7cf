//! Any bytes as a document, against the schemas of the benchmarks. The first byte picks one.
#![no_main]

#[allow(dead_code, reason = "only the schemas are needed")]
#[path = "../../benches/workloads/mod.rs"]
mod workloads;

use std::sync::LazyLock;

use xmlgate::xsd::grammar::Grammar;
use xmlgate::xsd::schema::Level;
use xmlgate_fuzz::{assert_same_both_ways, file, grammar};

static GRAMMARS: LazyLock<Vec<Grammar>> = LazyLock::new(|| {
    let compile =
        |shape: &workloads::Shape| grammar(file("shape.xsd", shape.schema().as_bytes()), Level::Strict);
    workloads::SHAPES.iter().map(|shape| compile(shape).unwrap()).collect()
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if let [choice, document @ ..] = input {
        assert_same_both_ways(&GRAMMARS[usize::from(*choice) % GRAMMARS.len()], document);
    }
});
