//! Any text as an external DTD, and after a NUL as each module that it names.
#![no_main]

use xmlgate::xml::ExternalDtd;
use xmlgate_fuzz::{halves, limits};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let (main, module) = halves(input);
    let file = |bytes| Ok(("a.dtd".into(), String::from_utf8_lossy(bytes).into_owned()));
    ExternalDtd::load(file(main), &|_, _| file(module), &limits());
});
