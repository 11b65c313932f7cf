//! The XML that is attached to a Factur-X, ZUGFeRD or Order-X PDF. Conformance to PDF/A is not checked.

use std::collections::{BTreeMap, BTreeSet};
use std::io;

use lopdf::{DecompressError, Dictionary, Document, Error, LoadOptions, Object, ObjectId, Stream};

use super::{Nesting, damaged, not_xml};
use crate::limits::{Limits, exceeded};
use crate::message::shown;

/// The names that the standards give the attachment, in lower case.
const NAMES: [&str; 4] = ["factur-x.xml", "zugferd-invoice.xml", "xrechnung.xml", "order-x.xml"];

struct Attachment<'a> {
    /// In lower case.
    name: String,
    stream: &'a Stream,
    /// Whether the PDF says that the file belongs to its content, and is not merely carried along.
    is_associated: bool,
}

/// The attachment with one of the standards' names, or else the only one that is named as XML.
pub fn invoice(pdf: &[u8], nesting: Nesting, limits: &Limits) -> io::Result<Vec<u8>> {
    let most = nesting.room().min(limits.max_record_size as u64) as usize;
    let failure = |cause| match cause {
        Error::Decompress(DecompressError::MemoryLimitExceeded { .. }) if most < limits.max_record_size => {
            nesting.too_much()
        }
        Error::Decompress(DecompressError::MemoryLimitExceeded { .. }) => io::Error::other(exceeded(
            "limit.record-size",
            "the size of a PDF's attachment",
            most,
            "max-record-size",
        )),
        cause => damaged("PDF", io::Error::other(cause.to_string())),
    };
    let options =
        LoadOptions { filter: Some(unless_packed_twice), ..LoadOptions::with_max_decompressed_size(most) };
    let document = Document::load_mem_with_options(pdf, options).map_err(failure)?;
    if document.is_encrypted() {
        return Err(not_xml("a PDF that needs a password"));
    }
    let mut attached = attachments(&document, document.catalog().map_err(failure)?);
    attached.retain(|_, it| it.name.ends_with(".xml"));
    if let Some(standard) = NAMES.iter().find(|wanted| attached.values().any(|it| it.name == **wanted)) {
        attached.retain(|_, it| it.name == *standard);
    }
    match attached.values().collect::<Vec<_>>()[..] {
        [Attachment { name, is_associated: false, .. }] => Err(not_xml(&format!(
            "a PDF whose attachment {} is not marked as an associated file (AFRelationship), as a Factur-X or \
             ZUGFeRD invoice must be",
            shown(name)
        ))),
        [Attachment { stream, .. }] => stream.get_plain_content_with_limit(most).map_err(failure),
        [] => Err(not_xml("a PDF without an XML attachment, which a Factur-X or ZUGFeRD invoice has")),
        [first, second, ..] => Err(not_xml(&format!(
            "a PDF with several XML attachments, such as {} and {}; the invoice must be the only one named {}",
            shown(&first.name),
            shown(&second.name),
            NAMES[0]
        ))),
    }
}

/// Loading unpacks every stream of objects. Filters within filters could make each of many expand without measure.
fn unless_packed_twice(id: ObjectId, object: &mut Object) -> Option<(ObjectId, Object)> {
    let is_packed_twice = |stream: &Stream| {
        let packing = |filter: &&[u8]| !filter.starts_with(b"ASCII");
        stream.dict.has_type(b"ObjStm")
            && stream.filters().is_ok_and(|all| all.into_iter().filter(packing).count() > 1)
    };
    (!object.as_stream().is_ok_and(is_packed_twice)).then(|| (id, object.clone()))
}

/// The files of the catalog's `AF` array and its `EmbeddedFiles` tree, each once.
fn attachments<'a>(document: &'a Document, catalog: &'a Dictionary) -> BTreeMap<ObjectId, Attachment<'a>> {
    let inner =
        |outer: &'a Dictionary, key: &[u8]| outer.get_deref(key, document).and_then(Object::as_dict).ok();
    let tree = inner(catalog, b"Names").and_then(|names| names.get(b"EmbeddedFiles").ok());
    let mut pending: Vec<&Object> = tree.into_iter().chain(catalog.get(b"AF")).collect();
    let (mut seen, mut found) = (BTreeSet::new(), BTreeMap::new());
    while let Some(object) = pending.pop() {
        match object {
            Object::Reference(id) if seen.insert(*id) => pending.extend(document.objects.get(id)),
            Object::Array(items) => pending.extend(items),
            Object::Dictionary(node) => {
                pending.extend([&b"Kids"[..], b"Names"].into_iter().filter_map(|key| node.get(key).ok()));
                let file = [&b"UF"[..], b"F"].into_iter().find_map(|key| {
                    let name = lopdf::decode_text_string(node.get_deref(key, document).ok()?).ok()?;
                    let streams = inner(node, b"EF")?;
                    let id = streams.get(key).or_else(|_| streams.get(b"F")).ok()?.as_reference().ok()?;
                    let stream = document.get_object(id).ok()?.as_stream().ok()?;
                    let is_associated = node.has(b"AFRelationship") || catalog.has(b"AF");
                    Some((id, Attachment { name: name.to_lowercase(), stream, is_associated }))
                });
                found.extend(file);
            }
            _ => {}
        }
    }
    found
}
