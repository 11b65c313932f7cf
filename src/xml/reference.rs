//! `[67] Reference`: its syntax, and what to tell the author when it is wrong.

use super::chars::{is_char, is_ncname, name_chars};
use super::version::CONTROL_REFERENCE;
use crate::message::{Message, shown};

pub const NOT_EXPANDED: &str = "xml.entity-not-expanded";

pub enum Reference<'t> {
    /// `&#233;`
    Number(char),
    /// One of the five entities that need no declaration.
    Predefined(char),
    Entity(&'t str),
}

/// How much of `text`, which starts with `&`, is a reference but for its semicolon.
pub fn open_length(text: &str) -> usize {
    let start = if text[1..].starts_with('#') { 2 } else { 1 };
    start + name_chars(&text[start..])
}

/// The reference that `text` starts with, and its length.
pub fn parse(text: &str) -> Result<(Reference<'_>, usize), Box<Message>> {
    let end = open_length(text);
    let name = &text[1..end];
    if !text[end..].starts_with(';') {
        return Err(bare_ampersand(name).into());
    }
    let reference = match name {
        "lt" => Reference::Predefined('<'),
        "gt" => Reference::Predefined('>'),
        "amp" => Reference::Predefined('&'),
        "apos" => Reference::Predefined('\''),
        "quot" => Reference::Predefined('"'),
        _ if name.starts_with('#') => Reference::Number(character(&name[1..])?),
        _ if is_ncname(name) => Reference::Entity(name),
        _ => return Err(bare_ampersand(name).into()),
    };
    Ok((reference, end + 1))
}

/// `[66] CharRef`
fn character(number: &str) -> Result<char, Box<Message>> {
    let code = match number.strip_prefix('x') {
        Some(hexadecimal) => u32::from_str_radix(hexadecimal, 16),
        None => number.parse(),
    };
    code.clone().ok().and_then(char::from_u32).filter(|&c| is_char(c)).ok_or_else(|| {
        let written = format!("&#{};", shown(number));
        let why = match code {
            Ok(0xd800..=0xdfff) => "is half of a UTF-16 surrogate pair: write the character's one code point",
            Ok(1..0x20) => "names a control character, which XML 1.1 allows but XML 1.0 does not: remove it",
            Ok(_) => "names a character that XML does not allow: remove it",
            Err(_) => "is no character reference: write it as &#233; or &#xE9;",
        };
        let text = format!("{written} {why}");
        let rule = if matches!(code, Ok(1..0x20)) { CONTROL_REFERENCE } else { "WFC: Legal Character" };
        Message::fatal("xml.character-reference", text).rule(rule).found(&written).into()
    })
}

fn bare_ampersand(name: &str) -> Message {
    let text = match name {
        "" => "a bare '&' is not allowed: write it as &amp;".to_owned(),
        _ => format!(
            "'&{}' is no reference: write a bare '&' as &amp;, or end the reference with ';'",
            shown(name)
        ),
    };
    Message::fatal("xml.ampersand", text)
        .rule("XML [67] Reference")
        .found(&format!("&{name}"))
        .expected("&amp;")
}

pub fn undeclared(name: &str) -> Message {
    let written = format!("&{};", shown(name));
    let text = match html_entity(name) {
        Some(code) => {
            format!("{written} is an HTML entity, which XML does not know: write &#{code}; or the character")
        }
        None => format!(
            "the entity {written} is not declared. Unlike HTML, XML knows only &lt; &gt; &amp; &apos; and \
             &quot;: write the character itself, or a bare '&' as &amp;"
        ),
    };
    Message::fatal("xml.undeclared-entity", text).rule("WFC: Entity Declared").found(&written)
}

/// `problem` says why the DTD that the user has supplied is of no help.
pub fn not_expanded(name: &str, problem: Option<&str>) -> Message {
    let written = format!("&{};", shown(name));
    let text = match problem {
        Some(problem) => format!("the text of {written} was not found in the catalog's DTD: {problem}"),
        None => format!(
            "the text of {written} is in another file, and a file that only the document names is never read: \
             write the text itself, or map the DTD to a local copy with --catalog"
        ),
    };
    Message::warning(NOT_EXPANDED, text).rule("XML 4.4.3").found(&written)
}

/// The code of an entity of HTML's, for those that turn up in business documents.
fn html_entity(name: &str) -> Option<usize> {
    const FROM_160: &str = "nbsp iexcl cent pound curren yen brvbar sect uml copy ordf laquo not shy reg macr deg \
        plusmn sup2 sup3 acute micro para middot cedil sup1 ordm raquo frac14 frac12 frac34 iquest Agrave Aacute \
        Acirc Atilde Auml Aring AElig Ccedil Egrave Eacute Ecirc Euml Igrave Iacute Icirc Iuml ETH Ntilde Ograve \
        Oacute Ocirc Otilde Ouml times Oslash Ugrave Uacute Ucirc Uuml Yacute THORN szlig agrave aacute acirc \
        atilde auml aring aelig ccedil egrave eacute ecirc euml igrave iacute icirc iuml eth ntilde ograve oacute \
        ocirc otilde ouml divide oslash ugrave uacute ucirc uuml yacute thorn yuml";
    let latin = || FROM_160.split(' ').position(|known| known == name).map(|index| 160 + index);
    match name {
        "ndash" => Some(8211),
        "mdash" => Some(8212),
        "lsquo" => Some(8216),
        "rsquo" => Some(8217),
        "ldquo" => Some(8220),
        "rdquo" => Some(8221),
        "bull" => Some(8226),
        "hellip" => Some(8230),
        "euro" => Some(8364),
        "trade" => Some(8482),
        _ => latin(),
    }
}
