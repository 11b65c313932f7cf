//! A document cannot make either engine read outside the allowed folders, block, or connect.

use std::net::TcpListener;
use std::os::unix::fs::symlink;

use xmlgate::engine::Verdict::*;

use super::*;

const SECRET: &str = "s3cr3t";

/// Ways to spell `private/NAME` from inside `in/`.
fn ways_out(site: &Site, name: &str) -> Vec<String> {
    let absolute = site.path("private").join(name).display().to_string();
    _ = symlink("../private", site.path("in/door"));
    _ = symlink(&absolute, site.path(format!("in/link-{name}")));
    let relative = [
        "../private/",
        r"..\private\",
        "%2e%2e%2fprivate/",
        "../PRIVATE/",
        "door/",
        "DOOR/",
        "link-",
        "../in-private/",
    ];
    relative
        .iter()
        .map(|start| format!("{start}{name}"))
        .chain([format!("file://{absolute}"), absolute])
        .collect()
}

fn fifo(path: &Path) {
    assert!(std::process::Command::new("mkfifo").arg(path).status().unwrap().success());
}

/// A schema that refers to `location` in each of the three ways.
fn referrers(location: &str) -> [String; 3] {
    ["include", "redefine", "import namespace='urn:p'"]
        .map(|how| xsd("", &format!("<xs:{how} schemaLocation='{location}'/><xs:element name='r'/>")))
}

/// Documents that use `location` as an entity or a DTD.
fn with_entities(location: &str) -> [String; 3] {
    [
        format!("<!DOCTYPE v [<!ENTITY e SYSTEM '{location}'>]><v>&e;</v>"),
        format!("<!DOCTYPE v [<!ENTITY % p SYSTEM '{location}'> %p;]><v>1</v>"),
        format!("<!DOCTYPE v SYSTEM '{location}'><v>1</v>"),
    ]
}

#[test]
fn hints_stay_inside_and_do_not_tell_what_exists_outside() {
    let site = Site::new();
    site.write("private/s.xsd", value_xsd("", "int")).write("in-private/s.xsd", value_xsd("", "int"));
    site.write("in/box.xsd", box_xsd("urn:box", "lax"));
    for validator in site.validators("") {
        let mut locations = ways_out(&site, "s.xsd");
        locations.extend(["../private/gone.xsd", "door/gone.xsd", "../gone/s.xsd"].map(String::from));
        for location in locations {
            let inner = hinted("v", "", &location, "1");
            for document in [hinted("box", "urn:box", "box.xsd", &inner), inner] {
                expect_refusal(&site.judge(&validator, document), "schema.outside", &["--allow"]);
            }
        }
    }
    expect(&site.judge(&site.validator("allow = 'private'"), hinted("v", "", "door/s.xsd", "1")), Valid, &[]);
}

#[test]
fn a_hinted_schema_stays_inside_while_the_users_own_reaches_its_neighbours() {
    let site = Site::new();
    site.write("private/s.xsd", value_xsd("", "int"));
    for location in ways_out(&site, "s.xsd") {
        for referrer in referrers(&location) {
            site.write("in/second.xsd", referrer)
                .write("in/first.xsd", xsd("", "<xs:include schemaLocation='second.xsd'/>"));
            for validator in site.validators("") {
                let outcome = site.judge(&validator, hinted("r", "", "first.xsd", ""));
                expect(&outcome, Refused, &["schema.does-not-load", "schema.outside"]);
            }
        }
    }
    site.write("lib/own.xsd", &referrers("../private/s.xsd")[0])
        .write("c.xml", catalog("<uri name='own.xsd' uri='lib/own.xsd'/>"));
    for options in ["schema = 'lib/own.xsd'", "schema-dir = 'lib'", "catalog = 'c.xml'"] {
        for validator in site.validators(options) {
            expect(&site.judge(&validator, hinted("v", "", "own.xsd", "1")), Valid, &[]);
        }
    }
}

#[test]
fn a_file_that_is_no_schema_is_never_quoted() {
    let site = Site::new();
    for content in [
        "password=@",
        "<@ key='@'>@</@>",
        "<a xmlns='urn:@'/>",
        "<a>&@;</a>",
        "<@></b>",
        "<?xml version='1.0' encoding='@'?><a/>",
    ] {
        site.write("in/private.txt", content.replace('@', SECRET));
        for referrer in referrers("private.txt") {
            site.write("in/s.xsd", referrer);
            for validator in site.validators("") {
                for location in ["private.txt", "s.xsd"] {
                    let outcome = site.judge(&validator, hinted("r", "", location, ""));
                    assert!(
                        outcome.all_messages().count() > 0 && !format!("{outcome:?}").contains(SECRET),
                        "{outcome:#?}"
                    );
                }
            }
        }
    }
}

