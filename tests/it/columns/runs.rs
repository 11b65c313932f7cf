//! Typed columns on their way to each kind of table, to the rejects, and back.

use serde_json::json;

use super::{ENTRIES, STATEMENT, bank, column};
use crate::support::Site;

const FIELDS: &str =
    "--all-fields --field account=../Account --field balances=/Report/Statement/Balance --field sum=Amount";

#[test]
fn rejects_keep_text_and_a_replay_gives_the_rows_of_a_run_on_the_mended_file() {
    for rejects in ["bad.csv", "bad.jsonl"] {
        let site = bank();
        site.run(&format!("{ENTRIES} {FIELDS} --time-zone +02:00 --output out.jsonl --rejects {rejects}"), 1);
        if rejects.ends_with("jsonl") {
            let reject = &site.lines(rejects)[0];
            assert_eq!((&reject["sum"], reject.get("Booked")), (&json!("-119,90"), None));
        }
        let mend = |text: &str| {
            text.replace(">-119,90</Amount>", ">-119.90</Amount>")
                .replace("05</Booked>", "05</Booked><Accepted>2027-01-05T12:00:00</Accepted>")
        };
        site.write(rejects, mend(&site.read(rejects)));
        site.run(&format!("replay {rejects} --schema s.xsd --output out.jsonl --if-exists append"), 0);
        site.write("in.xml", mend(STATEMENT));
        site.run(&format!("{ENTRIES} {FIELDS} --time-zone +02:00 --output mended.jsonl"), 0);
        assert_eq!(site.read("out.jsonl").lines().nth(2), site.read("mended.jsonl").lines().nth(1));
        assert_eq!(site.lines("out.jsonl")[2]["Accepted"], "2027-01-05T10:00:00Z");
    }
}

/// Two statements with many entries, of which a few are invalid.
fn many(site: &Site) {
    let entry = |at: usize| {
        let amount = if [3, 5, 300].contains(&at) { "x".into() } else { format!("{at}.5") };
        format!(
            "<Entry reference='{at}'><Amount>{amount}</Amount><Booked>2027-01-04</Booked>{}</Entry>",
            "<Note>n</Note>".repeat(at % 3)
        )
    };
    let statement = |name: &str| {
        format!("<Statement><Account>{name}</Account>{}</Statement>", (0..320).map(entry).collect::<String>())
    };
    site.write(
        "in.xml",
        format!("<Report xmlns='urn:example:bank'>{}{}</Report>", statement("a"), statement("b")),
    );
}

#[test]
fn records_that_travel_together_give_the_same_table_as_one_by_one() {
    let site = bank();
    many(&site);
    let formats = if cfg!(all(feature = "parquet", feature = "script")) {
        &["jsonl", "csv", "parquet", "ds"][..]
    } else {
        &["jsonl", "csv"]
    };
    for options in [FIELDS, "--field id=@reference --field n:int=count(Note) --output-columns n,record,id"] {
        for format in formats {
            // With a limit on the rows, each record travels alone.
            let [together, alone] = [("a", ""), ("b", "--max-rows 9999")].map(|(name, limit)| {
                site.run(
                    &format!("{ENTRIES} {options} {limit} -q --if-exists overwrite --output {name}.{format}"),
                    1,
                );
                match *format {
                    #[cfg(all(feature = "parquet", feature = "script"))]
                    "parquet" | "ds" => super::as_json_lines(&site, &format!("{name}.{format}")),
                    _ => site.read(&format!("{name}.{format}")),
                }
            });
            assert!(together == alone && together.lines().count() >= 634, "{format} {options}");
        }
    }
    assert!(site.read("a.csv").starts_with("n,record,id\n0,1,0\n1,2,1\n"));
}

#[cfg(feature = "parquet")]
#[test]
fn a_run_without_rows_has_the_same_columns() {
    use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;

    let site = bank();
    site.write("malformed.xml", "<Report");
    site.write("none.xml", "<Report xmlns='urn:example:bank'><Statement><Account/></Statement></Report>");
    let columns = |input: &str, code| {
        site.run(
            &format!("validate {input} --schema s.xsd --record Entry {FIELDS} --output {input}.parquet"),
            code,
        );
        let file = std::fs::File::open(site.path(&format!("{input}.parquet"))).unwrap();
        ParquetRecordBatchReaderBuilder::try_new(file).unwrap().schema().fields().clone()
    };
    let full = columns("in.xml", 1);
    for (input, code) in [("malformed.xml", 1), ("none.xml", 0)] {
        assert_eq!(columns(input, code), full, "{input}");
    }
    site.run(&format!("{ENTRIES} {FIELDS} --output none.xml.parquet --if-exists append"), 1);
}

#[test]
fn the_output_has_the_document_only_if_that_is_asked_for() {
    let site = bank();
    site.write("in.jsonl", json!({"id": 7, "xml": STATEMENT}).to_string());
    let names = |line: &str| {
        site.run(&format!("validate {line} --schema s.xsd --record Entry --field day=Booked --output out.csv --if-exists overwrite"), 1);
        site.read("out.csv").lines().next().unwrap().to_owned()
    };
    assert_eq!(names("in.xml --typed"), "source,record,day");
    assert_eq!(names("in.jsonl --column xml --typed"), "id,record,day");
    assert_eq!(names("in.jsonl --column xml --typed --output-columns day,xml"), "day,xml");
    assert!(site.read("out.csv").contains("<Booked>"));
    assert_eq!(
        names("in.xml --typed --output-columns document,day"),
        "document,day,document_file,document_name"
    );
    assert!(site.read("out.csv").contains("<Booked>"));
    site.run(&format!("{ENTRIES} --output-columns Day --field day=Booked --output no.csv"), 2)
        .says("no column `Day`");
    site.run(&format!("{ENTRIES} --all-fields --output folder"), 2).says("are for a table");
}

#[test]
fn the_cases_of_a_stage_share_their_columns() {
    let site = bank();
    site.write("in/1.xml", STATEMENT.replace("119,90", "119.90"));
    site.write("in/2.xml", "<qty>7</qty>");
    let job = "input = 'in'\noutput = 'out.jsonl'\n[[stage]]\nname = 'load'\ntyped = true\n\
        [[stage.case]]\nname = 'bank'\nwhen = '/Report'\nschema = 's.xsd'\nfield = { total = 'sum(.//Entry/Amount)' }\n\
        [[stage.case]]\nname = 'qty'\nschema = 'qty.xsd'\nfield = { total = '.' }";
    site.write("job.toml", job);
    site.run("run job.toml", 0);
    assert_eq!(column(&site, "out.jsonl", "total"), json!([205.6, 7]));
    site.write("job.toml", job.replace("sum(", "exists(").replace("out.jsonl", "other.jsonl"));
    site.run("run job.toml --check", 2)
        .says("the column `total` is boolean by one schema, and int32 by another")
        .says(r#"as in field = { "total:string" = "PATH" }"#);
}

#[cfg(feature = "script")]
#[test]
fn a_script_sees_typed_values() {
    let site = bank();
    site.write(
        "s.js",
        "var got = [Amount.value * 2, Note.length, reversal].join(); if (reversal) throw 'no'",
    );
    site.run(
        &format!("{ENTRIES} {FIELDS} --script s.js --outputs got --output out.jsonl --rejects bad.jsonl"),
        1,
    );
    assert_eq!(column(&site, "out.jsonl", "got"), json!(["500,2,false"]));
    assert_eq!(column(&site, "bad.jsonl", "sum"), json!(["-119,90", "75.5"]));
}
