//! `[alert]`: one mail about a job or a sequence.

mod body;
mod connection;
mod delivery;
mod smtp;

use std::path::{Path, PathBuf};

use lettre::message::header::ContentType;
use lettre::message::{Attachment, Mailbox, MessageBuilder, MultiPart, SinglePart};
use serde::Deserialize;

use super::file::{Params, Section};
use super::outcome::JobRun;
use crate::log::{JobLog, Level};
use crate::message::{Message, shown, visible};
use crate::options;
use delivery::{Delivery, Fate, deliver};
use smtp::{Server, ServerKeys};

/// Stays in the subject and the attachments' names until the run has ended.
const STATUS: &str = "${status}";

const TOO_LARGE: &str = "the attachments are left out: the server did not take the mail with them";

/// With base64 on top, this still fits the 25 MB at which many servers stop.
const MAX_ATTACHED: u64 = 15 << 20;

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum When {
    #[default]
    Failure,
    /// After a failure too.
    Rejects,
    Always,
}

/// The keys of `[alert]`.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct AlertKeys {
    server: ServerKeys,
    from: Option<Sender>,
    to: Vec<Mailboxes>,
    cc: Vec<Mailboxes>,
    bcc: Vec<Mailboxes>,
    subject: Option<String>,
    #[serde(deserialize_with = "options::paths")]
    attach: Vec<PathBuf>,
    when: When,
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
struct Sender(Mailbox);

/// Addresses between `;` or `,`, which a quoted name may hold too.
#[derive(Deserialize)]
#[serde(try_from = "String")]
struct Mailboxes(Vec<Mailbox>);

/// A mail that is ready but for what the run will tell.
pub(super) struct Alert {
    server: Server,
    addressed: MessageBuilder,
    subject: Option<String>,
    attach: Vec<PathBuf>,
    when: When,
}

impl Alert {
    /// Checks all that can be checked without a connection, so that a slip shows before the night it matters.
    pub fn load(mut section: Section, params: &Params) -> Result<Alert, String> {
        let mut params = params.clone();
        params.built_in.insert("status".into(), STATUS.into());
        let keys = section.take(&params)?;
        section.finish()?;
        Alert::new(keys).map_err(|fault| section.fault(&fault))
    }

    fn new(keys: AlertKeys) -> Result<Alert, String> {
        let server = Server::new(keys.server)?;
        let Sender(from) = keys.from.ok_or("[alert] needs `from`, the sender's address")?;
        let [to, cc, bcc] = [keys.to, keys.cc, keys.bcc]
            .map(|lists| Vec::from_iter(lists.into_iter().flat_map(|list| list.0)));
        if to.is_empty() && cc.is_empty() && bcc.is_empty() {
            return Err("[alert] needs an address in `to`, `cc` or `bcc`".into());
        }
        let mut addressed = lettre::Message::builder().from(from).message_id(None);
        addressed = to.into_iter().fold(addressed, MessageBuilder::to);
        addressed = cc.into_iter().fold(addressed, MessageBuilder::cc);
        addressed = bcc.into_iter().fold(addressed, MessageBuilder::bcc);
        Ok(Alert { server, addressed, subject: keys.subject, attach: keys.attach, when: keys.when })
    }

    /// Sends the mail if `run` calls for one, and returns what there is to log about that.
    pub fn send(&self, run: &JobRun, log: &JobLog) -> Vec<(Level, Message)> {
        let has_rejects = run.record.counts.rejected > 0;
        if !(run.has_failed() || self.when == When::Always || (self.when == When::Rejects && has_rejects)) {
            return Vec::new();
        }
        let status = run.record.status.to_string();
        let subject = match &self.subject {
            Some(subject) => subject.replace(STATUS, &status),
            None => format!("xmlgate: {} {status} on {}", run.record.job, run.record.host),
        };
        let headed = self.addressed.clone().subject(visible(&subject));
        let (parts, mut left_out) = self.attachments(&status);
        let body = body::write(run, log.path());
        let mails = || {
            let notes = [&left_out[..], &[TOO_LARGE.into()]].concat();
            let short = (!parts.is_empty()).then(|| compose(headed.clone(), &body, &notes, Vec::new()));
            Ok::<_, lettre::error::Error>((compose(headed, &body, &left_out, parts)?, short.transpose()?))
        };
        let delivery = match mails() {
            Ok((mail, short)) => deliver(&self.server, &mail, short.as_ref()),
            Err(error) => return vec![warning("alert.not-sent", format!("cannot write the mail: {error}"))],
        };
        left_out.extend(delivery.was_shortened.then(|| TOO_LARGE.into()));
        let left_out = left_out.into_iter().map(|text| warning("alert.not-attached", text));
        left_out.chain(self.account_of(&delivery)).collect()
    }

