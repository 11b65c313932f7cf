//! The way to the mail server.

use std::fmt;
use std::num::NonZeroU64;
use std::path::{Path, PathBuf};
use std::time::Duration;

use lettre::transport::smtp::authentication::Credentials;
use lettre::transport::smtp::client::{Certificate, Tls, TlsParameters};
use lettre::{SmtpTransport, Transport};

use crate::message::visible;

const PAUSE_BEFORE_RETRY: Duration = Duration::from_secs(1);
const MAIL_TOO_LARGE: u16 = 552;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Security {
    Starttls,
    Tls,
    None,
}

/// The keys of `[alert]` that concern the server. Not `Debug`, as one is the password.
#[derive(clap::Args)]
pub(super) struct ServerKeys {
    #[arg(long)]
    host: Option<String>,
    #[arg(long)]
    port: Option<u16>,
    #[arg(long, value_enum, ignore_case = true, default_value = "starttls")]
    security: Security,
    /// The certificates of a private authority, in PEM, to trust beside the public ones.
    #[arg(long)]
    ca_file: Option<PathBuf>,
    #[arg(long)]
    user: Option<String>,
    #[arg(long)]
    password: Option<String>,
}

pub(super) struct Server {
    address: String,
    transport: SmtpTransport,
    password: Option<String>,
}

/// Why a mail did not go.
pub(super) struct Failure {
    pub reason: String,
    pub is_too_large: bool,
}

impl Server {
    pub fn new(keys: ServerKeys, timeout: NonZeroU64) -> Result<Server, String> {
        let host =
            keys.host.filter(|host| !host.is_empty()).ok_or("[alert] needs `host`, the mail server")?;
        let parameters = || tls_parameters(&host, keys.ca_file.as_deref());
        let (tls, usual_port) = match keys.security {
            Security::Starttls => (Tls::Required(parameters()?), 587),
            Security::Tls => (Tls::Wrapper(parameters()?), 465),
            Security::None => (Tls::None, 25),
        };
        let port = keys.port.unwrap_or(usual_port);
        let timeout = Duration::from_secs(timeout.get().min(3600));
        let mut builder = SmtpTransport::builder_dangerous(&host).port(port).tls(tls).timeout(Some(timeout));
        // One stale address must not keep the alert from the others.
        builder = builder.allow_partial_recipients(true);
        let [user, password] = [keys.user, keys.password].map(|text| text.filter(|text| !text.is_empty()));
        match (user, password.clone()) {
            (Some(user), Some(password)) => builder = builder.credentials(Credentials::new(user, password)),
            (None, None) => {}
            _ => return Err("[alert] needs both `user` and `password`, or neither".into()),
        }
        Ok(Server { address: format!("{host}:{port}"), transport: builder.build(), password })
    }

    /// Sends `mail`, and tries once more unless the server refused it for good.
    pub fn send(&self, mail: Result<lettre::Message, lettre::error::Error>) -> Result<(), Failure> {
        let mail = mail.map_err(|e| Failure { reason: e.to_string(), is_too_large: false })?;
        let mut sent = self.transport.send(&mail);
        if sent.as_ref().is_err_and(|error| !error.is_permanent()) {
            std::thread::sleep(PAUSE_BEFORE_RETRY);
            sent = self.transport.send(&mail);
        }
        sent.map(drop).map_err(|error| Failure {
            reason: self.reason(&error),
            is_too_large: error.status().is_some_and(|code| u16::from(code) == MAIL_TOO_LARGE),
        })
    }

    fn reason(&self, error: &lettre::transport::smtp::Error) -> String {
        let mut text = error.to_string();
        // A server may repeat what it was sent.
        if let Some(password) = &self.password {
            text = text.replace(password, "***");
        }
        if error.is_timeout() {
            text = "the server did not answer in time".into();
        } else if text.contains("UnknownIssuer") {
            text.push_str("; to trust a private authority, name its certificate in `ca-file`");
        } else if text.contains("STARTTLS") {
            text.push_str("; for a relay without encryption, set security = \"none\"");
        }
        if !error.is_permanent() {
            text.push_str(" (tried twice)");
        }
        visible(&text).into_owned()
    }
}

impl fmt::Display for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.address)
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
