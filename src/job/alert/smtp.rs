//! The way to the mail server.

use std::error::Error as _;
use std::io::ErrorKind;
use std::net::IpAddr;
use std::num::NonZeroU64;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fmt, io};

use lettre::Address;
use lettre::transport::smtp::Error;
use lettre::transport::smtp::authentication::{Credentials, DEFAULT_MECHANISMS};
use lettre::transport::smtp::client::{Certificate, SmtpConnection, Tls, TlsParameters};
use lettre::transport::smtp::commands::{Data, Mail, Rcpt};
use lettre::transport::smtp::extension::{ClientId, Extension, MailBodyParameter, MailParameter};
use serde::Deserialize;

use crate::message::visible;
use crate::options;

const PAUSE_BEFORE_RETRY: Duration = Duration::from_secs(1);
const MAIL_TOO_LARGE: u16 = 552;

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Security {
    #[default]
    Starttls,
    Tls,
    None,
}

/// The keys of `[alert]` that concern the server. Not `Debug`, as one is the password.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct ServerKeys {
    host: Option<String>,
    port: Option<u16>,
    security: Security,
    /// The certificates of a private authority, in PEM, to trust beside the public ones.
    #[serde(deserialize_with = "options::path")]
    ca_file: Option<PathBuf>,
    user: Option<String>,
    password: Option<String>,
    /// Seconds to wait for each answer of the server.
    timeout: Option<NonZeroU64>,
}

pub(super) struct Server {
    host: String,
    port: u16,
    tls: Tls,
    timeout: Duration,
    login: Option<Credentials>,
    password: Option<String>,
}

/// Why a mail did not go.
pub(super) struct Failure {
    pub reason: String,
    pub is_too_large: bool,
}

impl Server {
    pub fn new(keys: ServerKeys) -> Result<Server, String> {
        let host =
            keys.host.filter(|host| !host.is_empty()).ok_or("[alert] needs `host`, the mail server")?;
        let parameters = || tls_parameters(&host, keys.ca_file.as_deref());
        let (tls, usual_port) = match keys.security {
            Security::Starttls => (Tls::Required(parameters()?), 587),
            Security::Tls => (Tls::Wrapper(parameters()?), 465),
            Security::None => (Tls::None, 25),
        };
        let port = keys.port.unwrap_or(usual_port);
        let timeout = Duration::from_secs(keys.timeout.map_or(20, NonZeroU64::get).min(3600));
        let [user, password] = [keys.user, keys.password].map(|text| text.filter(|text| !text.is_empty()));
        let login = match (user, password.clone()) {
            (Some(user), Some(password)) => Some(Credentials::new(user, password)),
            (None, None) => None,
            _ => return Err("[alert] needs both `user` and `password`, or neither".into()),
        };
        Ok(Server { host, port, tls, timeout, login, password })
    }

    /// Sends `mail`, and tries once more unless the server refused it for good.
    ///
    /// Also returns each recipient that the server refused, with its answer.
    pub fn send(
        &self,
        mail: Result<lettre::Message, lettre::error::Error>,
    ) -> (Result<(), Failure>, Vec<(Address, String)>) {
        let mut refused = Vec::new();
        let mail = match mail {
            Ok(mail) => mail,
            Err(e) => return (Err(Failure { reason: e.to_string(), is_too_large: false }), refused),
        };
        let mut attempt = || {
            refused.clear();
            let mut connection = self.connect()?;
            let sent = self.converse(&mut connection, &mail, &mut refused);
            connection.abort();
            sent
        };
        let mut sent = attempt();
        if sent.as_ref().is_err_and(|error| !error.is_permanent()) {
            std::thread::sleep(PAUSE_BEFORE_RETRY);
            sent = attempt();
        }
        let sent = sent.map_err(|error| Failure {
            reason: self.reason(&error) + if error.is_permanent() { "" } else { " (tried twice)" },
            is_too_large: error.status().is_some_and(|code| u16::from(code) == MAIL_TOO_LARGE),
        });
        (sent, refused)
    }

