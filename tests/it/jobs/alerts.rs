//! `[alert]`, against a server on loopback.

use super::smtp::{Conduct, Server};
use super::{Ran, Site, TOO_LARGE};

const PLAIN: &str = "security = 'none'\nto = 'ops@example.com'";
const LOGIN: Conduct = Conduct {
    starttls: true,
    tls: false,
    login: Some(("gate", "s3cret!")),
    silences: 0,
    max_size: None,
    too_large: None,
    is_old: false,
    delay: 0,
    stalls: false,
    is_authority: false,
};

fn alert(server: &Server, keys: &str) -> String {
    format!("[alert]\nhost = '127.0.0.1'\nport = {}\nfrom = 'gate@example.com'\n{keys}\n", server.port)
}

/// A site whose job `a` fails at its one reject.
fn failing(server: &Server, keys: &str) -> Site {
    let site = Site::new(".x");
    site.write("ca.pem", &server.authority);
    site.job("a", "", &format!("max-rejects = 0\n{}", alert(server, keys)));
    site
}

#[test]
fn a_failure_is_mailed_with_starttls_and_a_login() {
    let server = Server::start(LOGIN);
    let keys = "ca-file = 'ca.pem'\nuser = 'gate'\npassword = '${env:MAIL_PASSWORD}'\n\
                to = 'a@example.com; \"Desk, night\" <b@example.com>,'\ncc = ['c@example.com']\n\
                bcc = 'hidden@example.com'\nsubject = '${job} ${status} ${run} ${host}'";
    let site = failing(&server, keys);
    let ran = Ran::of(site.command("run a.toml").env("MAIL_PASSWORD", "s3cret!"), 3);

    let [mail] = &server.mails()[..] else { panic!("{}", ran.err) };
    assert!(mail.was_encrypted && mail.was_logged_in);
    assert_eq!(mail.recipients, ["a@example.com", "b@example.com", "c@example.com", "hidden@example.com"]);
    assert!(!mail.data.contains("hidden@"));
    let start = &site.logged("a", "run.start")[0];
    let (run, host) = (start["run"].as_str().unwrap(), start["event"]["host"].as_str().unwrap());
    assert_eq!(mail.headers("Subject"), [format!("a failed {run} {host}")]);
    for part in ["a failed: 2 read, 1 passed, 1 rejected", "run.max-rejects", &format!("1 {TOO_LARGE}: ")] {
        assert!(mail.text().contains(part), "no `{part}` in {}", mail.text());
    }
    assert_eq!(site.logged("a", "alert.sent").len(), 1);
    assert!(!(site.read("logs/a.jsonl") + &ran.out + &ran.err + &mail.data).contains("s3cret"));
}

#[test]
fn tls_may_start_with_the_connection() {
    let server = Server::start(Conduct { tls: true, ..Conduct::default() });
    failing(&server, "security = 'tls'\nca-file = 'ca.pem'\nto = 'a@example.com'").run("run a.toml", 3);
    assert!(server.mails()[0].was_encrypted);
}

#[test]
fn by_default_nothing_goes_to_a_server_that_is_not_trusted_or_has_no_tls() {
    for (conduct, advice) in [(LOGIN, "ca-file"), (Conduct::default(), "security = \"none\"")] {
        let server = Server::start(conduct);
        failing(&server, "to = 'a@example.com'\nuser = 'gate'\npassword = 's3cret!'")
            .run("run a.toml", 3)
            .says(advice);
        assert!(server.mails().is_empty());
    }
}

#[test]
fn a_wrong_password_is_logged_without_it_and_not_tried_again() {
    let server = Server::start(LOGIN);
    let site =
        failing(&server, "ca-file = 'ca.pem'\nto = 'a@example.com'\nuser = 'gate'\npassword = 'hunter2'");
    site.run("run a.toml", 3).says("535");
    assert_eq!((server.connections(), site.logged("a", "alert.not-sent").len()), (1, 1));
    assert!(!site.read("logs/a.jsonl").contains("hunter2"));
}

