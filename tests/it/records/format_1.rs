//! Rejects of format 1, as xmlgate 0.1.0 wrote them, are replayed through the migration.

use std::fs;
use std::path::Path;

use super::{BATCH_XSD, column, edit};
use crate::support::Site;

/// A site with a copy of the stored reject table `name`.
fn stored(name: &str) -> Site {
    let site = Site::new("");
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/rejects/version-1");
    site.write(name, fs::read(folder.join(name)).unwrap());
    site.write("s.xsd", BATCH_XSD);
    site.write("limit.js", "if (total > 1000) _step_.putError(null, row, 1, 'too much', 'Total', 'LIMIT-1')");
    site
}

/// The tables hold a bad total, a duplicate key, a script's reject, and a file with a bad envelope.
#[cfg(feature = "script")]
#[test]
fn records_keep_their_envelope_their_fields_and_what_they_need() {
    for table in ["records.csv", "records.jsonl", "records.parquet"] {
        if table.ends_with("parquet") && !cfg!(feature = "parquet") {
            continue;
        }
        let site = stored(table);
        site.write(
            "s.xsd",
            BATCH_XSD.replace("xs:decimal", "xs:token").replace("xs:positiveInteger", "xs:token"),
        );
        let replay = format!("replay {table} --schema s.xsd --output ok.jsonl");
        site.run(&format!("{replay} --record Order"), 2).says("give that again with --script");
        site.run(&format!("{replay} --script limit.js"), 2).says("give --record again");
        let ran = site.run(&format!("{replay} --script limit.js --record Order"), 1);
        ran.says("4 read, 3 passed").says("[record.needs-file]").says("[xsd.duplicate-key]");
        let columns = ["source", "record", "total", "sender"].map(|name| column(&site, "ok.jsonl", name));
        assert_eq!(columns, ["one.xml one.xml two.xml", "2 4 1", "1,5 900 3", "007 007 008"], "{table}");
        assert!(!site.read("ok.jsonl").contains("document_envelope"));
        // What stays is now of format 2, which needs no --record.
        site.run(&format!("{replay} --script limit.js --if-exists append"), 1).says("1 read, 0 passed");
    }
}

#[test]
fn a_table_with_both_formats_is_replayed_whole() {
    let site = stored("cells.csv");
    site.write("new.csv", "id,note,xml\n3,,<qty>11</qty>\n");
    site.run("validate new.csv --column xml --schema qty.xsd --rejects cells.csv --if-exists append", 1);
    edit(&site, "cells.csv", "<qty>10<", "<qty>1<");
    edit(&site, "cells.csv", "<qty>11<", "<qty>2<");
    let replay = "replay cells.csv --column xml --schema qty.xsd --output ok.jsonl --if-exists append";
    site.run(replay, 1).says("3 read, 2 passed").says("`cells_checked`");
    assert_eq!(column(&site, "ok.jsonl", "id"), "1 3");
}

#[test]
fn a_row_whose_code_somebody_has_deleted_counts_as_checked() {
    let site = stored("cells.csv");
    edit(&site, "cells.csv", "\"<qty>1</qty>,more\"", "<qty>1</qty>");
    edit(&site, "cells.csv", ",row.malformed", ",");
    site.run("replay cells.csv --column xml --schema qty.xsd --output ok.jsonl", 1).says("2 read, 1 passed");
}

#[test]
fn a_path_starts_from_the_table_that_named_it() {
    let site = stored("paths.csv");
    site.write("batch/late.xml", "<qty>1</qty>");
    site.run("replay paths.csv --path-column path --schema qty.xsd --output ok.csv", 0).says("1 passed");
}

#[test]
fn a_job_tells_what_the_rejects_do_not() {
    let site = stored("cells.csv");
    edit(&site, "cells.csv", "error_message", "why");
    edit(&site, "cells.csv", "<qty>10<", "<qty>1<");
    let stage = "[[stage]]\nschema = 'qty.xsd'\nrejects = 'cells.csv'\nmessage-column = 'why'";
    site.write("job.toml", format!("input = 'in.csv'\ncolumn = 'xml'\noutput = 'ok.csv'\n{stage}"));
    site.run("replay cells.csv --job job.toml", 1).says("2 read, 1 passed");
}

#[test]
fn details_that_are_damaged_or_of_a_later_format_stop_a_replay() {
    for (old, new, cause) in
        [("\"\"format\"\":2", "\"\"format\"\":3", "a later xmlgate"), ("\"\"run\"\":", "", "edited")]
    {
        let site = Site::new("x");
        site.run("validate in --schema qty.xsd --rejects bad.csv", 1);
        edit(&site, "bad.csv", old, new);
        let before = site.read("bad.csv");
        site.run("replay bad.csv --well-formed-only --output ok", 2).says(cause);
        assert_eq!(site.read("bad.csv"), before);
    }
}
