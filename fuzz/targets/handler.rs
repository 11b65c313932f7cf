//! Any bytes as a message handler. One that loads must load the same after it is saved.
#![no_main]

use xmlgate::log::Handler;
use xmlgate_fuzz::file;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let path = file("fuzz.msh", input);
    if let Ok(handler) = Handler::load(&path) {
        handler.save().unwrap();
        let rules = |handler: &Handler| handler.rules().cloned().collect::<Vec<_>>();
        assert_eq!(rules(&Handler::load(&path).unwrap()), rules(&handler));
    }
});
