//! Runs that strace kills, or whose system calls it fails, at every point in turn.

use std::collections::BTreeMap;
use std::process::Command;

use super::*;

/// All the calls that write, sync or rename.
const CALLS: &str = "trace=/^(write|copy_file_range|ftruncate|f(data)?sync|syncfs|rename.*|link.*)$";
pub const KILL: &str = "signal=KILL";
pub const FAIL: &str = "error=ENOSPC";

/// Runs xmlgate under strace. There is no exit code if it was killed.
pub fn traced(site: &Site, options: &[&str], words: &str) -> Option<i32> {
    let mut command = Command::new("strace");
    command.args(["-o", "calls", "-e", CALLS]).args(options).arg(env!("CARGO_BIN_EXE_xmlgate"));
    command.args(words.split_whitespace()).current_dir(site.path("")).env_remove("APT_CONFIG_FILE");
    command.output().unwrap().status.code()
}

/// Calls `check` with a new site on which the command has met `fault`, once for each call that it makes.
pub fn at_every_call(
    new_site: impl Fn() -> Site,
    words: &str,
    fault: &str,
    check: impl Fn(&Site, Option<i32>),
) {
    let (site, mut counts) = (new_site(), BTreeMap::<String, usize>::new());
    assert!(matches!(traced(&site, &[], words), Some(0 | 1)), "{words}");
    for (call, _) in site.read("calls").lines().filter_map(|line| line.split_once('(')) {
        *counts.entry(call.into()).or_default() += 1;
    }
    let mut faults_met = 0;
    for (call, number) in counts.iter().flat_map(|(call, &count)| (1..=count).map(move |it| (call, it))) {
        let (site, inject) = (new_site(), format!("inject={call}:{fault}:when={number}"));
        println!("{words}: {inject}");
        let code = traced(&site, &["-e", &inject], words);
        faults_met += usize::from(code.is_none() || site.read("calls").contains("(INJECTED)"));
        check(&site, code);
    }
    assert!(faults_met > 10);
}

fn validating(day: &str, (output, rejects): (&str, &str), if_exists: &str) -> String {
    let targets = format!("--output {output} --rejects {rejects} --if-exists {if_exists}");
    format!("validate {day} --schema qty.xsd {targets} --log log.jsonl --threads 1")
}

fn after_monday(targets: (&str, &str)) -> Site {
    let site = two_days();
    site.run(&validating("mon", targets, "append"), 1);
    site
}

/// What a scheduler does: the same command again, unless the run has reported that it finished.
fn repeat(site: &Site, words: &str, code: Option<i32>, output: &str) {
    if code == Some(4) {
        assert_eq!(quantities(site, output), [1], "exit 4 has published output");
    }
    if code != Some(1) {
        assert!(matches!(code, None | Some(4)), "{code:?}");
        site.run(words, 1);
        assert_eq!(litter(site), [""; 0]);
    }
}

/// The rows of both targets, and the files that hold those of the reject target.
#[track_caller]
fn assert_holds(site: &Site, (output, rejects): (&str, &str), passed: &[i32], rejected: &[i32]) {
    assert_eq!((&quantities(site, output)[..], &quantities(site, rejects)[..]), (passed, rejected));
    let has_failed_run = fs::read_dir(site.path("r")).unwrap().any(|it| format!("{it:?}").contains("failed"));
    assert!(has_failed_run || in_files(&site.path("r")) == rejected, "{:?}", in_files(&site.path("r")));
}

#[test]
#[ignore = "needs strace"]
fn an_append_that_is_killed_or_fails_anywhere_and_is_repeated_adds_each_row_once() {
    for (&targets, fault) in TARGETS.iter().flat_map(|it| [(it, KILL), (it, FAIL)]) {
        let words = validating("tue", targets, "append");
        at_every_call(
            || after_monday(targets),
            &words,
            fault,
            |site, code| {
                repeat(site, &words, code, targets.0);
                assert_holds(site, targets, &[1, 2], &[11, 12, 21, 22]);
            },
        );
    }
}

