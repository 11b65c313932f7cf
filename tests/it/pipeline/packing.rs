//! Compressed files and archives.

use super::*;

pub fn fixture(name: &str) -> Vec<u8> {
    fs::read(format!("{}/fixtures/arrivals/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn bzip2(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut packer = bzip2::write::BzEncoder::new(Vec::new(), Default::default());
    packer.write_all(bytes.as_ref()).unwrap();
    packer.finish().unwrap()
}

fn tar(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut packer = tar::Builder::new(Vec::new());
    for (name, content) in entries {
        let mut header = tar::Header::new_gnu();
        header.set_size(content.len() as u64);
        packer.append_data(&mut header, name, *content).unwrap();
    }
    packer.into_inner().unwrap()
}

pub fn zip_of(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut packer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in entries {
        packer.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        packer.write_all(content).unwrap();
    }
    packer.finish().unwrap().into_inner()
}

#[test]
fn the_content_says_how_a_file_is_compressed() {
    let site = Site::new("");
    let packed = [
        ("gz", [gzip("<qty>"), gzip("1</qty>")].concat()),
        ("bz2", [bzip2("<qty>"), bzip2("1</qty>")].concat()),
        ("xz", fixture("qty.xml.xz")),
        ("zst", zstd::encode_all(GOOD.as_bytes(), 0).unwrap()),
        ("gzip", gzip(bzip2(GOOD))),
    ];
    for (extension, bytes) in &packed {
        for name in [
            format!("{extension}-1.xml.{extension}"),
            format!("{extension}-2.xml"),
            format!("{extension}-3.gz"),
        ] {
            site.write(&format!("in/{name}"), bytes);
        }
    }
    site.write("in/plain.xml.gz", GOOD);
    site.write("in/notes.txt.gz", gzip("notes"));
    validate(&site, "in --output out", 0).says("16 passed").says("1 other file");
    assert!(tree(&site, "out").values().all(|bytes| bytes == GOOD.as_bytes()));
    #[cfg(unix)]
    shell(&site, "cat in/bz2-2.xml | $X -", 0).says("1 passed");
}

#[test]
fn bytes_after_the_compressed_data_are_a_warning() {
    let site = Site::new("");
    site.write("in/a.xml.gz", [gzip(GOOD), b"\r\n".into()].concat());
    site.write("in/b.tgz", [gzip(tar(&[("b.xml", GOOD.as_bytes())])), b"\n".into()].concat());
    let ran = validate(&site, "in", 0);
    assert_eq!(ran.says("2 passed").err.matches("[row.trailing-bytes]").count(), 2, "{}", ran.err);
}

#[test]
fn archives_within_archives_count_as_folders() {
    let site = Site::new("");
    let long = format!("{}/a.xml", "long".repeat(40));
    let inner = tar(&[(&long, GOOD.as_bytes()), ("._a.xml", b"\0\x05\x16\x07"), ("b.xml.gz", &gzip(BAD))]);
    let outer = zip_of(&[("x/inner.tar.bz2", &bzip2(inner)), ("c.zip", &zip(&[("c.xml", GOOD)]))]);
    for name in ["outer.zip", "misnamed.xml"] {
        site.write(name, &outer);
        let ran = validate(&site, &format!("{name} --output {name}.out"), 1);
        ran.says(&format!("{name}/x/inner.tar.bz2/b.xml.gz:1:1")).says("3 read").says("1 other file");
    }
    assert_eq!(names(&site, "outer.zip.out"), ["c/c.xml", &format!("x/inner/{long}")]);
    site.write("large.zip", fixture("deflate64.zip"));
    site.run("validate large.zip --well-formed-only", 0).says("2 passed");
}

#[test]
fn macos_metadata_in_a_folder_is_left_alone() {
    let site = Site::new(".");
    for name in ["in/._0000.xml", "in/__MACOSX/._0000.xml"] {
        site.write(name, b"\0\x05\x16\x07\0\x02\0\0Mac OS X");
    }
    validate(&site, "in", 0).says("1 read");
}

#[test]
fn a_tar_that_is_cut_anywhere_is_one_reject_with_its_bytes() {
    let site = Site::new("");
    let whole = tar(&[("a.xml", GOOD.as_bytes()), ("b.xml", GOOD.as_bytes())]);
    let mut wrong_sum = gzip(&whole);
    let sum = wrong_sum.len() - 8;
    wrong_sum[sum] ^= 1;
    site.write("in/sum.tar.gz", wrong_sum);
    for cut in [300, 1024, 1100, 1540, 2048] {
        site.write(&format!("in/{cut}.tar"), &whole[..cut]);
    }
    assert_eq!(results(&site, "in --rejects bad", 1), ["row.unreadable"; 6]);
    let mut kept = tree(&site, "bad");
    kept.remove("rejects.jsonl");
    assert_eq!(kept, tree(&site, "in"));
}

#[test]
fn the_limits_hold_for_all_layers_together() {
    let site = Site::new("");
    let large = padded(GOOD, 3 << 20);
    site.write("in/1.xml.gz", gzip(gzip(&large)));
    site.write("in/2.zip", zip_of(&[("inner.zip", &zip(&[("a.xml", &large)]))]));
    site.write("in/3.xml.gz", (0..9).fold(GOOD.into(), |bytes: Vec<u8>, _| gzip(bytes)));
    let expected = ["limit.archive-expansion", "limit.archive-expansion", "limit.archive-depth"];
    assert_eq!(results(&site, "in --rejects bad --max-archive-expansion 2000", 1), expected);
    assert_eq!(names(&site, "bad").len(), 4);
    validate(&site, "in --max-archive-expansion 100000 --max-archive-depth 9", 0);
}

#[test]
fn a_hint_starts_from_its_entry_and_then_from_the_archive() {
    let site = Site::new("");
    let hinted = |location| {
        let xsi = "xmlns:xsi='http://www.w3.org/2001/XMLSchema-instance'";
        format!("<qty {xsi} xsi:noNamespaceSchemaLocation='{location}'>7</qty>")
    };
    let (own, beside, strict) =
        (hinted("../xsd/qty.xsd"), hinted("qty.xsd"), SCHEMA.replace("\"9\"", "\"5\""));
    let entries =
        [("d/a.xml", own.as_bytes()), ("xsd/QTY.xsd", strict.as_bytes()), ("b.xml", beside.as_bytes())];
    site.write("a.zip", zip_of(&entries));
    site.write("b.zip", zip_of(&[("inner.tgz", &gzip(tar(&entries)))]));
    for (name, schema) in [("a.zip", "a.zip/xsd/QTY.xsd"), ("b.zip", "b.zip/inner.tgz/xsd/QTY.xsd")] {
        let ran = site.run(&format!("validate {name} --format json"), 1);
        assert_eq!(results_of(ran.says(schema)), ["xsd.range", "valid"]);
    }
}

#[cfg(unix)]
#[test]
fn a_large_packed_file_is_cut_into_a_table_without_a_copy() {
    let site = Site::new("");
    let batch = format!("<all><qty>1</qty><!--{}--><qty>2</qty></all>", "x".repeat(3 << 20));
    site.write("a.xml.gz", gzip(&batch));
    site.write("a.zip", zip(&[("a.xml", &batch)]));
    for name in ["a.xml.gz", "a.zip"] {
        let options = "--well-formed-only --record qty --field n=. --max-archive-expansion 5000";
        // No file may grow past 1 MiB.
        shell(&site, &format!("ulimit -f 1024; xmlgate validate {name} {options} --output {name}.csv"), 0);
        assert_eq!(column(&csv_rows(&site, &format!("{name}.csv")), "n"), ["1", "2"]);
    }
}
