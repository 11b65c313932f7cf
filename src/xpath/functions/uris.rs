//! Functions on addresses, and those that read the document at one.

use iri_string::types::{IriReferenceStr, IriStr};
use percent_encoding::{AsciiSet, CONTROLS, NON_ALPHANUMERIC, utf8_percent_encode};

use super::{Arguments, BOOLEAN, Function, Implicit, NODE, NODES, TEXT, function, optional};
use crate::message::shown;
use crate::xml::XML_NAMESPACE;
use crate::xml::dom::{Kind, Node};
use crate::xpath::compile::Needs;
use crate::xpath::error::fail;
use crate::xpath::value::{Atomic, Item, Sequence};
use crate::xpath::{Error, Result};

const UNRESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
const NOT_IN_A_URI: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'<')
    .add(b'>')
    .add(b'"')
    .add(b'{')
    .add(b'}')
    .add(b'|')
    .add(b'\\')
    .add(b'^')
    .add(b'`');

const fn reading(
    name: &'static str,
    arity: (usize, usize),
    returns: super::Returns,
    body: super::Body,
) -> Function {
    function(name, arity, returns, body).with(Implicit::BaseUri).needing(Needs::EVALUATION)
}

pub const FUNCTIONS: &[Function] = &[
    function("encode-for-uri", (1, 1), TEXT, |call| escape(call, UNRESERVED)),
    function("iri-to-uri", (1, 1), TEXT, |call| escape(call, NOT_IN_A_URI)),
    function("escape-html-uri", (1, 1), TEXT, |call| escape(call, CONTROLS)),
    function("resolve-uri", (1, 2), TEXT, resolve_uri).with(Implicit::BaseUri),
    function("base-uri", (0, 1), TEXT, |call| optional(call.node(0)?.and_then(base_uri).map(Atomic::uri)))
        .with(Implicit::Context),
    function("document-uri", (0, 1), TEXT, |call| {
        let document = call.node(0)?.filter(|node| node.kind() == Kind::Document);
        optional(document.and_then(|document| document.dom.uri.as_deref()).map(Atomic::uri))
    })
    .with(Implicit::Context),
    reading("doc", (1, 1), NODE, |call| optional(doc(call)?)),
    reading("doc-available", (1, 1), BOOLEAN, |call| match doc(call) {
        Err(error) if error.code().starts_with("FODC") => Ok(false.into()),
        found => Ok(found?.is_some().into()),
    }),
    reading("document", (1, 2), NODES, document).of_xslt(),
    function("collection", (0, 1), NODES, |call| match call.optional_text(0)? {
        None if call.evaluator.settings.types.is_some() => Ok(Sequence::Empty),
        _ => fail!("FODC0002", "there are no collections"),
    }),
];

fn escape<'a>(call: &Arguments<'_, 'a>, escaped: &'static AsciiSet) -> Result<Sequence<'a>> {
    Ok(call.text(0)?.map(|text| utf8_percent_encode(text, escaped).into()).into())
}

/// `text` with escapes for what people write in an address though no IRI may hold it.
fn as_iri(text: &str) -> String {
    let escaped = |c: char| match c.is_ascii() {
        true => utf8_percent_encode(c.encode_utf8(&mut [0; 4]), NOT_IN_A_URI).to_string(),
        false => c.to_string(),
    };
    text.trim_ascii().chars().map(escaped).collect()
}

/// RFC 3986, section 5. An absolute `reference` stays as it is written.
fn resolve(reference: &str, base: Option<&str>) -> Result<String> {
    let invalid =
        |text: &str| Error::new("FORG0002", format!("'{}' is not a valid address here", shown(text)));
    let escaped = as_iri(reference);
    let relative = IriReferenceStr::new(&escaped).map_err(|_| invalid(reference))?;
    if relative.scheme_str().is_some() {
        return Ok(reference.to_owned());
    }
    let Some(base) = base else {
        fail!("FONS0005", "'{}' has no base address to start from", shown(reference))
    };
    let escaped = as_iri(base);
    Ok(relative.resolve_against(IriStr::new(&escaped).map_err(|_| invalid(base))?.to_absolute()).to_string())
}

/// The address of a document, without a fragment. Windows' backslashes count as slashes.
pub fn absolute_address(reference: &str, base: Option<&str>) -> Result<String> {
    let reference = reference.split('#').next().unwrap_or_default().replace('\\', "/");
    match resolve(&reference, base) {
        Err(_) if base.is_none() => Ok(reference),
        resolved => resolved
            .map_err(|_| Error::new("FODC0005", format!("'{}' is not a valid address", shown(&reference)))),
    }
}

fn resolve_uri<'a>(call: &Arguments<'_, 'a>) -> Result<Sequence<'a>> {
    let Some(reference) = call.optional_text(1)? else { return Ok(Sequence::Empty) };
    let base = if call.count() > 2 { Some(call.required_text(2)?) } else { call.optional_text(0)? };
    Ok(Atomic::uri(resolve(&reference, base.as_deref())?).into())
}

fn base_uri(node: Node) -> Option<String> {
    let bases: Vec<_> =
        node.ancestors_or_self().filter_map(|node| node.attribute(XML_NAMESPACE, "base")).collect();
    let inner = |outer: Option<String>, base: &str| {
        Some(resolve(base, outer.as_deref()).unwrap_or_else(|_| base.to_owned()))
    };
    bases.into_iter().rfold(node.dom.uri.clone(), inner)
}

fn doc<'a>(call: &Arguments<'_, 'a>) -> Result<Option<Node<'a>>> {
    let base = call.optional_text(0)?;
    call.optional_text(1)?
        .map(|reference| call.evaluator.open(&absolute_address(&reference, base.as_deref())?))
        .transpose()
}

/// XSLT's. An address in a node starts from that node's document, unless a second argument says otherwise.
fn document<'a>(call: &Arguments<'_, 'a>) -> Result<Sequence<'a>> {
    let (own, given) = (call.optional_text(0)?.map(|base| base.to_string()), call.node(2)?);
    let open = |item: &Item<'a>| {
        let base = given.or(item.as_node()).and_then(base_uri).or_else(|| own.clone());
        call.evaluator.open(&absolute_address(&item.string(), base.as_deref())?)
    };
    let mut documents = call.items(1)?.iter().map(open).collect::<Result<Sequence>>()?;
    documents.sort_nodes();
    Ok(documents)
}
