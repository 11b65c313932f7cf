//! `--format svrl`: one document's findings in the Schematron Validation Report Language.

use std::fmt::Write;

use quick_xml::escape::escape;

use crate::message::{Assertion, Message, Note, Provenance};

const START: &str = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n\
                     <svrl:schematron-output xmlns:svrl=\"http://purl.oclc.org/dsdl/svrl\">\n";

/// The report. It lists only the patterns and rules that have a finding. A message that is not from a
/// rule, such as the XSD's, stands as a failed assertion too, so that no reader takes the document for good.
pub(super) fn report<'m>(messages: impl Iterator<Item = &'m Message>) -> String {
    let other = Assertion { test: "false()".into(), ..Assertion::default() };
    let mut findings: Vec<_> =
        messages.map(|message| (message, message.assertion.as_deref().unwrap_or(&other))).collect();
    findings.sort_by_key(|(_, assertion)| &assertion.provenance.pattern);
    let mut out = START.to_owned();
    for of_pattern in
        findings.chunk_by(|(_, first), (_, second)| first.provenance.pattern == second.provenance.pattern)
    {
        _ = writeln!(
            out,
            "  <svrl:active-pattern{}/>",
            attributes(&[("id", of_pattern[0].1.provenance.pattern.as_deref())])
        );
        of_pattern.iter().for_each(|(message, assertion)| write_finding(&mut out, message, assertion));
    }
    if findings.is_empty() {
        out.push_str("  <svrl:active-pattern/>\n");
    }
    out + "</svrl:schematron-output>\n"
}

fn write_finding(out: &mut String, message: &Message, assertion: &Assertion) {
    let Provenance { is_report, context, location, .. } = &assertion.provenance;
    let or_root = |path: &'_ str| if path.is_empty() { "/" } else { path }.to_owned();
    let is_own = message.assertion.is_some() && message.id != "sch.evaluation";
    let condition = serde_json::to_value(message.condition).unwrap_or_default();
    let element = if *is_report && is_own { "successful-report" } else { "failed-assert" };
    let own = attributes(&[
        ("test", Some(&assertion.test)),
        ("id", Some(&*message.id).filter(|id| !matches!(*id, "sch.assert" | "sch.report"))),
        ("flag", if is_own { assertion.flag.as_deref() } else { condition.as_str() }),
        ("role", assertion.role.as_deref().filter(|_| is_own)),
        ("location", Some(&or_root(location))),
    ]);
    _ = writeln!(
        out,
        "  <svrl:fired-rule{}/>\n  <svrl:{element}{own}>",
        attributes(&[("context", Some(&or_root(context)))])
    );
    for (kind, notes) in [("diagnostic", &assertion.diagnostics), ("property", &assertion.properties)] {
        for Note { id, language, text } in notes {
            let named = attributes(&[(kind, Some(id)), ("xml:lang", language.as_deref())]);
            _ = writeln!(
                out,
                "    <svrl:{kind}-reference{named}><svrl:text>{}</svrl:text></svrl:{kind}-reference>",
                escaped(text)
            );
        }
    }
    _ = writeln!(out, "    <svrl:text>{}</svrl:text>\n  </svrl:{element}>", escaped(&message.text));
}

fn attributes(pairs: &[(&str, Option<&str>)]) -> String {
    pairs.iter().filter_map(|(name, value)| Some(format!(" {name}=\"{}\"", escaped((*value)?)))).collect()
}

/// A message may quote a character that XML does not allow.
fn escaped(text: &str) -> String {
    escape(text.replace(|c| !crate::xml::chars::is_char(c), "\u{fffd}")).into_owned()
}
