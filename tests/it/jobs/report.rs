//! `xmlgate report`. What the page does in a browser is tested in `tests/browser`.

use serde_json::Value;

use super::{Site, TOO_LARGE};

/// The rejects in a page, each as its texts between spaces.
pub fn listed(page: &str) -> Vec<String> {
    let json = page.split("type=\"application/json\">").nth(1).unwrap().split("</script>").next().unwrap();
    let data: Value = serde_json::from_str(json).unwrap();
    let text = |place: &Value| data["texts"][place.as_u64().unwrap() as usize].as_str().unwrap();
    let describe = |it: &Value| [&it[0], &it[5][0][0], &it[5][0][3], &it[5][0][4]].map(text).join(" ");
    data["rejects"].as_array().unwrap().iter().map(describe).collect()
}

#[test]
fn the_rejects_are_read_from_any_format_under_any_column_names() {
    let parquet = cfg!(feature = "parquet").then_some("r.parquet");
    for target in ["r.jsonl", "r.csv", "r"].into_iter().chain(parquet) {
        let site = Site::new(".x.x");
        site.job("a", "", &format!("rejects = '{target}'\nmessage-column = 'why'"));
        site.run("run a.toml", 0);
        site.run("report logs/a.jsonl --output a.html", 0);
        let rejects = listed(&site.read("a.html"));
        assert_eq!(rejects.len(), 2, "{target}");
        assert!(rejects[1].starts_with(&format!("in/0003.xml {TOO_LARGE} /qty ")), "{target}: {rejects:?}");
    }
}

#[test]
fn a_job_and_a_sequence_write_their_reports_failed_or_not() {
    let site = Site::new(".x");
    site.job("a", "report = 'a.html'", "max-rejects = 0");
    site.job("b", "", "");
    site.write("all.toml", "jobs = ['a.toml', 'b.toml']\nreport = 'all.html'");
    site.run("run all.toml", 3);
    assert!(site.read("a.html").contains("run.max-rejects"));
    assert_eq!([listed(&site.read("a.html")).len(), listed(&site.read("all.html")).len()], [1, 2]);
}

#[test]
fn the_page_follows_a_moved_log_and_says_when_the_rejects_have_changed() {
    let site = Site::new(".xx");
    site.job("a", "log = 'out/log'\nif-exists = 'overwrite'", "rejects = 'out/r.jsonl'");
    site.run("run a.toml", 0);
    site.run("run a.toml", 0);
    std::fs::rename(site.path("out"), site.path("moved")).unwrap();
    let page = |flags: &str| {
        site.run(&format!("report moved/log --output a.html {flags}"), 0);
        site.read("a.html")
    };
    assert!(listed(&page("")).len() == 2 && !page("").contains("The rejects in"));
    let first = site.lines("moved/log")[0]["run"].as_str().unwrap().to_owned();
    assert!(page(&format!("--run {first}")).contains("0 are listed, where 2 were written"));
    site.write("moved/r.jsonl", site.read("moved/r.jsonl").lines().next().unwrap());
    assert!(page("").contains("1 are listed, where 2 were written"));
    std::fs::remove_file(site.path("moved/r.jsonl")).unwrap();
    assert!(page("").contains("cannot be listed"));
}

#[test]
fn a_report_replaces_only_a_report() {
    let site = Site::new(".");
    site.job("a", "report = 'qty.xsd'", "");
    site.run("run a.toml", 0).says("is no report");
    site.run("report logs/a.jsonl --output logs/a.jsonl", 2).says("is no report");
    assert_eq!(site.read("qty.xsd"), super::SCHEMA);
}

#[test]
fn of_an_appended_target_only_the_runs_own_rejects_are_listed_with_their_source() {
    let parquet = cfg!(feature = "parquet").then_some("r.parquet");
    for target in ["r.jsonl", "r.csv", "r"].into_iter().chain(parquet) {
        let site = Site::new("");
        for day in ["mon", "tue"] {
            site.write(&format!("{day}.csv"), "id,xml\n7,<qty>10</qty>");
            let flags =
                format!("--column xml --schema qty.xsd --rejects {target} --if-exists append --log l.jsonl");
            site.run(&format!("validate {day}.csv {flags}"), 1);
        }
        site.run("report l.jsonl", 0);
        let page = site.read("report.html");
        let [reject] = &listed(&page)[..] else { panic!("{target}") };
        assert!(
            reject.starts_with("tue.csv ") && !page.contains("mon.csv") && !page.contains("The rejects in")
        );
    }
}

#[test]
fn rejects_of_format_1_are_listed_though_they_name_no_run() {
    let site = Site::new("");
    for name in ["version-1.jsonl", "version-1.rejects.jsonl"] {
        site.write(
            name,
            std::fs::read(format!("{}/fixtures/logs/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap(),
        );
    }
    site.run("report version-1.jsonl", 0);
    assert_eq!(listed(&site.read("report.html")).len(), site.lines("version-1.rejects.jsonl").len());
}

#[test]
fn the_page_names_a_failed_job_the_files_left_alone_and_a_run_without_an_end() {
    let site = Site::new(".x");
    site.write("in/order.txt", "");
    site.job("fine", "report = 'fine.html'", "");
    site.job("broken", "", "max-rejects = 0");
    site.write("all.toml", "jobs = ['fine.toml', 'broken.toml']\nmax-failed = 2\nreport = 'all.html'");
    site.run("run all.toml", 0);
    assert!(site.read("all.html").contains("broken failed"));
    assert!(site.read("fine.html").contains("order.txt"));
    site.write("killed.jsonl", site.read("logs/fine.jsonl").lines().next().unwrap());
    site.run("report killed.jsonl", 0);
    let page = site.read("report.html");
    assert!(
        page.contains("was killed") && !page.contains("Nothing was rejected") && !page.contains("<dd>0 <")
    );
}
