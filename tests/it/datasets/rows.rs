//! A data set as a source, an output and a reject target.

use std::sync::Arc;

use arrow_array::types::Int8Type;
use arrow_array::{ArrayRef, ListArray, RecordBatch, StringArray, TimestampSecondArray};
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;

use super::*;

const APPEND: &str = "--output a.ds --if-exists append";
const NOT_UTF8: &[u8] = b"<?xml version='1.0' encoding='ISO-8859-1'?><!--\xe9--><qty>10</qty>";

#[test]
fn one_job_writes_over_two_nodes_a_second_appends_and_a_third_reads() {
    let site = Cluster::new();
    site.write("first.jsonl", table(0..2501));
    site.write("second.jsonl", table(2501..2600));
    for (job, keys) in [
        ("write", "input = 'first.jsonl'\noutput = 'a.ds'\nconfig = 'two.apt'"),
        ("append", "input = 'second.jsonl'\noutput = 'a.ds'\nif-exists = 'append'"),
        ("read", "input = 'a.ds'\noutput = 'all.jsonl'"),
    ] {
        site.write(&format!("{job}.toml"), format!("{keys}\ncolumn = 'xml'\n[[stage]]\nschema = 'qty.xsd'"));
        let variable = if job == "append" { "two.apt" } else { "nowhere.apt" };
        Ran::of(site.command(&format!("run {job}.toml")).env("APT_CONFIG_FILE", variable), 0);
    }
    assert_eq!(site.read("all.jsonl"), table(0..2600));
    let disks: Vec<_> = site.listed("a.ds").iter().map(|it| name(it.parent().unwrap()).to_owned()).collect();
    assert_eq!(disks, ["d0", "d1", "d0", "d1"]);
    assert_eq!(site.descriptor("a.ds")["configuration"]["nodes"][1]["name"], "n1");
}

#[test]
fn segment_files_are_parquet_with_datastages_names() {
    let site = Cluster::with(0..5);
    site.store(&table(5..10), &format!("{APPEND} --config two.apt"), 0);
    for (path, (place, rows)) in
        site.listed("a.ds").iter().zip([((0, 0), 3), ((0, 1), 2), ((1, 0), 3), ((1, 1), 2)])
    {
        let pattern = format!(
            r"^a\.ds(\.[\w-]+){{2}}\.000{}\.000{}\.0000\.H+\.H{{8}}\.\d{{4}}\.H{{8}}$",
            place.0, place.1
        );
        let pattern = regex_automata::meta::Regex::new(&pattern.replace('H', "[0-9a-f]")).unwrap();
        assert!(pattern.is_match(name(path)), "{path:?}");
        let reader = ParquetRecordBatchReaderBuilder::try_new(fs::File::open(path).unwrap()).unwrap();
        assert_eq!(reader.build().unwrap().map(|batch| batch.unwrap().num_rows()).sum::<usize>(), rows);
    }
    assert!(!site.read("a.ds").contains("qty>"));
}

