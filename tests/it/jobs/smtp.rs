//! An SMTP server on loopback (RFC 5321), with STARTTLS (RFC 3207) and AUTH PLAIN (RFC 4954).

use std::io::{self, BufRead, BufReader, Read, Write};
use std::mem::replace;
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use base64::prelude::{BASE64_STANDARD, Engine};
use rustls::{ServerConfig, ServerConnection, StreamOwned};

use crate::tls::certified;

#[derive(Clone, Copy, Default)]
pub struct Conduct {
    /// Offers STARTTLS, and takes neither a login nor a mail before it.
    pub starttls: bool,
    /// Speaks TLS from the first byte.
    pub tls: bool,
    /// The user and the password to insist on.
    pub login: Option<(&'static str, &'static str)>,
    /// How many connections to accept and never answer.
    pub silences: usize,
    pub max_size: Option<usize>,
    /// The reply to a mail over that size. Without one, the server hangs up in the middle of it.
    pub too_large: Option<&'static str>,
    /// Knows `HELO`, but not `EHLO`.
    pub is_old: bool,
    /// Takes a mail, and says so only after this many seconds.
    pub delay: u64,
    /// Takes a mail, and never says so.
    pub stalls: bool,
    /// Shows the authority's certificate as its own.
    pub is_authority: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Mail {
    pub recipients: Vec<String>,
    pub data: String,
    pub was_encrypted: bool,
    pub was_logged_in: bool,
}

#[derive(Default)]
struct Seen {
    connections: usize,
    has_deferred: bool,
    mails: Vec<Mail>,
}

pub struct Server {
    pub port: u16,
    /// The certificate of the authority that signed the server's, in PEM.
    pub authority: String,
    seen: Arc<Mutex<Seen>>,
}

impl Server {
    pub fn start(conduct: Conduct) -> Server {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (authority, tls) = certified(conduct.is_authority);
        let server = Server { port: listener.local_addr().unwrap().port(), authority, seen: Arc::default() };
        let seen = server.seen.clone();
        std::thread::spawn(move || {
            let mut unanswered = Vec::new();
            for stream in listener.incoming().flatten() {
                seen.lock().unwrap().connections += 1;
                if unanswered.len() < conduct.silences {
                    unanswered.push(stream);
                } else {
                    // A client that hangs up ends only its own session.
                    _ = Session { conduct, seen: &seen, mail: Mail::default() }.serve(stream, &tls);
                }
            }
        });
        server
    }

    pub fn mails(&self) -> Vec<Mail> {
        self.seen.lock().unwrap().mails.clone()
    }

    pub fn connections(&self) -> usize {
        self.seen.lock().unwrap().connections
    }
}

struct Session<'s> {
    conduct: Conduct,
    seen: &'s Mutex<Seen>,
    mail: Mail,
}

