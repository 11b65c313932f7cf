//! Any bytes as a node configuration. An error names its line, and the kind of line end changes nothing.
#![no_main]

use xmlgate::rows::dataset::Configuration;
use xmlgate_fuzz::file;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let load = |bytes: &[u8]| Configuration::load(&file("fuzz.apt", bytes));
    let loaded = load(input);
    match &loaded {
        Ok(configuration) => assert!(!configuration.nodes.is_empty()),
        Err(fault) => {
            let line = fault.text.split_once("fuzz.apt:").unwrap().1.split(':').next().unwrap();
            assert!((1..=input.len() + 1).contains(&line.parse().unwrap()), "{fault}");
        }
    }
    if let Some(text) = str::from_utf8(input).ok().filter(|text| !text.contains('\r')) {
        assert_eq!(load(text.replace('\n', "\r\n").as_bytes()), loaded);
    }
});
