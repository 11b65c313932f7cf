//! Any bytes as the descriptor of the segment files in `fixtures/`. It gives an error, or the rows that it lists.
#![no_main]

use std::path::{Component, Path};
use std::sync::Once;

use xmlgate::rows::dataset::{Dataset, DumpOptions};
use xmlgate_fuzz::file;

const PARTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../fixtures/datasets/version-1/orders.ds.parts");

fn copy_parts(to: &Path) {
    std::fs::create_dir(to).unwrap();
    for part in std::fs::read_dir(PARTS).unwrap().flatten() {
        std::fs::copy(part.path(), to.join(part.file_name())).unwrap();
    }
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    static COPIED: Once = Once::new();
    let path = file("orders.ds", input);
    COPIED.call_once(|| copy_parts(&path.with_added_extension("parts")));
    let Ok(dataset) = Dataset::open(&path) else { return };
    // The descriptor must not lead the reader to other files of the machine.
    let mut steps = dataset.descriptor.files().flat_map(|(_, file)| file.path.components());
    if steps.any(|step| !matches!(step, Component::Normal(_))) {
        return;
    }
    let (faults, mut rows) = (dataset.faults(), Vec::new());
    if dataset.dump(&DumpOptions::default(), &mut rows).is_ok() {
        assert_eq!(faults, []);
        assert_eq!(rows.iter().filter(|&&byte| byte == b'\n').count() as u64, dataset.descriptor.rows());
    }
});
