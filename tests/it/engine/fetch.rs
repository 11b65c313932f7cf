//! `xmlgate schema fetch`, against a server on loopback.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use rustls::{ServerConfig, ServerConnection, StreamOwned};
use xmlgate::engine::Verdict::*;
use xmlgate::resolve::fetch::{FetchError, Fetched};

use super::*;
use crate::support::{self, Ran, gzip};
use crate::tls::certified;

type Pages = Vec<(&'static str, String)>;

fn serve(pages: Pages) -> String {
    serve_at("127.0.0.1", None, pages)
}

/// Serves `pages` and returns the address, which `HOST` stands for in them. A page `->URL` redirects.
fn serve_at(ip: &str, tls: Option<Arc<ServerConfig>>, pages: Pages) -> String {
    let listener = TcpListener::bind((ip, 0)).unwrap();
    let address =
        format!("http{}://{}", if tls.is_some() { "s" } else { "" }, listener.local_addr().unwrap());
    let pages: Pages = pages.into_iter().map(|(path, page)| (path, page.replace("HOST", &address))).collect();
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            _ = match tls.clone() {
                Some(tls) => answer(StreamOwned::new(ServerConnection::new(tls).unwrap(), stream), &pages),
                None => answer(stream, &pages),
            };
        }
    });
    address
}

fn request_line(stream: impl Read) -> String {
    let lines = BufReader::new(stream).lines().map_while(Result::ok);
    lines.take_while(|line| !line.is_empty()).collect::<Vec<_>>().first().cloned().unwrap_or_default()
}

fn answer(mut stream: impl Read + Write, pages: &Pages) -> io::Result<()> {
    let request = request_line(&mut stream);
    let (status, body) = match pages.iter().find(|(path, _)| request.split(' ').nth(1) == Some(path)) {
        None => ("404 Not Found".to_owned(), Vec::new()),
        Some((_, page)) if page.starts_with("->") => {
            (format!("302 Found\r\nLocation: {}", &page[2..]), Vec::new())
        }
        Some((path, page)) if path.contains("packed") => {
            ("200 OK\r\nContent-Encoding: gzip".into(), gzip(page))
        }
        Some((_, page)) => ("200 OK".to_owned(), page.clone().into()),
    };
    write!(stream, "HTTP/1.1 {status}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n", body.len())?;
    stream.write_all(&body)?;
    stream.flush()
}

/// A proxy for HTTP and SOCKS 5 that leads every request to the server at `origin`. Returns its address, and
/// the first word of each request.
fn proxy(origin: &str) -> (String, Arc<Mutex<Vec<String>>>) {
    let (listener, seen) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(Mutex::new(Vec::new())));
    let (address, words) = (listener.local_addr().unwrap().to_string(), seen.clone());
    let origin = origin.split_once("//").unwrap().1.to_owned();
    let relay = move |mut client: TcpStream| {
        let (mut server, mut first) = (TcpStream::connect(&origin)?, [0; 2]);
        client.peek(&mut first)?;
        let request = if first[0] == 5 {
            client.read_exact(&mut vec![0; 2 + usize::from(first[1])])?;
            client.write_all(&[5, 0])?;
            // The request for an IPv4 address.
            client.read_exact(&mut [0; 10])?;
            "SOCKS ".into()
        } else {
            request_line(&client)
        };
        let (word, target) = request.split_once(' ').unwrap();
        words.lock().unwrap().push(word.to_owned());
        match word {
            "SOCKS" => client.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0])?,
            "CONNECT" => client.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?,
            _ => write!(server, "GET /{}\r\n\r\n", target.splitn(4, '/').last().unwrap())?,
        }
        let (mut up, mut down) = (client.try_clone()?, server.try_clone()?);
        std::thread::spawn(move || io::copy(&mut up, &mut server));
        io::copy(&mut down, &mut client)
    };
    std::thread::spawn(move || listener.incoming().flatten().for_each(|client| _ = relay(client)));
    (address, seen)
}

