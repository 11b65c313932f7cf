//! The types whose values are names: `xs:language`, `xs:Name` and its kin, and `xs:QName`.

use super::Form;
use crate::datatype::Scope;
use crate::datatype::check::{Flaw, require};
use crate::xml::XML_NAMESPACE;
use crate::xml::chars::{is_name, is_ncname, is_nmtoken};

pub fn is_name_of(form: Form, text: &str) -> bool {
    match form {
        Form::Language => is_language(text.as_bytes()),
        Form::Nmtoken => is_nmtoken(text),
        Form::Name => is_name(text),
        _ => is_ncname(text),
    }
}

/// `[a-zA-Z]{1,8}(-[a-zA-Z0-9]{1,8})*`
fn is_language(text: &[u8]) -> bool {
    text.split(|&byte| byte == b'-').enumerate().all(|(index, tag)| {
        (1..=8).contains(&tag.len())
            && tag.iter().all(|byte| byte.is_ascii_alphabetic() || (index > 0 && byte.is_ascii_digit()))
    })
}

/// The namespace and the local part of a QName.
pub(in crate::datatype) fn resolve<'a>(
    text: &'a str,
    scope: &'a dyn Scope,
) -> Result<(&'a str, &'a str), Flaw> {
    let Some((prefix, local)) = text.split_once(':') else {
        require(is_ncname(text), Flaw::Form)?;
        return Ok((scope.resolve_prefix("").unwrap_or(""), text));
    };
    require(is_ncname(prefix) && is_ncname(local), Flaw::Form)?;
    let namespace = if prefix == "xml" { Some(XML_NAMESPACE) } else { scope.resolve_prefix(prefix) };
    Ok((namespace.ok_or(Flaw::UnboundPrefix)?, local))
}

#[cfg(test)]
mod tests {
    use crate::datatype::testing::*;

    #[test]
    fn spellings() {
        assert_values(&xs("language"), "en|de-CH-1901|x-klingon", "|en_US|en-|1en|toolonglang");
        assert_values(&xs("NMTOKEN"), "1a| a:b ", "|a b|a,");
        assert_values(&xs("Name"), "a:b|:a|é1", "|1a|-a");
        assert_values(&xs("ID"), "_a.b", "a:b|1");
        for wrong in [':', '/', ',', '@', '[', '`', '{', '×'] {
            let long = |at| format!("{}{wrong}{}", &"_aZ09.-".repeat(5)[..at], "z".repeat(34 - at));
            assert_values(
                &xs("ID"),
                &format!("{0}|{0}é", "_aZ09.-".repeat(5)),
                &[0, 15, 16, 34].map(long).join("|"),
            );
        }
    }

    #[test]
    fn some_names_need_a_declaration() {
        assert_values(&xs("QName"), "a|p:a|xml:lang", "|z:a|:a|p:|p:a:b");
        assert_values(&xs("ENTITIES"), "logo|logo logo", "|logo other");
        assert_values(&restrict("NOTATION", &["enumeration=p:png"]), "q:png", "r:png|png");
        assert_fault(&xs("NOTATION"), &["enumeration=p:gif"], 0, "enumeration-valid-restriction");
    }
}
