//! The calls into libxml2: all of the crate's `unsafe`.
//!
//! The `libxml` crate's safe wrappers tie a schema to one thread and let its loaders open any file,
//! so this uses its raw bindings.

use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::ptr::{NonNull, null, null_mut};
use std::sync::OnceLock;

use libxml::bindings::*;

const SCHEME: &str = "xmlgate:";

/// The location under which libxml2 finds the text with this index.
pub fn location(index: usize) -> String {
    format!("{SCHEME}{index}")
}

fn index_in(location: &str) -> Option<usize> {
    location.strip_prefix(SCHEME)?.parse().ok()
}

/// One of libxml2's messages.
pub struct Report {
    pub text: String,
    pub is_warning: bool,
    /// The index of the schema text that it is about.
    pub file: Option<usize>,
    pub line: Option<u64>,
    pub path: Option<String>,
}

pub struct Judged {
    /// `None` if libxml2 gave up.
    pub is_valid: Option<bool>,
    pub reports: Vec<Report>,
    pub omitted: u64,
}

/// What this thread's call into libxml2 may read, and what it has reported.
#[derive(Default)]
struct Call {
    texts: Vec<String>,
    reports: Vec<Report>,
    most_reports: usize,
    omitted: u64,
}

thread_local! {
    static CALL: RefCell<Option<Call>> = const { RefCell::new(None) };
}

/// The loader that was there before ours, for the other users of libxml2 in this process.
static OTHER_LOADER: OnceLock<xmlExternalEntityLoader> = OnceLock::new();

/// Runs `work` with libxml2's loader confined to `texts`, and its messages collected.
fn confined<T>(texts: &[String], most_reports: usize, work: impl FnOnce() -> T) -> (T, Call) {
    // SAFETY: runs once, before any thread of ours uses libxml2.
    OTHER_LOADER.get_or_init(|| unsafe {
        libxml::init_parser();
        xmlSchemaInitTypes();
        let other = xmlGetExternalEntityLoader();
        xmlSetExternalEntityLoader(Some(load));
        other
    });
    CALL.set(Some(Call { texts: texts.to_vec(), most_reports, ..Call::default() }));
    // SAFETY: the handler is this thread's alone, and needs no context.
    unsafe { xmlSetStructuredErrorFunc(null_mut(), handler()) };
    let result = work();
    // SAFETY: as above.
    unsafe { xmlSetStructuredErrorFunc(null_mut(), None) };
    (result, CALL.take().unwrap_or_default())
}

/// Every read of libxml2's comes here. What is not one of the texts reads as empty.
unsafe extern "C" fn load(
    url: *const c_char,
    id: *const c_char,
    parser: xmlParserCtxtPtr,
) -> xmlParserInputPtr {
    // SAFETY: libxml2 passes null or valid pointers. It copies the text, and owns the buffer and the name.
    let ours = CALL.with_borrow(|call| unsafe {
        let texts = &call.as_ref()?.texts;
        let text = string(url).and_then(|url| texts.get(index_in(&url)?)).map_or(" ", String::as_str);
        let buffer =
            xmlParserInputBufferCreateMem(text.as_ptr().cast(), c_int::try_from(text.len()).unwrap_or(0), 0);
        let input = xmlNewIOInputStream(parser, buffer, 0);
        if let Some(input) = input.as_mut() {
            input.filename = xmlStrdup(url.cast()).cast();
        }
        Some(input)
    });
    // SAFETY: the arguments go on unchanged.
    ours.or_else(|| OTHER_LOADER.get().copied().flatten().map(|other| unsafe { other(url, id, parser) }))
        .unwrap_or(null_mut())
}

fn handler() -> xmlStructuredErrorFunc {
    type Handler = unsafe extern "C" fn(*mut c_void, *const xmlError);
    // SAFETY: libxml2's versions differ only in whether the second pointer is `const`.
    unsafe { std::mem::transmute::<Option<Handler>, xmlStructuredErrorFunc>(Some(collect)) }
}

unsafe extern "C" fn collect(_: *mut c_void, error: *const xmlError) {
    CALL.with_borrow_mut(|call| {
        // SAFETY: the error, and the strings and the node that it points to, live for this call.
        let (Some(call), Some(error)) = (call, unsafe { error.as_ref() }) else { return };
        if call.reports.len() >= call.most_reports {
            call.omitted += 1;
            return;
        }
        // SAFETY: as above.
        let (text, file, path) =
            unsafe { (string(error.message), string(error.file), path(error.node.cast())) };
        call.reports.push(Report {
            text: text.unwrap_or_default(),
            is_warning: error.level == xmlErrorLevel_XML_ERR_WARNING,
            file: file.and_then(|file| index_in(&file)),
            line: u64::try_from(error.line).ok().filter(|&line| line > 0),
            path,
        });
    });
}