    fn connect(&self) -> Result<SmtpConnection, Error> {
        let (address, name) = ((&*self.host, self.port), ClientId::default());
        let wrapper = if let Tls::Wrapper(parameters) = &self.tls { Some(parameters) } else { None };
        let mut connection = SmtpConnection::connect(address, Some(self.timeout), &name, wrapper, None)?;
        if let Tls::Required(parameters) = &self.tls {
            connection.starttls(parameters, &name)?;
        }
        if let Some(login) = &self.login {
            connection.auth(DEFAULT_MECHANISMS, login)?;
        }
        Ok(connection)
    }

    /// lettre's own `send` does not tell which recipients were refused.
    fn converse(
        &self,
        connection: &mut SmtpConnection,
        mail: &lettre::Message,
        refused: &mut Vec<(Address, String)>,
    ) -> Result<(), Error> {
        let (envelope, content) = (mail.envelope(), mail.formatted());
        let is_ascii = envelope.to().iter().chain(envelope.from()).all(|it| it.to_string().is_ascii());
        let wanted = [
            (!is_ascii, Extension::SmtpUtfEight, MailParameter::SmtpUtfEight),
            (
                !content.is_ascii(),
                Extension::EightBitMime,
                MailParameter::Body(MailBodyParameter::EightBitMime),
            ),
        ];
        let offers = |extension| connection.server_info().supports_feature(extension);
        let parameters = wanted.into_iter().filter(|it| it.0 && offers(it.1)).map(|it| it.2).collect();
        connection.command(Mail::new(envelope.from().cloned(), parameters))?;
        for recipient in envelope.to() {
            let Err(error) = connection.command(Rcpt::new(recipient.clone(), Vec::new())) else { continue };
            if error.status().is_none() {
                return Err(error);
            }
            // One stale address must not keep the alert from the others.
            refused.push((recipient.clone(), self.reason(&error)));
            if refused.len() == envelope.to().len() {
                return Err(error);
            }
        }
        connection.command(Data)?;
        connection.message(&content).map(drop)
    }

    fn reason(&self, error: &Error) -> String {
        let mut text = error.to_string();
        // A server may repeat what it was sent.
        if let Some(password) = &self.password {
            text = text.replace(password, "***");
        }
        if is_timeout(error) {
            text = format!("the server did not answer in time (`timeout` is {} s)", self.timeout.as_secs());
        } else if text.contains("CaUsedAsEndEntity") {
            let kind = if self.host.parse::<IpAddr>().is_ok() { "IP" } else { "DNS" };
            text = format!(
                "the server's own certificate is marked as an authority's (CA:TRUE), as plain `openssl req -x509` \
                 does; make it again with `-addext basicConstraints=critical,CA:FALSE -addext \
                 subjectAltName={kind}:{}`, and name that one in `ca-file`",
                self.host
            );
        } else if text.contains("UnknownIssuer") {
            text.push_str("; to trust a private authority, name its certificate in `ca-file`");
        } else if text.contains("STARTTLS") {
            text.push_str("; for a relay without encryption, set security = \"none\"");
        }
        visible(&text).into_owned()
    }
}

/// On Unix, a read that times out says `WouldBlock`, which lettre does not count.
fn is_timeout(error: &Error) -> bool {
    std::iter::successors(error.source(), |&cause| cause.source())
        .filter_map(|cause| cause.downcast_ref::<io::Error>())
        .any(|cause| matches!(cause.kind(), ErrorKind::TimedOut | ErrorKind::WouldBlock))
}

impl fmt::Display for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.host, self.port)
    }
}

fn tls_parameters(host: &str, ca_file: Option<&Path>) -> Result<TlsParameters, String> {
    let mut builder = TlsParameters::builder(host.into());
    if let Some(path) = ca_file {
        let pem = crate::log::typed::read_lossy(path)?;
        let certificates = Certificate::from_pem(pem.as_bytes())
            .map_err(|e| format!("{} holds no certificate in PEM: {e}", path.display()))?;
        builder = builder.add_root_certificate(certificates);
    }
    builder.build().map_err(|e| format!("cannot set up TLS for the mail server: {e}"))
}
