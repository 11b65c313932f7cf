//! The mail server: its keys, how to reach it, and what its faults mean.

use std::fmt;
use std::net::IpAddr;
use std::num::NonZeroU64;
use std::path::{Path, PathBuf};
use std::time::Duration;

use lettre::transport::smtp::authentication::{Credentials, DEFAULT_MECHANISMS};
use lettre::transport::smtp::client::{Certificate, CertificateStore, SmtpConnection, Tls, TlsParameters};
use lettre::transport::smtp::extension::ClientId;
use serde::Deserialize;

use super::connection::{Connection, Fault, FaultKind};
use crate::message::visible;
use crate::options;

const TIMEOUT: Duration = Duration::from_secs(20);
/// RFC 5321, 4.5.3.2.6: a server may scan the mail before it answers, and giving up early makes duplicates.
const FINAL_TIMEOUT: Duration = Duration::from_secs(600);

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
    /// The certificates of a private authority, in PEM, to trust beside the system's.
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
    /// For the answer to the whole mail.
    pub final_timeout: Duration,
    login: Option<Credentials>,
    password: Option<String>,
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
        let given = keys.timeout.map(|seconds| Duration::from_secs(seconds.get().min(3600)));
        let (timeout, final_timeout) = (given.unwrap_or(TIMEOUT), given.unwrap_or(FINAL_TIMEOUT));
        let [user, password] = [keys.user, keys.password].map(|text| text.filter(|text| !text.is_empty()));
        let login = match (user, password.clone()) {
            (Some(user), Some(password)) => Some(Credentials::new(user, password)),
            (None, None) => None,
            _ => return Err("[alert] needs both `user` and `password`, or neither".into()),
        };
        Ok(Server { host, port, tls, timeout, final_timeout, login, password })
    }

    /// A connection that is ready for a mail: greeted, encrypted and logged in, as far as the keys ask.
    pub fn connect(&self) -> Result<Connection, Fault> {
        let (address, name) = ((&*self.host, self.port), ClientId::default());
        let wrapper = if let Tls::Wrapper(parameters) = &self.tls { Some(parameters) } else { None };
        let needs_ehlo = self.login.is_some() || !matches!(self.tls, Tls::None);
        let connected = SmtpConnection::connect(address, Some(self.timeout), &name, wrapper, None);
        let mut connection = match connected.map_err(Fault::from) {
            Err(Fault { kind: FaultKind::Reply(500..=504), .. }) if !needs_ehlo => {
                return Connection::basic(address, self.timeout);
            }
            connected => connected?,
        };
        if let Tls::Required(parameters) = &self.tls {
            connection.starttls(parameters, &name)?;
        }
        if let Some(login) = &self.login {
            connection.auth(DEFAULT_MECHANISMS, login)?;
        }
        Ok(Connection::Extended(connection.into()))
    }

    /// `fault` in words for the log, with what to do about it.
    pub fn reason(&self, fault: &Fault) -> String {
        let mut text = fault.text.clone();
        // A server may repeat what it was sent.
        if let Some(password) = &self.password {
            text = text.replace(password, "***");
        }
        if fault.kind == FaultKind::TimedOut {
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

impl fmt::Display for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.host, self.port)
    }
}

fn tls_parameters(host: &str, ca_file: Option<&Path>) -> Result<TlsParameters, String> {
    let unfit = |error| format!("cannot set up TLS for the mail server: {error}");
    let mut builder = TlsParameters::builder(host.into()).certificate_store(CertificateStore::None);
    for certificate in crate::certificates::trusted(ca_file)? {
        builder = builder.add_root_certificate(Certificate::from_der(certificate.to_vec()).map_err(unfit)?);
    }
    builder.build().map_err(unfit)
}
