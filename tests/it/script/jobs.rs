//! Scripts among the other parts of a job: records, parameters and exports.

use super::scene::{Scene, column};

#[test]
fn a_script_sees_each_record_with_its_fields_and_its_rejects_can_be_replayed() {
    let batch = "<all day='mon'><o n='1'><i>2</i><i>3</i></o><o n='2'><i>9</i></o><o n='3'/></all>";
    let script =
        "var items = select('i').join('+'); if (n == 2) _step_.putError(null, row, 1, 'no', 'n', 'N-1')";
    let stages = "--well-formed-only --field n=@n --script rules.js --outputs items";
    let scene = Scene::new(script).with("all.xml", batch);
    let run = scene.command(
        &format!("validate all.xml --record o {stages} --output passed.jsonl --rejects rejects.jsonl"),
        1,
    );
    assert_eq!(["record", "n", "items"].map(|it| column(&run.passed, it)), ["1 3", "1 3", "2+3 "]);
    assert_eq!(["record", "error_codes"].map(|it| column(&run.rejects, it)), ["2", "N-1"]);

    let scene = scene.with("rules.js", "var items = select('i').join('+')");
    let run =
        scene.command(&format!("replay rejects.jsonl {stages} --output passed.jsonl --if-exists append"), 0);
    assert_eq!((column(&run.passed[2..], "items"), run.rejects.len()), ("9".into(), 0));
}

#[test]
fn records_that_a_script_drops_are_not_in_the_output_folder() {
    let scene = Scene::new("if (n == 2) trans_Status = SKIP_TRANSFORMATION")
        .with("all.xml", "<all><o n='1'/><o n='2'/></all>");
    scene.command(
        "validate all.xml --record o --well-formed-only --field n=@n --script rules.js --output out",
        0,
    );
    let files = std::fs::read_dir(scene.0.path("out")).unwrap();
    let written: String = files.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap()).collect();
    assert!(written.contains("n='1'") && !written.contains("n='2'"), "{written}");
}

#[test]
fn an_export_takes_the_scripts_and_the_parameters_that_only_they_use() {
    let scene = Scene::new(
        "var seen = [first, getVariable('OWN'), getVariable(\"GIVEN\"), getVariable('SHARED')].join()",
    )
    .with("lib/start.js", "var first = getVariable('FIRST')")
    .with("xmlgate.toml", "[params]\nFIRST = 'f'\nSHARED = '${PART}'\nPART = 's'\nOTHER = 'unrelated'");
    scene.run("start = 'lib/start.js'\noutputs = ['seen']\n[params]\nOWN = 'o'", 0);
    scene.command("run --export copy job.toml --param GIVEN=g", 0);
    assert!(!scene.0.read("copy/job.toml").contains("unrelated"));
    let other = Scene::new("");
    std::fs::rename(scene.0.path("copy"), other.0.path("copy")).unwrap();
    let other = other.with("copy/in.csv", "id\na\n");
    other.command("run copy/job.toml", 0);
    assert_eq!(column(&other.0.lines("copy/passed.jsonl"), "seen"), "f,o,g,s");
}

/// The alerts are for failures, so none is sent.
#[cfg(feature = "mail")]
#[test]
fn no_script_gets_an_alerts_password() {
    let script =
        "var seen = ['PW', 'REAL', 'URL', 'env:SECRET', 'PLAIN'].map(it => getVariable(it, '-')).join('')";
    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let login =
        "host = '127.0.0.1'\nuser = 'u'\npassword = '${PW}'\nto = 'a@example.com'\nfrom = 'b@example.com'";
    let alert = &*format!("[alert]\n{login}\nport = {}", server.local_addr().unwrap().port());
    let params = "[params]\nREAL = 'hunter2'\nPW = '${REAL}'\nURL = 'u:${PW}'\nPLAIN = 'p'";
    let scene = Scene::new(script);
    assert_eq!(scene.run(&format!("outputs = ['seen']\n{params}\n{alert}"), 0).passed[0]["seen"], "----p");

    // Here the password is that of the sequence, and then that of another of its jobs.
    scene.run("outputs = ['seen']", 0);
    let other = "input = 'in.csv'\n[[stage]]\ntype = 'script'\nscript = 'rules.js'";
    for (number, (own, others)) in [(alert, ""), ("", alert)].into_iter().enumerate() {
        scene.0.write("all.toml", format!("jobs = ['job.toml', 'other.toml']\n{params}\n{own}"));
        scene.0.write("other.toml", format!("{other}\n{others}"));
        assert_eq!(scene.command("run all.toml", 0).passed[0]["seen"], "----p");
        scene.command(&format!("run --export copy{number} all.toml"), 0);
        let copies = ["all", "job", "other"].map(|job| scene.0.read(&format!("copy{number}/{job}.toml")));
        assert!(!copies.concat().contains("hunter2"), "{copies:?}");
    }
}
