//! No number is rounded on its way into a data set or a Parquet file.

use super::*;

const LONG: &str = "9007199254740993";
const TABLES: [&str; 2] = ["t.ds", "t.parquet"];

/// Stores `values` as the column `v`, in rows that pass or, for `--rejects`, that do not.
#[track_caller]
fn store(site: &Cluster, values: &[&str], flag: &str, table: &str, code: i32) -> Ran {
    let qty = if flag == "--rejects" { 10 } else { 1 };
    let rows: String =
        values.iter().map(|v| format!("{{\"v\":{v},\"xml\":\"<qty>{qty}</qty>\"}}\n")).collect();
    site.store(&rows, &format!("{flag} {table} --if-exists append"), code)
}

fn stored(site: &Cluster, table: &str) -> Vec<Value> {
    let flags = "--column xml --well-formed-only --output back.jsonl --if-exists overwrite";
    site.run(&format!("validate {table} {flags}"), 0);
    site.lines("back.jsonl").iter().map(|row| row["v"].clone()).collect()
}

#[test]
fn a_column_is_text_if_a_double_would_round_one_of_its_numbers() {
    let many = |first, last| [vec![first; 1500], vec![last]].concat();
    let cases = [
        vec![LONG, "0.5"],
        vec!["0.5", LONG],
        many(LONG, "0.5"),
        many("0.5", LONG),
        vec!["9007199254740993.0"],
        vec!["1e-400"],
    ];
    for table in TABLES {
        for values in &cases {
            let site = Cluster::new();
            store(&site, values, "--output", table, 0);
            assert_eq!(&stored(&site, table), values, "{table}");
        }
        let site = Cluster::new();
        store(&site, &["9007199254740992", "0.30000000000000004", "0.0", "1.50E3"], "--output", table, 0);
        assert_eq!(stored(&site, table), [9007199254740992.0, 0.30000000000000004, 0.0, 1500.0]);
    }
}

#[test]
fn an_append_that_would_round_is_refused_but_loses_no_reject() {
    for table in TABLES {
        for values in [[LONG, "0.5"], ["0.5", LONG]] {
            let site = Cluster::new();
            store(&site, &values[..1], "--output", table, 0);
            store(&site, &values[1..], "--output", table, 4).says(values[1]);
            assert_eq!(stored(&site, table), json_lines(values[0]));

            let site = Cluster::new();
            values.iter().for_each(|value| _ = store(&site, &[value], "--rejects", table, 1));
            assert_eq!(stored(&site, table), json_lines(&values.join("\n")), "{table}");
        }
        let site = Cluster::new();
        store(&site, &["0.5"], "--rejects", table, 1);
        store(&site, &[vec!["1"; 1500], vec![LONG]].concat(), "--rejects", table, 1);
        assert_eq!(stored(&site, table)[1501].to_string(), LONG);
    }
}
