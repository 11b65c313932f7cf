//! Schematron, and the XPath that it runs on.

mod limits;
mod loading;
mod messages;
mod pipeline;
mod rules;
mod shortcuts;
mod xslt;

use xmlgate::{Outcome, SchemaError, Validator, ValidatorOptions};

use crate::support::Site;

/// A rule set with this binding, which may be empty, and these children.
fn rule_set(binding: &str, body: &str) -> String {
    let binding = if binding.is_empty() { String::new() } else { format!(" queryBinding='{binding}'") };
    format!(
        "<schema xmlns='http://purl.oclc.org/dsdl/schematron' xmlns:xsl='http://www.w3.org/1999/XSL/Transform' \
         xmlns:f='urn:functions'{binding}>\n{body}\n</schema>"
    )
}

/// A pattern of one rule.
fn rule(context: &str, body: &str) -> String {
    format!("<pattern><rule context=\"{context}\">{body}</rule></pattern>")
}

/// A folder whose `rules.sch` has these children, in XPath 2.0.
fn site(body: &str) -> Site {
    let site = Site::new("");
    site.write("rules.sch", rule_set("xslt2", body));
    site
}

fn load(site: &Site, options: ValidatorOptions) -> Result<Validator, SchemaError> {
    Validator::new(ValidatorOptions { schematron: vec![site.path("rules.sch")], ..options })
}

#[track_caller]
fn validator(site: &Site) -> Validator {
    load(site, ValidatorOptions::default()).unwrap_or_else(|error| panic!("{error}"))
}

#[track_caller]
fn judge(body: &str, document: &str) -> Outcome {
    validator(&site(body)).validate(document)
}

fn texts(outcome: &Outcome) -> Vec<&str> {
    outcome.messages.iter().map(|message| &*message.text).collect()
}

/// What `<value-of>` makes of an expression at the root element, after `declarations`.
#[track_caller]
fn value_in(binding: &str, declarations: &str, expression: &str, document: &str) -> String {
    let select = expression.replace('<', "&lt;");
    let report = rule("/*", &format!("<report test='true()'>[<value-of select=\"{select}\"/>]</report>"));
    let site = Site::new("");
    site.write("rules.sch", rule_set(binding, &format!("{declarations}{report}")));
    let text = validator(&site).validate(document).messages.remove(0).text;
    text[1..text.len() - 1].to_owned()
}
