//! Any bytes as a compressed file, an archive, a signed file, a PDF or base64.
#![no_main]

use std::io::Cursor;
use std::path::Path;

use xmlgate::unpack::{Format, Nesting, base64, collect};
use xmlgate_fuzz::limits;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let (name, limits) = (Path::new("input"), limits());
    let most = input.len() * limits.max_archive_expansion;
    _ = base64::decode(input);
    if let Format::Wrapped(wrapper) = Format::of(input, name) {
        let nesting = Nesting::default().enter(Some(input.len() as u64), &limits).unwrap();
        assert!(wrapper.open(input, nesting, &limits).map_or(0, |inner| inner.len()) <= most);
    } else if let Ok(Some(files)) =
        collect(Cursor::new(input), name, |path| !Format::is_archive_name(path), &limits)
    {
        assert!(files.iter().all(|(path, bytes)| path.starts_with(name) && bytes.len() <= most));
    }
});
