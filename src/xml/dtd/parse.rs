//! `[28] doctypedecl` and the declarations of its internal subset.

use std::rc::Rc;

use foldhash::HashMap;

use super::{Allowance, AttributeType, Dtd, Entity, collapse, content_model, with_line_feeds};
use crate::message::{Message, shown};
use crate::xml::Fatal;
use crate::xml::chars::{is_name_start_char, name_chars};
use crate::xml::reference::{self, Reference};
use crate::xml::syntax::{Cursor, SyntaxError};

/// Parameter entities are expanded by recursion, and real ones nest a few deep.
const MOST_NESTED: usize = 64;

pub enum Failure {
    /// More text may mend this.
    Syntax(SyntaxError),
    /// A fault, and its index in the text.
    Fault(usize, Fatal),
}

impl From<SyntaxError> for Failure {
    fn from(error: SyntaxError) -> Self {
        Failure::Syntax(error)
    }
}

impl Failure {
    /// The index and the message of a failure in `text`.
    pub fn explain(self, text: &str) -> (usize, Fatal) {
        match self {
            Failure::Syntax(error) => {
                (error.at, error.message("xml.doctype", "XML [28] doctypedecl", "the DOCTYPE", text).into())
            }
            Failure::Fault(at, fatal) => (at, fatal),
        }
    }
}

/// Reads the DOCTYPE at the cursor.
pub fn parse(cursor: &mut Cursor<'_>, standalone: bool, allowance: Allowance<'_>) -> Result<Dtd, Failure> {
    let mut subset = Subset {
        dtd: Dtd::default(),
        parameters: HashMap::default(),
        open: Vec::new(),
        standalone,
        has_gap: false,
        allowance,
    };
    cursor.expect("<!DOCTYPE", "'<!DOCTYPE' in capitals, or a comment's '<!--'")?;
    cursor.space()?;
    name(cursor)?;
    if cursor.skip_space() && !cursor.rest().starts_with(['[', '>']) {
        subset.dtd.external_id = super::external::external_id(cursor.rest()).filter(|_| !standalone);
        external_id(cursor, false)?;
        subset.dtd.is_partial = !standalone;
        cursor.skip_space();
    }
    if cursor.eat("[") {
        subset.declarations(cursor)?;
        cursor.expect("]", "a declaration or ']'")?;
        cursor.skip_space();
    }
    cursor.expect(">", "'>'")?;
    let mut dtd = subset.dtd;
    dtd.written = Some(cursor.text[..cursor.at].into());
    Ok(dtd)
}

struct Subset<'l> {
    dtd: Dtd,
    parameters: HashMap<Box<str>, Entity>,
    /// The parameter entities being expanded.
    open: Vec<Rc<str>>,
    standalone: bool,
    /// XML 5.1: after a parameter entity that is not read, declarations are checked but not used.
    has_gap: bool,
    allowance: Allowance<'l>,
}

