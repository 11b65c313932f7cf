//! `xmlgate dataset`.

use super::*;

#[test]
fn describe_shows_columns_segments_and_files() {
    let site = Cluster::with(0..5);
    let shown = site.run("orchadmin ll a.ds", 0);
    shown.says("a.ds: 5 row(s)").says("column id: Int64").says("n0, n1").says("partition 1: 2 row(s)");
    shown.says(name(&site.listed("a.ds")[1]));
    let described = &json_lines(&site.run("dataset describe a.ds --format json", 0).out)[0];
    assert_eq!([&described["rows"], &described["version"]], [5, 1]);
    site.run("dataset describe gone.ds a.ds", 2).says("gone.ds").says("5 row(s)");
}

#[test]
fn dump_picks_columns_a_partition_and_a_range() {
    let site = Cluster::with(0..5000);
    assert_eq!(site.run("dataset dump a.ds", 0).out, table(0..5000));
    assert_eq!(site.ids("a.ds --skip 2040 --limit 20"), numbers(2040..2060));
    assert_eq!(site.ids("a.ds --partition 1 --skip 1 --limit 2"), [3, 5]);
    assert_eq!(site.ids("a.ds --skip 4999 --limit 9"), [4999]);
    assert_eq!(
        site.run("dataset dump a.ds --columns key,id --limit 1 --format csv", 0).out,
        "key,id\nk0,0\n"
    );
    site.run("dataset dump a.ds --columns Id", 2).says("only id, key, xml");
    site.run("dataset dump a.ds --partition 2", 2).says("only 0 to 1");
}

#[test]
fn dump_as_csv_runs_no_formula() {
    let site = Cluster::new();
    site.store(r#"{"f": "=1+1", "n": -1, "xml": "<qty>1</qty>"}"#, "--output a.ds", 0);
    assert_eq!(site.run("dataset dump a.ds --columns f,n --format csv", 0).out, "f,n\n'=1+1,-1\n");
}

#[test]
fn copy_lays_the_rows_out_by_the_current_configuration() {
    let site = Cluster::with(0..2500);
    let nodes = ["a", "b", "c"].map(|node| format!("node {node} {{ resource disk d1 {{}} }}"));
    site.write("three.apt", format!("{{ {} }}", nodes.join(" ")));
    site.run("dataset copy a.ds b.ds --config three.apt", 0).says("2500 row(s)");
    site.run("dataset copy a.ds b.ds", 2).says("not empty");
    site.run("dataset copy a.ds ./a.ds --if-exists overwrite", 2).says("onto itself");
    site.run("dataset copy a.ds b.csv", 2).says("ends in .ds");
    site.run("dataset delete a.ds", 0);
    assert_eq!((site.ids("b.ds"), site.listed("b.ds").len()), (numbers(0..2500), 3));
}

#[test]
fn truncate_keeps_the_columns() {
    let site = Cluster::with(0..5);
    site.run("dataset truncate a.ds", 0);
    assert_eq!(site.run("dataset dump a.ds --format csv", 0).out, "id,key,xml\n");
    assert!(site.files().is_empty());
    site.store(r#"{"xml": "<qty>1</qty>"}"#, "--output a.ds --if-exists append", 4);
    site.store(&table(7..9), "--output a.ds --if-exists append", 0);
    assert_eq!(site.ids("a.ds"), [7, 8]);
}

#[test]
fn delete_takes_several_and_goes_on_past_what_is_missing() {
    let site = Cluster::with(0..5);
    site.run("dataset copy a.ds more/c.ds --config two.apt", 0);
    fs::remove_file(&site.listed("a.ds")[0]).unwrap();
    site.run("dataset rm a.ds gone.ds more/c.ds", 2).says("gone.ds");
    assert!(site.files().is_empty() && !site.path("a.ds").exists() && !site.path("more/c.ds").exists());
}

#[test]
fn only_a_data_sets_own_files_are_removed_whatever_its_descriptor_claims() {
    let site = Cluster::with(0..5);
    let (original, files) = (site.descriptor("a.ds"), site.files());
    let lookalike = site.path("b.ds.u.h.0000.0000.0000.1f.00000001.0000.00000002");
    fs::copy(&site.listed("a.ds")[0], &lookalike).unwrap();
    let mut other_id = original.clone();
    other_id["segments"][0]["id"] = "0123".into();
    let mut other_files = original.clone();
    other_files["segments"][0]["files"][0]["path"] = json!(lookalike);
    other_files["segments"][0]["files"][1]["path"] = "qty.xsd".into();
    for claim in [original, other_id, other_files] {
        for command in
            ["dataset delete b.ds", "dataset truncate b.ds", "dataset copy a.ds b.ds --if-exists overwrite"]
        {
            site.write("b.ds", claim.to_string());
            site.run(command, 0);
            assert!(
                site.files() == files && lookalike.exists() && site.path("qty.xsd").exists(),
                "{command}"
            );
        }
    }
    site.rename("a.ds", "b.ds");
    site.write("a.ds", "{\"format\": \"xmlgate-dataset\", \"version\": 2}");
    site.run("dataset delete b.ds", 0).says("left alone");
    assert_eq!(site.files(), files);
}

#[test]
fn check_takes_a_data_set_or_a_configuration() {
    let site = Cluster::with(0..5);
    site.run("dataset check a.ds two.apt", 0).says("ok, 5 row(s) in 2").says("ok, 2 node(s), 2 partition(s)");
    Ran::of(site.command("dataset check").env("APT_CONFIG_FILE", "two.apt"), 0).says("two.apt: ok");
    site.run("dataset check", 2).says("--config");
    let listed = site.listed("a.ds");
    listed.iter().for_each(|path| fs::write(path, "").unwrap());
    site.run("dataset check a.ds", 4).says(name(&listed[0])).says(name(&listed[1]));
}

#[test]
fn a_copied_descriptor_takes_no_file_of_an_original_that_was_moved() {
    let site = Cluster::new();
    site.store(&table(0..5), "--output old/a.ds --config two.apt", 0);
    site.rename("old", "new");
    for copy in ["new/scratch.ds", "other/a.ds"] {
        let overwrite = format!("validate rows.jsonl {CHECK} --if-exists overwrite --output");
        for command in ["dataset delete", "dataset truncate", &overwrite] {
            site.write(copy, site.read("new/a.ds"));
            site.run(&format!("{command} {copy}"), 0);
            assert_eq!(site.ids("new/a.ds"), numbers(0..5), "{command} {copy}");
        }
    }
    site.run("dataset delete new/a.ds", 0).says("left alone");
    site.run("dataset orphans --config two.apt --search . --delete", 0);
    assert!(site.files().is_empty());
}