#[test]
#[ignore = "needs strace"]
fn an_overwrite_that_is_killed_or_fails_anywhere_changes_all_targets_or_none_and_leaves_no_stale_file() {
    for (&targets, fault) in TARGETS.iter().flat_map(|it| [(it, KILL), (it, FAIL)]) {
        let words = validating("tue", targets, "overwrite");
        let check = |site: &Site, code: Option<i32>| {
            // Reading the rejects alone must settle the output too.
            let found = (quantities(site, targets.1), quantities(site, targets.0));
            let is_new = found == (vec![12, 22], vec![2]);
            // A run that fails keeps its rejects, as far as it has got.
            let has_failed = code == Some(4) && found.1 == [1] && found.0.iter().all(|it| it % 2 == 0);
            assert!(is_new || has_failed || found == (vec![11, 21], vec![1]), "{found:?}");
            assert!(code.is_none() || is_new == (code == Some(1)), "{code:?}");
            add(site, "wed/d.xml", 3);
            add(site, "wed/e.xml", 13);
            site.run(&validating("wed", targets, "overwrite"), 1);
            assert_holds(site, targets, &[3], &[13]);
        };
        at_every_call(|| after_monday(targets), &words, fault, check);
    }
}

#[test]
#[ignore = "needs strace"]
fn a_replay_that_is_killed_or_fails_anywhere_and_is_repeated_passes_each_row_once() {
    for (targets @ (output, rejects), fault) in TARGETS.iter().flat_map(|&it| [(it, KILL), (it, FAIL)]) {
        let words =
            format!("replay {rejects} --schema lax.xsd --output {output} --if-exists append --log log.jsonl");
        at_every_call(
            || after_monday(targets),
            &words,
            fault,
            |site, code| {
                repeat(site, &words, code, output);
                assert_holds(site, targets, &[1, 11], &[21]);
            },
        );
    }
}

/// Each day's rejects have parameters of their own, and those that a second stage now rejects change their target.
#[test]
#[ignore = "needs strace"]
fn a_replay_of_a_job_that_is_killed_or_fails_anywhere_and_is_repeated_moves_each_row_once() {
    let first = two_days();
    let stages = "[[stage]]\nschema = 'qty.xsd'\nrejects = 'r/first.csv'\n\
                  [[stage]]\nschema = '${DAY}.xsd'\nrejects = 'r/second.jsonl'";
    let keys = "input = '${DAY}'\noutput = 'o/${DAY}.csv'\nif-exists = 'append'\nthreads = 1";
    first.write("job.toml", format!("{keys}\n{stages}"));
    for (day, unit) in [("mon", 1), ("tue", 2)] {
        first.write(&format!("{day}.xsd"), first.read("lax.xsd"));
        for (name, tens) in [("b", 10), ("c", 20), ("d", 30)] {
            first.write(&format!("{day}/{name}.xml"), format!("<qty>{}</qty>", tens + unit));
        }
        first.run(&format!("run job.toml --param DAY={day}"), 0);
    }
    first.write("qty.xsd", SCHEMA.replace("\"9\"", "\"29\""));
    let new_site = || {
        let site = Site::new("");
        assert!(
            Command::new("cp").arg("-a").args([first.path("."), site.path("")]).status().unwrap().success()
        );
        site
    };
    let words = "replay r/first.csv --job job.toml";
    let rows = |site: &Site| {
        let quantity = |rest: &str| rest.split('<').next().unwrap().parse().unwrap();
        ["o/mon.csv", "o/tue.csv", "r/first.csv", "r/second.jsonl"]
            .map(|table| site.read(table).split("<qty>").skip(1).map(quantity).collect::<Vec<i32>>())
    };
    for fault in [KILL, FAIL] {
        at_every_call(new_site, words, fault, |site, code| {
            if code == Some(4) {
                assert_eq!(rows(site), [&[1][..], &[2], &[11, 21, 31, 12, 22, 32], &[]]);
            }
            if code != Some(1) {
                assert!(matches!(code, None | Some(4)), "{code:?}");
                site.run(words, 1);
                assert_eq!(litter(site), [""; 0]);
            }
            assert_eq!(rows(site), [[1, 11], [2, 12], [31, 32], [21, 22]]);
        });
    }
}

