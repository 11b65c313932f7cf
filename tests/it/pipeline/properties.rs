//! The result of a run depends only on its documents.

use proptest::prelude::*;

use super::*;
use crate::support::seeded;

const HINT: &str = "xmlns:s='http://www.w3.org/2001/XMLSchema-instance' s:noNamespaceSchemaLocation";

/// Documents of all verdicts and very different sizes, for two schemas and one that is missing.
fn documents(seed: u64) -> Vec<String> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let count = rng.usize(60..120);
    let document = |_| {
        let schema = rng.choice(["qty", "qty", "wide", "gone"]).unwrap();
        let value = rng.choice(["1", "1", " 2\r\n", "10", "100", "é", "&", "<a/>"]).unwrap();
        let size = if rng.u8(..20) == 0 { 100_000 } else { rng.usize(..50) };
        padded(&format!("\n<qty {HINT}='../{schema}.xsd'>{value}</qty>"), size)
    };
    (0..count).map(document).collect()
}

fn site_of(documents: &[String], encode: impl Fn(&str) -> Vec<u8>) -> Site {
    let site = Site::new("");
    site.write("wide.xsd", SCHEMA.replace("\"9\"", "\"99\""));
    documents.iter().enumerate().for_each(|(at, text)| site.write(&format!("in/{at:03}.xml"), encode(text)));
    site
}

proptest! {
    #![proptest_config(seeded(3))]

    #[test]
    fn threads_and_the_cache_change_nothing_and_keep_the_order(seed: u64) {
        let site = site_of(&documents(seed), |text| text.into());
        let run = |flags: &str| {
            let words = format!("validate in --format json --output to/o.csv --rejects to/r.jsonl --if-exists overwrite {flags}");
            let (printed, mut written) = (site.run(&words, 1).out, tree(&site, "to"));
            let mut rejects = site.lines("to/r.jsonl");
            for details in rejects.iter_mut().map(|reject| &mut reject["error_details"]) {
                (details["run"], details["time"]) = (Value::Null, Value::Null);
            }
            written.remove("r.jsonl");
            (printed, written, rejects)
        };
        let alone = run("--threads 1");
        prop_assert!(column(&json_lines(&alone.0), "source").is_sorted());
        for flags in ["--threads 2", "--threads 16", "--threads 1 --grammar-cache 0", "--threads 5 --grammar-cache 1"] {
            prop_assert!(run(flags) == alone, "{flags}");
        }
    }

    #[test]
    fn any_cells_that_a_csv_writer_has_quoted_come_out_as_they_went_in(seed: u64) {
        let (site, mut rng) = (Site::new(""), fastrand::Rng::with_seed(seed));
        let mut cell = || (0..rng.usize(..400)).map(|_| *rng.choice(&['"', ',', '\r', '\n', ' ', 'é']).unwrap()).collect();
        let rows: Vec<[String; 3]> = (0..2000).map(|_| [cell(), GOOD.into(), cell()]).collect();
        let mut table = csv::Writer::from_path(site.path("t.csv")).unwrap();
        table.write_record(["a", "xml", "b"]).unwrap();
        rows.iter().for_each(|row| table.write_record(row).unwrap());
        table.flush().unwrap();
        validate(&site, "t.csv --column xml --output o.csv", 0);
        prop_assert!(site.read("o.csv") == site.read("t.csv"));
    }

    #[test]
    fn stray_quotes_lose_no_text(seed: u64) {
        let (site, mut rng) = (Site::new(""), fastrand::Rng::with_seed(seed));
        let text: String = (0..20_000).map(|_| *rng.choice(&['"', '"', ',', '\n', '7', '7']).unwrap()).collect();
        site.write("t.csv", format!("a,xml\n{text}"));
        validate(&site, "t.csv --column xml --rejects r.jsonl", 1);
        let cells = site.lines("r.jsonl").iter().map(|row| format!("{}{}", row["a"], row["xml"])).collect::<String>();
        prop_assert_eq!(cells.matches('7').count(), text.matches('7').count());
    }

    #[test]
    fn the_encoding_changes_nothing(seed: u64) {
        let documents = documents(seed);
        let run = |encode: &dyn Fn(&str) -> Vec<u8>| {
            let declared = |text: &str| encode(&format!("\n{text}"));
            site_of(&documents, declared).run("validate in --format json", 1).out
        };
        let plain = run(&|text| text.into());
        let latin = |text: &str| {
            encoding_rs::WINDOWS_1252.encode(&format!("<?xml version='1.0' encoding='ISO-8859-1'?>{text}")).0.into()
        };
        prop_assert_eq!(&run(&utf16), &plain);
        prop_assert_eq!(&run(&latin), &plain);
    }

    #[test]
    fn rows_read_are_passed_plus_rejected_plus_skipped_however_the_run_ends(seed: u64) {
        let documents = documents(seed);
        let site = site_of(&documents, |text| text.into());
        site.write("skip.js", "if (/7\\.xml$/.test(source)) trans_Status = SKIP_TRANSFORMATION;");
        let script = if cfg!(feature = "script") { "--script skip.js" } else { "" };
        for (index, (flags, code)) in [("", 1), ("--max-rows 40", 1), ("--max-rejects 9", 3), ("--on-fatal fatal", 3)].iter().enumerate() {
            let targets = format!("--output o{index}.jsonl --rejects r{index}.jsonl --log log.jsonl");
            let ran = site.run(&format!("validate in --format json --threads 3 {script} {targets} {flags}"), *code);
            let (routes, end) = (column(&json_lines(&ran.out), "route"), site.lines("log.jsonl").pop().unwrap());
            let counts = ["passed", "rejected", "skipped"].map(|route| routes.iter().filter(|it| *it == route).count());
            let logged = ["passed", "rejected", "skipped", "read"].map(|key| end["event"][key].as_u64().unwrap() as usize);
            prop_assert_eq!(logged, [counts[0], counts[1], counts[2], counts.iter().sum()]);
            prop_assert_eq!(site.lines(&format!("r{index}.jsonl")).len(), counts[1]);
            if *code == 1 {
                prop_assert_eq!(site.lines(&format!("o{index}.jsonl")).len(), counts[0]);
            }
            prop_assert!(index > 0 || routes.len() == documents.len());
        }
    }
}

#[test]
fn many_rows_of_a_table_keep_their_order_on_many_threads() {
    let site = Site::new("");
    let rows: Vec<_> =
        (0..5_000).map(|id| format!("{id},{}\n", if id % 7 == 0 { BAD } else { GOOD })).collect();
    site.write("t.csv", format!("id,xml\n{}", rows.concat()));
    validate(&site, "t.csv --column xml --threads 8 --output o.csv --rejects r.csv", 1);
    for (table, is_rejected) in [("o.csv", false), ("r.csv", true)] {
        let expected = (0..5_000).filter(|id| (id % 7 == 0) == is_rejected).map(|id| id.to_string());
        assert!(expected.eq(column(&csv_rows(&site, table), "id")));
    }
}
