//! The content of a CMS envelope (RFC 5652), such as a `.p7m` file. The signature is not checked.

use std::io;

use bcder::{Mode, OctetString, Oid, Tag};

use super::{base64, damaged, not_xml};

/// The last number in the object identifier of signed data.
const SIGNED_DATA: u8 = 2;

/// `envelope` is in BER, of which DER is a part, or in base64 of that.
pub fn content(envelope: &[u8]) -> io::Result<Vec<u8>> {
    if envelope.first() != Some(&0x30) {
        return binary_content(&base64::decode(envelope)?);
    }
    binary_content(envelope)
}

fn binary_content(envelope: &[u8]) -> io::Result<Vec<u8>> {
    let content = Mode::Ber.decode(envelope, |file| {
        file.take_sequence(|content_info| {
            if Oid::take_from(content_info)?.as_ref().last() != Some(&SIGNED_DATA) {
                return Err(content_info.content_err("it is encrypted, or of another kind than signed data"));
            }
            content_info.take_constructed_if(Tag::CTX_0, |explicit| {
                explicit.take_sequence(|signed_data| {
                    // The version, and the digest algorithms.
                    signed_data.skip_one()?;
                    signed_data.skip_one()?;
                    let content = signed_data.take_sequence(|encapsulated| {
                        Oid::skip_in(encapsulated)?;
                        encapsulated.take_opt_constructed_if(Tag::CTX_0, OctetString::take_from)
                    })?;
                    // The certificates and the signatures.
                    while signed_data.skip_opt(|_, _, _| Ok(()))?.is_some() {}
                    Ok(content)
                })
            })
        })
    });
    match content {
        Ok(Some(content)) => Ok(content.into_bytes().into()),
        Ok(None) => Err(not_xml("a detached signature, without the document that it signs")),
        Err(cause) => Err(damaged("CMS envelope", io::Error::other(cause.to_string()))),
    }
}
