//! `xmlgate schema fetch`, against a server on loopback.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use xmlgate::engine::Verdict::*;
use xmlgate::resolve::fetch::{FetchError, Fetched};

use super::*;

/// Serves `pages` and returns the address, which `HOST` stands for in them. A page `->URL` redirects.
fn serve(pages: Vec<(&'static str, String)>) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    let host = address.clone();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let head: Vec<_> = BufReader::new(&stream)
                .lines()
                .map_while(Result::ok)
                .take_while(|line| !line.is_empty())
                .collect();
            let page = pages.iter().find(|(path, _)| head[0].split(' ').nth(1) == Some(path));
            let page = page.map(|(_, page)| page.replace("HOST", &host));
            let (status, body) = match page.as_deref() {
                None => ("404 Not Found".to_owned(), ""),
                Some(page) if page.starts_with("->") => {
                    (format!("302 Found\r\nLocation: {}", &page[2..]), "")
                }
                Some(page) => ("200 OK".to_owned(), page),
            };
            _ = write!(
                stream,
                "HTTP/1.1 {status}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n{body}",
                body.len()
            );
        }
    });
    address
}

fn fetch(site: &Site, url: &str, into: &str) -> Result<Fetched, FetchError> {
    xmlgate::resolve::fetch::fetch(url, &site.path(into), &Default::default())
}

fn including(locations: &[&str]) -> String {
    xsd("", &locations.iter().map(|it| format!("<xs:include schemaLocation='{it}'/>")).collect::<String>())
}

fn element(name: &str) -> String {
    xsd("", &format!("<xs:element name='{name}' type='xs:int'/>"))
}

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(folder).into_iter().flatten();
    entries.filter(|entry| entry.file_type().is_file()).map(|entry| entry.path().to_owned()).collect()
}

#[test]
fn a_schema_is_saved_with_all_that_it_reaches_and_then_works_offline() {
    let host = serve(vec![
        ("/latest", "->/std/2/main.xsd".into()),
        ("/std/2/main.xsd", including(&["../common/my%20a.xsd", "HOST/b.xsd", "/svc?xsd=c", "moved.xsd"])),
        ("/std/common/my%20a.xsd", element("a")),
        ("/b.xsd", element("b")),
        ("/svc?xsd=c", including(&["svc?xsd=d", "/std/2/main.xsd#top"])),
        ("/svc?xsd=d", element("d")),
        ("/std/2/moved.xsd", "->HOST/new/e.xsd".into()),
        ("/new/e.xsd", including(&["f.xsd"])),
        ("/new/f.xsd", element("f")),
        ("/other.xsd", element("other")),
    ]);
    let site = Site::new();
    for path in ["latest", "other.xsd", "latest"] {
        assert_eq!(fetch(&site, &format!("{host}/{path}"), "lib").unwrap().missing, []);
    }
    assert_eq!(files_under(&site.path("lib")).len(), 9);
    for validator in site.validators("catalog = 'lib/catalog.xml'") {
        for (name, path) in [
            ("a", "latest"),
            ("b", "latest"),
            ("d", "latest"),
            ("f", "std/2/main.xsd"),
            ("other", "other.xsd"),
        ] {
            expect(&site.judge(&validator, hinted(name, "", &format!("{host}/{path}"), "1")), Valid, &[]);
        }
    }
}

#[test]
fn nothing_is_written_outside_the_folder_and_no_local_file_is_copied() {
    let site = Site::new();
    site.write("local.xsd", element("local"));
    let local = format!("file://{}", site.path("local.xsd").display());
    let host = serve(vec![
        (
            "/main.xsd",
            including(&["../../../up.xsd", "..%2F..%2F..%2Fout.xsd", "..%5C..%5Cback.xsd", &local]),
        ),
        ("/up.xsd", element("a")),
        ("/..%2F..%2F..%2Fout.xsd", element("b")),
        ("/..%5C..%5Cback.xsd", element("c")),
    ]);
    let missing = fetch(&site, &format!("{host}/main.xsd"), "x/y/lib").unwrap().missing;
    assert!(missing.len() == 1 && missing[0].text.contains("only http and https"), "{missing:?}");
    assert_eq!((files_under(&site.path("x/y/lib")).len(), files_under(&site.root).len()), (5, 6));

    #[cfg(unix)]
    {
        fs::create_dir(site.path("linked")).unwrap();
        std::os::unix::fs::symlink(
            "../in",
            site.path("linked").join(host["http://".len()..].replace(':', "_")),
        )
        .unwrap();
        assert!(matches!(fetch(&site, &format!("{host}/up.xsd"), "linked"), Err(FetchError::Target { .. })));
        assert!(files_under(&site.path("in")).is_empty());
    }
}

#[test]
fn a_failure_names_the_url_and_saves_nothing() {
    let host =
        serve(vec![("/login.xsd", "<html>Sign in</html>".into()), ("/loop.xsd", "->/loop.xsd".into())]);
    let site = Site::new();
    for (path, words) in [("gone.xsd", "404"), ("login.xsd", "not an XML schema"), ("loop.xsd", "redirect")] {
        let error = fetch(&site, &format!("{host}/{path}"), "lib").unwrap_err().to_string();
        assert!(error.contains(path) && error.contains(words), "{error}");
    }
    assert!(!site.path("lib").exists());
}

#[test]
fn a_users_catalog_is_left_alone_and_a_password_is_not_saved() {
    let host = serve(vec![("/a.xsd", element("a"))]);
    let site = Site::new();
    site.write("mine/catalog.xml", catalog(""));
    assert!(matches!(fetch(&site, &format!("{host}/a.xsd"), "mine"), Err(FetchError::Target { .. })));
    assert_eq!(fs::read_to_string(site.path("mine/catalog.xml")).unwrap(), catalog(""));

    let fetched = fetch(&site, &format!("{}/a.xsd", host.replace("//", "//me:hunter2@")), "lib").unwrap();
    let saved = fs::read_to_string(&fetched.catalog).unwrap();
    assert!(!format!("{fetched:?}{saved}").contains("hunter2"), "{saved}");
}
