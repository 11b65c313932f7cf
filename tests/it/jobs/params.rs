//! `${NAME}` in a job file.

use super::{Ran, Site, utf16};

/// The name that the job gave itself in its last run.
fn name(site: &Site) -> String {
    site.lines("log.jsonl").last().unwrap()["job"].as_str().unwrap().into()
}

#[test]
fn the_flag_wins_over_the_file_over_the_job_over_the_project() {
    let site = Site::new(".");
    site.write("xmlgate.toml", "[params]\nA = 'project'\nB = 'project'\nC = 'project'\nD = 4");
    site.write("p.txt", "A=file\nB=file");
    let params = "[params]\nA = 'job'\nB = 'job'\nC = 'job-${D}'";
    site.job("a", "log = 'log.jsonl'\nname = '${A} ${B} ${C} ${D} ${env:GATE} $${E}'", params);
    Ran::of(site.command("run a.toml --param A=flag --paramfile p.txt").env("GATE", "env"), 0);
    assert_eq!(name(&site), "flag file job-4 4 env ${E}");
}

#[test]
fn a_value_fills_numbers_and_switches_but_is_never_read_as_toml() {
    let site = Site::new("...");
    site.job("a", "log = 'log.jsonl'\nname = \"${NAME}\"\nmax-rows = '${ROWS}'\ntrace = '${TRACE}'", "");
    let odd = "a\"\noutput = \"x\\ ${ROWS}";
    Ran::of(
        site.command("run a.toml --param ROWS=2 --param TRACE=True --param").arg(format!("NAME={odd}")),
        0,
    );
    assert_eq!(name(&site), odd);
    assert_eq!(site.lines("log.jsonl").last().unwrap()["event"]["read"], 2);
    site.run("run a.toml --param ROWS=two --param TRACE=false --param NAME=a", 2)
        .says("`max-rows` cannot be `two`");
}

#[test]
fn a_parameter_file_is_lines_or_a_table_however_it_was_saved() {
    let site = Site::new(".");
    site.job("a", "log = 'log.jsonl'\nname = '${WHO}'", "");
    for saved in [
        "# for the night\n\nWHO = Müller, a=b\n".into(),
        "\u{feff}N=1\r\nWHO=\"Müller, a=b\"\r\n".into(),
        "name,value\nWHO,\"Müller, a=b\"\n".into(),
        "Night job;\r\n;\r\nName;Value\r\nWHO;Müller, a=b;\r\n".into(),
        utf16("WHO\tMüller, a=b\r\n"),
    ] {
        site.write("p", saved);
        site.run("run a.toml --paramfile p", 0);
        assert_eq!(name(&site), "Müller, a=b");
    }
    for (saved, fault) in [
        ("A=1\nhunter2\n", "p:2: expected NAME=VALUE"),
        ("A,1\nWHO,1,5\n", "p:2: expected two columns"),
        ("WHO=a\nWHO=b", "p:2: `WHO` was given another value"),
    ] {
        site.write("p", saved);
        assert!(!site.run("run a.toml --paramfile p", 2).says(fault).err.contains("hunter2"));
    }
}

#[test]
fn a_missing_or_endless_parameter_is_an_error_before_any_row() {
    let doubling: String = (0..30).map(|n| format!("P{n} = '${{P{0}}}${{P{0}}}'\n", n + 1)).collect();
    for (value, params, fault) in [
        ("${OUT}", "", "a.toml:2: `output`: the parameter `OUT` has no value; give it with --param OUT="),
        ("${OUTDIR}", "OUT_DIR = 'x'", "did you mean `OUT_DIR`?"),
        ("${env:XMLGATE_UNSET}", "", "`XMLGATE_UNSET` is not set"),
        ("${OUT", "", "has no `}`"),
        ("${A}", "A = '${B}'\nB = '${A}'", "refers to itself"),
        ("${P0}", &format!("{doubling}P30 = ''"), "nest too deeply"),
    ] {
        let site = Site::new(".");
        site.job("a", &format!("output = '{value}'"), &format!("[params]\n{params}"));
        site.run("run a.toml", 2).says(fault);
        assert!(!site.path("logs").exists());
    }
}
