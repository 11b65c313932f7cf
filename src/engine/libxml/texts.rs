//! Schema files as libxml2 gets them: UTF-8, without a DTD, and referring to each other by number.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use quick_xml::escape::escape;

use super::ffi::location;
use crate::limits::Limits;
use crate::message::Message;
use crate::resolve::{Resolver, XSD_NAMESPACE, display_path};
use crate::xml::{Event, Fatal, Input, Reader, XML_NAMESPACE};

/// libxml2 does not know the `xml:` attributes.
const XML_ATTRIBUTES: &str = r#"
    <attribute name="lang"><simpleType><union memberTypes="language">
      <simpleType><restriction base="string"><enumeration value=""/></restriction></simpleType>
    </union></simpleType></attribute>
    <attribute name="space"><simpleType><restriction base="NCName">
      <enumeration value="default"/><enumeration value="preserve"/>
    </restriction></simpleType></attribute>
    <attribute name="base" type="anyURI"/>
    <attribute name="id" type="ID"/>
    <attributeGroup name="specialAttrs">
      <attribute ref="xml:base"/><attribute ref="xml:lang"/><attribute ref="xml:space"/><attribute ref="xml:id"/>
    </attributeGroup>"#;

#[derive(Default)]
pub struct Texts {
    pub contents: Vec<String>,
    /// The file of each text; `None` for one of our own making.
    pub paths: Vec<Option<PathBuf>>,
    /// The text that leads to all the others.
    pub main: usize,
    pub namespaces: Vec<String>,
    /// The target namespace of each file.
    targets: Vec<String>,
    xml_attributes: Option<usize>,
}

impl Texts {
    pub fn read(roots: &[PathBuf], resolver: &Resolver, limits: &Limits) -> Result<Texts, Fatal> {
        let mut texts = Texts::default();
        let roots: Vec<_> = roots.iter().map(|root| texts.number(root)).collect();
        let mut next = 0;
        while let Some(path) = texts.paths.get(next).cloned() {
            if let Some(path) = path {
                // Only that it failed: what is wrong with a file that is no schema must not be quoted.
                texts.copy(next, &path, resolver, limits).ok_or_else(|| {
                    Message::error("schema.libxml", "the file is not a well-formed schema")
                        .in_file(display_path(&path))
                })?;
            }
            next += 1;
        }
        texts.namespaces.extend(roots.iter().map(|&root| texts.targets[root].clone()));
        if roots.len() > 1 {
            texts.main = texts.join(&roots);
        }
        Ok(texts)
    }

    fn push(&mut self, path: Option<PathBuf>, content: String) -> usize {
        self.paths.push(path);
        self.contents.push(content);
        self.targets.push(String::new());
        self.paths.len() - 1
    }

    fn number(&mut self, path: &Path) -> usize {
        let known = self.paths.iter().position(|known| known.as_deref() == Some(path));
        known.unwrap_or_else(|| self.push(Some(path.to_owned()), String::new()))
    }

    fn invent(&mut self, namespace: &str, body: &str) -> usize {
        self.push(
            None,
            format!(
                "<schema xmlns=\"{XSD_NAMESPACE}\"{}>{body}</schema>",
                optional("targetNamespace", namespace)
            ),
        )
    }

    /// One schema that leads to all of `roots`. libxml2 imports a namespace from one file only.
    fn join(&mut self, roots: &[usize]) -> usize {
        let mut groups: Vec<(String, Vec<usize>)> = Vec::new();
        for &root in roots {
            match groups.iter_mut().find(|(namespace, _)| *namespace == self.targets[root]) {
                Some((_, members)) => members.push(root),
                None => groups.push((self.targets[root].clone(), vec![root])),
            }
        }
        let mut imports = String::new();
        for (namespace, members) in groups {
            let include = |&member: &usize| format!("<include schemaLocation=\"{}\"/>", location(member));
            let file = match members[..] {
                [only] => only,
                _ => self.invent(&namespace, &members.iter().map(include).collect::<String>()),
            };
            _ = write!(
                imports,
                "<import{} schemaLocation=\"{}\"/>",
                optional("namespace", &namespace),
                location(file)
            );
        }
        self.invent("urn:xmlgate:all", &imports)
    }

