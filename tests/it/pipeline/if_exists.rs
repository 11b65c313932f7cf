//! Targets that hold something already.

use super::*;

const TABLES: &[&str] = &[
    "t.csv",
    "t.jsonl",
    #[cfg(feature = "parquet")]
    "t.parquet",
];

#[test]
fn each_form_fails_is_overwritten_or_is_appended_to() {
    for target in TABLES.iter().chain(&["folder"]) {
        for (role, code) in [("--output", 0), ("--rejects", 1)] {
            let site = Site::new(".x.x");
            let count = || results(&site, target, code).len();
            validate(&site, &format!("in {role} {target}"), 1);
            validate(&site, &format!("in {role} {target}"), 2).says("--if-exists");
            assert_eq!(count(), 2, "{role} {target}");
            validate(&site, &format!("in {role} {target} --if-exists append"), 1);
            assert_eq!(count(), 4, "{role} {target}");
            validate(&site, &format!("in/0002.xml in/0003.xml {role} {target} --if-exists overwrite"), 1);
            assert_eq!((count(), leftovers(&site)), (1, 0), "{role} {target}");
        }
    }
}

#[test]
fn an_empty_target_is_not_in_the_way() {
    let site = Site::new(".x");
    fs::create_dir(site.path("out")).unwrap();
    site.write("r.csv", "");
    validate(&site, "in --output out --rejects r.csv", 1);
    assert_eq!((names(&site, "out").len(), csv_rows(&site, "r.csv").len()), (1, 1));
}

#[test]
fn overwriting_a_folder_deletes_only_what_xmlgate_wrote_and_nobody_changed() {
    let site = Site::new("...");
    site.write("in/sub/a.xml", GOOD);
    validate(&site, "in --output out", 0);
    site.write("out/mine.xml", "mine");
    site.write("out/0001.xml", "edited");
    validate(&site, "in/0002.xml --output out --if-exists overwrite", 0);
    assert_eq!(names(&site, "out"), ["0001.xml", "0002.xml", "mine.xml"]);
    assert!(!site.path("out/sub").exists());
}

#[test]
fn a_clean_run_empties_the_rejects_that_it_overwrites() {
    let site = Site::new(".");
    site.write("large.xml", padded(BAD, 40_000));
    validate(&site, "large.xml --rejects r.csv", 1);
    assert!(site.path("r.csv.files/large.xml").exists());
    validate(&site, "in --rejects r.csv --if-exists overwrite", 0);
    assert!(csv_rows(&site, "r.csv").is_empty() && !site.path("r.csv.files").exists());
}

#[test]
fn appending_goes_by_the_names_of_the_columns() {
    let site = Site::new("");
    site.write("t.csv", format!("id,xml\n2,{GOOD}\n"));
    for earlier in ["xml,id\nold,1", "\u{feff}xml,id\r\nold,1\r\n", "xml;id\nold;1\n"] {
        site.write("o.csv", earlier);
        validate(&site, "t.csv --column xml --output o.csv --if-exists append", 0);
        assert_eq!(site.read("o.csv"), format!("xml,id\nold,1\n{GOOD},2\n"));
    }
    site.write("o.csv", "a;b\nold;1\n");
    validate(&site, "t.csv --column xml --output o.csv --if-exists append", 4).says("none of the columns");
    assert_eq!(site.read("o.csv"), "a;b\nold;1\n");
}

#[test]
fn runs_that_append_at_once_lose_no_row() {
    let site = &Site::new("....x");
    let words =
        |number| format!("in/000{number}.xml in/0004.xml --output out --rejects r.jsonl --if-exists append");
    std::thread::scope(|scope| {
        (0..4).map(words).for_each(|words| _ = scope.spawn(move || validate(site, &words, 1)))
    });
    assert_eq!((names(site, "out").len(), site.lines("r.jsonl").len(), leftovers(site)), (4, 4, 0));
}
