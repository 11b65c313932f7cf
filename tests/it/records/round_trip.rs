//! To run, mend the rejects and replay them gives the same rows as to run on the mended input.

use std::io::Write;
use std::sync::Arc;

use ::parquet::arrow::ArrowWriter;
use ::parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use arrow_array::builder::{Int32Builder, MapBuilder, StringBuilder};
use arrow_array::cast::AsArray;
use arrow_array::types::Int32Type;
use arrow_array::*;
use arrow_schema::Field;
use serde_json::json;

use super::{BATCH_XSD, order};
use crate::support::{Site, gzip, json_lines};

const SOURCES: [&str; 7] = ["in", "in.zip", "in.csv", "in.jsonl", "in.parquet", "paths.csv", "packed"];
const REJECTS: [&str; 6] = ["", ".csv", ".tsv", ".jsonl", ".parquet", ".ds"];
const OUTPUTS: [&str; 5] = ["ok.jsonl", "ok.csv", "ok.parquet", "ok.ds", "ok"];

const WHOLE: &str = "schema = 's.xsd'\nfield = { first = 'Order/Total' }";
const CUT: &str =
    "schema = 's.xsd'\nrecord = 'Order'\nfield = { total = 'Total', sender = '/Orders/Sender' }";
const FILLED: &str =
    "schema = 's.xsd'\nrecord = 'Order'\nfill-defaults = true\nfield = { unit = '@currency' }";
const ONLY_CUT: &str = "well-formed-only = true\nrecord = 'Order'\nfield = { id = '@id' }";
const HEADER: &str = "well-formed-only = true\nfield = { head = 'Sender' }";
const LATER: &str = "schema = 's.xsd'\nfield = { total = '/Orders/Order/Total', count = '/Orders/Count' }";
const PER_RECORD: &str =
    "schema = 'order.xsd'\nfield = { unit = '@currency', total = '/Orders/Order/Total' }";
const RULE: &str = "type = 'script'\nscript = 'rule.js'\noutputs = ['most:number']";
const MARK: &str = "type = 'script'\nscript = 'mark.js'\noutputs = ['mark']";
const STAGES: [&[&str]; 11] = [
    &[WHOLE],
    &[WHOLE, RULE],
    &[CUT],
    &[CUT, RULE],
    &[FILLED, MARK, RULE],
    &[ONLY_CUT, LATER],
    &[ONLY_CUT, MARK, LATER, RULE],
    &[ONLY_CUT, PER_RECORD, RULE],
    &[HEADER, CUT, RULE],
    &[MARK, CUT, RULE],
    &[RULE, WHOLE],
];

/// The second mend leaves a total that the rule forbids.
const MENDS: [(&str, &str); 4] =
    [(">1,5<", ">1.5<"), (">700,5<", ">700.5<"), (">900<", ">9<"), (">x</C", ">3</C")];

fn mended(text: &str) -> String {
    MENDS.iter().fold(text.into(), |text, (old, new)| text.replace(old, new))
}

/// The first document and each first order are good, so that every target gets rows.
fn documents(rng: &mut fastrand::Rng, has_rule: bool) -> Vec<String> {
    let document = |number| {
        let order = |id| {
            let faults = ["2", "1,5", "1,5", "700,5", if has_rule { "900" } else { "3" }, "never"];
            let total = if number == 0 || id == 0 { "1" } else { rng.choice(faults).unwrap() };
            order(&format!("id='{number}-{id}'"), &format!("<Date>2027-01-01</Date><Total>{total}</Total>"))
        };
        let orders: String = (0..3).map(order).collect();
        let count = if number > 0 && rng.u8(..4) == 0 { "x" } else { "3" };
        format!(
            "<Orders xmlns='urn:example:batch'><Sender>00{number}</Sender>\n{orders}<Count>{count}</Count></Orders>"
        )
    };
    (0..5).map(document).collect()
}