/// Runs `xmlgate schema fetch` with `variables` in place of those of this machine.
#[track_caller]
fn run(site: &support::Site, words: &str, variables: &str, code: i32) -> Ran {
    let variables = variables.split_whitespace().filter_map(|pair| pair.split_once('='));
    Ran::of(site.command(&format!("schema fetch --into lib {words}")).env_clear().envs(variables), code)
}

fn fetch(site: &Site, url: &str, into: &str) -> Result<Fetched, FetchError> {
    xmlgate::resolve::fetch::fetch(url, &site.path(into), None, &Default::default())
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

#[test]
fn https_needs_an_authority_of_the_system_or_of_the_ca_file() {
    let (site, (authority, tls)) = (support::Site::new(""), certified(false));
    site.write("ca.pem", authority);
    let pages = vec![("/a.xsd", including(&["packed.xsd"])), ("/packed.xsd", element("a"))];
    let url = serve_at("127.0.0.1", Some(tls), pages) + "/a.xsd";
    run(&site, &url, "", 2).says("--ca-file");
    run(&site, &format!("{url} --ca-file qty.xsd"), "", 2).says("qty.xsd holds no certificate");
    run(&site, &url, "SSL_CERT_FILE=ca.pem", 0);
    let saved = run(&site, &format!("{url} --ca-file ca.pem"), "", 0).out;
    assert_eq!(site.read(saved.lines().nth(1).unwrap()), element("a"));
}

/// The servers are at 127.0.0.2, since 127.0.0.1 never goes through a proxy.
#[test]
#[cfg(target_os = "linux")]
fn each_request_goes_through_the_proxy_for_its_scheme() {
    let (site, (authority, tls)) = (support::Site::new(""), certified(false));
    site.write("ca.pem", authority);
    let secure = serve_at("127.0.0.2", Some(tls), vec![("/a.xsd", element("a"))]);
    let plain =
        serve_at("127.0.0.2", None, vec![("/a.xsd", element("a")), ("/moved", format!("->{secure}/a.xsd"))]);
    let ((to_plain, plain_saw), (to_secure, secure_saw)) = (proxy(&plain), proxy(&secure));
    let both = format!("HTTP_PROXY=http://{to_plain} HTTPS_PROXY={to_secure}");
    for (path, variables, expected) in [
        ("a.xsd", both.clone(), ["GET", ""]),
        ("moved", both.clone(), ["GET", "CONNECT"]),
        ("a.xsd", format!("HTTPS_PROXY={to_secure}"), ["", ""]),
        ("a.xsd", format!("{both} ALL_PROXY=socks5://{to_secure}"), ["GET", ""]),
        ("a.xsd", format!("http_proxy={to_plain} HTTP_PROXY={to_secure}"), ["GET", ""]),
        ("a.xsd", format!("ALL_PROXY=socks5://{to_plain}"), ["SOCKS", ""]),
        ("moved", format!("{both} NO_PROXY=example.com,127.0.0.0/8"), ["", ""]),
        ("moved", format!("{both} no_proxy=127.0.0.2"), ["", ""]),
        ("moved", format!("{both} NO_PROXY=*"), ["", ""]),
        ("a.xsd", format!("{both} NO_PROXY=10.0.0.0/8,127.0.0.20"), ["GET", ""]),
    ] {
        run(&site, &format!("{plain}/{path} --ca-file ca.pem"), &variables, 0);
        let seen = [&plain_saw, &secure_saw].map(|saw| std::mem::take(&mut *saw.lock().unwrap()).join(" "));
        assert_eq!(seen, expected, "{variables}");
    }
    let refused = run(&site, &format!("{plain}/a.xsd"), &format!("ALL_PROXY=ftp://me:hunter2@{to_plain}"), 2);
    assert!(!refused.says("ALL_PROXY is not like").err.contains("hunter2"));
}