    /// A message for each refused address, and one for each other way in which the delivery ended.
    fn account_of(&self, delivery: &Delivery) -> Vec<(Level, Message)> {
        let server = &self.server;
        let not_sent = |fault| {
            let tries = if delivery.was_retried { " (tried twice)" } else { "" };
            warning(
                "alert.not-sent",
                format!("cannot send the mail through {server}: {}{tries}", server.reason(fault)),
            )
        };
        let told = delivery.fates.iter().map(|(address, fate)| match fate {
            Fate::Sent => (Level::Info, Message::warning("alert.sent", format!("mail sent through {server}"))),
            Fate::Unconfirmed => warning(
                "alert.unconfirmed",
                format!(
                    "{server} got the mail but did not answer in time ({} s); it may arrive, so it is not sent again",
                    server.final_timeout.as_secs()
                ),
            ),
            Fate::Refused(fault) => {
                warning("alert.recipient-refused", format!("{server} refused {address}: {}", server.reason(fault)))
            }
            Fate::NotTaken(fault) | Fate::Failed(fault) => not_sent(fault),
        });
        let mut messages = Vec::new();
        for message in told {
            if !messages.contains(&message) {
                messages.push(message);
            }
        }
        if let Some((_, Fate::Refused(fault))) = delivery.fates.last()
            && delivery.fates.iter().all(|(_, fate)| matches!(fate, Fate::Refused(_)))
        {
            messages.push(not_sent(fault));
        }
        messages
    }

    /// The files that can be attached, and why the others cannot: a failed run may never have written them.
    fn attachments(&self, status: &str) -> (Vec<SinglePart>, Vec<String>) {
        let (mut parts, mut left_out, mut room) = (Vec::new(), Vec::new(), MAX_ATTACHED);
        for path in &self.attach {
            let path = path.to_str().map_or_else(|| path.clone(), |name| name.replace(STATUS, status).into());
            match attachment(&path, &mut room) {
                Ok(part) => parts.push(part),
                Err(e) => left_out.push(format!("{} is not attached: {e}", path.display())),
            }
        }
        (parts, left_out)
    }
}

fn warning(id: &'static str, text: String) -> (Level, Message) {
    (Level::Warning, Message::warning(id, text))
}

fn attachment(path: &Path, room: &mut u64) -> std::io::Result<SinglePart> {
    let found = path.metadata()?;
    if !found.is_file() {
        return Err(std::io::Error::other("it is not a file"));
    }
    *room = room.checked_sub(found.len()).ok_or(std::io::Error::other("the mail would be over 15 MB"))?;
    let kind = match path.extension().and_then(|extension| extension.to_str()) {
        Some("html") => "text/html; charset=utf-8",
        Some("csv") => "text/csv; charset=utf-8",
        _ => "application/octet-stream",
    };
    let kind = ContentType::parse(kind).map_err(std::io::Error::other)?;
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    Ok(Attachment::new(visible(&name).into_owned()).body(std::fs::read(path)?, kind))
}

fn compose(
    headed: MessageBuilder,
    body: &str,
    notes: &[String],
    attachments: Vec<SinglePart>,
) -> Result<lettre::Message, lettre::error::Error> {
    let notes: String = notes.iter().map(|note| format!("\nNote: {}\n", visible(note))).collect();
    let text = SinglePart::plain(format!("{body}{notes}"));
    if attachments.is_empty() {
        return headed.singlepart(text);
    }
    headed.multipart(attachments.into_iter().fold(MultiPart::mixed().singlepart(text), MultiPart::singlepart))
}

fn mailbox(text: &str) -> Result<Mailbox, String> {
    let text = text.trim();
    let parsed = text.parse().ok().filter(|_| !text.contains(char::is_control));
    parsed.ok_or_else(|| format!("`{}` is not like `name@host` or `Name <name@host>`", shown(text)))
}

impl TryFrom<String> for Sender {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        mailbox(&text).map(Sender)
    }
}

impl TryFrom<String> for Mailboxes {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let mut is_quoted = false;
        let parts = text.split(|c| {
            is_quoted ^= c == '"';
            !is_quoted && matches!(c, ';' | ',')
        });
        parts.filter(|part| !part.trim().is_empty()).map(mailbox).collect::<Result<_, _>>().map(Mailboxes)
    }
}
