//! What a script sees, and what becomes of its rows.

use std::fs;

use serde_json::json;

use super::scene::{Scene, column};

const TOO_MUCH: &str =
    "if (amount > 100) _step_.putError(getInputRowMeta(), row, 3, 'too much: ' + amount, 'amount', 'AMT-1');";

#[test]
fn the_worked_example_passes_one_invoice_and_each_stage_rejects_one() {
    let mut scene = Scene::new("");
    for file in walkdir::WalkDir::new("fixtures/rules").into_iter().flatten().filter(|it| it.path().is_file())
    {
        scene = scene.with(file.path().to_str().unwrap(), fs::read(file.path()).unwrap());
    }
    scene.command("run fixtures/rules/job.toml", 0);
    let table = |name: &str| {
        let mut reader = csv::Reader::from_path(scene.0.path("out/rules").join(name)).unwrap();
        reader.deserialize().map(Result::unwrap).collect::<Vec<std::collections::HashMap<String, String>>>()
    };
    let [passed, invalid, wrong] = ["passed.csv", "invalid.csv", "wrong-total.csv"].map(table);
    assert_eq!([passed.len(), invalid.len(), wrong.len()], [1, 1, 1]);
    assert_eq!([&passed[0]["number"], &passed[0]["lines"]], ["A-1", "2"]);
    assert_eq!(wrong[0]["error_message"], "invoice A-2 has the total 110.10, but its lines add up to 100.10");
    assert_eq!([&wrong[0]["error_fields"], &wrong[0]["error_codes"]], ["total", "INV-001"]);
}

#[test]
fn columns_are_variables_and_the_meta_describes_them() {
    let script = "var meta = getInputRowMeta(), price = this['unit price'];
        seen = [id, price, Date, row, meta.size(), meta.indexOfValue('DATE'), meta.indexOfValue('x'),
            meta.getFieldNames(), meta.getValueMeta(1).getName(), meta.getValueMeta(0).getTypeDesc(),
            meta.getString(row, 3), date2str(str2date(Date, 'dd.MM.yyyy'), 'yyyy')];";
    let scene = Scene::new(script).with("in.csv", "id,unit price,Date,row\na,5,01.02.2003,7\n");
    let names = ["id", "unit price", "Date", "row"];
    let row = ["a", "5", "01.02.2003", "7"];
    let expected = json!(["a", "5", "01.02.2003", row, 4, 2, -1, names, "unit price", "String", "7", "2003"]);
    assert_eq!(scene.run("outputs = ['seen']", 0).passed[0]["seen"], expected);
}

#[test]
fn validate_runs_a_script_on_the_valid_rows_with_their_fields_and_documents() {
    let script = "var all = select('i/@n').join('+'); if (who == 'b') throw 'not b';";
    let rows = "xml\n<o w='a'><i n='1'/><i n='2'/></o>\n<o w='b'/>\n<o>\n";
    let line = "validate in.csv --column xml --well-formed-only --field who=@w --script rules.js --outputs all \
                --output passed.jsonl --rejects rejects.jsonl";
    let run = Scene::new(script).with("in.csv", rows).command(line, 1);
    assert_eq!(column(&run.passed, "all"), "1+2");
    assert_eq!(run.rejects.len(), 2);
    assert_eq!(run.rejects[0]["error_codes"], "SCR-001");
}

#[test]
fn select_without_a_document_or_with_a_bad_path_throws() {
    let run = Scene::new("if (id == 'a') select('x'); if (id == 'b') select('x[');").run("", 0);
    assert_eq!(column(&run.rejects, "id"), "a b");
    assert!(column(&run.rejects, "error_message").contains("select: the row has no document"));
}

#[test]
fn put_error_rejects_the_original_row_which_never_also_passes() {
    let script = format!("{TOO_MUCH} id = row[0] = 'changed'; trans_Status = CONTINUE_TRANSFORMATION;");
    for keys in ["", "on-error = 'info'"] {
        let run = Scene::new(&script).run(keys, 0);
        assert_eq!((column(&run.passed, "id"), run.counts()), ("a c".into(), [4, 2, 2, 0]));
        let columns = ["id", "error_count", "error_message", "error_fields", "error_codes"];
        assert_eq!(
            columns.map(|it| column(&run.rejects[..1], it)),
            ["b", "3", "too much: 200", "amount", "AMT-1"]
        );
    }
}