    /// Writes the file out again, with each element on its own line number.
    fn copy(&mut self, index: usize, path: &Path, resolver: &Resolver, limits: &Limits) -> Option<()> {
        let mut file = crate::resolve::embedded::open(path, limits).ok()?;
        let mut reader = Reader::new(Input::Bytes(&mut file), limits);
        let (mut out, mut line) = (String::new(), 1);
        loop {
            match reader.next().ok()? {
                Event::Start => {
                    let in_xsd = reader.namespace() == XSD_NAMESPACE;
                    let mut target = None;
                    match (reader.depth(), reader.local()) {
                        (1, "schema") if in_xsd => {
                            self.targets[index] =
                                attribute(&reader, "targetNamespace").unwrap_or_default().into();
                        }
                        (1, _) => return None,
                        (2, "import" | "include" | "redefine") if in_xsd => {
                            target = self.follow(&reader, path, resolver);
                            // The loader has warned of it. An import still makes its namespace known.
                            if target.is_none() && reader.local() != "import" {
                                reader.skip_element().ok()?;
                                continue;
                            }
                        }
                        _ => {}
                    }
                    let wanted = reader.position().line;
                    out.extend((line..wanted).map(|_| '\n'));
                    line = line.max(wanted);
                    write_start(&mut out, &reader, target);
                    if in_xsd && matches!(reader.local(), "documentation" | "appinfo") {
                        reader.skip_element().ok()?;
                        _ = write!(out, "</{}>", reader.name());
                    }
                }
                Event::Text => out.push_str(&escaped(reader.text().trim_ascii())),
                Event::End => _ = write!(out, "</{}>", reader.name()),
                Event::Done => break,
            }
        }
        self.contents[index] = out;
        Some(())
    }

    /// The number of the text that the current import, include or redefine leads to.
    fn follow(&mut self, reader: &Reader, base: &Path, resolver: &Resolver) -> Option<usize> {
        let namespace =
            (reader.local() == "import").then(|| attribute(reader, "namespace").unwrap_or_default());
        let number = match resolver.locate(attribute(reader, "schemaLocation"), namespace, base) {
            Ok(path) => self.number(&path),
            Err(_) if namespace == Some(XML_NAMESPACE) => {
                let number =
                    self.xml_attributes.unwrap_or_else(|| self.invent(XML_NAMESPACE, XML_ATTRIBUTES));
                *self.xml_attributes.insert(number)
            }
            Err(_) => return None,
        };
        self.namespaces.extend(namespace.map(str::to_owned));
        Some(number)
    }
}

fn attribute<'r>(reader: &'r Reader, name: &str) -> Option<&'r str> {
    reader.attributes().find(|attribute| attribute.name == name).map(|attribute| attribute.value.trim_ascii())
}

fn write_start(out: &mut String, reader: &Reader, target: Option<usize>) {
    _ = write!(out, "<{}", reader.name());
    for (prefix, namespace) in reader.declarations(reader.depth() - 1) {
        _ = write!(
            out,
            " xmlns{}{prefix}=\"{}\"",
            if prefix.is_empty() { "" } else { ":" },
            escaped(namespace)
        );
    }
    for attribute in reader.attributes().filter(|it| !matches!(it.name, "schemaLocation" | "xml:base")) {
        _ = write!(out, " {}=\"{}\"", attribute.name, escaped(attribute.value));
    }
    if let Some(target) = target {
        _ = write!(out, " schemaLocation=\"{}\"", location(target));
    }
    out.push('>');
}

fn optional(name: &str, value: &str) -> String {
    if value.is_empty() { String::new() } else { format!(" {name}=\"{}\"", escaped(value)) }
}

/// `text` on one line, and safe from the normalisation of attribute values.
fn escaped(text: &str) -> String {
    escape(text).replace('\n', "&#10;").replace('\r', "&#13;").replace('\t', "&#9;")
}
