//! Writers that are killed or run at once, and files that are not as they were written.

use super::*;

/// Holds back every writer of `a.ds` just before its commit.
fn hold_descriptors(site: &Site) -> fs::File {
    let lock = fs::File::create(site.path(".xmlgate-lock-a.ds")).unwrap();
    lock.lock().unwrap();
    lock
}

#[test]
fn a_writer_killed_amid_its_rows_leaves_the_old_data_set_and_the_next_clears_up() {
    for if_exists in ["append", "overwrite"] {
        let site = Cluster::with(0..5);
        kill(site.start_writer(5..3000, if_exists));
        assert_eq!((site.ids("a.ds"), site.files().len()), (numbers(0..5), 4));
        site.store(&table(5..8), "--output a.ds --config two.apt --if-exists append", 0);
        assert_eq!(site.ids("a.ds"), numbers(0..8));
        assert_eq!(site.files(), site.listed("a.ds").into_iter().collect());
    }
}

#[test]
fn a_writer_waits_for_the_lock_file_and_if_it_is_killed_there_leaves_the_old_data_set() {
    for if_exists in ["append", "overwrite"] {
        let site = Cluster::with(0..5);
        let (mut writer, held) = (site.start_writer(5..3000, if_exists), hold_descriptors(&site));
        drop(writer.stdin.take());
        std::thread::sleep(Duration::from_millis(300));
        kill(writer);
        drop(held);
        assert_eq!(site.ids("a.ds"), numbers(0..5));
        site.store(&table(5..8), "--output a.ds --config two.apt --if-exists append", 0);
        assert_eq!(site.ids("a.ds"), numbers(0..8));
        assert_eq!(site.files(), site.listed("a.ds").into_iter().collect());
    }
}

#[test]
fn a_writer_killed_while_it_finishes_leaves_the_old_data_set_or_the_new() {
    let site = Cluster::with(0..5);
    let mut old = numbers(0..5);
    for step in 1..=12 {
        let new = step * 10_000..step * 10_000 + 2500;
        let mut writer = site.start_writer(new.clone(), "overwrite");
        drop(writer.stdin.take());
        std::thread::sleep(Duration::from_micros(50 << step));
        kill(writer);
        let found = site.ids("a.ds --columns id");
        assert!(found == old || found == numbers(new), "{} rows after step {step}", found.len());
        old = found;
    }
}

#[test]
fn two_writers_at_once_each_add_their_segment() {
    for old in [0..0, 0..5] {
        let site = if old.is_empty() { Cluster::new() } else { Cluster::with(old.clone()) };
        let mut writers = [old.end..3000, 3000..6000].map(|ids| site.start_writer(ids, "append"));
        writers.iter_mut().for_each(|writer| drop(writer.stdin.take()));
        assert!(writers.iter_mut().all(|writer| writer.wait().unwrap().success()));
        let mut ids = site.ids("a.ds");
        ids.sort();
        assert_eq!(ids, numbers(0..6000));
        for (index, path) in site.listed("a.ds").iter().enumerate() {
            assert!(name(path).contains(&format!(".000{}.000{}.0000.", index / 2, index % 2)), "{path:?}");
        }
    }
}

#[test]
fn of_two_writers_that_may_not_overwrite_the_second_fails() {
    let site = Cluster::new();
    let mut slow = site.start_writer(0..3000, "fail");
    site.store(&table(0..3), "--output a.ds --config two.apt", 0);
    assert_eq!(slow.wait().unwrap().code(), Some(4));
    assert_eq!((site.ids("a.ds"), site.files().len()), (numbers(0..3), 2));
}

#[test]
fn a_missing_or_damaged_segment_file_is_an_error_that_names_it() {
    let site = Cluster::with(0..50);
    let [other, path] = &site.listed("a.ds")[..] else { panic!() };
    let whole = fs::read(path).unwrap();
    let mut flipped = whole.clone();
    flipped[whole.len() / 2] ^= 1;
    for bytes in [Some(flipped), Some(whole[..100].into()), Some(Vec::new()), fs::read(other).ok(), None] {
        bytes.map_or_else(|| fs::remove_file(path), |bytes| fs::write(path, bytes)).unwrap();
        let read = format!("validate a.ds {CHECK} --output b.csv");
        for command in [&read, "dataset dump a.ds", "dataset check a.ds", "dataset copy a.ds b.ds"] {
            assert!(!site.run(command, 4).says(name(path)).says("dataset.segment").out.contains("qty"));
        }
        assert!(!site.path("b.csv").exists() && !site.path("b.ds").exists());
    }
}

#[test]
fn a_descriptor_that_is_damaged_newer_or_ibms_is_neither_read_nor_replaced() {
    let site = Cluster::with(0..5);
    let whole = site.read("a.ds");
    let mut short = site.descriptor("a.ds");
    short["segments"][0]["files"].as_array_mut().unwrap().pop();
    for (content, said) in [
        (&whole[..whole.len() / 2], "damaged descriptor"),
        (&short.to_string(), "does not list each partition"),
        (&whole.replace("\"version\": 1", "\"version\": 2"), "format version 2"),
        ("\u{1}\0\0\0Torrent Data Set\0", "binary format is not public"),
    ] {
        site.write("a.ds", content);
        site.run(&format!("validate a.ds {CHECK}"), 2).says(said);
        site.run("dataset delete a.ds", 2).says(said);
        site.store(&table(0..1), "--output a.ds --if-exists overwrite", 2).says(said);
        assert_eq!((&*site.read("a.ds"), site.files().len()), (content, 2));
    }
}

#[test]
fn a_descriptor_that_disagrees_with_its_files_gives_no_rows() {
    let site = Cluster::with(0..5);
    let whole = site.read("a.ds");
    for (old, new) in [("\"rows\": 3", "\"rows\": 2"), ("\"key\"", "\"other\""), ("Utf8", "Int8")] {
        site.write("a.ds", whole.replace(old, new));
        assert_eq!(site.run("dataset dump a.ds", 4).says("the descriptor lists").out, "");
    }
}
