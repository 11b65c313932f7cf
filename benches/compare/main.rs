//! Whole processes, side by side with libxml2 and expat: `cargo bench --bench compare [-- PART]`.
//!
//! Prints the tables of docs/performance.md. Needs `xmllint`, `xmlwf` and `taskset` on the path.

mod bench;
mod features;
#[path = "../workloads/mod.rs"]
mod workloads;

use bench::{Bench, LARGE, row};
use workloads::SHAPES;

type Part = fn(&Bench);

fn main() {
    let wanted: Vec<String> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let bench = Bench::new();
    let parts: [(&str, Part); 6] = [
        ("shapes", shapes),
        ("spellings", spellings),
        ("batches", features::batches),
        ("tables", features::tables),
        ("options", features::options),
        ("split", features::split),
    ];
    for (name, part) in parts {
        if wanted.is_empty() || wanted.iter().any(|wanted| wanted == name) {
            part(&bench);
            println!();
        }
    }
}

/// One large document of each shape.
fn shapes(bench: &Bench) {
    bench::header(&["document", "MB/s", "times xmllint", "well-formed only, times xmlwf"]);
    for shape in SHAPES {
        bench.write("shape.xsd", shape.schema());
        let size = bench.write("shape.xml", shape.document(LARGE, 1));
        let [ours, streaming, on_tree, alone, expat] = bench.race([
            "xmlgate validate --schema shape.xsd shape.xml",
            "xmllint --noout --sax --schema shape.xsd shape.xml",
            "xmllint --noout --schema shape.xsd shape.xml",
            "xmlgate validate --well-formed-only shape.xml",
            "xmlwf -n shape.xml",
        ]);
        row(shape.name, &[size / 1e6 / ours, streaming.min(on_tree) / ours, expat / alone]);
    }
}

/// The same document as other producers write it.
fn spellings(bench: &Bench) {
    let text = SHAPES[0].document(LARGE, 2);
    let western = text.replace("freight", "Fräulein").replace("depot", "dépôt");
    let words = ["freight", "north", "invoice", "paper", "March", "supply", "depot", "rent", "steel", "fee"];
    let cyrillic = words.iter().fold(text.clone(), |text, word| text.replace(word, &"ж".repeat(word.len())));
    let latin1 =
        "<?xml version='1.0' encoding='ISO-8859-1'?>".chars().chain(western.chars()).map(|c| c as u8);
    let utf16 = [0xfeff].into_iter().chain(western.encode_utf16()).flat_map(u16::to_le_bytes);
    bench.write("shape.xsd", SHAPES[0].schema());
    bench::header(&["payments, written as", "MB/s", "times xmllint"]);
    for (name, bytes) in [
        ("UTF-16", utf16.collect()),
        ("ISO-8859-1", latin1.collect()),
        ("text that is mostly not ASCII", cyrillic.into_bytes()),
        ("no indentation", text.lines().map(str::trim_start).collect::<String>().into_bytes()),
    ] {
        let size = bench.write("shape.xml", bytes);
        let [ours, theirs] = bench.race([
            "xmlgate validate --schema shape.xsd shape.xml",
            "xmllint --noout --sax --schema shape.xsd shape.xml",
        ]);
        row(name, &[size / 1e6 / ours, theirs / ours]);
    }
}
