//! Any bytes as a Schematron rule set, and after a NUL a document for it.
#![no_main]

use xmlgate::engine::Level;
use xmlgate::{Limits, Validator, ValidatorOptions};
use xmlgate_fuzz::{file, halves};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let (rules, document) = halves(input);
    // The rules must not lead the loader to other files of the machine.
    if ["href", "doc", "&"].iter().any(|word| rules.windows(word.len()).any(|it| it == word.as_bytes())) {
        return;
    }
    let (schematron, limits) =
        (vec![file("fuzz.sch", rules)], Limits { max_rule_steps: 200_000, ..Limits::default() });
    let load = |level| {
        Validator::new(ValidatorOptions {
            schematron: schematron.clone(),
            level,
            limits,
            ..Default::default()
        })
    };
    match load(Level::Default) {
        Ok(validator) => {
            let (first, second) = (validator.validate(document), validator.validate(document));
            assert!(first.messages.iter().all(|message| message.id != "internal.panic"));
            assert_eq!(first.verdict, second.verdict, "what a thread keeps has changed a verdict");
        }
        Err(error) => assert!(error.messages[0].id != "internal.panic" && load(Level::Strict).is_err()),
    }
});
