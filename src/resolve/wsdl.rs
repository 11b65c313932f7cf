//! The schemas in the `types` of a WSDL 1.1 or 2.0 file.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};

use super::XSD_NAMESPACE;
use crate::limits::Limits;
use crate::message::Position;
use crate::xml::{Decoded, Event, Input, Reader, inherited_declarations};

const ROOTS: [(&str, &str); 2] =
    [("http://schemas.xmlsoap.org/wsdl/", "definitions"), ("http://www.w3.org/ns/wsdl", "description")];

#[derive(Default)]
pub(super) struct Wsdl {
    /// Each as a document of its own, in which it stands on the same lines, with the path `FILE#NUMBER`.
    pub schemas: Vec<(PathBuf, Vec<u8>)>,
    /// The locations of the further WSDL files and schemas that it imports or includes.
    pub imports: Vec<String>,
}

impl Wsdl {
    /// `None` if the file is something else.
    pub fn read(path: &Path, limits: &Limits) -> io::Result<Option<Wsdl>> {
        let (mut file, mut text) = (File::open(path)?, String::new());
        let mut reader = Reader::new(Input::Bytes(&mut file), limits);
        let is_wsdl = reader.next().is_ok() && ROOTS.contains(&(reader.namespace(), reader.local()));
        drop(reader);
        if !is_wsdl {
            return Ok(None);
        }
        file.rewind()?;
        Decoded::new(Input::Bytes(&mut file)).read_to_string(&mut text)?;
        Wsdl::parse(&text, path, limits).map(Some).map_err(|fault| io::Error::other(fault.to_string()))
    }

    fn parse(text: &str, path: &Path, limits: &Limits) -> Result<Wsdl, crate::xml::Fatal> {
        let (mut wsdl, mut bytes) = (Wsdl::default(), text.as_bytes());
        let mut reader = Reader::new(Input::Text(&mut bytes), limits);
        loop {
            match reader.next_tag()? {
                Event::Done => return Ok(wsdl),
                Event::Start => {}
                _ => continue,
            }
            let location = reader.attributes().find(|it| matches!(it.name, "location" | "schemaLocation"));
            match (reader.depth(), reader.local()) {
                (1, _) | (2, "types") => continue,
                (2 | 3, "import" | "include") => wsdl.imports.extend(location.map(|it| it.value.to_owned())),
                (3, "schema") if reader.namespace() == XSD_NAMESPACE && !reader.is_in_entity() => {
                    let (Position { line, column }, start) =
                        (reader.position(), reader.span().start as usize);
                    let (name_end, declarations) =
                        (start + 1 + reader.name().len(), inherited_declarations(&reader));
                    reader.skip_element()?;
                    let mut schema = "\n".repeat(line as usize - 1) + &" ".repeat(column as usize - 1);
                    schema.push_str(&text[start..name_end]);
                    schema.extend(declarations.into_iter().map(|(_, written)| written));
                    schema.push_str(&text[name_end..reader.span().end as usize]);
                    let mut name = path.as_os_str().to_owned();
                    name.push(format!("#{}", wsdl.schemas.len() + 1));
                    wsdl.schemas.push((name.into(), schema.into()));
                    continue;
                }
                _ => {}
            }
            reader.skip_element()?;
        }
    }
}

/// The WSDL file, if `path` has the form of one of its schemas.
pub(super) fn file_of(path: &Path) -> Option<PathBuf> {
    let (name, number) = path.file_name()?.to_str()?.rsplit_once('#')?;
    number.parse::<u32>().is_ok().then(|| path.with_file_name(name))
}
