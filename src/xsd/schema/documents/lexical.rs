//! The small languages of a schema document's attributes.

use crate::xsd::schema::{Derivations, Particle};

/// XML allows only four white space characters, and all are ASCII's.
pub fn words(list: &str) -> impl Iterator<Item = &str> {
    list.split_ascii_whitespace()
}

pub fn boolean(value: &str) -> Option<bool> {
    match value {
        "true" | "1" => Some(true),
        "false" | "0" => Some(false),
        _ => None,
    }
}

/// A nonNegativeInteger. No document has 2^64 elements, so larger bounds all mean the same.
pub fn count(value: &str) -> Option<u64> {
    let digits = value.strip_prefix(['+', '-']).unwrap_or(value);
    if digits.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let count = digits.parse().unwrap_or(u64::MAX).min(Particle::UNBOUNDED - 1);
    (count == 0 || !value.starts_with('-')).then_some(count)
}

pub fn count_or_unbounded(value: &str) -> Option<u64> {
    if value == "unbounded" { Some(Particle::UNBOUNDED) } else { count(value) }
}

pub const METHODS: [(&str, Derivations); 5] = [
    ("extension", Derivations::EXTENSION),
    ("restriction", Derivations::RESTRICTION),
    ("substitution", Derivations::SUBSTITUTION),
    ("list", Derivations::LIST),
    ("union", Derivations::UNION),
];

/// The value of `block` or `final`.
pub fn methods(value: &str) -> Option<Derivations> {
    if value == "#all" {
        return Some(METHODS.iter().fold(Derivations::NONE, |all, &(_, method)| all | method));
    }
    words(value).try_fold(Derivations::NONE, |found, word| {
        METHODS.iter().find(|(name, _)| *name == word).map(|&(_, method)| found | method)
    })
}

/// The prefix, or `""`, and the local name. Neither is checked.
pub fn split_qname(qname: &str) -> (&str, &str) {
    match qname.bytes().position(|byte| byte == b':') {
        Some(colon) if colon > 0 => (&qname[..colon], &qname[colon + 1..]),
        _ => ("", qname),
    }
}
