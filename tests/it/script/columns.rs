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
