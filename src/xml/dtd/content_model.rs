//! The syntax of `<!ELEMENT>`. What it says is not kept, since we do not validate against DTDs.

use super::parse::name;
use crate::xml::syntax::{Cursor, SyntaxError};

/// `[46] contentspec`
pub fn skip(cursor: &mut Cursor<'_>) -> Result<(), SyntaxError> {
    if cursor.eat("EMPTY") || cursor.eat("ANY") {
        return Ok(());
    }
    cursor.expect("(", "EMPTY, ANY or '('")?;
    cursor.skip_space();
    if cursor.eat("#PCDATA") { mixed(cursor) } else { children(cursor) }
}

/// `[51] Mixed`, after its `#PCDATA`.
fn mixed(cursor: &mut Cursor<'_>) -> Result<(), SyntaxError> {
    cursor.skip_space();
    if cursor.eat(")") {
        cursor.eat("*");
        return Ok(());
    }
    while cursor.eat("|") {
        cursor.skip_space();
        name(cursor)?;
        cursor.skip_space();
    }
    cursor.expect(")*", "'|' or ')*'")
}

/// `[47] children`, after its first `(`.
fn children(cursor: &mut Cursor<'_>) -> Result<(), SyntaxError> {
    // The separator of each open group, once it has shown one.
    let mut open: Vec<Option<&str>> = vec![None];
    loop {
        cursor.skip_space();
        if cursor.eat("(") {
            open.push(None);
            continue;
        }
        name(cursor)?;
        loop {
            let _ = cursor.eat("?") || cursor.eat("*") || cursor.eat("+");
            let Some(separator) = open.last_mut() else { return Ok(()) };
            cursor.skip_space();
            if !cursor.eat(")") {
                let allowed = |found: &&str| separator.is_none_or(|earlier| earlier == *found);
                let found = ["|", ","].into_iter().filter(allowed).find(|found| cursor.eat(found));
                *separator =
                    Some(found.ok_or(cursor.error("')', or the group's one separator, '|' or ','"))?);
                break;
            }
            open.pop();
        }
    }
}