#[test]
fn an_external_entity_is_never_read() {
    let site = Site::new();
    site.write("s.xsd", value_xsd("", "int")).write("in/text", SECRET);
    site.write("in/dtd", format!("<!ATTLIST v {SECRET} CDATA '{SECRET}'>"));
    for validator in site.validators("schema = 's.xsd'") {
        let [general, ..] = with_entities(site.path("in/text").to_str().unwrap());
        let [_, parameter, subset] = with_entities(site.path("in/dtd").to_str().unwrap());
        expect(&site.judge(&validator, subset), Valid, &[]);
        expect_verdict(&site.judge(&validator, &general), Refused);
        for outcome in [general, parameter].map(|document| site.judge(&validator, document)) {
            assert!(outcome.verdict != Invalid && !format!("{outcome:?}").contains(SECRET), "{outcome:#?}");
        }
    }
}

/// Names `location` in every place that a document or its schema can.
fn name_everywhere(site: &Site, location: &str) {
    site.write("v.xsd", value_xsd("", "int"));
    for validator in site.validators("") {
        expect_verdict(&site.judge(&validator, hinted("v", "", location, "1")), Refused);
    }
    let with_dtd = format!("<!DOCTYPE xs:schema SYSTEM '{location}'>{}", xsd("", "<xs:element name='r'/>"));
    for schema in referrers(location).into_iter().chain([with_dtd]) {
        site.write("in/s.xsd", schema);
        for validator in site.validators("") {
            assert_ne!(site.judge(&validator, hinted("r", "", "s.xsd", "")).verdict, Invalid);
        }
    }
    for validator in site.validators("schema = 'v.xsd'") {
        expect(&site.judge(&validator, hinted("v", "", location, "1")), Valid, &[]);
        for document in with_entities(location) {
            assert_ne!(site.judge(&validator, document).verdict, Invalid);
        }
    }
}

#[test]
fn a_fifo_or_a_folder_never_blocks() {
    let site = Site::new();
    fifo(&site.path("in/pipe.xsd"));
    symlink("pipe.xsd", site.path("in/link.xsd")).unwrap();
    symlink("loop.xsd", site.path("in/loop.xsd")).unwrap();
    for name in ["pipe.xsd", "PIPE.xsd", "link.xsd", "loop.xsd", "."] {
        name_everywhere(&site, site.path("in").join(name).to_str().unwrap());
    }
    expect_verdict(
        &site.judge(&site.validator("schema-dir = 'in'"), hinted("v", "urn:a", "pipe.xsd", "")),
        Refused,
    );
    for options in ["schema = 'in/pipe.xsd'", "catalog = 'in/pipe.xsd'"] {
        assert!(
            site.try_validator(options, Engine::Native)
                .unwrap_err()
                .to_string()
                .contains("not a regular file")
        );
    }
}

#[test]
fn no_connection_is_opened() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let site = Site::new();
    for scheme in ["http", "https", "ftp"] {
        let url = format!("{scheme}://{}/s.xsd", listener.local_addr().unwrap());
        name_everywhere(&site, &url);
        site.write(
            "c.xml",
            catalog(&format!("<uri name='a.xsd' uri='{url}'/><nextCatalog catalog='{url}'/>")),
        );
        expect_verdict(
            &site.judge(&site.validator("catalog = 'c.xml'"), hinted("v", "urn:a", "a.xsd", "")),
            Refused,
        );
    }
    assert_eq!(listener.accept().unwrap_err().kind(), std::io::ErrorKind::WouldBlock);
}

#[test]
fn a_location_cannot_put_control_characters_into_a_message() {
    let site = Site::new();
    for location in
        ["a%1B[31m.xsd", "a&#10;forged.xsd", "a%0Aforged.xsd", "http://example.com/&#x9b;31m", "a%00.xsd"]
    {
        let outcome = site.judge(&site.validator(""), hinted("v", "", location, ""));
        expect_verdict(&outcome, Refused);
        assert!(!outcome.messages[0].to_string().contains(char::is_control), "{outcome:#?}");
    }
}