fn write_parquet(site: &Site, name: &str, batch: &RecordBatch) {
    let mut writer = ArrowWriter::try_new(Vec::new(), batch.schema(), None).unwrap();
    writer.write(batch).unwrap();
    site.write(name, writer.into_inner().unwrap());
}

/// Writes `documents` as `source`, with further columns of many types, and returns the job's key for their column.
fn write_source(site: &Site, source: &str, documents: &[String]) -> &'static str {
    let numbered = || documents.iter().enumerate();
    let note = |at: usize| [None, Some(""), Some("=1+1"), Some("007"), Some("a,\"b\"\n")][at];
    match source {
        "in" | "paths.csv" => numbered().for_each(|(at, text)| site.write(&format!("in/sub/{at}.xml"), text)),
        "packed" => numbered().for_each(|(at, text)| site.write(&format!("packed/{at}.xml.gz"), gzip(text))),
        "in.zip" => {
            let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
            for (at, text) in numbered() {
                zip.start_file(format!("{at}.xml"), zip::write::SimpleFileOptions::default()).unwrap();
                zip.write_all(text.as_bytes()).unwrap();
            }
            site.write(source, zip.finish().unwrap().into_inner());
        }
        "in.csv" => {
            let mut table = csv::Writer::from_path(site.path(source)).unwrap();
            table.write_record(["note", "xml"]).unwrap();
            numbered().for_each(|(at, text)| table.write_record([note(at).unwrap_or(""), text]).unwrap());
        }
        "in.jsonl" => {
            let row = |(at, text)| json!({"n": at, "yes": at % 2 == 0, "note": note(at), "list": [at], "xml": text});
            site.write(source, numbered().map(|it| format!("{}\n", row(it))).collect::<String>());
        }
        _ => write_parquet(site, source, &typed_table(documents, (0..5).map(note).collect())),
    }
    site.write(
        "paths.csv",
        format!("path\n{}", numbered().map(|(at, _)| format!("in/sub/{at}.xml\n")).collect::<String>()),
    );
    match source {
        "in" | "in.zip" | "packed" => "",
        "paths.csv" => "path-column = 'path'",
        _ => "column = 'xml'",
    }
}

fn typed_table(documents: &[String], notes: StringArray) -> RecordBatch {
    let numbers = || [Some(1), None, Some(-3), Some(400), Some(0)].into_iter();
    let lists = ListArray::from_iter_primitive::<Int32Type, _, _>(numbers().map(|it| Some(vec![it; 2])));
    let member = |name, array: ArrayRef| (Arc::new(Field::new(name, array.data_type().clone(), true)), array);
    let nested =
        StructArray::from(vec![member("note", Arc::new(notes.clone())), member("list", Arc::new(lists))]);
    let mut map = MapBuilder::new(None, StringBuilder::new(), Int32Builder::new());
    for number in numbers() {
        number.into_iter().for_each(|it| (map.keys().append_value("k"), map.values().append_value(it)).0);
        map.append(true).unwrap();
    }
    let prices: Decimal128Array = numbers().map(|it| it.map(i128::from)).collect();
    let times: TimestampMicrosecondArray = numbers().map(|it| it.map(i64::from)).collect();
    let columns: [(_, ArrayRef); _] = [
        ("note", Arc::new(notes)),
        ("price", Arc::new(prices.with_precision_and_scale(9, 2).unwrap())),
        ("day", Arc::new(numbers().collect::<Date32Array>())),
        ("time", Arc::new(times.with_timezone("+01:00"))),
        ("bytes", Arc::new(numbers().map(|it| it.map(i32::to_be_bytes)).collect::<BinaryArray>())),
        ("nested", Arc::new(nested)),
        ("map", Arc::new(map.finish())),
        ("xml", Arc::new(StringArray::from(documents.to_vec()))),
    ];
    RecordBatch::try_from_iter_with_nullable(columns.map(|(name, array)| (name, array, true))).unwrap()
}