/// # Safety
/// `text` is null or a C string.
unsafe fn string(text: *const c_char) -> Option<String> {
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned())
}

/// The path of the element that `node` is or lies in. libxml2's own has `*` for names in a default namespace.
///
/// # Safety
/// `node` is null or a node of a live tree.
unsafe fn path(node: *const xmlNode) -> Option<String> {
    let is_element = |node: &&xmlNode| node.type_ == xmlElementType_XML_ELEMENT_NODE;
    let mut steps = Vec::new();
    let mut at = node;
    while !at.is_null() {
        // Attributes and documents share only the first fields of a node, so no reference is made to them.
        if unsafe { (*at).type_ } == xmlElementType_XML_ELEMENT_NODE {
            let element = unsafe { &*at };
            let siblings =
                std::iter::successors(unsafe { element.prev.as_ref() }, |it| unsafe { it.prev.as_ref() });
            let is_namesake = |other: &&xmlNode| unsafe { xmlStrEqual(other.name, element.name) } != 0;
            let name = unsafe { string(element.name.cast()) }?;
            steps.push(match siblings.filter(is_element).filter(is_namesake).count() {
                0 => format!("/{name}"),
                before => format!("/{name}[{}]", before + 1),
            });
        }
        at = unsafe { (*at).parent };
    }
    (!steps.is_empty()).then(|| steps.into_iter().rev().collect())
}

pub struct Schema(NonNull<xmlSchema>);

// SAFETY: validation only reads a parsed schema; each call has a context of its own.
unsafe impl Send for Schema {}
unsafe impl Sync for Schema {}

impl Schema {
    /// Compiles `texts[main]`, which may refer to the others by their [`location`].
    pub fn parse(texts: &[String], main: usize) -> (Option<Schema>, Vec<Report>) {
        let url = CString::new(location(main)).unwrap_or_default();
        // SAFETY: each call accepts a null context. The schema does not need the context that made it.
        let (schema, call) = confined(texts, usize::MAX, || unsafe {
            let context = xmlSchemaNewParserCtxt(url.as_ptr());
            xmlSchemaSetParserStructuredErrors(context, handler(), null_mut());
            let schema = xmlSchemaParse(context);
            xmlSchemaFreeParserCtxt(context);
            schema
        });
        (NonNull::new(schema).map(Schema), call.reports)
    }

    /// `is_text` says that `bytes` are UTF-8, whatever they declare.
    pub fn validate(&self, bytes: &[u8], is_text: bool, most_reports: usize) -> Judged {
        // Our reader has applied the limits, so libxml2's own are lifted.
        let mut options = xmlParserOption_XML_PARSE_NOENT
            | xmlParserOption_XML_PARSE_DTDATTR
            | xmlParserOption_XML_PARSE_NONET
            | xmlParserOption_XML_PARSE_HUGE
            | xmlParserOption_XML_PARSE_BIG_LINES;
        let mut encoding = null();
        if is_text {
            options |= xmlParserOption_XML_PARSE_IGNORE_ENC;
            encoding = c"UTF-8".as_ptr();
        }
        let length = c_int::try_from(bytes.len()).unwrap_or(0);
        // SAFETY: `bytes` holds at least `length` bytes.
        let parse =
            || unsafe { xmlReadMemory(bytes.as_ptr().cast(), length, null(), encoding, options as c_int) };
        let (document, mut call) = confined(&[], most_reports, parse);
        if document.is_null() {
            call.reports.retain(|report| !report.is_warning);
            return Judged { is_valid: None, reports: call.reports, omitted: 0 };
        }
        // SAFETY: each call accepts a null context, and the document is freed after its last use.
        let (status, call) = confined(&[], most_reports, || unsafe {
            let context = xmlSchemaNewValidCtxt(self.0.as_ptr());
            xmlSchemaSetValidStructuredErrors(context, handler(), null_mut());
            let status = xmlSchemaValidateDoc(context, document);
            xmlSchemaFreeValidCtxt(context);
            xmlFreeDoc(document);
            status
        });
        Judged {
            is_valid: (status >= 0).then_some(status == 0),
            reports: call.reports,
            omitted: call.omitted,
        }
    }
}

impl Drop for Schema {
    fn drop(&mut self) {
        // SAFETY: the pointer came from `xmlSchemaParse`, and nothing else holds it.
        unsafe { xmlSchemaFree(self.0.as_ptr()) }
    }
}