#[test]
fn a_silent_server_gets_one_retry_and_never_changes_the_exit_code() {
    for (silences, id, mails) in [(1, "alert.sent", 1), (2, "alert.not-sent", 0)] {
        let server = Server::start(Conduct { silences, ..Conduct::default() });
        let site = failing(&server, &format!("{PLAIN}\ntimeout = 1"));
        site.run("run a.toml", 3);
        assert_eq!((server.connections(), server.mails().len(), site.logged("a", id).len()), (2, mails, 1));
    }
    let server = Server::start(Conduct::default());
    let site = Site::new(".");
    site.job("a", "", &alert(&server, "security = 'none'\nto = 'gone@example.com'\nwhen = 'always'"));
    site.run("run a.toml", 0).says("550");
}

#[test]
fn when_picks_the_runs_that_are_mailed() {
    for (when, expected) in [("failure", [0, 0, 1]), ("rejects", [0, 1, 1]), ("always", [1, 1, 1])] {
        let mailed = [("..", 0), (".x", 0), ("xx", 3)].map(|(rows, code)| {
            let (server, site) = (Server::start(Conduct::default()), Site::new(rows));
            site.job("a", "", &alert(&server, &format!("{PLAIN}\nwhen = '{when}'")));
            site.run("run a.toml", code);
            server.mails().len()
        });
        assert_eq!(mailed, expected, "{when}");
    }
}

#[test]
fn a_job_that_cannot_start_is_mailed_too() {
    let server = Server::start(Conduct::default());
    let cases = [
        ("", "", 2, "in"),
        (".", "handler = 'gone.msh'", 2, "gone.msh"),
        (".", "log = 'qty.xsd/log'", 4, "log"),
    ];
    for (number, (rows, top, code, named)) in cases.into_iter().enumerate() {
        let site = Site::new(rows);
        site.job("a", top, &alert(&server, PLAIN));
        site.run("run a.toml", code);
        let text = server.mails()[number].text();
        assert!(text.lines().any(|line| line.contains("Fatal: ") && line.contains(named)), "{text}");
    }
}

#[test]
fn a_sequence_sends_one_mail_that_names_the_failed_jobs() {
    let (server, site) = (Server::start(Conduct::default()), Site::new(".x"));
    site.job("good", "", "");
    site.job("bad", "", "max-rejects = 0");
    site.write(
        "all.toml",
        format!("jobs = ['good.toml', 'bad.toml', 'gone.toml']\n{}", alert(&server, PLAIN)),
    );
    site.run("run all.toml", 3);
    let [mail] = &server.mails()[..] else { panic!() };
    for part in ["good finished", "bad failed", "run.max-rejects", "gone failed", "cannot read gone.toml"] {
        assert!(mail.text().contains(part), "no `{part}` in {}", mail.text());
    }
}

#[test]
fn the_report_is_attached_and_a_missing_file_is_only_noted() {
    let (server, site) = (Server::start(Conduct::default()), Site::new("x"));
    site.write("failed.txt", "call the night desk");
    let keys = format!("{PLAIN}\nattach = ['${{job}}.html', '${{status}}.txt', 'gone.csv']");
    site.job("a", "report = '${job}.html'", &alert(&server, &keys));
    site.run("run a.toml", 3);
    let text = server.mails()[0].text();
    for part in ["filename=\"a.html\"", "text/html", "filename=\"failed.txt\"", "gone.csv is not attached"] {
        assert!(text.contains(part), "no `{part}` in {text}");
    }
    assert_eq!(site.logged("a", "alert.not-attached").len(), 1);
}

