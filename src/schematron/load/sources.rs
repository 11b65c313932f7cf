//! The files of the rule sets, and the includes that join them.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;

use super::{Host, SCHEMATRON, XSLT, attribute, is_schematron, token};
use crate::limits::Limits;
use crate::message::{Message, shown, visible};
use crate::resolve::{Uri, display_path};
use crate::xml::dom::{Dom, Node, NodeId, Vocabulary};
use crate::xml::{Fatal, Input};

/// Includes within includes may multiply. This bounds how many elements one list of children may come to.
const MOST_CHILDREN: usize = 1_000_000;

struct Source {
    path: PathBuf,
    shown: String,
    /// Its `serial` is its index among the sources.
    dom: Dom,
}

#[derive(Default)]
pub struct Sources {
    files: Vec<Source>,
    /// The element that each `href` leads to.
    targets: HashMap<(u32, NodeId), (u32, NodeId)>,
}

fn parse(path: &Path, vocabulary: &Arc<Vocabulary>, limits: &Limits) -> Result<Dom, Fatal> {
    let mut file =
        File::open(path).map_err(|e| Message::error("sch.rules", format!("the file cannot be read: {e}")))?;
    let mut dom = Dom::parse(vocabulary.clone(), Input::Bytes(&mut file), limits)?;
    dom.uri = Uri::of_file(path).map(|uri| uri.to_string());
    Ok(dom)
}

/// A document that an expression asks for, or the reason why it cannot be read.
pub fn read_document(path: &Path, vocabulary: &Arc<Vocabulary>, limits: &Limits) -> Result<Dom, String> {
    parse(path, vocabulary, limits).map_err(|fatal| fatal.in_file(display_path(path)).to_string())
}

/// Whether the element stands for another, in another file.
fn is_reference(element: Node) -> bool {
    matches!(
        (element.name().namespace, element.name().local),
        (SCHEMATRON, "include") | (XSLT, "include" | "import")
    )
}

impl Sources {
    pub fn read(paths: &[PathBuf], host: &dyn Host, limits: &Limits) -> Result<Sources, Fatal> {
        let mut sources = Sources::default();
        paths.iter().try_for_each(|path| sources.add(path, limits).map(drop))?;
        let mut next = 0;
        while let Some(source) = sources.files.get(next) {
            let links = source
                .dom
                .root()
                .descendants(false)
                .filter(|it| is_reference(*it) || is_schematron(*it, "extends"));
            let links: Vec<_> = links
                .filter_map(|link| Some((link.id, attribute(link, "href")?.trim().to_owned())))
                .collect();
            for (link, href) in links {
                let target = sources.follow(next, &href, host, limits).map_err(|fault| match fault.file {
                    Some(_) => fault,
                    None => Box::new(sources.placed(*fault, sources.files[next].dom.node(link))),
                })?;
                sources.targets.insert((next as u32, link), target);
            }
            next += 1;
        }
        Ok(sources)
    }

    fn add(&mut self, path: &Path, limits: &Limits) -> Result<usize, Fatal> {
        if let Some(known) = self.files.iter().position(|file| file.path == path) {
            return Ok(known);
        }
        let shown = display_path(path);
        let mut dom = parse(path, &Arc::default(), limits).map_err(|fatal| fatal.in_file(&shown))?;
        dom.serial = self.files.len() as u32;
        self.files.push(Source { path: path.to_owned(), shown, dom });
        Ok(self.files.len() - 1)
    }

    /// `href` is a file, with perhaps `#` and the id of an element in it.
    fn follow(
        &mut self,
        from: usize,
        href: &str,
        host: &dyn Host,
        limits: &Limits,
    ) -> Result<(u32, NodeId), Fatal> {
        let (location, id) = href.split_once('#').map_or((href, None), |(location, id)| (location, Some(id)));
        let index = match location {
            "" => from,
            _ => {
                let path = host
                    .locate(location, &self.files[from].path)
                    .map_err(|why| Message::error("sch.rules", why))?;
                self.add(&path, limits)?
            }
        };
        let is_it = |element: &Node| {
            let own = token(*element, "id").or(element.attribute(crate::xml::XML_NAMESPACE, "id"));
            element.kind() == crate::xml::dom::Kind::Element && id.is_none_or(|id| own == Some(id))
        };
        let Source { dom, shown: file, .. } = &self.files[index];
        let missing = || {
            Message::error(
                "sch.rules",
                format!("{} has no element with the id '{}'", visible(file), shown(id.unwrap_or(""))),
            )
        };
        Ok((index as u32, dom.root().descendants(false).find(is_it).ok_or_else(missing)?.id))
    }

    pub fn paths(&self) -> Vec<PathBuf> {
        self.files.iter().map(|file| file.path.clone()).collect()
    }

    pub fn top_of(&self, path: &Path) -> Option<Node<'_>> {
        self.files.iter().find(|file| file.path == path)?.dom.root().child_elements().next()
    }

    /// What the element's `href` leads to.
    pub fn target(&self, link: Node) -> Option<Node<'_>> {
        self.targets
            .get(&(link.dom.serial, link.id))
            .map(|&(file, id)| self.files[file as usize].dom.node(id))
    }

    /// The child elements, with each include replaced by what it includes. An included schema or
    /// stylesheet stands for its children.
    pub fn children<'s>(&'s self, parent: Node<'s>) -> Result<Vec<Node<'s>>, Fatal> {
        let (mut children, mut seen) = (Vec::new(), 0);
        let mut open: Vec<(Node, std::vec::IntoIter<Node>)> =
            vec![(parent, parent.child_elements().collect::<Vec<_>>().into_iter())];
        while let Some((_, rest)) = open.last_mut() {
            let Some(child) = rest.next() else {
                open.pop();
                continue;
            };
            seen += 1;
            let fault = |text: &str| Box::new(self.placed(Message::error("sch.rules", text), child));
            match self.target(child).filter(|_| is_reference(child)) {
                _ if seen > MOST_CHILDREN => {
                    return Err(fault("the includes come to more than a million elements"));
                }
                None if is_reference(child) => return Err(fault("an include needs the attribute href")),
                None => children.push(child),
                Some(target) if open.iter().any(|(outer, _)| *outer == target) => {
                    return Err(fault("this include includes itself"));
                }
                Some(target)
                    if is_schematron(target, "schema")
                        || matches!(target.name().local, "stylesheet" | "transform") =>
                {
                    open.push((target, target.child_elements().collect::<Vec<_>>().into_iter()));
                }
                Some(target) => open.push((target, vec![target].into_iter())),
            }
        }
        Ok(children)
    }

    pub fn placed(&self, mut message: Message, at: Node) -> Message {
        message.position = at.place().map(|place| place.position);
        message.in_file(&self.files[at.dom.serial as usize].shown)
    }

    /// As `file:line`.
    pub fn place(&self, at: Node) -> String {
        format!(
            "{}:{}",
            self.files[at.dom.serial as usize].shown,
            at.place().map_or(1, |place| place.position.line)
        )
    }
}