#[test]
fn several_errors_make_one_reject() {
    let run = Scene::new(&format!("{TOO_MUCH} if (id == 'b') _step_.putError(null, row);")).run("", 0);
    assert_eq!(column(&run.rejects, "error_count"), "4 3");
    assert_eq!(column(&run.rejects, "error_codes"), "AMT-1,script.rejected AMT-1");
}

#[test]
fn thresholds_and_the_log_treat_the_code_as_a_message_id() {
    let top = "input = ['in.csv']\noutput = 'passed.jsonl'\nlog-rejects = true";
    let run = Scene::new(TOO_MUCH).job(top, "max-rejects = 1", 3);
    assert_eq!(column(&run.logged("AMT-1"), "row"), "2 4");
    assert!(run.passed.is_empty());
}

#[test]
fn a_handler_matches_the_code() {
    let scene = Scene::new(TOO_MUCH).with("rules.msh", "AMT-1\t2\t3\ttoo much\n");
    let run = scene.job("input = ['in.csv']\nlog-rejects = true\nhandler = 'rules.msh'", "", 0);
    assert_eq!(column(&run.logged("AMT-1"), "level"), "info info");
}

#[test]
fn a_skipped_row_counts_as_such_unless_rejected_and_the_status_starts_afresh() {
    let run = Scene::new(&format!("{TOO_MUCH} if (id < 'c') trans_Status = SKIP_TRANSFORMATION")).run("", 0);
    assert_eq!((column(&run.passed, "id"), run.counts()), ("c".into(), [4, 1, 2, 1]));
}

#[test]
fn abort_stops_the_reading_without_a_failure() {
    let scene = Scene::new("last = id; if (id == 'c') trans_Status = -1").with("end.js", "Alert(last)");
    let run = scene.run("end = 'end.js'", 0);
    assert_eq!((column(&run.passed, "id"), run.counts()), ("a b".into(), [3, 2, 0, 1]));
    assert_eq!(column(&run.logged("script.log"), "text"), "c");
}

#[test]
fn the_error_status_fails_the_job() {
    let run = Scene::new("if (id == 'c') trans_Status = ERROR_TRANSFORMATION").run("", 3);
    assert_eq!(column(&run.logged("script.error"), "row"), "3");
    assert!(run.passed.is_empty());
}

#[test]
fn an_uncaught_exception_rejects_the_row_with_its_file_and_line() {
    let script = "if (id == 'a') missing();\r\nif (id == 'b') throw { message: 'own' };\r\n\
                  if (id == 'c') throw null;\r\nif (id == 'd') trans_Status = 7;";
    let run = Scene::new(script).run("max-rejects = 9", 0);
    assert_eq!(column(&run.rejects, "error_codes"), "SCR-001 SCR-001 SCR-001 SCR-001");
    let expected =
        [("line 1,", "missing is not defined"), ("line 2,", "own"), ("line 3,", "null"), ("", "is 7")];
    for (reject, (line, text)) in run.rejects.iter().zip(expected) {
        let message = reject["error_message"].as_str().unwrap();
        assert!(message.starts_with(&format!("rules.js: {line}")) && message.contains(text), "{message}");
    }
}

#[test]
fn a_syntax_error_in_any_script_is_reported_before_a_row_is_read() {
    for file in ["rules.js", "start.js", "end.js"] {
        let scene =
            Scene::new("").with("start.js", "").with("end.js", "").with(file, "Alert('ran');\nvar = 1;");
        let run = scene.run("start = 'start.js'\nend = 'end.js'", 2);
        run.ran.says(&format!("{file}:2:"));
        assert_eq!((run.counts(), run.logged("script.log").len()), ([0; 4], 0));
    }
}

#[test]
fn the_three_scripts_share_their_globals() {
    let scene = Scene::new("var rows = (rows || 0) + 1; sum += Number(row[at]); const twice = 2 * sum; function f() { return rows }")
        .with("start.js", "let sum = 0; var at = getInputRowMeta().indexOfValue('amount'); Alert('start')")
        .with("end.js", "Alert(f() + ' rows, ' + sum)");
    let keys = "start = 'start.js'\nend = 'end.js'\noutputs = ['rows', 'sum', 'twice']";
    let run = scene.run(keys, 0);
    assert_eq!(run.passed[3], json!({"id": "d", "amount": "400", "rows": 4, "sum": 640, "twice": 1280}));
    assert_eq!(column(&run.logged("script.log"), "text"), "start 4 rows, 640");
}