#[test]
fn a_data_set_of_version_1_opens_wherever_it_lies() {
    let (site, path) =
        (Cluster::new(), concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/datasets/version-1/orders.ds"));
    Ran::of(site.command(&format!("validate {CHECK} --output all.csv")).arg(path), 0);
    let expected = "id,city,price,paid,xml\n1,Oslo,1.5,true,<qty>1</qty>\n2,Zürich,20.25,false,<qty>2</qty>\n\
                    3,,3.0,true,<qty>3</qty>\n4,Oslo,4.0,,<qty>4</qty>\n5,Lima,5.5,true,<qty>5</qty>\n";
    assert_eq!(site.read("all.csv").replace("\r\n", "\n"), expected);
}

#[test]
fn without_a_configuration_the_partitions_sit_beside_the_descriptor_and_move_with_it() {
    let site = Cluster::new();
    site.store(&table(0..7), "--output old/a.ds", 0);
    site.rename("old", "new");
    assert_eq!(fs::read_dir(site.path("new/a.ds.parts")).unwrap().count(), 2);
    assert_eq!(site.ids("new/a.ds"), numbers(0..7));
    site.run("dataset delete new/a.ds", 0);
    assert_eq!(fs::read_dir(site.path("new")).unwrap().count(), 0);
}

#[test]
fn rows_with_one_key_share_a_partition_across_appends() {
    let site = Cluster::new();
    for ids in [0..2000, 2000..2013] {
        site.store(&table(ids), &format!("{APPEND} --partition-by key"), 0);
    }
    let keys = |partition| {
        site.ids(&format!("a.ds --partition {partition}")).iter().map(|id| id % 5).collect::<BTreeSet<_>>()
    };
    assert!(!keys(0).is_empty() && !keys(1).is_empty() && keys(0).is_disjoint(&keys(1)));
    let mut ids = site.ids("a.ds");
    ids.sort();
    assert_eq!(ids, numbers(0..2013));
    site.store(&table(0..1), "--output b.ds --partition-by Key", 4).says("no column Key");
    assert!(!site.path("b.ds").exists() && !site.path("b.ds.parts").exists());
}

#[test]
fn types_survive_and_a_time_in_a_named_zone_can_pick_the_partition() {
    let site = Cluster::new();
    let time = TimestampSecondArray::from(vec![Some(0), None]).with_timezone("Europe/Berlin");
    let list = ListArray::from_iter_primitive::<Int8Type, _, _>([Some([Some(1)]), None]);
    let xml = StringArray::from(vec!["<qty>1</qty>"; 2]);
    let columns: [(_, ArrayRef); 3] =
        [("time", Arc::new(time)), ("list", Arc::new(list)), ("xml", Arc::new(xml))];
    let batch = RecordBatch::try_from_iter(columns).unwrap();
    let file = fs::File::create(site.path("in.parquet")).unwrap();
    let mut writer = ArrowWriter::try_new(file, batch.schema(), None).unwrap();
    writer.write(&batch).and_then(|()| writer.close()).unwrap();

    let store = format!("validate in.parquet {CHECK} {APPEND} --partition-by time");
    for command in [&store, "dataset truncate a.ds", &store, &store] {
        site.run(command, 0);
    }
    let rows = site.dump("a.ds --columns time,list");
    assert!(
        rows.len() == 4 && rows.contains(&json!({"time": "1970-01-01T00:00:00Z", "list": [1]})),
        "{rows:?}"
    );
    site.run("dataset describe a.ds", 0).says("Europe/Berlin").says("List(Int8");
    site.store(&table(0..1), "--output a.parquet --partition-by key", 2).says("needs a data set");
}

#[test]
fn a_field_can_pick_the_partition_though_the_first_row_and_the_rejects_lack_it() {
    let site = Cluster::new();
    site.write("in/a.xml", "<qty");
    site.write("in/b.xml", "<qty n='1'/>");
    site.run("validate in --well-formed-only --field n=@n --partition-by n --output a.ds --rejects r.ds --reject-columns source", 1);
    assert_eq!(site.descriptor("a.ds")["segments"][0]["partition_by"], "n");
    assert_eq!(site.dump("r.ds")[0]["source"], "in/a.xml");
}

#[test]
fn an_overwrite_removes_the_old_files_and_must_be_asked_for() {
    let site = Cluster::with(0..5);
    site.store(&table(5..7), "--output a.ds", 2).says("--if-exists");
    site.store(&table(5..7), "--output a.ds --config two.apt --if-exists overwrite", 0);
    assert_eq!(site.ids("a.ds"), [5, 6]);
    assert_eq!(site.files(), site.listed("a.ds").into_iter().collect());
    site.run(&format!("validate a.ds {CHECK} {APPEND}"), 2).says("run.target-is-input");
}

#[test]
fn an_append_needs_the_same_columns_in_any_order() {
    let site = Cluster::with(0..2);
    let before = site.read("a.ds");
    for (row, cause) in [
        (r#""id": 2"#, "id (Int64), key (Utf8)"),
        (r#""id": 2, "key": "k", "more": 1"#, "more (Int64)"),
        (r#""id": "02", "key": "k""#, "`id`, and '02' is no Int64"),
    ] {
        let rows = format!("{{{row}, \"xml\": \"<qty>1</qty>\"}}\n");
        for count in [1, 1500] {
            site.store(&rows.repeat(count), APPEND, 4).says("dataset.columns").says(cause);
        }
    }
    assert!(site.read("a.ds") == before && !site.path("a.ds.parts").exists());
    site.store(r#"{"xml": "<qty>1</qty>", "key": null, "id": 2}"#, APPEND, 0);
    // A column may turn up late.
    site.store(&("{\"id\": 3, \"xml\": \"<qty>1</qty>\"}\n".repeat(1500) + &table(4..5)), APPEND, 0);
    assert_eq!(site.dump("a.ds --skip 1503")[0]["key"], "k4");
}

#[test]
fn columns_that_appear_or_widen_late_lose_no_row() {
    let site = Cluster::new();
    let late = r#"{"id": 0.5, "key": "k", "xml": "<qty>1</qty>", "note": true}"#;
    site.store(&format!("{}{late}\n{}", table(0..2100), table(0..2100)), "--output a.ds --config two.apt", 0);
    let rows = site.dump("a.ds");
    let ids: Vec<_> = rows.iter().map(|row| row["id"].as_f64().unwrap()).collect();
    let whole = || (0..2100).map(f64::from);
    assert_eq!(ids, whole().chain([0.5]).chain(whole()).collect::<Vec<_>>());
    assert_eq!([&rows[0]["note"], &rows[2100]["note"]], [&Value::Null, &json!(true)]);
    assert_eq!(site.files().len(), 2);
}

#[test]
fn a_first_run_without_rows_does_not_fix_the_columns() {
    let site = Cluster::new();
    site.write("none.csv", "id,xml\n");
    let empty_run = format!("validate none.csv {CHECK} {APPEND} --partition-by key");
    site.run(&empty_run, 0);
    site.run(&format!("validate a.ds {CHECK}"), 0).says("0 read");
    site.store(&table(0..3), APPEND, 0);
    site.run(&empty_run, 0);
    assert_eq!((site.ids("a.ds"), site.listed("a.ds").len()), (numbers(0..3), 2));
}

#[test]
fn rejects_of_any_shape_are_appended() {
    let site = Cluster::new();
    let flags = "--rejects r.ds --if-exists append";
    site.store(r#"{"id": 1, "xml": "<qty>10</qty>"}"#, flags, 1);
    site.store(r#"{"id": "b", "xml": "<qty>11</qty>", "more": 2}"#, flags, 1);
    site.store(r#"{"xml": "<qty>12</qty>"}"#, flags, 1);
    let rows = site.dump("r.ds --columns id,more,error_codes");
    let row = |id: Value, more: Value| json!({"id": id, "more": more, "error_codes": "xsd.range"});
    assert_eq!(
        rows,
        [row("1".into(), Value::Null), row("b".into(), 2.into()), row(Value::Null, Value::Null)]
    );
}

#[test]
fn rejects_are_replayed_from_a_copy_with_the_documents_that_fit_in_no_cell() {
    let site = Cluster::new();
    site.write("in/a.xml", "<qty>10</qty>");
    site.write("in/b.xml", NOT_UTF8);
    site.write("in/c.xml", b"<qty>\xff</qty>");
    site.run("validate in --schema qty.xsd --rejects old/r.ds", 1);
    site.run("dataset copy old/r.ds new/s.ds --config two.apt", 0);
    site.run("dataset delete old/r.ds", 0);
    assert_eq!(fs::read_dir(site.path("old")).unwrap().count(), 0);
    fs::remove_dir_all(site.path("in")).unwrap();

    site.run("replay new/s.ds --well-formed-only --output passed", 1).says("2 passed, 1 rejected");
    assert_eq!(fs::read(site.path("passed/b.xml")).unwrap(), NOT_UTF8);
    let left = site.dump("new/s.ds");
    let file = site.path("new").join(left[0]["document_file"].as_str().unwrap());
    assert_eq!((left.len(), fs::read(&file).unwrap()), (1, b"<qty>\xff</qty>".into()));

    fs::write(file, "<qty>1</qty>").unwrap();
    site.run("replay new/s.ds --schema qty.xsd --output b.ds", 0);
    assert_eq!((site.dump("new/s.ds").len(), &site.dump("b.ds")[0]["document"]), (0, &json!("<qty>1</qty>")));
    assert_eq!(site.files(), [].into());
}

#[test]
fn a_failed_run_keeps_its_rejects_and_publishes_no_output() {
    let site = Cluster::with(0..3);
    let rows = table(0..3000) + r#"{"id": 7, "key": "k", "xml": "<qty>10</qty>"}"#;
    let ran = site.store(&rows, &format!("{APPEND} --config two.apt --rejects r.ds --max-rejects 0"), 3);
    let aside = ran.err.split([' ', ',']).find(|word| word.starts_with("r.failed-")).unwrap();
    assert_eq!((site.ids("a.ds"), site.ids(aside), site.files().len()), (numbers(0..3), vec![7], 4));
    site.run(&format!("dataset delete {aside}"), 0);
    assert_eq!(site.files().len(), 2);
}
