//! Gets one copy of a mail to each recipient, trying again only where that cannot make a second.

use std::time::Duration;

use lettre::Address;
use lettre::transport::smtp::commands::{Data, Mail, Quit, Rcpt};
use lettre::transport::smtp::extension::{Extension, MailBodyParameter, MailParameter};

use super::connection::{Connection, Fault, FaultKind};
use super::smtp::Server;

const PAUSE_BEFORE_RETRY: Duration = Duration::from_secs(1);

/// What became of the mail for one recipient.
#[derive(Clone)]
pub(super) enum Fate {
    Sent,
    /// The server got the whole mail, and did not say in time whether it takes it.
    Unconfirmed,
    /// The server refused this address.
    Refused(Fault),
    /// The server refused the mail's content, or hung up on it.
    NotTaken(Fault),
    /// The conversation failed before it came to the content.
    Failed(Fault),
}

pub(super) struct Delivery {
    pub fates: Vec<(Address, Fate)>,
    pub was_retried: bool,
    /// Whether the mail without attachments went in place of the full one.
    pub was_shortened: bool,
}

/// Sends `mail`. If the server does not take it, `short` goes in its place.
pub(super) fn deliver(
    server: &Server,
    mail: &lettre::Message,
    mut short: Option<&lettre::Message>,
) -> Delivery {
    let mut delivery = Delivery { fates: Vec::new(), was_retried: false, was_shortened: false };
    let (mut mail, mut pending) = (mail, mail.envelope().to().to_vec());
    while !pending.is_empty() {
        let fates = attempt(server, mail, &pending);
        // Servers refuse a large mail in many ways: 552, 554, 452, or by hanging up.
        let shorter = short.take_if(|_| fates.iter().any(|fate| matches!(fate, Fate::NotTaken(_))));
        let goes_again = |fate: &Fate| match fate {
            Fate::Sent | Fate::Unconfirmed => false,
            Fate::NotTaken(_) if shorter.is_some() => true,
            Fate::Refused(fault) | Fate::NotTaken(fault) | Fate::Failed(fault) => {
                !matches!(fault.kind, FaultKind::Reply(500..)) && (shorter.is_some() || !delivery.was_retried)
            }
        };
        let (again, settled): (Vec<_>, Vec<_>) =
            pending.into_iter().zip(fates).partition(|it| goes_again(&it.1));
        delivery.fates.extend(settled);
        pending = again.into_iter().map(|(address, _)| address).collect();
        if let Some(shorter) = shorter {
            (mail, delivery.was_shortened) = (shorter, true);
        } else if !pending.is_empty() {
            delivery.was_retried = true;
            std::thread::sleep(PAUSE_BEFORE_RETRY);
        }
    }
    delivery
}

/// One transaction on a connection of its own. Returns the fate for each of `recipients`.
fn attempt(server: &Server, mail: &lettre::Message, recipients: &[Address]) -> Vec<Fate> {
    let mut refusals = vec![None; recipients.len()];
    let mut converse = || {
        let (mut connection, content) = (server.connect()?, mail.formatted());
        connection.command(sender(&connection, mail, &content))?;
        for (recipient, refusal) in recipients.iter().zip(&mut refusals) {
            match connection.command(Rcpt::new(recipient.clone(), Vec::new())) {
                // One stale address must not keep the alert from the others.
                Err(fault @ Fault { kind: FaultKind::Reply(_), .. }) => *refusal = Some(fault),
                other => other?,
            }
        }
        if refusals.iter().any(Option::is_none) {
            connection.command(Data)?;
            connection.set_timeout(server.final_timeout)?;
            match connection.message(&content) {
                Ok(()) => {}
                Err(fault) if fault.kind == FaultKind::TimedOut => return Ok(Fate::Unconfirmed),
                Err(fault) => return Ok(Fate::NotTaken(fault)),
            }
        }
        // The mail is the server's now, whatever it says to this.
        _ = connection.set_timeout(PAUSE_BEFORE_RETRY).map(|()| connection.command(Quit));
        Ok(Fate::Sent)
    };
    let fate = converse().unwrap_or_else(Fate::Failed);
    refusals.into_iter().map(|refusal| refusal.map_or_else(|| fate.clone(), Fate::Refused)).collect()
}

fn sender(connection: &Connection, mail: &lettre::Message, content: &[u8]) -> Mail {
    let envelope = mail.envelope();
    let is_ascii = envelope.to().iter().chain(envelope.from()).all(|it| it.to_string().is_ascii());
    let wanted = [
        (!is_ascii, Extension::SmtpUtfEight, MailParameter::SmtpUtfEight),
        (!content.is_ascii(), Extension::EightBitMime, MailParameter::Body(MailBodyParameter::EightBitMime)),
    ];
    let parameters = wanted.into_iter().filter(|it| it.0 && connection.offers(it.1)).map(|it| it.2);
    Mail::new(envelope.from().cloned(), parameters.collect())
}