impl Subset<'_> {
    /// `[28b] intSubset`: stops before the first thing that is no part of one.
    fn declarations(&mut self, cursor: &mut Cursor<'_>) -> Result<(), Failure> {
        loop {
            cursor.skip_space();
            if cursor.eat("%") {
                self.parameter_reference(cursor)?;
            } else if cursor.eat("<!--") {
                cursor.until("--", "'-->'")?;
                cursor.expect(">", "'>', since a comment cannot hold '--'")?;
            } else if cursor.eat("<?") {
                instruction(cursor)?;
            } else if self.markup(cursor)? {
                cursor.skip_space();
                cursor.expect(">", "'>'")?;
            } else {
                return Ok(());
            }
        }
    }

    /// `[29] markupdecl` up to its `>`, if one comes next.
    fn markup(&mut self, cursor: &mut Cursor<'_>) -> Result<bool, Failure> {
        let keywords = ["<!ENTITY", "<!ATTLIST", "<!ELEMENT", "<!NOTATION"];
        let Some(keyword) = keywords.into_iter().find(|keyword| cursor.eat(keyword)) else {
            return Ok(false);
        };
        cursor.space()?;
        match keyword {
            "<!ENTITY" => self.entity(cursor)?,
            "<!ATTLIST" => self.attribute_list(cursor)?,
            "<!ELEMENT" => {
                name(cursor)?;
                cursor.space()?;
                content_model::skip(cursor)?;
            }
            _ => {
                name_without_colon(cursor)?;
                cursor.space()?;
                external_id(cursor, true)?;
            }
        }
        Ok(true)
    }

    /// `[69] PEReference` between declarations, after its `%`.
    fn parameter_reference(&mut self, cursor: &mut Cursor<'_>) -> Result<(), Failure> {
        let at = cursor.at - 1;
        let name = name_without_colon(cursor)?;
        cursor.expect(";", "';'")?;
        self.dtd.is_partial = !self.standalone;
        let wrong = |why: &str, rule| {
            let text = format!("the parameter entity %{}; {why}", shown(name));
            Failure::Fault(at, Message::fatal("xml.entity", text).rule(rule).into())
        };
        match self.parameters.get(name).cloned() {
            Some(Entity::Internal(text)) => {
                if self.open.iter().any(|outer| Rc::ptr_eq(outer, &text)) {
                    return Err(wrong("refers to itself", "WFC: No Recursion"));
                }
                self.include(text).map_err(|fatal| Failure::Fault(at, fatal))
            }
            None if self.standalone => Err(wrong("is not declared", "WFC: Entity Declared")),
            _ => {
                self.has_gap = !self.standalone;
                Ok(())
            }
        }
    }

    fn include(&mut self, text: Rc<str>) -> Result<(), Fatal> {
        if self.open.len() == MOST_NESTED {
            let text = format!("parameter entities are nested more than {MOST_NESTED} deep");
            return Err(Message::fatal("limit.entity-expansion", text).into());
        }
        self.dtd.add(text.len(), self.allowance)?;
        self.open.push(text.clone());
        let mut cursor = Cursor { text: &text, at: 0 };
        let result = self.declarations(&mut cursor).and_then(|()| match cursor.rest() {
            "" => Ok(()),
            _ => Err(cursor.error("only whole declarations in a parameter entity").into()),
        });
        self.open.pop();
        result.map_err(|failure| failure.explain(&text).1)
    }

    /// `[70] EntityDecl`
    fn entity(&mut self, cursor: &mut Cursor<'_>) -> Result<(), Failure> {
        let is_parameter = cursor.eat("%");
        if is_parameter {
            cursor.space()?;
        }
        let name = name_without_colon(cursor)?;
        cursor.space()?;
        let entity = if cursor.rest().starts_with(['"', '\'']) {
            let at = cursor.at;
            let text = replacement_text(&self.literal(cursor)?).map_err(|fatal| Failure::Fault(at, fatal))?;
            Entity::Internal(text.into())
        } else {
            external_id(cursor, false)?;
            if !is_parameter && cursor.skip_space() && cursor.eat("NDATA") {
                cursor.space()?;
                name_without_colon(cursor)?;
                Entity::Unparsed
            } else {
                Entity::External
            }
        };
        if !self.has_gap {
            let table = if is_parameter { &mut self.parameters } else { &mut self.dtd.entities };
            table.entry(name.into()).or_insert(entity);
        }
        Ok(())
    }

    /// `[52] AttlistDecl`
    fn attribute_list(&mut self, cursor: &mut Cursor<'_>) -> Result<(), Failure> {
        let element = name(cursor)?;
        while cursor.skip_space() && !cursor.rest().starts_with('>') {
            let attribute = name(cursor)?;
            cursor.space()?;
            let ty = attribute_type(cursor)?;
            cursor.space()?;
            let default = self.default(cursor)?;
            if self.has_gap {
                continue;
            }
            let list = self.dtd.attribute_lists.entry(element.into()).or_default();
            if let Some(list) = Rc::get_mut(list).filter(|list| !list.types.contains_key(attribute)) {
                list.types.insert(attribute.into(), ty);
                let default =
                    default.map(|value| if ty == AttributeType::Cdata { value } else { collapse(&value) });
                list.defaults.extend(default.map(|value| (attribute.into(), value.into())));
            }
        }
        Ok(())
    }

    /// `[60] DefaultDecl`
    fn default(&mut self, cursor: &mut Cursor<'_>) -> Result<Option<String>, Failure> {
        if cursor.eat("#REQUIRED") || cursor.eat("#IMPLIED") {
            return Ok(None);
        }
        if cursor.eat("#FIXED") {
            cursor.space()?;
        }
        let (at, mut value) = (cursor.at, String::new());
        let literal = self.literal(cursor)?;
        self.dtd
            .normalize(&literal, self.allowance, &mut value)
            .map_err(|(_, fatal)| Failure::Fault(at, fatal))?;
        Ok(Some(value))
    }

    /// A carriage return in an entity's text came from a character reference, and stays.
    fn literal(&self, cursor: &mut Cursor<'_>) -> Result<String, SyntaxError> {
        let literal = cursor.quoted()?;
        Ok(if self.open.is_empty() { with_line_feeds(literal).into_owned() } else { literal.to_owned() })
    }
}

