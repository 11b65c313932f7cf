//! `xmlgate dataset orphans`.

use super::*;

/// How many are listed, and how many of those were deleted.
#[track_caller]
fn orphans(site: &Cluster, flags: &str) -> (usize, usize) {
    let found =
        json_lines(&site.run(&format!("dataset orphans --config two.apt --format json {flags}"), 0).out);
    (found.len(), found.iter().filter(|orphan| orphan["deleted"] == true).count())
}

#[test]
fn the_files_of_a_removed_descriptor_are_listed_and_deleted_only_on_request() {
    let site = Cluster::with(0..5);
    site.run("dataset copy a.ds b.ds --config two.apt", 0);
    let lost = site.listed("b.ds");
    fs::remove_file(site.path("b.ds")).unwrap();
    let file = fs::File::options().append(true).open(&lost[0]).unwrap();
    file.set_modified(std::time::SystemTime::now() - Duration::from_hours(50)).unwrap();
    let line = format!("{}  b.ds  2d 2h 0m  {} bytes\n", name(&lost[0]), file.metadata().unwrap().len());
    site.run("dataset orphans --config two.apt --search .", 0).says(&line).says("2 orphan(s), 0 deleted");
    assert_eq!(orphans(&site, "--search . --older-than 3 --delete"), (0, 0));
    assert_eq!(orphans(&site, "--search . --older-than 49h --delete"), (1, 1));
    assert_eq!(orphans(&site, "--search . --delete"), (1, 1));
    assert_eq!(site.files(), site.listed("a.ds").into_iter().collect());
}

#[test]
fn a_file_that_xmlgate_did_not_write_stays() {
    let site = Cluster::with(0..5);
    site.write("d0/x.ds.dsadm.etl.0000.0000.0000.1f4.cb1a2b3c.0000.9f8e7d6c", "DataStage's");
    fs::copy(&site.listed("a.ds")[0], site.path("d1/y.ds.u.h.0000.0000.0000.1f.00000001.0000.00000002"))
        .unwrap();
    site.write("d0/notes.txt", "");
    fs::remove_file(site.path("a.ds")).unwrap();
    assert_eq!((orphans(&site, "--search . --delete"), site.files().len()), ((4, 2), 3));
}

#[test]
fn a_file_stays_while_its_descriptor_stands_where_it_was_created_or_under_the_search() {
    let site = Cluster::with(0..5);
    assert_eq!(orphans(&site, "--search d0 --delete"), (2, 0));
    site.rename("a.ds", "deep/down/b.ds");
    assert_eq!(orphans(&site, "--search d0 deep --delete"), (0, 0));
    assert_eq!(site.ids("deep/down/b.ds"), numbers(0..5));
}

#[test]
fn a_file_stays_while_a_run_writes_it() {
    let site = Cluster::new();
    let mut writer = site.start_writer(0..3000, "fail");
    site.run("dataset orphans --config two.apt --search . --delete", 0).says("a run is still writing it");
    assert!(writer.wait().unwrap().success());
    assert_eq!(site.ids("a.ds"), numbers(0..3000));
    kill(site.start_writer(0..3000, "append"));
    assert_eq!((orphans(&site, "--search . --delete"), site.files().len()), ((2, 2), 2));
}

#[test]
fn a_search_that_may_have_missed_a_descriptor_deletes_nothing() {
    let site = Cluster::with(0..5);
    site.rename("a.ds", "b.ds");
    site.run("dataset orphans --config two.apt --search typo --delete", 2).says("typo");
    site.write("b.ds", &site.read("b.ds")[..200]);
    site.run("dataset orphans --config two.apt --search . --delete", 2).says("b.ds");
    assert_eq!(site.files().len(), 2);
}

#[test]
fn the_folders_beside_descriptors_are_searched_too() {
    let site = Cluster::new();
    site.store(&table(0..5), "--output old/a.ds", 0);
    site.rename("old", "new");
    assert_eq!(orphans(&site, "--search new/a.ds.parts --delete"), (0, 0));
    site.rename("new/a.ds", "without-its-folder/a.ds");
    assert_eq!(orphans(&site, "--search . --delete"), (0, 0));
    fs::remove_file(site.path("without-its-folder/a.ds")).unwrap();
    assert_eq!(orphans(&site, "--search . --delete"), (2, 2));
}

#[cfg(unix)]
#[test]
fn a_descriptor_behind_a_link_keeps_its_files() {
    let site = Cluster::with(0..5);
    site.rename("a.ds", "far/a.ds");
    site.store(&table(0..5), "--output far/lost.ds", 0);
    fs::remove_file(site.path("far/lost.ds")).unwrap();
    fs::create_dir(site.path("near")).unwrap();
    for (link, to) in
        [("near/far", "../far"), ("far/back", "../near"), ("near/self", "self"), ("near/nowhere", "gone")]
    {
        std::os::unix::fs::symlink(to, site.path(link)).unwrap();
    }
    assert_eq!(orphans(&site, "--search near --delete"), (0, 0));
    assert_eq!(orphans(&site, "--search near/far --delete"), (2, 2));
    assert_eq!(site.ids("far/a.ds"), numbers(0..5));
}