impl Session<'_> {
    fn serve(mut self, mut plain: TcpStream, tls: &Arc<ServerConfig>) -> io::Result<()> {
        const GREETING: &[u8] = b"220 test ESMTP\r\n";
        if !self.conduct.tls {
            plain.write_all(GREETING)?;
            self.converse(&mut plain)?;
        }
        let mut encrypted = StreamOwned::new(ServerConnection::new(tls.clone()).unwrap(), plain);
        self.mail = Mail { was_encrypted: true, ..Mail::default() };
        if self.conduct.tls {
            encrypted.write_all(GREETING)?;
        }
        self.converse(&mut encrypted)
    }

    /// Returns `Ok` when TLS is to start.
    fn converse(&mut self, stream: impl Read + Write) -> io::Result<()> {
        let mut stream = BufReader::new(stream);
        loop {
            let line = read_line(&mut stream)?;
            let (verb, rest) = line.split_once(' ').unwrap_or((&line, ""));
            let needs_tls = self.conduct.starttls && !self.mail.was_encrypted;
            let needs_login = self.conduct.login.is_some() && !self.mail.was_logged_in;
            let reply = match verb.to_uppercase().as_str() {
                "EHLO" if self.conduct.is_old => "502 5.5.1 Not implemented",
                "HELO" => "250-test\r\n250 hello",
                "EHLO" if needs_tls => "250-test\r\n250 STARTTLS",
                "EHLO" if needs_login => "250-test\r\n250 AUTH PLAIN",
                "EHLO" => "250 test",
                "STARTTLS" if needs_tls => return reply(&mut stream, "220 2.0.0 Go ahead"),
                "QUIT" => {
                    return reply(&mut stream, "221 2.0.0 Bye").and(Err(io::ErrorKind::NotConnected.into()));
                }
                _ if needs_tls => "530 5.7.0 Must issue a STARTTLS command first",
                "AUTH" => self.log_in(rest),
                _ if needs_login => "530 5.7.0 Authentication required",
                "MAIL" => "250 2.1.0 OK",
                "RCPT" if rest.contains("gone@") => "550 5.1.1 No such user",
                "RCPT" if rest.contains("full@") => "452 4.2.2 Mailbox full",
                "RCPT"
                    if rest.contains("grey@")
                        && !replace(&mut self.seen.lock().unwrap().has_deferred, true) =>
                {
                    "451 4.7.1 Try again later"
                }
                "RCPT" => {
                    self.mail.recipients.push(rest.split(['<', '>']).nth(1).unwrap().into());
                    "250 2.1.5 OK"
                }
                "DATA" if !self.mail.recipients.is_empty() => self.receive(&mut stream)?,
                _ => "503 5.5.1 Bad sequence of commands",
            };
            self::reply(&mut stream, reply)?;
        }
    }

    fn log_in(&mut self, argument: &str) -> &'static str {
        let given = argument.strip_prefix("PLAIN ").and_then(|text| BASE64_STANDARD.decode(text).ok());
        let right = self.conduct.login.map(|(user, password)| format!("\0{user}\0{password}").into_bytes());
        self.mail.was_logged_in = right.is_some() && given == right;
        if self.mail.was_logged_in { "235 2.7.0 Welcome" } else { "535 5.7.8 Bad credentials" }
    }

    fn receive(&mut self, stream: &mut BufReader<impl Read + Write>) -> io::Result<&'static str> {
        reply(stream, "354 End with a lone dot")?;
        let mut data = String::new();
        loop {
            let line = read_line(stream)?;
            if line == "." {
                break;
            }
            data.extend([line.strip_prefix('.').unwrap_or(&line), "\n"]);
            if self.conduct.too_large.is_none() && self.conduct.max_size.is_some_and(|max| data.len() > max) {
                return Err(io::ErrorKind::FileTooLarge.into());
            }
        }
        let recipients = std::mem::take(&mut self.mail.recipients);
        if self.conduct.max_size.is_some_and(|max| data.len() > max) {
            return Ok(self.conduct.too_large.unwrap());
        }
        self.seen.lock().unwrap().mails.push(Mail { recipients, data, ..self.mail.clone() });
        std::thread::sleep(std::time::Duration::from_secs(self.conduct.delay));
        if self.conduct.stalls {
            read_line(stream)?;
        }
        Ok("250 2.0.0 Queued")
    }
}

fn read_line(stream: &mut impl BufRead) -> io::Result<String> {
    let mut line = String::new();
    stream.read_line(&mut line)?;
    line.strip_suffix("\r\n").map(String::from).ok_or(io::ErrorKind::UnexpectedEof.into())
}

fn reply(stream: &mut BufReader<impl Write>, text: &str) -> io::Result<()> {
    stream.get_mut().write_all(format!("{text}\r\n").as_bytes())?;
    stream.get_mut().flush()
}

impl Mail {
    /// The values of the headers `name`, unfolded.
    pub fn headers(&self, name: &str) -> Vec<String> {
        let head = self.data.split("\n\n").next().unwrap().replace("\n ", " ");
        head.lines().filter_map(|line| Some(line.strip_prefix(name)?.strip_prefix(": ")?.into())).collect()
    }

    /// The whole mail, without quoted-printable's soft line breaks.
    pub fn text(&self) -> String {
        self.data.replace("=\n", "")
    }
}