#[test]
fn neither_a_large_attachment_nor_a_stale_address_stops_the_mail() {
    for too_large in [Some("552 5.3.4 Too big"), Some("554 5.3.4 Too big"), Some("452 4.3.1 No room"), None] {
        let server = Server::start(Conduct { max_size: Some(5000), too_large, ..Conduct::default() });
        let site = failing(&server, &format!("{PLAIN}\ncc = 'gone@example.com'\nattach = 'big.txt'"));
        site.write("big.txt", "x".repeat(600_000));
        site.run("run a.toml", 3);
        let [mail] = &server.mails()[..] else { panic!("{too_large:?}") };
        assert!(mail.text().contains("the attachments are left out"));
        assert_eq!(mail.recipients, ["ops@example.com"]);
        assert_eq!(["alert.sent", "alert.not-attached"].map(|id| site.logged("a", id).len()), [1, 1]);
        let [refused] = &site.logged("a", "alert.recipient-refused")[..] else { panic!() };
        let text = refused["text"].as_str().unwrap();
        assert!(refused["level"] == "warning" && text.contains("gone@example.com") && text.contains("550"));
    }
}

#[test]
fn a_deferred_recipient_is_tried_again_and_nobody_gets_two_copies() {
    let server = Server::start(Conduct::default());
    let site = failing(&server, &format!("{PLAIN}\ncc = 'grey@example.com, full@example.com'"));
    site.run("run a.toml", 3).says("refused full@example.com");
    let recipients: Vec<_> = server.mails().into_iter().map(|mail| mail.recipients).collect();
    assert_eq!(recipients, [["ops@example.com"], ["grey@example.com"]]);
    assert_eq!(["alert.sent", "alert.recipient-refused"].map(|id| site.logged("a", id).len()), [1, 1]);
}

#[test]
fn the_answer_to_the_final_dot_may_take_longer_than_the_others() {
    let server = Server::start(Conduct { delay: 21, ..Conduct::default() });
    let site = failing(&server, PLAIN);
    site.run("run a.toml", 3);
    assert_eq!((server.mails().len(), site.logged("a", "alert.sent").len()), (1, 1));
}

#[test]
fn a_mail_that_the_server_never_confirms_is_not_sent_again() {
    let server = Server::start(Conduct { stalls: true, ..Conduct::default() });
    let site = failing(&server, &format!("{PLAIN}\ntimeout = 1\nattach = 'qty.xsd'"));
    site.run("run a.toml", 3).says("did not answer in time");
    assert_eq!((server.mails().len(), site.logged("a", "alert.unconfirmed").len()), (1, 1));
}

#[test]
fn a_server_without_ehlo_gets_helo_but_never_a_password() {
    let server = Server::start(Conduct { is_old: true, ..Conduct::default() });
    let site = failing(&server, &format!("{PLAIN}\nattach = 'dots.txt'"));
    site.write("dots.txt", "a\r\n.\r\n.b\r\n");
    site.run("run a.toml", 3);
    assert!(site.logged("a", "alert.sent").len() == 1 && server.mails()[0].text().contains("a failed"));
    for keys in ["to = 'ops@example.com'", &format!("{PLAIN}\nuser = 'gate'\npassword = 's3cret!'")] {
        failing(&server, keys).run("run a.toml", 3).says("502");
    }
    assert_eq!(server.mails().len(), 1);
}

#[test]
fn the_systems_authorities_are_trusted() {
    let server = Server::start(Conduct { starttls: true, ..Conduct::default() });
    let site = failing(&server, "to = 'a@example.com'");
    Ran::of(site.command("run a.toml").env("SSL_CERT_FILE", "ca.pem"), 3);
    assert!(server.mails()[0].was_encrypted);
}

#[test]
fn text_from_data_never_becomes_a_header() {
    let (server, site) = (Server::start(Conduct::default()), Site::new(""));
    site.write("in/a.xml", "<qty>1\n.\nBcc: other@example.com\n</qty>");
    site.job("a", "", &alert(&server, &format!("{PLAIN}\nsubject = 'From ${{SENDER}}'\ncc = '${{CC}}'")));
    let forged = "x@example.com\r\nBcc: other@example.com";
    let run = |sender: &str, cc: &str, code| {
        let params = [format!("--param=SENDER={sender}"), format!("--param=CC={cc}")];
        Ran::of(site.command("run a.toml").args(params), code)
    };
    run("", forged, 2).says("`cc`");
    run(forged, "", 3);
    let [mail] = &server.mails()[..] else { panic!() };
    assert_eq!(mail.recipients, ["ops@example.com"]);
    assert!(!mail.data.lines().any(|line| line.starts_with("Bcc")), "{}", mail.data);
}

