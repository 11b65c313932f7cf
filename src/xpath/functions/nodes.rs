//! Functions on nodes.

use foldhash::HashSet;

use super::{
    Arguments, BOOLEAN, Function, ITEM, Implicit, NODE, NODES, TEXT, function, optional, text_function,
};
use crate::xml::XML_NAMESPACE;
use crate::xml::dom::{Kind, Name, Node, Paths};
use crate::xpath::Result;
use crate::xpath::error::fail;
use crate::xpath::value::{Atomic, Item, QName, Sequence};

const fn on_node(name: &'static str, returns: super::Returns, body: super::Body) -> Function {
    function(name, (0, 1), returns, body).with(Implicit::Context)
}

pub const FUNCTIONS: &[Function] = &[
    text_function("name", (0, 1), |call| Ok(name(call)?.written.into())).with(Implicit::Context),
    text_function("local-name", (0, 1), |call| Ok(name(call)?.local.into())).with(Implicit::Context),
    on_node("namespace-uri", TEXT, |call| Ok(Atomic::uri(name(call)?.namespace).into())),
    on_node("node-name", TEXT, |call| {
        let name = Some(name(call)?).filter(|name| !name.local.is_empty());
        optional(name.map(|it| QName {
            prefix: it.prefix().into(),
            namespace: it.namespace.into(),
            local: it.local.into(),
        }))
    }),
    on_node("root", NODE, |call| optional(call.node(0)?.map(|node| node.dom.root()))),
    on_node("has-children", BOOLEAN, |call| {
        Ok(call.node(0)?.is_some_and(|node| node.first_child().is_some()).into())
    }),
    on_node("nilled", ITEM, |call| {
        let element = call.node(0)?.filter(|node| node.kind() == Kind::Element);
        optional(
            element
                .map(|element| call.evaluator.settings.types.is_some_and(|types| types.is_nilled(element))),
        )
    }),
    on_node("generate-id", TEXT, |call| {
        Ok(call
            .node(0)?
            .map(|node| format!("d{}n{}", node.dom.serial, node.id.number()))
            .unwrap_or_default()
            .into())
    }),
    on_node("path", TEXT, |call| optional(call.node(0)?.map(|node| Paths::default().expanded(node)))),
    function("lang", (1, 2), BOOLEAN, lang).with(Implicit::Context),
    function("id", (1, 2), NODES, id).with(Implicit::Context),
    function("element-with-id", (1, 2), NODES, id).with(Implicit::Context),
    function("idref", (1, 2), NODES, idref).with(Implicit::Context),
    function("#within", (2, 2), NODES, |call| {
        let (nodes, top) = (call.items(0)?, call.required(1, call.node(1)?)?);
        call.collect(nodes.iter().filter_map(Item::as_node).filter(|node| top.contains(*node)))
    }),
];

#[inline]
fn name<'a>(call: &Arguments<'_, 'a>) -> Result<Name<'a>> {
    Ok(call.node(0)?.map_or(Name { namespace: "", local: "", written: "" }, Node::name))
}

fn lang<'a>(call: &Arguments<'_, 'a>) -> Result<Sequence<'a>> {
    let (wanted, node) = (call.text(0)?.to_lowercase(), call.required(1, call.node(1)?)?);
    let language = node
        .ancestors_or_self()
        .find_map(|node| node.attribute(XML_NAMESPACE, "lang"))
        .map(str::to_lowercase);
    let rest = language.as_ref().and_then(|language| language.strip_prefix(&wanted));
    Ok(rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('-')).into())
}

/// The names in the first argument, and the document of the second.
fn wanted_ids<'a>(call: &Arguments<'_, 'a>) -> Result<(HashSet<String>, Node<'a>)> {
    let document = call.required(1, call.node(1)?)?.dom.root();
    if document.kind() != Kind::Document {
        fail!("FODC0001", "{}() needs a node of a document", call.call.function.name);
    }
    let words =
        |value: &Atomic| value.string().split_ascii_whitespace().map(str::to_owned).collect::<Vec<_>>();
    Ok((call.atomics(0)?.iter().flat_map(words).collect(), document))
}

fn id<'a>(call: &Arguments<'_, 'a>) -> Result<Sequence<'a>> {
    let (mut wanted, document) = wanted_ids(call)?;
    call.evaluator.spend(document.dom.ids().size_hint().0)?;
    let mut found = call.collect(
        document.dom.ids().filter(|id| wanted.remove(id.string().trim_ascii())).filter_map(Node::parent),
    )?;
    found.sort_nodes();
    Ok(found)
}

fn idref<'a>(call: &Arguments<'_, 'a>) -> Result<Sequence<'a>> {
    let (wanted, document) = wanted_ids(call)?;
    call.evaluator.spend(document.dom.idrefs().size_hint().0)?;
    call.collect(
        document
            .dom
            .idrefs()
            .filter(|it| it.string().split_ascii_whitespace().any(|name| wanted.contains(name))),
    )
}
