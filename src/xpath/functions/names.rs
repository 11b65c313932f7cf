//! Functions on qualified names and namespaces.

use super::{Arguments, Function, TEXT, TEXTS, function, optional};
use crate::datatype::Scope;
use crate::message::shown;
use crate::xml::dom::{Kind, Node};
use crate::xpath::Result;
use crate::xpath::error::fail;
use crate::xpath::value::{Atomic, AtomicType, QName, Sequence, resolve_qname};

pub const FUNCTIONS: &[Function] = &[
    function("QName", (2, 2), TEXT, qname),
    function("resolve-QName", (2, 2), TEXT, |call| {
        optional(call.optional_text(0)?.map(|text| resolve_qname(&text, &element(call, 1)?)).transpose()?)
    }),
    function("prefix-from-QName", (1, 1), TEXT, |call| {
        part(call, |name| (!name.prefix.is_empty()).then_some((AtomicType::NcName, &name.prefix)))
    }),
    function("local-name-from-QName", (1, 1), TEXT, |call| {
        part(call, |name| Some((AtomicType::NcName, &name.local)))
    }),
    function("namespace-uri-from-QName", (1, 1), TEXT, |call| {
        part(call, |name| Some((AtomicType::Uri, &name.namespace)))
    }),
    function("namespace-uri-for-prefix", (2, 2), TEXT, |call| {
        optional(element(call, 1)?.resolve_prefix(&call.text(0)?).map(Atomic::uri))
    }),
    function("in-scope-prefixes", (1, 1), TEXTS, |call| {
        call.collect(element(call, 0)?.namespaces().iter().map(|it| it.name().local))
    }),
];

impl Scope for Node<'_> {
    fn resolve_prefix(&self, prefix: &str) -> Option<&str> {
        Node::resolve_prefix(*self, prefix)
    }
}

fn element<'a>(call: &Arguments<'_, 'a>, index: usize) -> Result<Node<'a>> {
    let element = call.node(index)?.filter(|node| node.kind() == Kind::Element);
    element.ok_or_else(|| call.wrong(index, "an element", "something else"))
}

fn qname<'a>(call: &Arguments<'_, 'a>) -> Result<Sequence<'a>> {
    struct Everywhere<'t>(&'t str);
    impl Scope for Everywhere<'_> {
        fn resolve_prefix(&self, _: &str) -> Option<&str> {
            Some(self.0)
        }
    }
    let (namespace, written) = (call.text(0)?, call.required_text(1)?);
    let name = resolve_qname(&written, &Everywhere(&namespace))?;
    if namespace.is_empty() && !name.prefix.is_empty() {
        fail!("FOCA0002", "the name '{}' has a prefix, but no namespace", shown(&written));
    }
    Ok(QName { namespace: namespace.to_string(), ..name }.into())
}

fn part<'a>(
    call: &Arguments<'_, 'a>,
    select: fn(&QName) -> Option<(AtomicType, &String)>,
) -> Result<Sequence<'a>> {
    let Some(Atomic::QName(_, name)) = call.typed(0, AtomicType::QName)? else { return Ok(Sequence::Empty) };
    optional(select(&name).map(|(ty, text)| Atomic::Text(ty, text.clone().into())))
}
