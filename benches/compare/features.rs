//! Batches, tables and options, through the command line, a job and the library.

use std::fs::File;
use std::io::Write;

use xmlgate::engine::Validator;

use crate::bench::{Bench, LARGE, header, row, time_here};
use crate::workloads::SHAPES;

const FILES: usize = 10_000;
const ROWS: usize = 300_000;

fn job(bench: &Bench, input: &str) -> &'static str {
    let stage =
        "[[stage]]\nname = 'check'\ntype = 'validate'\nschema = ['shape.xsd']\nrejects = 'out/rejects.jsonl'";
    bench.write("job.toml", format!("name = 'bench'\ninput = ['{input}']\nlog = 'out/log.jsonl'\n{stage}\n"));
    "xmlgate run job.toml"
}

/// Files of 10 KB.
pub fn batches(bench: &Bench) {
    bench.write("shape.xsd", SHAPES[0].schema());
    for number in 0..FILES {
        let text = SHAPES[0].document(10_000, number as u64);
        let text =
            text.replacen("<file ", r#"<file xsi:schemaLocation="urn:xmlgate:bench ../shape.xsd" "#, 1);
        bench.write(&format!("bad/{number:05}.xml"), text.replacen("<Booked>", "<Booked>x", 1));
        bench.write(&format!("good/{number:05}.xml"), text);
    }
    let [one, two, hinted, theirs, bad, their_bad] = bench.race([
        "xmlgate validate --schema shape.xsd good",
        "xmlgate validate --schema shape.xsd good --threads 2",
        "xmlgate validate good",
        "xmllint --noout --sax --schema shape.xsd good/*",
        "xmlgate validate --schema shape.xsd bad --rejects out/rejects.jsonl => 1",
        "xmllint --noout --sax --schema shape.xsd bad/* => 3",
    ]);
    header(&["10,000 files of 10 KB", "ms", "ratio"]);
    row("one core; times xmllint", &[one * 1e3, theirs / one]);
    row("two cores; times one core", &[two * 1e3, one / two]);
    row("schema by each file's hint; time against `--schema`", &[hinted * 1e3, hinted / one]);
    row("all invalid, rejects written; times xmllint", &[bad * 1e3, their_bad / bad]);

    bench.write("large.xml", SHAPES[0].document(LARGE, 3));
    println!();
    header(&["ms, start-up and compilation included", "command line", "job", "library"]);
    for (name, input) in
        [("one file of 10 KB", "good/00000.xml"), ("10,000 of them", "good"), ("one of 40 MB", "large.xml")]
    {
        let [flags, job] =
            bench.race([&format!("xmlgate validate --schema shape.xsd {input}"), job(bench, input)]);
        let files = if input == "good" { bench.files(input) } else { vec![input.into()] };
        let library = time_here(|| {
            let validator = Validator::from_schema(bench.path("shape.xsd")).unwrap();
            assert!(files.iter().all(|file| validator.is_valid(&bench.path("").join(file))));
        });
        row(name, &[flags * 1e3, job * 1e3, library * 1e3]);
    }
}

/// Documents of about 300 bytes in a column.
pub fn tables(bench: &Bench) {
    bench.write("shape.xsd", SHAPES[0].schema());
    let mut lines = String::new();
    for number in 0..ROWS {
        let document = SHAPES[0]
            .document(1, number as u64)
            .replace(r#" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance""#, "");
        let document: String = document.lines().map(str::trim_start).collect();
        lines += &format!("{}\n", serde_json::json!({ "id": number, "xml": document }));
    }
    bench.write("rows.jsonl", lines);
    bench.write("rule.js", "if (id < 0) trans_Status = SKIP_TRANSFORMATION;");
    let validate = "xmlgate validate --schema shape.xsd --column xml";
    for table in ["rows.csv", "rows.parquet", "rows.ds"] {
        bench.time(&format!("{validate} rows.jsonl --output {table}"));
    }
    header(&[
        "thousand rows a second",
        "read",
        "read, and written in the same format",
        "read, with a one-line script",
    ]);
    for (name, format) in
        [("JSON Lines", "jsonl"), ("CSV", "csv"), ("Parquet", "parquet"), ("data set", "ds")]
    {
        let read = format!("{validate} rows.{format}");
        let times = bench.race([
            &read,
            &format!("{read} --output out/rows.{format}"),
            &format!("{read} --script rule.js"),
        ]);
        row(name, &times.map(|seconds| ROWS as f64 / 1e3 / seconds));
    }
}

/// What each option adds to a plain run on one large file.
pub fn options(bench: &Bench) {
    let text = SHAPES[0].document(LARGE, 4);
    bench.write("shape.xsd", SHAPES[0].schema());
    bench.write("flawed.xml", text.replacen("<Booked>", "<Booked>x", 6));
    bench.write("large.xml", text);
    let plain = "xmlgate validate --schema shape.xsd";
    header(&["one file of 40 MB", "ms", "less a synced copy if it writes, against the plain run"]);
    for (name, options) in [
        ("`--output DIR`", "large.xml --output out/passed"),
        ("`--field`, twice", "large.xml --field n=record/Number --field c=record/Amount/@currency"),
        ("`--fill-defaults`, one for each record", "large.xml --fill-defaults --output out/passed"),
        (
            "`--record`, six of them bad, to a folder",
            "flawed.xml --record record --output out/passed --rejects out/bad.jsonl => 1",
        ),
        (
            "`--record` and `--field`, to Parquet",
            "large.xml --record record --field n=Number --output out/passed.parquet",
        ),
        ("the same, to a data set", "large.xml --record record --field n=Number --output out/passed.ds"),
    ] {
        let copy = "dd if=large.xml of=out/copy bs=1M conv=fsync";
        let [plain, copy, ours] =
            bench.race([&format!("{plain} large.xml"), copy, &format!("{plain} {options}")]);
        row(name, &[ours * 1e3, (ours - if options.contains("--output") { copy } else { 0.0 }) / plain]);
    }
}

/// A file of 2 GB with six bad records. With its copy, it needs 6 GB of disk.
pub fn split(bench: &Bench) {
    let text = SHAPES[0].document(LARGE, 4);
    let (start, records) = text.trim_end_matches("</file>\n").split_once('\n').unwrap();
    let flawed = records.replacen("<Booked>", "<Booked>x", 1);
    bench.write("shape.xsd", SHAPES[0].schema());
    for (name, bad) in [("good.xml", 0), ("flawed.xml", 6)] {
        let mut file = File::create(bench.path(name)).unwrap();
        let pieces = (0..50).map(|at| if at % 8 == 7 && at / 8 < bad { &flawed } else { records });
        let mut all = [start].into_iter().chain(pieces).chain(["</file>"]);
        all.try_for_each(|piece| file.write_all(piece.as_bytes())).and_then(|()| file.sync_all()).unwrap();
    }
    let split = "xmlgate validate --schema shape.xsd flawed.xml --record record --rejects out/bad.jsonl";
    let [plain, copy, two, one, counted] = bench.race([
        "xmlgate validate --schema shape.xsd good.xml",
        "dd if=good.xml of=out/copy bs=1M conv=fsync",
        &format!("{split} --output out/passed --threads 2 => 1"),
        &format!("{split} --output out/passed => 1"),
        &format!("{split} => 1"),
    ]);
    header(&["one file of 2 GB", "seconds", "against validating it"]);
    for (name, seconds) in [
        ("validating it", plain),
        ("a synced copy", copy),
        ("a split to a folder, on two cores", two),
        ("the same on one", one),
        ("only its rejects", counted),
    ] {
        row(name, &[seconds, seconds / plain]);
    }
}
