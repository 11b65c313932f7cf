//! Typed columns and XPath paths, through the command line.

mod mapping;
mod paths;
mod real;
mod runs;

use serde_json::Value;

use crate::support::Site;

const STATEMENT: &str = include_str!("../../../fixtures/bank/statement.xml");
const ENTRIES: &str = "validate in.xml --schema s.xsd --record Entry";

/// A folder with `s.xsd` and `in.xml`.
fn site(schema: &str, document: &str) -> Site {
    let site = Site::new("");
    site.write("s.xsd", schema);
    site.write("in.xml", document);
    site
}

/// The statement whose second entry is invalid.
fn bank() -> Site {
    site(include_str!("../../../fixtures/bank/statement.xsd"), STATEMENT)
}

fn schema(declarations: &str) -> String {
    format!("<xs:schema xmlns:xs='http://www.w3.org/2001/XMLSchema'>{declarations}</xs:schema>")
}

/// A Parquet file or a data set, as JSON Lines.
#[cfg(all(feature = "parquet", feature = "script"))]
fn as_json_lines(site: &Site, table: &str) -> String {
    site.write("nothing.js", "");
    let stage = "[[stage]]\nname = 'copy'\ntype = 'script'\nscript = 'nothing.js'";
    site.write(
        "copy.toml",
        format!("input = '{table}'\noutput = 'copy.jsonl'\nif-exists = 'overwrite'\n{stage}"),
    );
    site.run("run copy.toml", 0);
    site.read("copy.jsonl")
}

fn column(site: &Site, file: &str, name: &str) -> Value {
    site.lines(file).iter().map(|row| row[name].clone()).collect()
}
