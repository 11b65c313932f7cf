//! Parquet as a source and as a target.

use std::sync::Arc;

use ::parquet::arrow::ArrowWriter;
use ::parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use arrow_array::types::{Int8Type, Int32Type};
use arrow_array::*;
use arrow_schema::DataType;

use super::*;

fn write(site: &Site, columns: Vec<(&str, ArrayRef)>) -> RecordBatch {
    let batch =
        RecordBatch::try_from_iter_with_nullable(columns.into_iter().map(|(name, it)| (name, it, true)))
            .unwrap();
    let file = fs::File::create(site.path("t.parquet")).unwrap();
    let mut writer = ArrowWriter::try_new(file, batch.schema(), None).unwrap();
    writer.write(&batch).unwrap();
    writer.close().unwrap();
    batch
}

fn read(site: &Site, name: &str) -> RecordBatch {
    let builder = ParquetRecordBatchReaderBuilder::try_new(fs::File::open(site.path(name)).unwrap());
    builder.unwrap().with_batch_size(10_000).build().unwrap().next().unwrap().unwrap()
}

fn typed_table(site: &Site) -> RecordBatch {
    let price = Decimal128Array::from(vec![150, -1]).with_precision_and_scale(9, 2).unwrap();
    let lists = [Some(vec![Some(1), None]), None];
    write(
        site,
        vec![
            ("xml", Arc::new(LargeStringArray::from(vec![GOOD, BAD]))),
            ("id", Arc::new(UInt64Array::from(vec![Some(u64::MAX), None]))),
            ("price", Arc::new(price)),
            ("at", Arc::new(TimestampMicrosecondArray::from(vec![0, 1]).with_timezone("Europe/Berlin"))),
            ("day", Arc::new(Date32Array::from(vec![1, 2]))),
            ("list", Arc::new(ListArray::from_iter_primitive::<Int32Type, _, _>(lists))),
            ("kind", Arc::new(["a", "b"].into_iter().collect::<DictionaryArray<Int8Type>>())),
            ("unset", Arc::new(NullArray::new(2))),
        ],
    )
}

#[test]
fn types_come_out_as_they_went_in() {
    let site = Site::new("");
    let table = typed_table(&site);
    validate(&site, "t.parquet --column xml --output o.parquet --rejects r.parquet", 1);
    assert_eq!(read(&site, "o.parquet"), table.slice(0, 1));
    let rejects = read(&site, "r.parquet");
    assert_eq!(&rejects.columns()[..table.num_columns()], table.slice(1, 1).columns());
    assert_eq!(**rejects.column_by_name("error_count").unwrap(), Int64Array::from(vec![1]));
}

#[test]
fn a_text_table_gets_the_usual_spelling_of_each_type() {
    let site = Site::new("");
    typed_table(&site);
    validate(&site, "t.parquet --column xml --output o.jsonl", 1);
    let rest = r#""at":"1970-01-01T00:00:00Z","day":"1970-01-02","list":[1,null],"kind":"a","unset":null"#;
    assert_eq!(
        site.read("o.jsonl"),
        format!("{{\"xml\":\"{GOOD}\",\"id\":{},\"price\":1.50,{rest}}}\n", u64::MAX)
    );
}

#[test]
fn a_binary_cell_is_decoded_like_a_file_and_keeps_its_bytes_in_a_text_table() {
    let site = Site::new("");
    let (good, bad) = (utf16(GOOD), utf16(BAD));
    write(&site, vec![("xml", Arc::new(BinaryArray::from(vec![Some(&good[..]), Some(&bad[..]), None])))]);
    assert_eq!(
        results(&site, "t.parquet --column xml --rejects r.csv", 1),
        ["valid", "xsd.range", "row.empty"]
    );
    site.run("validate r.csv --column xml --well-formed-only --output out", 1);
    assert_eq!(tree(&site, "out")["t-2.xml"], bad);
}

#[test]
fn json_values_get_a_type_that_holds_them_all_however_late_they_come() {
    let site = Site::new("");
    let early = json!({"whole": 1, "wider": 1, "mixed": 1, "flag": true, "xml": GOOD});
    let late = json!({"whole": 2, "wider": 1.5, "mixed": "x", "xml": GOOD, "new": "y"});
    site.write("t.jsonl", format!("{early}\n").repeat(1500) + &late.to_string());
    validate(&site, "t.jsonl --column xml --output o.parquet", 0);
    let table = read(&site, "o.parquet");
    let types: Vec<_> = table.columns().iter().map(|column| column.data_type().clone()).collect();
    use DataType::{Boolean, Float64, Int64, Utf8};
    assert_eq!((table.num_rows(), types), (1501, vec![Int64, Float64, Utf8, Boolean, Utf8, Utf8]));
}

#[test]
fn a_damaged_file_is_exit_4_and_publishes_nothing() {
    let site = Site::new("");
    typed_table(&site);
    let bytes = fs::read(site.path("t.parquet")).unwrap();
    site.write("t.parquet", &bytes[..bytes.len() / 2]);
    validate(&site, "t.parquet --column xml --output o.csv", 4).says("run.broke-off");
    assert!(!site.path("o.csv").exists());
}

#[test]
fn types_and_bytes_come_back_from_rejects_in_a_text_format() {
    for rejects in ["r.csv", "r.jsonl"] {
        let site = Site::new("");
        let typed = typed_table(&site).project(&[0, 1, 2, 3, 4, 6]).unwrap();
        let names = ["xml", "id", "price", "at", "day", "kind", "blob"];
        let blob: ArrayRef = Arc::new(BinaryArray::from(vec![&b"a"[..], b"\xFF"]));
        let table =
            write(&site, names.into_iter().zip(typed.columns().iter().cloned().chain([blob])).collect());
        validate(&site, &format!("t.parquet --column xml --output o.parquet --rejects {rejects}"), 1);
        site.run(
            &format!(
                "replay {rejects} --column xml --well-formed-only --output o.parquet --if-exists append"
            ),
            0,
        );
        assert_eq!(read(&site, "o.parquet"), table);
    }
}
