//! Records, fields, defaults and replay, through the command line.

mod assertions;
mod defaults;
mod fields;
mod format_1;
mod large_files;
mod nothing_vanishes;
mod replay;
#[cfg(feature = "script")]
mod replay_jobs;
#[cfg(all(feature = "script", feature = "parquet"))]
mod round_trip;
mod splitting;
mod stages;

use serde_json::Value;

use crate::support::Site;

const BATCH_XSD: &str = include_str!("../../../fixtures/records/batch.xsd");
const GOOD: &str = "<Date>2027-01-01</Date><Total>1</Total>";
const BAD: &str = "<Date>2027-01-01</Date><Total>1,5</Total>";
const TO_FOLDER: &str = "validate in.xml --schema s.xsd --record Order --output ok --rejects bad.jsonl";
const TO_TABLE: &str = "validate in.xml --schema s.xsd --record Order --output ok.jsonl --rejects bad.jsonl";

fn order(attributes: &str, content: &str) -> String {
    format!("<Order {attributes}>{content}</Order>")
}

fn batch(orders: &[String]) -> String {
    format!("<Orders xmlns='urn:example:batch'>\n<Sender>Bodø</Sender>\n{}\n</Orders>", orders.join("\n"))
}

/// A good, a bad and a good order.
fn three() -> [String; 3] {
    [order("id='a'", GOOD), order("id='b'", BAD), order("id='c'", GOOD)]
}

/// A folder with `s.xsd` and `in.xml`.
fn site(schema: &str, document: impl AsRef<[u8]>) -> Site {
    let site = Site::new("");
    site.write("s.xsd", schema);
    site.write("in.xml", document);
    site
}

/// One column of a JSON Lines file, as texts between spaces.
fn column(site: &Site, file: &str, name: &str) -> String {
    let text = |row: &Value| row[name].as_str().map_or_else(|| row[name].to_string(), String::from);
    site.lines(file).iter().map(text).collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn edit(site: &Site, file: &str, old: &str, new: &str) {
    assert!(site.read(file).contains(old));
    site.write(file, site.read(file).replace(old, new));
}

fn latin1(text: &str) -> Vec<u8> {
    let declared = format!("<?xml version='1.0' encoding='ISO-8859-1'?>\n{text}");
    declared.chars().map(|c| u8::try_from(c).unwrap()).collect()
}