/// With `is_lax`, the schema and the rule let through what the mends would have mended.
fn write_rules(site: &Site, is_lax: bool) {
    let loosened = |schema: &str| {
        let total = "><xs:simpleType><xs:restriction base='xs:token'><xs:pattern value='[0-9,]+'/></xs:restriction></xs:simpleType></xs:element>";
        schema.replace(" type=\"xs:decimal\"/>", total).replace("xs:positiveInteger", "xs:token")
    };
    let schema = if is_lax { loosened(BATCH_XSD) } else { BATCH_XSD.into() };
    let (start, end) =
        (schema.find("<xs:element name=\"Orders\"").unwrap(), schema.find("<xs:complexType name").unwrap());
    site.write(
        "order.xsd",
        [&schema[..start], "<xs:element name='Order' type='b:Order'/>", &schema[end..]].concat(),
    );
    site.write("s.xsd", schema);
    let most = "var most = Math.max(...select('/Orders/Order/Total').map(it => parseInt(it) || 0));";
    let limit = if is_lax { "getVariable('LIMIT') * 8" } else { "getVariable('LIMIT')" };
    site.write(
        "rule.js",
        format!("{most} if (most > {limit}) _step_.putError(null, row, 1, 'no', '', 'R-1')"),
    );
    site.write("mark.js", "var mark = getVariable('LIMIT') + '!'");
}

fn files(site: &Site, prefix: &str) -> Vec<String> {
    let entries =
        walkdir::WalkDir::new(site.path("")).into_iter().flatten().filter(|it| it.file_type().is_file());
    let names =
        entries.map(|it| it.path().strip_prefix(site.path("")).unwrap().to_string_lossy().into_owned());
    names.filter(|name| name.starts_with(prefix)).collect()
}

fn read_parquet(site: &Site, name: &str) -> Option<RecordBatch> {
    let file = std::fs::File::open(site.path(name)).unwrap();
    ParquetRecordBatchReaderBuilder::try_new(file).unwrap().build().unwrap().next().map(Result::unwrap)
}

fn mend_rejects(site: &Site) {
    for name in files(site, "bad") {
        if !name.ends_with(".parquet") {
            site.write(&name, mended(&site.read(&name)));
        } else if let Some(batch) = read_parquet(site, &name) {
            let column = |array: &ArrayRef| match array.as_string_opt::<i32>() {
                Some(texts) => Arc::new(texts.iter().map(|it| it.map(mended)).collect::<StringArray>()) as _,
                None => array.clone(),
            };
            let columns = batch.columns().iter().map(column).collect();
            write_parquet(site, &name, &RecordBatch::try_new(batch.schema(), columns).unwrap());
        }
    }
}

/// The rows of a table with its types, or the orders in a folder, in no order.
fn passed(site: &Site, output: &str, source: &str, key: &str) -> Vec<String> {
    let mut rows: Vec<String> = if output == "ok" {
        let texts: String = files(site, "ok").iter().map(|name| site.read(name)).collect();
        let orders = texts.split(" id=").skip(1);
        orders.map(|order| order[..order.find("</Order>").unwrap()].into()).collect()
    } else {
        site.write("all.js", "");
        let job = "output = 'all.jsonl'\n[[stage]]\ntype = 'script'\nscript = 'all.js'";
        site.write("all.toml", format!("input = '{output}'\n{key}\n{job}"));
        site.run("run all.toml", 0);
        let mut rows = site.lines("all.jsonl");
        // A mended row carries its copy of the document, since its path still leads to the bad file.
        for row in rows.iter_mut().filter(|_| source == "paths.csv") {
            row.as_object_mut().unwrap().retain(|name, _| !name.starts_with("document"));
        }
        // The keys of a JSON object have no order, as the columns of the other tables have.
        if output == "ok.jsonl" {
            rows.iter_mut().for_each(serde_json::Value::sort_all_objects);
        }
        rows.iter().map(ToString::to_string).collect()
    };
    if let Some(batch) =
        (output == "ok.parquet" && source != "paths.csv").then(|| read_parquet(site, output)).flatten()
    {
        rows.extend(batch.schema().fields().iter().map(|it| format!("{}: {}", it.name(), it.data_type())));
    }
    rows.sort();
    rows
}

