//! `--field`.

use serde_json::json;

use super::{BATCH_XSD, batch, column, site, three};

#[test]
fn fields_become_columns_of_passed_and_rejected_rows_and_see_defaults() {
    let site = site(BATCH_XSD, batch(&three()).replacen("</Total>", "</Total><Priority/>", 1));
    let fields =
        "--field id=@id --field currency=@currency --field priority=Priority --field from=/Orders/Sender";
    site.run(
        &format!(
            "validate in.xml --schema s.xsd --record Order {fields} --output ok.jsonl --rejects bad.jsonl"
        ),
        1,
    );
    let row = &site.lines("ok.jsonl")[0];
    assert_eq!(
        json!([row["id"], row["currency"], row["priority"], row["from"]]),
        json!(["a", "EUR", "normal", "Bodø"])
    );
    assert_eq!(column(&site, "ok.jsonl", "priority"), "normal null");
    assert_eq!(column(&site, "bad.jsonl", "id"), "b");
}

#[test]
fn without_records_a_path_starts_at_the_root_and_takes_the_first_match() {
    let site = site("", "<a n='1'><b>x<!-- -->&amp;<![CDATA[<y>]]></b><b>2</b><c><d e='3'/></c></a>");
    let fields = "--field n=@n --field b=b --field e=/a/c/d/@e --field none=c/@e --field empty=c/d";
    site.run(&format!("validate in.xml --well-formed-only {fields} --output ok.jsonl"), 0);
    let row = &site.lines("ok.jsonl")[0];
    assert_eq!(
        json!(["n", "b", "e", "none", "empty"].map(|it| &row[it])),
        json!(["1", "x&<y>", "3", null, ""])
    );
}

#[test]
fn a_record_gets_the_envelope_value_nearest_to_it_before_or_after() {
    let site =
        site("", "<d><s><acct>A</acct><e/><e/></s><s><e/><acct>B</acct></s><s><e/></s><end>Z</end></d>");
    site.run("validate in.xml --well-formed-only --record e --field a=/d/s/acct --field z=/d/end --output ok.jsonl", 0);
    assert_eq!(column(&site, "ok.jsonl", "a"), "A A B null");
    assert_eq!(column(&site, "ok.jsonl", "z"), "Z Z Z Z");
}

#[test]
fn a_malformed_reject_carries_the_fields_before_its_fault() {
    let site = site("", "<a><id>7</id><b></a>");
    site.run("validate in.xml --well-formed-only --field id=id --rejects bad.jsonl", 1);
    assert_eq!(column(&site, "bad.jsonl", "id"), "7");
}

#[test]
fn a_field_may_not_take_the_name_of_another_column() {
    let site = site("", "<a/>");
    for fields in
        ["--field source=@x", "--field a=@x --field a=@y", "--field error_codes=@x --rejects bad.csv"]
    {
        site.run(&format!("validate in.xml --well-formed-only {fields}"), 2).says("run.columns");
    }
    site.run("validate in.xml --field nothing", 2).says("NAME=PATH");
}

#[cfg(unix)]
#[test]
fn fields_alone_need_no_copy_of_a_large_file() {
    let site = site(BATCH_XSD, batch(&three()[..1]) + &" ".repeat(2 << 20));
    let mut command = site.command("validate in.xml --schema s.xsd --field id=Order/@id");
    crate::support::Ran::of(command.env("TMPDIR", "no-such-folder"), 0);
}