#[test]
fn a_faulty_alert_is_refused_before_the_run() {
    let server = Server::start(Conduct::default());
    for (keys, fault) in [
        ("", "needs an address"),
        ("to = 'nobody'", "`nobody` is not like"),
        ("to = 'a@example.com'\nuser = 'gate'", "both `user` and `password`"),
        ("to = 'a@example.com'\nca-file = 'qty.xsd'", "no certificate"),
        ("to = 'a@example.com'\npasword = 'hunter2'", "did you mean `password`"),
        ("to = 'a@example.com'\npassword = hunter2", "a.toml:"),
        ("to = 'a@example.com'\nuser = 'gate'\npassword = 'x${hunter2}'", "`password`"),
    ] {
        assert!(!failing(&server, keys).run("run a.toml", 2).says(fault).err.contains("hunter2"), "{keys}");
    }
    assert_eq!(server.connections(), 0);
}

#[test]
fn a_job_that_does_not_load_is_logged_and_mailed() {
    for (top, flags, named, log) in [
        ("", "--paramfile nope", "nope", "a"),
        ("output = '${DAY}'\nlog = 'logs/own.jsonl'\nhandler = '${DAY}'", "", "DAY", "own"),
        ("name = '${DAY}'\nlog = '${DAY}.jsonl'", "", "DAY", "a"),
        ("outptu = 'o'", "", "outptu", "a"),
    ] {
        let (server, site) = (Server::start(Conduct::default()), Site::new("."));
        site.job("a", top, &alert(&server, "security = 'none'\nto = '${TO}'"));
        site.run(&format!("run a.toml {flags}"), 2);
        site.run(&format!("run a.toml {flags} --param TO=ops@example.com --check"), 2);
        assert!(server.connections() == 0 && !site.path("logs").exists());
        site.run(&format!("run a.toml {flags} --param TO=ops@example.com"), 2).says(named);
        let [mail] = &server.mails()[..] else { panic!("{top}") };
        assert!(mail.text().contains(named), "{}", mail.text());
        assert_eq!((site.logged(log, "run.job-file").len(), &site.end(log)["status"]), (1, &"failed".into()));
    }
}

#[test]
fn a_job_of_a_sequence_that_does_not_load_sends_its_own_alert() {
    let (server, site) = (Server::start(Conduct::default()), Site::new("."));
    site.job("a", "output = '${DAY}'", &alert(&server, PLAIN));
    site.write("all.toml", "jobs = ['a.toml']");
    site.run("run --check all.toml", 2).says("DAY");
    site.run("run all.toml", 3);
    assert_eq!(server.mails().len(), 1);
}

#[test]
fn a_log_that_is_in_the_way_is_not_written_for_the_alert() {
    let (server, site) = (Server::start(Conduct::default()), Site::new("."));
    site.job("a", "output = 'o.jsonl'\nlog = 'o.jsonl'", &alert(&server, PLAIN));
    site.run("run a.toml", 2).says("overlap");
    assert!(server.mails().len() == 1 && !site.path("o.jsonl").exists());
}

#[test]
fn a_time_out_and_an_unfit_certificate_are_put_in_plain_words() {
    let server = Server::start(Conduct { silences: 2, ..Conduct::default() });
    failing(&server, &format!("{PLAIN}\ntimeout = 1")).run("run a.toml", 3).says("did not answer in time");
    let server = Server::start(Conduct { starttls: true, is_authority: true, ..Conduct::default() });
    failing(&server, "ca-file = 'ca.pem'\nto = 'a@example.com'").run("run a.toml", 3).says("CA:FALSE");
    assert!(server.mails().is_empty());
}