/// XML 4.5: character references are replaced at once, and entity references only checked.
fn replacement_text(mut literal: &str) -> Result<String, Fatal> {
    let mut text = String::with_capacity(literal.len());
    while let Some(at) = literal.find(['&', '%']) {
        text.push_str(&literal[..at]);
        literal = &literal[at..];
        if literal.starts_with('%') {
            let text = "'%' is not allowed in an entity's value in the internal subset: write it as &#37;";
            return Err(Message::fatal("xml.doctype", text).rule("WFC: PEs in Internal Subset").into());
        }
        let (reference, length) = reference::parse(literal)?;
        match reference {
            Reference::Number(c) => text.push(c),
            Reference::Predefined(_) | Reference::Entity(_) => text.push_str(&literal[..length]),
        }
        literal = &literal[length..];
    }
    Ok(text + literal)
}

/// `[54] AttType`
fn attribute_type(cursor: &mut Cursor<'_>) -> Result<AttributeType, SyntaxError> {
    let start = cursor.at;
    let item = match token(cursor).unwrap_or("") {
        "CDATA" => return Ok(AttributeType::Cdata),
        "ID" => return Ok(AttributeType::Id),
        "IDREF" | "IDREFS" => return Ok(AttributeType::IdRefs),
        "ENTITY" | "ENTITIES" | "NMTOKEN" | "NMTOKENS" => return Ok(AttributeType::OtherTokens),
        "NOTATION" => {
            cursor.space()?;
            name
        }
        "" => token,
        _ => return Err(SyntaxError::new(start, "an attribute type, such as CDATA")),
    };
    cursor.expect("(", "an attribute type, or '(' and its values")?;
    loop {
        cursor.skip_space();
        item(cursor)?;
        cursor.skip_space();
        if !cursor.eat("|") {
            return cursor.expect(")", "'|' or ')'").map(|()| AttributeType::OtherTokens);
        }
    }
}

/// `[75] ExternalID`, or for a notation `[83] PublicID` too.
fn external_id(cursor: &mut Cursor<'_>, is_notation: bool) -> Result<(), SyntaxError> {
    if cursor.eat("PUBLIC") {
        cursor.space()?;
        let start = cursor.at + 1;
        let is_public = |c: char| c.is_ascii_alphanumeric() || " \r\n-'()+,./:=?;!*#@$_%".contains(c);
        if let Some(at) = cursor.quoted()?.find(|c| !is_public(c)) {
            return Err(SyntaxError::new(start + at, "a character that a public identifier may hold"));
        }
        if is_notation && !cursor.rest().trim_ascii_start().starts_with(['"', '\'']) {
            return Ok(());
        }
    } else {
        cursor.expect("SYSTEM", "SYSTEM or PUBLIC")?;
    }
    cursor.space()?;
    cursor.quoted().map(drop)
}

/// `[16] PI`, after its `<?`.
fn instruction(cursor: &mut Cursor<'_>) -> Result<(), SyntaxError> {
    let start = cursor.at;
    if name_without_colon(cursor)?.eq_ignore_ascii_case("xml") {
        return Err(SyntaxError::new(start, "a target other than xml"));
    }
    if !cursor.eat("?>") {
        cursor.space()?;
        cursor.until("?>", "'?>'")?;
    }
    Ok(())
}

/// `[7] Nmtoken`
fn token<'t>(cursor: &mut Cursor<'t>) -> Result<&'t str, SyntaxError> {
    let rest = cursor.rest();
    let token = &rest[..name_chars(rest)];
    cursor.at += token.len();
    if token.is_empty() { Err(cursor.error("a name")) } else { Ok(token) }
}

/// `[5] Name`
pub(super) fn name<'t>(cursor: &mut Cursor<'t>) -> Result<&'t str, SyntaxError> {
    if cursor.rest().starts_with(is_name_start_char) { token(cursor) } else { Err(cursor.error("a name")) }
}

fn name_without_colon<'t>(cursor: &mut Cursor<'t>) -> Result<&'t str, SyntaxError> {
    let start = cursor.at;
    let name = name(cursor)?;
    name.find(':').map_or(Ok(name), |colon| Err(SyntaxError::new(start + colon, "a name without a colon")))
}