/// A site on which Tuesday's run was killed between its rejects and its output.
fn half_published(if_exists: &str) -> Site {
    let (site, words) = (after_monday(TARGETS[0]), validating("tue", TARGETS[0], if_exists));
    let probe = after_monday(TARGETS[0]);
    traced(&probe, &[], &words);
    let calls = probe.read("calls");
    let mut renames = calls.lines().filter(|line| line.starts_with("rename("));
    let number = 1 + renames.position(|line| line.contains("/o/out.csv\")")).unwrap();
    assert_eq!(traced(&site, &["-e", &format!("inject=rename:{KILL}:when={number}")], &words), None);
    assert!(site.read("r/rejects/rejects.jsonl").contains("tue") && !site.read("o/out.csv").contains("tue"));
    site
}

#[test]
#[ignore = "needs strace"]
fn a_recovery_that_is_killed_anywhere_is_completed_by_the_next() {
    let words = validating("tue", TARGETS[0], "append");
    at_every_call(
        || half_published("append"),
        &words,
        KILL,
        |site, _| {
            site.run(&words, 1).says("run.repeated");
            assert_holds(site, TARGETS[0], &[1, 2], &[11, 12, 21, 22]);
        },
    );
}

#[test]
#[ignore = "needs strace"]
fn only_the_first_run_on_unchanged_inputs_and_targets_is_taken_for_the_repeat() {
    let words = validating("tue", TARGETS[0], "append");
    let site = half_published("append");
    site.run(&validating("mon", TARGETS[0], "append"), 1).says("run.recovered");
    site.run(&words, 1).says("run.repeated").says("3 read, 1 passed, 2 rejected");
    assert_eq!(quantities(&site, "o/out.csv"), [1, 1, 2]);
    site.run(&words, 1);
    assert_eq!(quantities(&site, "o/out.csv"), [1, 1, 2, 2]);

    let site = half_published("append");
    add(&site, "tue/a.xml", 3);
    site.run(&words, 1);
    assert_eq!(quantities(&site, "o/out.csv"), [1, 2, 3]);

    let site = half_published("append");
    quantities(&site, "o/out.csv");
    fs::remove_file(site.path("o/out.csv")).unwrap();
    site.run(&words, 1);
    assert_eq!(quantities(&site, "o/out.csv"), [2]);
}

#[test]
#[ignore = "needs strace"]
fn a_commit_is_completed_by_a_run_that_reads_a_folder_around_a_target_even_after_a_move() {
    let site = half_published("overwrite");
    fs::create_dir(site.path("moved")).unwrap();
    ["o", "r"].iter().for_each(|it| fs::rename(site.path(it), site.path("moved").join(it)).unwrap());
    site.run("validate moved --pattern out.csv --schema qty.xsd --format json", 0).says("moved/o/out.csv");
    assert!(site.read("moved/o/out.csv").contains("tue"));
}

#[test]
#[ignore = "needs strace"]
fn a_commit_that_can_be_neither_applied_nor_undone_is_no_exit_4_and_is_left_to_the_next_run() {
    let words = validating("tue", TARGETS[0], "append");
    let codes = (1..30).map(|number| {
        let site = after_monday(TARGETS[0]);
        let code = traced(&site, &["-e", &format!("inject=rename:error=EIO:when={number}+")], &words);
        repeat(&site, &words, code.filter(|&code| code != 3), TARGETS[0].0);
        assert_holds(&site, TARGETS[0], &[1, 2], &[11, 12, 21, 22]);
        code.unwrap()
    });
    assert!(codes.collect::<std::collections::BTreeSet<_>>().into_iter().eq([1, 3, 4]));
}

#[test]
#[ignore = "needs strace"]
fn an_append_makes_no_more_calls_for_what_earlier_ones_wrote() {
    for &targets in TARGETS.iter().filter(|it| !it.0.ends_with("parquet")) {
        let (site, words) = (after_monday(targets), validating("tue", targets, "append"));
        let calls = |earlier: usize| {
            (0..earlier).for_each(|_| _ = site.run(&words, 1));
            traced(&site, &["-e", "trace=%file,getdents64"], &words);
            site.read("calls").lines().count()
        };
        let (tenth, later) = (calls(8), calls(130));
        assert!(later < tenth + 60, "{targets:?}: {tenth}, then {later}");
        assert_eq!(quantities(&site, targets.0).len(), 141);
    }
}
