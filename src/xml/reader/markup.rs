//! What stands around the root element, and the comments and processing instructions within it.

use quick_xml::parser::{Parser, PiParser};

use super::{Due, Reader};
use crate::message::{Message, shown};
use crate::xml::chars::{is_ncname, is_space, name_chars};
use crate::xml::dtd::{self, Allowance, Failure};
use crate::xml::input::declaration::{self, Declaration};
use crate::xml::syntax::{Cursor, SyntaxError};
use crate::xml::{Fatal, scan};

impl Reader<'_> {
    /// `[22] prolog`: stops at the root's start tag.
    pub(super) fn prolog(&mut self) -> Result<(), Fatal> {
        self.need("<?xml ".len());
        let standalone = declaration::starts(self.rest().as_bytes()) && self.declaration()?;
        self.miscellany()?;
        if self.rest().starts_with("<!") {
            self.document_type(standalone)?;
            self.miscellany()?;
        }
        if self.rest().starts_with('<') {
            self.event = self.at;
            return Ok(());
        }
        if self.at == self.end {
            let text = "the document is empty: it has no root element";
            return Err(self.fail(self.at, Message::fatal("xml.empty", text).rule("XML [1] document")));
        }
        let found = self.stray_text();
        let advice = match found.as_bytes() {
            [b'{', b'1', b':', ..] => "this looks like a SWIFT MT message",
            [b'{' | b'[', ..] => "this looks like JSON",
            [b'&', b'l', b't', b';', ..] => "the XML has been escaped once too often",
            [0xef, 0xbb, 0xbf, ..] | [0xc3, 0xaf, 0xc2, 0xbb, ..] => {
                "this is a byte order mark left over: remove it"
            }
            [b'U', b'N', b'A' | b'B', ..] => "this looks like EDIFACT",
            [b'I', b'S', b'A', b'*' | b'|' | b'~', ..] => "this looks like ANSI X12",
            [b'%', b'P', b'D', b'F', ..] => "this is a PDF",
            // `<?xml` without and with a byte order mark, and gzip's and zip's first bytes.
            _ if ["PD94", "77u/", "H4sI", "UEsD"].iter().any(|start| found.starts_with(start)) => {
                "this looks like base64; pass --base64"
            }
            _ if found.starts_with("MIME-Version:")
                || found.starts_with("Content-Type:")
                || found.starts_with("--") =>
            {
                "this looks like a MIME message; save its XML part as a file"
            }
            _ if !self.has_tag_soon() => "this is not XML, for no tag follows",
            _ => "remove it; nothing may come before the XML declaration or, without one, the first tag",
        };
        let text = format!("found the text '{}' before the root element: {advice}", shown(&found));
        Err(self.fail(self.at, Message::fatal("xml.prolog", text).rule("XML [22] prolog").found(&found)))
    }

    /// `[27] Misc*` after the root element, up to the end of the document.
    pub(super) fn epilog(&mut self) -> Result<(), Fatal> {
        self.miscellany()?;
        if self.at == self.end {
            return self.window.fault().map_or(Ok(()), |fault| Err(fault.into()));
        }
        let found = self.stray_text();
        let text = format!(
            "found '{}' after the end of the root element; a document has one root, with everything inside it \
             (for a file of several documents, pass --joined)",
            shown(&found)
        );
        Err(self.fail(self.at, Message::fatal("xml.after-root", text).rule("XML [1] document").found(&found)))
    }

    fn has_tag_soon(&mut self) -> bool {
        const SOON: usize = 4096;
        self.need(SOON);
        self.rest().bytes().take(SOON).any(|byte| byte == b'<')
    }

    /// The start of the text here, for quoting.
    fn stray_text(&mut self) -> String {
        const LENGTH: usize = 30;
        self.need(4 * LENGTH);
        self.rest().chars().take_while(|c| !matches!(c, '\n' | '\r')).take(LENGTH).collect()
    }

    /// Returns whether the declaration says `standalone="yes"`.
    fn declaration(&mut self) -> Result<bool, Fatal> {
        loop {
            let error = match declaration::parse(self.rest()) {
                Ok(declaration) => {
                    let Declaration { standalone, is_version_1_1, end, .. } = declaration;
                    (self.at, self.is_version_1_1) = (self.at + end, is_version_1_1);
                    return Ok(standalone);
                }
                Err(error) => error,
            };
            if !(error.is_near(self.end) && self.widen("the XML declaration")?) {
                let fatal =
                    error.message("xml.declaration", "XML [23] XMLDecl", "the XML declaration", self.rest());
                return Err(self.fail(error.at, fatal));
            }
        }
    }

    fn document_type(&mut self, standalone: bool) -> Result<(), Fatal> {
        loop {
            let mut cursor = Cursor { text: self.rest(), at: 0 };
            let failure =
                match dtd::parse(&mut cursor, standalone, Allowance { limits: &self.limits, offset: 0 }) {
                    Ok(dtd) => {
                        let length = cursor.at;
                        self.check_tag_size(length, "the DOCTYPE")?;
                        self.dtd = dtd;
                        self.dtd.external =
                            self.find_dtd.zip(self.dtd.external_id.as_ref()).and_then(|(find, id)| find(id));
                        self.place_warnings(self.at);
                        self.at += length;
                        return Ok(());
                    }
                    Err(failure) => failure,
                };
            let may_mend = matches!(failure, Failure::Syntax(error) if error.is_near(self.end - self.at));
            if !(may_mend && self.widen("the DOCTYPE")?) {
                let (at, fatal) = failure.explain(self.rest());
                return Err(self.fail(self.at + at, fatal));
            }
        }
    }

    /// `[27] Misc*`
    fn miscellany(&mut self) -> Result<(), Fatal> {
        loop {
            self.at = scan::space_end(self.bytes(), self.at);
            if self.end - self.at < "<!--".len() && self.refill() {
                continue;
            }
            match self.rest().as_bytes() {
                [b'<', b'!', b'-', b'-', ..] => self.comment()?,
                [b'<', b'?', ..] => self.instruction()?,
                _ => return Ok(()),
            }
        }
    }

    /// Reads what starts with `<!` or `<?` in content, or makes visible what follows a `<`.
    #[inline(never)]
    pub(super) fn markup(&mut self) -> Result<(), Fatal> {
        const CDATA: &str = "<![CDATA[";
        self.need(CDATA.len());
        match &self.bytes()[self.at..self.end] {
            [b'<', b'!', b'-', b'-', ..] => self.comment(),
            [b'<', b'?', ..] => self.instruction(),
            rest if rest.starts_with(CDATA.as_bytes()) => {
                self.at += CDATA.len();
                self.due = Due::Cdata;
                Ok(())
            }
            [b'<', b'!', ..] => {
                let error = SyntaxError::new(self.at + 2, "a comment's '<!--', or '<![CDATA['");
                Err(self.fail(
                    error.at,
                    error.message("xml.tag", "XML [43] content", "markup", &self.window.text),
                ))
            }
            [b'<'] => Err(self.cut_short("a tag")),
            _ => Ok(()),
        }
    }

    /// `[15] Comment`
    fn comment(&mut self) -> Result<(), Fatal> {
        self.at += "<!--".len();
        let mut content = String::new();
        loop {
            let stop = scan::two_hyphens(self.bytes(), self.at);
            if stop + "--".len() < self.end {
                if self.bytes()[stop + 2] != b'>' {
                    let text = "a comment cannot hold '--': write '- -', or end the comment with '-->'";
                    return Err(self.fail(stop, Message::fatal("xml.comment", text).rule("XML [15] Comment")));
                }
                self.keep_piece(&mut content, self.at..stop)?;
                self.at = stop + "-->".len();
                self.recording.iter_mut().for_each(|dom| dom.comment(&content));
                return self.check_tree_size();
            }
            // A hyphen at the very end may be the first of two.
            let end = stop - usize::from(stop > self.at && self.bytes()[stop - 1] == b'-');
            self.keep_piece(&mut content, self.at..end)?;
            self.at = end;
            if !self.refill() {
                return Err(self.cut_short("a comment"));
            }
        }
    }

    /// `[16] PI`
    fn instruction(&mut self) -> Result<(), Fatal> {
        let length = loop {
            let length = name_chars(&self.rest()[2..]);
            self.check_name_size(length)?;
            if self.at + length + "<??>".len() <= self.end || !self.refill() {
                break length;
            }
        };
        let (target, after) = self.rest()[2..].split_at(length);
        if target.eq_ignore_ascii_case("xml") {
            let text = "an XML declaration must be the very first thing in the file, in lower case and with its \
                        version: remove the white space or text before it, or pass --joined if documents were joined";
            return Err(self.fail(self.at, Message::fatal("xml.declaration", text).rule("XML [17] PITarget")));
        }
        if !is_ncname(target) || !(after.starts_with("?>") || after.bytes().next().is_none_or(is_space)) {
            let at = self.at + 2 + if is_ncname(target) { length } else { target.find(':').unwrap_or(0) };
            let error = SyntaxError::new(at, "a name without a colon, then white space or '?>'");
            let fatal = error.message(
                "xml.instruction",
                "XML [16] PI",
                "a processing instruction",
                &self.window.text,
            );
            return Err(self.fail(at, fatal));
        }
        let target = if self.recording.is_some() { target.to_owned() } else { String::new() };
        let mut content = String::new();
        self.at += 2 + length;
        let mut parser = PiParser::default();
        loop {
            if let Some(last) = parser.feed(self.rest().as_bytes()) {
                self.keep_piece(&mut content, self.at..self.at + last + 1)?;
                self.at += last + 1;
                let content = content.strip_suffix("?>").unwrap_or_default().trim_ascii_start();
                self.recording.iter_mut().for_each(|dom| dom.instruction(&target, content));
                return self.check_tree_size();
            }
            self.keep_piece(&mut content, self.at..self.end)?;
            self.at = self.end;
            if !self.refill() {
                return Err(self.cut_short("a processing instruction"));
            }
        }
    }
}