#[test]
fn start_and_end_run_on_an_empty_table_and_their_errors_fail_the_job() {
    let scene = Scene::new("").with("in.csv", "id\n").with("hello.js", "Alert('hello')");
    let run = scene.run("start = 'hello.js'\nend = 'hello.js'", 0);
    assert_eq!(run.logged("script.log").len(), 2);
    for key in ["start", "end"] {
        let run = Scene::new("").with("bad.js", "throw 'no'").run(&format!("{key} = 'bad.js'"), 3);
        assert_eq!((column(&run.logged("SCR-001"), "level"), run.passed.len()), ("fatal".into(), 0));
    }
}

#[test]
fn rows_come_in_input_order_on_many_threads_and_no_further_than_max_rows() {
    let rows: String = (1..=5000).map(|n| format!("<a n='{n}'/>\n")).collect();
    let scene = Scene::new("var seen = (seen || 0) + 1; if (select('@n') != seen) throw 'out of order'");
    let line = "validate in.csv --column xml --well-formed-only --threads 4 --max-rows 4321 --script rules.js \
                --end end.js --log log.jsonl";
    let run = scene.with("in.csv", format!("xml\n{rows}")).with("end.js", "Alert(seen)").command(line, 0);
    assert_eq!(
        (run.counts(), column(&run.logged("script.log"), "text")),
        ([4321, 4321, 0, 0], "4321".into())
    );
}

#[test]
fn a_second_script_stage_gets_the_rows_and_the_outputs_of_the_first() {
    let scene = Scene::new(&format!("{TOO_MUCH} var net = amount / 2")).with("next.js", "var tax = net + 1");
    let next =
        "outputs = ['net']\n[[stage]]\nname = 'next'\ntype = 'script'\nscript = 'next.js'\noutputs = ['tax']";
    assert_eq!(column(&scene.run(next, 0).passed, "tax"), "6 16");
}

#[test]
fn a_misspelt_output_and_a_missing_script_are_refused() {
    Scene::new("var total").run("outputs = ['totl']", 2).ran.says("did you mean `total`");
    Scene::new("").run("end = 'nowhere.js'", 2).ran.says("cannot read nowhere.js");
}

#[test]
fn columns_keep_their_types_in_and_out() {
    let script = "var kinds = row.map(v => v === null ? 'null' : typeof v).join(), next = n + 1, no = !b, \
                  first = list[0], big = BigInt(key) + 1n, nan = 0 / 0, unset, day = new Date(86400000);";
    let row = r#"{"n":1.5,"b":true,"list":[{"x":1}],"key":9007199254740993,"none":null,"text":"7"}"#;
    let keys = "outputs = ['kinds', 'next', 'no', 'first', 'big', 'nan', 'unset', 'day']";
    let run = Scene::new(script).with("in.jsonl", row).job(
        "input = ['in.jsonl']\noutput = 'passed.jsonl'",
        keys,
        0,
    );
    let expected = json!({
        "n": 1.5, "b": true, "list": [{"x": 1}], "key": 9007199254740993u64, "none": null, "text": "7",
        "kinds": "number,boolean,object,string,null,string", "next": 2.5, "no": false, "first": {"x": 1},
        "big": 9007199254740994u64, "nan": null, "unset": null, "day": "1970-01-02T00:00:00Z",
    });
    assert_eq!(run.passed, [expected]);
}

#[cfg(feature = "parquet")]
#[test]
fn numbers_and_dates_go_through_parquet_with_their_types() {
    let scene = Scene::new("var n = amount / 20, day = new Date(Date.UTC(2024, 1, 29))");
    scene.job("input = ['in.csv']\noutput = 'typed.parquet'", "outputs = ['n', 'day']", 0);
    let scene = scene.with("rules.js", "var seen = (n + 1) + '/' + day.getUTCDate()");
    let run = scene.job("input = ['typed.parquet']\noutput = 'passed.jsonl'", "outputs = ['seen']", 0);
    assert_eq!(column(&run.passed, "seen"), "1.5/29 11/29 2.5/29 21/29");
}
