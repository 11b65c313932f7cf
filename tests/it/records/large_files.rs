//! Files that are too large for memory, and are read several times where they lie.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Seek, SeekFrom, Write};
use std::process::Stdio;
use std::time::Duration;

use super::{BAD, BATCH_XSD, GOOD, TO_FOLDER, TO_TABLE, batch, column, order, site};
use crate::engine::xsd;
use crate::support::{Ran, Site};

/// 25,000 orders, of which the eighth is bad.
fn orders() -> Vec<String> {
    (0..25_000).map(|id| order(&format!("id='{id}'"), if id == 7 { BAD } else { GOOD })).collect()
}

/// Writes `digit` over the total of the last order of `in.xml`.
fn change_last_total(site: &Site, digit: &str) {
    let mut file = File::options().write(true).open(site.path("in.xml")).unwrap();
    file.seek(SeekFrom::End(-("1</Total></Order>\n</Orders>".len() as i64))).unwrap();
    file.write_all(digit.as_bytes()).unwrap();
}

/// Does `change` while the run is held up early in its second pass, by a reader of its rows that waits.
fn changed_between_passes(change: impl FnOnce(&Site), code: i32) -> (Site, Ran) {
    let site = site(BATCH_XSD, batch(&orders()));
    let mut command = site.command(&format!("{TO_TABLE} --format json --threads 1"));
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut rows = BufReader::new(child.stdout.take().unwrap()).lines();
    rows.next().unwrap().unwrap();
    change(&site);
    rows.for_each(drop);
    (site, Ran::ended(child, code))
}

#[test]
fn what_is_left_is_validated_too() {
    let mut orders = orders();
    let whole = site(BATCH_XSD, batch(&orders));
    whole.run(TO_FOLDER, 1).says("25000 read, 24999 passed");
    assert!(whole.read("ok/in.xml") == batch(&orders).replace(&orders[7], ""));

    orders.push(order("id='last' replaces='7'", GOOD));
    let whole = site(BATCH_XSD, batch(&orders));
    whole.run(TO_FOLDER, 1).says("1 read, 0 passed").says("record.rest-invalid");
    assert!(whole.read("bad.jsonl.files/in.xml") == batch(&orders));
}

#[test]
fn records_that_are_only_counted_still_count_one_by_one() {
    let site = site(BATCH_XSD, batch(&orders()));
    let count = "validate in.xml --schema s.xsd --record Order";
    site.run(&format!("{count} --max-rows 20"), 1).says("20 read, 19 passed");
    site.run(&format!("{count} --max-reject-percent 1 --min-rows 50"), 3).says("1 of 50 rows");
    assert_eq!(site.run(&format!("{count} --format json"), 1).out.lines().count(), 25_000);
}

#[test]
fn a_hint_near_the_end_starts_the_first_pass_again() {
    let any = "<xs:any processContents='lax' maxOccurs='unbounded'/>";
    let root = format!(
        "<xs:element name='r'><xs:complexType><xs:sequence>{any}</xs:sequence></xs:complexType></xs:element>"
    );
    let last = "<v xsi:schemaLocation='urn:v v.xsd'>1</v>";
    let start = "<r:r xmlns:r='urn:r' xmlns='urn:v' xmlns:xsi='http://www.w3.org/2001/XMLSchema-instance' xsi:schemaLocation='urn:r s.xsd'>";
    let document = format!("{start}<v>x</v>{}{last}</r:r>", "<v>1</v>".repeat(150_000));
    let site = site(&xsd("urn:r", &root), &document);
    site.write("v.xsd", xsd("urn:v", "<xs:element name='v' type='xs:int'/>"));
    site.run("validate in.xml --record v --output ok", 1).says("150001 passed, 1 rejected");
    assert!(site.read("ok/in.xml") == document.replace("<v>x</v>", ""));
}

#[test]
fn a_file_that_is_replaced_or_added_to_between_the_passes_is_split_as_it_was() {
    let replace = |site: &Site| {
        fs::remove_file(site.path("in.xml")).unwrap();
        site.write("in.xml", "<other/>");
    };
    let add = |site: &Site| {
        File::options().append(true).open(site.path("in.xml")).unwrap().write_all(b"<more/>").unwrap();
    };
    for (site, ran) in [changed_between_passes(replace, 1), changed_between_passes(add, 1)] {
        ran.says("24999 passed");
        assert_eq!(site.lines("ok.jsonl").len(), 24_999);
    }
}

#[test]
fn a_change_after_records_have_gone_on_ends_the_run_and_publishes_none() {
    let cut = |site: &Site| {
        File::options().write(true).open(site.path("in.xml")).unwrap().set_len(1 << 20).unwrap();
    };
    for (site, ran) in
        [changed_between_passes(|site| change_last_total(site, "x"), 4), changed_between_passes(cut, 4)]
    {
        ran.says("cannot read in.xml to its end").says("it was changed while it was read");
        assert!(!site.path("ok.jsonl").exists());
    }
}

#[test]
fn what_passes_to_a_folder_is_what_was_validated_while_the_file_keeps_changing() {
    let (all_good, one_bad) = (batch(&orders()[8..]), batch(&orders()));
    for (document, options) in
        [(&all_good, "--record Order"), (&one_bad, "--record Order"), (&all_good, "--fill-defaults")]
    {
        let site = site(BATCH_XSD, document);
        let words =
            format!("validate in.xml in.xml in.xml --schema s.xsd --output ok --rejects bad.jsonl {options}");
        let output = std::thread::scope(|scope| {
            let run = scope.spawn(|| site.command(&words).output().unwrap());
            for digit in ["x", "1"].iter().cycle().take_while(|_| !run.is_finished()) {
                change_last_total(&site, digit);
                std::thread::sleep(Duration::from_micros(300));
            }
            run.join().unwrap()
        });
        assert!(matches!(output.status.code(), Some(0 | 1)), "{output:?}");
        let passed: Vec<_> = fs::read_dir(site.path("ok")).unwrap().map(|it| it.unwrap().path()).collect();
        assert!(passed.iter().all(|file| !fs::read_to_string(file).unwrap().contains("<Total>x")));
        let (records, codes) =
            (column(&site, "bad.jsonl", "record"), column(&site, "bad.jsonl", "error_codes"));
        assert_eq!(passed.len() + records.matches("null").count(), 3, "{codes}");
    }
}

/// The values are 40 MB in all, and `ulimit -d` bounds the heap at 30 MB.
#[cfg(target_os = "linux")]
#[test]
fn values_that_records_wait_for_take_no_memory() {
    let groups = (0..40_000).map(|number| format!("<g><r/><h>{number:01000}</h></g>"));
    let site = site("", format!("<b>{}</b>", groups.collect::<String>()));
    let words = "validate in.xml --well-formed-only --record r --field h=/b/g/h --threads 1 --output ok.csv";
    let line = format!("ulimit -d 30000 && exec '{}' {words}", env!("CARGO_BIN_EXE_xmlgate"));
    Ran::of(std::process::Command::new("sh").args(["-c", &line]).current_dir(site.path("")), 0);
    let written = site.read("ok.csv");
    let values = written.lines().skip(1).map(|line| line.split(',').nth(2).unwrap().parse::<u32>().unwrap());
    assert!(values.eq(0..40_000));
}
