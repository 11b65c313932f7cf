//! How far a script can go.

use super::scene::{Scene, column};

/// Each script misbehaves on the second row, and must end the run there with `id`.
fn assert_halts(scripts: &[&str], keys: &str, id: &str) {
    for script in scripts {
        let run = Scene::new(&format!("if (id == 'b') {{ {script} }}")).run(keys, 3);
        assert_eq!(column(&run.logged(id), "row"), "2", "{script}: {}", run.ran.err);
        assert_eq!((run.counts(), run.passed.len()), ([2, 1, 1, 0], 0), "{script}");
        assert_eq!(column(&run.rejects, "id"), "b", "{script}");
    }
}

#[test]
fn no_script_outlasts_the_time_limit() {
    let scripts = [
        "for (;;) try { for (;;); } catch (e) {} finally { continue }",
        "/(a+)+b/.test('a'.repeat(60))",
        // QuickJS does not look up from a search.
        "'a'.repeat(1e7).indexOf('a'.repeat(1e6) + 'b')",
    ];
    assert_halts(&scripts, "max-script-time = 500", "script.time");
}

#[test]
fn no_script_catches_the_memory_limit() {
    let scripts = [
        "try { new ArrayBuffer(1e9) } catch (e) {}",
        "try { (function () { var list; for (;;) list = { list } })() } catch (e) {}",
        "try { JSON.parse('[' + '{},'.repeat(3e5) + '1]') } catch (e) {}",
        "for (;;) Alert('x'.repeat(1000))",
    ];
    assert_halts(&scripts, "max-script-memory = 4000000", "script.memory");
}

#[test]
fn promises_and_modules_end_the_run() {
    assert_halts(&["import('os')", "(async () => { throw 'unseen' })()"], "", "script.async");
}

#[test]
fn a_script_has_no_way_out() {
    let script = "var found = ['std', 'os', 'require', 'process', 'fetch', 'load', 'print', 'java'].filter(it => it in this)";
    assert_eq!(column(&Scene::new(script).run("outputs = ['found']", 0).passed, "found"), "[] [] [] []");
}

#[test]
fn deep_recursion_rejects_only_its_row() {
    let script = "if (id == 'a') (function f() { f() })();\nif (id == 'b') JSON.parse('['.repeat(1e6));\n\
                  if (id == 'c') throw 'later'";
    let run = Scene::new(script).run("", 0);
    let messages = column(&run.rejects, "error_message");
    assert_eq!(messages.matches("Maximum call stack size exceeded").count(), 2, "{messages}");
    assert!(messages.contains("line 3"), "{messages}");
    assert_eq!(column(&run.passed, "id"), "d");
}