fn rejected(out: &str) -> usize {
    json_lines(out).iter().filter(|row| row["route"] == "rejected").count()
}

/// These cases have every source, reject target, output and list of stages at least once.
#[test]
fn run_mend_and_replay_give_the_rows_of_a_run_on_the_mended_input() {
    check_round_trips(0..STAGES.len());
}

/// With the first cases, every source meets every kind of reject target, and every output every list of stages.
#[test]
#[ignore = "starts the program 400 times"]
fn run_mend_and_replay_give_those_rows_in_the_other_combinations_too() {
    check_round_trips(STAGES.len()..OUTPUTS.len() * STAGES.len());
}

fn check_round_trips(cases: std::ops::Range<usize>) {
    let (mut rng, mut replayed) = (fastrand::Rng::with_seed(20270104), 0);
    for case in cases.clone() {
        let (source, output) = (SOURCES[case % SOURCES.len()], OUTPUTS[case % OUTPUTS.len()]);
        let (ending, stages) = (REJECTS[case % REJECTS.len()], STAGES[case % STAGES.len()]);
        // Nobody can edit a data set, so there it is the rules that are mended.
        let (mends_rules, shares_rejects) = (ending == ".ds" || rng.u8(..6) == 0, rng.bool());
        let target = |at: usize| format!("bad{}{ending}", if shares_rejects { 0 } else { at });
        let stage = |(at, keys)| format!("[[stage]]\n{keys}\nrejects = '{}'\n", target(at));
        let stage_list: String = stages.iter().enumerate().map(stage).collect();
        let run = |documents: &[String], is_lax| {
            let site = Site::new("");
            write_rules(&site, is_lax);
            let key = write_source(&site, source, documents);
            site.write("job.toml", format!("input = '{source}'\n{key}\noutput = '{output}'\n{stage_list}"));
            let out = site.run("run job.toml --param LIMIT=100 --format json", 0).out;
            (site, key, out)
        };
        let documents = documents(&mut rng, stages.contains(&RULE));
        let (site, key, first) = run(&documents, false);
        let (fresh, _, expected) = match mends_rules {
            true => run(&documents, true),
            false => run(&documents.iter().map(|text| mended(text)).collect::<Vec<_>>(), false),
        };
        if mends_rules {
            write_rules(&site, true)
        } else {
            mend_rejects(&site)
        }
        let replay_all = || {
            let replay = |at| {
                site.command(&format!("replay {} --job job.toml --format json", target(at))).output().unwrap()
            };
            let is_filled = |at: &usize| !files(&site, &target(*at)).is_empty();
            let outputs = (0..if shares_rejects { 1 } else { stages.len() }).filter(is_filled).map(replay);
            let printed =
                outputs.inspect(|it| assert!(matches!(it.status.code(), Some(0 | 1)), "case {case}: {it:?}"));
            printed.map(|output| String::from_utf8(output.stdout).unwrap()).collect::<String>()
        };
        replayed += rejected(&first);
        replay_all();
        let again = replay_all();
        let context = format!("case {case}: {source} to {output}, rejects `{ending}`\n{stage_list}");
        let [found, wanted] = [&site, &fresh].map(|site| passed(site, output, source, key));
        let first_difference = found.iter().zip(&wanted).find(|(found, wanted)| found != wanted);
        assert_eq!((first_difference, found.len()), (None, wanted.len()), "{context}");
        assert_eq!([rejected(&again), again.lines().count()], [rejected(&expected); 2], "{context}");
    }
    assert!(replayed > 3 * cases.len(), "{replayed}");
}
