//! Any bytes as a file of joined documents.
#![no_main]

use xmlgate::unpack::Joined;
use xmlgate::xml::{Input, Reader};
use xmlgate_fuzz::limits;

fn split(file: &[u8]) -> Vec<Vec<u8>> {
    let mut joined = Joined::new(file);
    let next = || {
        let mut document = Vec::new();
        joined.copy_next(&mut document).unwrap().unwrap().map(|_| document)
    };
    std::iter::from_fn(next).collect()
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    assert_eq!(split(input).concat(), input);
    // A well-formed document is never cut, and always ends where the next starts.
    if input.starts_with(b"<")
        && input.is_ascii()
        && !input.contains(&0)
        && !input.contains(&0x1b)
        && Reader::new(Input::Text(&mut &*input), &limits()).finish().is_ok()
    {
        let next = b"<?xml version='1.0'?><a/>";
        assert_eq!(split(&[input, next].concat()), [input, next]);
    }
});
