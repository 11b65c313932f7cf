//! Columns that are empty or missing, and the types of new ones.

use serde_json::json;

use super::scene::{Scene, column};

const JSON_LINES: &str = "input = 'in.jsonl'\noutput = 'passed.jsonl'";

#[test]
fn an_empty_cell_is_null_where_the_source_has_no_other_null() {
    let scene = Scene::new("var got = [name, row[1], isEmpty(name), made]")
        .with("in.csv", "id,name\n1,\n2, \n")
        .with("in.jsonl", r#"{"id":1,"name":""}"#)
        .with("first.js", "var made = ''");
    let first = "[[stage]]\ntype = 'script'\nscript = 'first.js'\noutputs = 'made'";
    let run = scene.job(&format!("input = 'in.csv'\noutput = 'passed.jsonl'\n{first}"), "outputs = 'got'", 0);
    assert_eq!(run.passed[0], json!({"id": "1", "name": "", "made": "", "got": [null, null, true, ""]}));
    assert_eq!(run.passed[1]["got"], json!([" ", " ", false, ""]));
    let run = scene.job(&format!("{JSON_LINES}\n{first}"), "outputs = 'got'", 0);
    assert_eq!(run.passed[0]["got"], json!(["", "", true, ""]));
}

#[test]
fn a_rule_that_looks_for_an_empty_cell_only_as_text_gets_a_warning() {
    for (script, warnings) in [("id === ''", 1), ("id == null || id == \"\"", 0), ("var paid; paid == ''", 0)]
    {
        assert_eq!(Scene::new(script).run("", 0).logged("script.empty-is-null").len(), warnings, "{script}");
    }
}

#[test]
fn a_missing_key_means_the_same_whatever_rows_came_before() {
    let rows = "{\"id\":1}\n{\"id\":2,\"x\":5,\"upper\":0}\n{\"id\":3}\n{}";
    let scene = Scene::new("var got = typeof upper + x; x = 9").with("in.jsonl", rows);
    let run = scene.job(JSON_LINES, "outputs = 'got'", 0);
    assert_eq!(column(&run.passed, "id"), "2");
    let messages = column(&run.rejects, "error_message");
    assert_eq!(messages.matches("x is not defined; if it is a column").count(), 3, "{messages}");

    let run = scene.job(JSON_LINES, "outputs = 'got'\noptional-columns = ['x']", 0);
    assert_eq!(column(&run.passed, "got"), "functionnull number5 functionnull functionnull");
}

#[test]
fn an_output_takes_its_declared_type_or_rejects_its_row() {
    let cases = [
        ("string", "[1.5, true, '', null, NaN]", json!(["1.5", "true", "", null])),
        ("integer", "[2, ' 007', '3.00', 2n ** 62n, '', 1.5, 'x', 1e30]", json!([2, 7, 3, 1u64 << 62, null])),
        ("Number", "[2, '1.50', 1e20, undefined, '1,5', NaN, 'inf', true]", json!([2, 1.5, 1e20, null])),
        ("boolean", "[true, 'false', 1, 'Y']", json!([true, false])),
        ("timestamp", "[new Date(0), new Date(NaN), 0, '2024-01-01']", json!(["1970-01-01T00:00:00Z"])),
        (
            "date",
            "[new Date(2017,10,13), new Date('2017-11-13'), '9999-12-31', new Date(1), '2017-11-13T10:00', 0]",
            json!(["2017-11-13", "2017-11-13", "9999-12-31"]),
        ),
        (
            "decimal(5,2)",
            "['-0.50', 999.99, '1e2', (0.1 + 0.2).toFixed(2), 0.1 + 0.2, 1000, '1,5']",
            json!([-0.5, 999.99, 100.0, 0.3]),
        ),
    ];
    for (ty, values, fitting) in cases {
        let script = format!(
            "var all = {values}, got = all[n]; if (n >= all.length) {{ got = NaN; trans_Status = 1 }}"
        );
        let scene = Scene::new(&script).with("in.csv", "n\n0\n1\n2\n3\n4\n5\n6\n7\n8\n");
        let run = scene.run(&format!("outputs = 'got:{ty}'"), 0);
        assert_eq!(run.passed.iter().map(|row| row["got"].clone()).collect::<serde_json::Value>(), fitting);
        let told = column(&run.rejects, "error_message").matches("the output `got` is").count();
        assert_eq!(run.passed.len() + told, values.split(", ").count(), "{ty}");
        assert_eq!(run.rejects.len(), told);
    }
    Scene::new("var got").run("outputs = 'got:float'", 2).ran.says("expected one of string, integer");
}

#[cfg(feature = "parquet")]
#[test]
fn a_declared_type_holds_whatever_the_first_days_values_are() {
    let script =
        "var n = amount > 100 ? amount / 10 : null, s = n, i = n && 1, b = n && true, d = n && new Date(0)";
    for target in ["all.ds", "all.parquet"] {
        let mut scene = Scene::new(script);
        let stage = "type = 'script'\nscript = 'rules.js'\noutputs = 'n:number,s:string,i:integer,b:boolean,d:timestamp'";
        let job = format!("input = 'in.csv'\noutput = '{target}'\nif-exists = 'append'\n[[stage]]\n{stage}");
        for day in ["1", "200", "155", "2"] {
            scene = scene.with("in.csv", format!("amount\n{day}\n")).with("day.toml", &job);
            scene.command("run day.toml", 0);
        }
        let scene = scene
            .with("rules.js", "var got = [n, s, i, b, d].map(it => it?.constructor.name[0]).join('') + n");
        let run = scene.job(&format!("input = '{target}'\noutput = 'passed.jsonl'"), "outputs = 'got'", 0);
        assert_eq!(column(&run.passed, "got"), "null NSNBD20 NSNBD15.5 null");
    }
}

#[cfg(feature = "parquet")]
#[test]
fn the_last_day_of_9999_is_a_date_and_a_day_is_the_same_in_every_zone() {
    let made = "var to = str2date(day, 'yyyy-MM-dd'), price = '12345678901234567.89', late = new Date(9999, 11, 31, 23)";
    let got = "var got = [isDate(to), to > new Date(), date2str(to, 'EEE yyyy-MM-dd HH'), date2str(late, 'yyyy-MM-dd HH')]";
    for zone in ["UTC", "CET-1CEST,M3.5.0,M10.5.0/3", "EST5"] {
        let site = crate::support::Site::new("");
        site.write("in.csv", "day\n9999-12-31\n");
        let steps = [
            ("in.csv", "a.parquet", made, "to:date,price:decimal(19, 2),late"),
            ("a.parquet", "b.jsonl", got, "got"),
        ];
        for (input, output, script, outputs) in steps {
            site.write("s.js", script);
            let stage = format!("[[stage]]\ntype = 'script'\nscript = 's.js'\noutputs = '{outputs}'");
            site.write("job.toml", format!("input = '{input}'\noutput = '{output}'\n{stage}"));
            crate::support::Ran::of(site.command("run job.toml").env("TZ", zone), 0);
        }
        assert!(site.read("b.jsonl").contains(r#""to":"9999-12-31","price":12345678901234567.89"#), "{zone}");
        assert_eq!(
            site.lines("b.jsonl")[0]["got"],
            json!([true, true, "Fri 9999-12-31 00", "9999-12-31 23"])
        );
    }
}
