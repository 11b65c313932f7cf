//! The cache of compiled schemas.

use std::time::{Duration, Instant};

use xmlgate::engine::CacheStats;
use xmlgate::engine::Verdict::*;

use super::*;

fn stats(hits: u64, misses: u64, evictions: u64) -> CacheStats {
    CacheStats { hits, misses, evictions }
}

/// Looks at files are rationed, so a change may take a moment to be seen.
#[track_caller]
fn comes_to(site: &Site, validator: &Validator, document: &str, verdict: Verdict) {
    let start = Instant::now();
    while site.judge(validator, document).verdict != verdict {
        assert!(start.elapsed() < Duration::from_secs(60), "{:#?}", site.judge(validator, document));
        std::thread::sleep(Duration::from_millis(2));
    }
}

#[test]
fn many_threads_cause_one_compilation_and_a_failure_is_cached_too() {
    let site = Site::new();
    let many: String = (0..300).map(|n| format!("<xs:element name='e{n}' type='xs:int'/>")).collect();
    site.write("in/good.xsd", xsd("", &many)).write("in/bad.xsd", value_xsd("", "nothing"));
    for validator in site.validators("") {
        let barrier = std::sync::Barrier::new(8);
        let work = || {
            barrier.wait();
            for _ in 0..10 {
                expect_verdict(&site.judge(&validator, hinted("e7", "", "good.xsd", "1")), Valid);
                expect_verdict(&site.judge(&validator, hinted("v", "", "bad.xsd", "1")), Refused);
            }
        };
        std::thread::scope(|scope| (0..8).for_each(|_| drop(scope.spawn(work))));
        assert_eq!(validator.cache_stats(), stats(158, 2, 0));
    }
}

#[test]
fn the_least_recently_used_is_evicted_and_zero_turns_caching_off() {
    let site = Site::new();
    for (capacity, expected) in [(0, stats(0, 6, 0)), (2, stats(2, 4, 2)), (3, stats(3, 3, 0))] {
        let validator = site.validator(&format!("grammar-cache = {capacity}"));
        for name in ["a", "b", "a", "c", "a", "b"] {
            if !site.path(format!("in/{name}.xsd")).exists() {
                site.write(&format!("in/{name}.xsd"), value_xsd("", "int"));
            }
            expect(&site.judge(&validator, hinted("v", "", &format!("{name}.xsd"), "1")), Valid, &[]);
        }
        assert_eq!(validator.cache_stats(), expected);
    }
}

#[test]
fn versions_that_share_a_namespace_and_a_file_name_never_share_a_grammar() {
    let site = Site::new();
    site.write("in/1/s.xsd", value_xsd("urn:a", "int")).write("in/2/s.xsd", value_xsd("urn:a", "string"));
    let document = hinted("v", "urn:a", "s.xsd", "x");
    for order in [[("1", Invalid), ("2", Valid)], [("2", Valid), ("1", Invalid)]] {
        let validator = site.validator("");
        for (folder, verdict) in order.repeat(2) {
            expect_verdict(
                &validator.validate(Document::text(&document).base(&site.path(format!("in/{folder}/d.xml")))),
                verdict,
            );
        }
    }
}

#[test]
fn a_schemas_warnings_go_with_every_document() {
    let site = Site::new();
    site.write("in/s.xsd", xsd("", "<xs:include schemaLocation='gone.xsd'/><xs:element name='v'/>"));
    for validator in site.validators("") {
        let [first, second] = [(); 2].map(|()| site.judge(&validator, hinted("v", "", "s.xsd", "")));
        expect(&first, Valid, &["schema.part-not-found"]);
        assert!(std::sync::Arc::ptr_eq(&first.schema.unwrap(), &second.schema.unwrap()));
    }
}

#[test]
fn a_changed_added_or_removed_file_is_seen() {
    let site = Site::new();
    let document = hinted("v", "", "s.xsd", "12:00:00");
    site.write("in/s.xsd", xsd("", "<xs:include schemaLocation='part.xsd'/>"));
    for options in ["", "schema = 'in/s.xsd'", "schema-dir = 'in'"] {
        let validator = site.validator(options);
        assert!(!site.judge(&validator, &document).is_ok());
        // Both have the same size, and may get the same time.
        for (builtin, verdict) in [("time", Valid), ("date", Invalid)].repeat(3) {
            site.write("in/part.xsd", value_xsd("", builtin));
            comes_to(&site, &validator, &document, verdict);
        }
        site.write("in/part.xsd", "<half");
        comes_to(&site, &validator, &document, Refused);
        fs::remove_file(site.path("in/part.xsd")).unwrap();
    }
}

#[test]
fn a_schema_that_arrives_later_is_found() {
    for (options, file) in
        [("", "in/s.xsd"), ("schema-dir = 'lib'", "lib/new/s.xsd"), ("catalog = 'c.xml'", "lib/x.xsd")]
    {
        let site = Site::new();
        site.write("lib/other.xsd", xsd("urn:other", "")).write("c.xml", catalog(""));
        let (validator, document) = (site.validator(options), hinted("v", "urn:a", "s.xsd", "1"));
        expect_verdict(&site.judge(&validator, &document), Refused);
        site.write(file, value_xsd("urn:a", "int"))
            .write("c.xml", catalog("<uri name='urn:a' uri='lib/x.xsd'/>"));
        comes_to(&site, &validator, &document, Valid);
    }
}

#[cfg(unix)]
#[test]
fn a_link_that_is_pointed_at_a_new_release_is_followed() {
    let site = Site::new();
    site.write("1/s.xsd", value_xsd("", "int")).write("2/s.xsd", value_xsd("", "string"));
    std::os::unix::fs::symlink("1", site.path("current")).unwrap();
    let validator = site.validator("schema = 'current/s.xsd'");
    expect_verdict(&site.judge(&validator, "<v>x</v>"), Invalid);
    fs::remove_file(site.path("current")).unwrap();
    std::os::unix::fs::symlink("2", site.path("current")).unwrap();
    comes_to(&site, &validator, "<v>x</v>", Valid);
}

#[test]
fn other_files_coming_and_going_cause_no_compilation() {
    let site = Site::new();
    site.write("in/s.xsd", value_xsd("", "int"));
    let validator = site.validator("schema-dir = 'in'");
    for n in 0..20 {
        site.write(&format!("in/{n}.xml"), "<v/>");
        expect(&site.judge(&validator, "<v>1</v>"), Valid, &[]);
    }
    assert_eq!(validator.cache_stats(), stats(19, 1, 0));
}
