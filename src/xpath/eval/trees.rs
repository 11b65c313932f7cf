//! The trees other than the document's: those that expressions load, and those that they construct.

use super::{Evaluator, Focus};
use crate::message::shown;
use crate::xml::dom::{Dom, Kind, Node};
use crate::xpath::error::fail;
use crate::xpath::expr::ExprId;
use crate::xpath::value::{Atomic, Item, Sequence};
use crate::xpath::{Error, Result};

/// The steps that a tree costs, beyond one for each of its bytes.
const STEPS_FOR_EACH_TREE: usize = 500;

impl<'a> Evaluator<'a> {
    /// A tree that the program holds.
    pub(super) fn loaded(&self, tree: u32) -> Result<&'a Dom> {
        match self.program.trees[tree as usize].get() {
            Some(loaded) => loaded.as_ref().map_err(Error::clone),
            None => fail!("FODC0002", "no other document can be read here"),
        }
    }

    /// The document node at an absolute address: the same node each time.
    pub fn open(&self, address: &str) -> Result<Node<'a>> {
        if let Some((_, tree)) = self.program.addresses.iter().find(|(known, _)| known == address) {
            return Ok(self.loaded(*tree)?.root());
        }
        let judged = self.document.filter(|dom| dom.uri.as_deref() == Some(address));
        if let Some(dom) =
            judged.or_else(|| self.opened.borrow().iter().find(|it| it.0 == address).map(|it| it.1))
        {
            return Ok(dom.root());
        }
        let Some(documents) = self.settings.documents else {
            fail!("FODC0002", "the document {} cannot be read here", shown(address));
        };
        self.spend(STEPS_FOR_EACH_TREE * 10)?;
        let dom = self.keep(documents.open(address, &self.program.vocabulary)?)?;
        self.opened.borrow_mut().push((address.to_owned(), dom));
        Ok(dom.root())
    }

    fn keep(&self, dom: Dom) -> Result<&'a Dom> {
        self.spend(STEPS_FOR_EACH_TREE + dom.size() / 4)?;
        let (dom, link) = self.last_tree.get().append(dom);
        self.last_tree.set(link);
        Ok(dom)
    }

    pub(super) fn construct(
        &self,
        kind: Kind,
        name: ExprId,
        content: ExprId,
        tree: Option<u32>,
        focus: Focus<'_, 'a>,
    ) -> Result<Sequence<'a>> {
        let kept = tree.map(|tree| (tree, &self.program.trees[tree as usize]));
        let dom = match kept {
            Some((tree, kept)) if kept.get().is_some() => self.loaded(tree)?,
            Some((tree, kept)) => {
                let mut dom = self.build(kind, name, content, focus)?;
                dom.serial = tree + 1;
                kept.get_or_init(|| Ok(dom));
                self.loaded(tree)?
            }
            None => self.keep(self.build(kind, name, content, focus)?)?,
        };
        // A tree has no place for an empty text node. Its value stands in for it.
        let made = match kind {
            Kind::Attribute => dom.root().attributes().next(),
            Kind::Text => dom.root().first_child(),
            _ => Some(dom.root()),
        };
        Ok(made.map_or_else(|| Atomic::untyped("").into(), Sequence::from))
    }

    /// The content of an attribute or a text node is one string.
    fn build(&self, kind: Kind, name: ExprId, content: ExprId, focus: Focus<'_, 'a>) -> Result<Dom> {
        let (name, content) = (self.atomic(name, focus)?, self.eval(content, focus)?);
        let (namespace, written) = match &name {
            Some(whole @ Atomic::QName(_, name)) => (&*name.namespace, whole.string()),
            _ => ("", Default::default()),
        };
        let mut dom = Dom::new(self.program.vocabulary.clone());
        let element = name.is_some().then(|| dom.start_named(namespace, &written));
        if kind == Kind::Attribute {
            dom.attribute(namespace, &written, &content.first().map(Item::string).unwrap_or_default());
        } else {
            self.add_content(&mut dom, &content)?;
        }
        if let Some(element) = element {
            dom.end();
            dom.confine(element);
        }
        dom.end();
        Ok(dom)
    }

    /// XSLT 2.0, 5.7.1: nodes are copied, and atomic values next to each other get a space between them.
    fn add_content(&self, dom: &mut Dom, content: &[Item<'a>]) -> Result<()> {
        let mut follows_atomic = false;
        for item in content {
            match item {
                Item::Node(node) if node.kind() == Kind::Attribute && !dom.takes_attributes() => {
                    fail!(
                        "XTDE0410",
                        "the attribute {} comes after its element's content",
                        shown(node.name().written)
                    );
                }
                Item::Node(node) => dom.copy(*node),
                Item::Atomic(value) if value.is_untyped() && value.string().is_empty() => continue,
                Item::Atomic(value) => [if follows_atomic { " " } else { "" }, &value.string()]
                    .iter()
                    .for_each(|it| dom.text(it)),
            }
            follows_atomic = item.as_node().is_none();
            dom.check_size(&self.settings.limits).map_err(|fatal| Error::from(*fatal))?;
        }
        Ok(())
    }
}
