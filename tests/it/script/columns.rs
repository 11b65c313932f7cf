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
        ("date", "[new Date(0), new Date(NaN), 0, '2024-01-01']", json!(["1970-01-01T00:00:00Z"])),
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
        let stage =
            "type = 'script'\nscript = 'rules.js'\noutputs = 'n:number,s:string,i:integer,b:boolean,d:date'";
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
