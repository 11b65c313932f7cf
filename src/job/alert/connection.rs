//! One connection to a mail server: lettre's, or a plain one for a server that knows only `HELO`.

use std::error::Error as _;
use std::fmt::Display;
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::net::{TcpStream, ToSocketAddrs};
use std::time::Duration;

use lettre::transport::smtp::client::SmtpConnection;
use lettre::transport::smtp::extension::{ClientId, Extension};
use lettre::transport::smtp::response::Response;

const LONGEST_REPLY: u64 = 64 << 10;

/// Why a step of the conversation failed.
#[derive(Clone, Debug)]
pub(super) struct Fault {
    pub kind: FaultKind,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum FaultKind {
    /// The server answered with this 4xx or 5xx code.
    Reply(u16),
    TimedOut,
    /// The connection, or TLS on it, could not be made or did not last.
    Broken,
}

impl From<lettre::transport::smtp::Error> for Fault {
    fn from(error: lettre::transport::smtp::Error) -> Fault {
        let mut causes = std::iter::successors(error.source(), |&cause| cause.source());
        let kind = match error.status() {
            Some(code) => FaultKind::Reply(code.into()),
            None => causes.find_map(|cause| cause.downcast_ref()).map_or(FaultKind::Broken, kind_of),
        };
        Fault { kind, text: error.to_string() }
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Fault {
        Fault { kind: kind_of(&error), text: error.to_string() }
    }
}

/// On Unix, a read that times out says `WouldBlock`.
fn kind_of(error: &io::Error) -> FaultKind {
    match error.kind() {
        ErrorKind::TimedOut | ErrorKind::WouldBlock => FaultKind::TimedOut,
        _ => FaultKind::Broken,
    }
}

pub(super) enum Connection {
    Extended(Box<SmtpConnection>),
    /// lettre cannot go on after a refused `EHLO`, as RFC 5321, 3.2, asks of a client.
    Basic(BufReader<TcpStream>),
}

impl Connection {
    pub fn basic(address: (&str, u16), timeout: Duration) -> Result<Connection, Fault> {
        let mut stream = Err(ErrorKind::NotFound.into());
        for address in address.to_socket_addrs()? {
            stream = stream.or_else(|_| TcpStream::connect_timeout(&address, timeout));
        }
        let mut stream = BufReader::new(stream?);
        stream.get_ref().set_read_timeout(Some(timeout))?;
        read_reply(&mut stream)?;
        let mut connection = Connection::Basic(stream);
        connection.command(format_args!("HELO {}\r\n", ClientId::default()))?;
        Ok(connection)
    }

    pub fn offers(&self, extension: Extension) -> bool {
        matches!(self, Connection::Extended(it) if it.server_info().supports_feature(extension))
    }

    pub fn set_timeout(&mut self, timeout: Duration) -> io::Result<()> {
        match self {
            Connection::Extended(connection) => connection.set_timeout(Some(timeout)),
            Connection::Basic(stream) => {
                stream.get_ref().set_write_timeout(Some(timeout))?;
                stream.get_ref().set_read_timeout(Some(timeout))
            }
        }
    }

    /// Sends `line`, which ends in CRLF, and waits for a positive reply.
    pub fn command(&mut self, line: impl Display) -> Result<(), Fault> {
        match self {
            Connection::Extended(connection) => Ok(connection.command(line).map(drop)?),
            Connection::Basic(stream) => {
                stream.get_mut().write_all(line.to_string().as_bytes())?;
                read_reply(stream)
            }
        }
    }

    /// Sends the mail and the dot that ends it, and waits for a positive reply.
    pub fn message(&mut self, content: &[u8]) -> Result<(), Fault> {
        match self {
            Connection::Extended(connection) => Ok(connection.message(content).map(drop)?),
            Connection::Basic(_) => {
                let stuffed = String::from_utf8_lossy(content).replace("\n.", "\n..");
                self.command(format_args!("{}\r\n.\r\n", stuffed.strip_suffix("\r\n").unwrap_or(&stuffed)))
            }
        }
    }
}

fn read_reply(stream: &mut BufReader<TcpStream>) -> Result<(), Fault> {
    let (mut stream, mut text) = (stream.take(LONGEST_REPLY), String::new());
    while stream.read_line(&mut text)? > 0 {
        match text.parse::<Response>() {
            Ok(reply) if reply.is_positive() => return Ok(()),
            Ok(reply) => {
                return Err(Fault { kind: FaultKind::Reply(reply.code().into()), text: text.trim().into() });
            }
            // More lines are to come.
            Err(_) => {}
        }
    }
    Err(Fault { kind: FaultKind::Broken, text: "the server's reply is incomplete".into() })
}
